"""Who, or what, is nearest, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset, Kind
from cfcore.errors import UnsupportedError
from cfcore.models.base import Model
from cfcore.models.explanation import WorkedSimilarity
from cfcore.models.queries import Queries, Subject, position_of_subject
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.workflows.queries import check_can_score, fitted_for

__all__ = [
    "CENTER",
    "Neighbors",
    "Pair",
    "Subject",
    "by_similarity",
    "compares_none",
    "like_minded",
    "nearest",
    "nearest_allowed",
    "pair",
    "two_steps",
    "with_similarity",
]

CENTER = -1


@dataclass(frozen=True)
class Neighbors:
    """`table` is indexed by position, best first: `id`, `label`, `similarity`, `raw_similarity` and `overlap`."""

    spec: ModelSpec
    measure: str
    table: pd.DataFrame
    notes: list[str]


def nearest(data: Dataset, spec: ModelSpec, kind: Kind, subject: Subject, count: int) -> Neighbors:
    """Return the `count` users or items that a model puts nearest to a subject.

    A model that cannot find such neighbors is refused before it is fitted.
    """
    if isinstance(subject, Queries):
        check_can_score(data, spec, subject)
    if not spec.settings.capabilities.finds_neighbors(kind, subject):
        raise compares_none(spec, kind)
    scorer, spec = fitted_for(data, spec)
    table = scorer.model.neighbors(kind, subject, count)
    table = table.rename(columns={"weight": "similarity", "similarity": "raw_similarity"})
    axis = data.axis(kind)
    table = table.assign(id=axis.ids[table.index], label=axis.labels[table.index])
    columns = ["id", "label", "similarity", "raw_similarity", "overlap"]
    return Neighbors(spec, scorer.model.weight_title, table[columns], scorer.notes)


def nearest_allowed(
    model: Model, kind: Kind, position: int, count: int, is_allowed: Bools
) -> pd.DataFrame:
    """Return the table of `Model.neighbors`, with only the users or items that `is_allowed` marks."""
    barred_count = len(is_allowed) - int(np.count_nonzero(is_allowed))
    table = model.neighbors(kind, position, count + barred_count)
    if not barred_count:
        return table
    return table[is_allowed[table.index]].head(count)


def compares_none(spec: ModelSpec, kind: Kind) -> UnsupportedError:
    return UnsupportedError(
        f"{spec.method.title} does not compare {kind}s. Choose a neighborhood or a factor model."
    )


def with_similarity(spec: ModelSpec) -> ModelSpec:
    """Return the model itself if it has a similarity measure to choose, and otherwise item kNN."""
    if spec.settings.capabilities.similarity_measure:
        return spec
    return MODELS["item_knn"].spec(spec.implicit)


def by_similarity(
    data: Dataset,
    spec: ModelSpec,
    kind: Kind,
    subject: Subject,
    similarities: Sequence[str],
    count: int,
) -> dict[str, Neighbors]:
    specs = {name: with_similarity(spec).changed("similarity", name) for name in similarities}
    return {name: nearest(data, each, kind, subject, count) for name, each in specs.items()}


def like_minded(data: Dataset, spec: ModelSpec, query: Queries, count: int) -> Neighbors:
    """Return the users nearest to a query: by the model if it can tell, and else by kNN's default."""
    if not spec.settings.capabilities.query_neighbors:
        spec = with_similarity(spec)
    return nearest(data, spec, "user", query, count)


def two_steps(
    data: Dataset, spec: ModelSpec, kind: Kind, subject: Subject, near: int, far: int
) -> pd.DataFrame:
    """The `near` nearest and the `far` nearest of each of them, as edges: `source`, `target` and `weight`.

    Both ends are positions, but the subject's is `CENTER`. Its own edges come first, the strongest leading.
    """

    def edges(source: int, of: Subject, count: int) -> pd.DataFrame:
        weights = nearest(data, spec, kind, of, count).table["similarity"]
        return pd.DataFrame(
            {"source": source, "target": weights.index, "weight": weights.to_numpy()}
        )

    first = edges(CENTER, subject, near).query("weight > 0")
    second = [
        edges(position, position, far + 1).query("weight > 0") for position in first["target"]
    ]
    own = position_of_subject(subject)
    return pd.concat(
        [first, *(each[each["target"] != own].head(far) for each in second)], ignore_index=True
    )


@dataclass(frozen=True)
class Pair:
    """The entries that two users or items share, each one's ratings of them, and the formula if the model has one."""

    shared: Ints
    first: Floats
    second: Floats
    worked: WorkedSimilarity | None


def pair(data: Dataset, spec: ModelSpec, kind: Kind, first: Subject, second: int) -> Pair:
    """Return what a subject shares with another user or item, and any formula for their similarity."""
    ratings = data.rows(kind)
    first_row = first.history.row(0) if isinstance(first, Queries) else ratings.row(first)
    first_columns, first_values = first_row
    second_columns, second_values = ratings.row(second)
    shared, in_first, in_second = np.intersect1d(
        first_columns, second_columns, assume_unique=True, return_indices=True
    )
    worked = None
    if spec.settings.capabilities.similarity_measure:
        worked = spec.settings.fit(data).similarity(kind, first, second)
    return Pair(shared, first_values[in_first], second_values[in_second], worked)
