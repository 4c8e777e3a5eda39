"""Charts of a search and of the trade-off between head and tail. Both show validation data."""

from collections.abc import Mapping, Sequence

import numpy as np

from cfcore.evaluation.goal import Goal, Trial, best_tradeoffs
from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.evaluation.rules import SEGMENTS
from cfcore.models.registry import ModelSpec
from cfcore.reporting.charts.figures import Figure, Trace, axis, count_axis, figure, label, line
from cfcore.reporting.charts.style import GREEN, GREY, TAIL, Look, looks
from cfcore.reporting.names import model_names, settings_in_words
from cfcore.text import capitalized
from cfcore.ui.tune import goals
from cfcore.ui.tune.trials import varied_settings
from cfcore.workflows.tune import frontier_grid

GOAL_LOOK = Look(GREEN, "solid", "star")
_TRIAL_LOOK = Look(TAIL, "solid", "circle")
# The sizes of markers, in pixels. A model's first trial is the one without a penalty.
_FIRST_MARKER_SIZE = 13
_MARKER_SIZE = 7
_RING = {"symbol": "circle-open", "size": 19, "color": GREY, "line": {"width": 2}}
# With this many pixels, a chart fits under the controls in a window of 720, even for a talk.
CHART_HEIGHT = 325
# A trial's settings are cut to this many characters in its tooltip.
_LONGEST_SETTINGS = 300
# On a phone, the legend of the chart of head against tail takes several rows.
_NARROW_FRONTIER_HEIGHT = 480


def recall_title(goal: Goal) -> str:
    """Return the name of the recall that goes with a goal, such as "Sampled recall@10"."""
    return capitalized(RECALLS[goal.measured.protocol].label(goal.n))


def search_progress(trials: Sequence[Trial], goal: Goal) -> Figure:
    """Return a chart with a point for each trial of a search, and a line for the best so far."""
    numbers = np.arange(1, len(trials) + 1)
    values = np.array([trial.value for trial in trials], float)
    # Both functions pass over the NaN of a trial that could not run.
    better_of = np.fmin if goal.measured.sign < 0 else np.fmax
    best_line = line("Best so far", GOAL_LOOK, numbers, better_of.accumulate(values), "%{y:.4f}")
    labels = [label(text, _LONGEST_SETTINGS) for text in varied_settings(trials)]
    settings = [text.replace(", ", "<br>") for text in labels]
    hover = "%{text}<br><b>%{y:.4f}</b>"
    points = line("Trial", _TRIAL_LOOK, numbers, values, hover, text=settings)
    points["mode"] = "markers"
    return figure(
        [best_line, points],
        count_axis("Trial", len(trials)),
        axis(capitalized(goals.in_words(goal))),
        height=CHART_HEIGHT,
        title="Trials on validation data",
        legend_rows=1,
    )


def frontier(trials_by_model: Mapping[ModelSpec, Sequence[Trial]], goal: Goal) -> Figure:
    """Return a chart of head recall against tail recall, with rings on the best trade-offs.

    Each model is one line, through its trials under growing popularity penalties.
    """
    specs = list(trials_by_model)
    traces = [
        _head_against_tail(trials_by_model[spec], name, look)
        for spec, name, look in zip(specs, model_names(specs), looks(specs), strict=True)
    ]
    all_trials = [trial for trials in trials_by_model.values() for trial in trials]
    rings = _head_against_tail(best_tradeoffs(all_trials), "Best trade-offs", GOAL_LOOK)
    # The point inside a ring has the tooltip, which names its model.
    rings |= {"mode": "markers", "marker": _RING, "hoverinfo": "skip", "hovertemplate": None}
    chart = figure(
        [*traces, rings],
        axis(f"{SEGMENTS['head']} recall", rangemode="tozero"),
        axis(f"{SEGMENTS['tail']} recall", rangemode="tozero"),
        height=CHART_HEIGHT,
        title=f"{recall_title(goal)} on validation data",
        legend_rows=1,
    )
    return chart | {"narrow": {"height": _NARROW_FRONTIER_HEIGHT}}


def _head_against_tail(trials: Sequence[Trial], name: str, look: Look) -> Trace:
    """Return a line through each trial's head recall (x) and tail recall (y).

    The first trial gets a larger marker than the others.
    """
    trace = line(
        name,
        look,
        [trial.recall["head"] for trial in trials],
        [trial.recall["tail"] for trial in trials],
        "%{text}<br>head %{x:.3f}, tail %{y:.3f}",
        markers=True,
        text=[label(settings_in_words(trial.spec, frontier_grid(trial.spec))) for trial in trials],
        cliponaxis=False,
    )
    sizes = [_FIRST_MARKER_SIZE] + [_MARKER_SIZE] * (len(trials) - 1)
    trace["marker"] = {"symbol": look.symbol, "size": sizes, "opacity": 1}
    return trace
