"""Streamlit imports this file once to start the server, and then runs it to draw each page."""

import streamlit as st

from cfcore.ui import server, shell

if __name__ == "__main__":
    shell.run()
else:
    app = st.App(__file__, lifespan=server.lifespan)
