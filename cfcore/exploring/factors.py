"""What a model's factors mean: the items at their ends, the traits that go with them, and where a user stands."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.exploring.attributes import traits
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.runtime.arrays import Floats
from cfcore.runtime.cache import cached
from cfcore.workflows.factor_names import factor_ends, factor_name
from cfcore.workflows.queries import Queries, check_can_score, fitted_for

_AT_EACH_END = 7
_KNOWN_ITEMS, _COMPARED_USERS = 2000, 2000


@dataclass(frozen=True)
class Factors:
    """`ends` has a row for each item at an end: `factor` (from 0), `item` and `value`, from the highest down.

    `correlations` is traits × factors, over the most-rated items.
    """

    spec: ModelSpec
    names: list[str]
    ends: pd.DataFrame
    correlations: pd.DataFrame
    notes: list[str]


def factors_of(data: Dataset, spec: ModelSpec) -> Factors:
    """Those of the model or, if it has none, those of PureSVD."""
    if "item" not in spec.settings.capabilities.vectors:
        stand_in = factors_of(data, MODELS["puresvd"].spec(data.implicit))
        return replace(
            stand_in,
            notes=[f"It stands in for {spec.method.title}, which has no factors.", *stand_in.notes],
        )
    scorer, spec = fitted_for(data, spec)
    vectors = scorer.model.vectors("item")
    ends = [
        (factor, item, float(values[item]))
        for factor, values in enumerate(vectors.T)
        for low, high in [factor_ends(values, _AT_EACH_END)]
        for item in (*high, *low[::-1])
    ]
    known = most_active(data, "item", _KNOWN_ITEMS)
    had = traits(data, "item", known)
    correlations = _standardized(had.to_numpy()).T @ _standardized(vectors[known]) / len(known)
    return Factors(
        spec,
        [factor_name(data, vectors, factor, 32) for factor in range(vectors.shape[1])],
        pd.DataFrame(ends, columns=["factor", "item", "value"]),
        pd.DataFrame(correlations, had.columns),
        scorer.notes,
    )


def _standardized(columns: Floats) -> Floats:
    spreads = columns.std(axis=0, dtype=float)
    return np.asarray(
        (columns - columns.mean(axis=0, dtype=float)) / np.where(spreads > 1e-12, spreads, np.inf)
    )


@cached
def _sampled_users(data: Dataset, spec: ModelSpec) -> Floats:
    """Return a factor model's vectors for a seeded sample of the users."""
    vectors = spec.settings.fit(data).vectors("user")
    sample = np.random.default_rng(0).permutation(len(vectors))[:_COMPARED_USERS]
    return vectors[sample]


def standing(data: Dataset, spec: ModelSpec, query: Queries) -> pd.DataFrame | None:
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
    return pd.DataFrame({"value": own, "below": (1 + np.sign(own - others)).mean(axis=0) / 2})
