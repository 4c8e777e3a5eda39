"""Reading the files that a visitor has chosen, and asking about those that cannot be read."""

from functools import partial

import pandas as pd
import streamlit as st

from cfcore.data.reading import UnclearError
from cfcore.data.reading.options import ROLES
from cfcore.data.reading.types import NoUsersError, Preview
from cfcore.errors import InputError
from cfcore.text import for_markdown
from cfcore.ui.common import own_ratings, profile, sources
from cfcore.ui.data import read_options
from cfcore.ui.framework import navigation, notices, uploads
from cfcore.ui.framework.choices import DATA, WHOM
from cfcore.ui.framework.uploads import UPLOAD, Attempt


def read_pending_files() -> None:
    """Read the files that are waiting. If that fails, say why and ask how to go on.

    The data that was loaded before stays until the new files have been read.
    """
    sources.read_pending()
    files = sources.files()
    if files.trying and files.is_cancelled:
        _offer_restart(files.trying)
    if files.trying and files.question:
        _ask(files.trying, files.question)


def _offer_restart(attempt: Attempt) -> None:
    """Name the files whose reading was cancelled, with buttons that restart it or discard them."""
    names = for_markdown(", ".join(attempt.recipe.sources))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(f"Cancelled. Not loaded: {names}", width="content")
        st.button("Start again", key="read again", on_click=sources.step, args=(uploads.resumed,))
        st.button("Discard this file", on_click=_discard)


def _discard() -> None:
    """Give up the files that were not read. A served file gives way to the default data set."""
    if DATA.text in sources.served() and DATA.text not in sources.files().loaded:
        DATA.set(None)
    sources.discard()


def _has_earlier_data() -> bool:
    """Return whether the pages have data to show without the files that could not be read."""
    is_named_data_set = DATA.text not in (UPLOAD, *sources.served())
    return is_named_data_set or DATA.text in sources.files().loaded


def _ask(attempt: Attempt, error: InputError) -> None:
    """Show why an attempt's files could not be read, their first rows, and the ways to go on."""
    question = error if isinstance(error, UnclearError) else UnclearError(str(error))
    preview = question.preview or Preview(pd.DataFrame(), attempt.options)
    with st.container(border=True, key="question"):
        if preview.table.empty:
            place_for_question = st.container()
            place_for_rows = st.container()
        else:
            place_for_question, place_for_rows = st.columns(2)
        with place_for_question:
            if question.choices:
                notices.info(str(error))
            else:
                notices.error(error)
            _show_answers(attempt, question)
        with place_for_rows:
            read_options.show_first_rows(preview)
            notices.notes(preview.joins)
        needs_controls = _proposes_roles(question) or bool(question.option and not question.choices)
        with st.expander("Change how it is read", expanded=needs_controls):
            read_options.show_controls(attempt, preview, "pending")
    _scroll_to_question(error)


def _proposes_roles(question: UnclearError) -> bool:
    """Return whether the reader asks which column has a role, and proposes columns itself."""
    return question.option in ROLES and bool(question.proposal)


def _answers(question: UnclearError) -> list[tuple[str, dict[str, str], bool]]:
    """Return the caption and the options of each answer, and whether it is a proposed one.

    Proposed columns get a single answer, since the controls below the preview offer all others.
    """
    if _proposes_roles(question):
        return [("Read it this way", question.proposal, True)]
    answers = []
    for value, caption in question.choices.items():
        options = {str(question.option): value}
        is_proposed = not question.proposal or options == question.proposal
        answers.append((caption, options, is_proposed))
    return answers


def _show_answers(attempt: Attempt, question: UnclearError) -> None:
    """Show a button for each answer to the reader's question, and one that discards the files.

    A file without users can also become the visitor's own ratings for the earlier data, or add to
    its details.
    """
    has_earlier_data = _has_earlier_data()
    lacks_users = isinstance(question, NoUsersError)
    may_import = lacks_users and question.option not in ROLES and has_earlier_data
    shown = sources.files().loaded_attempt(DATA.text)
    with st.container(horizontal=True):
        for caption, options, is_proposed in _answers(question):
            st.button(
                for_markdown(caption),
                key=f"answer {options[str(question.option)]}",
                type="primary" if is_proposed else "secondary",
                on_click=partial(sources.step, uploads.answered, attempt, options),
            )
        if lacks_users and shown and not shown.shares_a_file_with(attempt):
            add = partial(sources.step, uploads.with_files, shown, (*shown.files, *attempt.files))
            st.button("Add it to the loaded data as details", on_click=add)
        if may_import and st.button("Use them as your own ratings", type="primary"):
            _import_as_profile(attempt)
        st.button("Discard this file", on_click=_discard)
    if has_earlier_data:
        st.caption("This file is not loaded. The page below shows the earlier data.")


def _scroll_to_question(error: InputError) -> None:
    """Have the browser scroll to the box that shows an error, once for each new error.

    The browser runs a script again only if its text has changed, so the text has the error's id.
    """
    scroll = "document.querySelector('.st-key-question')?.scrollIntoView({block: 'center'})"
    st.html(f"<script>{scroll} // {id(error)}</script>", unsafe_allow_javascript=True)


def _import_as_profile(attempt: Attempt) -> None:
    """Add the ratings in an attempt's upload to the visitor's own, and open Recommend."""
    try:
        own = own_ratings.for_data(*sources.current())
        profile.import_file(own, attempt.uploads)
    except InputError as error:
        notices.post(str(error))
        return
    sources.discard()
    WHOM.set("me")
    navigation.go_to("recommend")
