"""What a model's factors mean: the items at their ends, the traits that go with them, and where a user stands."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.models.base import Model
from cfcore.models.explanation import Explanation
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.cache import cached
from cfcore.text import short_title
from cfcore.workflows.queries import Queries, fitted_for
from cfcore.workflows.traits import traits

_AT_EACH_END = 7
_KNOWN_ITEMS, _COMPARED_USERS = 2000, 2000
_FAINT = 0.1  # An end that reaches less than this share of the other is none: the factor has just one side.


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


def _ends(values: Floats, count: int) -> tuple[Ints, Ints]:
    """The items with the most negative and the most positive values of one factor, the most extreme first."""
    floor = _FAINT * np.abs(values).max()
    low, high = np.flatnonzero(values < -floor), np.flatnonzero(values > floor)
    return low[np.argsort(values[low], kind="stable")[:count]], high[np.argsort(-values[high], kind="stable")[:count]]


def _name(data: Dataset, vectors: Floats, factor: int, longest: int) -> str:
    """As in "Factor 2: Fargo ↔ Twister", from the negative end to the positive one."""
    ends = [short_title(data.items.names[end[0]], longest) for end in _ends(vectors[:, factor], 1) if len(end)]
    return f"Factor {factor + 1}" + f": {' ↔ '.join(ends)}" * bool(ends)


def with_named_factors(model: Model, explained: Explanation) -> Explanation:
    """With each term that is called "Factor n" named by that factor's ends."""
    if not any(term.startswith("Factor ") for term in explained.start) or (vectors := model.vectors("item")) is None:
        return explained
    names = {f"Factor {at + 1}": _name(model.data, vectors, at, 18) for at in range(vectors.shape[1])}
    return replace(explained, start={names.get(term, term): value for term, value in explained.start.items()})


def factors_of(data: Dataset, spec: ModelSpec) -> Factors:
    """Those of the model or, if it has none, those of PureSVD."""
    model, spec = fitted_for(data, spec)
    if (vectors := model.vectors("item")) is None:
        stand_in = factors_of(data, MODELS["puresvd"].spec(data.implicit))
        return replace(
            stand_in, notes=[f"It stands in for {spec.method.title}, which has no factors.", *stand_in.notes]
        )
    ends = [
        (factor, item, float(values[item]))
        for factor, values in enumerate(vectors.T)
        for low, high in [_ends(values, _AT_EACH_END)]
        for item in (*high, *low[::-1])
    ]
    known = most_active(data, "item", _KNOWN_ITEMS)
    had = traits(data, "item", known)
    correlations = _standardized(had.to_numpy()).T @ _standardized(vectors[known]) / len(known)
    return Factors(
        spec,
        [_name(data, vectors, factor, 32) for factor in range(vectors.shape[1])],
        pd.DataFrame(ends, columns=["factor", "item", "value"]),
        pd.DataFrame(correlations, had.columns),
        model.notes,
    )


def _standardized(columns: Floats) -> Floats:
    spreads = columns.std(axis=0, dtype=float)
    return np.asarray((columns - columns.mean(axis=0, dtype=float)) / np.where(spreads > 1e-12, spreads, np.inf))


@cached
def _sampled_users(data: Dataset, spec: ModelSpec) -> Floats | None:
    vectors = spec.settings.fit(data).vectors("user")
    return None if vectors is None else vectors[np.random.default_rng(0).permutation(len(vectors))[:_COMPARED_USERS]]


def standing(data: Dataset, spec: ModelSpec, query: Queries) -> pd.DataFrame | None:
    """For each factor, a history's `value`, and the share of the users who lie `below` it. Equals count as half."""
    own, others = fitted_for(data, spec, query)[0].user_vector(query), _sampled_users(data, spec)
    if own is None or others is None:
        return None
    return pd.DataFrame({"value": own, "below": (1 + np.sign(own - others)).mean(axis=0) / 2})
