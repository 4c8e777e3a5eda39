"""The half-life: an entry that is a moments older than the newest counts 0.5^(a / half_life).

A moment is all that a user did at one time, such as an order. This module declares the parameter,
and `scoring` sets the weights. A model passes the terms of its sum through `Queries.weighted`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cfcore.models.base import ModelSettings
from cfcore.params import param
from cfcore.runtime.arrays import Floats, Ints

# After this many halvings, less than a millionth is left. That counts as 0, which spares the work.
_MOST_HALVINGS = 20


def half_life_param(default: float | None, **details: Any) -> float | None:
    """Declare the half-life as a field of a settings class, with further `Param` details."""
    return param(
        default,
        "Half-life",
        "Lets old entries of the history fade. One that is this many moments older than the "
        "newest counts half. A moment is all that a user did at one time, such as an order.",
        limits=(0.01, 1e6),
        steps=(0.5, 1, 1.5, 2, 3, 5, 10, 20, 50),
        unset="none",
        when=lambda settings: not settings.predicts_ratings,
        needs_refit=False,
        affects="list",
        **details,
    )


@dataclass(frozen=True, kw_only=True)
class HistorySum(ModelSettings):
    """The settings of a model whose score is a sum over the history, so that entries can fade."""

    half_life: float | None = half_life_param(None, is_extra=True)


def half_life_of(settings: ModelSettings) -> float | None:
    """Return a model's half-life, or None if all entries of a history count alike."""
    return settings.half_life if isinstance(settings, HistorySum) else None


def decayed(ages: Ints, half_life: float) -> Floats:
    """Return the weight 0.5^(age / half_life) for each age, which is counted in moments."""
    halvings = np.arange(ages.max(initial=0) + 1) / half_life
    by_age = np.exp2(-np.minimum(halvings, _MOST_HALVINGS))
    by_age[halvings > _MOST_HALVINGS] = 0
    return np.asarray(by_age[ages])
