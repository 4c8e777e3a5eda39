"""Looking into another model than the sidebar's from Recommend, and coming back from there.

The other pages explain the sidebar's model. So a link from another model's list puts that model
into the sidebar and sets the sidebar's own aside, until the visitor is back on Recommend.
"""

from cfcore.models.registry import ModelSpec
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import jobs, navigation
from cfcore.ui.framework.choices import ALSO_COMPARED, COMPARED, MODEL, SET_ASIDE
from cfcore.ui.framework.state import Choice


def link_changes(lab: Lab, column: Choice, spec: ModelSpec) -> dict[str, str | None]:
    """Return the URL parameters that make a link show `spec`, the model of a `column`."""
    if column == MODEL:
        return {}
    return {MODEL.name: spec.text, column.name: spec.text, SET_ASIDE.name: lab.model.text}


def come_back() -> None:
    """Bring back the model that a link has set aside, if there is one, and draw the page anew.

    If the visitor has changed the sidebar's model since, that stays, and is compared with it.

    Raises:
        HaltedError: If the page is about to be drawn anew.
    """
    if not SET_ASIDE.text:
        return
    is_unchanged = MODEL.text in (COMPARED.text, ALSO_COMPARED.text)
    place = MODEL if is_unchanged else COMPARED
    navigation.redirect("recommend", **{place.name: SET_ASIDE.text, SET_ASIDE.name: None})
    raise jobs.HaltedError
