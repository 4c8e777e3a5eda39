"""The pages, and links between them that carry the visitor's choices along."""

import streamlit as st

from cfcore.runtime.paths import APP_FOLDER
from cfcore.ui import state

_ICONS = {
    "data": "table_chart",
    "neighbors": "hub",
    "predict": "waterfall_chart",
    "recommend": "recommend",
    "evaluate": "monitoring",
    "tune": "tune",
    "learn": "school",
}


def _page(name: str) -> st.Page:
    return st.Page(
        APP_FOLDER / "pages" / f"{name}.py", title=name.title(), icon=f":material/{_ICONS[name]}:", url_path=name
    )


def current_page() -> st.Page:
    """Streamlit's default page has no path of its own, so ours is blank, and the shell leads on from it."""
    home = st.Page(lambda: None, title="CF Lab", url_path="home", default=True)
    return st.navigation([home, *map(_page, _ICONS)], position="hidden")


def links() -> None:
    """Streamlit's own menu would drop the URL's choices, and so break the Back button and new tabs."""
    with st.container(horizontal=True, gap="xsmall", key="navigation"):
        for name in _ICONS:
            link(name)


def link(name: str, label: str | None = None, **changes: str) -> None:
    st.page_link(_page(name), label=label, query_params=state.link() | changes)


def go_to(name: str) -> None:
    st.switch_page(_page(name), query_params=state.link())
