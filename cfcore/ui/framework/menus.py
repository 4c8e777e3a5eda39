"""A menu whose options stand in groups, each with a line that describes it."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import streamlit as st

from cfcore.text import for_markdown
from cfcore.ui.framework import widgets

# The width of one group, in pixels. Two stand side by side where the window has room.
_GROUP_WIDTH = 315
_MENU_WIDTH = 660


class Option(NamedTuple):
    """One entry of a menu: the heading of its group, its own title, and what it does."""

    group: str
    title: str
    description: str


def grouped(
    label: str, key: str, options: Mapping[str, Option], value: str, keep: Callable[[str], object]
) -> None:
    """Show a button that names the chosen option, and opens into all of them.

    `options` has the entries by their stored values, of which `value` is chosen. `keep` gets each
    new choice, and the menu then closes.
    """
    name = f"menu {key}"

    def choose(chosen: str | None) -> None:
        if chosen is not None:
            widgets.close(name)
            keep(chosen)

    title = for_markdown(options[value].title)
    menu = widgets.popover(f"{label}: **{title}**", name, width="stretch")
    if not menu.open:
        return
    groups: dict[str, dict[str, Option]] = {}
    for stored, option in options.items():
        groups.setdefault(option.group, {})[stored] = option
    with menu, st.container(horizontal=True, width=_MENU_WIDTH, key=f"options of {key}"):
        for heading, members in groups.items():
            _show_group(heading, f"{key} in {heading}", members, value, choose)


def _show_group(
    heading: str,
    key: str,
    members: Mapping[str, Option],
    value: str,
    keep: Callable[[str | None], object],
) -> None:
    """Show a group's options as radio buttons. None is on unless `value` is among the `members`."""
    titles = {stored: for_markdown(option.title) for stored, option in members.items()}
    selected = value if value in members else None
    st.radio(
        f"**{heading}**",
        list(members),
        None if selected is None else list(members).index(selected),
        titles.__getitem__,
        captions=[for_markdown(option.description) for option in members.values()],
        width=_GROUP_WIDTH,
        **widgets.bound(key, selected, keep),
    )
