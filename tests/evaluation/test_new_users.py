"""Under a split in time, a user without a history gets what is popular now."""

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from tests.made_up import shop_log

LOG = shop_log(customers=300)


def by_popularity(events, now):
    """Items by their users in the newest tenth of the events, or in all, as pandas counts them."""
    start = events["time"].nlargest(round(len(events) / 10)).min() if now else events["time"].min()
    return events[events["time"] >= start].groupby("item")["user"].nunique()


@pytest.mark.parametrize(
    ("split", "now"), [("time:fraction=0.2", True), ("holdout:fraction=0.7", False)]
)
def test_the_list_of_a_new_user_follows_the_split(split, now):
    loaded = api.load(LOG)
    train, _ = api.split(loaded, split)
    lists = api.evaluate(loaded, "ease", split=split).lists()
    new = lists[~lists["user"].isin(train["user"])]
    assert new["user"].nunique() > 3
    counts = by_popularity(train, now)
    assert set(counts.nlargest(10).index) != set(by_popularity(train, not now).nlargest(10).index)
    for _, own in new.groupby("user"):
        assert counts[own["item"]].tolist() == counts.nlargest(10).tolist()


def test_outside_a_test_it_follows_the_default_set_up():
    events = LOG.set_axis(["user", "item", "quantity", "time"], axis="columns")
    for table, now in (events, True), (events.drop(columns="time"), False):
        found = api.recommend(api.load(table), "ease", profile={})
        assert found["score"].tolist() == by_popularity(events, now).nlargest(10).tolist()
        assert found["reason"][0].startswith(
            f"not personal; {found['score'][0]:.0f} users chose it"
        )


def test_leave_last_out_holds_out_the_whole_last_order():
    train, test = api.split(api.load(LOG), "leave_last_out")
    dates = LOG.groupby("customer")["date"]
    expected = LOG[(LOG["date"] == dates.transform("max")) & (dates.transform("nunique") > 1)]
    assert set(zip(test["user"], test["item"], strict=True)) == set(
        zip(expected["customer"], expected["product"], strict=True)
    )
    assert len(train) + len(test) == len(LOG)


def test_independent_orders_cannot_be_predicted_from_each_other():
    # Each order is a random one of 20 sets of three products. One product of an order gives away
    # the other two, but earlier orders say nothing about the next.
    random = np.random.default_rng(0)
    rows = [
        (f"c{customer}", f"set{chosen}-{part}", f"2023-0{month}-15")
        for customer in range(60)
        for month, chosen in enumerate(random.choice(20, 3, replace=False), 1)
        for part in "abc"
    ]
    loaded = api.load(pd.DataFrame(rows, columns=["customer", "product", "date"]))
    table = api.evaluate(loaded, "ease", split="leave_last_out").table("full")
    assert table["cases_all"][0] == 180
    assert table["recall_all"][0] == pytest.approx(0.2, abs=0.08)


def test_a_test_file_that_is_not_later_gives_up_its_pairs():
    events = pd.DataFrame(
        {
            "user": list("aab"),
            "item": list("xyx"),
            "date": ["2024-01-01", "2024-03-01", "2024-01-01"],
        }
    )
    test = pd.DataFrame({"user": ["a"], "item": ["x"], "date": ["2024-02-01"]})
    assert (
        "shares 1 of the data's 3 pairs"
        in api.evaluate(api.load(events), "toppop", test=test).notes[0]
    )
