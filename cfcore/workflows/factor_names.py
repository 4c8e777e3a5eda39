"""Naming a factor by the items at its two ends."""

from dataclasses import replace

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.explanation import Explanation
from cfcore.models.scoring import Scorer
from cfcore.runtime.arrays import Floats, Ints
from cfcore.text import short_title

# A value within this share of a factor's largest magnitude is at neither of its ends.
_NEAR_ZERO_SHARE = 0.1
_TITLE_LENGTH_IN_TERMS = 18  # The characters of each title in the name of an explanation's term.


def factor_ends(values: Floats, count: int) -> tuple[Ints, Ints]:
    """Return the `count` items with the most negative values of a factor, and the most positive.

    `values` has one for each item. Each end starts with its most extreme item. Values near 0 are
    left out, so a factor with just one side has an empty end.
    """
    floor = _NEAR_ZERO_SHARE * np.abs(values).max()
    negative = np.flatnonzero(values < -floor)
    positive = np.flatnonzero(values > floor)
    lowest = negative[np.argsort(values[negative], kind="stable")[:count]]
    highest = positive[np.argsort(-values[positive], kind="stable")[:count]]
    return lowest, highest


def factor_name(data: Dataset, vectors: Floats, factor: int, longest: int) -> str:
    """Return a name such as "Factor 2: Fargo ↔ Twister", from the negative end to the positive.

    `vectors` is items × factors, `factor` counts from 0, and titles get `longest` characters.
    """
    ends = factor_ends(vectors[:, factor], 1)
    titles = [short_title(data.items.names[end[0]], longest) for end in ends if len(end)]
    name = f"Factor {factor + 1}"
    if titles:
        name += f": {' ↔ '.join(titles)}"
    return name


def with_named_factors(scorer: Scorer, explained: Explanation) -> Explanation:
    """Return an explanation in which each term called "Factor n" is named by that factor's ends."""
    has_factor_terms = any(term.startswith("Factor ") for term in explained.start)
    if not has_factor_terms or "item" not in scorer.capabilities.vectors:
        return explained
    vectors = scorer.model.vectors("item")
    names = {
        f"Factor {factor + 1}": factor_name(scorer.data, vectors, factor, _TITLE_LENGTH_IN_TERMS)
        for factor in range(vectors.shape[1])
    }
    renamed_terms = {names.get(term, term): value for term, value in explained.start.items()}
    return replace(explained, start=renamed_terms)
