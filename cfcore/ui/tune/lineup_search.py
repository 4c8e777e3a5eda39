"""Tuning every model of the line-up on the same budget.

Nothing here meets the test split. That is left to Evaluate, to which the winners can be sent.
"""

from collections.abc import Mapping, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from cfcore.evaluation.goal import Goal, Trial
from cfcore.models.registry import ModelSpec
from cfcore.reporting.names import model_names, name_among
from cfcore.ui.common import lineup, setup
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, navigation, notices, widgets
from cfcore.ui.tune import goals, searches
from cfcore.ui.tune.trials import best_of, show_cuts, show_problems, varied_settings, winner_button
from cfcore.workflows import tune

_JOB_SLOT = "line-up search"


def show(lab: Lab) -> None:
    """Show the controls that start a search for each model of the line-up, and then the results.

    The settings that the line-up gives a model stay fixed. Those of the sidebar's model are only
    where its search starts.
    """
    goal = goals.chosen(lab.data)
    with widgets.toolbar():
        is_clicked = searches.start_button(_JOB_SLOT, "Tune them all")
        lineup.popover(lab)
        with searches.options_popover():
            budget = searches.choose_budget()
        goals.show_controls(lab.data, goal)
    test = setup.current(lab)
    specs = lineup.models(lab)
    if is_clicked:
        sidebar_spec = next(spec for spec in specs if spec.settings == lab.model.settings)
        arguments = specs, *budget, sidebar_spec
        request = searches.Request(
            tune.search_lineup_in_steps, arguments, specs, budget.trial_count
        )
        searches.start(_JOB_SLOT, test, goal, request)
    if progress := searches.follow(_JOB_SLOT, test, goal):
        _show_results(lab, goal, progress)
    else:
        _show_invitation(specs, budget)


def _show_invitation(specs: Sequence[ModelSpec], budget: searches.Budget) -> None:
    """Say what a search of these models would do."""
    notices.finding(
        f"For a fair comparison, tune each model of the line-up in {budget.trial_count} trials."
    )
    notices.caption(
        f"The models are {', '.join(model_names(specs))}. Settings that you gave a model under "
        "Line-up stay fixed. The sidebar's settings are only a starting point."
    )


def _show_results(lab: Lab, goal: Goal, progress: searches.Progress) -> None:
    """Show each model's best trial so far and, once the search is over, offer to use them."""
    specs = progress.search.specs
    trials_by_model = tune.by_model(progress.tried)
    # A step without a trial says that its model has had its whole budget.
    finished = [step.spec for step in progress.search.steps if step.trial is None]
    winners = {spec: min(trials_by_model[spec], key=goal.loss) for spec in finished}
    notices.finding(_headline(goal, winners, specs))
    if progress.has_ended:
        _warn_of_unfinished(winners, specs)
        _offer_winners(lab, goal, winners)
        tried_by_finished = [(spec, trial) for spec, trial in progress.tried if spec in finished]
        notices.notes(tune.notes_on_budgets(tried_by_finished, partial(name_among, shown=specs)))
        tuned = [trial.spec for trial in winners.values() if trial.value is not None]
        show_cuts(progress.sample, goal, tuned)
    if trials_by_model:
        widgets.table(_before_and_after(goal, trials_by_model, specs), rows=15)
        show_problems([trial for _, trial in progress.tried])


def _leader(goal: Goal, winners: Mapping[ModelSpec, Trial]) -> ModelSpec | None:
    """Return the model whose best trial is best of all, or None if none has a figure."""
    best = best_of(list(winners.values()), goal)
    return next((spec for spec, trial in winners.items() if trial is best), None)


def _headline(goal: Goal, winners: Mapping[ModelSpec, Trial], specs: Sequence[ModelSpec]) -> str:
    """Return a sentence that names the best of the fully searched models.

    `winners` maps each of those to its best trial, and `specs` has all models of the search.
    """
    leader = _leader(goal, winners)
    if leader is None:
        return "No model has been tuned yet."
    is_complete = len(winners) == len(specs)
    opening = "After tuning" if is_complete else f"With {len(winners)} of {len(specs)} models tuned"
    return (
        f"{opening}, {name_among(leader, specs)} leads: "
        f"{goals.in_words(goal)} is {winners[leader].value:.3f} on validation data."
    )


def _before_and_after(
    goal: Goal, trials_by_model: Mapping[ModelSpec, list[Trial]], specs: Sequence[ModelSpec]
) -> pd.DataFrame:
    """Return a table with the goal's value in each model's first trial and in its best one.

    The models are named so that they can be told from the others in `specs`.
    """
    rows = []
    for spec, trials in trials_by_model.items():
        best = min(trials, key=goal.loss)
        row = {
            "Model": name_among(spec, specs),
            "Trials": len(trials),
            "Before": trials[0].value,
            "After": best.value,
            "Best settings": varied_settings(trials)[trials.index(best)],
        }
        rows.append(row)
    return pd.DataFrame(rows).astype({"Before": float, "After": float})


def _warn_of_unfinished(winners: Mapping[ModelSpec, Trial], specs: Sequence[ModelSpec]) -> None:
    """Name those of a search's `specs` that are not among the fully searched `winners`."""
    if names := [name_among(spec, specs) for spec in specs if spec not in winners]:
        notices.warning(
            f"The search stopped before these were tuned: {', '.join(names)}. "
            "They are not sent to Evaluate."
        )


def _offer_winners(lab: Lab, goal: Goal, winners: Mapping[ModelSpec, Trial]) -> None:
    """Show a button that adopts the best model, and one that opens Evaluate with all of them.

    `winners` maps each fully searched model to its best trial. Either button makes their tuned
    versions the line-up.
    """
    leader = _leader(goal, winners)
    if leader is None:
        return
    tuned = {spec.settings: trial.spec.shortened() for spec, trial in winners.items()}
    tuned_specs = list(tuned.values())
    winner = tuned[leader.settings]
    with st.container(horizontal=True, gap="xsmall"):
        winner_button(winner, lab.model, partial(lineup.adopt, winner, tuned_specs))
        if st.button("Send the winners to Evaluate", icon=":material/arrow_forward:"):
            lineup.use(tuned_specs)
            # The sidebar's model is always compared too, so it must be one of the tuned ones.
            choices.MODEL.set(tuned.get(lab.model.settings, winner).text)
            navigation.go_to("evaluate")
