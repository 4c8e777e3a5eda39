"""The pictures show their numbers where the axes say, and are well-formed whatever the names."""

from xml.etree import ElementTree

import numpy as np
import pytest

from cfcore.reporting.charts.lines import Line, Panel, line_chart
from cfcore.reporting.charts.style import Look
from tests.helpers import panels_of

LOOK = Look("#000000", "solid", "circle")


def read_off(svg):
    """The first line's points, by interpolating between the first panel's tick labels."""
    labels = (
        ElementTree.fromstring(svg).find(".//*[@class='panel']").findall(".//*[@font-size='12']")
    )
    (line, *_), axes = panels_of(svg)[0].values(), []
    pixels = np.array([point.split(",") for point in line["points"].split()], float).T
    for name, anchor, shift, along in ("x", "middle", 0, pixels[0]), ("y", "end", 4, pixels[1]):
        ticks = [
            (float(each.get(name)) - shift, float(each.text))
            for each in labels
            if each.get("text-anchor") == anchor
        ]
        axes.append(np.polyval(np.polyfit(*zip(*ticks, strict=True), 1), along))
    return axes


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("own_scales", [True, False])
def test_a_line_can_be_read_off_its_axes(seed, own_scales):
    random = np.random.default_rng(seed)
    x, size = np.arange(1, random.integers(3, 200)), 10 ** random.uniform(-4, 1)
    panels = [
        Panel("", "N", [Line("a", LOOK, x, size * random.random(len(x)), "")]) for _ in range(3)
    ]
    across, up = read_off(line_chart("", "", panels, own_scales))
    np.testing.assert_allclose(across, x, atol=len(x) / 1000)
    np.testing.assert_allclose(up, panels[0].lines[0].y, atol=size / 500)


@pytest.mark.parametrize("y", [[0.0], [0.5], [0.0, 0.0]])
def test_flat_lines_and_empty_panels_are_drawn_and_names_stay_text(y):
    name = '<script>"{x}" & </svg>'
    line = Line(name, LOOK, np.arange(len(y)) + 1, np.array(y), "{x} and {y:.1f}")
    svg = line_chart(name, name, [Panel(name, name, [line]), Panel("", "N", [])], own_scales=True)
    assert [list(panel) for panel in panels_of(svg)] == [[name], []]
    assert f"{name}: 1 and {y[0]:.1f}" in ElementTree.fromstring(svg).itertext()
    assert "nan" not in svg
