"""Stands in for `app.py`, since `AppTest` runs a script and cannot run an `st.App`."""

from cfcore.ui.shell import frame

frame.run()
