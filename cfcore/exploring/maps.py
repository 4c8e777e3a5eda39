"""A map of the items, or of the users, as a model sees them.

Each has a vector: its factors or, in a model without factors, its weights to all the others on the
map. The layout is t-SNE (van der Maaten and Hinton 2008) on the cosine distances between them.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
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

MOST_POINTS = 2000  # Only the most active are mapped, which keeps t-SNE to a few seconds.
NEIGHBORS = 10  # The nearest that are shown for a point, and that trustworthiness checks.
_STAND_IN = "item_knn:similarity=cosine,shrinkage=0"
# Fewer points have no neighborhoods to speak of, and get their first two principal components.
_FEWEST_FOR_TSNE = 30
_POINTS_PER_PERPLEXITY = 4  # On a small map, the perplexity is at most the points over this.
_PERPLEXITY = 30
# scikit-learn's minimum. From principal components, twice as many were no more trustworthy.
_ITERATIONS = 250
_BARNES_HUT_ANGLE = 0.8  # Coarser, and so quicker, than the default of 0.5.
_START_SPREAD = 1e-4  # The standard deviation that t-SNE expects of its starting places.
# About how far a map has come after t-SNE, and after its groups. Its trustworthiness comes last.
_DONE_AFTER_TSNE = 0.8
_DONE_AFTER_GROUPS = 0.9
# A little noise parts the points that the model cannot tell apart, and gives a flat layout a
# second axis. This is its standard deviation.
_START_NOISE = 0.07
_LEAST_EXTENT = 1e-12  # Avoids a division by 0 where all points coincide.
_MOST_GROUPS = 12
_GROUP_COUNT_DIVISOR = 10  # A map has √(points / this) groups.
_KMEANS_STARTS = 3
_ANCHORS = 5  # A point that is not on the map gets the median place of this many neighbors.
# A map's points, groups and trustworthiness.
_Layout = tuple[pd.DataFrame, pd.DataFrame, float | None]


@dataclass(frozen=True, eq=False)
class Map:
    """The most active users or items, laid out in a plane so that similar ones lie together.

    Attributes:
        spec: The model that placed them.
        kind: Whether they are users or items.
        points: `x` and `y`, from 0 to 1, and `group`, indexed by position, the most active first.
        groups: Each group's `name`, `x` and `y`.
        trustworthiness: 1 if every point's ten nearest on the map are its ten nearest by the
            vectors, and about 0.5 by chance (Venna and Kaski 2001). A tiny map has none.
        notes: A sentence if another model stands in for the chosen one.
    """

    spec: ModelSpec
    kind: Kind
    points: pd.DataFrame
    groups: pd.DataFrame
    trustworthiness: float | None
    notes: list[str]


def placing_model(data: Dataset, spec: ModelSpec, kind: Kind) -> ModelSpec:
    """Return `spec` if its model can place users, or items, on a map, and else plain cosine."""
    capabilities = spec.settings.capabilities
    if kind in capabilities.vectors:
        # A single factor has no directions to tell apart.
        can_place = spec.settings.fit(data).vectors(kind).shape[1] > 1
    else:
        can_place = kind in capabilities.neighbors
    return spec if can_place else MODELS.parse(_STAND_IN, data.implicit)


def _unit_vectors(data: Dataset, settings: ModelSettings, kind: Kind, positions: Ints) -> Floats:
    """Return the vectors by which a model places the users or items at `positions`, a row each.

    The columns are factors, or else weights to the most active users or items. A row has length 1,
    or 0 if the model knows nothing of that user or item.
    """
    if kind in settings.capabilities.vectors:
        vectors = settings.fit(data).vectors(kind)[positions]
    else:
        mapped = most_active(data, kind, MOST_POINTS)
        weights = settings.fit(data).weights_between(kind, positions, mapped)
        # Squares keep a crowd of faint neighbors from outweighing the near ones.
        vectors = np.maximum(weights, 0) ** 2
        # Each is as near to itself as to its nearest neighbor.
        strongest = vectors.max(axis=1, keepdims=True)
        own_weights = np.where(strongest > 0, strongest, 1)
        vectors = np.where(positions[:, None] == mapped, own_weights, vectors)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(vectors / np.where(lengths > 0, lengths, 1), np.float32)


@cached
def mapped_vectors(data: Dataset, settings: ModelSettings, kind: Kind) -> Floats:
    """Return a model's unit vectors of the most active users or items, one in each row.

    A map's 2-D layout is computed from these.
    """
    return _unit_vectors(data, settings, kind, most_active(data, kind, MOST_POINTS))


def _tsne(distances: Floats, start: Floats) -> Floats:
    """Return t-SNE's places for points with these distances, beginning from `start`.

    `distances` is points × points. `start` and the result are points × 2. t-SNE cannot be stopped
    midway, but `MOST_POINTS` keeps it to a few seconds.
    """
    from sklearn.manifold import TSNE

    tsne = TSNE(
        perplexity=min(_PERPLEXITY, len(start) // _POINTS_PER_PERPLEXITY),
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
    """Return places from 0 to 1, as points × 2, for vectors with these pairwise distances.

    The places start as the first two principal components, which t-SNE refines on enough points.
    """
    # scikit-learn takes a second to load, which no other page should wait for.
    from sklearn.utils.extmath import randomized_svd

    left, singular_values, _ = randomized_svd(vectors - vectors.mean(axis=0), 2, random_state=0)
    places: Floats = np.random.default_rng(0).normal(0, _START_NOISE, (len(vectors), 2))
    places[:, : len(singular_values)] += left * singular_values
    if len(vectors) >= _FEWEST_FOR_TSNE:
        places = _tsne(distances, places)
    margin = 0.5 / len(places)  # A few points should not all sit on the edges.
    offsets = places - places.min(axis=0)
    extents = np.maximum(np.ptp(places, axis=0), _LEAST_EXTENT)
    return np.asarray(margin + (1 - 2 * margin) * offsets / extents)


@cached
def _layout(data: Dataset, kind: Kind, vectors: Floats) -> _Layout:
    """Return the points, the named groups and the trustworthiness of a map of unit vectors.

    `vectors` has a row for each of the most active users or items. The layout is cached by them,
    so settings that leave them as they are, such as k, share one.
    """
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

    group_count = min(_MOST_GROUPS, round(np.sqrt(len(points) / _GROUP_COUNT_DIVISOR)))
    clusters = KMeans(group_count, n_init=_KMEANS_STARTS, random_state=0).fit_predict(places)
    points["group"] = pd.factorize(clusters)[0]  # Numbered in the order in which they first occur.
    names = group_names(data, kind, mapped, points["group"].to_numpy())
    groups = points.groupby("group").median().assign(name=names)
    checkpoint("Laying out the map", _DONE_AFTER_GROUPS)
    trust = trustworthiness(distances, places, n_neighbors=NEIGHBORS, metric="precomputed")
    return points, groups, float(trust)


@cached
def _layout_by(data: Dataset, settings: ModelSettings, kind: Kind) -> _Layout:
    """Return the layout of a model's users or items."""
    return _layout(data, kind, mapped_vectors(data, settings, kind))


def map_of(data: Dataset, spec: ModelSpec, kind: Kind) -> Map:
    """Return a model's map of the users or the items, or plain cosine's if it cannot place them."""
    placing = placing_model(data, spec, kind)
    notes = []
    if placing is not spec:
        title = spec.method.title
        notes = [f"{title} cannot place {kind}s on a map, so this uses cosine similarity."]
    layout = _layout_by(data, placing.settings, kind)
    return Map(with_auto_values(placing, data), kind, *layout, notes)


def places_of(data: Dataset, chart: Map, positions: Ints) -> pd.DataFrame:
    """Return the `x` and `y` of some users or items on a map, indexed by position.

    One that is too rare for the map lies amid its nearest there, or is left out if it has none.
    """
    places = chart.points[["x", "y"]].reindex(positions)
    unmapped = positions[places["x"].isna()]
    if len(unmapped):
        settings = chart.spec.settings
        own_vectors = _unit_vectors(data, settings, chart.kind, unmapped)
        map_vectors = mapped_vectors(data, settings, chart.kind)
        with serial_blas:
            cosines = own_vectors @ map_vectors.T
            places.loc[unmapped] = np.array([_median_of_closest(chart, row) for row in cosines])
    return places.dropna()


def _median_of_closest(chart: Map, closeness: Floats) -> Floats:
    """Return the median place of the few closest points of a map, or NaNs if none is close.

    `closeness` has a value for each point, and only positive ones count.
    """
    anchor_count = min(_ANCHORS, (closeness > 0).sum())
    if not anchor_count:
        return np.full(2, np.nan)
    anchors = np.argsort(-closeness, kind="stable")[:anchor_count]
    anchor_places = chart.points[["x", "y"]].to_numpy()[anchors]
    return np.asarray(np.median(anchor_places, axis=0))


@dataclass(frozen=True)
class Neighborhood:
    """One user or item on a map, with its nearest.

    Attributes:
        place: Its x and y, which are NaN if it has no place.
        places: The `x` and `y` of those of its nearest that have a place, by position.
    """

    place: Floats
    places: pd.DataFrame


def nearest_to_show(data: Dataset, spec: ModelSpec, kind: Kind, subject: Subject) -> Neighbors:
    """Return the neighbors to mark on a model's map, without computing the map's layout."""
    return nearest(data, placing_model(data, spec, kind), kind, subject, NEIGHBORS)


def neighborhood(data: Dataset, chart: Map, subject: Subject, near: Ints) -> Neighborhood:
    """Return where `subject` and its neighbors, which have the positions `near`, lie on a map.

    `subject` is a user's or an item's position, or a query, which is placed amid its neighbors.
    """
    if isinstance(subject, Queries):
        places = places_of(data, chart, near)
        own_place = places.head(_ANCHORS).median().to_numpy()
        return Neighborhood(own_place, places)
    places = places_of(data, chart, np.append(near, subject))
    own_place = places.reindex([subject]).to_numpy()[0]
    return Neighborhood(own_place, places.drop(subject, errors="ignore"))


@dataclass(frozen=True)
class ListToMark:
    """One model's list, which a map of the items is to mark.

    Attributes:
        items: The positions of the listed items, the best first.
        in_tail: How many of them are from the long tail.
    """

    items: Ints
    in_tail: int


def list_to_mark(
    data: Dataset, spec: ModelSpec, query: Queries, options: ListOptions
) -> ListToMark:
    """Return what a model recommends for a query. `places_of` finds those items on a map."""
    items, _ = ranked_items(data, spec, query, options)
    is_in_tail = ~short_head(data, options.head_share)[items]
    return ListToMark(items, int(is_in_tail.sum()))
