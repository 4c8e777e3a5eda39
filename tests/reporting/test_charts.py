"""The figures hold the evaluation's numbers as plain JSON, and names in them stay text."""

import json
import re
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.evaluation.intervals import Estimate
from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.reporting.charts import curves, embedding
from cfcore.reporting.charts.dots import Dot, DotRow, dot_chart
from tests.made_up import star_ratings

RECALL = RECALLS["full"]
AWKWARD = '</script><b>"%{y}" & $x$'


def lines_by_panel(figure):
    """For each panel that has any, its lines by name. Bands have no name."""
    panels = {}
    for trace in figure["data"]:
        if "name" in trace:
            panels.setdefault(trace["xaxis"], {})[unescape(trace["name"])] = trace
    return list(panels.values())


def with_outside_lists(name):
    """An evaluation of EASE, and of lists of five items under this name."""
    loaded = api.load(star_ratings())
    lists = pd.concat(api.recommend_all(api.load(api.split(loaded)[0]), "toppop", n=5))
    return api.evaluate(loaded, "ease", lists={name: lists})


@pytest.fixture(scope="module")
def results():
    return api.evaluate(api.load(star_ratings()), ["toppop", "ease", "baseline"]).results


def test_each_panel_has_every_models_curve_and_band(results):
    figure = curves.against_n(results, RECALL, "case", bands=True)
    assert json.loads(json.dumps(figure, allow_nan=False)) == figure
    assert figure["layout"]["title"]["text"].startswith("Full protocol")
    bands = iter(trace for trace in figure["data"] if "fill" in trace)
    for segment, lines in zip(("all", "head", "tail"), lines_by_panel(figure), strict=True):
        for result in results:
            curve = RECALL.curve(result, segment)
            line = lines[result.spec.method.title]
            assert (line["x"], line["y"]) == (list(range(1, 21)), curve.values.tolist())
            band = next(bands)
            assert band["y"] == [*curve.low, *curve.high[::-1]]
            assert (band["legendgroup"], band["xaxis"]) == (line["legendgroup"], line["xaxis"])
    in_legend = [trace["name"] for trace in figure["data"] if trace["showlegend"]]
    assert in_legend == [result.spec.method.title for result in results]


def test_case_precision_is_recall_over_n(results):
    tail = lines_by_panel(curves.precision_against_recall(results, "full", "case"))[2]["TopPop"]
    recalls = RECALL.values(results[0], "tail")
    assert tail["x"] == recalls.tolist()
    assert tail["y"] == (recalls / np.arange(1, 21)).tolist()


def test_models_without_an_rmse_have_a_panel_of_their_own(results):
    figure = curves.error_against_recall(results, "full", 10)
    predictors, rankers = lines_by_panel(figure)
    assert (len(predictors), len(rankers)) == (1, 2)
    assert rankers["TopPop"]["y"] == [RECALL.value(results[0], "all", 10)]
    assert figure["layout"]["yaxis2"]["matches"] == "y"


def test_a_tweak_keeps_the_zooms_subject_and_another_metric_does_not(results):
    def subject(results, metric):
        return curves.against_n(results, metric, "case")["layout"]["uirevision"]

    assert subject(results, RECALL) == subject(results[:2], RECALL)
    assert subject(results, RECALL) != subject(results, RECALLS["sampled"])


def test_the_previous_curve_is_faint_and_has_no_band(results):
    previous = replace(results[1], spec=results[2].spec)
    emphasis = curves.Emphasis(current=results[1], previous=previous)
    figure = curves.against_n(results[:2], RECALL, "case", emphasis, bands=True)
    other, before, current = lines_by_panel(figure)[0].values()
    assert before["name"] == f"Before: {results[2].spec.title}"
    assert before["opacity"] < current.get("opacity", 1)
    assert current["line"]["width"] > other["line"]["width"]
    assert sum("fill" in trace for trace in figure["data"]) == 2 * 3


def test_single_points_are_markers_and_panels_without_cases_have_no_scale():
    evaluation = api.evaluate(api.load(star_ratings()), "ease", max_n=1, head_share=0)
    figure = curves.against_n(evaluation.results, RECALL, "case")
    assert [trace["mode"] for trace in figure["data"]] == ["markers", "markers"]
    assert figure["layout"]["yaxis2"]["visible"] is False
    assert "Short head · 0 cases" in figure["layout"]["annotations"][1]["text"]


def test_outside_lists_end_at_their_length_and_their_name_stays_text():
    evaluation = with_outside_lists(AWKWARD)
    figure = curves.against_n(evaluation.results, RECALL, "case", bands=True)
    line = lines_by_panel(figure)[0][AWKWARD]
    assert line["x"] == [1, 2, 3, 4, 5]
    assert not re.search(r"[<$]|%\{", line["name"])
    report = evaluation.report(n=5)
    assert report.count("</script>") == report.count("<script") == 4


def test_json_for_a_page_cannot_end_its_script_and_has_no_nan():
    text = embedding.as_json({"data": [{"name": "</script><!--", "y": np.array([1, np.nan])}]})
    assert "<" not in text
    assert json.loads(text) == {"data": [{"name": "</script><!--", "y": [1, None]}]}


@pytest.mark.parametrize("seed", range(20))
def test_a_dot_can_be_read_off_its_axis(seed):
    random = np.random.default_rng(seed)
    size = 10 ** random.uniform(-4, 1)
    values = size * random.random(5)
    dots = [Dot(Estimate(value, np.nan, np.nan)) for value in values]
    rows = [DotRow(AWKWARD, "", "#000000", [dot]) for dot in dots]
    svg = ElementTree.fromstring(dot_chart(AWKWARD, [AWKWARD], rows, from_zero=True))
    ticks = svg.findall("*[@text-anchor='middle']")
    scale = np.polyfit([float(t.get("x")) for t in ticks], [float(t.text) for t in ticks], 1)
    pixels = [float(circle.get("cx")) for circle in svg.findall("{*}circle")]
    np.testing.assert_allclose(np.polyval(scale, pixels), values, atol=size / 500)
    assert AWKWARD in svg.itertext()
