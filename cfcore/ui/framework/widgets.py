"""Controls that show a value from the choices or the workspace, and write changes back there.

Streamlit's own record of a widget's value is never the truth. So links, a switch of page and other
controls can all set a value, and a widget can vanish without loss.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any, TypeVar

import pandas as pd
import streamlit as st
from streamlit.typing import UploadedFile

from cfcore.csv_writing import to_csv
from cfcore.data.reading import File
from cfcore.errors import InputError
from cfcore.ui.framework import internals, notices, session
from cfcore.ui.framework.internals import Container
from cfcore.ui.framework.state import Choice

T = TypeVar("T")

# This is UTF-8 with a byte-order mark, without which Excel misreads accents.
CSV_ENCODING = "utf-8-sig"

# The measures of Streamlit's tables, in pixels.
_ROW_HEIGHT = 35
_BORDERS_HEIGHT = 3
_CELL_PADDING = 30
_CHARACTER_WIDTH = 7
_WIDEST_MODEL_COLUMN = 420

_key_suffixes = count()


def bound(
    name: str, value: object, keep: Callable[[Any], object], caption: str = ""
) -> dict[str, Any]:
    """Return the `key` and `on_change` of a widget that shows `value` and passes changes to `keep`.

    Pass `value` as the widget's default too, since one in a popover starts from its default.
    `caption` is the text under which a list of options shows `value`.

    If the value was changed elsewhere, the widget gets a new key. The browser would otherwise send
    the old value back. The key also changes with the caption, which is all that the browser knows
    of an option.
    """
    drawn = session.current().widgets
    last = drawn.get(name, session.ShownWidget(name, value, caption))
    was_changed_elsewhere = st.session_state.get(last.key, value) != value
    has_new_caption = last.value == value and last.caption != caption
    key = last.key
    if was_changed_elsewhere or has_new_caption:
        key = f"{name}--{next(_key_suffixes)}"
    drawn[name] = session.ShownWidget(key, value, caption)
    return {"key": key, "on_change": callback(key, _only_on_change(value, keep))}


def _only_on_change(shown: object, keep: Callable[[Any], object]) -> Callable[[Any], None]:
    """Return a callback that passes a value to `keep` only if the widget did not already have it.

    After a quick click, the browser may still report a widget that the last run took away.
    Streamlit takes that for a change, which would bring back a choice that was since replaced.
    """

    def keep_if_new(value: object) -> None:
        nonlocal shown
        if value != shown:
            keep(value)
            shown = value

    return keep_if_new


def callback(key: str, keep: Callable[[Any], object]) -> Callable[[], None]:
    """Return a callback that passes the value of the widget with this key to `keep`.

    An `InputError` from `keep` becomes a warning at the top of the page.
    """

    def on_change() -> None:
        if key not in st.session_state:  # The browser reported a widget of a page that is gone.
            return
        try:
            keep(st.session_state[key])
        except InputError as error:
            notices.post(str(error))

    return on_change


def _single_use_key(name: str) -> str:
    """Return a key for the widget with this name that changes after each `_count_use`."""
    return f"{name} {session.current().use_counts.get(name, 0)}"


def _count_use(name: str) -> None:
    """Record a use of the widget with this name, so that an empty one replaces it."""
    use_counts = session.current().use_counts
    use_counts[name] = use_counts.get(name, 0) + 1


def reported_value(key: str) -> Any:
    """Return what the browser has reported for the widget with this key, or None if nothing."""
    return st.session_state.get(key)


def dropdown(
    label: str,
    key: str,
    captions: Mapping[T, str],
    value: T | None,
    keep: Callable[[T], object],
    **details: Any,
) -> None:
    """Show a drop-down of the keys of `captions`, with `value` selected unless it is None.

    `captions` maps stored values to shown labels. `keep` gets each new selection. `details` are
    further arguments of `st.selectbox`.
    """
    options = list(captions)
    index = None if value is None else options.index(value)
    caption = "" if value is None else captions[value]

    def keep_if_offered(selected: Any) -> None:
        # The browser may send a label of an earlier run, and Streamlit passes that on as a value.
        if selected is None or selected in captions or details.get("accept_new_options"):
            keep(selected)

    binding = bound(key, value, keep_if_offered, caption)
    st.selectbox(label, options, index, captions.__getitem__, **binding, **details)


def select(
    choice: Choice, options: Mapping[str, str], default: str | None = None, **details: Any
) -> str:
    """Show a drop-down for the dashboard setting `choice`, and return the selected value.

    `options` maps the stored values to the labels that are shown.
    """
    value = choice.among(options, default)
    dropdown(choice.label, choice.name, options, value, choice.set, help=choice.help, **details)
    return value


def switch(
    choice: Choice,
    options: Mapping[str, str] | None = None,
    default: str | None = None,
    **details: Any,
) -> str:
    """Show a row of buttons for the dashboard setting `choice`, and return the pressed value.

    `options` maps stored values to shown labels. The labels are read as Markdown, so they must
    never be users' text.
    """
    captions = options or choice.options
    value = choice.among(captions, default)
    button_row(choice.label, choice.name, captions, value, choice.set, help=choice.help, **details)
    return value


def button_row(
    label: str,
    key: str,
    captions: Mapping[str, str],
    value: str,
    keep: Callable[[str], object],
    **details: Any,
) -> None:
    """Show a row of buttons in which `value` is pressed. `keep` gets the value of a clicked one.

    `captions` maps the values to their labels, and `details` are further arguments of
    `st.segmented_control`.
    """
    st.segmented_control(
        label,
        list(captions),
        format_func=captions.__getitem__,
        default=value,
        required=True,
        **bound(key, value, keep),
        **details,
    )


def tabs(choice: Choice, options: Mapping[str, str] | None = None) -> str:
    """Show a choice of views as a full row of buttons, and return the chosen view's name.

    `options` maps the views' names to shown labels. With `st.tabs`, every view would be drawn at
    every tweak.
    """
    return switch(choice, options, label_visibility="collapsed", width="stretch")


def slider(choice: Choice, steps: Iterable[object] = (), default: str | None = None) -> str:
    """Show a slider for the setting `choice`, if it has several steps, and return its text."""
    options = [str(step) for step in steps or choice.options]
    value = choice.among(options, default)
    if len(options) > 1:
        binding = bound(choice.name, value, choice.set)
        st.select_slider(choice.label, options, value, help=choice.help, **binding)
    return value


def toggle(choice: Choice, default: str | None = None) -> bool:
    """Show a toggle for the yes-or-no dashboard setting `choice`, and return whether it is on."""
    is_on = choice.among(["no", "yes"], default) == "yes"
    binding = bound(choice.name, is_on, lambda on: choice.set("yes" if on else "no"))
    st.toggle(choice.label, is_on, help=choice.help, **binding)
    return is_on


def _collapsible_arguments(label: str, name: str, icon: str | None) -> dict[str, Any]:
    """Return the arguments of an expander or a popover that reports whether it is open.

    Streamlit treats a new label as a new widget, which starts closed. Setting its state anew keeps
    it open.
    """
    labels = session.current().collapsible_labels
    if labels.get(name, label) != label:
        st.session_state[name] = st.session_state.get(name, False)
    labels[name] = label
    return {"key": name, "icon": f":material/{icon}:" if icon else None, "on_change": "rerun"}


def detail(label: str, name: str = "", icon: str | None = None) -> Any:
    """Show an expander, and return it. Fill it only if it is `.open`, which keeps tweaks quick.

    `name` identifies it while its `label` changes, and `icon` is the name of a Material icon.
    """
    return st.expander(label, **_collapsible_arguments(label, name or f"detail {label}", icon))


def popover(label: str, name: str, icon: str | None = None, **details: Any) -> Any:
    """Show a popover, and return it. Fill it only if it is `.open`, which keeps tweaks quick.

    `name` identifies it while its `label` changes, and `icon` is the name of a Material icon.
    `details` are further arguments of `st.popover`.
    """
    return st.popover(label, **_collapsible_arguments(label, name, icon), **details)


def is_open(label: str) -> bool:
    """Return whether the expander that `detail` is going to draw with this label is open."""
    return bool(reported_value(f"detail {label}"))


def close(name: str) -> None:
    """Close the expander or the popover with this name. Call this from a callback."""
    st.session_state[name] = False


def toolbar() -> Container:
    """Show and return the page's one row of controls, which are aligned at the bottom.

    It suits buttons, drop-downs and switches. A slider is taller, and belongs elsewhere.
    """
    return st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall", key="toolbar")


def secondary(name: str, **details: Any) -> Container:
    """Show and return a container that the Present switch hides.

    `name` tells those of a page apart, and `details` are further arguments of `st.container`.
    """
    return st.container(key=f"secondary {name}", **details)


def picture(svg: str, name: str) -> None:
    """Draw an SVG picture. It takes a component, since `st.html` strips SVG."""
    script = """export default ({parentElement, data}) => {
        parentElement.querySelector(".picture").innerHTML = data.svg
    }"""
    draw = st.components.v2.component(
        "picture", html='<div class="picture"></div>', js=script, isolate_styles=False
    )
    draw(key=f"picture {name}", data={"svg": svg})


def table(
    frame: pd.DataFrame,
    digits: int = 3,
    rows: int = 10,
    plain: Sequence[str] = (),
    columns: Mapping[str, Any] | None = None,
    **details: Any,
) -> None:
    """Show a sortable table.

    Args:
        frame: The table. Its index is not shown.
        digits: How many decimals a column of fractions shows.
        rows: How many rows are in view at most. The others take scrolling.
        plain: The columns whose numbers show only the decimals that they have.
        columns: Streamlit's configuration for single columns, by name.
        **details: Further arguments of `st.dataframe`.
    """
    column_config: dict[Any, Any] = {}
    for name in frame.select_dtypes("number"):
        has_fixed_digits = frame[name].dtype.kind == "f" and name not in plain
        number_format = f"%.{digits}f" if has_fixed_digits else "localized"
        column_config[name] = st.column_config.NumberColumn(format=number_format)
    if "Model" in frame:
        width = _CELL_PADDING + _CHARACTER_WIDTH * int(frame["Model"].str.len().max())
        column_config["Model"] = st.column_config.TextColumn(width=min(width, _WIDEST_MODEL_COLUMN))
    column_config.update(columns or {})
    rows_in_view = max(min(len(frame), rows), 1)
    st.dataframe(
        frame,
        hide_index=True,
        height=_ROW_HEIGHT * (rows_in_view + 1) + _BORDERS_HEIGHT,
        placeholder="n/a",
        column_config=column_config,
        **details,
    )


def download(
    label: str, file_name: str, make: Callable[[], str | bytes], help: str | None = None
) -> None:
    """Show a button that downloads what `make` returns. `make` is called only on a click."""
    st.download_button(
        label, make, file_name, on_click="ignore", icon=":material/download:", help=help
    )


def download_csv(
    label: str, file_name: str, make: Callable[[], pd.DataFrame], help: str | None = None
) -> None:
    """Show a button that downloads the table that `make` returns, as a CSV file."""
    download(label, file_name, lambda: to_csv(make()).encode(CSV_ENCODING), help)


def take_files(
    label: str, name: str, take: Callable[[list[File]], object], help: str, several: bool = False
) -> None:
    """Show an uploader that hands its files to `take` and then empties itself.

    `name` tells the uploaders of a page apart, and `several` lets it take more than one file.
    """

    def hand_over(value: object) -> None:
        # Until the browser has drawn the emptied uploader, each click reports the earlier files
        # again. Streamlit gives a placeholder for each of those, since they were released.
        reported = value if isinstance(value, list) else [value]
        uploads = [file for file in reported if isinstance(file, UploadedFile)]
        if not uploads:
            return
        _count_use(name)
        internals.release_uploads(uploads)
        take([File(upload.name, upload.getvalue()) for upload in uploads])

    key = _single_use_key(name)
    st.file_uploader(
        label, accept_multiple_files=several, key=key, on_change=callback(key, hand_over), help=help
    )
