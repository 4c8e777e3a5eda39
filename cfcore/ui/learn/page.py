"""The Learn page: a lecture on collaborative filtering, one screen for each step."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from cfcore.ui.common import setup
from cfcore.ui.framework import navigation, state, widgets
from cfcore.ui.framework.choices import PRESENT, STEP
from cfcore.ui.learn import (
    factor_steps,
    layout,
    neighborhood_steps,
    ranking_steps,
    similarity_step,
    voting_step,
)

_FOLDER = Path(__file__).parent
_SCRIPT = (_FOLDER / "lecture.js").read_text("utf-8")


class _Step(NamedTuple):
    """The title of one step, and the function that draws it and returns its closing link."""

    title: str
    show: Callable[[], layout.Link]


# The steps in their order, by their names in links. A name stays with its topic wherever that
# stands, so it need not be the step's number.
STEPS = {
    "1": _Step("Similarity", similarity_step.show),
    "2": _Step("Predicting a rating", voting_step.show),
    "shrinkage": _Step("Shrinkage", neighborhood_steps.show_shrinkage),
    "factors": _Step("Matrix factorization", factor_steps.show_factorization),
    "3": _Step("Sparsity", neighborhood_steps.show_sparsity),
    "puresvd": _Step("PureSVD", factor_steps.show_puresvd),
    "4": _Step("The top-N test", ranking_steps.show_top_n_test),
    "5": _Step("The long tail", ranking_steps.show_long_tail),
    "k": _Step("Choosing k", neighborhood_steps.show_choice_of_k),
    "ranking": _Step("Predicting or ranking", ranking_steps.show_predicting_or_ranking),
}
_NAMES = list(STEPS)


def show() -> None:
    """Draw the Learn page: the contents in the sidebar, the chosen step, and the way onward."""
    st.html(_FOLDER / "lecture.css")
    name = STEP.among(STEPS)
    _show_contents(name)
    _run_script(name)
    step_place = st.container(key="lecture step")
    # The buttons come first, so that they work while a step is still being computed.
    with st.container(horizontal=True, vertical_alignment="center", key="lecture footer"):
        link_place = st.container()
        _show_buttons(_NAMES.index(name))
    with step_place:
        link = STEPS[name].show()
    with link_place:
        navigation.link(link.page, link.label, **(layout.fresh_start() | link.choices))


def _show_contents(current_name: str) -> None:
    """Show the list of the steps in the sidebar, or nothing while the lecture is presented."""
    captions = {name: f"{number} · {STEPS[name].title}" for number, name in enumerate(STEPS, 1)}
    with st.sidebar, widgets.secondary("contents"):
        st.radio(
            "Contents",
            _NAMES,
            _NAMES.index(current_name),
            captions.__getitem__,
            **widgets.bound(STEP.name, current_name, STEP.set),
        )


def _run_script(name: str) -> None:
    """Have the browser open the step with this name at its top, and follow a presenter's keys."""
    component = st.components.v2.component("lecture", js=_SCRIPT, isolate_styles=False)
    component(key="lecture script", data={"step": name, "isPresenting": PRESENT.text == "yes"})


def _move(distance: int) -> None:
    """Go this many steps onward, or back if `distance` is negative, but not past either end."""
    index = _NAMES.index(STEP.among(STEPS)) + distance
    if 0 <= index < len(_NAMES):
        STEP.set(_NAMES[index])


def _show_buttons(index: int) -> None:
    """Show where the step at this index stands in the lecture, and the buttons that leave it."""
    st.caption(f"{index + 1} of {len(_NAMES)}", width="content")
    st.button("Previous", key="previous step", on_click=_move, args=(-1,), disabled=index == 0)
    if index + 1 < len(_NAMES):
        st.button(
            f"Next: {STEPS[_NAMES[index + 1]].title}",
            key="next step",
            type="primary",
            on_click=_move,
            args=(1,),
        )
    else:
        _offer_papers_setup()


def _offer_papers_setup() -> None:
    """Show a button that opens Evaluate with the test and the models of the original study."""
    explanation = (
        "Runs the test of Cremonesi, Koren and Turrin (2010) on MovieLens small, with their "
        "models: 1.4% of the ratings are held out, and each favourite among them is ranked "
        "against 1,000 unrated films."
    )
    if st.button("Repeat the 2010 study", type="primary", help=explanation):
        for name in layout.fresh_start():
            state.DECLARED[name].set(None)
        setup.use_papers_setup(implicit=False)
        navigation.go_to("evaluate")
