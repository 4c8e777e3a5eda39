"""Tuning every model of a line-up on the same budget.

Nothing here meets the test split. That is left to Evaluate, to which the winners can be sent.
"""

from collections.abc import Mapping, Sequence

import pandas as pd
import streamlit as st

from cfcore.evaluation.goal import Goal, Trial
from cfcore.models.registry import ModelSpec
from cfcore.text import capitalized
from cfcore.ui.common import lineup
from cfcore.ui.framework import jobs, navigation, notices, widgets
from cfcore.ui.tune.trials import choose_budget, sample_for_search, show_problems, start_search
from cfcore.workflows import tune
from cfcore.workflows.setup import Setup

_JOB_SLOT = "line-up search"


def show(setup: Setup, goal: Goal, specs: Sequence[ModelSpec], sidebar_model: ModelSpec) -> None:
    """Show the controls that start a search for each of the models, and then the results.

    The settings that a model's SPEC gives stay fixed. Those of the sidebar's model, if it is among
    `specs`, are only where its search starts.
    """
    all_open = next((spec for spec in specs if spec.settings == sidebar_model.settings), None)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        trial_count, seconds = choose_budget()
        is_clicked = st.button(
            "Tune them all", type="primary", icon=":material/play_arrow:", disabled=not specs
        )
    request = (goal, specs, trial_count, seconds, all_open)
    if is_clicked:
        start_search(_JOB_SLOT, (setup, *request))
    if jobs.started(_JOB_SLOT, (setup, *request)) is None:
        titles = ", ".join(spec.title for spec in specs)
        notices.caption(
            f"Each gets this budget: {titles}. Settings in brackets stay as they are, "
            "except that the search of the sidebar's model only starts from its own."
        )
        return
    step_count = _count_steps(goal, specs, trial_count)
    sample = sample_for_search(setup, list(specs) * trial_count)
    steps, has_ended = jobs.stream(
        _JOB_SLOT, step_count, tune.search_lineup_in_steps, sample, *request
    )
    _show_results(goal, specs, steps, has_ended)


def _count_steps(goal: Goal, specs: Sequence[ModelSpec], trials_per_model: int) -> int:
    """Return how many steps the search of these models will report, for its progress bar.

    A model with nothing to tune is tried once. One more step marks the end of each model's search.
    """
    trial_count = sum(trials_per_model if goal.tunable(spec) else 1 for spec in specs)
    return trial_count + len(specs)


def _show_results(
    goal: Goal, specs: Sequence[ModelSpec], steps: Sequence[tune.LineupStep], has_ended: bool
) -> None:
    """Show each model's best trial so far and, once the search is over, offer to evaluate them."""
    tried = [(step.spec, step.trial) for step in steps if step.trial]
    trials_by_model = tune.by_model(tried)
    if has_ended:
        # A step without a trial says that its model has had its whole budget.
        finished = [step.spec for step in steps if step.trial is None]
        winners = {spec: min(trials_by_model[spec], key=goal.loss) for spec in finished}
        _offer_to_evaluate(winners, specs)
        tried_by_finished = [(spec, trial) for spec, trial in tried if spec in finished]
        for note in tune.notes_on_budgets(tried_by_finished):
            notices.caption(note)
    if tried:
        notices.caption(f"{capitalized(goal.title)} on validation data:")
        widgets.table(_before_and_after(goal, trials_by_model), rows=15)
        show_problems([trial for _, trial in tried])


def _before_and_after(goal: Goal, trials_by_model: Mapping[ModelSpec, list[Trial]]) -> pd.DataFrame:
    """Return a table with the goal's value in each model's first trial and in its best one."""
    rows = []
    for spec, trials in trials_by_model.items():
        best = min(trials, key=goal.loss)
        row = {
            "Model": spec.title,
            "Trials": len(trials),
            "Before": trials[0].value,
            "After": best.value,
            "Best settings": best.spec.details,
        }
        rows.append(row)
    return pd.DataFrame(rows).astype({"Before": float, "After": float})


def _offer_to_evaluate(winners: Mapping[ModelSpec, Trial], specs: Sequence[ModelSpec]) -> None:
    """Show a button that opens Evaluate with the best settings of each fully searched model.

    `winners` maps each such model to its best trial. A warning names those of the line-up's `specs`
    that have no winner.
    """
    unfinished_titles = [spec.title for spec in specs if spec not in winners]
    if unfinished_titles:
        notices.warning(
            "The search was stopped before these had their budget, so they are not sent: "
            f"{', '.join(unfinished_titles)}."
        )
    if not winners:
        return
    if st.button("Send the winners to Evaluate", type="primary", icon=":material/arrow_forward:"):
        lineup.use([trial.spec.shortened() for trial in winners.values()])
        navigation.go_to("evaluate")
