"""The dashboard. Only this package and `pages/` know Streamlit."""
