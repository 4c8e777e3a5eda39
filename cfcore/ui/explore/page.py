"""The Explore page: the data as a model sees it, in a map, in factors, and as the table itself."""

from collections.abc import Callable
from functools import partial

from cfcore.ui.common.lab import Lab
from cfcore.ui.explore import factor_view, list_map, neighbor_map, table_view
from cfcore.ui.framework import widgets
from cfcore.ui.framework.choices import EXPLORE_VIEW, MAP_OF

_VIEWS: dict[str, Callable[[Lab], None]] = {
    "item": partial(neighbor_map.show, kind="item"),
    "user": partial(neighbor_map.show, kind="user"),
    "lists": list_map.show,
    "factors": factor_view.show,
    "table": table_view.show,
}


def show(lab: Lab) -> None:
    """Draw the Explore page: a row of tabs, and the view that is chosen there."""
    show_view = _VIEWS[_choose_view()]
    show_view(lab)


def _choose_view() -> str:
    """Show a tab for each map and for each other view, and return the chosen one's name.

    A link holds that as two choices: the view and, if that is the map, which one.
    """
    captions = {**MAP_OF.options, **EXPLORE_VIEW.options}
    del captions["map"]
    view = EXPLORE_VIEW.among()
    chosen = MAP_OF.among() if view == "map" else view

    def keep(name: str) -> None:
        is_map = name in MAP_OF.options
        EXPLORE_VIEW.set(None if is_map else name)
        MAP_OF.set(name if is_map else None)

    widgets.button_row(
        EXPLORE_VIEW.label,
        EXPLORE_VIEW.name,
        captions,
        chosen,
        keep,
        label_visibility="collapsed",
        width="stretch",
    )
    return chosen
