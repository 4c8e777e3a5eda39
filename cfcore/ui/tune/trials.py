"""What the ways to tune share: the budget, the sample of users, and the report on the trials."""

from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd
import streamlit as st

from cfcore.evaluation.goal import Goal, Trial
from cfcore.evaluation.rules import SEGMENTS
from cfcore.models.registry import ModelSpec
from cfcore.text import plural
from cfcore.ui.common import samples
from cfcore.ui.framework import choices, jobs, notices, widgets
from cfcore.workflows import tune
from cfcore.workflows.rounds import Round, largest_sample
from cfcore.workflows.setup import Setup

_SECONDS_PER_MINUTE = 60
_SAMPLE_SLOT = "searched sample"


class Budget(NamedTuple):
    """The number of trials and the seconds after which the search of one model ends."""

    trial_count: int
    seconds: int


def choose_budget() -> Budget:
    """Show the sliders for a search's trials and minutes, and return the chosen budget."""
    trial_count = int(widgets.slider(choices.TRIALS))
    minutes = int(widgets.slider(choices.MINUTES))
    return Budget(trial_count, _SECONDS_PER_MINUTE * minutes)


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


def start_search(slot: str, context: object, *arguments: object) -> None:
    """Start the search job named `slot` as `jobs.start` does, and approve timing its models.

    Those timing fits decide how many users the search tests.
    """
    jobs.approve(_SAMPLE_SLOT)
    jobs.start(slot, context, *arguments)


def sample_for_search(setup: Setup, specs: Sequence[ModelSpec]) -> Setup:
    """Return the set-up with as many users as a search has time for, and say if it is a sample.

    `specs` has a model once for each of its trials.
    """
    sample = jobs.result(_SAMPLE_SLOT, largest_sample, setup, specs)
    if sample.study.is_sample:
        size = plural(sample.study.user_count("all"), setup.loaded.words.user)
        notices.caption(f"Each trial tests a random {size}.")
    return sample


def show_problems(trials: Sequence[Trial]) -> None:
    """Show each distinct reason why some of the trials could not run."""
    problems = [trial.problem for trial in trials if trial.problem]
    for problem in dict.fromkeys(problems):
        notices.caption(f"Some settings could not run: {problem}")


def show_all_trials(trials: Sequence[Trial]) -> None:
    """Show why any trials failed, and an expander with each trial's goal value and recalls."""
    show_problems(trials)
    rows = []
    for trial in trials:
        recalls = {SEGMENTS[segment]: recall for segment, recall in trial.recall.items()}
        rows.append({"Model": trial.spec.title, "Goal": trial.value, **recalls})
    with st.expander("All trials"):
        widgets.table(pd.DataFrame(rows), digits=4)


def show_winner(
    setup: Setup, goal: Goal, trials: Sequence[Trial], sidebar_model: ModelSpec
) -> None:
    """Test the best of the trials and show how it did, beside a button that adopts its settings."""
    tuning = jobs.result("winner", tune.conclude, setup, goal, trials)
    winner = tuning.best.spec.shortened()
    is_adopted = winner.settings == sidebar_model.settings
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            notices.conclusion(f"Best of {len(trials)}: {tuning.best.spec.title}")
            notices.caption(_describe_winner(tuning, goal, setup.study.is_sample))
        st.button(
            "In the sidebar" if is_adopted else "Use in the sidebar",
            type="primary",
            disabled=is_adopted,
            on_click=choices.MODEL.set,
            args=(winner.text,),
        )


def _describe_winner(tuning: tune.Tuning, goal: Goal, is_sample: bool) -> str:
    """Return the winner's figures on validation and test data, and the reasons to doubt them."""
    test_value = "n/a" if tuning.test.value is None else f"{tuning.test.value:.3f}"
    figures = (
        f"Its {goal.title} is {tuning.best.value:.3f} on validation data, "
        f"and {test_value} in the test on {tuning.split}."
    )
    sentences = [figures, *tuning.notes]
    if is_sample:
        sentences.append("More users could still change this choice.")
    return " ".join(sentences)
