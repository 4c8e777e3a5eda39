"""A blend's members: what each is, how it is fitted, and the curve that makes its score a term."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.base import ModelSettings, Task
from cfcore.models.decay import half_life_of
from cfcore.models.explanation import Explanation
from cfcore.models.queries import Queries
from cfcore.models.scoring import Scorer, fit_scorer, with_decay
from cfcore.runtime.arrays import Floats

# The scores of all members for one block of queries are held at once. A block has about this many
# cells, and is a multiple of this many queries, which suits the graph filter.
_BLOCK_CELLS = 1_000_000
_QUERY_MULTIPLE = 16
_MOST_QUERIES_IN_A_BLOCK = 128


@dataclass(frozen=True)
class Member:
    """One model of a blend.

    Attributes:
        title: Its name for people.
        evidence: What it goes by, in words that it shares with members like it.
        settings: Its settings.
        is_averaged: Whether the weights of a history's entries are scaled to a sum of 1, so that
            long and short histories get scores of the same size.
    """

    title: str
    evidence: str
    settings: ModelSettings
    is_averaged: bool = False

    def fit(self, data: Dataset, task: Task) -> Scorer:
        """Fit the model, and return it with its stages."""
        scorer = fit_scorer(self.settings, data, task)
        return _Average(scorer, half_life_of(self.settings)) if self.is_averaged else scorer


class _Average(Scorer):
    """The stage that scales a history's weights, so that they add up to 1 once they have faded."""

    def __init__(self, previous: Scorer, half_life: float | None) -> None:
        super().__init__(previous.model, previous.capabilities)
        self.previous = previous
        self.half_life = half_life

    def _averaging(self, queries: Queries) -> Queries:
        """Return the queries with 1 / (the sum of a history's faded weights) for each entry."""
        ones = queries.history.with_values(np.ones(len(queries.history.values)))
        totals = with_decay(queries, self.half_life).weighted(ones).sums()
        return queries.with_weights(1 / ones.repeat_per_entry(totals))

    def scores(self, queries: Queries) -> Floats:
        """Return the previous stage's queries × items for the scaled histories."""
        return self.previous.scores(self._averaging(queries))

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return the previous stage's terms for the scaled history."""
        return self.previous.explain(self._averaging(query), item)


class Curve(NamedTuple):
    """The function a · asinh(s / p) + b · asinh(s / 2q), which turns a member's score into a term.

    asinh is a straight line near 0 and a logarithm far from it. So the first part tells low scores
    apart, and the second high ones.

    Attributes:
        p: The 20th percentile of the member's absolute scores, without zeros.
        q: Their 80th percentile.
        a: The learned weight of the first part.
        b: The learned weight of the second part.
    """

    p: float
    q: float
    a: float = 0.0
    b: float = 0.0

    def parts(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return asinh(s / p) and asinh(s / 2q) for some float32 scores s, in new arrays."""
        return _asinh_of_ratio(scores, self.p), _asinh_of_ratio(scores, 2 * self.q)

    def terms(self, scores: Floats) -> Floats:
        """Return the curve's value for some float32 scores."""
        low_part, high_part = self.parts(scores)
        low_part *= self.a
        high_part *= self.b
        low_part += high_part
        return low_part


def _asinh_of_ratio(scores: Floats, divisor: float) -> Floats:
    """Return asinh(scores / divisor). A plug-in's infinite scores count as the largest numbers."""
    largest = np.finfo(np.float32).max / 2 * min(divisor, 1)
    ratios = np.clip(scores, -largest, largest)
    ratios /= divisor
    return np.arcsinh(ratios, out=ratios)


def block_size(data: Dataset) -> int:
    """Return the number of queries for which all members' scores are worked out at a time."""
    most = min(_BLOCK_CELLS // len(data.items), _MOST_QUERIES_IN_A_BLOCK)
    return max(1, most // _QUERY_MULTIPLE) * _QUERY_MULTIPLE
