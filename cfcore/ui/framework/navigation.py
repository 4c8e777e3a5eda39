"""The pages, and the links that lead from one view to another with the visitor's choices kept."""

import json
from html import escape
from pathlib import Path
from urllib.parse import urlencode

import streamlit as st

from cfcore.runtime.paths import APP_FOLDER
from cfcore.ui.framework import state

# The pages in the order of the menu. The root address opens the first.
PAGES = (
    "playground",
    "learn",
    "data",
    "neighbors",
    "predict",
    "recommend",
    "explore",
    "evaluate",
    "tune",
)
_HOME_PAGE = PAGES[0]
_FOLDER = Path(__file__).parent
_SCRIPT = "".join((_FOLDER / name).read_text("utf-8") for name in ("history.js", "links.js"))


def _page(name: str, is_home: bool = False) -> st.Page:
    """Return the page that runs `pages/<name>.py`, at `/<name>` or else at the root address."""
    return st.Page(
        APP_FOLDER / "pages" / f"{name}.py",
        title=name.title(),
        url_path="home" if is_home else name,
        default=is_home,
    )


def current_page() -> st.Page:
    """Register all pages with Streamlit, and return the one that the address names.

    The home page is registered twice. If the root address redirected to it instead, Back could
    never get past the redirect.
    """
    pages = [_page(name) for name in PAGES]
    return st.navigation([_page(_HOME_PAGE, is_home=True), *pages], position="hidden")


def name_of(page: st.Page) -> str:
    """Return a page's name as it stands in addresses, such as "evaluate"."""
    return page.title.lower()


def _run_in_browser(code: str) -> None:
    """Have the browser run this JavaScript, which must not contain users' text unescaped."""
    st.html(f"<script>{code}</script>", unsafe_allow_javascript=True)


def menu(current: st.Page) -> None:
    """Show a link to each page in a row, and load the script that follows all other links.

    Streamlit's own menu would drop the choices from the address, which breaks Back and new tabs.
    """
    with st.container(horizontal=True, gap="xxsmall", key="navigation"):
        for name in PAGES:
            page = current if name == name_of(current) else _page(name)
            st.page_link(page, query_params=state.link())
        _run_in_browser(_SCRIPT)


def address(page: str, /, **changes: str | None) -> str:
    """Return the relative URL of a page, with the current query parameters and these `changes`.

    `changes` maps a parameter's name to its new value, or to None for its default.
    """
    choices = state.link() | changes
    query = {name: text for name, text in choices.items() if text is not None}
    return f"{page}?{urlencode(query)}"


def anchor(label: str, target: str) -> str:
    """Return the HTML of a link that `links.js` follows. `label` may be users' text."""
    return f'<a class="lead" href="{escape(target)}">{escape(label)}</a>'


def link(page: str, label: str, /, **changes: str | None) -> None:
    """Show a link to a page, with the current URL parameters and these `changes` to them."""
    html = anchor(label, address(page, **changes))
    st.html(f'<div class="next">{html}</div>', width="content")


def go_to(page: str, /, **changes: str | None) -> None:
    """Follow a link on the visitor's behalf, as one step of the browser's history."""
    _run_in_browser(f"followLink({json.dumps(address(page, **changes))})")


def redirect(page: str, /, **changes: str | None) -> None:
    """Open a page with these `changes` to the URL parameters, in place of the present view."""
    _run_in_browser(f"openInPlace({json.dumps(address(page, **changes))})")
