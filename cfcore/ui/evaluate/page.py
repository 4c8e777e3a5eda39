"""Evaluate: which model wins, how surely, and for whom it fails."""

from collections.abc import Callable

import streamlit as st

from cfcore.reporting.verdict import no_cases
from cfcore.ui.common import lineup, setup
from cfcore.ui.common.lab import Lab
from cfcore.ui.evaluate import downloads, experiments, results, slices
from cfcore.ui.framework import choices, forms, jobs, notices, widgets
from cfcore.workflows.evaluate import USUAL_N, Evaluation, Standings


def show(lab: Lab) -> None:
    """Draw the Evaluate page."""
    rules = setup.rules(lab.data)
    suggested = lineup.suggested(lab)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        models_popover = widgets.popover("Models", "line-up", "stacks")
        if models_popover.open:
            with models_popover, st.container(width=560):
                lineup.show_presets(lab)
                lineup.show_model_controls(lab, choices.LINEUP, suggested)
                lineup.show_list_controls()
        setup_popover = setup.popover(lab.data)
        if setup_popover.open:
            with setup_popover:
                experiments.uploader()
        metric = results.chosen_metric(lab.data, rules, has_lists=bool(lineup.list_files()))
        default_n = min(USUAL_N, rules.max_n)
        n = int(widgets.slider(choices.AT, range(1, rules.max_n + 1), str(default_n)))
        forms.settings_form(rules, lab.data, ["head_share"])

    test = setup.current(lab)
    # This is drawn into the closed popover too, because a large split is prepared only for as
    # long as its button is drawn.
    with models_popover:
        downloads.split_download(test)
    experiments.warn_of_differences(test)
    specs = lineup.models(lab, choices.LINEUP, suggested) + lineup.uploaded_lists()
    if not specs:
        notices.info("The line-up is empty. Add some models.")
        raise jobs.HaltedError
    evaluation, is_complete = results.run(test, specs)
    _outcome(lab, evaluation, evaluation.standings(metric, n), is_complete)


def _outcome(lab: Lab, evaluation: Evaluation, standings: Standings, is_complete: bool) -> None:
    """Show the verdict, the curves, and the sections that open on request.

    `is_complete` is false while further models are still being tested.
    """
    has_cases = len(evaluation.study.cases) > 0
    if has_cases:
        emphasis = results.track_tweaks(evaluation, lab.model)
        results.verdict(evaluation, standings, emphasis.current, is_complete)
        results.curves(evaluation, standings, emphasis)
    else:
        notices.conclusion(no_cases(evaluation.study, lab.loaded.words))
    results.about(evaluation, standings, is_complete)

    if has_cases:
        _section("For whom does it fail?", lambda: slices.explore(evaluation, standings))
    if has_cases and len(standings.results) > 1:
        _section("Is the difference real?", lambda: results.differences(standings))
    _section("All figures", lambda: results.all_figures(standings))
    if is_complete:
        _section("Take it with you", lambda: downloads.downloads(evaluation, standings, lab.model))


def _section(title: str, draw_content: Callable[[], None]) -> None:
    """Show an expander, and draw its content only while it is open."""
    section = widgets.detail(title)
    if section.open:
        with section:
            draw_content()
