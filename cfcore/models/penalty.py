"""The popularity penalty: a positive score is divided by (the item's ratings + 20)^p.

This module declares the parameter. `scoring` applies it, so a model needs no code for it.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.models.base import ModelSettings
from cfcore.params import param
from cfcore.runtime.arrays import Floats

PENALTY = "popularity_penalty"  # The name of the parameter.
DAMPING = 20  # Keeps items with one or two ratings from leaping to the top.


def penalty_param(**details: Any) -> float:
    """Declare the penalty's power as a field of a settings class, with further `Param` details."""
    return param(
        0.0,
        "Popularity penalty",
        "Lowers the scores of popular items, which trades head recall for tail recall.",
        limits=(0.0, 2.0),
        steps=(0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75),
        when=lambda settings: not settings.predicts_ratings,
        needs_refit=False,
        affects="list",
        **details,
    )


@dataclass(frozen=True, kw_only=True)
class RankerSettings(ModelSettings):
    """The settings of a model that takes the popularity penalty."""

    popularity_penalty: float = penalty_param()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.popularity_penalty and self.predicts_ratings:
            raise InputError(
                "popularity_penalty would distort predicted ratings. Add rank_by=votes to use it."
            )


def takes_penalty(settings: ModelSettings) -> bool:
    """Return whether a model takes this penalty, as opposed to none or to one of its own."""
    return isinstance(settings, RankerSettings) and not settings.predicts_ratings


def penalty_power(settings: ModelSettings) -> float:
    """Return the power of a model's popularity penalty, which is 0 for a model that takes none."""
    return getattr(settings, PENALTY) if takes_penalty(settings) else 0.0


def divisors(data: Dataset, power: float) -> Floats:
    """Return what a penalty of this power divides each item's positive scores by."""
    return ((data.popularity + DAMPING) ** float(power)).astype(np.float32)
