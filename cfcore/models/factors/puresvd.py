"""PureSVD: with missing ratings taken as 0, R ≈ U Σ Qᵀ and score(u, i) = r_u Q q_iᵀ."""

import math
from dataclasses import dataclass

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.splits import Holdout
from cfcore.data.statistics import default_relevance
from cfcore.models.base import SMALLER_DATA, Model, Queries
from cfcore.models.cost import seconds_on_all_cores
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
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.memory import reserved
from cfcore.runtime.progress import announce_fit

_FITTED_TOGETHER = 50  # Fewer factors are a slice, so they are fitted in steps of this many.
_MOST_TRIED, _FEWEST_CASES = 150, 10


@dataclass(frozen=True, kw_only=True)
class PureSvd(RankerSettings):
    capabilities = FACTORS

    factors: int | None = factors_param(
        None,
        " Auto takes the number that does best on a held-out tenth of the ratings.",
        unset="auto",
    )

    def auto_values(self, data: Dataset) -> dict[str, float]:
        return {} if self.factors else {"factors": _best_count(data)}

    def fit_seconds(self, data: Dataset) -> float:
        """Return about how long the decomposition takes. `auto` needs another to choose by."""
        counts = [_rounded_up(self.factors)] if self.factors else [_MOST_TRIED, _FITTED_TOGETHER]
        nanoseconds = sum(decomposition_nanoseconds(data.by_user, count) for count in counts)
        return seconds_on_all_cores(nanoseconds)

    def fit(self, data: Dataset) -> Model:
        factors = self.factors or _best_count(data)
        fitted = _item_factors(data, _rounded_up(factors))
        model = _PureSvdModel(data, fitted[:, :factors])
        if model.factors < factors:
            model.notes.append(
                f"These ratings hold only {model.factors} factors, not {factors}. With all of them PureSVD "
                "reproduces the table, and scores unrated items 0: choose fewer."
            )
        return model


def _rounded_up(factors: int) -> int:
    return -(-factors // _FITTED_TOGETHER) * _FITTED_TOGETHER


@cached
def _item_factors(data: Dataset, factors: int) -> Floats:
    announce_fit(PureSvd(factors=factors).fit_seconds(data))
    needed = decomposition_bytes(data.by_user, factors)
    with reserved(needed, "PureSVD", f"{SMALLER_DATA}, or use fewer factors."):
        return right_singular_vectors(data.by_user, data.by_item, factors)


@cached
def _best_count(data: Dataset) -> int:
    """The number of factors with the best full recall@10 on a held-out tenth of the ratings."""
    announce_fit(PureSvd().fit_seconds(data))
    data = data.without_unused()
    if len(data) >= 10 * _FEWEST_CASES:
        train, test, _ = Holdout().split(data).fold()
        cases = test.where(
            (test.values >= default_relevance(data)) & (train.by_user.lengths > 0)[test.row_indices]
        )
        if len(cases.values) >= _FEWEST_CASES:
            return (
                int(hits_by_count(train, test, cases, _item_factors(train, _MOST_TRIED)).argmax())
                + 1
            )
    # With too little to hold out, stay far below the rank, at which the table is merely reproduced.
    return max(1, math.isqrt(min(len(data.users), len(data.items))) // 2)


def _noise(histories: Rows) -> Floats:
    """How far rounding can move each user's scores, none of which exceeds ‖r_u‖."""
    return np.asarray(3e-7 * np.sqrt(histories.with_values(histories.values**2).sums()), np.float32)


def _without_noise(scores: Floats, noise: Floats) -> Floats:
    """Scores that should be 0 must tie, or rounding would rank them."""
    scores[np.abs(scores) <= noise] = 0
    return scores


class _PureSvdModel(FactorModel):
    def user_vectors(self, queries: Queries) -> Floats:
        return dense_product(queries.history, self.item_vectors)

    def scores(self, queries: Queries) -> Floats:
        return _without_noise(super().scores(queries), _noise(queries.history)[:, None])

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        return _without_noise(
            super().pair_scores(queries, wanted), wanted.repeat_per_entry(_noise(queries.history))
        )

    def explain(self, query: Queries, item: int) -> Explanation:
        weights = self.item_vectors[query.history.columns].astype(float) @ self.item_vectors[item]
        return from_rated_items(
            r"\sum_j r_{uj}\,(q_j \cdot q_i)",
            self.data,
            query.history,
            query.history.values,
            weights,
        )
