"""Notes on a result that is still partial, each with a button that completes it."""

from typing import Any

import streamlit as st

from cfcore.text import duration, for_markdown, plural
from cfcore.ui.framework import jobs, notices
from cfcore.ui.framework.choices import TEST_USERS
from cfcore.workflows.rounds import Round


def show_sample_size(latest: Round[Any], has_ended: bool) -> None:
    """Show the sample size, if the latest round of a test did not take all users.

    Once the work `has_ended`, a button beside it tests all users.
    """
    study = latest.setup.study
    if not study.is_sample:
        return
    user_noun = latest.setup.loaded.words.user
    size = plural(study.user_count("all"), user_noun)
    if not has_ended:
        size += " so far"
    with st.container(horizontal=True, vertical_alignment="center", key="sample"):
        notices.caption(
            f"This rests on a random sample of {size}. "
            f"{study.users_without_test:,} more are not tested."
        )
        if has_ended:
            label = f"Test all {user_noun}s (about {duration(latest.seconds_for_all)})"
            user_count = len(study.split.data.users)
            st.button(
                for_markdown(label),
                key="all users",
                on_click=TEST_USERS.set,
                args=(str(user_count),),
            )


def show_waiting_models(latest: Round[Any], slot: str) -> None:
    """Name the models whose fits are too long to start unasked, with a button that starts them.

    `slot` is the name of the background job that the button lets run.
    """
    if not latest.waiting:
        return
    fits = [f"{spec.title} (about {duration(seconds)})" for spec, seconds in latest.waiting.items()]
    label = "Fit it too" if len(fits) == 1 else "Fit them too"
    with st.container(horizontal=True, vertical_alignment="center", key="waiting"):
        notices.caption(f"Not fitted yet, since it takes long: {', '.join(fits)}.")
        st.button(label, icon=":material/play_arrow:", on_click=jobs.approve, args=(slot,))
