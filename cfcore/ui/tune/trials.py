"""What the ways to tune share: the names of trials, and the report on them and on the winner."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from cfcore.evaluation.goal import Goal, Trial
from cfcore.evaluation.rules import SEGMENTS
from cfcore.models.registry import ModelSpec
from cfcore.reporting.charts.cuts import over_the_cuts
from cfcore.reporting.names import differing_settings, name_with, settings_in_words
from cfcore.text import capitalized, for_markdown
from cfcore.ui.common import samples
from cfcore.ui.framework import choices, jobs, notices, plot, widgets
from cfcore.ui.tune import goals
from cfcore.workflows import tune
from cfcore.workflows.evaluate import Standings
from cfcore.workflows.rounds import Round
from cfcore.workflows.setup import Setup

# Under rolling cuts, a chart shows this many of a model's best trials at each cut.
_TRIALS_OVER_CUTS = 5


def tunable_labels(goal: Goal, spec: ModelSpec) -> dict[str, str]:
    """Return {name: shown label} for each of a model's parameters that can move the goal."""
    return {name: spec.param(name).label for name in goal.tunable(spec)}


def latest_round(
    setup: Setup, rounds: Sequence[Round[Trial]], has_ended: bool
) -> tuple[Setup, list[Trial]]:
    """Return the set-up and the trials of the last round, and show its sample size on the page.

    Each round tests a sample of users. Before the first one, the result is `setup` and no trials.
    """
    if not rounds:
        return setup, []
    latest = rounds[-1]
    with st.container():
        samples.show_sample_size(latest, has_ended)
    return latest.setup, latest.outcomes


def best_of(trials: Sequence[Trial], goal: Goal) -> Trial | None:
    """Return the trial that best meets the goal, or None if none has a figure for it."""
    return min((trial for trial in trials if trial.value is not None), key=goal.loss, default=None)


def varied_settings(trials: Sequence[Trial]) -> list[str]:
    """Return for each of one model's trials the settings that differ among them, in words."""
    names = differing_settings([trial.spec for trial in trials])
    return [settings_in_words(trial.spec, names) for trial in trials]


def show_problems(trials: Sequence[Trial]) -> None:
    """Show each distinct reason why some of the trials could not run."""
    problems = [trial.problem for trial in trials if trial.problem]
    for problem in dict.fromkeys(problems):
        notices.caption(f"Some settings could not run: {problem}")


def show_all_trials(trials: Sequence[Trial], goal: Goal) -> None:
    """Show an expander with each trial's settings, goal value and recalls."""
    rows = []
    for trial, settings in zip(trials, varied_settings(trials), strict=True):
        row = {"Settings": settings, capitalized(goals.in_words(goal)): trial.value}
        for segment, recall in trial.recall.items():
            row[f"Recall, {SEGMENTS[segment].lower()}"] = recall
        rows.append(row)
    with widgets.secondary("trials"), st.expander("All trials"):
        widgets.table(pd.DataFrame(rows), digits=4)


def show_winner(
    setup: Setup, goal: Goal, trials: Sequence[Trial], sidebar_model: ModelSpec
) -> None:
    """Test the best of the trials and show how it did, beside a button that adopts its settings."""
    tuning = jobs.result("winner", tune.conclude, setup, goal, trials)
    winner = tuning.best.spec.shortened()
    name = name_with(tuning.best.spec, differing_settings([trial.spec for trial in trials]))
    with st.container(horizontal=True, vertical_alignment="center"):
        winner_button(winner, sidebar_model, partial(choices.MODEL.set, winner.text))
        st.caption(
            for_markdown(_describe_test(name, tuning, setup.study.is_sample)),
            help="The settings are chosen on validation data, which is cut from the training "
            "data. Only the winner is measured on the test data.",
        )
    finished = [trial for trial in trials if trial.value is not None]
    best_trials = sorted(finished, key=goal.loss)[:_TRIALS_OVER_CUTS]
    show_cuts(setup, goal, [trial.spec for trial in best_trials])


def show_cuts(setup: Setup, goal: Goal, specs: Sequence[ModelSpec]) -> None:
    """Under rolling cuts, show how some tried models do at each cut of the validation data."""
    if len(setup.study.split.cuts) < 2 or not specs:
        return
    results = jobs.result("cuts", tune.on_validation, setup, goal, specs)
    metric = Standings(results, goal.measured, goal.n).sliced_metric
    plot.show(over_the_cuts(results, metric, goal.n, "The best trials, on validation data"), "cuts")


def winner_button(winner: ModelSpec, sidebar_model: ModelSpec, adopt: Callable[[], None]) -> None:
    """Show the button that calls `adopt`, which is to make `winner` the sidebar's model."""
    is_in_use = winner.settings == sidebar_model.settings
    st.button(
        "The winner is in use" if is_in_use else "Use the winner",
        type="primary",
        disabled=is_in_use,
        on_click=adopt,
        help="The winner becomes the sidebar's model, for every page.",
    )


def _describe_test(name: str, tuning: tune.Tuning, is_sample: bool) -> str:
    """Return the test figure of the winner, which is called `name`, and the reasons to doubt it."""
    figure = "no figure" if tuning.test.value is None else f"{tuning.test.value:.3f}"
    sentences = [f"{name} gets {figure} in the test on {tuning.split}.", *tuning.notes]
    if is_sample:
        sentences.append("More users could still change this choice.")
    return " ".join(sentences)
