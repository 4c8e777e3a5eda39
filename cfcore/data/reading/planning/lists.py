"""Noticing that the lines of a text list several items each, as baskets and histories do."""

from collections import Counter
from itertools import zip_longest

import numpy as np

from cfcore.data.reading.column import Column, Sample
from cfcore.data.reading.formats.delimited import ITEM_AND_RATING
from cfcore.data.reading.planning.wide import FIRST_COLUMNS
from cfcore.data.reading.table import Table

_TOP_ROWS = 200  # This many lines are enough to show the pattern.
# Examples are [a, b], a|b, a,b and 1 2 3.
_LIST_IN_A_CELL = r"\[.*\]|.*[|;].*|\S+,\S+|[0-9]+(,? [0-9]+)+"
_SHARE_WITH_SEVERAL = 0.3  # In at least this share of the lines, a list has more than one item.
_EXCEPTIONS = 0.1  # What holds for lists may fail in this share of the lines or the cells.
_MOVING_SHARE = 0.25  # At least this share of the items of lists stands in several columns.
_MOST_OF_ONE_LENGTH = 0.75  # At most this share of ragged lines has the same length.
_FEWEST_ITEMS = 24  # Two columns with fewer values may share them as two ratings do.
_SHARED_BY_ITEMS = 1 / 3  # Two columns of items have more than this share of values in common.
_SMALLEST_ITEM = 100  # Smaller numbers may be ratings.
Lines = list[list[str]]


def lines_are_lists(table: Table) -> bool:
    """Return whether each line of a text file seems to list items, as "ann,milk,eggs" does.

    The items of a list are all words or all whole numbers, do not repeat within a line, and are not
    tied to one column. This is only a suspicion, so the caller asks the user.
    """
    if not table.form.separator or table.named("rating", "genres"):
        return False
    lines = _top_lines(table)
    items = Column.of(cell for line in lines for cell in line[1:]).sample
    if len(lines) < 2 or items.is_empty or len(items.rows_with("")):
        return False
    starts_differ = table.samples[0].is_unique
    if items.like(ITEM_AND_RATING).all() or max(map(len, lines)) == 2:
        share_with_several = items.share_like(f"{_LIST_IN_A_CELL}|{ITEM_AND_RATING}")
        return starts_differ and share_with_several > _SHARE_WITH_SEVERAL
    # If no row is longer than the header, numbers or a column named as items mean a plain table.
    fits_header = table.has_header and not table.broken.any()
    if fits_header and (not items.is_words or table.named("item")):
        return False
    return _cells_look_like_list_items(lines, items, starts_differ)


def _top_lines(table: Table) -> Lines:
    """Return the cells of a table's first lines, without the empty cells at the end of each."""
    rows = table.with_columns(table.columns[:FIRST_COLUMNS]).top(_TOP_ROWS)
    for row, is_broken in zip(rows, table.broken, strict=False):
        if is_broken:  # The fields that did not fit are joined in its last cell.
            row[-1:] = map(str.strip, row[-1].split(table.form.separator))
        while row and not row[-1]:
            row.pop()
    return [row for row in rows if row]


def _cells_look_like_list_items(lines: Lines, items: Sample, starts_differ: bool) -> bool:
    """Return whether the values after each line's first cell behave like items in lists.

    Such items move between columns, or fill lines of uneven length. `items` has all those values,
    and `starts_differ` says that no first cell repeats.
    """
    are_words = items.share(np.isfinite(items.numbers)) <= _EXCEPTIONS
    has_repeat = [len(set(line[1:])) < len(line[1:]) for line in lines]
    if np.mean(has_repeat) > _EXCEPTIONS or not (are_words or items.is_whole):
        return False
    is_ragged = _is_ragged(lines)
    if _last_columns_overlap(lines) or (is_ragged and starts_differ):
        return True
    are_large_ids = starts_differ and items.numbers.min() >= _SMALLEST_ITEM
    return _values_change_columns(lines) and bool(are_words or is_ragged or are_large_ids)


def _is_ragged(lines: Lines) -> bool:
    """Return whether the lines differ in length by more than a last cell that may be empty."""
    lengths = Counter(map(len, lines))
    has_usual_length = max(lengths.values()) > _MOST_OF_ONE_LENGTH * len(lines)
    return max(lengths) > min(lengths) + 1 and not has_usual_length


def _last_columns_overlap(lines: Lines) -> bool:
    """Return whether the last two of many columns share their values, as items do."""
    columns = [set(column) for column in zip_longest(*lines)]
    before, last = columns[-2:]
    value_count = max(len(before), len(last), _FEWEST_ITEMS)
    return len(columns) > 3 and len(before & last) > _SHARED_BY_ITEMS * value_count


def _values_change_columns(lines: Lines) -> bool:
    """Return whether many values stand in more than one of the columns after the first."""
    placed = {(place, cell) for line in lines for place, cell in enumerate(line[1:])}
    place_counts = Counter(cell for _, cell in placed)
    moving = sum(count > 1 for count in place_counts.values())
    return moving >= _MOVING_SHARE * min(len(place_counts), len(lines))
