"""Saying how many users a result rests on, and offering to go further."""

from typing import Any

import streamlit as st

from cfcore.text import duration, for_markdown, plural
from cfcore.ui.framework import jobs, notices
from cfcore.ui.framework.choices import TEST_USERS
from cfcore.workflows.rounds import Round


def sample_size(latest: Round[Any], has_ended: bool) -> None:
    study, words = latest.setup.study, latest.setup.loaded.words
    if not study.is_sample:
        return
    with st.container(horizontal=True, vertical_alignment="center", key="sample"):
        size = plural(study.user_count("all"), words.user)
        so_far = "" if has_ended else " so far"
        notices.caption(
            f"This rests on a random sample of {size}{so_far}. {study.users_without_test:,} more are not tested."
        )
        if has_ended:
            label = for_markdown(
                f"Test all {words.user}s (about {duration(latest.seconds_for_all)})"
            )
            st.button(
                label,
                key="all users",
                on_click=TEST_USERS.set,
                args=(str(len(study.split.data.users)),),
            )


def waiting_models(latest: Round[Any], slot: str) -> None:
    if latest.waiting:
        with st.container(horizontal=True, vertical_alignment="center", key="waiting"):
            fits = (
                f"{spec.title} (about {duration(seconds)})"
                for spec, seconds in latest.waiting.items()
            )
            notices.caption(f"Not fitted yet, since it takes long: {', '.join(fits)}.")
            label = "Fit it too" if len(latest.waiting) == 1 else "Fit them too"
            st.button(label, icon=":material/play_arrow:", on_click=jobs.approve, args=(slot,))
