"""What is evaluated is what is recommended, and nothing after a cut in time shapes either."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.data.filters import Filters
from cfcore.data.recipe import Loaded
from cfcore.errors import InputError
from cfcore.models.registry import MODELS
from tests import oracles
from tests.helpers import command, command_json, figure_of

CUT = "time:at=2024-03-01"


def shop_log(seed=0):
    """Ratings with repeats, from January to March.

    Users from 50 on, and items from 35 on, first come after the cut.
    """
    random = np.random.default_rng(seed)
    log = pd.DataFrame(
        {
            "user": random.integers(60, size=1500),
            "item": (40 * random.random(1500) ** 2).astype(int),
        }
    )
    log["rating"] = random.integers(1, 6, 1500)
    days = np.where(
        (log["user"] >= 50) | (log["item"] >= 35),
        random.integers(60, 90, 1500),
        random.integers(90, size=1500),
    )
    return log.assign(date=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))


LOG = shop_log()
BEFORE, AFTER = LOG[LOG["date"] < "2024-03-01"], LOG[LOG["date"] >= "2024-03-01"]
MODELS_AND_REPEATS = [
    (name, repeats)
    for name, method in MODELS.items()
    for repeats in ("exclude", "include")
    if repeats == "include" or not method.needs_repeats
]


def result_of(log, name, repeats, **rules):
    rules = {"relevant": 1} | rules
    return api.evaluate(api.load(log), [name], split=CUT, repeats=repeats, **rules).results[0]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "repeats"), MODELS_AND_REPEATS)
def test_the_list_that_is_recommended_is_the_list_that_was_evaluated(name, repeats):
    log = LOG.assign(title=[f"kind{item % 4} size{item % 7}" for item in LOG["item"]])
    rules = {}
    if name == "blend":  # It learns for the test's split and cases, so both sides need the same.
        name, rules = "blend:validation=time", {"relevant": None}
    result = result_of(log, name, repeats, **rules)
    cases, train = result.study.cases, result.study.split.fold().train
    assert (cases.activity == 0).any()
    as_known_at_the_cut = Loaded(train, Filters())
    # Outside a test, it is on a log that a new user gets what is popular now.
    as_a_log = Loaded(replace(train, implicit=True), Filters())
    for user, evaluated in zip(np.unique(cases.users), result.ranks.lists, strict=True):
        falls_back = result.ranks.is_personalized and train.by_user.lengths[user] == 0
        loaded, model = (as_a_log, "rp3beta") if falls_back else (as_known_at_the_cut, name)
        shown = api.recommend(loaded, model, user=train.users.ids[user], repeats=repeats)
        assert shown["id"].tolist() == train.items.ids[evaluated[:10]].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_nothing_after_the_cut_can_change_training(name):
    random = np.random.default_rng(1)
    other = AFTER.assign(
        item=random.permutation(AFTER["item"]), rating=random.integers(-5, 11, len(AFTER))
    )
    one, two = (
        api.load(log, not_rated="none").split(CUT).fold().train
        for log in (LOG, pd.concat([BEFORE, other]))
    )
    assert one.cache_key == two.cache_key
    alone = api.load(BEFORE).data
    assert one.without_unused().cache_key == alone.cache_key
    settings = MODELS[name].spec().settings
    assert settings.auto_values(one) == settings.auto_values(alone)


@pytest.mark.slow
@pytest.mark.parametrize("sampling", ["exact", "drawn"])
@pytest.mark.parametrize("repeats", ["exclude", "include"])
def test_cases_and_rivals_under_each_rule(repeats, sampling):
    train, test = (np.full((60, 40), np.nan) for _ in range(2))
    for table, log in (train, BEFORE), (test, AFTER):
        for user, item, rating, _ in log.sort_values("date", kind="stable").itertuples(index=False):
            table[user, item] = rating
    had, held_out, popularity = ~np.isnan(train), ~np.isnan(test), oracles.toppop(train)[0]
    is_case, is_rival = (
        (held_out, ~held_out) if repeats == "include" else (held_out & ~had, ~held_out & ~had)
    )
    result = result_of(LOG, "item_knn:similarity=cosine", repeats, sampling=sampling)
    scores = oracles.votes(train, "item", "cosine").astype(np.float32)
    events = BEFORE.drop_duplicates(["user", "item", "date"])
    newest = events[events["date"] >= events["date"].nlargest(round(len(events) / 10)).min()]
    scores[~had.any(axis=1)] = (
        newest.groupby("item")["user"].nunique().reindex(range(40), fill_value=0)
    )
    expected = [
        oracles.place(scores[user], popularity, item, is_rival[user])
        for user, item in np.argwhere(is_case)
    ]
    np.testing.assert_array_equal(result.ranks.places, expected)
    assert result.study.cases.is_repeat.tolist() == had[is_case].tolist()
    errors = oracles.knn(train, "item", "cosine")[0].clip(1, 5)[is_case] - test[is_case]
    assert figure_of(result, "rmse") == pytest.approx(np.sqrt(np.mean(errors**2)), abs=1e-5)


def test_leave_last_out_takes_the_last_event_and_keeps_the_rating_before_it():
    log = pd.DataFrame({"user": "a", "item": ["x", "y", "x"], "rating": [2, 3, 5]}).assign(
        date=LOG["date"].min() + pd.to_timedelta([0, 1, 2], "D")
    )
    train, test, is_repeat = api.load(log).split("leave_last_out").fold()
    assert (train.by_user.values.tolist(), test.values.tolist(), is_repeat.tolist()) == (
        [2, 3],
        [5],
        [True],
    )


def test_a_fraction_counts_events_and_its_date_is_shown():
    log = LOG.assign(date=pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(1500), "h"))
    split = api.load(log).split("time:fraction=0.2")
    assert (len(split.fold().train.events), split.cut) == (1200, "2024-02-20")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"repeats": "include"}, "split in time"),
        ({"split": "time:at=2030-01-01"}, "runs from 2024-01-01 to 2024-03-30"),
        ({"split": "time:at=soon"}, "not a date"),
        ({"split": CUT, "models": ["buy_again"]}, "repeats to be included"),
    ],
)
def test_what_cannot_be_done_says_why(arguments, cause):
    with pytest.raises(InputError, match=cause):
        api.evaluate(api.load(LOG), **{"models": ["toppop"]} | arguments)


@pytest.fixture
def write_csv(tmp_path, monkeypatch):
    """Writes rows of (user, item) or (user, item, date) into an empty working directory."""
    monkeypatch.chdir(tmp_path)

    def write(name, rows):
        columns = ["user", "item", "date"][: len(rows[0])]
        pd.DataFrame(rows, columns=columns).to_csv(name, index=False)

    return write


def test_new_users_are_evaluated_on_the_popular_list(write_csv):
    pairs = [(user, item) for user, own in enumerate("abcdefgh", 1) for item in ("z", own)]
    write_csv("cold-train.csv", pairs)
    write_csv("cold-test.csv", [("new1", "z"), ("new2", "z"), ("new3", "z")])
    found = command_json(
        "evaluate",
        "cold-train.csv",
        "--test=cold-test.csv",
        "--model=toppop",
        "--model=nncosngbr_raw",
    )
    assert [model["full"]["all"]["recall"][0] for model in found["models"]] == [1, 1]


def test_a_repeat_is_no_discovery(write_csv):
    events = []
    for user in range(1, 9):
        events.append((user, "milk", "2024-01-15"))
        events.append((user, f"x{user % 3}", "2024-01-20"))
        events.append((user, f"y{user % 4}", "2024-01-25"))
        events.append((user, "milk", "2024-06-15"))
    write_csv("repeats.csv", events)
    words = "evaluate", "repeats.csv", "--split=time:at=2024-06-01", "--model=toppop"
    assert command_json(*words)["cases"]["all"] == 0
    included = command_json(*words, "--repeats=include")
    assert (included["cut"], included["cases"]["repeat"], included["cases"]["new"]) == (
        "2024-06-01",
        8,
        0,
    )
    assert included["models"][0]["lists"]["precision"][0] == 1  # Milk leads training.


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a", "z"])
def test_a_name_gives_no_advantage(write_csv, name):
    tied = [(10, name), (11, "m"), (12, "n"), (13, "o")]
    write_csv(f"ties-{name}-train.csv", [(user, "hub") for user in range(1, 5)] + tied)
    write_csv(f"ties-{name}-test.csv", [(user, name) for user in range(1, 5)])
    loaded, test = api.load(f"ties-{name}-train.csv"), f"ties-{name}-test.csv"
    runs = [api.evaluate(loaded, ["toppop"], test=test, seed=seed) for seed in range(100)]
    assert runs[0].table("full", 1)["recall_all"][0] == 0.25
    assert np.mean([run.list_table(1)["ndcg"][0] for run in runs]) == pytest.approx(0.25, abs=0.06)


def test_default_puresvd_suits_a_small_catalogue(shared):
    default, two_factors = api.evaluate(
        api.load(shared / "inputs/results/eighty-items.csv"), ["puresvd", "puresvd:factors=2"]
    ).table()["recall_all"]
    assert default > two_factors - 0.03 > 0.45


class TestATestFile:
    @pytest.fixture(autouse=True)
    def files(self, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        pairs = LOG.drop(columns="date").drop_duplicates(["user", "item"])
        self.train, self.test = pairs[:160], pairs[160:300]
        self.train.to_csv("train.csv", index=False)

    def run(self, test, *more, run=command):
        test.to_csv("test.csv", index=False)
        return run(
            "evaluate", "train.csv", "--test=test.csv", "--model=toppop", "--model=puresvd", *more
        )

    def test_ids_that_match_nothing_give_no_winner(self):
        done = self.run(
            self.test.assign(user=self.test["user"] + 900, item=self.test["item"] + 900)
        )
        assert (done.exit_code, done.stdout) == (2, "")
        assert "No user or item of the test file is known" in done.stderr

    def test_another_scale_is_a_question(self):
        doubled = self.test.assign(rating=2 * self.test["rating"])
        assert "from 2 to 10, and the data's from 1 to 5" in self.run(doubled).stderr
        assert "--test-scale convert" in self.run(doubled).stderr
        assert self.run(doubled, "--test-scale=convert", run=command_json) == self.run(
            self.test, run=command_json
        )
        assert self.run(doubled, "--test-scale=keep", run=command_json)["relevant"] > 5

    def test_shared_pairs_are_counted(self):
        assert "shares 120 of the data's 160 pairs" in self.run(self.train[:120]).stderr
