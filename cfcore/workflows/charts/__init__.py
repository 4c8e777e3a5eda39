"""The Plotly figures that both the report and the pages draw."""
