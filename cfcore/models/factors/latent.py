"""Factor models that predict ratings (Koren, KDD 2008): score = μ + b_u + b_i + q_iᵀ (the user's vector).

    mf        p_u
    svdpp     p_u + n^-½ Σ y_j
    asysvd    n^-½ Σ (y_j + (r_uj − b_uj) x_j), where b_uj is the fixed baseline

They learn on standardized ratings, so one learning rate suits every scale. Afterwards b_u and p_u are solved
from the user's history by least squares, in the same way for known users and for visitors.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.models.base import SMALLER_DATA, Model, ModelSettings, Queries, learned
from cfcore.models.biases import residuals
from cfcore.models.cost import seconds_on_all_cores
from cfcore.models.explanation import Explanation
from cfcore.models.factors.base import FACTORS, FactorModel, epochs_param, factors_param
from cfcore.models.factors.sgd import STRATA, Learned, descend
from cfcore.models.linalg.products import dense_product, pair_products
from cfcore.models.linalg.ridge import solved
from cfcore.models.simple import UNRATED_ITEM
from cfcore.params import param, seed_param
from cfcore.runtime.arrays import Floats, frozen
from cfcore.runtime.memory import reserved
from cfcore.text import number

_PRIOR = (
    5  # Added to the ridge of b_u and p_u, so that a history of two ratings is not fitted exactly.
)


@dataclass(frozen=True, kw_only=True)
class _Latent(ModelSettings):
    tables: ClassVar[str]  # Which of p, y and x the user's vector has.
    user_formula: ClassVar[str]
    capabilities = FACTORS
    predicts_ratings = True

    factors: int = factors_param(50)
    epochs: int = epochs_param(25)
    learning_rate: float = param(
        0.02,
        "Learning rate",
        "The size of the first epoch's steps. Each epoch's are 7% smaller.",
        limits=(1e-5, 0.5),
        steps=(0.002, 0.005, 0.01, 0.02, 0.03, 0.05),
    )
    regularization: float = param(
        0.05,
        "Regularization",
        "Keeps the factors small, against overfitting.",
        limits=(0.0, 1.0),
        steps=(0.005, 0.01, 0.02, 0.03, 0.05, 0.08, 0.12, 0.2),
        is_prominent=True,
    )
    seed: int = seed_param()

    def fit_seconds(self, data: Dataset) -> float:
        """Return about how long the epochs take. Each rating updates each table's factors."""
        epoch_nanoseconds = (20 + 0.6 * self.factors * len(self.tables)) * len(data)
        return seconds_on_all_cores(self.epochs * epoch_nanoseconds)

    def fit(self, data: Dataset) -> Model:
        return _LatentModel(data, self)


@dataclass(frozen=True, kw_only=True)
class Mf(_Latent):
    tables, user_formula = "p", "p_u"


@dataclass(frozen=True, kw_only=True)
class SvdPlusPlus(_Latent):
    tables, user_formula = "py", r"\big(p_u + |N(u)|^{-1/2} \sum_j y_j\big)"


@dataclass(frozen=True, kw_only=True)
class AsySvd(_Latent):
    tables, user_formula = "yx", r"\,|N(u)|^{-1/2} \sum_j \big((r_{uj} - b_{uj})\,x_j + y_j\big)"


class ItemTables(NamedTuple):
    """What is kept of the training, in units of `spread`."""

    spread: float
    bias: Floats
    q: Floats
    y: Floats
    x: Floats


@learned
def _item_tables(data: Dataset, settings: _Latent) -> ItemTables:
    needed = 4 * settings.factors * (
        (1 + 2 * STRATA) * len(data.users) + 3 * len(data.items)
    ) + 60 * len(data)
    with reserved(needed, "This factor model", f"{SMALLER_DATA}, or use fewer factors."):
        return _trained(data, settings)


def _trained(data: Dataset, settings: _Latent) -> ItemTables:
    users, items, size = len(data.users), len(data.items), settings.factors
    random, spread = np.random.default_rng(settings.seed), float(data.by_user.values.std()) or 1.0

    def zeros(*shape: int, table: str = "") -> Floats:
        return np.zeros(shape if table in settings.tables else (0, *shape[1:]), np.float32)

    tables = Learned(
        user_bias=zeros(users),
        item_bias=zeros(items),
        q=0.05 * random.standard_normal((items, size), np.float32) * (data.popularity > 0)[:, None],
        p=0.05 * random.standard_normal((users * ("p" in settings.tables), size), np.float32),
        y=zeros(items, size, table="y"),
        x=zeros(items, size, table="x"),
        sums=zeros(users, STRATA, size, table="y"),
        pending=zeros(users, STRATA, size, table="y"),
    )
    ratings = data.by_user.with_values((data.by_user.values - data.mean) / spread)
    surprises = residuals(data, data.by_user).values / spread
    descend(
        ratings,
        surprises,
        tables,
        settings.epochs,
        settings.learning_rate,
        settings.regularization,
        random,
    )
    if not all((np.abs(table) < 100).all() for table in (tables.q, tables.y, tables.x)):
        raise InputError(
            "Training diverged on these ratings. Lower learning_rate, or raise regularization."
        )
    return ItemTables(spread, tables.item_bias, tables.q, tables.y, tables.x)


class _LatentModel(FactorModel):
    """An item's vector is [q_i, 1, b_i], and a user's is [their factors, μ + b_u, 1]."""

    def __init__(self, data: Dataset, settings: _Latent) -> None:
        self.settings, self.tables = settings, _item_tables(data, settings)
        spread, bias, q, _, _ = self.tables
        super().__init__(data, np.column_stack([q, np.ones_like(bias), spread * bias]), biases=2)
        # What b_u and p_u multiply: without a p, the constant column alone.
        self.free = slice(0 if "p" in settings.tables else self.factors, self.factors + 1)
        self.regressors = frozen(np.ascontiguousarray(self.item_vectors[:, self.free]))

    def user_vectors(self, queries: Queries) -> Floats:
        histories, (spread, bias, q, y, x) = queries.history, self.tables
        norms = histories.repeat_per_entry(np.maximum(histories.lengths, 1) ** -0.5)
        implied = np.zeros((histories.height, self.factors), np.float32)
        if len(y):
            implied += dense_product(histories.with_values(norms), y)
        if len(x):
            implied += dense_product(
                histories.with_values(norms * residuals(self.data, histories).values / spread), x
            )
        standardized = (histories.values - self.data.mean) / spread
        left = histories.with_values(
            standardized - bias[histories.columns] - pair_products(histories, implied, q)
        )
        ridges = _PRIOR + self.settings.regularization * histories.lengths
        vectors = np.zeros((histories.height, self.factors + 2), np.float32)
        vectors[:, self.free] = solved(
            left, np.ones(len(norms)), self.regressors, self.regressors[:0], ridges
        )
        vectors[:, : self.factors] += implied
        vectors *= spread
        vectors[:, self.factors :] += self.data.mean, 1
        return vectors

    def explain(self, query: Queries, item: int) -> Explanation:
        products = self.user_vectors(query)[0].astype(float) * self.item_vectors[item]
        terms = {
            "Global mean": self.data.mean,
            "User bias": products[-2] - self.data.mean,
            "Item bias": products[-1],
        }
        factors = {
            f"Factor {at + 1}": products[at]
            for at in np.argsort(-np.abs(products[:-2]), kind="stable")
        }
        return Explanation(
            r"\mu + b_u + b_i + q_i^\top " + self.settings.user_formula,
            terms | factors,
            worked=" + ".join(map(number, (*terms.values(), sum(factors.values())))).replace(
                "+ -", "- "
            ),
            fallback=None if self.data.popularity[item] else UNRATED_ITEM,
        )
