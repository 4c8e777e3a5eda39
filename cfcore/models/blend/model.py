"""The fitted blend, whose score has one term for each member.

score(u, i) = Σ_m  a_m · asinh(s_m / p_m) + b_m · asinh(s_m / (2 q_m))
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfcore.models.blend.scorers import Curve, Member, block_size
from cfcore.models.explanation import Explanation
from cfcore.models.neighbors import ItemWeightsModel
from cfcore.models.queries import Queries
from cfcore.models.scoring import Scorer
from cfcore.models.simple import PerItem
from cfcore.runtime.arrays import Floats, Ints

_FORMULA = (
    r"\sum_m a_m \operatorname{asinh}\frac{s_m}{p_m} + b_m \operatorname{asinh}\frac{s_m}{2 q_m}"
)
# Scores are turned into terms for about this many cells at a time, which stay in the cache.
_CELLS_AT_ONCE = 50_000
_BYTES_PER_MEMBER = 1000


@dataclass(frozen=True)
class LearnedBlend:
    """What a blend has learned on validation data.

    Attributes:
        members: The models that it uses.
        curves: For each, the curve that turns its score into a term.
        lifts: For each, how much higher its term is for a held-out item than for a random one.
        note: A sentence or two on how the blend compared with its best member.
    """

    members: tuple[Member, ...]
    curves: tuple[Curve, ...]
    lifts: tuple[float, ...]
    note: str = ""

    @property
    def nbytes(self) -> int:
        """About how much memory it holds. The members' fits are cached on their own."""
        return _BYTES_PER_MEMBER * len(self.members)


class BlendModel(ItemWeightsModel):
    """A fitted blend. An item's neighbors score highest for a history of that item alone.

    Attributes:
        learned: The members, and their curves.
        scorers: Each member, fitted on the same data.
    """

    weight_title = "Blended score"

    def __init__(self, learned: LearnedBlend, scorers: Sequence[Scorer]) -> None:
        super().__init__(scorers[0].data)
        self.learned = learned
        self.scorers = scorers
        self.is_personalized = any(scorer.model.is_personalized for scorer in scorers)
        self.notes = [learned.note] if learned.note else []
        # The members that give everyone the same scores are added up just once.
        self._common_terms = np.zeros(len(self.data.items), np.float32)
        self._personal: list[tuple[Scorer, Curve]] = []
        for scorer, curve in zip(scorers, learned.curves, strict=True):
            if isinstance(scorer.model, PerItem):
                self._common_terms += curve.terms(scorer.model.values.astype(np.float32))
            else:
                self._personal.append((scorer, curve))

    @property
    def block_size(self) -> int:
        """The number of queries to score at a time."""
        return block_size(self.data)

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items, with the sum of the members' terms."""
        scores = self._personal_terms(queries)
        scores += self._common_terms
        return scores

    def _personal_terms(self, queries: Queries) -> Floats:
        """Return queries × items, with the sum of the terms that depend on the history."""
        total = np.zeros((len(queries), len(self.data.items)), np.float32)
        rows_at_once = max(1, _CELLS_AT_ONCE // len(self.data.items))
        for scorer, curve in self._personal:
            member_scores = scorer.scores(queries)
            for first in range(0, len(queries), rows_at_once):
                rows = slice(first, first + rows_at_once)
                total[rows] += curve.terms(member_scores[rows])
        return total

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return a term for each member, the largest first, with each member's own explanation."""
        terms = {}
        parts = {}
        is_personal = {}
        members = zip(self.learned.members, self.scorers, self.learned.curves, strict=True)
        for member, scorer, curve in members:
            parts[member.title] = scorer.explain(query, item)
            score = np.array([parts[member.title].score], np.float32)
            terms[member.title] = float(curve.terms(score)[0])
            is_personal[member.title] = scorer.model.is_personalized

        def worth_as_reason(title: str) -> tuple[bool, float]:
            """Return what ranks a member as the reason: a personal one in favour comes first."""
            is_in_favour = terms[title] > 0 and parts[title].score > 0
            return is_in_favour and is_personal[title], terms[title]

        largest_first = sorted(terms, key=lambda title: -abs(terms[title]))
        best_reason_first = sorted(parts, key=worth_as_reason, reverse=True)
        return Explanation(
            _FORMULA,
            end={title: terms[title] for title in largest_first},
            parts={title: parts[title] for title in best_reason_first},
        )

    def members(self) -> pd.DataFrame:
        """Return a row for each `member`, with its `evidence`, its `lift` and its curve."""
        learned = self.learned
        titles = [member.title for member in learned.members]
        evidence = [member.evidence for member in learned.members]
        about = pd.DataFrame({"member": titles, "evidence": evidence, "lift": learned.lifts})
        return about.join(pd.DataFrame(learned.curves))

    def item_neighbor_weights(self, items: Ints) -> Floats:
        """Return the personal terms of each item, for visitors who have one of these alone."""
        return self._personal_terms(Queries.of_single_items(self.data, items))
