"""Deciding a table's layout: long (a rating a row), wide (a column for each item), or lists."""

from cfcore.data.reading.build import Plan
from cfcore.data.reading.column import Sample
from cfcore.data.reading.options import NONE
from cfcore.data.reading.planning.columns import HIGHEST_RATING, without
from cfcore.data.reading.planning.lists import lines_are_lists
from cfcore.data.reading.planning.pooling import is_profile
from cfcore.data.reading.planning.wide import FIRST_COLUMNS
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import NoUsersError, UnclearError

_TABLE_CHOICES = {"long": "One rating a row", "wide": "Users down, items across"}
_LIST_CHOICES = {"lists": "A user and then their items", "baskets": "One basket a line"}
# A long table seldom has more columns of numbers. Among more, "Stars" may be the name of an item.
_FEW_COLUMNS = 6
_STAR_COLUMNS_IF_LONG = 2  # A long table may have a second column of small numbers.
_STARS_OF_A_PROFILE = 2  # An export may have the site's average beside one's own rating.
# If its distinct values exceed this share of the rows, a column may label a wide table's rows.
_ROW_LABEL_DISTINCT_SHARE = 0.8
# If they are at most this share, they repeat as the ids of a long table do.
_REPEATING_ID_DISTINCT_SHARE = 0.5


def plan_layout(table: Table, plan: Plan) -> Plan:
    """Return the plan with the layout settled, or raise an `UnclearError` if it is in doubt."""
    given = plan.given
    if len(table) == 0 or not table.columns:
        raise UnclearError(f"{table.name} has no ratings: there are no rows below the header.")
    if given.layout == "baskets" and not table.form.layout:
        raise UnclearError(f"Baskets are read from text. Save {table.name} as CSV.", "layout")
    if given.user is None and given.layout != "wide" and is_profile(table):
        raise _profile_error(table)
    is_told = given.layout or given.item or given.rating or given.item_lists
    if not is_told and lines_are_lists(table):
        message = (
            f"Each line of {table.name} seems to list several items, "
            "as a basket or one user's history does."
        )
        raise UnclearError(message, "layout", _LIST_CHOICES | _TABLE_CHOICES)
    if table.header_is_open:
        message = f"The first row ({listed(table.top(1)[0])}) could be column names or data."
        choices = {"true": "It holds column names", "false": "It is data"}
        raise UnclearError(message, "header", choices)
    has_both_ids = not {given.user, given.item} & {None, NONE}
    if given.layout or given.rating or given.time or given.weights or has_both_ids:
        return plan.settle(layout=given.layout or "long")
    return plan.settle(layout=_long_or_wide(table))


def _profile_error(table: Table) -> NoUsersError:
    """Return the error for a table that looks like one person's ratings.

    If most of its columns hold stars, the error proposes to read it as a wide table.
    """
    stars = [column for column in table.samples if column.holds_stars]
    if len(stars) <= max(_STARS_OF_A_PROFILE, len(table.samples) / 2):
        return NoUsersError(
            f"These are one person's ratings: {table.name} has no column of users. Import it as a "
            "profile, give it together with other people's, or choose the user column."
        )
    message = (
        f"{table.name} seems to be a wide table with an item called "
        f"'{table.named('rating')[0].label}'. If it is one person's ratings instead, "
        "import it as a profile."
    )
    return NoUsersError(message, "layout", {"wide": _TABLE_CHOICES["wide"]}, {"layout": "wide"})


def _long_or_wide(table: Table) -> str:
    """Return "long" or "wide" if a table's shape is evidence, or raise an `UnclearError` to ask."""
    columns = table.samples[:FIRST_COLUMNS]
    cells = _cell_columns(columns[1:])
    labels = _label_columns(columns, cells)
    has_own_labels = not labels or any(
        column.could_be_row_ids and column.distinct_share > _ROW_LABEL_DISTINCT_SHARE
        for column in labels
    )
    if len(cells) < 2 or _has_roles(table, cells) or _is_headerless_long(table):
        return "long"
    are_stars = all(column.fits_star_scale or not column.is_numeric for column in cells)
    have_gaps = sum(column.has_gaps for column in cells) > len(cells) / 2
    # A matrix without labels starts with an item, whose ratings repeat as ids would.
    first = columns[0]
    may_hold_points = len(cells) > _FEW_COLUMNS and first.magnitude <= HIGHEST_RATING
    is_like_cells = first.fits_star_scale or may_hold_points
    starts_with_cells = labels == [first] and is_like_cells
    has_recurring_labels = any(
        column.distinct_share <= _REPEATING_ID_DISTINCT_SHARE for column in labels
    )
    if has_recurring_labels and not (has_own_labels or starts_with_cells):
        return "long"
    most_columns_if_long = _STAR_COLUMNS_IF_LONG if are_stars else _FEW_COLUMNS
    is_matrix = have_gaps and len(cells) > most_columns_if_long
    if is_matrix or (has_own_labels and (are_stars or have_gaps)):
        return "wide"
    message = (
        "The table could hold one rating a row, or a row for each user and a column for each item."
    )
    # Without labels or gaps, columns of large numbers are ids or amounts.
    fit_a_scale = all(column.magnitude <= HIGHEST_RATING for column in cells)
    may_be_matrix = has_own_labels or have_gaps or fit_a_scale
    likelier = "wide" if len(cells) > _FEW_COLUMNS and may_be_matrix else "long"
    raise UnclearError(message, "layout", _TABLE_CHOICES, {"layout": likelier})


def _cell_columns(columns: list[Sample]) -> list[Sample]:
    """Return the columns that could each hold one item's ratings in a wide table.

    If at least half of them are on a small scale, those with larger numbers, such as ages, are left
    out.
    """
    numeric = [
        column
        for column in columns
        if column.could_be_item_column and (column.name or not column.is_empty)
    ]
    answers = [column for column in columns if column.holds_answers]
    alike = max(numeric, answers, key=len)
    stars = [column for column in alike if column.fits_star_scale or not column.is_numeric]
    return stars if len(stars) >= len(alike) / 2 else alike


def _label_columns(columns: list[Sample], cells: list[Sample]) -> list[Sample]:
    """Return the columns that could hold ids, and not ratings, dates or facts about a person."""
    first, *rest = columns
    varied = [each for each in without(rest, cells) if not each.is_epoch and each.distinct > 1]
    return [
        column
        for column in (first, *varied)
        if not (column.is_date or column.is_named("remark", "personal", "first name", "last name"))
    ]


def _has_roles(table: Table, cells: list[Sample]) -> bool:
    """Return whether a table's names say that each row is one user's rating of one item."""
    users = table.named("user")
    items = without(table.named("item", "title"), table.named("bare name"))
    has_values = any(column.is_numeric for column in table.named("rating", "count"))
    has_pairs = bool(users and items)
    if len(cells) <= _FEW_COLUMNS and (has_values or has_pairs):
        return True
    # No item of a wide table is called like "product_id".
    if users and any(column.is_named("id") and column.is_numeric for column in items):
        return True
    # A wide table has a single column of ids, which do not repeat. A second one means it is long.
    ids = without(table.named("user", "item"), cells)
    recurring = [
        each
        for each in ids
        if each.distinct > 1 and each.distinct_share <= _REPEATING_ID_DISTINCT_SHARE
    ]
    has_items_beside = bool(without(table.named("item"), [table.samples[0], *cells]))
    has_other_id = has_pairs or table.samples[0].is_named("order")
    return bool(recurring) or (has_pairs and has_values) or (has_items_beside and has_other_id)


def _is_headerless_long(table: Table) -> bool:
    """Return whether a table has no header and 3 or 4 columns, of which the second can be ids."""
    if table.has_header or len(table.columns) not in (3, 4):
        return False
    items = table.samples[1]
    return not (items.has_fractions or items.blank.any())
