"""Deciding a table's layout, and finding the parts of a wide one.

A table is long (one rating a row), wide (a column for each item), or has lists of items.
"""

from collections import Counter
from dataclasses import replace
from itertools import takewhile, zip_longest

import numpy as np

from cfcore.data.reading.build import Plan, Wide
from cfcore.data.reading.column import Column, Sample, count_pairs
from cfcore.data.reading.formats.delimited import ITEM_AND_RATING
from cfcore.data.reading.names import is_named
from cfcore.data.reading.parsing import USUAL_MARKERS
from cfcore.data.reading.planning.rules import MARGIN, Clue, points_of
from cfcore.data.reading.planning.tables import is_profile, numbered_apart
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import (
    LIST_LAYOUTS,
    NONE,
    ROLES,
    NoUsersError,
    ReadOptions,
    UnclearError,
)

# The layout shows in the first columns, and labels never stand further right.
_FIRST_COLUMNS = 30
_TABLES = {"long": "One rating a row", "wide": "Users down, items across"}
_LISTS = {"lists": "A user and then their items", "baskets": "One basket a line"}
_SEVERAL = r"\[.*\]|.*[|;].*|\S+,\S+|[0-9]+(,? [0-9]+)+"


def plan_layout(table: Table, plan: Plan) -> Plan:
    """Return the plan with the layout settled, or raise an `UnclearError` if it is in doubt."""
    given = plan.given
    if len(table) == 0 or not table.columns:
        raise UnclearError(f"{table.name} has no ratings: there are no rows below the header.")
    if given.layout in LIST_LAYOUTS and not table.form.layout:
        raise UnclearError(
            f"Lists and baskets are read from text. Save {table.name} as CSV.", "layout", _TABLES
        )
    if given.user is None and given.layout != "wide" and is_profile(table):
        remedy = (
            "Import it as a profile, give it together with other people's, "
            "or choose the user column."
        )
        raise NoUsersError(
            f"These are one person's ratings: {table.name} has no column of users. {remedy}"
        )
    if not (given.layout or given.item or given.rating) and _holds_lists(table):
        message = (
            f"Each line of {table.name} seems to list several items, "
            "as a basket or one user's history does."
        )
        raise UnclearError(message, "layout", _LISTS | _TABLES)
    if table.header_is_open:
        message = f"The first row ({listed(table.top(1)[0])}) could be column names or data."
        raise UnclearError(
            message, "header", {"true": "It holds column names", "false": "It is data"}
        )
    if given.layout or given.rating or given.time or not {given.user, given.item} & {None, NONE}:
        return plan.settle(layout=given.layout or "long")
    points = points_of(_IS_WIDE, _Shape(table))
    if abs(points) < MARGIN:
        message = (
            "The table could hold one rating a row, "
            "or a row for each user and a column for each item."
        )
        raise UnclearError(message, "layout", _TABLES)
    return plan.settle(layout="wide" if points > 0 else "long")


class _Shape:
    """The facts about a table's first columns that tell a wide layout from a long one.

    `cells` are the columns that could hold ratings, and `labels` those that could hold ids.
    """

    def __init__(self, table: Table) -> None:
        self.table, (self.first, *self.rest) = table, table.samples[:_FIRST_COLUMNS]
        numeric = [
            each for each in self.rest if each.holds_cells and (each.name or not each.is_empty)
        ]
        numeric = max(numeric, [each for each in self.rest if each.holds_answers], key=len)
        stars = [each for each in numeric if each.is_scale or not each.is_numeric]
        self.cells = stars if len(stars) >= len(numeric) / 2 else numeric
        self.has_one_scale = self.cells == stars or (
            not stars and max(each.reach for each in numeric) <= 100
        )
        self.gaps, self.is_narrow = sum(each.has_gaps for each in self.cells), len(self.cells) <= 6
        self.names_values = any(each.is_numeric for each in table.named("rating", "count"))
        self.names_pairs = table.named("user") and set(table.named("item", "title")) - set(
            table.named("bare name")
        )
        self.ids, self.labels = (
            table.named("user", "item"),
            list(filter(self._could_label, [self.first, *self.rest])),
        )

    def _could_label(self, column: Sample) -> bool:
        """Return whether a column could hold ids, and not ratings, dates or personal facts."""
        is_other = column is not self.first and (
            column in self.cells or column.is_epoch or column.distinct == 1
        )
        return not (
            is_other
            or column.is_date
            or column.is_named("remark", "personal", "first name", "last name")
        )

    def has_label(self) -> bool:
        """Return whether a column gives most rows an id of their own, or none could hold ids."""
        return not self.labels or any(
            each.labels_rows and each.variety > 0.8 for each in self.labels
        )

    def recurring(self) -> list[Sample]:
        """Return the possible id columns whose values repeat, as those of a long table do."""
        is_all_stars = self.labels == [self.first] and self.first.is_scale
        return [each for each in self.labels if each.variety <= 0.5 and not is_all_stars]

    def starts_with_pairs(self) -> bool:
        """Return whether the first column repeats, but seldom together with the second.

        The users and the items of a long table behave like that.
        """
        pairs = sum(
            count_pairs(self.first.codes, each.codes)
            for each in self.rest[:1]
            if not each.blank.any()
        )
        return (
            self.first in self.labels
            and self.first.variety <= 0.8 <= pairs / len(self.first)
            and self.gaps < 2
        )

    def ids_recur(self) -> bool:
        """Return whether a column that is named as users or items has values that repeat."""
        return any(
            each.variety <= 0.5 and each.distinct > 1 and not each.is_scale for each in self.ids
        )


# Points for the wide layout. Among many items, one may well be called "Show" or "Stars".
_IS_WIDE: list[Clue[_Shape]] = [
    Clue(-30, "it has too few columns of numbers", lambda s: len(s.cells) < 2),
    Clue(-6, "it names users and items", lambda s: s.names_pairs),
    Clue(-20, "it names ratings as well", lambda s: s.names_values and s.names_pairs),
    Clue(
        -12,
        "it is narrow, and names roles",
        lambda s: s.is_narrow and (s.names_values or s.names_pairs),
    ),
    Clue(
        -12,
        "it is bare",
        lambda s: not s.table.has_header and len(s.rest) in (2, 3) and s.rest[0].is_whole,
    ),
    Clue(-4, "its labels come again", lambda s: s.recurring() and not s.has_label()),
    Clue(
        -6,
        "two columns could be users and items",
        lambda s: sum(each.distinct > 5 for each in s.recurring()) > 1,
    ),
    Clue(-9, "a named user or item comes again", _Shape.ids_recur),
    Clue(
        -6,
        "its columns are full, and differ in scale",
        lambda s: not s.has_one_scale and s.gaps <= len(s.cells) / 2,
    ),
    Clue(-3, "its first two columns make no pair twice", _Shape.starts_with_pairs),
    Clue(3, "each row has a label of its own", _Shape.has_label),
    Clue(4, "several columns have gaps", lambda s: s.gaps > 1),
    Clue(3, "it has many columns of numbers", lambda s: not s.is_narrow or s.gaps > 3),
]


def _holds_lists(table: Table) -> bool:
    """Return whether each line of a table seems to list several items, as a basket does.

    The items of a list are all of one kind, none comes twice, and they keep to no column.
    """
    rows = table.with_columns(table.columns[:_FIRST_COLUMNS]).top(200)
    for row, is_broken in zip(rows, table.broken, strict=False):
        row[-1:] = map(str.strip, row[-1].split(table.form.separator)) if is_broken else row[-1:]
        while row and not row[-1]:
            row.pop()
    rows = list(filter(None, rows))
    items = Column.of(cell for row in rows for cell in row[1:]).sample
    if (
        table.named("rating", "genres")
        or len(rows) < 2
        or items.is_empty
        or len(items.rows_with(""))
    ):
        return False
    if items.like(ITEM_AND_RATING).all() or max(map(len, rows)) == 2:
        return (
            table.samples[0].is_unique and items.share_like(f"{_SEVERAL}|{ITEM_AND_RATING}") > 0.3
        )
    # Under a header, numbers are ratings and named items are a table's, unless the rows outgrow it.
    is_table = (
        table.has_header and not table.broken.any() and (not items.is_words or table.named("item"))
    )
    return not is_table and _keep_to_no_column(
        rows, items, starts_differ=table.samples[0].is_unique
    )


def _keep_to_no_column(rows: list[list[str]], items: Sample, starts_differ: bool) -> bool:
    """Return whether the values after each row's first cell behave like items in lists.

    Such items move between columns, or fill rows of uneven length. `items` has all those values,
    and `starts_differ` says that no first cell repeats.
    """
    is_words, lengths = items.share(np.isfinite(items.numbers)) <= 0.1, Counter(map(len, rows))
    if np.mean([len(set(row[1:])) < len(row[1:]) for row in rows]) > 0.1 or not (
        is_words or items.is_whole
    ):
        return False
    places = Counter(cell for _, cell in {each for row in rows for each in enumerate(row[1:])})
    move_about = np.count_nonzero(np.array(list(places.values())) > 1) >= 0.25 * min(
        len(places), len(rows)
    )
    is_ragged = max(lengths) > min(lengths) + 1 and max(lengths.values()) <= 0.75 * len(rows)
    # In a table of numbers, one of the last two columns would be a rating or a time.
    *_, before, last = map(set, zip_longest(*rows))
    end_alike = max(lengths) > 3 and len(last & before) > max(len(last), len(before), 24) / 3
    are_items = is_words or is_ragged or (starts_differ and items.numbers.min() >= 100)
    return bool(end_alike or (is_ragged and starts_differ) or (move_about and are_items))


def plan_wide(table: Table, plan: Plan) -> Plan:
    """Return the plan with a wide table's ids, ratings and other columns found and noted."""
    label, down = _label_column(table, plan.given)
    others = _other_columns(table, label)
    cells = [column for column in table.columns if column is not label and column not in others]
    if not cells:
        raise UnclearError(
            "The table has no ratings: no column beside the labels holds numbers.", "layout"
        )
    names = [each.name if table.has_header else str(at) for at, each in enumerate(cells, 1)]
    facts = [
        column
        for column in others
        if column.name and not column.is_named("total", "remark", "row number")
    ]
    plan = replace(
        plan,
        wide=Wide(down, _row_ids(table, label), Column.of(numbered_apart(names)), cells, facts),
    )
    sides = (
        "users down and items across"
        if (down == "user") != plan.given.swap
        else "items down and users across"
    )
    plan = plan.noting(f"Read as a wide table, with {sides}. Swap them if that is wrong.")
    plan = plan.noting(
        f"These columns hold no ratings: {listed(each.label for each in others)}.", when=others
    )
    plan = plan.noting("No column names the rows, so they are numbered from 1.", when=label is None)
    has_twins = len(set(names)) < len(names) or (label and not label.sample.is_unique)
    plan = plan.noting(
        "Some labels come twice. Namesakes are numbered apart, and equal ids are one.",
        when=has_twins,
    )
    return plan.settle(**dict.fromkeys(ROLES) | {down: label.label if label else NONE})


def _row_ids(table: Table, label: Column | None) -> Column:
    """Return the id of each row of a wide table, from the `label` column or else counting from 1.

    A first and a last name are joined. Two rows with one id are one user or item, but two with one
    name are namesakes, and are numbered apart.
    """
    if label is None:
        return Column.of(map(str, range(1, len(table) + 1)))
    parts = [each.whole for kind in ("first name", "last name") for each in table.named(kind)[:1]]
    label = Column.joined(parts, " ") if label in parts and len(parts) == 2 else label
    is_id = (
        label.is_named("id")
        or label.share_like(r"\S*[@0-9]\S*") == 1
        or not label.sample.labels_rows
    )
    return label if is_id else Column.of(numbered_apart(label.by_row().tolist()))


def _label_column(table: Table, given: ReadOptions) -> tuple[Column | None, str]:
    """Return the column that names a wide table's rows, if any, and its role: "user" or "item"."""
    if wanted := given.user or given.item:
        return table.find(wanted, role := "user" if given.user else "item"), role
    columns, first = table.samples[:_FIRST_COLUMNS], table.samples[0]
    varied = [
        each for each in columns if each.labels_rows and (each is first or _could_name_rows(each))
    ]
    if named := next(
        (each for each in varied or [first] if each.is_named("user", "item", "title")), None
    ):
        # pandas can write the name of the columns in the corner, and that of the rows below it.
        is_user = named.is_named("user", "bare name") or is_named(
            named.texts[named.codes[0]], "user"
        )
        return named.whole, "user" if is_user else "item"
    return _unnamed_label(first, varied, table.has_header), "user"


def _could_name_rows(column: Sample) -> bool:
    """Return whether a column holds unique whole numbers, or words but no ratings or remarks."""
    is_id = column.is_numeric and column.is_unique and not (column.is_scale or column.has_fractions)
    return is_id or (column.is_words and not column.holds_cells and not column.is_named("remark"))


def _unnamed_label(first: Sample, varied: list[Sample], has_header: bool) -> Column | None:
    """Guess from its values which column names the rows, or return None if none does.

    `first` is the table's first column, and `varied` are those that differ in most rows.
    """
    likely = varied if first.is_named("personal") else [first, *varied]
    if texts := [each for each in likely if each.is_words and _could_name_rows(each)]:
        return max(texts, key=lambda each: each.distinct).whole
    counts_up = first.is_whole and first.is_unique and np.ptp(first.numbers) < len(first)
    is_index = counts_up or (has_header and first.is_named("row number"))
    return first.whole if is_index or (first.is_numeric and _could_name_rows(first)) else None


def _other_columns(table: Table, label: Column | None) -> list[Column]:
    """Return the columns of a wide table that hold totals, text or facts about the person.

    Past the first columns, only the names and the last few columns are looked at.
    """
    ends = [
        each.sample
        for each in (*table.columns[:_FIRST_COLUMNS], *table.columns[-3:])
        if each is not label
    ]
    has_stars = sum(each.is_scale for each in ends) > max(
        sum(each.is_numeric for each in ends) / 2, 1
    )
    # A film may be called "Class" or "No", so such names count only before the first item.
    leading = takewhile(
        lambda each: each.is_named("personal") or each.reach > (10 if has_stars else 100), ends
    )
    others = {
        each.whole
        for each in leading
        if table.has_header and each.is_named("personal", "row number")
    }
    is_yes_no = sum(each.holds_answers for each in ends) > len(ends) / 2
    others |= {
        each.whole
        for each in ends
        if _stands_out(each, has_stars) and not (is_yes_no and each.holds_answers)
    }
    return [
        each
        for each in table.columns
        if each is not label and (each in others or each.is_named("total"))
    ]


def _stands_out(column: Sample, beside_stars: bool) -> bool:
    """Return whether a column of a wide table holds text or a measure, and so is no item.

    Ages, years and sums differ from stars by being in nearly every row, and never small. They are
    looked for only if `beside_stars` says that the other columns hold stars.
    """
    is_large = not (np.isin(column.numbers, USUAL_MARKERS) | (column.numbers <= 10)).any()
    is_measure = (
        beside_stars
        and is_large
        and column.is_numeric
        and column.blank_share <= 0.2
        and len(column) > 1
    )
    return is_measure or not (column.holds_cells or np.isfinite(column.numbers).any())
