"""Whether a table is long (one rating a row), wide (a column for each item) or holds lists, and a wide one's parts."""

from collections import Counter
from dataclasses import replace
from itertools import takewhile

import numpy as np

from cfcore.data.reading.build import Plan, Wide
from cfcore.data.reading.formats.delimited import ITEM_AND_RATING
from cfcore.data.reading.names import is_named
from cfcore.data.reading.parsing import USUAL_MARKERS
from cfcore.data.reading.planning.rules import MARGIN, Rule, points_of
from cfcore.data.reading.planning.tables import is_profile, numbered_apart
from cfcore.data.reading.table import Column, Sample, Table, count_pairs, listed
from cfcore.data.reading.types import LIST_LAYOUTS, NONE, ROLES, NoUsers, ReadOptions, Unclear

# The layout shows in the first columns, and labels never stand further right.
_FIRST_COLUMNS = 30
_NO_LABELS = "remark", "personal", "first name", "last name"
_TABLES = {"long": "One rating a row", "wide": "Users down, items across"}
_LISTS = {"lists": "A user and then their items", "baskets": "One basket a line"}
_SEVERAL = r"\[.*\]|.*[|;].*|\S+,\S+|[0-9]+(,? [0-9]+)+"


def plan_layout(table: Table, plan: Plan) -> Plan:
    given = plan.given
    if len(table) == 0 or not table.columns:
        raise Unclear(f"{table.name} has no ratings: there are no rows below the header.")
    if given.layout in LIST_LAYOUTS and not table.form.layout:
        raise Unclear(f"Lists and baskets are read from text. Save {table.name} as CSV.", "layout", _TABLES)
    if given.user is None and given.layout != "wide" and is_profile(table):
        remedy = "Import it as a profile, or give it together with other people's."
        raise NoUsers(f"These are one person's ratings: {table.name} has no column of users. {remedy}")
    if not (given.layout or given.item or given.rating) and _holds_lists(table):
        message = f"Each line of {table.name} seems to list several items, as a basket or one user's history does."
        raise Unclear(message, "layout", _LISTS | _TABLES)
    if table.header_is_open:
        message = f"The first row ({listed(table.top(1)[0])}) could be column names or data."
        raise Unclear(message, "header", {"true": "It holds column names", "false": "It is data"})
    if given.layout or given.rating or given.time or not {given.user, given.item} & {None, NONE}:
        return plan.settle(layout=given.layout or "long")
    points = points_of(_IS_WIDE, _Shape(table))
    if abs(points) < MARGIN:
        message = "The table could hold one rating a row, or a row for each user and a column for each item."
        raise Unclear(message, "layout", _TABLES)
    return plan.settle(layout="wide" if points > 0 else "long")


def _labels_rows(column: Sample) -> bool:
    """Whether most rows have a value of their own."""
    return column.variety > 0.5 and column.blank_share <= max(0.1, 1 / len(column))


def _holds_cells(column: Sample) -> bool:
    """Whether it could be one item's column in a wide table."""
    has_numbers = column.share(np.isfinite(column.numbers)) >= 0.5 and not column.is_epoch
    return has_numbers or column.blank_share == 1 or column.holds_ticks


class _Shape:
    """A table's first columns, as the `cells` that could hold ratings and the `labels` that could hold ids."""

    def __init__(self, table: Table) -> None:
        first, *rest = table.samples[:_FIRST_COLUMNS]
        numeric = [each for each in rest if _holds_cells(each) and (each.name or not each.is_empty)]
        stars = [each for each in numeric if each.is_scale or each.holds_ticks or each.blank_share == 1]
        cells = stars if len(stars) >= len(numeric) / 2 else numeric
        others = [first, *(each for each in rest if each not in cells and not each.is_epoch and each.distinct > 1)]
        labels = [each for each in others if not (each.is_date or each.is_named(*_NO_LABELS))]
        self.cells, self.is_narrow = len(cells), len(cells) <= 6
        self.gaps = sum(each.blank.any() or np.isin(each.numbers, (0, *USUAL_MARKERS)).any() for each in cells)
        self.ids_recur = any(0.5 >= c.variety > 1 / len(c) and not c.is_scale for c in table.named("user", "item"))
        self.has_one_scale = cells == stars or (not stars and all(each.reach <= 100 for each in cells))
        self.has_label = any(_labels_rows(each) and each.variety > 0.8 for each in labels) or not labels
        self.recurring = [] if labels == [first] and first.is_scale else [c for c in labels if c.variety <= 0.5]
        pairs = count_pairs(first.codes, rest[0].codes) if rest and not rest[0].blank.any() else 0
        self.starts_with_pairs = first in labels and first.variety <= 0.8 <= pairs / len(first) and self.gaps < 2
        self.is_bare = not table.has_header and len(rest) in (2, 3) and rest[0].is_whole
        self.names_values = any(each.is_numeric for each in table.named("rating", "count"))
        self.names_pairs = bool(table.named("user") and set(table.named("item", "title")) - {*table.named("bare name")})


# Points for the wide layout. Among many items, one may well be called "Show" or "Stars".
_IS_WIDE: list[Rule[_Shape]] = [
    Rule(-30, "it has too few columns of numbers", lambda s: s.cells < 2),
    Rule(-6, "it names users and items", lambda s: s.names_pairs),
    Rule(-20, "it names ratings as well", lambda s: s.names_values and s.names_pairs),
    Rule(-12, "it is narrow, and names roles", lambda s: s.is_narrow and (s.names_values or s.names_pairs)),
    Rule(-12, "it has three or four columns without names", lambda s: s.is_bare),
    Rule(-4, "its labels come again", lambda s: s.recurring and not s.has_label),
    Rule(-6, "two columns could be users and items", lambda s: sum(each.distinct > 5 for each in s.recurring) > 1),
    Rule(-9, "a named user or item comes again", lambda s: s.ids_recur),
    Rule(-6, "its columns are full, and differ in scale", lambda s: not s.has_one_scale and s.gaps <= s.cells / 2),
    Rule(-3, "its first two columns make no pair twice", lambda s: s.starts_with_pairs),
    Rule(3, "each row has a label of its own", lambda s: s.has_label),
    Rule(4, "several columns have gaps", lambda s: s.gaps > 1),
    Rule(3, "it has many columns of numbers", lambda s: not s.is_narrow or s.gaps > 3),
]


def _holds_lists(table: Table) -> bool:
    """The items of a list are all of one kind, none comes twice, and they keep to no column."""
    rows = _top_rows(table)
    lengths, cells = Counter(map(len, rows)), [cell for row in rows for cell in row[1:]]
    if table.named("rating", "genres") or len(rows) < 2 or not cells or "" in cells:
        return False
    items, starts_differ = Column.of(cells).sample, len({row[0] for row in rows}) == len(rows)
    if items.like(ITEM_AND_RATING).all() or max(lengths) == 2:
        return starts_differ and items.share_like(f"{_SEVERAL}|{ITEM_AND_RATING}") > 0.3
    is_words = items.share(np.isfinite(items.numbers)) <= 0.1
    has_doubles = np.mean([len(set(row[1:])) < len(row[1:]) for row in rows]) > 0.1
    # Under a header, numbers are ratings and named items are a table's, unless the rows outgrow it.
    is_table = table.has_header and not table.broken.any() and (not is_words or table.named("item"))
    if is_table or has_doubles or not (is_words or items.like("[0-9]+").all()):
        return False
    longest, places = max(lengths), Counter(cell for _, cell in {each for row in rows for each in enumerate(row[1:])})
    move_about = sum(count > 1 for count in places.values()) >= 0.25 * min(len(places), len(rows))
    is_ragged = longest > min(lengths) + 1 and max(lengths.values()) <= 0.75 * len(rows)
    # In a table of numbers, one of the last two columns would be a rating or a time.
    last, before = ({row[at] for row in rows if at < len(row)} for at in (longest - 1, longest - 2))
    end_alike = longest > 3 and len(last & before) > max(len(last), len(before), 24) / 3
    are_items = is_words or is_ragged or (starts_differ and items.numbers.min() >= 100)
    return end_alike or (is_ragged and starts_differ) or (move_about and are_items)


def _top_rows(table: Table) -> list[list[str]]:
    """The first rows with all their fields, less the empty ones at the end."""
    rows = table.with_columns(table.columns[:_FIRST_COLUMNS]).top(200)
    for row, is_broken in zip(rows, table.broken, strict=False):
        row[-1:] = map(str.strip, row[-1].split(table.form.separator)) if is_broken else row[-1:]
        while row and not row[-1]:
            row.pop()
    return list(filter(None, rows))


def plan_wide(table: Table, plan: Plan) -> Plan:
    label, down = _label_column(table, plan.given)
    others = _other_columns(table, label)
    cells = [column for column in table.columns if column is not label and column not in others]
    if not cells:
        raise Unclear("The table has no ratings: no column beside the labels holds numbers.", "layout")
    names = [each.name if table.has_header else str(at) for at, each in enumerate(cells, 1)]
    facts = [column for column in others if column.name and not column.is_named("total", "remark", "row number")]
    plan = replace(plan, wide=Wide(down, _row_ids(table, label), Column.of(numbered_apart(names)), cells, facts))
    sides = "users down and items across" if (down == "user") != plan.given.swap else "items down and users across"
    plan = plan.noting(f"Read as a wide table, with {sides}. Swap them if that is wrong.")
    plan = plan.noting(f"These columns hold no ratings: {listed(each.label for each in others)}.", when=others)
    plan = plan.noting("No column names the rows, so they are numbered from 1.", when=label is None)
    has_twins = len(set(names)) < len(names) or (label and not label.sample.is_unique)
    plan = plan.noting("Some labels come twice. Namesakes are numbered apart, and equal ids are one.", when=has_twins)
    return plan.settle(**dict.fromkeys(ROLES) | {down: label.label if label else NONE})


def _row_ids(table: Table, label: Column | None) -> Column:
    """A first and a last name go together. Two rows with one id are one, but two with one name are namesakes."""
    if label is None:
        return Column.of(map(str, range(1, len(table) + 1)))
    parts = [each.whole for kind in ("first name", "last name") for each in table.named(kind)[:1]]
    label = Column.joined(parts, " ") if label in parts and len(parts) == 2 else label
    is_id = label.is_named("id") or label.share_like(r"\S*[@0-9]\S*") == 1 or not _labels_rows(label.sample)
    return label if is_id else Column.of(numbered_apart(label.by_row().tolist()))


def _label_column(table: Table, given: ReadOptions) -> tuple[Column | None, str]:
    """The column that names the rows, and whether it names users or items."""
    if wanted := given.user or given.item:
        return table.find(wanted, role := "user" if given.user else "item"), role
    columns, first = table.samples[:_FIRST_COLUMNS], table.samples[0]
    texts = [each for each in columns if each.is_words and not _holds_cells(each) and not each.is_named("remark")]
    ids = [each for each in columns if each.is_numeric and each.is_unique and not (each.is_scale or each.has_fractions)]
    varied = [each for each in columns if each in (first, *texts, *ids) and _labels_rows(each)]
    if named := next((each for each in varied or [first] if each.is_named("user", "item", "title")), None):
        # pandas can write the name of the columns in the corner, and that of the rows below it.
        is_user = named.is_named("user", "bare name") or is_named(named.texts[named.codes[0]], "user")
        return named.whole, "user" if is_user else "item"
    if texts := [each for each in texts if each in varied or (each is first and not each.is_named("personal"))]:
        return max(texts, key=lambda each: each.distinct).whole, "user"
    counts_up = first.is_whole and first.is_unique and np.ptp(first.numbers) < len(first)
    is_index = counts_up or (table.has_header and first.is_named("row number"))
    return first.whole if is_index or first in ids else None, "user"


def _other_columns(table: Table, label: Column | None) -> list[Column]:
    """Totals, text, and facts about the person. Past the first columns, only names and the last few are looked at."""
    ends = [each.sample for each in (*table.columns[:_FIRST_COLUMNS], *table.columns[-3:]) if each is not label]
    has_stars = sum(each.is_scale for each in ends) > max(sum(each.is_numeric for each in ends) / 2, 1)
    # A film may be called "Class" or "No", so such names count only before the first item.
    leading = takewhile(lambda each: each.is_named("personal") or each.reach > (10 if has_stars else 100), ends)
    others = {each.whole for each in leading if table.has_header and each.is_named("personal", "row number")}
    others |= {each.whole for each in ends if not _holds_cells(each) and not np.isfinite(each.numbers).any()}
    # Ages, years and sums differ from stars by being in nearly every row, and never small.
    full = [each for each in ends if has_stars and each.is_numeric and each.blank_share <= 0.2 and len(each) > 1]
    others |= {each.whole for each in full if not (np.isin(each.numbers, USUAL_MARKERS) | (each.numbers <= 10)).any()}
    return [each for each in table.columns if each is not label and (each in others or each.is_named("total"))]
