"""The frame around every page: navigation, the sidebar, the URL, and errors as messages."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import cast

import streamlit as st

from cfcore import api
from cfcore.data.recipe import Loaded
from cfcore.errors import InputError
from cfcore.runtime.paths import PLUGINS_VARIABLE, paths_in
from cfcore.ui.common import sources
from cfcore.ui.common.lab import Lab
from cfcore.ui.data import reading
from cfcore.ui.framework import jobs, navigation, notices, state, workspace
from cfcore.ui.shell import ratings_backup, sidebar
from cfcore.workflows.warm_up import warm_up

_HANDED_OVER = "lab"
_FOLDER = Path(__file__).parent


def enter() -> Lab:
    """A page's first line. A fresh server runs a linked page without `app.py`, so the shell may start here."""
    lab = st.session_state.pop(_HANDED_OVER, None)
    if lab is None:
        run()
        st.stop()
    return cast(Lab, lab)


def run() -> None:
    st.set_page_config("CF Lab", _FOLDER / "icon.svg", layout="wide")
    st.html(_FOLDER / "style.css")
    workspace.recognize_tab()
    ratings_backup.exchange()
    jobs.begin_run()
    page = navigation.current_page()
    state.read_url()
    links, messages = st.container(), st.container()
    lab = None
    with _errors_as_messages():
        for file in paths_in(PLUGINS_VARIABLE):
            api.load_plugin(file)
        lab = _load(navigation.name_of(page))
    with links:
        navigation.links(page)
    if lab:
        state.write_url()
        st.session_state[_HANDED_OVER] = lab
        with _errors_as_messages():
            page.run()
    with messages:
        for message in state.drop_unusable():
            notices.post(message)
        notices.show_posted()
    state.write_url()
    _warm_up_once()
    jobs.follow()
    notices.clear_posted()


@contextmanager
def _errors_as_messages() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        notices.error(error)
    except jobs.HaltedError:
        pass


def _load(page: str) -> Lab:
    data_place = st.sidebar.container()
    with st.container():
        reading.pending()
    with data_place:
        st.header("CF Lab", anchor=False)
        sidebar.data_section(is_data_page=page == "data")
    read, attempt = sources.current()
    with data_place:
        filters = sidebar.filter_section(read.data)
    loaded = jobs.result(
        "filters",
        Loaded,
        read.data,
        filters,
        read.reading,
        read.recipe and replace(read.recipe, filters=filters),
    )
    with st.sidebar:
        return Lab(loaded, sidebar.model_section(loaded.data, is_shown=page != "learn"), attempt)


@cache
def _warm_up_once() -> None:
    """After the first page is drawn, since the compiler would slow that down."""
    threading.Thread(target=warm_up, daemon=True).start()
