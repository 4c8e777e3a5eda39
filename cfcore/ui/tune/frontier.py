"""The trade-off between recall on the head and on the tail, under popularity penalties."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from cfcore.evaluation.goal import Goal, Trial, best_tradeoffs
from cfcore.models.registry import ModelSpec
from cfcore.reporting.names import differing_settings, name_with
from cfcore.text import for_markdown
from cfcore.ui.common import lineup, setup
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import jobs, notices, plot, widgets
from cfcore.ui.tune import charts, goals
from cfcore.ui.tune.trials import latest_round, show_problems, winner_button
from cfcore.workflows import tune


def show(lab: Lab) -> None:
    """Try each model under several popularity penalties, and plot head against tail recall."""
    with widgets.toolbar():
        lineup.popover(lab)
        setup.popover(lab.data, "head_share")
        goal = goals.choose_recall(lab.data)
    test = setup.current(lab)
    # Each model is tried under all penalties, so its own makes no difference.
    specs = list(dict.fromkeys(map(_unpenalized, lineup.models(lab))))
    rounds, has_ended = jobs.stream(
        "frontier", jobs.UNCOUNTED, tune.frontier_rounds, test, goal, specs
    )
    _, trials = latest_round(test, rounds, has_ended)
    show_problems(trials)
    tradeoffs = best_tradeoffs(trials)
    notices.finding(_headline(tradeoffs, specs, has_ended))
    if not tradeoffs:
        return
    trials_by_model = tune.by_model([(_unpenalized(trial.spec), trial) for trial in trials])
    plot.show(charts.frontier(trials_by_model, goal), "frontier")
    notices.caption(
        "Each line follows a model from no popularity penalty (the large marker) to a strong one. "
        "No other point beats a ringed one on both head and tail."
    )
    _offer_winner(lab, goal, tradeoffs, specs)
    with widgets.secondary("trade-offs", gap="xsmall"):
        _offer_tradeoffs(lab, tradeoffs, specs)


def _unpenalized(spec: ModelSpec) -> ModelSpec:
    """Return a model without its popularity penalty, in its shortest form."""
    return spec.without(*tune.frontier_grid(spec)).shortened()


def _name(trial: Trial, specs: Sequence[ModelSpec]) -> str:
    """Return the name of a trial's model among the plotted `specs`, with its penalty if any."""
    namesakes = [spec for spec in specs if spec.method == trial.spec.method]
    given = dict(trial.spec.given)
    penalties = [name for name in tune.frontier_grid(trial.spec) if given.get(name)]
    return name_with(trial.spec, [*differing_settings(namesakes), *penalties])


def _headline(tradeoffs: Sequence[Trial], specs: Sequence[ModelSpec], has_ended: bool) -> str:
    """Return a sentence on what the best tail recall costs in head recall.

    `tradeoffs` runs from the trial that is best on the head to the one that is best on the tail.
    """
    if not tradeoffs and has_ended:
        return "There is nothing to plot: the validation data needs cases in both head and tail."
    if not tradeoffs:
        return "No model has a result yet."
    if len(tradeoffs) == 1:
        return f"{_name(tradeoffs[0], specs)} is best on both the head and the tail."
    first = tradeoffs[0].recall
    last = tradeoffs[-1].recall
    return (
        f"Raising tail recall from {first['tail']:.3f} to {last['tail']:.3f} "
        f"lowers head recall from {first['head']:.3f} to {last['head']:.3f}."
    )


def _adopt(lab: Lab, trial: Trial) -> None:
    """Make a trial's settings the sidebar's model, and keep every plotted model in the line-up."""
    plotted = [
        _unpenalized(spec) if spec.settings == lab.model.settings else spec
        for spec in lineup.models(lab)
    ]
    lineup.adopt(trial.spec.shortened(), list(dict.fromkeys(plotted)))


def _offer_winner(
    lab: Lab, goal: Goal, tradeoffs: Sequence[Trial], specs: Sequence[ModelSpec]
) -> None:
    """Name the trade-off with the best recall on all items, beside a button that adopts it."""
    winner = min(tradeoffs, key=goal.loss)
    with st.container(horizontal=True, vertical_alignment="center"):
        winner_button(winner.spec, lab.model, partial(_adopt, lab, winner))
        notices.caption(f"{_name(winner, specs)} has the best recall on all items.")


def _offer_tradeoffs(lab: Lab, tradeoffs: Sequence[Trial], specs: Sequence[ModelSpec]) -> None:
    """List the best trade-offs, each beside a button that makes it the sidebar's model."""
    notices.conclusion("Best trade-offs")
    for index, trial in enumerate(tradeoffs):
        is_in_use = trial.spec.settings == lab.model.settings
        recalls = f"head {trial.recall['head']:.3f}, tail {trial.recall['tail']:.3f}"
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button(
                "In use" if is_in_use else "Use",
                key=f"trade-off {index}",
                disabled=is_in_use,
                on_click=_adopt,
                args=(lab, trial),
            )
            st.markdown(for_markdown(f"{_name(trial, specs)}: {recalls}"))
