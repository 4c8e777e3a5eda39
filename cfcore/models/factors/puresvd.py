"""PureSVD: with missing ratings taken as 0, R ≈ U Σ Qᵀ and score(u, i) = r_u Q q_iᵀ."""

import math
from dataclasses import dataclass

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.splits import Holdout
from cfcore.data.statistics import default_relevance
from cfcore.models.base import SMALLER_DATA, Model
from cfcore.models.cost import seconds_on_all_cores
from cfcore.models.decay import HistorySum
from cfcore.models.explanation import Explanation, from_rated_items
from cfcore.models.factors.base import FACTORS, FactorModel, factors_param
from cfcore.models.factors.factor_count import hits_by_count
from cfcore.models.linalg.lanczos import (
    decomposition_bytes,
    decomposition_nanoseconds,
    right_singular_vectors,
)
from cfcore.models.linalg.products import dense_product
from cfcore.models.penalty import RankerSettings
from cfcore.models.queries import Queries
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.memory import reserved
from cfcore.runtime.progress import announce_fit

# A fit is rounded up to a multiple of this many factors. Its first columns serve any smaller count.
_FITTED_TOGETHER = 50
_MOST_TRIED = 150  # The most factors that `auto` considers.
_FEWEST_CASES = 10  # With fewer held-out cases, `auto` goes by the size of the table.
_FEWEST_RATINGS = 10 * _FEWEST_CASES  # A tenth of the ratings is held out.
_ROUNDING = 3e-7  # How far float32 rounding can move a score, as a share of the largest possible.


@dataclass(frozen=True, kw_only=True)
class PureSvd(HistorySum, RankerSettings):
    """The settings of PureSVD, which projects a user's ratings on the leading singular vectors."""

    capabilities = FACTORS

    factors: int | None = factors_param(
        None,
        " Auto takes the number that does best on a held-out tenth of the ratings.",
        unset="auto",
    )

    def auto_values(self, data: Dataset) -> dict[str, float]:
        """Return the number of factors that `auto` comes to on this data, unless one was set."""
        return {} if self.factors else {"factors": _best_count(data)}

    def fit_seconds(self, data: Dataset) -> float:
        """Return about how long the decomposition takes. `auto` needs another to choose by."""
        counts = [_rounded_up(self.factors)] if self.factors else [_MOST_TRIED, _FITTED_TOGETHER]
        nanoseconds = sum(decomposition_nanoseconds(data.by_user, count) for count in counts)
        return seconds_on_all_cores(nanoseconds)

    def fit(self, data: Dataset) -> Model:
        """Decompose the ratings and return the model, with a note if they have too few factors."""
        factors = self.factors or _best_count(data)
        fitted = _item_factors(data, _rounded_up(factors))
        model = _PureSvdModel(data, fitted[:, :factors])
        if model.factors < factors:
            model.notes.append(
                f"These ratings hold only {model.factors} factors, not {factors}. "
                "With all of them PureSVD reproduces the table, and scores unrated items 0: "
                "choose fewer."
            )
        return model


def _rounded_up(factors: int) -> int:
    """Return the number of factors that are fitted when this many are asked for."""
    return math.ceil(factors / _FITTED_TOGETHER) * _FITTED_TOGETHER


@cached
def _item_factors(data: Dataset, factors: int) -> Floats:
    """Return items × factors: the leading right singular vectors of the ratings."""
    announce_fit(PureSvd(factors=factors).fit_seconds(data))
    needed = decomposition_bytes(data.by_user, factors)
    with reserved(needed, "PureSVD", f"{SMALLER_DATA}, or use fewer factors."):
        return right_singular_vectors(data.by_user, data.by_item, factors)


@cached
def _best_count(data: Dataset) -> int:
    """Return the number of factors with the best full recall@10 on a held-out tenth of the data."""
    announce_fit(PureSvd().fit_seconds(data))
    data = data.without_unused()
    if len(data) >= _FEWEST_RATINGS:
        train, test, _ = Holdout().split(data).fold()
        has_history = train.by_user.lengths > 0
        is_relevant = test.values >= default_relevance(data)
        cases = test.where(is_relevant & has_history[test.row_indices])
        if len(cases.values) >= _FEWEST_CASES:
            hits = hits_by_count(train, test, cases, _item_factors(train, _MOST_TRIED))
            return int(hits.argmax()) + 1
    # With too little to hold out, stay far below the rank, at which the table is merely reproduced.
    highest_rank = min(len(data.users), len(data.items))
    return max(1, math.isqrt(highest_rank) // 2)


def _noise(queries: Queries) -> Floats:
    """Return how far rounding can move each query's scores, which its ratings' norm bounds."""
    histories = queries.weighted(queries.history)
    norms = np.sqrt(histories.with_values(histories.values**2).sums())
    return np.asarray(_ROUNDING * norms, np.float32)


def _without_noise(scores: Floats, noise: Floats) -> Floats:
    """Set the scores within `noise` of 0 to 0, in place, so that they tie, and return `scores`."""
    scores[np.abs(scores) <= noise] = 0
    return scores


class _PureSvdModel(FactorModel):
    """A fitted PureSVD model, whose item vectors are the right singular vectors of the ratings."""

    def user_vectors(self, queries: Queries) -> Floats:
        """Return queries × factors: the sum of rating × item vector over each history."""
        return dense_product(queries.weighted(queries.history), self.item_vectors)

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items, with 0 for the scores that are only rounding error."""
        return _without_noise(super().scores(queries), _noise(queries)[:, None])

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """Return the score of each entry of `wanted`, with 0 where it is only rounding error."""
        scores = super().pair_scores(queries, wanted)
        return _without_noise(scores, wanted.repeat_per_entry(_noise(queries)))

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return a score as a sum over the history, of rating × the two items' dot product."""
        history = query.history
        weights = self.item_vectors[history.columns].astype(float) @ self.item_vectors[item]
        formula = r"\sum_j r_{uj}\,(q_j \cdot q_i)"
        inputs = query.weighted(history).values
        return from_rated_items(formula, self.data, history, inputs, weights)
