"""Streamlit imports this file once to start the server, and then runs it to draw each page."""

import streamlit as st

from cfcore.ui.framework import server
from cfcore.ui.shell import frame

if __name__ == "__main__":
    frame.run()
else:
    app = st.App(__file__, lifespan=server.lifespan)
