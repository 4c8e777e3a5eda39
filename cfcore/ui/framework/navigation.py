"""The pages, and the links that lead from one view to another with the visitor's choices kept."""

import json
from html import escape
from pathlib import Path
from urllib.parse import urlencode

import streamlit as st

from cfcore.runtime.paths import APP_FOLDER
from cfcore.ui.framework import state

_ICONS = {
    "data": "table_chart",
    "explore": "explore",
    "neighbors": "hub",
    "predict": "waterfall_chart",
    "recommend": "recommend",
    "evaluate": "monitoring",
    "tune": "tune",
    "learn": "school",
}
_SCRIPT = (Path(__file__).parent / "links.js").read_text("utf-8")


def _page(name: str, is_home: bool = False) -> st.Page:
    path, icon = APP_FOLDER / "pages" / f"{name}.py", f":material/{_ICONS[name]}:"
    return st.Page(
        path, title=name.title(), icon=icon, url_path="home" if is_home else name, default=is_home
    )


def current_page() -> st.Page:
    """The root address shows Data too. If it led on to another address, Back could never get past it."""
    return st.navigation([_page("data", is_home=True), *map(_page, _ICONS)], position="hidden")


def name_of(page: st.Page) -> str:
    return page.title.lower()


def _run_in_browser(code: str) -> None:
    st.html(f"<script>{code}</script>", unsafe_allow_javascript=True)


def links(current: st.Page) -> None:
    """The menu. Streamlit's own would drop the URL's choices, and so break the Back button and new tabs."""
    with st.container(horizontal=True, gap="xxsmall", key="navigation"):
        for name in _ICONS:
            st.page_link(
                current if name == name_of(current) else _page(name), query_params=state.link()
            )
        _run_in_browser(_SCRIPT)


def address(page: str, /, **changes: str | None) -> str:
    """Of a page with some choices changed, by their names in links. None is a choice's default."""
    kept = {name: text for name, text in (state.link() | changes).items() if text is not None}
    return f"{page}?{urlencode(kept)}"


def anchor(label: str, target: str) -> str:
    """A link as HTML. `label` may be users' text."""
    return f'<a class="lead" href="{escape(target)}">{escape(label)}</a>'


def link(page: str, label: str, /, **changes: str | None) -> None:
    st.html(f'<div class="next">{anchor(label, address(page, **changes))}</div>', width="content")


def go_to(page: str, /, **changes: str | None) -> None:
    """Follow a link on the visitor's behalf, as one step of the browser's history."""
    _run_in_browser(f"followLink({json.dumps(address(page, **changes))})")
