"""Files with several items a line. They are refused, since nothing says whether a line starts with its user."""

import re
from collections import Counter

from cfcore.data.reading.column import Column
from cfcore.data.reading.names import named
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import Unclear

_ROWS, _COLUMNS = 200, 30
_SEVERAL = r"\[.*\]|.*[|;].*|\S+,\S+|[0-9]+(,? [0-9]+)+"
_ITEM_AND_RATING = re.compile(r"\w+:[0-9](\.[0-9]+)?")


def check_one_item_a_row(table: Table) -> None:
    if not named(table.written[:_COLUMNS], "rating") and _holds_lists(table):
        raise Unclear(
            f"Each line of {table.name} seems to list several items, as a basket or one user's history does. "
            "Save it with one user and one item a row, or say what else it is.",
            "layout",
            {"long": "One rating a row", "wide": "Users down, items across"},
        )


def _holds_lists(table: Table) -> bool:
    rows = _top_rows(table)
    lengths = Counter(map(len, rows))
    if len(rows) < 2 or max(lengths) < 2 or any("" in row for row in rows):
        return False
    starts_differ = len({row[0] for row in rows}) == len(rows)
    cells = [cell for row in rows for cell in row[1:]]
    if starts_differ and all(map(_ITEM_AND_RATING.fullmatch, cells)):
        return True
    if max(lengths) == 2:
        return starts_differ and Column.of(cells).share_like(_SEVERAL) > 0.3
    # The items of a list are all of one kind, and none comes twice.
    numbers = [cell for cell in cells if re.fullmatch(r"[-+]?[0-9.,]+", cell)]
    if 0.1 < len(numbers) / len(cells) < 0.9 or not all(map(str.isdecimal, numbers)):
        return False
    if sum(len(set(row[1:])) < len(row[1:]) for row in rows) > 0.1 * len(rows):
        return False
    places = Counter(cell for _, cell in {each for row in rows for each in enumerate(row[1:])})
    move_about = sum(count > 1 for count in places.values()) >= 0.25 * min(len(places), len(rows))
    is_ragged = max(lengths.values()) <= 0.75 * len(rows)
    if table.header and table.broken.any():
        return is_ragged and (starts_differ or move_about)
    if len(numbers) < len(cells) / 2:
        names_items = table.header and named(table.written[:_COLUMNS], "item")
        return not names_items and (move_about or (is_ragged and starts_differ and len(lengths) > 2))
    if not table.header and (is_ragged or max(lengths) > 3) and _end_in_one_kind(rows):
        return True
    are_large = sum(len(number) > 2 for number in numbers) > 0.9 * len(numbers)
    if is_ragged:
        # A table's last column may often be empty.
        is_table = max(lengths) - min(lengths) == 1 and not (starts_differ and are_large)
        return not is_table and (starts_differ or move_about) and (are_large or not table.header)
    return starts_differ and move_about and are_large and not table.header


def _end_in_one_kind(rows: list[list[str]]) -> bool:
    """Whether the last two places hold the same ids. In a table, one of them would be a rating or a time."""
    place = max(map(len, rows)) - 1
    before, last = ({row[at] for row in rows if at < len(row)} for at in (place - 1, place))
    third = {row[2] for row in rows if len(row) > 2}
    return min(map(len, (third, before, last))) > 11 and len(before & last) > max(len(before), len(last)) / 3


def _top_rows(table: Table) -> list[list[str]]:
    """The first rows with all their fields, less the empty ones at the end."""
    rows = []
    columns = (column.cells[:_ROWS].to_pylist() for column in table.columns[:_COLUMNS])
    for cells, is_broken in zip(zip(*columns, strict=True), table.broken, strict=False):
        row = [cell or "" for cell in cells]
        if is_broken:
            row[-1:] = row[-1].split(table.form.separator)
        row = [cell.strip() for cell in row]
        while row and not row[-1]:
            row.pop()
        rows.append(row)
    return list(filter(None, rows))
