"""Learn: collaborative filtering in six steps."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import streamlit as st

from cfcore.ui import navigation, shell, widgets
from cfcore.ui.choices import STEP
from cfcore.ui.views import learn_real, learn_toy, setup

lab = shell.enter()

# By their names in links, which stay the same wherever a step stands.
STEPS: dict[str, tuple[str, Callable[[], None]]] = {
    "1": ("Who is like me?", partial(learn_toy.who_is_like_me, lab)),
    "2": ("Votes to a rating", partial(learn_toy.from_neighbors_to_a_rating, lab)),
    "factors": ("Factors", partial(learn_toy.two_thin_tables, lab)),
    "3": ("Sparsity hurts", learn_real.why_sparsity_hurts),
    "4": ("The top-N test", partial(learn_real.the_top_n_test, lab)),
    "5": ("Popularity flatters", learn_real.why_popularity_flatters),
}

titles = {name: f"{at + 1} · {title}" for at, (name, (title, _)) in enumerate(STEPS.items())}
step = widgets.tabs(STEP, titles)
STEPS[step][1]()

st.divider()
with st.container(horizontal=True, vertical_alignment="center"):
    if following := dict(pairwise(STEPS)).get(step):
        st.button(f"Next: {STEPS[following][0]}", type="primary", on_click=STEP.set, args=(following,))
    if st.button("Run the paper's set-up", icon=":material/science:"):
        setup.use_papers_setup(lab.data.implicit)
        navigation.go_to("evaluate")
    st.caption(
        "Cremonesi, Koren and Turrin (2010) on the sidebar's data: 1.4% held out, top-rated cases, "
        "1000 unrated negatives and their models."
    )
