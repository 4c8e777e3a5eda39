"""Explore: the data as the model sees it, in a map, in factors, and as the table itself."""

from cfcore.ui import choices, shell, widgets
from cfcore.ui.views import explore_factors, explore_map, explore_table

lab = shell.enter()

VIEWS = {"map": explore_map.show, "factors": explore_factors.show, "table": explore_table.show}
VIEWS[widgets.tabs(choices.EXPLORE_VIEW)](lab)
