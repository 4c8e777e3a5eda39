"""The Learn page: a walkthrough of collaborative filtering in six steps."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import streamlit as st

from cfcore.ui.common import setup
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import navigation, widgets
from cfcore.ui.framework.choices import STEP
from cfcore.ui.learn import factor_step, movielens_steps, similarity_step, voting_step


class _Step(NamedTuple):
    """The title of one step of the walkthrough, and the function that draws it."""

    title: str
    show: Callable[[], None]


def show(lab: Lab) -> None:
    """Draw the Learn page: a tab for each step, the chosen step, and the buttons that go on."""
    steps = _steps(lab)
    captions = {
        name: f"{number} · {steps[name].title}" for number, name in enumerate(steps, start=1)
    }
    name = widgets.tabs(STEP, captions)
    steps[name].show()
    st.divider()
    with st.container(horizontal=True, vertical_alignment="center"):
        _show_next_button(steps, name)
        _offer_papers_setup(lab)


def _steps(lab: Lab) -> dict[str, _Step]:
    """Return the walkthrough's steps in their order, as {name in the URL: step}.

    A name stays the same wherever its step stands, so it need not be the step's number.
    """
    return {
        "1": _Step("Who is like me?", partial(similarity_step.show, lab)),
        "2": _Step("Votes to a rating", partial(voting_step.show, lab)),
        "factors": _Step("Factors", partial(factor_step.show, lab)),
        "3": _Step("Sparsity hurts", movielens_steps.why_sparsity_hurts),
        "4": _Step("The top-N test", partial(movielens_steps.the_top_n_test, lab)),
        "5": _Step("Popularity flatters", movielens_steps.why_popularity_flatters),
    }


def _show_next_button(steps: dict[str, _Step], current_name: str) -> None:
    """Show a button that opens the step after the current one, unless that is the last."""
    successors = dict(pairwise(steps))
    if next_name := successors.get(current_name):
        label = f"Next: {steps[next_name].title}"
        st.button(label, type="primary", on_click=STEP.set, args=(next_name,))


def _offer_papers_setup(lab: Lab) -> None:
    """Show a button that opens Evaluate with the test and the models of the original paper."""
    if st.button("Run the paper's set-up", icon=":material/science:"):
        setup.use_papers_setup(lab.data.implicit)
        navigation.go_to("evaluate")
    st.caption(
        "Cremonesi, Koren and Turrin (2010) on the sidebar's data: 1.4% held out, top-rated cases, "
        "1000 unrated negatives and their models."
    )
