"""The map keeps a model's neighborhoods, and its regions are named by what is in them."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from cfcore import api
from cfcore.data.dataset import Dataset
from cfcore.errors import CancelledError
from cfcore.exploring import maps
from cfcore.exploring.colourings import colourings
from cfcore.models.registry import MODELS, fit
from cfcore.runtime.cache import CACHE
from cfcore.runtime.progress import Progress, watched
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import ListOptions
from tests.helpers import python

GENRES = ["Horror", "Musical", "Western"]


def three_tastes(titled=True):
    """User u chooses items i with i % 3 == u % 3, and few others. The items from 90 on are rare."""
    users, items = np.indices((150, 99))
    chance = np.where(users % 3 == items % 3, 0.5, 0.02) * np.where(items < 90, 1, 0.25)
    chosen = np.random.default_rng(0).random(chance.shape) < chance
    data = Dataset.from_columns(users[chosen], items[chosen])
    details = pd.DataFrame(
        {"title": [f"Film {at}" for at in range(99)], "genres": GENRES * 33}, map(str, range(99))
    )
    return data.with_item_details(details) if titled else data


def nearest_on_map(places, count):
    return np.argsort(cdist(places, places), axis=1)[:, 1 : count + 1]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["item", "user"])
@pytest.mark.parametrize(
    "model", ["item_knn", "puresvd:factors=5", "ease", "toppop", "puresvd:factors=1"]
)
def test_planted_tastes_lie_apart_and_get_their_names(model, kind):
    data = three_tastes()
    chart = maps.map_of(data, MODELS.parse(model, True), kind)
    tastes = chart.points.index.to_numpy() % 3
    assert (tastes[nearest_on_map(chart.points[["x", "y"]], 5)] == tastes[:, None]).mean() > 0.95
    for group, name in chart.groups["name"].head(2).items():
        taste = np.bincount(tastes[chart.points["group"] == group]).argmax()
        assert name == GENRES[taste] or name.startswith("Fans of")
    stands_in = model in ("toppop", "puresvd:factors=1") or (model, kind) == ("ease", "user")
    assert bool(chart.notes) == stands_in


def test_without_titles_a_group_is_named_after_its_most_rated_items():
    data = three_tastes(titled=False)
    chart = maps.map_of(data, MODELS.parse("item_knn", True), "item")
    leaders = (
        chart.points.assign(count=data.popularity[chart.points.index])
        .groupby("group")["count"]
        .apply(lambda counts: "Around Item {}, Item {}".format(*counts.nlargest(2).index))
    )
    assert chart.groups["name"].tolist() == leaders.tolist()


def test_the_same_data_gives_the_same_map():
    data, spec = three_tastes(), MODELS.parse("item_knn", True)
    first = maps.map_of(data, spec, "item").points
    CACHE.clear()
    pd.testing.assert_frame_equal(maps.map_of(data, spec, "item").points, first, check_exact=True)


@pytest.mark.slow
def test_a_setting_that_needs_no_refit_still_moves_the_map_if_it_changes_the_weights():
    plain, weighted = (
        maps.map_of(three_tastes(), MODELS.parse(each, True), "item")
        for each in ("graph", "graph:gamma=1")
    )
    assert not plain.points.equals(weighted.points)


def test_the_layout_reports_progress_and_can_be_cancelled():
    class Impatient(Progress):
        def should_stop(self):
            return self.stage == "Laying out the map" and self.fraction > 0.3

    with watched(Impatient()), pytest.raises(CancelledError):
        maps.map_of(three_tastes(), MODELS.parse("item_knn:shrinkage=7", True), "item")


def test_rare_items_and_visitors_are_placed_among_their_kind(monkeypatch):
    monkeypatch.setattr(maps, "MOST_POINTS", 90)
    data, spec = three_tastes(), MODELS.parse("item_knn:shrinkage=1", True)

    def taste_at(chart, places):
        return (
            chart.points.index[cdist(places, chart.points[["x", "y"]]).argmin(axis=1)].to_numpy()
            % 3
        )

    items, rare = maps.map_of(data, spec, "item"), np.arange(90, 99)
    assert not items.points.index.isin(rare).any()
    assert taste_at(items, maps.places_of(data, items, rare)).tolist() == (rare % 3).tolist()
    visitor = Queries.of_profile(data, dict.fromkeys(["2", "5", "8", "11"], 1))
    users = maps.map_of(data, spec, "user")
    near = maps.nearest_to_show(data, spec, "user", visitor).table.index.to_numpy()
    assert taste_at(users, [maps.neighborhood(data, users, visitor, near).place]) == [2]
    listed = maps.list_to_mark(data, spec, visitor, ListOptions()).items
    assert set(taste_at(items, maps.places_of(data, items, listed))) == {2}


@pytest.mark.parametrize(
    "model", ["item_knn", "item_knn:similarity=jaccard,popularity_penalty=0.2", "ease", "rp3beta"]
)
def test_weights_between_some_are_those_of_their_neighbors(model):
    fitted = fit(model, api.load("synthetic:users=60,items=40,sparsity=0.6").data)
    rows, columns = np.array([7, 3, 30]), np.array([3, 20, 1, 7, 12, 9])
    for row, weights in zip(rows, fitted.model.weights_between("item", rows, columns), strict=True):
        expected = fitted.model.neighbors("item", row, 40)["weight"].reindex(columns, fill_value=0)
        np.testing.assert_allclose(weights.clip(0) * (columns != row), expected, rtol=1e-5)


def test_kept_columns_colour_the_map_as_classes_or_as_ranges():
    data = three_tastes()
    details = pd.DataFrame({"country": ["UK", "FR", ""] * 50, "age": range(150)}, data.users.ids)
    ways = colourings(data.with_user_details(details), "user", np.arange(150), 0.33)
    assert ways["country"].value_counts().to_dict() == {"UK": 50, "FR": 50}
    assert ways["age"].cat.categories.tolist() == ["0–29", "30–59", "60–89", "90–119", "120–149"]
    of_items = colourings(data, "item", np.arange(99), 0.33)
    assert of_items["Genre"].tolist() == GENRES * 33
    assert of_items["Genre: Musical"].notna().tolist() == [False, True, False] * 33


@pytest.mark.slow
@pytest.mark.parametrize("model", ["item_knn", "puresvd"])
def test_the_bundled_map_keeps_neighborhoods_and_has_regions_of_genre_and_era(model):
    data, spec = api.load("movielens-small").data, MODELS.parse(model)
    chart = maps.map_of(data, spec, "item")
    vectors, count = maps.mapped_vectors(data, spec.settings, "item"), len(chart.points)
    near = nearest_on_map(chart.points[["x", "y"]], 10)
    # Venna and Kaski: each of the map's ten nearest costs as much as its true rank lies beyond ten.
    ranks = np.argsort(np.argsort(cdist(vectors, vectors, "cosine"), axis=1), axis=1)
    cost = np.maximum(np.take_along_axis(ranks, near, axis=1) - 10, 0).sum()
    assert (
        0.9
        <= chart.trustworthiness
        == pytest.approx(1 - 2 * cost / (count * 10 * (2 * count - 31)), abs=1e-3)
    )

    items = data.items.take(chart.points.index.to_numpy())
    years = items.titles.str.extract(r"\((\d{4})\)\s*$", expand=False).astype(float).to_numpy()
    assert np.nanmean(np.abs(years[near] - years[:, None])) < 0.75 * np.nanmean(
        np.abs(years - years[:, None])
    )
    for_children = np.asarray(items.genres.str.contains("Children"))
    assert for_children[near[for_children]].mean() > 2.5 * for_children.mean()


def test_the_map_needs_no_package_that_lacks_wheels():
    """openTSNE has none for Linux on ARM, so installing it there takes a compiler."""
    code = """
import sys
sys.modules["openTSNE"] = None
from cfcore import api
from cfcore.models.registry import MODELS
from cfcore.exploring import maps
data = api.load("synthetic:users=80,items=60,sparsity=0.5").data
print(len(maps.map_of(data, MODELS.parse("puresvd:factors=5"), "item").points))
"""
    assert python("-c", code).stdout.strip() == "60"
