"""Which column holds the ratings or counts, where no name says so."""

import numpy as np

from cfcore.data.reading.column import Column
from cfcore.data.reading.names import is_no_rating, is_plain_value, is_row_number
from cfcore.data.reading.relations import count_pairs, is_attribute
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import NONE, Unclear
from cfcore.data.reading.values import is_scale


def rating_by_content(table: Table, ids: list[Column], free: list[int], lacking: int) -> int | None:
    """The column of ratings or counts among the `free` ones, of which `lacking` are needed for more `ids`."""
    if len(free) <= lacking:
        return None
    columns = table.columns
    numeric = [at for at in free if columns[at].is_numeric and not is_no_rating(table.written[at])]
    numeric = [
        at
        for at in numeric
        if not (table.header and is_row_number(table.written[at]) and (at == 0 or columns[at].is_distinct))
    ]
    usual = free[lacking]
    goes_by_place = not table.header or (lacking == 2 and len(free) == 3)
    if goes_by_place and usual in numeric and not _has_half_stars(table, free[:lacking]):
        rivals = [at for at in free[:lacking] if at in numeric and _rivals_the_usual(table, at, free)]
        if rivals:
            raise _several(table, [*rivals, usual])
        if is_scale(columns[usual]):
            _check_no_category(table, free[:lacking], usual, [at for at in numeric if at > usual])
            _check_decimal_commas(table, usual)
            return usual
    numeric = [at for at in numeric if len(columns[at].texts) > 1 or len(table) <= 5]
    likely = [at for at in numeric if is_scale(columns[at]) and not is_attribute(columns[at], ids)]
    if lacking:
        likely = [at for at in likely if _has_half_stars(table, [at])] or [
            at for at in likely if at in free[lacking:] or _is_rating_among_ids(table, at, free)
        ]
    if not likely:
        likely = [at for at in numeric if at in free[lacking:] and not is_attribute(columns[at], ids)]
    if len(likely) > 1:
        raise _several(table, likely)
    if likely:
        _check_plausible(table, likely[0], is_alone=len(free) == lacking + 1)
        return likely[0]
    # Ratings with much else among them: the report will say what.
    has_numbers = goes_by_place and columns[usual].share(np.isfinite(columns[usual].numbers)) > 0.2
    is_last_hope = len(free) == lacking + 1 or not is_attribute(columns[usual], ids)
    return usual if has_numbers and is_last_hope and not table.header else None


def _check_plausible(table: Table, at: int, is_alone: bool) -> None:
    """Among the many columns of an export, an unknown name must hold stars to pass for the rating."""
    name, column = table.names[at], table.columns[at]
    low, high = column.extent
    has_steps = len(np.unique(column.numbers[np.isfinite(column.numbers)])) > 2 or len(column) <= 5
    if low > 100:
        doubt = f"All numbers in '{name}' are over 100. They could be ratings, counts or ids. Choose the columns."
    elif table.header and not is_plain_value(name) and not (has_steps and (is_alone or is_scale(column, 5))):
        doubt = f"'{name}' holds numbers from {low:g} to {high:g}, and its name does not say that they are ratings."
    else:
        return
    raise Unclear(doubt, "rating", {name: "They are ratings or counts", NONE: "There are no ratings"})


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


def _check_no_category(table: Table, placed: list[int], usual: int, later: list[int]) -> None:
    """The third column may be the item's category, with the ratings after it."""
    ids, columns = [table.columns[at] for at in placed], table.columns
    rivals = [at for at in later if is_scale(columns[at]) and len(columns[at].texts) > 1]
    if rivals and is_attribute(columns[usual], ids) and not all(is_attribute(columns[at], ids) for at in rivals):
        raise _several(table, [usual, *rivals])


def _check_decimal_commas(table: Table, rating: int) -> None:
    if table.form.separator != "," or rating + 1 == len(table.columns):
        return
    tenths = table.columns[rating + 1]
    if not tenths.is_epoch and len(tenths.texts) <= 3 and {"5"} < set(tenths.texts) <= {"", "0", "5"}:
        raise Unclear(
            "The ratings seem to have decimal commas, as in 4,5, and commas also part the columns. "
            "Save the file with semicolons or decimal points, or choose the rating column."
        )


def _has_half_stars(table: Table, among: list[int]) -> bool:
    return any(table.columns[at].has_fractions and is_scale(table.columns[at]) for at in among)


def _is_rating_among_ids(table: Table, at: int, free: list[int]) -> bool:
    """Whether a column in the usual place of an id is the rating: as an id, it would make pairs repeat."""
    others = [table.columns[each] for each in free if each != at]
    if len(others) < 2 or not others[1].is_numeric:
        return True
    return count_pairs(table.columns[at], others[0]) < 0.8 * count_pairs(others[0], others[1])
