"""The pages' Plotly figures and scenes. They make no Streamlit calls."""
