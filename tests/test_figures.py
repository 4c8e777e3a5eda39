"""Figures on MovieLens from outside this code.

They come from a dense float64 implementation, Surprise 1.1.5, and publications.
"""

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from tests.helpers import command_json

pytestmark = pytest.mark.slow

# Recall@10 sampled on all, head and tail; in full on all and tail; RMSE.
TOP_N = {
    "movieavg": (0.0568, 0.0946, 0.0223, 0.0003, 0.0005, 0.9785),
    "toppop": (0.2759, 0.5745, 0.0028, 0.1427, 0.0000, None),
    "corngbr": (0.1825, 0.2828, 0.0908, 0.0913, 0.0366, 0.8527),
    "nncosngbr": (0.2559, 0.3510, 0.1689, 0.1449, 0.0883, None),
    "nncosngbr_raw": (0.4629, 0.7231, 0.2248, 0.2952, 0.0997, None),
    "puresvd:factors=50": (0.5318, 0.7383, 0.3428, 0.3469, 0.1664, None),
    "puresvd:factors=150": (0.4025, 0.4028, 0.4022, 0.2453, 0.2330, None),
    "ease:regularization=10000": (0.5703, 0.8025, 0.3578, 0.3830, 0.1682, None),
    "ease:regularization=10000,popularity_penalty=0.25": (
        0.5588,
        0.7207,
        0.4106,
        0.3774,
        0.2378,
        None,
    ),
}
# RMSE with center = none, mean and zscore.
RMSE_100K = {
    "user_knn:similarity=msd": (0.9889, 0.9631, 0.9617),
    "user_knn:similarity=corated_cosine": (1.0229, 0.9685, 0.9669),
    "user_knn:similarity=pearson": (1.0205, 0.9630, 0.9608),
    "item_knn:similarity=msd": (0.9974, 0.9488, 0.9509),
    "item_knn:similarity=corated_cosine": (1.0490, 0.9540, 0.9559),
    "item_knn:similarity=pearson": (1.0594, 0.9525, 0.9540),
}
EACH_USERS_FIFTH = "user_holdout:fraction=0.2"


@pytest.fixture(scope="module")
def folder(shared):
    return shared / "data" / "ml-1m"


@pytest.fixture(scope="module")
def ratings(folder):
    return api.load(folder)


@pytest.fixture(scope="module")
def likes(folder):
    return api.load(folder, liked_from=4, min_user_ratings=10, min_item_ratings=10)


@pytest.fixture(scope="module")
def study(folder):
    words = "evaluate", folder, "--test", folder / "probe.csv"
    lineup, ease = (
        command_json(*words),
        command_json(*words, *(f"--model={name}" for name in TOP_N if "ease" in name)),
    )
    return lineup | {
        "models": {model["model"]: model for model in lineup["models"] + ease["models"]}
    }


def test_the_probes_cases_and_head(study):
    assert (study["head_items"], study["cases"]) == (233, {"all": 3188, "head": 1523, "tail": 1665})


@pytest.mark.parametrize("name", TOP_N)
def test_the_top_n_table(study, name):
    model = study["models"][name]
    places = [
        ("sampled", "all"),
        ("sampled", "head"),
        ("sampled", "tail"),
        ("full", "all"),
        ("full", "tail"),
    ]
    found = *(model[protocol][segment]["recall"][9] for protocol, segment in places), model["rmse"]
    # The references were computed with ties in id order, and have four decimals.
    # A small figure gets a small margin.
    margins = [
        min(0.006 if name == "corngbr" else 0.003, 0.25 * (figure or 0) + 0.0001)
        for figure in TOP_N[name]
    ]
    assert found == tuple(
        pytest.approx(figure, abs=margin)
        for figure, margin in zip(TOP_N[name], margins, strict=True)
    )


def test_no_model_of_the_paper_is_strong_overall_and_on_the_tail(study):
    strong = [
        name
        for name, model in study["models"].items()
        if model["sampled"]["all"]["recall"][9] >= 0.55
        and model["sampled"]["tail"]["recall"][9] >= 0.40
    ]
    assert strong == ["ease:regularization=10000,popularity_penalty=0.25"]


@pytest.mark.parametrize("model", RMSE_100K)
def test_rmse_on_movielens_100k(shared, model):
    folder = shared / "data" / "ml-100k"
    specs = [
        f"--model={model},k=40,shrinkage=0,center={center}" for center in ("none", "mean", "zscore")
    ]
    rules = "--sampling", "drawn", "--negatives", 1  # Ranks are not needed here.
    found = command_json(
        "evaluate", folder / "u1.base", "--test", folder / "u1.test", *specs, *rules
    )
    assert [each["rmse"] for each in found["models"]] == pytest.approx(RMSE_100K[model], abs=0.001)


@pytest.mark.parametrize(("model", "bound"), [("svdpp", 0.862), ("mf", 0.873), ("asysvd", 0.885)])
def test_factor_models_predict_as_well_as_surprise(ratings, model, bound):
    evaluation = api.evaluate(
        ratings, [model], split="holdout:fraction=0.2", sampling="drawn", negatives=1
    )
    assert evaluation.table()["rmse"][0] <= bound


def test_the_published_filter(likes):
    assert (len(likes.data), len(likes.data.users), len(likes.data.items)) == (571_531, 5949, 2810)


@pytest.mark.parametrize(
    ("model", "published"), [("ease:regularization=238.56", 0.336), ("toppop", 0.159)]
)
def test_published_ndcg(likes, model, published):
    assert api.evaluate(likes, [model], split=EACH_USERS_FIFTH).list_table()["ndcg"][
        0
    ] == pytest.approx(published, abs=0.01)


def tuned_ndcg(likes, model, **sweep):
    return api.tune(likes, model, sweep=sweep, metric="ndcg", split=EACH_USERS_FIFTH).test.value


def test_tuned_rp3beta_matches_its_published_ndcg(likes):
    assert tuned_ndcg(
        likes, "rp3beta", k=[500, 1000], alpha=[0.75, 1], beta=[0.6, 0.7]
    ) == pytest.approx(0.315, abs=0.015)


def test_tuned_ials_reaches_its_published_ndcg(likes):
    assert tuned_ndcg(likes, "ials:alpha=2", regularization=[30, 60]) >= 0.306 - 0.015


@pytest.fixture(scope="module")
def tuned_ease(ratings, folder):
    """Test recalls of the settings with the best balanced recall on validation data."""
    sweep = {
        "emphasis": [1, 2],
        "regularization": [3000, 10_000, 30_000],
        "popularity_penalty": [0, 0.1, 0.2, 0.3, 0.4],
    }
    return api.tune(
        ratings, "ease", sweep=sweep, segment="balanced", test=folder / "probe.csv"
    ).test.recall


def test_tuned_ease_beats_every_model_of_the_paper_overall_and_on_the_tail(tuned_ease, study):
    for segment in ("all", "tail"):
        paper = [
            model["sampled"][segment]["recall"][9]
            for name, model in study["models"].items()
            if "ease" not in name
        ]
        assert tuned_ease[segment] > max(paper)


def test_tuned_ease_reaches_055_on_all_items_and_040_on_the_tail(tuned_ease):
    assert tuned_ease["all"] >= 0.55
    assert tuned_ease["tail"] >= 0.40


# Sampled recall@10 on all items and on the tail, with pearson, cosine, msd and jaccard.
VOTES = {
    "item_knn": [(0.471, 0.195), (0.510, 0.155), (0.519, 0.183), (0.508, 0.147)],
    "user_knn": [(0.460, 0.130), (0.523, 0.202), (0.488, 0.152), (0.530, 0.209)],
}


@pytest.mark.parametrize("model", VOTES)
def test_knn_ranked_by_votes(model):
    specs = [f"{model}:similarity={name}" for name in ("pearson", "cosine", "msd", "jaccard")]
    table = api.evaluate(api.load("movielens-small"), specs).table()
    np.testing.assert_allclose(table[["recall_all", "recall_tail"]], VOTES[model], atol=0.002)


@pytest.mark.parametrize(
    "name", ["ml-100k/u.data", "ml-latest-small", "movietweetings", "filmtrust", "lastfm-2k"]
)
def test_default_settings_keep_up_with_toppop(shared, name):
    """`benchmarks/defaults.py` has the larger sets too."""
    evaluation = api.evaluate(
        api.load(shared / "data" / name), ["toppop", "item_knn", "user_knn", "puresvd"]
    )
    popular, *personalized = evaluation.table()["recall_all"]
    assert min(personalized) >= 0.85 * popular


@pytest.fixture(scope="module")
def shop(shared):
    return api.load(shared / "data" / "online-retail")


def test_online_retail_cut_in_time(shop):
    models, split = ["toppop", "trending", "ease"], "time:at=2011-11-09"
    new = api.evaluate(shop, models, split=split)
    assert (len(new.study.split.fold().train), np.count_nonzero(new.study.cases.activity == 0)) == (
        231_185,
        8618,
    )
    assert new.table("full")["recall_all"].tolist() == pytest.approx(
        [0.0166, 0.0376, 0.0409], abs=0.0005
    )
    both = api.evaluate(shop, [*models, "buy_again"], split=split, repeats="include")
    assert both.table("full")[["cases_new", "cases_repeat"]].iloc[0].tolist() == [35_617, 20_078]
    assert both.list_table()["precision"].tolist() == pytest.approx(
        [0.069, 0.122, 0.212, 0.260], abs=0.002
    )


@pytest.mark.parametrize(
    ("name", "rules", "recalls"),
    [("online-retail", {}, [0.016, 0.026]), ("movietweetings", {"relevant": 0}, [0.096, 0.136])],
)
def test_new_users_gain_from_what_is_popular_now(shared, name, rules, recalls):
    """TopPop gives them what was popular at any time, and a personalized model the popular list.

    The reference counts hits in the plain top ten, with the user's other held-out items left in.
    """
    loaded = api.load(shared / "data" / name)
    train, test = api.split(loaded, "time")
    new = test[~test["user"].isin(train["user"])].drop_duplicates(["user", "item"])
    evaluation = api.evaluate(loaded, ["toppop", "rp3beta"], split="time", **rules)
    lists = [evaluation.lists(model) for model in ("toppop", "rp3beta")]
    found = [each["hit"][each["user"].isin(new["user"])].sum() / len(new) for each in lists]
    assert found == pytest.approx(recalls, abs=0.0005)


def test_online_retail_against_pandas(shop, shared):
    """The same cut, `trending` and `buy_again`, worked out from the order lines."""
    lines = pd.read_csv(
        shared / "data/online-retail/orders.csv.gz",
        dtype={"StockCode": str},
        parse_dates=["InvoiceDate"],
    )
    lines = lines[lines["CustomerID"].notna() & (lines["Quantity"] > 0)]
    events = (
        lines[["CustomerID", "StockCode", "InvoiceDate"]]
        .drop_duplicates()
        .set_axis(["user", "item", "time"], axis=1)
    )
    train, test = events[events["time"] < "2011-11-09"], events[events["time"] >= "2011-11-09"]
    popularity = train.groupby("item")["user"].nunique()
    recent = (
        train[train["time"] >= train["time"].max() - pd.Timedelta(days=14)]
        .groupby("item")["user"]
        .nunique()
    )
    own = {user: items.value_counts() for user, items in train.groupby("user")["item"]}
    newest = train[train["time"] >= train["time"].nlargest(round(len(train) / 10)).min()]
    popular_now = newest.groupby("item")["user"].nunique()

    def precision(scores_of):
        shares = []
        for user, items in test.groupby("user")["item"]:
            scores = (popularity / 1e5).add(scores_of(user), fill_value=0)
            shares.append(scores.nlargest(10).index.isin(items).mean())
        return np.mean(shares)

    expected = [precision(lambda user: recent), precision(lambda user: own.get(user, popular_now))]
    found = api.evaluate(
        shop, ["trending", "buy_again"], split="time:at=2011-11-09", repeats="include"
    )
    assert found.list_table()["precision"].tolist() == pytest.approx(expected, abs=0.0003)


@pytest.mark.parametrize(
    ("name", "ndcg", "hit_rate", "published"),
    [
        ("amazon-beauty", 0.0613, 0.0986, 0.0635),
        ("amazon-toys", 0.0739, 0.1149, 0.0738),
        ("ml-1m-ordered", 0.1687, 0.2868, 0.1893),
    ],
)
def test_the_next_item(shared, name, ndcg, hit_rate, published):
    loaded = api.load(shared / "data" / name, time="position", rating="none")
    table = api.evaluate(loaded, ["sequence", "blend"], split="leave_last_out").list_table()
    assert table[["ndcg", "hit_rate"]].iloc[0].tolist() == pytest.approx(
        [ndcg, hit_rate], abs=0.002
    )
    assert table["ndcg"][1] > published


@pytest.mark.parametrize(("repeats", "least"), [("exclude", 0.115), ("include", 0.33)])
def test_the_blend_on_online_retail(shop, repeats, least):
    assert api.evaluate(shop, "blend", repeats=repeats).list_table()["ndcg"][0] >= least


def test_ease_keeps_its_recall_with_300_neighbors(folder):
    loaded = api.load(folder, rating="none")
    models = ["ease:regularization=500", "ease:regularization=500,neighbors=300"]
    dense, sparse = api.evaluate(loaded, models, split="holdout").list_table(20).itertuples()
    # The reference held out another random tenth.
    assert (dense.recall, dense.ndcg) == pytest.approx((0.312, 0.330), abs=0.005)
    assert (sparse.recall, sparse.ndcg) == pytest.approx((0.310, 0.327), abs=0.005)
    assert sparse.recall / dense.recall == pytest.approx(0.99, abs=0.005)


@pytest.mark.parametrize(
    ("name", "reference", "least"),
    [("yelp2018", (0.0699, 0.0586), 0.066), ("gowalla", (0.1806, 0.1469), 0.175)],
)
def test_ease_on_a_large_catalogue(shared, name, reference, least):
    folder = shared / "data" / name
    loaded = api.load(folder / "train.txt.gz", layout="lists")
    normalized = "ease:neighbors=200,regularization=20,dropout=0.6,beta=0.3,alpha=0.2"
    evaluation = api.evaluate(loaded, [normalized, "ease"], test=folder / "test.txt.gz")
    stated, default = evaluation.list_table(20).itertuples()
    assert (stated.recall, stated.ndcg) == pytest.approx(reference, abs=0.002)
    assert default.recall >= least
