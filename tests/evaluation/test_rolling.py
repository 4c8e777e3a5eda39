"""Rolling cuts, and times that are only positions."""

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.errors import InputError
from cfcore.evaluation.goal import Goal
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.tuning import Tuner
from tests import made_up

LOG = made_up.shop_log()


@pytest.fixture(scope="module")
def shop():
    return api.load(LOG)


@pytest.mark.parametrize("repeats", ["exclude", "include"])
def test_each_fold_is_a_cut_in_time_of_the_events_before_the_next(shop, repeats):
    times = LOG["date"].sort_values().to_numpy()
    cuts = [pd.Timestamp(times[-round(share * len(times))]) for share in (0.3, 0.2, 0.1)]
    rolling = api.evaluate(shop, "sequence", split="rolling", repeats=repeats)
    slices = rolling.slices("cut", "ndcg")
    assert slices["slice"].tolist() == [f"From {cut:%Y-%m-%d %H:%M}" for cut in cuts]
    for row, cut, end in zip(slices.itertuples(), cuts, [*cuts[1:], pd.Timestamp.max], strict=True):
        so_far = api.load(LOG[LOG["date"] < end])
        alone = api.evaluate(
            so_far, "sequence", split=f"time:at={cut.isoformat()}", repeats=repeats
        )
        expected = alone.metric_table("ndcg").iloc[0]
        assert (row.cases, row.value) == (
            expected["cases_all"],
            pytest.approx(expected["value_all"]),
        )
    assert rolling.table()["cases_all"][0] == slices["cases"].sum()


def test_drawn_negatives_do_not_know_of_later_folds(shop):
    split = shop.split("rolling")
    fold = split.fold(0)
    assert len(split.pairs_up_to(0).values) == len(fold.train) + np.count_nonzero(~fold.is_repeat)


def test_tuning_chooses_before_the_first_cut_and_tests_on_all(shop):
    split = shop.split("rolling")
    validation = Tuner(split, Rules(), Goal()).validation.split
    assert validation.fold_count == 3
    assert validation.data.events.times.max() < split.data.events.times[split.parts == 0].min()
    tuning = api.tune(shop, "sequence", sweep={"half_life": [1, 5]}, split="rolling")
    tested = api.evaluate(shop, tuning.best.spec.text, split="rolling").table()
    assert tuning.test.value == pytest.approx(tested["recall_all"][0])


def test_an_experiment_with_rolling_cuts_and_the_new_models_runs_again(tmp_path):
    LOG.to_csv(tmp_path / "log.csv", index=False)
    models = ["sequence:window=2", "ease:half_life=3", 'blend:add="puresvd:factors=3 rp3beta"']
    evaluation = api.evaluate(api.load(tmp_path / "log.csv"), models, split="rolling:folds=2")
    evaluation.experiment().save(tmp_path / "e.json")
    again = api.run(tmp_path / "e.json")
    assert again.data_matches
    assert (
        again.evaluation.table()["recall_all"].tolist()[::2]
        == evaluation.table()["recall_all"].tolist()[::2]
    )
    assert "At each cut in time" in evaluation.report()


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ("rolling:folds=5,fraction=0.2", "no events to train on"),
        ("rolling:folds=9,fraction=0.01", "same time"),
        ("time:at=2024-01-01", "positions, not dates"),
    ],
)
def test_cuts_that_cannot_be_made_are_refused(split, message):
    with pytest.raises(InputError, match=message):
        api.evaluate(api.load(made_up.viewing_log()), "toppop", split=split)


def test_positions_are_never_shown_or_used_as_dates(tmp_path):
    loaded = api.load(made_up.viewing_log())
    evaluation = api.evaluate(loaded, ["trending", "toppop"], split="time")
    assert "testing from position " in evaluation.setup.description
    assert "1970" not in evaluation.setup.description + evaluation.headline()
    assert "no dates" in evaluation.notes[0]
    train, test = api.split(loaded, "time")
    assert train["time"].min() == 1
    again = api.evaluate(api.load(train), "toppop", test=test)
    assert again.table()["recall_all"][0] == evaluation.table()["recall_all"][1]


def test_cuts_at_large_positions_keep_their_digits():
    log = made_up.viewing_log().head(2000)
    log["position"] = 10_000_000 + np.arange(len(log)) % 20
    loaded = api.load(log[["user", "item", "position"]], time="position")
    labels = api.evaluate(loaded, "toppop", split="rolling").slices("cut")["slice"].tolist()
    assert labels == [f"From position 10,000,0{last}" for last in (14, 16, 18)]
