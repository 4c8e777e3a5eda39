"""Plotly charts on a page, redrawn in place so that a tweak is quick and keeps the zoom.

`st.plotly_chart` makes its chart anew whenever the figure changes. This component hands each new
figure to `Plotly.react`, with the copy of Plotly that the Python package ships.
"""

from pathlib import Path

import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route

from cfcore.reporting.charts import embedding
from cfcore.reporting.charts.figures import Figure

# It defines the function `drawInto`, for any component that draws a figure.
DRAWING_SCRIPT = embedding.CHART_SCRIPT + (Path(__file__).parent / "plot.js").read_text("utf-8")
_SCRIPT = f"""{DRAWING_SCRIPT}
export default ({{parentElement, data}}) => {{
    drawInto(parentElement.querySelector(".plot"), data)
}}"""
# The name has the version in it, so a browser may keep the file for good.
PLOTLY_ADDRESS = f"plotly-{embedding.PLOTLY_VERSION}.min.js"
_KEEP_FOR_A_YEAR = "public, max-age=31536000, immutable"


def show(figure: Figure, name: str) -> None:
    """Draw a figure at the width of its container.

    `name` tells the charts of the dashboard apart, and names the files that this one is saved as.
    """
    component = st.components.v2.component(
        "plot", html='<div class="plot"></div>', js=_SCRIPT, isolate_styles=False
    )
    data = {
        "name": name,
        "json": embedding.as_json(figure),
        "height": figure["layout"]["height"],
        "plotlyAddress": PLOTLY_ADDRESS,
    }
    component(key=f"chart {name}", data=data)


async def _send_plotly(request: Request) -> FileResponse:
    """Answer a request with Plotly's script."""
    headers = {"Cache-Control": _KEEP_FOR_A_YEAR}
    return FileResponse(embedding.PLOTLY_FILE, headers=headers, media_type="text/javascript")


# The routes that the server needs for `show`. Streamlit does not put them under its
# `server.baseUrlPath`, so the script is also served below any path.
ROUTES = [
    Route(f"/{PLOTLY_ADDRESS}", _send_plotly),
    Route(f"/{{base_path:path}}/{PLOTLY_ADDRESS}", _send_plotly),
]
