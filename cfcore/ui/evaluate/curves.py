"""The charts on Evaluate that compare the models."""

from dataclasses import replace

import streamlit as st

from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.models.registry import ModelSpec
from cfcore.reporting import observations
from cfcore.reporting.charts import curves as charts
from cfcore.reporting.charts.cuts import over_the_cuts
from cfcore.text import capitalized
from cfcore.ui.framework import changes, choices, notices, plot, widgets
from cfcore.ui.framework.internals import Container
from cfcore.workflows.evaluate import Evaluation, Standings


def emphasis_on(evaluation: Evaluation, model: ModelSpec) -> charts.Emphasis:
    """Return the result of the sidebar's `model`, with its result before it was last changed.

    The earlier result is left out if that model has a curve of its own.
    """
    matching = (result for result in evaluation.results if result.spec.settings == model.settings)
    current = next(matching, None)
    if current is None:
        return charts.Emphasis()
    earlier = changes.before("curves", evaluation.study.without_head, model, current)
    drawn_settings = [result.spec.settings for result in evaluation.results]
    if earlier is None or earlier.model.settings in drawn_settings:
        return charts.Emphasis(current)
    # The head's share may have changed since.
    return charts.Emphasis(current, replace(earlier.value, study=evaluation.study))


def show(
    evaluation: Evaluation,
    standings: Standings,
    emphasis: charts.Emphasis,
    options_place: Container,
) -> None:
    """Show tabs for the charts and the chosen chart. Its switches go into `options_place`."""
    results = evaluation.results
    protocol = standings.protocol
    noun = evaluation.setup.case_noun
    view = widgets.tabs(choices.PLOT, _views(standings))
    if view == "cuts":
        title = capitalized(standings.study.split.name)
        plot.show(over_the_cuts(results, standings.sliced_metric, standings.n, title), "curves")
        return
    if view == "rmse":
        plot.show(charts.error_against_recall(results, protocol, standings.n), "curves")
        lesson = observations.error_lesson(results, protocol, standings.n)
        notices.conclusion(lesson or observations.NO_PREDICTORS)
        return

    with options_place:
        own_scales = not widgets.toggle(choices.COMMON_SCALE)
    if view == "precision":
        figure = charts.precision_against_recall(results, protocol, noun, emphasis, own_scales)
        plot.show(figure, "curves")
        st.caption(observations.THE_TWO_PRECISIONS)
        return
    with options_place:
        bands = widgets.toggle(choices.BANDS, "yes" if standings.study.is_sample else None)
    metric = standings.sliced_metric if view == "metric" else RECALLS[protocol]
    plot.show(charts.against_n(results, metric, noun, emphasis, own_scales, bands), "curves")


def _views(standings: Standings) -> dict[str, str]:
    """Return {name in the URL: title} for each chart that suits the metric and the data."""
    views = {}
    if len(standings.study.split.cuts) > 1:
        views["cuts"] = "At each cut in time"
    metric = standings.sliced_metric
    if metric not in RECALLS.values():
        views["metric"] = f"{capitalized(metric.title)} against N"
    views["recall"] = "Recall against N"
    views["precision"] = "Case precision against recall"
    if not standings.study.split.data.implicit:
        views["rmse"] = "RMSE against recall"
    return views
