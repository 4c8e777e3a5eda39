"""How a file was read, what became of its rows, and the question where it could not be."""

from functools import partial
from pathlib import Path

import pandas as pd
import streamlit as st

from cfcore.data.reading import File, Reading, UnclearError
from cfcore.data.reading.types import LIST_LAYOUTS, NoUsersError, Preview
from cfcore.data.words import Words
from cfcore.errors import InputError
from cfcore.text import for_markdown
from cfcore.ui.common import own_ratings, profile, sources
from cfcore.ui.data import read_options
from cfcore.ui.framework import navigation, notices, uploads, widgets
from cfcore.ui.framework.choices import DATA, WHOM
from cfcore.ui.framework.uploads import UPLOAD, Attempt

_REASONS = {
    "repeated": "merged as repeats",
    "marked": "marked (not rated, returns or totals)",
    "filtered": "filtered out",
}


def pending() -> None:
    """Read the files that are waiting. Where that fails, say why and ask; the loaded data stays."""
    sources.read_pending()
    files = sources.files()
    if files.trying and files.is_cancelled:
        _offer_restart(files.trying)
    if files.trying and files.question:
        _ask(files.trying, files.question)


def _offer_restart(attempt: Attempt) -> None:
    names = for_markdown(", ".join(attempt.recipe.sources))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"Cancelled. Not loaded: {names}", width="content")
        st.button("Start again", key="read again", on_click=sources.step, args=(uploads.resumed,))
        st.button("Discard this file", on_click=_discard)


def _discard() -> None:
    if DATA.text in sources.served() and DATA.text not in sources.files().loaded:
        DATA.set(None)
    sources.discard()


def _ask(attempt: Attempt, error: InputError) -> None:
    question = error if isinstance(error, UnclearError) else UnclearError(str(error))
    preview = question.preview or Preview(pd.DataFrame(), attempt.options)
    has_data = DATA.text in sources.files().loaded or DATA.text not in (UPLOAD, *sources.served())
    is_profile = isinstance(question, NoUsersError) and question.option is None
    with st.container(border=True, key="question"):
        asking, rows = (
            st.columns(2) if not preview.table.empty else (st.container(), st.container())
        )
        with asking:
            notices.error(error)
            with st.container(horizontal=True):
                for value, caption in question.choices.items():
                    answer = partial(
                        sources.step, uploads.changed, attempt, **{str(question.option): value}
                    )
                    st.button(
                        for_markdown(caption),
                        key=f"answer {value}",
                        type="primary",
                        on_click=answer,
                    )
                if (
                    is_profile
                    and has_data
                    and st.button("Use them as your own ratings", type="primary")
                ):
                    _import_as_profile(attempt)
                st.button("Discard this file", on_click=_discard)
            if has_data:
                st.caption("This file is not loaded. Whatever stands below is the earlier data.")
        with rows:
            read_options.first_rows(preview)
        with st.expander(
            "Say how to read it", expanded=bool(question.option and not question.choices)
        ):
            read_options.controls(attempt, preview, "pending")
    # The visitor may have scrolled far down. Only a script that differs from the last one runs again.
    script = f"document.querySelector('.st-key-question')?.scrollIntoView({{block: 'center'}}) // {id(error)}"
    st.html(f"<script>{script}</script>", unsafe_allow_javascript=True)


def _import_as_profile(attempt: Attempt) -> None:
    try:
        profile.import_file(own_ratings.for_data(*sources.current()), attempt.uploads)
    except InputError as error:
        notices.post(str(error))
    else:
        sources.discard()
        WHOM.set("me")
        navigation.go_to("recommend")


def summary(attempt: Attempt, reading: Reading) -> None:
    """The reading in one sentence, the columns that it rests on, and the one way to change them."""
    words = Words.of(reading.data, reading)
    st.markdown(f"### {for_markdown(words.sentence(reading.data))}", anchors=False)
    notices.caption(_basis(reading.preview, words))
    with st.expander("Change how it is read", icon=":material/edit:", key="change reading"):
        read_options.first_rows(reading.preview)
        read_options.controls(attempt, reading.preview, "loaded")


def _basis(preview: Preview, words: Words) -> str:
    used = preview.options
    if used.layout in LIST_LAYOUTS:
        return (
            "Each line is one basket."
            if used.layout == "baskets"
            else "Each line is a user and then their items."
        )
    if used.layout == "wide":
        down, across = (
            (words.user, words.item) if bool(used.user) != used.swap else (words.item, words.user)
        )
        named = "".join(f", named in “{label}”" for label in read_options.columns(used).values())
        return f"Each row is one {down}{named}, and each column one {across}."
    meanings = {
        "user": f"{words.user}s",
        "item": f"{words.item}s",
        "rating": used.values,
        "time": "times",
    }
    parts = (
        f"{meanings.get(role, 'titles')} from “{label}”"
        for role, label in read_options.columns(used).items()
    )
    return f"It takes {', '.join(parts)}."


def report(attempt: Attempt, reading: Reading) -> None:
    counts = "".join(
        f", {count:,} {_REASONS.get(reason, reason)}" for reason, count in reading.dropped.items()
    )
    st.markdown(f"**Of {reading.rows:,} entries: {len(reading.data):,} kept{counts}.**")
    described = [axis for axis in (reading.data.users, reading.data.items) if axis.details.size]
    kept = [f"{axis.kind}s' {', '.join(axis.details.columns)}" for axis in described]
    notices.caption(
        " ".join([*reading.notes, f"Kept the {' and the '.join(kept)}." if kept else ""])
    )
    if reading.dropped:
        with st.expander("The entries that were merged or left out", type="compact"):
            widgets.table(reading.left_out.head(1000), rows=5)
            widgets.download_csv("All of them", "left-out.csv", lambda: reading.left_out)
    with st.expander("Add titles, genres or details of users", type="compact", key="more files"):
        _files(attempt)


def _files(attempt: Attempt) -> None:
    def keep(*files: File | Path) -> None:
        sources.step(uploads.with_files, attempt, files)

    with st.container(horizontal=True):
        for at, file in enumerate(attempt.files if len(attempt.files) > 1 else ()):
            rest = [each for each in attempt.files if each is not file]
            label, icon = for_markdown(f"Remove {file.name}"), ":material/close:"
            st.button(label, key=f"remove {at}", icon=icon, on_click=keep, args=rest)
    help = "Each has an id in one column, and titles, genres or other facts in the others. What they say is merged."
    widgets.take_files(
        "Titles or users", "titles", lambda new: keep(*attempt.files, *new), help, several=True
    )
