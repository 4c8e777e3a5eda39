"""How a number came about: a score as terms that add up to it, and a similarity as a formula."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cfcore.data.axis import Axis
from cfcore.data.dataset import Dataset
from cfcore.runtime.arrays import Floats, Ints, Rows


@dataclass(frozen=True)
class Votes:
    """What each voter adds to a score. The voters are similar users, or the user's own items.

    Attributes:
        axis: The data's users or its items, whichever the voters are.
        positions: Each voter's position on that axis.
        ratings: The rating that each voter brings.
        weights: The weight of each vote.
        deviations: What each rating counts as, for example after a mean is taken off.
        values: What each vote adds to the score.
        relation: The words that link a listed item to a voter, such as "often follows". Without
            them, a reason says that the user liked the voter.
    """

    axis: Axis
    positions: Ints
    ratings: Floats
    weights: Floats
    deviations: Floats
    values: Floats
    relation: str = ""

    @property
    def order(self) -> Ints:
        """The indices that sort the votes by their absolute value, the largest first."""
        return np.argsort(-np.abs(self.values), kind="stable")

    @property
    def largest_first(self) -> Ints:
        """The voters' positions, with the largest vote first as in `Explanation.terms`."""
        return self.positions[self.order]


@dataclass(frozen=True)
class Explanation:
    """One score, as terms that add up to it.

    Attributes:
        formula: The model's formula in LaTeX. It holds no text of users.
        start: The terms before the votes, such as an offset, by their labels.
        votes: The terms that come from neighbors or from the history, if the model has such.
        end: The terms after the votes, such as a penalty, by their labels.
        worked: The formula with this score's numbers, in LaTeX, or an empty text.
        fallback: A sentence that says why the model had too little to go on, if it had.
        reason: The score in a few words, for a model whose terms do not give a reason.
        parts: For terms that come from other models' scores, the explanation of that score by the
            term's label. The one that gives the best reason comes first.
    """

    formula: str
    start: dict[str, float] = field(default_factory=dict)
    votes: Votes | None = None
    end: dict[str, float] = field(default_factory=dict)
    worked: str = ""
    fallback: str | None = None
    reason: str = ""
    parts: dict[str, "Explanation"] = field(default_factory=dict)

    @property
    def score(self) -> float:
        """The sum of all the terms."""
        vote_total = self.votes.values.sum() if self.votes else 0
        return float(sum(self.start.values()) + vote_total + sum(self.end.values()))

    @property
    def voters(self) -> int | None:
        """The number of votes, or None for a model that does not vote."""
        return len(self.votes.positions) if self.votes else None

    def terms(self) -> pd.DataFrame:
        """Return the `label` and the `value` of each term, with the votes from the largest down.

        Votes also have their `rating`, `deviation` and `weight`.
        """
        vote_labels: list[str] = []
        vote_values: list[float] = []
        details = {}
        if votes := self.votes:
            vote_labels = votes.axis.names[votes.largest_first].tolist()
            vote_values = votes.values[votes.order].tolist()
            of_votes = {
                "rating": votes.ratings,
                "deviation": votes.deviations,
                "weight": votes.weights,
            }
            before = np.full(len(self.start), np.nan)
            after = np.full(len(self.end), np.nan)
            for name, column in of_votes.items():
                details[name] = np.concatenate([before, column[votes.order], after])
        labels = pd.array([*self.start, *vote_labels, *self.end], dtype="str")
        values = np.array([*self.start.values(), *vote_values, *self.end.values()], float)
        return pd.DataFrame({"label": labels, "value": values, **details})


@dataclass(frozen=True)
class WorkedSimilarity:
    """The similarity between two users or two items, step by step.

    Attributes:
        formula: The measure's formula in LaTeX.
        numbers: The same formula with this pair's numbers.
        summary: One sentence that says what the measure compares.
        counted: The positions of the shared items, or users, that enter the formula.
        centered: The two's ratings at those positions after the measure's centering, or None for a
            measure that subtracts nothing.
        similarity: The result of the formula.
        shrinkage: The s in weight = similarity × n / (n + s), where n entries are counted.
        weight: The similarity after that shrinkage.
    """

    formula: str
    numbers: str
    summary: str
    counted: Ints
    centered: tuple[Floats, Floats] | None
    similarity: float
    shrinkage: float
    weight: float


def from_rated_items(
    formula: str, data: Dataset, history: Rows, inputs: Floats, weights: Floats, relation: str = ""
) -> Explanation:
    """Return the explanation of a score that is Σ input × weight over the items of one history.

    `inputs` and `weights` have a number for each entry of `history`. Weights of 0 give no term.
    `relation` is that of `Votes`.
    """
    has_weight = weights != 0
    votes = Votes(
        axis=data.items,
        positions=history.columns[has_weight],
        ratings=history.values[has_weight],
        weights=weights[has_weight],
        deviations=inputs[has_weight],
        values=inputs[has_weight] * weights[has_weight],
        relation=relation,
    )
    if has_weight.any():
        return Explanation(formula, votes=votes)
    fallback = "No rated item is related to this one."
    return Explanation(formula, {"No votes": 0.0}, votes, fallback=fallback)
