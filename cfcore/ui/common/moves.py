"""Marks that show how the entries of a ranked list have moved since an earlier list."""

from collections.abc import Iterable
from typing import NamedTuple

from cfcore.models.registry import ModelSpec
from cfcore.reporting.names import name_among
from cfcore.ui.framework import changes


class Earlier(NamedTuple):
    """A list as it was before a change.

    Attributes:
        description: What it was the list of, such as "PureSVD (factors = 20)".
        positions: The positions of its users or items in the data, the best first.
    """

    description: str
    positions: list[int]


def before_model_change(
    name: str, subject: object, spec: ModelSpec, positions: Iterable[int]
) -> Earlier | None:
    """Remember the `positions` in a list of the sidebar's model, and return the previous model's.

    `name` and `subject` say which list this is, as in `changes.before`.
    """
    shown = changes.before(name, subject, spec, list(positions))
    if shown is None:
        return None
    return Earlier(name_among(shown.model, [shown.model, spec]), shown.value)


def mark(earlier: Earlier | None, position: int, place: int) -> str:
    """Return the HTML of a mark such as "▲2" for the entry at `place` in the present list."""
    if earlier is not None and position not in earlier.positions:
        return '<span class="mark up">new</span>'
    rise = 0 if earlier is None else earlier.positions.index(position) - place
    if rise > 0:
        return f'<span class="mark up">▲{rise}</span>'
    if rise < 0:
        return f'<span class="mark down">▼{-rise}</span>'
    return '<span class="mark"></span>'


def note(earlier: Earlier | None, positions: Iterable[int]) -> str:
    """Return a sentence that says what the marks of the list of `positions` refer to, if any."""
    if earlier is None:
        return ""
    if earlier.positions == list(positions):
        return f"No change from {earlier.description}."
    return f"Marks show the change from {earlier.description}."
