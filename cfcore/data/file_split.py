"""A split whose test ratings come from a file of their own."""

from dataclasses import replace

import numpy as np

from cfcore.data.dataset import Axis, Dataset
from cfcore.data.scales import converted
from cfcore.data.splits import TRAINING, Holdout, Split
from cfcore.errors import InputError, Question
from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.cache import cached

_ENOUGH_TO_REACH_THE_TOP = 30  # So many ratings on the data's scale would have one in its upper half.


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
        raise Question(
            f"The test ratings run from {bottom:g} to {top:g}, and the data's from {low:g} to {high:g}. "
            "Are they on another scale?",
            "test_scale",
            {"convert": "Convert them to the data's scale", "keep": "Take them as they are"},
        )
    return test


@cached
def split_by_test_file(data: Dataset, test: Dataset) -> Split:
    """The test's pairs are taken out of `data`, and the catalogue is every item of either."""
    if test.implicit and not data.implicit:
        raise InputError("The test file has no ratings, but the data has. Give the test file a rating column.")
    users, items = (
        Axis.encode(axis.kind, axis.ids.append(test.axis(axis.kind).ids))[0] for axis in (data.users, data.items)
    )

    def positions(part: Dataset) -> tuple[Ints, Ints]:
        """Each event's user and item on the joint axes."""
        rows = part.events.by_user
        return users.ids.get_indexer(part.users.ids)[rows.owners], items.ids.get_indexer(part.items.ids)[rows.columns]

    def pairs(part: Dataset) -> Ints:
        rows, columns = positions(part)
        return rows.astype(np.int64) << 32 | columns

    train = data.where_events(~np.isin(pairs(data), pairs(test)))

    def joined(first: Floats | None, second: Floats | None, missing: float) -> Floats | None:
        return (
            None
            if first is None
            else np.append(first, np.full(len(test.events), missing) if second is None else second)
        )

    rows, columns = map(np.append, positions(train), positions(test))
    ratings = None if data.implicit else np.append(train.events.by_user.values, test.events.by_user.values)
    times, counts = joined(train.events.times, test.events.times, np.nan), joined(train.events.counts, None, 1)
    whole = Dataset.from_positions(users, items, rows, columns, ratings, times, counts)
    for known in test, data:
        whole = whole.with_user_details(known.users.description).with_item_details(known.items.description)
    parts = np.where(np.isin(pairs(whole), pairs(test)), 0, TRAINING).astype(np.int8)
    shared = len(data) - len(train)
    note = f"The test file shares {shared:,} of the data's {len(data):,} pairs, which are taken out of training."
    return Split(whole, parts, 1, Holdout(), (note,) if shared else (), is_fixed=True)


def check_ids(data: Dataset, test: Dataset) -> None:
    """New users can be tested, but without one known item every model is down to chance."""
    if not test.items.ids.isin(data.items.ids).any():
        unknown = "item" if test.users.ids.isin(data.users.ids).any() else "user or item"
        theirs, ours = (", ".join(each.items.ids[:3]) for each in (test, data))
        raise InputError(
            f"No {unknown} of the test file is known from the data. Its items look like {theirs}, "
            f"and the data's like {ours}. Check that both files use the same ids."
        )
