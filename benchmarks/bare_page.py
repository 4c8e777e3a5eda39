"""The baseline of `browser.py`: a Streamlit page that only redraws one Plotly chart.

It has one control of each kind that is timed, and a change to any of them changes the chart.
"""

import streamlit as st
from plotly import graph_objects

OPTIONS = range(40)
POINT_COUNT = 20
PERIOD = 7  # The chart is a sawtooth with this period, which the controls shift.

shift = st.selectbox("Drop-down", OPTIONS, key="dropdown")
shift += st.select_slider("Slider", OPTIONS, len(OPTIONS) // 2, key="slider")
shift += st.segmented_control("Switch", [0, 100], default=0, key="switch") or 0
heights = [(shift + x) % PERIOD for x in range(POINT_COUNT)]
st.plotly_chart(graph_objects.Figure({"type": "scatter", "y": heights}), key="chart")
