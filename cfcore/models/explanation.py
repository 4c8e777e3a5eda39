"""How a number came about: a score as terms that add up to it, and a similarity as a worked formula."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cfcore.data.dataset import Axis, Dataset
from cfcore.runtime.arrays import Floats, Ints, Rows


@dataclass(frozen=True)
class Votes:
    """What each neighbor, or each of the user's rated items, adds to a score."""

    axis: Axis
    positions: Ints
    ratings: Floats
    weights: Floats
    deviations: Floats
    values: Floats

    @property
    def largest_first(self) -> Ints:
        """The voters' positions, in the order of `Explanation.terms`."""
        return self.positions[np.argsort(-np.abs(self.values), kind="stable")]


@dataclass(frozen=True)
class Explanation:
    """`start` holds the terms before the votes, such as an offset, and `end` those after them.

    `formula` is LaTeX and `worked` is the same with this score's numbers; neither holds users' text.
    `fallback` says why the model had too little to go on. `reason` is the score in a few words, for a
    model whose terms do not give one.
    """

    formula: str
    start: dict[str, float] = field(default_factory=dict)
    votes: Votes | None = None
    end: dict[str, float] = field(default_factory=dict)
    worked: str = ""
    fallback: str | None = None
    reason: str = ""

    @property
    def score(self) -> float:
        voted = self.votes.values.sum() if self.votes else 0
        return float(sum(self.start.values()) + voted + sum(self.end.values()))

    @property
    def voters(self) -> int | None:
        return len(self.votes.positions) if self.votes else None

    def terms(self) -> pd.DataFrame:
        """`label` and `value` of each term, the largest votes first. Votes also have their details."""
        parts = [pd.DataFrame({"label": list(self.start), "value": list(self.start.values())})]
        if votes := self.votes:
            columns = {
                "label": votes.axis.names[votes.positions],
                "value": votes.values,
                "rating": votes.ratings,
                "deviation": votes.deviations,
                "weight": votes.weights,
            }
            parts.append(
                pd.DataFrame(columns).iloc[np.argsort(-np.abs(votes.values), kind="stable")]
            )
        parts.append(pd.DataFrame({"label": list(self.end), "value": list(self.end.values())}))
        return pd.concat(parts, ignore_index=True).astype({"label": "str", "value": float})


@dataclass(frozen=True)
class WorkedSimilarity:
    """`formula` is LaTeX, and `numbers` the same for this pair. `counted` are the shared entries that enter it."""

    formula: str
    numbers: str
    summary: str
    counted: Ints
    similarity: float
    shrinkage: float
    weight: float


def from_rated_items(
    formula: str, data: Dataset, history: Rows, inputs: Floats, weights: Floats
) -> Explanation:
    """For a score of the form Σ input × weight over the items of one history."""
    used = weights != 0
    values = inputs[used] * weights[used]
    votes = Votes(
        data.items, history.columns[used], history.values[used], weights[used], inputs[used], values
    )
    if used.any():
        return Explanation(formula, votes=votes)
    return Explanation(
        formula, {"No votes": 0.0}, votes, fallback="No rated item is related to this one."
    )
