"""Who, or what, is nearest, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfcore.data.dataset import Axis, Dataset, Kind
from cfcore.errors import Unsupported
from cfcore.models.explanation import WorkedSimilarity
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.runtime.arrays import Floats, Ints
from cfcore.workflows.queries import Queries, fitted_for


@dataclass(frozen=True)
class Neighbors:
    """`table` is indexed by position, best first: `id`, `label`, `similarity`, `raw_similarity` and `overlap`."""

    spec: ModelSpec
    measure: str
    table: pd.DataFrame
    notes: list[str]


def _named(axis: Axis, found: pd.DataFrame) -> pd.DataFrame:
    named = found.assign(id=axis.ids[found.index], label=axis.labels[found.index])
    named = named.rename(columns={"weight": "similarity", "similarity": "raw_similarity"})
    return named[["id", "label", "similarity", "raw_similarity", "overlap"]]


def nearest(data: Dataset, spec: ModelSpec, kind: Kind, position: int, count: int) -> Neighbors:
    model, spec = fitted_for(data, spec)
    if (found := model.neighbors(kind, position, count)) is None:
        raise Unsupported(f"{spec.method.title} does not compare {kind}s. Choose a neighborhood or a factor model.")
    return Neighbors(spec, model.closeness_title, _named(data.axis(kind), found), model.notes)


def with_similarity(spec: ModelSpec) -> ModelSpec:
    """The model itself if it has a similarity to choose, and otherwise item kNN."""
    return spec if "similarity" in spec.settings.params() else MODELS["item_knn"].spec(spec.implicit)


def by_similarity(
    data: Dataset, spec: ModelSpec, kind: Kind, position: int, similarities: Sequence[str], count: int
) -> dict[str, Neighbors]:
    specs = {name: with_similarity(spec).changed("similarity", name) for name in similarities}
    return {name: nearest(data, each, kind, position, count) for name, each in specs.items()}


def similar_users(data: Dataset, spec: ModelSpec, query: Queries, count: int) -> Neighbors:
    model, spec = fitted_for(data, with_similarity(spec))
    found = model.similar_users(query, count)
    assert found is not None
    return Neighbors(spec, model.closeness_title, _named(data.users, found), model.notes)


@dataclass(frozen=True)
class Pair:
    """The entries that two users or items share, each one's ratings of them, and the formula if the model has one."""

    shared: Ints
    first: Floats
    second: Floats
    worked: WorkedSimilarity | None


def pair(data: Dataset, spec: ModelSpec, kind: Kind, first: int, second: int) -> Pair:
    (columns_a, a), (columns_b, b) = data.rows(kind).row(first), data.rows(kind).row(second)
    shared, in_a, in_b = np.intersect1d(columns_a, columns_b, assume_unique=True, return_indices=True)
    return Pair(shared, a[in_a], b[in_b], spec.settings.fit(data).similarity(kind, first, second))
