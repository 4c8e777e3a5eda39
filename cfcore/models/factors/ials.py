"""Implicit alternating least squares (Hu, Koren and Volinsky 2008).

It minimizes Σ c_ui (p_ui − x_u·y_i)² + λ(‖X‖² + ‖Y‖²) over all pairs. Where the rating r is
positive, p is 1 and the confidence c is 1 + α·r / (the largest rating), or 1 + α·log(1 + count) if
it comes from counts. Elsewhere p is 0 and c is 1.

With the items fixed, a user's vector solves (YᵀY + λI + Σ (c − 1) y yᵀ) x = Σ c y, where the sums
run over the positive ratings. Rotating X and Y alike changes neither the scores nor the loss, and
conjugate gradients take the same steps in any rotation. So both are first turned to the principal
axes of Y, where YᵀY is diagonal, and multiplying by it costs next to nothing. The same goes for
the items' vectors, with the users fixed.
"""

from dataclasses import dataclass
from typing import cast

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.base import SMALLER_DATA, Model, learned
from cfcore.models.cost import seconds_on_all_cores
from cfcore.models.decay import HistorySum
from cfcore.models.explanation import Explanation, from_rated_items
from cfcore.models.factors.base import FACTORS, FactorModel, epochs_param, factors_param
from cfcore.models.linalg.padded import padded, padded_width, padded_zeros
from cfcore.models.linalg.ridge import solve_rows, solved
from cfcore.models.penalty import RankerSettings
from cfcore.models.queries import Queries
from cfcore.params import param, seed_param
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.memory import reserved
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import in_blocks, serial_blas

# Each epoch starts from the last one's solution, so a few steps of conjugate gradients suffice
# (Takács et al. 2011).
_STEPS = 3
_INITIAL_SPREAD = 0.1  # The standard deviation of the item factors before the first epoch.
_ROWS_IN_A_BLOCK = 512

# `auto` takes this many factors, but at most one for each so many users or items. With nearly as
# many factors as items, the model would learn the table by heart.
_AUTO_FACTORS = 64
_ROWS_PER_AUTO_FACTOR = 8

# The time of one epoch on one core, for each factor of a rating and each pair of factors of a row.
_RATING_NANOSECONDS = 1
_ROW_NANOSECONDS = 0.2
_BYTES_PER_FACTOR_AND_ROW = 12
_BYTES_PER_RATING = 40


@dataclass(frozen=True, kw_only=True)
class Ials(HistorySum, RankerSettings):
    """The settings of iALS, which fits factors to all pairs, and trusts the rated ones more."""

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
        "Counts are the plays or quantities where the data has them, "
        "and else how often a pair comes up.",
        choices={"ratings": "Ratings", "counts": "Counts"},
    )
    epochs: int = epochs_param(15)
    seed: int = seed_param()

    def auto_values(self, data: Dataset) -> dict[str, float]:
        """Return the number of factors that `auto` comes to on this data, unless one was set."""
        if self.factors:
            return {}
        user_count = np.count_nonzero(data.by_user.lengths)
        item_count = np.count_nonzero(data.popularity)
        most_factors = min(user_count, item_count) // _ROWS_PER_AUTO_FACTOR
        return {"factors": int(np.clip(most_factors, 1, _AUTO_FACTORS))}

    def fit_seconds(self, data: Dataset) -> float:
        """Return about how long the epochs take. Each has work for each rating, user and item."""
        factors = self.factors or _AUTO_FACTORS
        rows = len(data.users) + len(data.items)
        per_factor = _RATING_NANOSECONDS * len(data) + _ROW_NANOSECONDS * factors * rows
        epoch_nanoseconds = factors * per_factor
        return seconds_on_all_cores(self.epochs * epoch_nanoseconds)

    def fit(self, data: Dataset) -> Model:
        """Learn the item factors, and return the model."""
        return _IalsModel(data, self)

    def confidences(self, ratings: Rows, counts: Floats, largest: float) -> Rows:
        """Return the confidence c in each positive rating. Other ratings are left out.

        `counts` has a count for each of the `ratings`, and `largest` is the data's top rating.
        """
        if self.confidence == "counts":
            gain = self.alpha * np.log1p(counts)
        else:
            gain = self.alpha * ratings.values / largest
        return ratings.with_values(1 + gain).where(ratings.values > 0)


def _largest_rating(data: Dataset) -> float:
    """Return the largest rating, or 1 if none is positive."""
    return float(data.by_user.values.max().clip(min=0)) or 1.0


@learned
def _item_factors(data: Dataset, settings: Ials) -> tuple[Floats, Floats]:
    """Solve for the users and the items in turn, and return the items × factors Y.

    Y is on its principal axes, strongest first. So YᵀY is diagonal, and that diagonal is returned
    with it.
    """
    factors = cast(int, settings.factors)
    rows = len(data.users) + len(data.items)
    for_vectors = _BYTES_PER_FACTOR_AND_ROW * padded_width(factors) * rows
    needed = for_vectors + _BYTES_PER_RATING * len(data)
    with reserved(needed, "iALS", f"{SMALLER_DATA}, or use fewer factors."), serial_blas:
        by_user = settings.confidences(data.by_user, data.counts, _largest_rating(data))
        by_item = by_user.transposed()
        random = np.random.default_rng(settings.seed)
        users = padded_zeros(by_user.height, factors)
        items = padded(random.standard_normal((by_item.height, factors), np.float32))
        items *= _INITIAL_SPREAD
        gram = _gram(items[:, :factors])
        for epoch in range(settings.epochs):
            checkpoint("Learning factors", epoch / settings.epochs)
            gram = _improve(users, by_user, items, gram, settings.regularization)
            gram = _improve(items, by_item, users, gram, settings.regularization)
        diagonal, axes = _principal_axes(gram)
        return items[:, :factors] @ axes, diagonal


def _gram(vectors: Floats) -> Floats:
    """Return VᵀV for the rows × factors V."""
    return vectors.T @ vectors


def _principal_axes(gram: Floats) -> tuple[Floats, Floats]:
    """Return a Gram matrix's eigenvalues, largest first, and its eigenvectors as columns."""
    values, axes = np.linalg.eigh(gram.astype(float))
    # Rounding can take an eigenvalue of 0 below that.
    return values[::-1].clip(min=0), np.ascontiguousarray(axes[:, ::-1], np.float32)


def _rotate(vectors: Floats, axes: Floats) -> None:
    """Express the rows of a padded matrix in new `axes`, in place."""
    unpadded = vectors[:, : len(axes)]
    unpadded[:] = unpadded @ axes


def _improve(
    vectors: Floats, confidences: Rows, others: Floats, gram: Floats, regularization: float
) -> Floats:
    """Move one side's `vectors` toward their least-squares solution, and return their Gram matrix.

    The `others` are held fixed, except that both sides are rotated to their principal axes.

    Args:
        vectors: A padded matrix with the vector of each row of `confidences`.
        confidences: The confidence in each positive rating.
        others: A padded matrix with the vector of each column of `confidences`.
        gram: The Gram matrix of `others`, as factors × factors.
        regularization: The ridge λ.
    """
    diagonal, axes = _principal_axes(gram)

    def rotate_others(first: int, last: int) -> None:
        _rotate(others[first:last], axes)

    def improve_block(first: int, last: int) -> Floats:
        block = confidences.between(first, last)
        solutions = vectors[first:last]
        _rotate(solutions, axes)
        ridges = np.full(last - first, regularization)
        # The Gram matrix gives every pair a confidence of 1, so a rated pair adds only the rest.
        solve_rows(block, block.values - 1, others, diagonal, ridges, _STEPS, solutions)
        return _gram(solutions[:, : len(axes)])

    in_blocks(rotate_others, len(others), _ROWS_IN_A_BLOCK)
    block_grams = in_blocks(improve_block, len(vectors), _ROWS_IN_A_BLOCK)
    return sum(block_grams, start=np.zeros(gram.shape))


class _IalsModel(FactorModel):
    """A fitted iALS model.

    Attributes:
        gram_diagonal: The diagonal of YᵀY for the item vectors Y. The rest of it is 0.
        settings: The settings that it was fitted with.
        largest_rating: The top training rating, which confidences are relative to.
    """

    def __init__(self, data: Dataset, settings: Ials) -> None:
        item_vectors, self.gram_diagonal = _item_factors(data, settings)
        super().__init__(data, item_vectors)
        self.settings = settings
        self.largest_rating = _largest_rating(data)

    def user_vectors(self, queries: Queries) -> Floats:
        """Return queries × factors: the least-squares vector for each history."""
        confidences = self._confidences(queries)
        ridges = np.full(len(queries), self.settings.regularization)
        return solved(
            self._targets(queries),
            confidences.values - 1,
            self.item_vectors,
            self.gram_diagonal,
            ridges,
        )

    def _confidences(self, queries: Queries) -> Rows:
        """Return queries × items, with the confidence in each positive rating."""
        return self.settings.confidences(queries.history, queries.counts, self.largest_rating)

    def _targets(self, queries: Queries) -> Rows:
        """Return what each positive rating adds to the sum: its confidence, which may fade."""
        history = queries.history
        confidences = self._confidences(queries)
        weights = queries.weighted(history.with_values(np.ones(len(history.values)))).values
        return confidences.with_values(confidences.values * weights[history.values > 0])

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return a score as a sum over the positively rated items, of confidence × weight."""
        positive = query.history.where(query.history.values > 0)
        confidences = self._confidences(query).values
        rated_vectors = self.item_vectors[positive.columns].astype(float)
        with serial_blas:
            shared = np.diag(self.gram_diagonal + self.settings.regularization)
            system = shared + (rated_vectors.T * (confidences - 1)) @ rated_vectors
            weights = rated_vectors @ np.linalg.solve(system, self.item_vectors[item])
        formula = r"\sum_j c_{uj}\, y_j^\top (Y^\top C_u Y + \lambda I)^{-1} y_i"
        return from_rated_items(formula, self.data, positive, self._targets(query).values, weights)
