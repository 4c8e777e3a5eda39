"""Messages on the page. They may quote users' text, so none is read as Markdown."""

from collections.abc import Iterable

import streamlit as st

from cfcore.models.registry import ModelSpec
from cfcore.text import for_markdown
from cfcore.ui.framework import session


def error(message: object) -> None:
    """Show a message, or an exception's text, in a red box."""
    st.error(for_markdown(str(message)), icon=":material/error:")


def warning(message: str) -> None:
    """Show a message in a yellow box."""
    st.warning(for_markdown(message), icon=":material/warning:")


def info(message: str) -> None:
    """Show a message in a blue box."""
    st.info(for_markdown(message), icon=":material/info:")


def caption(message: str) -> None:
    """Show a message in small grey text."""
    st.caption(for_markdown(message))


def model(spec: ModelSpec, notes: Iterable[str] = ()) -> None:
    """Name the model that a page shows in a caption, followed by the notes on how it ran."""
    caption(" ".join([f"{spec.title}.", *notes]))


def conclusion(message: str) -> None:
    """Show the main finding of a page or a step as a heading."""
    st.markdown(f"#### {for_markdown(message)}", anchors=False)


def post(message: str) -> None:
    """Leave a warning for the top of the page. A callback can do so too."""
    session.current().messages.append(message)


def show_posted() -> None:
    """Show each of the posted warnings once."""
    for message in dict.fromkeys(session.current().messages):
        warning(message)


def clear_posted() -> None:
    """Forget the posted warnings, so that they are gone when the page is next drawn."""
    session.current().messages = []
