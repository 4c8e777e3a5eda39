"""A split whose test ratings come from a file of their own."""

from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from cfcore.data.axis import Axis
from cfcore.data.dataset import Dataset
from cfcore.data.folds import Split, Splitter, one_fold
from cfcore.data.scales import converted
from cfcore.data.splits import Holdout
from cfcore.data.time_splits import LeaveLastOut, TimeCut, time_span_of_each_user
from cfcore.errors import AmbiguityError, InputError
from cfcore.runtime.arrays import Bools, Floats, Ints, are_among
from cfcore.runtime.cache import cached

# This many ratings on the data's scale would have at least one in its upper half.
_ENOUGH_TO_REACH_THE_TOP = 30
_POSITION_BITS = 32  # The position of any user or item fits in this many bits.


def align_test_scale(data: Dataset, test: Dataset, answer: str) -> Dataset:
    """Return the `test` ratings ready to be compared with those of `data`, whose scale may differ.

    `answer` is "convert" to map them onto the data's scale, or "keep" to leave them. With "ask"
    they are left too, but an `AmbiguityError` is raised if they seem to be on another scale.
    """
    low, high = data.scale
    test_low, test_high = test.scale
    if data.implicit or test.implicit or low == high or answer == "keep":
        return test
    if answer == "convert" and test_low < test_high:
        rows = test.events.by_user
        ratings = rows.with_values(converted(rows.values, test.scale, data.scale))
        return replace(test, events=replace(test.events, by_user=ratings), scale=data.scale)
    half_range = (high - low) / 2
    is_wider = test_high > high + half_range or test_low < low - half_range
    is_narrower = len(test) >= _ENOUGH_TO_REACH_THE_TOP and test_high <= low + half_range
    if is_wider or is_narrower:
        raise AmbiguityError(
            f"The test ratings run from {test_low:g} to {test_high:g}, "
            f"and the data's from {low:g} to {high:g}. Are they on another scale?",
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
    users, _ = Axis.encode("user", data.users.ids.append(test.users.ids))
    items, _ = Axis.encode("item", data.items.ids.append(test.items.ids))
    test_pairs = _pair_codes(test, users, items)

    splitter = _most_similar_splitter(data, test)
    train = data
    if not splitter.in_time:
        train = data.where_events(~np.isin(_pair_codes(data, users, items), test_pairs))
    whole = _joined(train, test, users, items)
    is_tested = np.isin(_pair_codes(whole, users, items), test_pairs)
    if splitter.in_time:
        # The earlier events of a tested pair stay in training.
        is_tested &= _is_in_test_period(whole, test)
    parts = one_fold(is_tested)

    notes: tuple[str, ...] = ()
    shared_count = len(data) - len(train)
    if shared_count:
        notes = (
            f"The test file shares {shared_count:,} of the data's {len(data):,} pairs, "
            "which are taken out of training.",
        )
    return Split(
        whole, parts, fold_count=1, splitter=splitter, notes=notes, is_fixed=True, is_from_file=True
    )


def _pair_codes(data: Dataset, users: Axis, items: Axis) -> Ints:
    """Return for each event one number that identifies its user and item on the given axes."""
    rows, columns = _positions(data, users, items)
    return (rows.astype(np.int64) << _POSITION_BITS) | columns


def _is_in_test_period(whole: Dataset, test: Dataset) -> Bools:
    """Return whether each event of `whole` is at or after its user's first event in `test`."""
    first_times, _ = time_span_of_each_user(test)
    test_starts = np.full(len(whole.users), np.inf)
    test_starts[whole.users.ids.get_indexer(test.users.ids)] = first_times
    return np.asarray(whole.events.times) >= test_starts[whole.events.by_user.row_indices]


def _most_similar_splitter(data: Dataset, test: Dataset) -> Splitter:
    """Return the kind of split that would have parted `test` from `data`, judging by their times.

    That is a cut in time if the whole test is later, leave-last-out if each user's test is later
    than their own data, and otherwise a random holdout.
    """
    if not data.has_times or not test.has_times:
        return Holdout()
    _, last_known = time_span_of_each_user(data)
    first_tested, _ = time_span_of_each_user(test)
    if first_tested.min() > last_known.max():
        if not data.has_dates:
            return TimeCut(fraction=_share_of_test(data, test))
        start = datetime.fromtimestamp(first_tested.min(), UTC)
        return TimeCut(at=start.isoformat())
    positions_in_data = data.users.ids.get_indexer(test.users.ids)
    if (positions_in_data >= 0).all() and (first_tested > last_known[positions_in_data]).all():
        return LeaveLastOut()
    return Holdout()


def _share_of_test(data: Dataset, test: Dataset) -> float:
    """Return the share of all events that the test has, within the limits of a cut in time."""
    share = len(test.events) / (len(test.events) + len(data.events))
    return float(np.clip(share, *TimeCut.params()["fraction"].limits))


def _positions(data: Dataset, users: Axis, items: Axis) -> tuple[Ints, Ints]:
    """Return each event's user and item as positions on other axes, which have all their ids."""
    events = data.events.by_user
    user_positions = users.ids.get_indexer(data.users.ids)
    item_positions = items.ids.get_indexer(data.items.ids)
    return user_positions[events.row_indices], item_positions[events.columns]


def _joined(train: Dataset, test: Dataset, users: Axis, items: Axis) -> Dataset:
    """Return one data set of the events of `train` and `test`, on axes that cover both.

    It has ratings, times and counts only if `train` has. Where both describe a user or an item,
    `train` wins.
    """

    def stacked(of_train: Floats | None, of_test: Floats | None, missing: float) -> Floats | None:
        """Join a column of both, with `missing` for the test's events if it has no such column."""
        if of_train is None:
            return None
        if of_test is None:
            of_test = np.full(len(test.events), missing)
        return np.append(of_train, of_test)

    rows, columns = _positions(train, users, items)
    test_rows, test_columns = _positions(test, users, items)
    rows = np.append(rows, test_rows)
    columns = np.append(columns, test_columns)
    ratings = None
    if not train.implicit:
        ratings = np.append(train.events.by_user.values, test.events.by_user.values)
    times = stacked(train.events.times, test.events.times, missing=np.nan)
    counts = stacked(train.events.counts, test.events.counts, missing=1)

    whole = Dataset.from_positions(users, items, rows, columns, ratings, times, counts)
    whole = replace(whole, utc_offset=train.utc_offset)
    if train.has_stated_scale:
        whole = replace(whole, scale=train.scale, has_stated_scale=True)
    for source in test, train:
        whole = whole.with_user_details(source.users.description)
        whole = whole.with_item_details(source.items.description)
    return whole


def check_ids(data: Dataset, test: Dataset) -> None:
    """Raise an `InputError` if none of the test's items is in the data.

    New users can be tested, but without one known item every model is down to chance.
    """
    if are_among(test.items.ids, data.items.ids).any():
        return
    unknown = "item" if are_among(test.users.ids, data.users.ids).any() else "user or item"
    raise InputError(
        f"No {unknown} of the test file is known from the data. "
        f"Its items look like {test.items.example_ids}, "
        f"and the data's like {data.items.example_ids}. Check that both files use the same ids."
    )
