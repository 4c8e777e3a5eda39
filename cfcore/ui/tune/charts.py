"""Charts of a search and of the trade-off between head and tail. Both show validation data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cfcore.evaluation.goal import Goal, Trial, best_tradeoffs
from cfcore.evaluation.rules import SEGMENTS
from cfcore.reporting.charts.figures import Figure, Trace, axis, figure, label, line
from cfcore.reporting.charts.style import GREEN, GREY, TAIL, Look, looks
from cfcore.workflows.tune import frontier_grid

GOAL_LOOK = Look(GREEN, "solid", "star")
_TRIAL_LOOK = Look(TAIL, "solid", "circle")
# The sizes of markers, in pixels. A model's first trial is the one without a penalty.
_FIRST_MARKER_SIZE = 13
_MARKER_SIZE = 7
_RING = {"symbol": "circle-open", "size": 19, "color": GREY, "line": {"width": 2}}


def search_progress(trials: Sequence[Trial], goal: Goal) -> Figure:
    """Return a chart with a point for each trial of a search, and a line for the best so far."""
    numbers = np.arange(1, len(trials) + 1)
    values = np.array([trial.value for trial in trials], float)
    # Both functions pass over the NaN of a trial that could not run.
    better_of = np.fmin if goal.measured.sign < 0 else np.fmax
    best_line = line("Best so far", GOAL_LOOK, numbers, better_of.accumulate(values), "%{y:.4f}")
    settings = [label(trial.spec.text, 300).replace(",", "<br>") for trial in trials]
    hover = "%{text}<br><b>%{y:.4f}</b>"
    points = line("Trial", _TRIAL_LOOK, numbers, values, hover, text=settings)
    points["mode"] = "markers"
    return figure(
        [best_line, points],
        axis("Trial", tickformat="d"),
        axis(goal.title),
        height=340,
        title="The search, on validation data",
        legend_rows=1,
    )


def frontier(trials: Sequence[Trial], goal: Goal) -> Figure:
    """Return a chart of head recall against tail recall, with rings on the best trade-offs.

    Each model is one line, through its trials under growing popularity penalties.
    """
    trials_by_model = _group_by_model(trials)
    model_looks = looks(model_trials[0].spec for model_trials in trials_by_model.values())
    traces = [
        _head_against_tail(model_trials, title, look)
        for (title, model_trials), look in zip(trials_by_model.items(), model_looks, strict=True)
    ]
    rings = _head_against_tail(best_tradeoffs(trials), "Best trade-offs", GOAL_LOOK)
    rings |= {"mode": "markers", "marker": _RING}
    return figure(
        [*traces, rings],
        axis(f"{SEGMENTS['head']} recall@{goal.n}", rangemode="tozero"),
        axis(f"{SEGMENTS['tail']} recall@{goal.n}", rangemode="tozero"),
        height=440,
        title=f"Head against tail on validation data, {goal.measured.protocol} protocol",
        showlegend=True,
        legend={"font": {"size": 13}},
    )


def _group_by_model(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    """Group the trials that differ only in their popularity penalty, under their model's title."""
    trials_by_model: dict[str, list[Trial]] = {}
    for trial in trials:
        unpenalized = replace(trial.spec.without(*frontier_grid(trial.spec)), auto=trial.spec.auto)
        trials_by_model.setdefault(unpenalized.title, []).append(trial)
    return trials_by_model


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
        text=[label(trial.spec.text, 200) for trial in trials],
        cliponaxis=False,
    )
    sizes = [_FIRST_MARKER_SIZE] + [_MARKER_SIZE] * (len(trials) - 1)
    trace["marker"] = {"symbol": look.symbol, "size": sizes, "opacity": 1}
    return trace
