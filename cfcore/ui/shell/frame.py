"""The frame around every page: the menu, the sidebar, the address, and errors as messages."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path

import streamlit as st

from cfcore import api
from cfcore.data.recipe import Loaded
from cfcore.errors import InputError
from cfcore.runtime.paths import PLUGINS_VARIABLE, paths_in
from cfcore.runtime.priority import serving_request
from cfcore.ui.common import sources
from cfcore.ui.common.lab import Lab
from cfcore.ui.data import reading
from cfcore.ui.framework import choices, jobs, navigation, notices, state, tabs, widgets
from cfcore.ui.shell import model_controls, ratings_backup, server, sidebar

_FOLDER = Path(__file__).parent
# Streamlit calls a page's script without arguments, so the frame hands the lab over in this.
_LAB: ContextVar[Lab | None] = ContextVar("lab")
# These pages bring their own data, so no data or model is loaded for them or shown in the sidebar.
_SELF_CONTAINED_PAGES = ("learn",)


def current_lab() -> Lab:
    """Return the data and the model that the frame has loaded for the running page's script."""
    lab = _LAB.get()
    assert lab is not None, "A self-contained page has no lab."
    return lab


def run() -> None:
    """Draw the frame, and inside it the page that the address names."""
    with serving_request():
        _draw()
    server.HAS_DRAWN_A_PAGE.set()
    jobs.follow()
    notices.clear_posted()


def _draw() -> None:
    """Draw the sidebar, the menu, the page and any messages, and bring the address up to date."""
    st.set_page_config("CF Lab", _FOLDER / "icon.svg", layout="wide")
    # The browser must learn its page before any component can ask for another run. A request that
    # names no page opens the home page.
    page = navigation.current_page()
    st.html(_FOLDER / "style.css")
    tabs.recognize_tab()
    ratings_backup.exchange()
    jobs.begin_run()
    state.read_url()

    menu_place = st.container(horizontal=True, vertical_alignment="center", key="top bar")
    message_place = st.container()
    st.sidebar.header("CF Lab", anchor=False)
    page_name = navigation.name_of(page)
    is_self_contained = page_name in _SELF_CONTAINED_PAGES
    lab = None
    with st.container(), _errors_as_messages():
        if not is_self_contained:
            lab = _load_from_sidebar(page_name)
    with menu_place:
        navigation.menu(page)
        is_presenting = widgets.toggle(choices.PRESENT)
    if is_presenting:
        st.html(_FOLDER / "present.css")
    if lab or is_self_contained:
        state.write_url()
        notices.reserve_finding_place()
        _run_page(page, lab)

    with message_place:
        for message in state.drop_unusable():
            notices.post(message)
        notices.show_posted()
    state.write_url()


def _run_page(page: st.Page, lab: Lab | None) -> None:
    """Run a page's script, during which `current_lab` returns `lab`."""
    earlier = _LAB.set(lab)
    try:
        with _errors_as_messages():
            page.run()
    finally:
        _LAB.reset(earlier)


@contextmanager
def _errors_as_messages() -> Iterator[None]:
    """End the block quietly if it halts, and with a message on the page if its input is bad."""
    try:
        yield
    except InputError as error:
        notices.error(error)
    except jobs.HaltedError:
        pass


def _load_from_sidebar(page_name: str) -> Lab:
    """Draw the sidebar, and load the data and the model that it names."""
    for file in paths_in(PLUGINS_VARIABLE):
        api.load_plugin(file)
    data_place = st.sidebar.container()
    with st.container():
        reading.read_pending_files()
    with data_place:
        sidebar.data_section(is_data_page=page_name == "data")
    sources.link_digest()
    unfiltered, attempt = sources.current()
    with data_place:
        filters = sidebar.filter_section(unfiltered.data)
    recipe = replace(unfiltered.recipe, filters=filters) if unfiltered.recipe else None
    loaded = jobs.result("filters", Loaded, unfiltered.data, filters, unfiltered.reading, recipe)
    with st.sidebar:
        model, auto_values = model_controls.show(loaded, page_name)
    return Lab(loaded, model, attempt, auto_values)
