"""Messages. They may quote users' text, so none is read as Markdown."""

from collections.abc import Iterable

import streamlit as st

from cfcore.models.registry import ModelSpec
from cfcore.text import for_markdown


def error(message: object) -> None:
    st.error(for_markdown(str(message)), icon=":material/error:")


def warning(message: str) -> None:
    st.warning(for_markdown(message), icon=":material/warning:")


def info(message: str) -> None:
    st.info(for_markdown(message), icon=":material/info:")


def caption(message: str) -> None:
    st.caption(for_markdown(message))


def model(spec: ModelSpec, notes: Iterable[str] = ()) -> None:
    """Which model a page shows, with what `auto` came to."""
    caption(" ".join([f"{spec.title}.", *notes]))


def conclusion(message: str) -> None:
    """The one sentence that a page or a step comes to."""
    st.markdown(f"#### {for_markdown(message)}", anchors=False)


def post(message: str) -> None:
    """Leave a warning for the top of the page, from a callback or from deep inside one."""
    st.session_state.setdefault("posted", []).append(message)


def show_posted() -> None:
    for message in dict.fromkeys(st.session_state.get("posted", [])):
        warning(message)


def clear_posted() -> None:
    st.session_state["posted"] = []
