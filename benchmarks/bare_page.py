"""The yardstick of `browser.py`: a Streamlit page that only redraws one Plotly chart."""

import streamlit as st
from plotly import graph_objects

number = st.selectbox("Drop-down", range(40), key="dropdown")
number += len(st.text_input("Search", key="typed search"))
number += st.select_slider("Slider", range(40), 20, key="slider")
number += st.segmented_control("Switch", [0, 100], default=0, key="switch") or 0
st.plotly_chart(
    graph_objects.Figure({"type": "scatter", "y": [(number + x) % 7 for x in range(20)]}),
    key="chart",
)
