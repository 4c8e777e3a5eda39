"""Tables are written from a known truth, as people's exports look.

Each is read rightly, or raises a question.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cfcore.data.reading import File, UnclearError, read

USUAL_NAMES = {
    "user": [
        "user",
        "userId",
        "Customer ID",
        "member_no",
        "reviewer",
        "Email",
        "고객번호",
        "student",
        "uid",
    ],
    "item": ["item", "movieId", "SKU", "Product", "book_id", "track", "Title", "상품코드", "asin"],
    "rating": ["rating", "Stars", "score", "overall", "My Grade", "평점", "review_rating"],
    "count": ["quantity", "plays", "Qty", "clicks", "수량"],
}
# Names that no rule knows.
ODD_NAMES = {
    "user": ["who", "guest_ref", "patron", "c1"],
    "item": ["what", "dish", "listing", "c2"],
    "rating": ["opinion", "verdict", "x3"],
    "count": ["n", "times bought", "x3"],
}


@dataclass
class Case:
    file: File
    truth: set
    roles_are_named: bool


def ids(random, prefix, numbers):
    style = random.choice(["{n}", "{p}{n}", "{n:05}", "{p}-{n:x}", "{big}"])
    return np.array([style.format(n=n + 1, p=prefix, big=1000 + 37 * n) for n in numbers], object)


def extras(random, users, items, misleading):
    """Columns that an export has beside those that matter."""
    rows = len(users)

    def per(owners, values):
        return random.choice(values, owners.max() + 1)[owners]

    when = pd.to_datetime(random.integers(1_500_000_000, 1_700_000_000, rows), unit="s")
    ordinary = {
        "timestamp": when.as_unit("s").astype("int64"),
        "order date": when.strftime("%Y-%m-%d %H:%M"),
        "country": per(users, ["Peru", "Fiji", "Chad", "Mali"]),
        "age": per(users, range(18, 70)),
        "category": per(items, ["Tools", "Toys", "Food"]),
        "price": per(items, np.arange(199, 5000, 50) / 100),
        "year": per(items, range(1980, 2020)),
        "review": [f"Remark number {n}, written in haste" for n in random.permutation(rows)],
        "order_id": users * 10 + random.integers(0, 2, rows) + 50_000,
        "device": random.choice(["phone", "desktop"], rows),
        "id": np.arange(rows) + 1,
    }
    false_friends = {
        "product_rating": per(items, np.arange(251, 499, 7) / 100),
        "rate": per(items, np.arange(199, 5000, 50) / 100),
        "credit_score": per(users, range(400, 800)),
        "Item #": random.integers(1, 3, rows),
        "stock": random.integers(0, 400, rows),
        "content": [f"Text {n}" for n in range(rows)],
        "account": ["main"] * rows,
        "item_code": np.where(items == 0, "A-1", ""),
        "profile": per(users, ["basic", "plus"]),
        "signup date": per(users, when.strftime("%Y-%m-%d")),
        "tier": per(users, [1, 2, 3, 4]),
        "helpful": random.poisson(1, rows),
    }
    names = [*random.permutation(list(ordinary))[: random.integers(0, 5)]]
    names += (
        [*random.permutation(list(false_friends))[: random.integers(1, 4)]] if misleading else []
    )
    return {name: (ordinary | false_friends)[name] for name in names}


def case_of(seed, misleading):
    random = np.random.default_rng(seed)
    height, width = random.integers(12, 60, 2)
    popularity = np.tile(1 / (np.arange(width) + 3), height)
    rows = int(height * width * random.uniform(0.2, 0.4))
    users, items = np.divmod(
        random.choice(height * width, rows, False, popularity / popularity.sum()), width
    )
    kind = random.choice(["rating", "rating", "count", "none"])
    scale = [np.arange(1, 6), np.arange(1, 11) / 2, np.arange(1, 11)][random.integers(3)]
    columns = {
        "user": ids(random, "u", range(height))[users],
        "item": ids(random, "p", range(width))[items],
    }
    if kind == "rating":
        columns[kind] = random.choice(scale, rows, p=scale / scale.sum())
    if kind == "count":
        columns[kind] = np.ceil(random.lognormal(0.5, 1.2, rows)).astype(int)
    truth = pd.DataFrame(columns).drop(columns="count", errors="ignore")

    is_missing = random.random(rows) < random.choice([0, 0, 0.1, 0.3])
    if misleading and is_missing.sum() > 3 * rows / height + 5:
        columns["user"] = np.where(
            is_missing, random.choice(["N/A", "guest", "NULL", "-"]), columns["user"]
        )
    else:
        columns["user"] = np.where(is_missing, "", columns["user"])
    is_odd = {role: random.random() < (0.3 if misleading else 0.03) for role in columns}
    names = {
        role: random.choice((ODD_NAMES if is_odd[role] else USUAL_NAMES)[role]) for role in columns
    }
    frame = pd.DataFrame(columns).rename(columns=names)
    has_header = random.random() < 0.85
    if has_header:
        frame = frame.assign(**extras(random, users, items, misleading))
        frame = frame[random.permutation(frame.columns)]
    elif random.random() < 0.5:
        frame["time"] = random.integers(1_500_000_000, 1_700_000_000, rows)
    text = frame.to_csv(index=False, header=has_header, sep=random.choice(list(",;\t")))
    roles_are_named = not (has_header and is_odd["user"] and is_odd["item"])
    return Case(
        File("export.csv", text.encode()),
        set(truth[~is_missing].itertuples(index=False)),
        roles_are_named,
    )


def asks(case):
    """Whether reading raises a question. If it does not, it must give the truth."""
    try:
        reading = read(case.file)
    except UnclearError as question:
        assert question.option and question.preview, question
        return True
    found = set(reading.data.to_frame().itertuples(index=False))
    if not case.roles_are_named and found != case.truth:
        assert any("Swap them" in note for note in reading.notes)
        found = {(item, user, *rating) for user, item, *rating in found}
    assert found == case.truth, (case.file.content[:300], reading.preview.options)
    return False


@pytest.mark.slow
@pytest.mark.parametrize("misleading", [False, True])
@settings(max_examples=150)
@given(seed=st.integers(0, 2**32))
def test_a_table_is_read_rightly_or_asks(misleading, seed):
    asks(case_of(seed, misleading))


@pytest.mark.slow
def test_at_most_one_ordinary_table_in_ten_asks():
    assert np.mean([asks(case_of(seed, misleading=False)) for seed in range(200)]) <= 0.1
