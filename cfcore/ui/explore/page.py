"""Explore: the data as the model sees it, in a map, in factors, and as the table itself."""

from cfcore.ui.common.lab import Lab
from cfcore.ui.explore import factor_view, map_view, table_view
from cfcore.ui.framework import choices, widgets


def show(lab: Lab) -> None:
    """Draw the Explore page."""
    views = {"map": map_view.show, "factors": factor_view.show, "table": table_view.show}
    views[widgets.tabs(choices.EXPLORE_VIEW)](lab)
