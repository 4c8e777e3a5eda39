"""Implicit alternating least squares (Hu, Koren and Volinsky 2008).

It minimizes Σ c_ui (p_ui − x_u·y_i)² + λ(‖X‖² + ‖Y‖²) over all pairs. p is 1 where the rating is positive,
else 0, and c = 1 + α·r / (the largest rating) there, else 1. From counts, c = 1 + α·log(1 + count) instead.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.base import SMALLER_DATA, Model, Queries, learned
from cfcore.models.cost import seconds_on_all_cores
from cfcore.models.explanation import Explanation, from_rated_items
from cfcore.models.factors.base import FACTORS, FactorModel, epochs_param, factors_param
from cfcore.models.linalg.ridge import solve_rows, solved
from cfcore.models.penalty import RankerSettings
from cfcore.params import param, seed_param
from cfcore.runtime.arrays import Floats, Rows, frozen
from cfcore.runtime.memory import reserved
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import in_blocks, serial_blas

_STEPS = 3  # Each epoch starts from the last one's solution, so a few steps suffice (Takács et al. 2011).


@dataclass(frozen=True, kw_only=True)
class Ials(RankerSettings):
    capabilities = FACTORS

    factors: int | None = factors_param(
        None, " Auto is 64, but at most one for every eight users or items.", unset="auto"
    )
    regularization: float = param(
        30.0,
        "Regularization",
        "Keeps the factors small, against overfitting.",
        limits=(0.001, 1e6),
        steps=(1, 3, 10, 20, 30, 50, 100, 300),
        is_prominent=True,
    )
    alpha: float = param(
        4.0,
        "Confidence (α)",
        "How much more a top rating counts than a missing one.",
        limits=(0.0, 1e4),
        steps=(0.25, 0.5, 1, 2, 4, 8, 16, 40),
    )
    confidence: str = param(
        "ratings",
        "Confidence from",
        "Counts are the plays or quantities where the data has them, and else how often a pair comes up.",
        choices={"ratings": "Ratings", "counts": "Counts"},
    )
    epochs: int = epochs_param(15)
    seed: int = seed_param()

    def auto_values(self, data: Dataset) -> dict[str, float]:
        # With nearly as many factors as items, the model would learn the table by heart.
        smaller_side = min(
            np.count_nonzero(data.by_user.lengths), np.count_nonzero(data.popularity)
        )
        return {} if self.factors else {"factors": int(np.clip(smaller_side // 8, 1, 64))}

    def fit_seconds(self, data: Dataset) -> float:
        """Return about how long the epochs take. Each has work for each rating, user and item."""
        factors = self.factors or 64
        rows = len(data.users) + len(data.items)
        epoch_nanoseconds = factors * (2 * len(data) + 0.4 * factors * rows)
        return seconds_on_all_cores(self.epochs * epoch_nanoseconds)

    def fit(self, data: Dataset) -> Model:
        return _IalsModel(data, self)

    def confidences(self, ratings: Rows, counts: Floats, largest: float) -> Rows:
        """C of the positive ratings."""
        gain = (
            self.alpha * np.log1p(counts)
            if self.confidence == "counts"
            else self.alpha * ratings.values / largest
        )
        return ratings.with_values(1 + gain).where(ratings.values > 0)


def _largest(data: Dataset) -> float:
    return float(data.by_user.values.max().clip(min=0)) or 1.0


@learned
def _item_factors(data: Dataset, settings: Ials) -> tuple[Floats, Floats]:
    """Y and YᵀY."""
    factors = cast(int, settings.factors)
    needed = 12 * factors * (len(data.users) + len(data.items)) + 40 * len(data)
    with reserved(needed, "iALS", f"{SMALLER_DATA}, or use fewer factors."):
        by_user = settings.confidences(data.by_user, data.counts, _largest(data))
        by_item = by_user.transposed()
        users = np.zeros((by_user.height, factors), np.float32)
        items = 0.1 * np.random.default_rng(settings.seed).standard_normal(
            (by_item.height, factors), np.float32
        )
        for epoch in range(settings.epochs):
            checkpoint("Learning factors", epoch / settings.epochs)
            _improve(users, by_user, items, settings.regularization)
            _improve(items, by_item, users, settings.regularization)
    return items, items.T @ items


def _improve(vectors: Floats, confidences: Rows, others: Floats, regularization: float) -> None:
    others, gram = frozen(others.view()), frozen(others.T @ others)

    def improve_block(first: int, last: int) -> None:
        block, ridges = confidences.between(first, last), np.full(last - first, regularization)
        solve_rows(block, block.values - 1, others, gram, ridges, _STEPS, vectors[first:last])

    in_blocks(improve_block, confidences.height, 512)


class _IalsModel(FactorModel):
    def __init__(self, data: Dataset, settings: Ials) -> None:
        items, self.gram = _item_factors(data, settings)
        super().__init__(data, items)
        self.settings, self.largest = settings, _largest(data)

    def user_vectors(self, queries: Queries) -> Floats:
        confidences = self.settings.confidences(queries.history, queries.counts, self.largest)
        ridges = np.full(len(queries), self.settings.regularization)
        return solved(confidences, confidences.values - 1, self.item_vectors, self.gram, ridges)

    def explain(self, query: Queries, item: int) -> Explanation:
        positive = query.history.where(query.history.values > 0)
        confidences = self.settings.confidences(query.history, query.counts, self.largest).values
        own = self.item_vectors[positive.columns].astype(float)
        with serial_blas:
            system = (
                self.gram
                + self.settings.regularization * np.eye(self.factors)
                + own.T * (confidences - 1) @ own
            )
            weights = own @ np.linalg.solve(system, self.item_vectors[item])
        formula = r"\sum_j c_{uj}\, y_j^\top (Y^\top C_u Y + \lambda I)^{-1} y_i"
        return from_rated_items(formula, self.data, positive, confidences, weights)
