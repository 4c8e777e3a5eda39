"""Deciding whether the item column holds lists, and splitting those into one item a row."""

from cfcore.data.reading.build import Plan
from cfcore.data.reading.cell_lists import exploded, holds_arrays, lists_codes, may_hold_lists
from cfcore.data.reading.column import Column
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import UnclearError

_NARROW = 3  # In a wider table without names, a column of lists more likely holds genres.


def plan_item_lists(table: Table, plan: Plan) -> tuple[Table, Plan]:
    """Split cells that list several items, such as "P1|P2", into one row for each item.

    The table and the plan are returned. Cells are split if the options say so, if they are arrays,
    or if they list codes under a header such as "products". Other text that may be lists raises an
    `UnclearError`, since "Cap Black/White" may as well be one item.
    """
    is_told = plan.given.item_lists
    if plan.given.layout == "lists" and not table.form.layout:
        is_told = True
    column = None if is_told is False or table.form.layout else _likely_items(table, plan)
    if column is None:
        if is_told and not table.form.layout:
            raise UnclearError("Choose the column that holds the lists of items.", "item")
        return table, plan
    is_called_lists = column.is_named("several items") and lists_codes(column)
    if is_told or holds_arrays(column) or is_called_lists:
        plan = plan.settle(item_lists=True)
        plan = plan.noting(f"Each entry of the lists in '{column.label}' is one item.")
        return exploded(table, column), plan
    if may_hold_lists(column):
        example = listed([" ".join(max(column.sample.texts, key=len).split())])
        message = f"The cells of '{column.label}' seem to list several items, as in {example}."
        choices = {"true": "They are lists", "false": "Each cell is one item"}
        raise UnclearError(message, "item_lists", choices, {"item_lists": "true"})
    return table, plan


def _likely_items(table: Table, plan: Plan) -> Column | None:
    """Return the column that is chosen or named as the items, or else one that may hold lists."""
    if plan.given.item:
        return table.find(plan.given.item, "item")
    if named := table.named("item", "item title"):
        return named[0].whole
    if table.named("title") or (len(table.columns) > _NARROW and not table.has_header):
        return None
    others = (each for each in table.samples if not each.is_named("genres", "user", "rating"))
    return next((each.whole for each in others if holds_arrays(each) or may_hold_lists(each)), None)
