"""Learn: collaborative filtering in five steps."""

import streamlit as st

from cfcore.ui import navigation, shell, widgets
from cfcore.ui.choices import STEP
from cfcore.ui.views import learn_real, learn_toy, setup

lab = shell.enter()

STEPS = {
    "1": ("Who is like me?", learn_toy.who_is_like_me),
    "2": ("From votes to a rating", learn_toy.from_neighbors_to_a_rating),
    "3": ("Sparsity hurts", learn_real.why_sparsity_hurts),
    "4": ("The top-N test", learn_real.the_top_n_test),
    "5": ("Popularity flatters", learn_real.why_popularity_flatters),
}

titles = {number: f"{number} · {title}" for number, (title, _) in STEPS.items()}
step = widgets.tabs(STEP, titles)
STEPS[step][1]()

st.divider()
with st.container(horizontal=True, vertical_alignment="center"):
    if (following := str(int(step) + 1)) in STEPS:
        st.button(f"Next: {STEPS[following][0]}", type="primary", on_click=STEP.set, args=(following,))
    if st.button("Run the paper's set-up", icon=":material/science:"):
        setup.use_papers_setup(lab.data.implicit)
        navigation.go_to("evaluate")
    st.caption(
        "Cremonesi, Koren and Turrin (2010) on the sidebar's data: 1.4% held out, top-rated cases, "
        "1000 unrated negatives and their models."
    )
