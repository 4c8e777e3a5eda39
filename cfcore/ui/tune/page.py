"""The Tune page: sweeps, searches, and the trade-off between the head and the tail."""

from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import notices, widgets
from cfcore.ui.framework.choices import TUNE_BY
from cfcore.ui.tune import frontier, goals, lineup_search, search, sweep

# The captions of the ways to tune, by their names in links.
_WAYS_FOR_ONE_MODEL = {"sweep": "Sweep a setting", "search": "Search settings"}
_WAYS_FOR_SEVERAL_MODELS = {"frontier": "Head against tail", "lineup": "Tune the line-up"}
_VIEWS = {
    "sweep": sweep.show,
    "search": search.show,
    "frontier": frontier.show,
    "lineup": lineup_search.show,
}


def show(lab: Lab) -> None:
    """Draw the Tune page: a row of tabs, and the way to tune that is chosen there."""
    show_view = _VIEWS[widgets.tabs(TUNE_BY, _available_ways(lab))]
    show_view(lab)


def _available_ways(lab: Lab) -> dict[str, str]:
    """Return {name: shown label} for the ways to tune, such as a sweep or a search.

    If no setting of the sidebar's model can move the goal, there is no sweep and no search. A
    visitor who was heading for one of them is told so, and gets the default of the other ways.
    """
    if goals.chosen(lab.data).tunable(lab.model):
        return _WAYS_FOR_ONE_MODEL | _WAYS_FOR_SEVERAL_MODELS
    if TUNE_BY.text in ("", *_WAYS_FOR_ONE_MODEL):
        notices.caption(
            f"{lab.model.method.title} has no settings to tune. "
            "Choose another model for a sweep or a search."
        )
        TUNE_BY.set(None)
    return _WAYS_FOR_SEVERAL_MODELS
