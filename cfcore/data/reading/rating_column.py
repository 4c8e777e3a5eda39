"""Which column holds the ratings or counts, where no name says so."""

import numpy as np

from cfcore.data.reading.column import Column, count_pairs, describes
from cfcore.data.reading.names import is_no_rating, is_row_number
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import NONE, Unclear
from cfcore.data.reading.values import is_scale


def rating_by_content(table: Table, ids: list[Column], free: list[int], lacking: int) -> int | None:
    """The column of ratings or counts among the `free` ones, of which `lacking` are needed for more `ids`."""
    if len(free) <= lacking:
        return None
    columns = table.columns
    numeric = [at for at in free if columns[at].is_numeric and not is_no_rating(table.written[at])]
    numeric = [at for at in numeric if not (at == 0 and table.header and is_row_number(table.written[at]))]
    usual = free[lacking]
    goes_by_place = not table.header or (lacking == 2 and len(free) == 3)
    if goes_by_place and usual in numeric and not _has_fractions(table, free[:lacking]):
        rivals = [at for at in free[:lacking] if at in numeric and _rivals_the_usual(table, at, free)]
        if rivals:
            raise _several(table, [*rivals, usual])
        if is_scale(columns[usual]):
            _check_decimal_commas(table, usual)
            return usual
    numeric = [at for at in numeric if len(columns[at].texts) > 1 or len(table) <= 5]
    likely = [at for at in numeric if is_scale(columns[at]) and not _is_attribute(columns[at], ids)]
    if lacking:
        likely = [at for at in likely if _has_fractions(table, [at])] or [
            at for at in likely if at in free[lacking:] or _is_rating_among_ids(table, at, free)
        ]
    if not likely:
        likely = [at for at in numeric if at in free[lacking:] and not _is_attribute(columns[at], ids)]
    if len(likely) > 1:
        raise _several(table, likely)
    if likely and columns[likely[0]].extent[0] > 100:
        name = table.names[likely[0]]
        raise Unclear(
            f"All numbers in '{name}' are over 100. They could be ratings, counts or ids. Choose the columns.",
            "rating",
            {name: "They are ratings or counts", NONE: "There are no ratings"},
        )
    if not likely and not table.header and columns[usual].share(np.isfinite(columns[usual].numbers)) > 0.2:
        return usual  # Ratings with much else among them: the report will say what.
    return likely[0] if likely else None


def _several(table: Table, likely: list[int]) -> Unclear:
    choices = {table.names[at]: table.names[at] for at in likely[:20]} | {NONE: "There are no ratings"}
    return Unclear("Several columns could hold the ratings, and no name says which.", "rating", choices)


def _rivals_the_usual(table: Table, at: int, free: list[int]) -> bool:
    """Whether a column in the place of an id may as well be the rating as the third one, with no clear sign."""
    column, others = table.columns[at], [table.columns[each] for each in free if each != at]
    if len(others) < 2 or not 1 < len(column.texts) <= 25 or not is_scale(column) or others[1].integers is None:
        return False
    if not is_scale(others[1]) and _is_rating_among_ids(table, at, free):
        return False
    as_id, as_rating = count_pairs(column, others[0]), count_pairs(others[0], others[1])
    return as_rating > as_id + (len(table) < 10) or bool(others[1].extent[0] >= 100 and not others[1].is_distinct)


def _check_decimal_commas(table: Table, rating: int) -> None:
    if table.form.separator != "," or rating + 1 == len(table.columns):
        return
    tenths = table.columns[rating + 1]
    if not tenths.is_epoch and len(tenths.texts) <= 3 and {"5"} < set(tenths.texts) <= {"", "0", "5"}:
        raise Unclear(
            "The ratings seem to have decimal commas, as in 4,5, and commas also part the columns. "
            "Save the file with semicolons or decimal points, or choose the rating column."
        )


def _has_fractions(table: Table, among: list[int]) -> bool:
    """Ids are never numbers like 4.5."""
    columns = [table.columns[at] for at in among if table.columns[at].integers is None]
    return any(is_scale(column) and (column.numbers % 1 > 0).any() for column in columns)


def _is_rating_among_ids(table: Table, at: int, free: list[int]) -> bool:
    """Whether a column in the usual place of an id is the rating: as an id, it would make pairs repeat."""
    others = [table.columns[each] for each in free if each != at]
    if len(others) < 2 or not others[1].is_numeric:
        return True
    return count_pairs(table.columns[at], others[0]) < 0.8 * count_pairs(others[0], others[1])


def _is_attribute(column: Column, ids: list[Column]) -> bool:
    """Whether a column tells something of the user or the item, such as an age, and not of the pair."""
    return len(column.texts) > 1 and any(
        len(owner) > len(owner.texts) + 5 and describes(column, owner) for owner in ids
    )
