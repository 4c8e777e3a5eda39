"""Learn: collaborative filtering in six steps."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import streamlit as st

from cfcore.ui.common import setup
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import navigation, widgets
from cfcore.ui.framework.choices import STEP
from cfcore.ui.learn import movielens_steps, small_table_steps


def show(lab: Lab) -> None:
    """Draw the Learn page."""
    # By their names in links, which stay the same wherever a step stands.
    steps: dict[str, tuple[str, Callable[[], None]]] = {
        "1": ("Who is like me?", partial(small_table_steps.who_is_like_me, lab)),
        "2": ("Votes to a rating", partial(small_table_steps.from_neighbors_to_a_rating, lab)),
        "factors": ("Factors", partial(small_table_steps.two_thin_tables, lab)),
        "3": ("Sparsity hurts", movielens_steps.why_sparsity_hurts),
        "4": ("The top-N test", partial(movielens_steps.the_top_n_test, lab)),
        "5": ("Popularity flatters", movielens_steps.why_popularity_flatters),
    }

    titles = {name: f"{at + 1} · {title}" for at, (name, (title, _)) in enumerate(steps.items())}
    step = widgets.tabs(STEP, titles)
    steps[step][1]()

    st.divider()
    with st.container(horizontal=True, vertical_alignment="center"):
        if following := dict(pairwise(steps)).get(step):
            st.button(
                f"Next: {steps[following][0]}", type="primary", on_click=STEP.set, args=(following,)
            )
        if st.button("Run the paper's set-up", icon=":material/science:"):
            setup.use_papers_setup(lab.data.implicit)
            navigation.go_to("evaluate")
        st.caption(
            "Cremonesi, Koren and Turrin (2010) on the sidebar's data: 1.4% held out, top-rated cases, "
            "1000 unrated negatives and their models."
        )
