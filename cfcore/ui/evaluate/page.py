"""Evaluate: which model wins, how surely, and for whom it fails."""

import streamlit as st

from cfcore.reporting.findings import no_cases
from cfcore.ui.common import lineup, setup
from cfcore.ui.common.lab import Lab
from cfcore.ui.evaluate import downloads, results, slices
from cfcore.ui.framework import choices, forms, jobs, notices, widgets


def show(lab: Lab) -> None:
    """Draw the Evaluate page."""
    rules = setup.rules(lab.data)

    with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
        suggested, models = lineup.suggested(lab), widgets.popover("Models", "line-up", "stacks")
        if models.open:
            with models, st.container(width=560):
                lineup.presets(lab)
                lineup.model_controls(lab, choices.LINEUP, suggested)
                lineup.list_controls()
        if (settings := setup.popover(lab.data)).open:
            with settings:
                downloads.opener()
        metric = results.chosen_metric(lab.data, rules, has_lists=bool(lineup.list_files()))
        n = int(widgets.slider(choices.AT, range(1, rules.max_n + 1), str(min(10, rules.max_n))))
        forms.settings_form(rules, lab.data, ["head_share"])

    test = setup.current(lab)
    with (
        models
    ):  # Also while it is closed, since a large split is prepared only for as long as it is drawn.
        downloads.split_download(test)
    downloads.check_opened(test)
    if not (specs := lineup.models(lab, choices.LINEUP, suggested) + lineup.uploaded_lists()):
        notices.info("The line-up is empty. Add some models.")
        raise jobs.HaltedError
    evaluation, is_complete = results.run(test, specs)
    standings, has_cases = evaluation.standings(metric, n), len(evaluation.study.cases) > 0

    if has_cases:
        emphasis = results.emphasis(evaluation, lab.model)
        results.verdict(evaluation, standings, emphasis.own, is_complete)
        results.curves(evaluation.results, standings, emphasis, test.case_noun)
    else:
        notices.conclusion(no_cases(test.study, lab.loaded.words))
    results.about(evaluation, standings, is_complete)

    if has_cases and (more := widgets.detail("For whom does it fail?")).open:
        with more:
            slices.explore(evaluation, standings)
    if (
        has_cases
        and len(standings.results) > 1
        and (more := widgets.detail("Is the difference real?")).open
    ):
        with more:
            results.differences(standings)
    if (more := widgets.detail("All figures")).open:
        with more:
            results.all_figures(standings)
    if is_complete and (more := widgets.detail("Take it with you")).open:
        with more:
            downloads.downloads(evaluation, standings, lab.model)
