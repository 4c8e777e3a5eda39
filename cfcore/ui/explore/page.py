"""The Explore page: the data as a model sees it, in a map, in factors, and as the table itself."""

from cfcore.ui.common.lab import Lab
from cfcore.ui.explore import factor_view, map_view, table_view
from cfcore.ui.framework import choices, widgets

_VIEWS = {"map": map_view.show, "factors": factor_view.show, "table": table_view.show}


def show(lab: Lab) -> None:
    """Draw the Explore page: a row of tabs, and the view that is chosen there."""
    show_view = _VIEWS[widgets.tabs(choices.EXPLORE_VIEW)]
    show_view(lab)
