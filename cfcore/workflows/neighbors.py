"""Who, or what, is nearest, and why."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.errors import UnsupportedError
from cfcore.models.explanation import WorkedSimilarity
from cfcore.models.queries import Queries, Subject, position_of_subject
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.runtime.arrays import Floats, Ints
from cfcore.workflows.queries import check_can_score, fitted_for

__all__ = [
    "CENTER",
    "Neighbors",
    "Pair",
    "Subject",
    "by_similarity",
    "like_minded",
    "nearest",
    "no_neighbors_error",
    "pair",
    "two_steps",
    "with_similarity",
]

CENTER = -1  # Stands for the subject among the positions in the edges of `two_steps`.


@dataclass(frozen=True)
class Neighbors:
    """The users or items that are nearest to one subject.

    Attributes:
        spec: The model that found them, with what `auto` came to.
        measure: The model's title for the weight by which they are ordered.
        table: A row for each neighbor, indexed by position, the best first. It has `id`, `label`,
            `similarity` (the weight), `raw_similarity` (before shrinkage) and `overlap`.
        notes: The model's sentences about how the fit went.
    """

    spec: ModelSpec
    measure: str
    table: pd.DataFrame
    notes: list[str]


def nearest(data: Dataset, spec: ModelSpec, kind: Kind, subject: Subject, count: int) -> Neighbors:
    """Return the `count` users or items that a model puts nearest to `subject`.

    `subject` is a user's or an item's position, or a query with one person's ratings. A model that
    cannot find such neighbors is refused before it is fitted.
    """
    if isinstance(subject, Queries):
        check_can_score(data, spec, subject)
    if not spec.settings.capabilities.finds_neighbors(kind, subject):
        raise no_neighbors_error(spec, kind)
    scorer, spec = fitted_for(data, spec)
    table = scorer.model.neighbors(kind, subject, count)
    table = table.rename(columns={"weight": "similarity", "similarity": "raw_similarity"})
    axis = data.axis(kind)
    table = table.assign(id=axis.ids[table.index], label=axis.labels[table.index])
    columns = ["id", "label", "similarity", "raw_similarity", "overlap"]
    return Neighbors(spec, scorer.model.weight_title, table[columns], scorer.notes)


def no_neighbors_error(spec: ModelSpec, kind: Kind) -> UnsupportedError:
    """Return the error to raise when a model cannot find the neighbors of users, or of items."""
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
    """Return {similarity measure: the `count` neighbors of `subject` under that measure}.

    `subject` is a user's or an item's position, or a query with one person's ratings. Item kNN
    stands in for a model that has no such measure to choose.
    """
    knn = with_similarity(spec)
    specs = {name: knn.changed("similarity", name) for name in similarities}
    return {name: nearest(data, variant, kind, subject, count) for name, variant in specs.items()}


def like_minded(data: Dataset, spec: ModelSpec, query: Queries, count: int) -> Neighbors:
    """Return the `count` users nearest to a query, by the model if it can tell and else by kNN."""
    if not spec.settings.capabilities.query_neighbors:
        spec = with_similarity(spec)
    return nearest(data, spec, "user", query, count)


def two_steps(
    data: Dataset, spec: ModelSpec, kind: Kind, subject: Subject, near: int, far: int
) -> pd.DataFrame:
    """Return a graph of the `near` neighbors of a user or item, and `far` neighbors of each.

    Each row is an edge with a `source`, a `target` and a positive `weight`. Both ends are
    positions, but `CENTER` stands for `subject`, the user or item in the middle. The edges from
    there come first, the strongest leading.
    """

    def positive_edges(source: int, origin: Subject, count: int) -> pd.DataFrame:
        weights = nearest(data, spec, kind, origin, count).table["similarity"]
        columns = {"source": source, "target": weights.index, "weight": weights.to_numpy()}
        return pd.DataFrame(columns).query("weight > 0")

    inner_edges = positive_edges(CENTER, subject, near)
    subject_position = position_of_subject(subject)
    outer_edges = []
    for neighbor in inner_edges["target"]:
        # One more is asked for, because an edge back to the subject is dropped.
        edges = positive_edges(neighbor, neighbor, far + 1)
        outer_edges.append(edges[edges["target"] != subject_position].head(far))
    return pd.concat([inner_edges, *outer_edges], ignore_index=True)


@dataclass(frozen=True)
class Pair:
    """What two users, or two items, have in common.

    Attributes:
        shared: The positions of the items that both users rated, or the users who rated both items.
        first: The first one's ratings, in the order of `shared`.
        second: The second one's ratings, in the same order.
        worked: The formula of their similarity with its numbers, if the model has one.
    """

    shared: Ints
    first: Floats
    second: Floats
    worked: WorkedSimilarity | None


def pair(data: Dataset, spec: ModelSpec, kind: Kind, first: Subject, second: int) -> Pair:
    """Return the ratings that two users or items share, and any formula for their similarity.

    `first` and `second` are positions. `first` may also be a query with one person's ratings.
    """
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
