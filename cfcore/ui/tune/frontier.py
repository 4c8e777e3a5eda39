"""The trade-off between recall on the head and on the tail, under popularity penalties."""

from collections.abc import Sequence

import streamlit as st

from cfcore.evaluation.goal import Goal, Trial, best_tradeoffs
from cfcore.models.registry import ModelSpec
from cfcore.ui.common import lineup
from cfcore.ui.framework import jobs, notices, plot
from cfcore.ui.tune import charts
from cfcore.ui.tune.trials import latest_round, show_problems
from cfcore.workflows import tune
from cfcore.workflows.setup import Setup


def show(setup: Setup, goal: Goal, specs: Sequence[ModelSpec]) -> None:
    """Try each model under several popularity penalties, and plot head against tail recall."""
    # Each model is tried under all penalties, so its own makes no difference.
    unpenalized = [spec.without(*tune.frontier_grid(spec)).shortened() for spec in specs]
    distinct_specs = list(dict.fromkeys(unpenalized))
    rounds, has_ended = jobs.stream(
        "frontier", jobs.UNCOUNTED, tune.frontier_rounds, setup, goal, distinct_specs
    )
    _, trials = latest_round(setup, rounds, has_ended)
    show_problems(trials)
    tradeoffs = best_tradeoffs(trials)
    if not tradeoffs:
        if has_ended:
            notices.info(
                "There is nothing to plot: it takes models, "
                "and validation cases in both the head and the tail."
            )
        return
    notices.conclusion(_headline(tradeoffs))
    plot.show(charts.frontier(trials, goal), "frontier")
    st.caption(
        "Each line follows one model from no popularity penalty (the large marker) to a strong "
        "one. Nothing beats a ringed point on both counts."
    )
    _offer_to_adopt(tradeoffs, distinct_specs)


def _headline(tradeoffs: Sequence[Trial]) -> str:
    """Return a sentence on what the best tail recall costs in head recall.

    `tradeoffs` runs from the trial that is best on the head to the one that is best on the tail.
    """
    if len(tradeoffs) == 1:
        return f"{tradeoffs[0].spec.title} is best on both the head and the tail."
    first = tradeoffs[0].recall
    last = tradeoffs[-1].recall
    return (
        f"Raising tail recall from {first['tail']:.3f} to {last['tail']:.3f} "
        f"lowers head recall from {first['head']:.3f} to {last['head']:.3f}."
    )


def _offer_to_adopt(tradeoffs: Sequence[Trial], plotted_specs: Sequence[ModelSpec]) -> None:
    """Show a drop-down of the best trade-offs, and a button that makes one the sidebar's model."""
    captions = {}
    for trial in tradeoffs:
        recalls = f"head {trial.recall['head']:.3f}, tail {trial.recall['tail']:.3f}"
        captions[trial.spec.text] = f"{trial.spec.title}: {recalls}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        spec_text = st.selectbox(
            "Best trade-offs",
            list(captions),
            format_func=captions.__getitem__,
            help="From the best head to the best tail.",
        )
        chosen = next(trial.spec for trial in tradeoffs if trial.spec.text == spec_text)
        st.button("Use in the sidebar", on_click=lineup.adopt, args=(chosen, plotted_specs))
