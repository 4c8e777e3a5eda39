"""The dashboard's entry point, for `streamlit run app.py` and for `cfcore serve`."""

import streamlit as st

from cfcore.ui.framework import plot, preparation
from cfcore.ui.shell import frame, server


def draw_page() -> None:
    """Draw the page that the address names. Streamlit looks for its settings beside this file."""
    frame.run()


app = st.App(
    draw_page,
    lifespan=server.lifespan,
    routes=[*plot.ROUTES, *preparation.ROUTES],
    exception_handlers=server.EXCEPTION_HANDLERS,
)
