"""What a model's factors mean: the items at their ends, their attributes, and a user's place."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.exploring.attributes import attributes
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.runtime.arrays import Floats
from cfcore.runtime.cache import cached
from cfcore.workflows.factor_names import factor_ends, factor_name
from cfcore.workflows.queries import Queries, check_can_score, fitted_for

_ITEMS_AT_EACH_END = 7
_CORRELATED_ITEMS = 2000  # The most-rated items, over which attributes and factors are correlated.
_COMPARED_USERS = 2000  # The sample of users among whom one user is placed.
_TITLE_LENGTH = 32  # The characters of each title in a factor's name.
_LEAST_SPREAD = 1e-12  # A column with no larger standard deviation is constant but for rounding.


@dataclass(frozen=True)
class Factors:
    """A description of each of a model's factors.

    Attributes:
        spec: The model whose factors they are.
        names: The name of each factor, after the items at its ends.
        ends: A row for each item at an end, with `factor` (from 0), `item` and `value`. Each
            factor's rows go from the highest value down.
        correlations: Attributes × factors, over the most-rated items.
        notes: Sentences about the fit, and about a model that stands in.
    """

    spec: ModelSpec
    names: list[str]
    ends: pd.DataFrame
    correlations: pd.DataFrame
    notes: list[str]


def factors_of(data: Dataset, spec: ModelSpec) -> Factors:
    """Fit a model and describe its item factors or, if it has none, those of PureSVD."""
    if "item" not in spec.settings.capabilities.vectors:
        stand_in = factors_of(data, MODELS["puresvd"].spec(data.implicit))
        note = f"{spec.method.title} has no factors, so these are PureSVD's."
        return replace(stand_in, notes=[note, *stand_in.notes])
    scorer, spec = fitted_for(data, spec)
    vectors = scorer.model.vectors("item")
    factor_count = vectors.shape[1]
    names = [factor_name(data, vectors, factor, _TITLE_LENGTH) for factor in range(factor_count)]
    return Factors(spec, names, _ends(vectors), _correlations(data, vectors), scorer.notes)


def _ends(vectors: Floats) -> pd.DataFrame:
    """Return a row of `factor`, `item` and `value` for each factor's highest and lowest items.

    `vectors` has a row for each item and a column for each factor.
    """
    rows = []
    for factor, values in enumerate(vectors.T):
        lowest, highest = factor_ends(values, _ITEMS_AT_EACH_END)
        for item in (*highest, *lowest[::-1]):
            rows.append((factor, item, float(values[item])))
    return pd.DataFrame(rows, columns=["factor", "item", "value"])


def _correlations(data: Dataset, vectors: Floats) -> pd.DataFrame:
    """Return the correlation of each item attribute with each factor, over the most-rated items.

    `vectors` is items × factors, and the result is attributes × factors.
    """
    items = most_active(data, "item", _CORRELATED_ITEMS)
    marks = attributes(data, "item", items)
    correlations = _standardized(marks.to_numpy()).T @ _standardized(vectors[items]) / len(items)
    return pd.DataFrame(correlations, marks.columns)


def _standardized(columns: Floats) -> Floats:
    """Return each column with a mean of 0 and a standard deviation of 1, or as 0 if constant."""
    spreads = columns.std(axis=0, dtype=float)
    centered = columns - columns.mean(axis=0, dtype=float)
    return np.asarray(centered / np.where(spreads > _LEAST_SPREAD, spreads, np.inf))


@cached
def _sampled_users(data: Dataset, spec: ModelSpec) -> Floats:
    """Return a factor model's vectors, as users × factors, for a seeded sample of the users."""
    vectors = spec.settings.fit(data).vectors("user")
    sample = np.random.default_rng(0).permutation(len(vectors))[:_COMPARED_USERS]
    return vectors[sample]


def user_percentiles(data: Dataset, spec: ModelSpec, query: Queries) -> pd.DataFrame | None:
    """Return, for each factor, a history's `value` and the share of the users who lie `below` it.

    Users with an equal value count as half. This is None if the model gives a history no factors.
    """
    check_can_score(data, spec, query)
    capabilities = spec.settings.capabilities
    if not capabilities.factorization or "user" not in capabilities.vectors:
        return None
    others = _sampled_users(data, spec)
    query_vectors, _ = spec.settings.fit(data).factorization(query)
    own = query_vectors[0, : others.shape[1]]  # Any further columns carry biases.
    share_below = (1 + np.sign(own - others)).mean(axis=0) / 2
    return pd.DataFrame({"value": own, "below": share_below})
