"""The live parts of Playground, which `panel.js` redraws in the browser while the slider moves."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import streamlit as st

from cfcore.ui.framework import plot, preparation, widgets

_FOLDER = Path(__file__).parent
_SCRIPT = "".join(
    [
        plot.DRAWING_SCRIPT,
        preparation.SCRIPT,
        (_FOLDER / "slider.js").read_text("utf-8"),
        (_FOLDER / "panel.js").read_text("utf-8"),
    ]
)
_STYLE = (_FOLDER / "panel.css").read_text("utf-8")
# The script and the slots are loaded in any order, so each announces itself on the window.
_SLOT_SCRIPT = """export default ({parentElement, data}) => {
    window.liveSlots ??= {}
    window.liveSlots[data] = parentElement.querySelector(".live")
    window.livePanel?.draw()
}"""
_HTML = '<div class="live"></div>'
_KEY = "live slider"


def slot(name: str) -> None:
    """Leave a place here for the part "finding", "curves", "neighbors" or "list"."""
    component = st.components.v2.component(
        "live_slot", html=_HTML, js=_SLOT_SCRIPT, isolate_styles=False
    )
    component(key=f"live {name}", data=name)


def show_slider(state: dict[str, Any], keep: Callable[[str, str], object]) -> None:
    """Show the slider, which also draws the other parts into their slots.

    `panel.js` describes `state`. When the slider is released, `keep` gets the name of its parameter
    and the text of its value.
    """

    def on_release(reported: Any) -> None:
        released = reported.get("released")
        if isinstance(released, dict):
            keep(str(released.get("setting")), str(released.get("value")))

    component = st.components.v2.component(
        "live_slider", html=_HTML, css=_STYLE, js=_SCRIPT, isolate_styles=False
    )
    component(
        key=_KEY,
        data=state | {"plotlyAddress": plot.PLOTLY_ADDRESS},
        on_released_change=widgets.callback(_KEY, on_release),
    )
