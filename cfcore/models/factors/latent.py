"""Factor models that predict ratings (Koren, KDD 2008).

The score is μ + b_u + b_i + q_iᵀ (the user's vector). With n rated items j, that vector is:

    mf        p_u
    svdpp     p_u + n^-½ Σ y_j
    asysvd    n^-½ Σ (y_j + (r_uj − b_uj) x_j), where b_uj is the fixed baseline

They learn on standardized ratings, so one learning rate suits every scale. Afterwards b_u and p_u
are solved from the user's history by least squares, in the same way for known users and visitors.
"""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.models.base import SMALLER_DATA, Model, ModelSettings, learned
from cfcore.models.biases import residuals
from cfcore.models.cost import seconds_on_all_cores
from cfcore.models.explanation import Explanation
from cfcore.models.factors.base import FACTORS, FactorModel, epochs_param, factors_param
from cfcore.models.factors.sgd import STRATA, Learned, descend
from cfcore.models.linalg.products import dense_product, pair_products
from cfcore.models.linalg.ridge import solved
from cfcore.models.queries import Queries
from cfcore.models.simple import UNRATED_ITEM
from cfcore.params import param, seed_param
from cfcore.runtime.arrays import Floats, Rows, frozen
from cfcore.runtime.memory import reserved
from cfcore.text import number

# This is added to the ridge of b_u and p_u, so that a history of two ratings is not fitted exactly.
_PRIOR = 5
_INITIAL_SPREAD = 0.05  # The standard deviation of q and p before the first epoch.
_DIVERGED = 100  # A factor of this size, on standardized ratings, means that training blew up.
_BIAS_COLUMNS = 2  # After its factors, a vector has a column for each of b_u and b_i.

# The time of one epoch on one core, for each rating and for each factor that it updates.
_RATING_NANOSECONDS = 20
_FACTOR_NANOSECONDS = 0.6
_BYTES_PER_FACTOR = 4
_BYTES_PER_RATING = 60


@dataclass(frozen=True, kw_only=True)
class _Latent(ModelSettings):
    """The settings that the three models share.

    Attributes:
        tables: The letters of the tables p, y and x that a user's vector is made from.
        user_formula: The LaTeX for that vector.
    """

    tables: ClassVar[str]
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
        per_rating = _RATING_NANOSECONDS + _FACTOR_NANOSECONDS * self.factors * len(self.tables)
        epoch_nanoseconds = per_rating * len(data)
        return seconds_on_all_cores(self.epochs * epoch_nanoseconds)

    def fit(self, data: Dataset) -> Model:
        """Learn the items' tables by stochastic gradient descent, and return the model."""
        return _LatentModel(data, self)


@dataclass(frozen=True, kw_only=True)
class Mf(_Latent):
    """Matrix factorization with biases, in which each user has a free vector."""

    tables = "p"
    user_formula = "p_u"


@dataclass(frozen=True, kw_only=True)
class SvdPlusPlus(_Latent):
    """SVD++, which adds to a user's free vector a term for each item that they rated."""

    tables = "py"
    user_formula = r"\big(p_u + |N(u)|^{-1/2} \sum_j y_j\big)"


@dataclass(frozen=True, kw_only=True)
class AsySvd(_Latent):
    """Asymmetric SVD, in which a user's vector is made from their ratings alone."""

    tables = "yx"
    user_formula = r"\,|N(u)|^{-1/2} \sum_j \big((r_{uj} - b_{uj})\,x_j + y_j\big)"


class ItemTables(NamedTuple):
    """What is kept of the training. A table that a model lacks has no rows.

    Attributes:
        spread: The standard deviation of the ratings, which is the unit of the other fields.
        bias: Each item's bias.
        q: Items × factors, with the vectors that a user's vector is multiplied by.
        y: Items × factors, with what having rated an item adds to a user's vector.
        x: Items × factors, with what it adds for each unit of the rating above its baseline.
    """

    spread: float
    bias: Floats
    q: Floats
    y: Floats
    x: Floats


@learned
def _item_tables(data: Dataset, settings: _Latent) -> ItemTables:
    """Reserve the memory for training, train, and return the items' tables."""
    user_vector_count = (1 + 2 * STRATA) * len(data.users)  # p, `sums` and `pending`.
    item_vector_count = 3 * len(data.items)  # q, y and x.
    factor_count = settings.factors * (user_vector_count + item_vector_count)
    needed = _BYTES_PER_FACTOR * factor_count + _BYTES_PER_RATING * len(data)
    with reserved(needed, "This factor model", f"{SMALLER_DATA}, or use fewer factors."):
        return _trained(data, settings)


def _initial_tables(data: Dataset, settings: _Latent, random: np.random.Generator) -> Learned:
    """Return the tables that training starts from: small random q and p, and 0 for the rest."""
    factors = settings.factors
    user_count = len(data.users)
    item_count = len(data.items)
    # A table that the model lacks gets no rows.
    p_rows = user_count if "p" in settings.tables else 0
    y_rows = item_count if "y" in settings.tables else 0
    x_rows = item_count if "x" in settings.tables else 0
    sum_rows = user_count if "y" in settings.tables else 0
    q = _INITIAL_SPREAD * random.standard_normal((item_count, factors), np.float32)
    q *= (data.popularity > 0)[:, None]  # Training never moves the vector of an unrated item.
    return Learned(
        user_bias=np.zeros(user_count, np.float32),
        item_bias=np.zeros(item_count, np.float32),
        q=q,
        p=_INITIAL_SPREAD * random.standard_normal((p_rows, factors), np.float32),
        y=np.zeros((y_rows, factors), np.float32),
        x=np.zeros((x_rows, factors), np.float32),
        sums=np.zeros((sum_rows, STRATA, factors), np.float32),
        pending=np.zeros((sum_rows, STRATA, factors), np.float32),
    )


def _trained(data: Dataset, settings: _Latent) -> ItemTables:
    """Train on the standardized ratings and return the items' tables, unless they diverged."""
    random = np.random.default_rng(settings.seed)
    tables = _initial_tables(data, settings, random)
    spread = float(data.by_user.values.std()) or 1.0
    descend(
        ratings=data.by_user.with_values((data.by_user.values - data.mean) / spread),
        residuals=residuals(data, data.by_user).values / spread,
        learned=tables,
        epochs=settings.epochs,
        rate=settings.learning_rate,
        penalty=settings.regularization,
        random=random,
    )
    if not all((np.abs(table) < _DIVERGED).all() for table in (tables.q, tables.y, tables.x)):
        raise InputError(
            "Training diverged on these ratings. Lower learning_rate, or raise regularization."
        )
    return ItemTables(spread, tables.item_bias, tables.q, tables.y, tables.x)


class _LatentModel(FactorModel):
    """A fitted model. An item's vector is [q_i, 1, b_i], and a user's [their factors, μ + b_u, 1].

    Attributes:
        settings: The settings that it was fitted with.
        tables: What was learned about the items.
        free_columns: The columns of a user's vector that are solved for: p_u, if any, and b_u.
        regressors: Those columns of the item vectors.
    """

    def __init__(self, data: Dataset, settings: _Latent) -> None:
        self.settings = settings
        self.tables = _item_tables(data, settings)
        spread, bias, q, _, _ = self.tables
        item_vectors = np.column_stack([q, np.ones_like(bias), spread * bias])
        super().__init__(data, item_vectors, biases=_BIAS_COLUMNS)
        first_free = 0 if "p" in settings.tables else self.factors
        self.free_columns = slice(first_free, self.factors + 1)
        self.regressors = frozen(np.ascontiguousarray(self.item_vectors[:, self.free_columns]))

    def _implicit_parts(self, histories: Rows) -> Floats:
        """Return queries × factors: n^-½ Σ (y_j + residual × x_j) over each history's n items."""
        spread, _, _, y, x = self.tables
        norms = histories.repeat_per_entry(np.maximum(histories.lengths, 1) ** -0.5)
        parts = np.zeros((histories.height, self.factors), np.float32)
        if len(y):
            parts += dense_product(histories.with_values(norms), y)
        if len(x):
            weights = norms * residuals(self.data, histories).values / spread
            parts += dense_product(histories.with_values(weights), x)
        return parts

    def user_vectors(self, queries: Queries) -> Floats:
        """Return [factors, μ + b_u, 1] for each query, on the scale of the ratings.

        b_u and p_u come from a ridge regression on what the items' tables leave of the ratings.
        """
        histories = queries.history
        spread, bias, q, _, _ = self.tables
        implicit_parts = self._implicit_parts(histories)
        unexplained = (histories.values - self.data.mean) / spread - bias[histories.columns]
        unexplained -= pair_products(histories, implicit_parts, q)
        vectors = np.zeros((histories.height, self.factors + _BIAS_COLUMNS), np.float32)
        vectors[:, self.free_columns] = solved(
            targets=histories.with_values(unexplained),
            weights=np.ones(len(unexplained)),
            vectors=self.regressors,
            diagonal=np.zeros(self.regressors.shape[1]),  # Unrated items play no part.
            ridges=_PRIOR + self.settings.regularization * histories.lengths,
        )
        vectors[:, : self.factors] += implicit_parts
        vectors *= spread
        vectors[:, self.factors :] += (self.data.mean, 1)
        return vectors

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return a score as the mean, the two biases, and each factor's term, largest first."""
        products = self.user_vectors(query)[0].astype(float) * self.item_vectors[item]
        mean_and_user_bias, item_bias = products[self.factors :]
        bias_terms = {
            "Global mean": self.data.mean,
            "User bias": mean_and_user_bias - self.data.mean,
            "Item bias": item_bias,
        }
        largest_first = np.argsort(-np.abs(products[: self.factors]), kind="stable")
        factor_terms = {f"Factor {factor + 1}": products[factor] for factor in largest_first}
        summands = [*bias_terms.values(), sum(factor_terms.values())]
        return Explanation(
            r"\mu + b_u + b_i + q_i^\top " + self.settings.user_formula,
            bias_terms | factor_terms,
            worked=" + ".join(map(number, summands)).replace("+ -", "- "),
            fallback=None if self.data.popularity[item] else UNRATED_ITEM,
        )
