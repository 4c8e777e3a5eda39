"""A file's first rows, and a control for each decision that the reader made about them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import streamlit as st

from cfcore.data.reading import ReadOptions
from cfcore.data.reading.names import is_named
from cfcore.data.reading.options import (
    ALL_SHEETS,
    AUTO,
    CHOICES,
    NONE,
    ROLES,
    SEPARATORS,
    join_values,
    split_conditions,
)
from cfcore.data.reading.types import Preview
from cfcore.ui.common import sources
from cfcore.ui.framework import uploads, widgets
from cfcore.ui.framework.uploads import Attempt

# The tooltip of the drop-down that picks the column for each role.
_ROLE_TOOLTIPS = {
    "user": "Who rated.",
    "item": "What was rated.",
    "rating": "How much they liked it. With none, the data is implicit.",
    "time": "When it was rated. A split by time needs this.",
    "title": "The item's name.",
}
# The label and the tooltip of each option that says what the file's contents mean.
_MEANING_OPTIONS = {
    "layout": (
        "Layout",
        "A line is one rating (long), a row of a matrix (wide), a user and their items, "
        "or a basket.",
    ),
    "values": ("The values are", "Counts, such as plays or quantities, make the data implicit."),
    "zeros": ("Zeros are", "Whether a 0 is the lowest rating, or stands for not rated."),
    "dates": ("Dates are", "How to read 01/02/03."),
    "spellings": ("Similar spellings are", "For ids that differ only in case and spaces."),
    "join": (
        "Row to join",
        "Which row to join where an order has several, or none to join no tables.",
    ),
}
_ENCODINGS = "utf-8", "utf-16", "cp1252", "cp1250", "cp1251", "cp949", "cp932", "gb18030", "big5"
_SEPARATOR_NAMES = {separator: name for name, separator in SEPARATORS.items()}
_SWAPPED_ROLES = {"user": "item", "item": "user"}

# The preview shows this much of a file's table.
_PREVIEW_ROWS = 5
_PREVIEW_COLUMNS = 30
# A drop-down offers at most this many of the file's columns.
_MOST_OFFERED_COLUMNS = 500
# A column with more distinct values than this is not taken for one of event types.
_MOST_EVENT_TYPES = 30
# This is in pixels.
_DROPDOWN_WIDTH = 150


def _option_for_role(role: str, used: ReadOptions) -> str:
    """Return the name of the option that holds the column for a role, such as "user".

    That is the role itself, except that the options name the columns as they were before a swap of
    users and items.
    """
    return _SWAPPED_ROLES.get(role, role) if used.swap else role


def columns_by_role(used: ReadOptions) -> dict[str, str]:
    """Return {role: name of the file's column}, for the roles, such as "user", that have one."""
    columns = {role: getattr(used, _option_for_role(role, used)) for role in ROLES}
    return {role: column for role, column in columns.items() if column not in (None, NONE)}


def show_first_rows(preview: Preview) -> None:
    """Show the top of a file's table, with the role of each column that was used in its heading."""
    if preview.table.empty:
        return
    headings = {
        column: f"{column} → {role}"
        for role, column in columns_by_role(preview.options).items()
        if column != role
    }
    first_rows = preview.table.iloc[:_PREVIEW_ROWS, :_PREVIEW_COLUMNS]
    st.dataframe(first_rows.rename(columns=headings), hide_index=True)


@dataclass(frozen=True)
class _Form:
    """A maker of controls that each show one reading option, and read the files again on a change.

    Attributes:
        attempt: The files, and the options that the visitor gave for them.
        used: The options that the reader used, with its own guesses filled in.
        key: The start of each control's key, which tells the forms of a page apart.
    """

    attempt: Attempt
    used: ReadOptions
    key: str

    def change(self, option: str, value: object) -> None:
        """Queue the files to be read again, with another value for one reading option."""
        sources.step(uploads.changed, self.attempt, **{option: value})

    def dropdown(
        self, option: str, label: str, offered: Sequence[str], help: str, free_text: bool = False
    ) -> None:
        """Show an option as a drop-down of the `offered` values and the one that was used.

        With `free_text`, the visitor can also type any other value.
        """
        value = getattr(self.used, option)
        if option == "separator":
            value = _SEPARATOR_NAMES.get(value, value)
        widgets.dropdown(
            label,
            f"{self.key} {option}",
            {text: text for text in [*offered, value] if text},
            value,
            partial(self.change, option),
            placeholder="auto",
            help=help,
            accept_new_options=free_text,
            width=_DROPDOWN_WIDTH,
        )

    def toggle(self, option: str, label: str, help: str) -> None:
        """Show an option that is either true or false as a toggle."""
        is_on = getattr(self.used, option)
        binding = widgets.bound(f"{self.key} {option}", is_on, partial(self.change, option))
        st.toggle(label, is_on, help=help, **binding)

    def row_filter(self, option: str, label: str, offered: list[str]) -> None:
        """Show the option "keep" or "drop" as a selection of texts like "status = returned"."""
        conditions = split_conditions(getattr(self.used, option))
        selected = [f"{column} = {value}" for column, values in conditions for value in values]

        def keep(pairs: list[str]) -> None:
            # "none" says that the other rows are wanted, so that the reader does not ask again.
            is_settled = not pairs or NONE in getattr(self.used, option)
            new_conditions = _conditions_from(pairs)
            self.change(option, [*new_conditions, NONE] if is_settled else new_conditions)

        st.multiselect(
            label,
            list(dict.fromkeys([*selected, *offered])),
            selected,
            help="Pick values, or type one as column = value.",
            accept_new_options=True,
            placeholder="column = value",
            **widgets.bound(f"{self.key} {option}", selected, keep),
        )


def _conditions_from(pairs: list[str]) -> list[str]:
    """Join texts like "status = lost" into one condition for each column: "status=lost,late"."""
    values_by_column: dict[str, list[str]] = {}
    for pair in pairs:
        column, _, value = pair.partition("=")
        values_by_column.setdefault(column.strip(), []).append(value.strip())
    return [f"{column}={join_values(values)}" for column, values in values_by_column.items()]


def show_controls(attempt: Attempt, preview: Preview, key: str) -> None:
    """Show a control for each option of reading an attempt's files. A change reads them again.

    `preview` has the options that the reader used. `key` tells the forms of a page apart.
    """
    form = _Form(attempt, preview.options, key)
    if not preview.table.empty:
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _show_column_controls(form, preview)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            _show_row_controls(form, preview)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _show_format_controls(form, preview)


def _show_column_controls(form: _Form, preview: Preview) -> None:
    """Show the drop-downs that give the file's columns their roles, and the button for a swap."""
    used = form.used
    columns = [*preview.table.columns[:_MOST_OFFERED_COLUMNS], NONE]
    if used.layout == "wide":
        option = "item" if used.item else "user"
        form.dropdown(option, "Row labels", columns, "The column that names the rows.")
    elif used.layout in ("long", None):
        for role, tooltip in _ROLE_TOOLTIPS.items():
            option = _option_for_role(role, used)
            if option in preview.reasons:
                tooltip += f" This column was taken since {preview.reasons[option]}."
            offered = [*columns, *preview.title_choices] if role == "title" else columns
            form.dropdown(option, f"{role.title()} column", offered, tooltip)
    swap = partial(form.change, "swap", not form.attempt.options.swap)
    st.button(
        "Swap users and items", key=f"{form.key} swap", icon=":material/swap_horiz:", on_click=swap
    )


def _show_row_controls(form: _Form, preview: Preview) -> None:
    """Show the controls that leave rows out: by a column's value, an id or a rating."""
    used = form.used
    conditions = []
    for column, values in preview.categories.items():
        if column not in (used.user, used.item):
            conditions += [f"{column} = {value}" for value in values]
    form.row_filter("keep", "Keep only rows with", conditions)
    form.row_filter("drop", "Leave out rows with", conditions)
    _show_weights(form, preview)
    form.dropdown(
        "missing_ids",
        "Missing ids",
        [NONE, "N/A", "NULL", "guest", "user:0"],
        "Ids that stand for an unknown user or item, or headings of a wide table that are neither. "
        "Type others, with commas.",
        free_text=True,
    )
    has_stars = used.values != "counts" and used.rating != NONE
    if has_stars:
        form.dropdown(
            "not_rated",
            "Not rated",
            [NONE, "-1", "0", "99", "999"],
            "Values that stand for no rating. Type others, with commas.",
            free_text=True,
        )
        form.dropdown(
            "scale",
            "Scale",
            [AUTO, "1,5", "0.5,5", "1,10", "0,100"],
            "The lowest and the highest real rating. "
            "On auto, a very rare value far from the rest is left out.",
            free_text=True,
        )


def _show_weights(form: _Form, preview: Preview) -> None:
    """Show a box for the weights of event types, if the table has a column that may hold those."""
    used = form.used
    kinds = {
        column: values
        for column, values in preview.categories.items()
        if column not in (used.user, used.item, used.rating) and len(values) <= _MOST_EVENT_TYPES
    }
    if not (kinds or used.weights):
        return
    # The example uses a column whose name suggests event types, or else the first.
    named_like_events = [name for name in kinds if is_named(name, "event")]
    column = next(iter(named_like_events or kinds), "event")
    example = join_values([f"{value}:1" for value in kinds.get(column, ["view"])])
    st.text_input(
        "Weights of events",
        used.weights or "",
        placeholder=f"{column}={example}",
        help="Each row counts with the weight of its type, as in event=view:1,purchase:5. "
        "Rows of other types are left out.",
        **widgets.bound(f"{form.key} weights", used.weights or "", partial(form.change, "weights")),
    )


def _show_format_controls(form: _Form, preview: Preview) -> None:
    """Show the controls for the file's layout and format, as far as they apply to this file.

    If no table could be read at all, the encoding and the separator are always on offer.
    """
    used = form.used
    is_unreadable = preview.table.empty
    for option, (label, tooltip) in _MEANING_OPTIONS.items():
        is_always_offered = option == "layout" or (option == "join" and preview.joins)
        if getattr(used, option) or is_always_offered:
            form.dropdown(option, label, CHOICES[option], tooltip)
    if preview.sheets:
        sheets = [*preview.sheets, ALL_SHEETS] if len(preview.sheets) > 1 else preview.sheets
        tooltip = "The sheet that holds the ratings, or all that have the same columns."
        form.dropdown("sheet", "Sheet", sheets, tooltip)
    if used.encoding or is_unreadable:
        tooltip = "Change it if accents look wrong. Type any other."
        form.dropdown("encoding", "Encoding", _ENCODINGS, tooltip, free_text=True)
    if used.separator or is_unreadable:
        tooltip = "What stands between the columns."
        form.dropdown("separator", "Separator", list(SEPARATORS), tooltip, free_text=True)
    if used.header is not None:
        form.toggle("header", "The first row names the columns", "Turn it off if that row is data.")
    if used.item_lists is not None:
        form.toggle("item_lists", "A cell lists several items", "Turn it off if it is one item.")
