"""A split whose test ratings come from a file of their own."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from cfcore.data.dataset import Axis, Dataset
from cfcore.data.scales import converted
from cfcore.data.splits import (
    TRAINING,
    Holdout,
    LeaveLastOut,
    Split,
    Splitter,
    TimeCut,
    time_span_of_each_user,
)
from cfcore.errors import AmbiguityError, InputError
from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.cache import cached

_ENOUGH_TO_REACH_THE_TOP = (
    30  # So many ratings on the data's scale would have one in its upper half.
)


def on_scale_of(data: Dataset, test: Dataset, answer: str) -> Dataset:
    """Where the test ratings seem to be on another scale, `answer` says to `convert` or `keep` them, or to `ask`."""
    (low, high), (bottom, top) = data.scale, test.scale
    if data.implicit or test.implicit or low == high or answer == "keep":
        return test
    if answer == "convert" and bottom < top:
        rows = test.events.by_user
        ratings = rows.with_values(converted(rows.values, test.scale, data.scale))
        return replace(test, events=replace(test.events, by_user=ratings), scale=data.scale)
    slack = (high - low) / 2
    is_wider = top > high + slack or bottom < low - slack
    if is_wider or (len(test) >= _ENOUGH_TO_REACH_THE_TOP and top <= low + slack):
        raise AmbiguityError(
            f"The test ratings run from {bottom:g} to {top:g}, and the data's from {low:g} to {high:g}. "
            "Are they on another scale?",
            "test_scale",
            {"convert": "Convert them to the data's scale", "keep": "Take them as they are"},
        )
    return test


@cached
def split_by_test_file(data: Dataset, test: Dataset) -> Split:
    """Return the split that trains on `data` and tests on `test`, over the items of either.

    A test that comes later than the data is a split in time, in which a pair may come again as a
    repeat. Any other test's pairs are taken out of training.
    """
    if test.implicit and not data.implicit:
        raise InputError(
            "The test file has no ratings, but the data has. Give the test file a rating column."
        )
    users = Axis.encode("user", data.users.ids.append(test.users.ids))[0]
    items = Axis.encode("item", data.items.ids.append(test.items.ids))[0]

    def pairs(part: Dataset) -> Ints:
        """Return a number for each event's user and item."""
        rows, columns = _positions(part, users, items)
        return rows.astype(np.int64) << 32 | columns

    splitter = _splitter_like(data, test)
    train = data if splitter.in_time else data.where_events(~np.isin(pairs(data), pairs(test)))
    whole = _joined(train, test, users, items)
    is_tested = np.isin(pairs(whole), pairs(test))
    if splitter.in_time:
        first_tested = np.full(len(users), np.inf)
        first_tested[users.ids.get_indexer(test.users.ids)] = time_span_of_each_user(test)[0]
        is_tested &= (
            np.asarray(whole.events.times) >= first_tested[whole.events.by_user.row_indices]
        )
    parts = np.where(is_tested, 0, TRAINING).astype(np.int8)
    shared = len(data) - len(train)
    note = f"The test file shares {shared:,} of the data's {len(data):,} pairs, which are taken out of training."
    return Split(
        whole, parts, 1, splitter, (note,) if shared else (), is_fixed=True, is_from_file=True
    )


def _splitter_like(data: Dataset, test: Dataset) -> Splitter:
    """Return the kind of split that would have parted the two, judging by their times."""
    if not data.has_times or not test.has_times:
        return Holdout()
    last_known = time_span_of_each_user(data)[1]
    first_tested = time_span_of_each_user(test)[0]
    if first_tested.min() > last_known.max():
        start = datetime.fromtimestamp(first_tested.min(), UTC)
        return TimeCut(at=start.isoformat())
    known = data.users.ids.get_indexer(test.users.ids)
    if (known >= 0).all() and (first_tested > last_known[known]).all():
        return LeaveLastOut()
    return Holdout()


def _positions(part: Dataset, users: Axis, items: Axis) -> tuple[Ints, Ints]:
    """Return each event's user and item as positions on other axes."""
    rows = part.events.by_user
    return users.ids.get_indexer(part.users.ids)[rows.row_indices], items.ids.get_indexer(
        part.items.ids
    )[rows.columns]


def _joined(train: Dataset, test: Dataset, users: Axis, items: Axis) -> Dataset:
    """Return the events of both on the given axes, with the columns that `train` has."""

    def stacked(first: Floats | None, second: Floats | None, missing: float) -> Floats | None:
        if first is None:
            return None
        return np.append(first, np.full(len(test.events), missing) if second is None else second)

    rows, columns = map(np.append, _positions(train, users, items), _positions(test, users, items))
    ratings = (
        None
        if train.implicit
        else np.append(train.events.by_user.values, test.events.by_user.values)
    )
    times = stacked(train.events.times, test.events.times, np.nan)
    counts = stacked(train.events.counts, test.events.counts, 1)
    whole = Dataset.from_positions(users, items, rows, columns, ratings, times, counts)
    whole = replace(whole, utc_offset=train.utc_offset)
    if train.has_stated_scale:
        whole = replace(whole, scale=train.scale, has_stated_scale=True)
    for known in test, train:
        whole = whole.with_user_details(known.users.description).with_item_details(
            known.items.description
        )
    return whole


def check_ids(data: Dataset, test: Dataset) -> None:
    """New users can be tested, but without one known item every model is down to chance."""
    if not test.items.ids.isin(data.items.ids).any():
        unknown = "item" if test.users.ids.isin(data.users.ids).any() else "user or item"
        theirs, ours = (", ".join(each.items.ids[:3]) for each in (test, data))
        raise InputError(
            f"No {unknown} of the test file is known from the data. Its items look like {theirs}, "
            f"and the data's like {ours}. Check that both files use the same ids."
        )
