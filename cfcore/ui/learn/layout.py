"""What all steps share: their layout, their tables, and the link with which each one ends.

A step has its finding as the heading, then its text beside its controls, and then two panels.
"""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import streamlit as st

from cfcore import text
from cfcore.text import short_title, shortened
from cfcore.ui.framework import choices, state
from cfcore.ui.framework.internals import Container

# These are in pixels at the usual font size. Present enlarges all, which leaves a chart less room.
_CHART_HEIGHT = 370
_PRESENTED_CHART_HEIGHT = 245
# The most characters of a person's or an item's name in a heading or a table.
_LONGEST_NAME = 32
# A table with more rows than this sets them closer together.
_MOST_ROOMY_ROWS = 6
# The choices that a closing link keeps, so that the menu leads back to the same place.
_LASTING_CHOICES = choices.PRESENT, choices.STEP, choices.TABLE


class Link(NamedTuple):
    """A link to the page that shows a step's effect on MovieLens.

    Attributes:
        label: The text of the link.
        page: The name of the page.
        choices: The choices that it opens with, by their names in links.
    """

    label: str
    page: str
    choices: dict[str, str]


class Cell(NamedTuple):
    """One cell of a table: its text, and the class of `lecture.css` that colours it, if any."""

    text: str
    style: str = ""


def fresh_start() -> dict[str, str | None]:
    """Return the changes to a link that undo the visitor's own data, model and other settings.

    With those in force, another page would not show what the step has shown.
    """
    lasting = {choice.name for choice in _LASTING_CHOICES}
    return {name: None for name in state.link() if name not in lasting}


def introduce(markdown: str) -> Container:
    """Show a step's text, and return the place beside it for the step's controls."""
    left, right = st.container(key="lecture text").columns(2, gap="medium")
    left.markdown(markdown)
    return right


def controls(count: int) -> Sequence[Container]:
    """Return the places of `count` controls in a row, which stay in that row on a phone."""
    row = st.container(horizontal=True, gap="xsmall", wrap=False)
    return [row.container() for _ in range(count)]


def panels() -> Sequence[Container]:
    """Return the places of a step's two panels, which stand one above the other on a phone."""
    return st.columns(2, gap="medium")


def chart_height() -> int:
    """Return the height with which a chart leaves room on the screen for the rest of its step."""
    return _PRESENTED_CHART_HEIGHT if choices.PRESENT.text == "yes" else _CHART_HEIGHT


def film(title: str) -> str:
    """Return a MovieLens title without its year, and short enough for a heading or a table."""
    return short_title(title, _LONGEST_NAME)


def isolated(name: str) -> str:
    """Return a shortened name that cannot reorder a sentence, even if it runs right to left."""
    return text.isolated(shortened(name, _LONGEST_NAME))


def table(headings: Sequence[str], rows: Sequence[Sequence[Cell | str]]) -> None:
    """Show a table whose first column names its rows. All texts may be users' text.

    Unlike Streamlit's own tables, this one grows with the Present switch.
    """
    style = "dense" if len(rows) > _MOST_ROOMY_ROWS else ""
    head = "".join(_cell_html("th", heading) for heading in headings)
    body = []
    for name, *cells in rows:
        figures = "".join(_cell_html("td", cell) for cell in cells)
        body.append(f"<tr>{_cell_html('th', name)}{figures}</tr>")
    st.html(
        f'<div class="lecture-table {style}"><table>'
        f"<thead><tr>{head}</tr></thead><tbody>{''.join(body)}</tbody></table></div>"
    )


def _cell_html(tag: str, content: Cell | str) -> str:
    """Return a cell as the HTML element `tag`."""
    text, style = content if isinstance(content, Cell) else Cell(content)
    return f'<{tag} class="{style}"><bdi>{escape(text)}</bdi></{tag}>'
