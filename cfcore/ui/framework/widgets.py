"""Controls whose value lives in `state`, so that links, page switches and other controls can set it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import count
from typing import Any, TypeVar

import pandas as pd
import streamlit as st
from plotly import graph_objects
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from cfcore.data.reading import File
from cfcore.errors import InputError
from cfcore.reporting.charts.figures import Figure
from cfcore.text import to_csv
from cfcore.ui.framework import notices
from cfcore.ui.framework.state import Choice

T = TypeVar("T")
_renewals = count()


def bound(
    name: str, value: object, keep: Callable[[Any], object], caption: str = ""
) -> dict[str, Any]:
    """The key and callback of a widget that shows `value` and hands what the visitor enters to `keep`.

    Pass `value` as its default too, since a widget in a popover starts from that whenever it is first opened.
    A value that changed elsewhere gets a new widget: the browser would otherwise send the old one back. So does
    a changed `caption`, which is all that the browser knows of an option.
    """
    key, last = st.session_state.get(f"{name} widget", (name, (value, caption)))
    if st.session_state.get(key, value) != value or (last[0] == value and last[1] != caption):
        key = f"{name}--{next(_renewals)}"
    st.session_state[f"{name} widget"] = key, (value, caption)
    return {"key": key, "on_change": callback(key, _on_news(value, keep))}


def _on_news(shown: object, keep: Callable[[Any], object]) -> Callable[[Any], None]:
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
    """Return a callback that hands a widget's value to `keep`, and posts an `InputError`."""

    def changed() -> None:
        if key not in st.session_state:  # The browser reported a widget of a page that is gone.
            return
        try:
            keep(st.session_state[key])
        except InputError as error:
            notices.post(str(error))

    return changed


def dropdown(
    label: str,
    key: str,
    captions: Mapping[T, str],
    value: T | None,
    keep: Callable[[T], object],
    **details: Any,
) -> None:
    options = list(captions)
    index, caption = (None, "") if value is None else (options.index(value), captions[value])
    st.selectbox(
        label, options, index, captions.__getitem__, **bound(key, value, keep, caption), **details
    )


def select(
    choice: Choice, options: Mapping[str, str], default: str | None = None, **details: Any
) -> str:
    """A drop-down of texts with their captions."""
    value = choice.among(options, default)
    dropdown(choice.label, choice.name, options, value, choice.set, help=choice.help, **details)
    return value


def switch(
    choice: Choice,
    options: Mapping[str, str] | None = None,
    default: str | None = None,
    **looks: Any,
) -> str:
    """A row of buttons, of which one is pressed. Captions are Markdown: never users' text."""
    captions = options or choice.options
    value = choice.among(captions, default)
    looks |= bound(choice.name, value, choice.set) | {"help": choice.help, "required": True}
    st.segmented_control(
        choice.label, list(captions), format_func=captions.__getitem__, default=value, **looks
    )
    return value


def tabs(choice: Choice, options: Mapping[str, str] | None = None) -> str:
    """Which of several views to show. Drawing one chart at a time is what keeps a tweak instant."""
    return switch(choice, options, label_visibility="collapsed", width="stretch")


def slider(choice: Choice, steps: Iterable[object] = (), default: str | None = None) -> str:
    options = list(map(str, steps or choice.options))
    value = choice.among(options, default)
    if len(options) > 1:
        st.select_slider(
            choice.label, options, value, help=choice.help, **bound(choice.name, value, choice.set)
        )
    return value


def toggle(choice: Choice, default: str | None = None) -> bool:
    is_on = choice.among(["no", "yes"], default) == "yes"
    binding = bound(choice.name, is_on, lambda on: choice.set("yes" if on else "no"))
    st.toggle(choice.label, is_on, help=choice.help, **binding)
    return is_on


def _folding(label: str, name: str, icon: str | None) -> dict[str, Any]:
    """Streamlit takes an expander or a popover with a new label for another one, and would close it."""
    if st.session_state.get(f"{name} label", label) != label:
        st.session_state[name] = st.session_state.get(name, False)
    st.session_state[f"{name} label"] = label
    return {"key": name, "icon": icon and f":material/{icon}:", "on_change": "rerun"}


def detail(label: str, name: str = "", icon: str | None = None) -> Any:
    """An expander that says whether it is `.open`. What a closed one holds then need not be sent at every tweak."""
    return st.expander(label, **_folding(label, name or f"detail {label}", icon))


def popover(label: str, name: str, icon: str) -> Any:
    """Like `detail`, but a popover."""
    return st.popover(label, **_folding(label, name, icon))


class _Unchecked(graph_objects.Figure):  # type: ignore[misc]
    """Streamlit has Plotly check a dictionary property by property, but takes what a figure's `to_dict` gives."""

    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self._figure = figure

    def to_dict(self) -> Figure:
        return self._figure


def chart(figure: Figure, name: str) -> None:
    """The camera saves it under this `name`. The button that would send it to Plotly's cloud is left out."""
    config = {
        "modeBarButtons": [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
        "toImageButtonOptions": {"filename": name, "scale": 2},
        "displaylogo": False,
    }
    st.plotly_chart(_Unchecked(figure), key=f"chart {name}", config=config)


def picture(svg: str, name: str) -> None:
    """As a component, since `st.html` strips SVG."""
    script = "export default ({parentElement, data}) => { parentElement.querySelector('.picture').innerHTML = data.svg }"
    draw = st.components.v2.component(
        "picture", html='<div class="picture"></div>', js=script, isolate_styles=False
    )
    draw(key=f"picture {name}", data={"svg": svg})


def table(
    frame: pd.DataFrame, digits: int = 3, rows: int = 10, plain: Sequence[str] = (), **details: Any
) -> None:
    """Sortable, with at most `rows` in view. Fractions show `digits`, except in the `plain` columns."""
    formats: dict[Any, Any] = {
        name: st.column_config.NumberColumn(
            format=f"%.{digits}f"
            if frame[name].dtype.kind == "f" and name not in plain
            else "localized"
        )
        for name in frame.select_dtypes("number")
    }
    if "Model" in frame:
        formats["Model"] = st.column_config.TextColumn(
            width=min(30 + 7 * int(frame["Model"].str.len().max()), 420)
        )
    height = 35 * (min(len(frame), rows) + 1) + 3
    formats |= details.pop("columns", {})
    st.dataframe(
        frame,
        hide_index=True,
        height=max(height, 73),
        placeholder="n/a",
        column_config=formats,
        **details,
    )


def download(
    label: str, name: str, make: Callable[[], str | bytes], help: str | None = None
) -> None:
    """The content is made only on a click."""
    st.download_button(label, make, name, on_click="ignore", icon=":material/download:", help=help)


def download_csv(
    label: str, name: str, make: Callable[[], pd.DataFrame], help: str | None = None
) -> None:
    # With the byte-order mark, Excel reads accents right.
    download(label, name, lambda: to_csv(make()).encode("utf-8-sig"), help)


def _release(uploads: Iterable[UploadedFile]) -> None:
    """Delete Streamlit's copies, which it would hold for as long as it remembers the session."""
    run = get_script_run_ctx()
    if run and isinstance(run.uploaded_file_mgr, MemoryUploadedFileManager):
        for upload in uploads:
            run.uploaded_file_mgr.remove_file(run.session_id, upload.file_id)


def take_files(
    label: str, name: str, take: Callable[[list[File]], object], help: str, several: bool = False
) -> None:
    """Show an uploader that hands its files to `take` and then empties itself."""
    counter = f"{name} uploads"
    key = f"{name} {st.session_state.setdefault(counter, 0)}"

    def hand_over(value: object) -> None:
        # Until the browser has drawn the emptied uploader, each click reports the earlier files
        # again. Streamlit gives a placeholder for each of those, since they were released.
        reported = value if isinstance(value, list) else [value]
        uploads = [each for each in reported if isinstance(each, UploadedFile)]
        if not uploads:
            return
        st.session_state[counter] += 1
        _release(uploads)
        take([File(upload.name, upload.getvalue()) for upload in uploads])

    st.file_uploader(
        label, accept_multiple_files=several, key=key, on_change=callback(key, hand_over), help=help
    )
