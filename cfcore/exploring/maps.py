"""A map of the items, or of the users, as a model sees them.

Each has a vector: its factors or, in a model without factors, its weights to all the others on the map. The layout
is t-SNE (van der Maaten and Hinton 2008) on the cosine distances between those vectors.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cfcore.data.dataset import Dataset, Kind
from cfcore.data.statistics import most_active, short_head
from cfcore.exploring.attributes import group_names
from cfcore.models.base import ModelSettings
from cfcore.models.registry import MODELS, ModelSpec, with_auto_values
from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.cache import cached
from cfcore.runtime.progress import checkpoint
from cfcore.runtime.threads import serial_blas
from cfcore.workflows.neighbors import Neighbors, Subject, nearest
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import ListOptions, ranked_items

MOST_POINTS = 2000
NEIGHBORS = 10
_STAND_IN = "item_knn:similarity=cosine,shrinkage=0"
_FEWEST_FOR_TSNE = 30  # Fewer points have no neighborhoods to speak of, and get their first two principal components.
_PERPLEXITY = 30
# scikit-learn's minimum. From principal components, twice as many were no more trustworthy.
_ITERATIONS = 250
_BARNES_HUT_ANGLE = 0.8  # Coarser, and so quicker, than the default of 0.5.
_START_SPREAD = 1e-4  # The standard deviation that t-SNE expects of its starting places.
# About how far a map has come after t-SNE, and after its groups. Its trustworthiness comes last.
_DONE_AFTER_TSNE = 0.8
_DONE_AFTER_GROUPS = 0.9
_MOST_GROUPS, _ANCHORS = 12, 5
_Layout = tuple[
    pd.DataFrame, pd.DataFrame, float | None
]  # A map's points, groups and trustworthiness.


@dataclass(frozen=True, eq=False)
class Map:
    """`points` is indexed by position, the most active first: `x` and `y`, from 0 to 1, and `group`.

    `groups` has each group's `name`, `x` and `y`. `trustworthiness` (Venna and Kaski 2001) is 1 if every point's
    ten nearest on the map are its ten nearest by the vectors, and about 0.5 by chance. A tiny map has none.
    """

    spec: ModelSpec
    kind: Kind
    points: pd.DataFrame
    groups: pd.DataFrame
    trustworthiness: float | None
    notes: list[str]


def _vectors(data: Dataset, settings: ModelSettings, kind: Kind, positions: Ints) -> Floats | None:
    """Of length 1, or 0 for one of which the model knows nothing. None if the model compares no such things."""
    capabilities = settings.capabilities
    if kind in capabilities.vectors:
        factors = settings.fit(data).vectors(kind)
        if factors.shape[1] < 2:  # A single factor has no directions to tell apart.
            return None
        vectors = factors[positions]
    elif kind in capabilities.neighbors:
        mapped = most_active(data, kind, MOST_POINTS)
        weights = settings.fit(data).weights_between(kind, positions, mapped)
        # Squares keep a crowd of faint neighbors from outweighing the near ones. Each is its own nearest neighbor.
        vectors = np.maximum(weights, 0) ** 2
        strongest = vectors.max(axis=1, keepdims=True)
        vectors = np.where(
            positions[:, None] == mapped, np.where(strongest > 0, strongest, 1), vectors
        )
    else:
        return None
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), np.float32)


@cached
def mapped_vectors(data: Dataset, settings: ModelSettings, kind: Kind) -> Floats | None:
    return _vectors(data, settings, kind, most_active(data, kind, MOST_POINTS))


def _tsne(distances: Floats, start: Floats) -> Floats:
    """Return t-SNE's places for points with these distances, beginning from `start`.

    It cannot be stopped midway, but `MOST_POINTS` keeps it to a few seconds.
    """
    from sklearn.manifold import TSNE

    tsne = TSNE(
        perplexity=min(_PERPLEXITY, len(start) // 4),
        metric="precomputed",
        init=(start / start[:, 0].std() * _START_SPREAD).astype(np.float32),
        # scikit-learn would exaggerate throughout the first 250 iterations, which are all of ours.
        early_exaggeration=1,
        max_iter=_ITERATIONS,
        angle=_BARNES_HUT_ANGLE,
        random_state=0,
    )
    # The number of threads would change the rounding, and with that the map.
    with threadpool_limits(1, user_api="openmp"):
        return np.asarray(tsne.fit_transform(distances), np.float64)


def _embed(vectors: Floats, distances: Floats) -> Floats:
    """Points × 2, from 0 to 1."""
    # scikit-learn takes a second to load, which no other page should wait for.
    from sklearn.utils.extmath import randomized_svd

    left, sizes, _ = randomized_svd(vectors - vectors.mean(axis=0), 2, random_state=0)
    # A little noise parts the points that the model cannot tell apart, and gives a flat layout a second axis.
    places: Floats = np.random.default_rng(0).normal(0, 0.07, (len(vectors), 2))
    places[:, : len(sizes)] += left * sizes
    if len(vectors) >= _FEWEST_FOR_TSNE:
        places = _tsne(distances, places)
    margin = 0.5 / len(places)  # A few points should not all sit on the edges.
    return np.asarray(
        margin
        + (1 - 2 * margin)
        * (places - places.min(axis=0))
        / np.maximum(np.ptp(places, axis=0), 1e-12)
    )


@cached
def _layout(data: Dataset, kind: Kind, vectors: Floats) -> _Layout:
    """Settings that leave the vectors as they are, such as k, share one layout."""
    mapped = most_active(data, kind, MOST_POINTS)
    checkpoint("Laying out the map")
    distances = np.maximum(1 - vectors @ vectors.T, 0)
    np.fill_diagonal(distances, 0)
    places = _embed(vectors, distances)
    checkpoint("Laying out the map", _DONE_AFTER_TSNE)
    points = pd.DataFrame(places, mapped, ["x", "y"]).assign(group=0)
    if len(points) < _FEWEST_FOR_TSNE:
        return points, pd.DataFrame(columns=["x", "y", "name"]), None

    from sklearn.cluster import KMeans
    from sklearn.manifold import trustworthiness

    count = min(_MOST_GROUPS, round(np.sqrt(len(points) / 10)))
    points["group"] = pd.factorize(KMeans(count, n_init=3, random_state=0).fit_predict(places))[0]
    groups = (
        points.groupby("group")
        .median()
        .assign(name=group_names(data, kind, mapped, points["group"].to_numpy()))
    )
    checkpoint("Laying out the map", _DONE_AFTER_GROUPS)
    return (
        points,
        groups,
        float(trustworthiness(distances, places, n_neighbors=NEIGHBORS, metric="precomputed")),
    )


@cached
def _layout_by(data: Dataset, settings: ModelSettings, kind: Kind) -> _Layout | None:
    vectors = mapped_vectors(data, settings, kind)
    return None if vectors is None else _layout(data, kind, vectors)


def map_of(data: Dataset, spec: ModelSpec, kind: Kind) -> Map:
    layout, spec = _layout_by(data, spec.settings, kind), with_auto_values(spec, data)
    if layout is None:
        note = f"{spec.title} has no directions to place {kind}s by, so plain cosine stands in."
        return replace(map_of(data, MODELS.parse(_STAND_IN, data.implicit), kind), notes=[note])
    return Map(spec, kind, *layout, [])


def places_of(data: Dataset, chart: Map, positions: Ints) -> pd.DataFrame:
    """`x` and `y` by position. One that is too rare for the map lies amid its five nearest there, or is left out."""
    places = chart.points[["x", "y"]].reindex(positions)
    if len(rare := positions[places["x"].isna()]):
        settings = chart.spec.settings
        own, mapped = (
            _vectors(data, settings, chart.kind, rare),
            mapped_vectors(data, settings, chart.kind),
        )
        assert own is not None and mapped is not None
        with serial_blas:
            places.loc[rare] = np.array([_amid(chart, cosines) for cosines in own @ mapped.T])
    return places.dropna()


def _amid(chart: Map, closeness: Floats) -> Floats:
    """The median place of the points with the highest `closeness`, or NaN if none is above 0."""
    anchors = np.argsort(-closeness, kind="stable")[: min(_ANCHORS, (closeness > 0).sum())]
    return (
        np.median(chart.points[["x", "y"]].to_numpy()[anchors], axis=0)
        if len(anchors)
        else np.full(2, np.nan)
    )


@dataclass(frozen=True)
class Neighborhood:
    """Someone's `place` (NaN if they have none), their neighbors by the model, and the `places` of those."""

    place: Floats
    neighbors: Neighbors
    places: pd.DataFrame


def neighborhood(data: Dataset, spec: ModelSpec, kind: Kind, subject: Subject) -> Neighborhood:
    chart = map_of(data, spec, kind)
    found = nearest(data, chart.spec, kind, subject, NEIGHBORS)
    near = found.table.index.to_numpy()[found.table["similarity"] > 0]
    if isinstance(subject, Queries):
        places = places_of(data, chart, near)
        return Neighborhood(places.head(_ANCHORS).median().to_numpy(), found, places)
    places = places_of(data, chart, np.append(near, subject))
    return Neighborhood(
        places.reindex([subject]).to_numpy()[0], found, places.drop(subject, errors="ignore")
    )


@dataclass(frozen=True)
class MappedList:
    """A model's list: its `items`, how many of them are `in_tail`, and the `places` of those that have one."""

    spec: ModelSpec
    items: Ints
    in_tail: int
    places: pd.DataFrame


def list_on_map(
    data: Dataset, spec: ModelSpec, lister: ModelSpec, query: Queries, rules: ListOptions
) -> MappedList:
    """What `lister` recommends, on the map of `spec`."""
    items = ranked_items(data, lister, query, rules)[0]
    in_tail = int((~short_head(data, rules.head_share)[items]).sum())
    return MappedList(
        with_auto_values(lister, data),
        items,
        in_tail,
        places_of(data, map_of(data, spec, "item"), items),
    )
