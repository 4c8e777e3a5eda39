"""Plotly figures. They know nothing of Streamlit, so the report draws the same ones."""
