"""Messages on the page. They may quote users' text, so none is read as Markdown."""

from collections.abc import Iterable
from contextvars import ContextVar

import streamlit as st

from cfcore.text import for_markdown
from cfcore.ui.framework import session
from cfcore.ui.framework.internals import Container

# Two runs of one session can overlap, and each has its own place.
_FINDING_PLACE: ContextVar[Container] = ContextVar("finding place")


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


def notes(sentences: Iterable[str]) -> None:
    """Show some sentences as one caption, unless there are none."""
    if text := " ".join(sentences):
        caption(text)


def reserve_finding_place() -> None:
    """Keep room for the page's finding here, above its controls. The frame calls this."""
    _FINDING_PLACE.set(st.container(key="finding"))


def finding_place() -> Container:
    """Return the place at the top of the page that is kept for its finding."""
    return _FINDING_PLACE.get()


def finding(message: str) -> None:
    """Show the page's main finding as its heading. A page has one, of at most two lines."""
    finding_place().markdown(f"# {for_markdown(message)}", anchors=False)


def conclusion(message: str) -> None:
    """Show the finding of one part of a page as that part's heading."""
    st.markdown(f"## {for_markdown(message)}", anchors=False)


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
