"""What a browser needs to draw a figure: the figure as JSON, Plotly's script, and `chart.js`."""

from html import escape
from pathlib import Path

import plotly

from cfcore.reporting.charts.figures import Figure

PLOTLY_FILE = Path(plotly.__file__).parent / "package_data" / "plotly.min.js"
PLOTLY_VERSION: str = plotly.__version__
# The JavaScript that defines the class `Chart`.
CHART_SCRIPT = (Path(__file__).parent / "chart.js").read_text("utf-8")

_DRAW_EMBEDDED_FIGURES = """
for (const frame of document.querySelectorAll(".plot")) {
  const json = frame.querySelector("script").textContent;
  const chart = new Chart(Plotly, frame.dataset.name);
  chart.attachTo(frame);
  chart.show(json);
}
"""


def as_json(figure: Figure) -> str:
    """Return a figure as JSON, with arrays as lists and NaN as null.

    Every "<" is written as an escape, so no name in the figure can end an HTML script element.
    """
    text: str = plotly.io.json.to_json_plotly(figure, engine="json")
    return text


def as_html(figure: Figure, name: str) -> str:
    """Return HTML that holds a figure for `scripts` to draw. `name` names its downloads."""
    return (
        f'<div class="plot" data-name="{escape(name)}">'
        f'<script type="application/json">{as_json(figure)}</script>'
        "<noscript>This chart needs JavaScript.</noscript></div>"
    )


def scripts() -> str:
    """Return HTML, with all of Plotly in it, that draws the figures which stand before it."""
    library = PLOTLY_FILE.read_text("utf-8")
    return f"<script>{library}</script><script>{CHART_SCRIPT}{_DRAW_EMBEDDED_FIGURES}</script>"
