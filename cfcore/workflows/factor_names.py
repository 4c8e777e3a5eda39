"""Naming a factor by the items at its two ends."""

from dataclasses import replace

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.explanation import Explanation
from cfcore.models.scoring import Scorer
from cfcore.runtime.arrays import Floats, Ints
from cfcore.text import short_title

_FAINT = 0.1  # An end that reaches less than this share of the other is none: the factor has just one side.


def factor_ends(values: Floats, count: int) -> tuple[Ints, Ints]:
    """The items with the most negative and the most positive values of one factor, the most extreme first."""
    floor = _FAINT * np.abs(values).max()
    low, high = np.flatnonzero(values < -floor), np.flatnonzero(values > floor)
    return low[np.argsort(values[low], kind="stable")[:count]], high[
        np.argsort(-values[high], kind="stable")[:count]
    ]


def factor_name(data: Dataset, vectors: Floats, factor: int, longest: int) -> str:
    """As in "Factor 2: Fargo ↔ Twister", from the negative end to the positive one."""
    ends = [
        short_title(data.items.names[end[0]], longest)
        for end in factor_ends(vectors[:, factor], 1)
        if len(end)
    ]
    return f"Factor {factor + 1}" + f": {' ↔ '.join(ends)}" * bool(ends)


def with_named_factors(scorer: Scorer, explained: Explanation) -> Explanation:
    """Return an explanation in which each term called "Factor n" is named by that factor's ends."""
    has_factor_terms = any(term.startswith("Factor ") for term in explained.start)
    if not has_factor_terms or "item" not in scorer.capabilities.vectors:
        return explained
    vectors = scorer.model.vectors("item")
    names = {
        f"Factor {at + 1}": factor_name(scorer.data, vectors, at, 18)
        for at in range(vectors.shape[1])
    }
    return replace(
        explained, start={names.get(term, term): value for term, value in explained.start.items()}
    )
