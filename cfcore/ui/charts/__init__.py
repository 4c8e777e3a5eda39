"""The pages' charts as data: Plotly figures, scenes and SVG. They draw nothing themselves."""
