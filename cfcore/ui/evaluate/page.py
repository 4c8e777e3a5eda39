"""Evaluate: which model wins, how surely, and for whom it fails."""

from collections.abc import Callable

import streamlit as st

from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.rules import SEGMENTS
from cfcore.models.registry import ModelSpec
from cfcore.reporting.verdict import no_cases
from cfcore.ui.common import lineup, members, setup, sliders
from cfcore.ui.common.lab import Lab
from cfcore.ui.evaluate import curves, downloads, experiments, outside_lists, results, slices
from cfcore.ui.framework import choices, forms, jobs, notices, widgets
from cfcore.workflows.evaluate import USUAL_N, Evaluation, Result, Standings
from cfcore.workflows.members import members_in_test
from cfcore.workflows.rounds import first_attempt
from cfcore.workflows.setup import Setup

_ALL_FIGURES = "All figures"
# The width of each slider below the curves, in pixels.
_SLIDER_WIDTH = 190


def show(lab: Lab) -> None:
    """Draw the Evaluate page."""
    rules = setup.rules(lab.data)
    with widgets.secondary("controls"), widgets.toolbar():
        lineup_popover = lineup.popover(lab)
        if lineup_popover.open:
            with lineup_popover:
                outside_lists.show_list_controls()
        setup_popover = setup.popover(lab.data)
        if setup_popover.open:
            with setup_popover:
                experiments.uploader()
        metric = results.chosen_metric(lab.data, rules, bool(outside_lists.list_files()))

    with st.container(gap="xsmall"):  # One place, so that the chart below stays where it is.
        test = setup.current(lab)
        # This is drawn into the closed popover too, because a large split is prepared only for as
        # long as its button is drawn.
        with lineup_popover:
            downloads.split_download(test)
        experiments.warn_of_differences(test)
        specs = lineup.models(lab) + outside_lists.uploaded_lists()
        with_errors = _shows_rating_errors(metric)
        evaluation, is_complete = results.run(test, specs, with_errors)
    standings = _show_outcome(lab, evaluation, metric, is_complete)
    if is_complete and not evaluation.pending:  # After a stop, nothing more is started.
        arguments = test.for_models(specs), with_errors, metric, standings.n
        sliders.prepare_next_steps(lab, _prepare, *arguments)


def _prepare(test: Setup, with_errors: bool, metric: str, n: int, spec: ModelSpec) -> None:
    """Fill the cache with a model's test, its curves, and a metric's intervals at length `n`."""
    outcome = first_attempt(test, with_errors, spec)
    if isinstance(outcome, Result):
        for segment in SEGMENTS:
            METRICS[metric].estimate(outcome, segment, n)
            for recall in RECALLS.values():
                recall.values(outcome, segment)


def _shows_rating_errors(metric: str) -> bool:
    """Return whether an RMSE or an MAE is on show. Otherwise no rating need be predicted."""
    is_the_metric = METRICS[metric].family == "rating error"
    return is_the_metric or choices.PLOT.text == "rmse" or widgets.is_open(_ALL_FIGURES)


def _show_outcome(lab: Lab, evaluation: Evaluation, metric: str, is_complete: bool) -> Standings:
    """Show the verdict, the curves, the leaderboard, and the sections that open on request.

    `metric` is the name of the one that decides. `is_complete` is false while further models are
    still being tested. Return the standings that are shown.
    """
    curves_place = st.container(gap="xsmall")
    options_place = widgets.secondary("options", horizontal=True, vertical_alignment="center")
    with options_place:
        n = _show_sliders(lab)
    standings = evaluation.standings(metric, n)
    has_cases = len(evaluation.study.cases) > 0
    if has_cases:
        emphasis = curves.emphasis_on(evaluation, lab.model)
        with curves_place:
            results.verdict(evaluation, standings, is_complete)
            curves.show(evaluation, standings, emphasis, options_place)
        results.show_leaderboard(standings, emphasis.current)
    else:
        notices.finding(no_cases(evaluation.study, lab.loaded.words))
    with st.container(horizontal=True, gap="xsmall"):
        if is_complete:
            results.offer_winner(standings, lab)
            lineup.offer_blend(lab)
            downloads.show(evaluation, standings, lab.model)
    with widgets.secondary("details"):
        results.about(evaluation, standings, is_complete)
        _show_sections(evaluation, standings)
    return standings


def _show_sliders(lab: Lab) -> int:
    """Show the sliders for the list length and the short head's share, and return that length."""
    rules = setup.rules(lab.data)
    default_n = min(USUAL_N, rules.max_n)
    with st.container(width=_SLIDER_WIDTH):
        n = widgets.slider(choices.AT, range(1, rules.max_n + 1), str(default_n))
    with st.container(width=_SLIDER_WIDTH):
        forms.settings_form(rules, lab.data, ["head_share"])
    return int(n)


def _show_sections(evaluation: Evaluation, standings: Standings) -> None:
    """Show the sections with further results, each of which is drawn only while it is open."""
    if len(evaluation.study.cases):
        _section("Results by segment", lambda: slices.explore(evaluation, standings))
        if len(standings.results) > 1:
            _section("Significance", lambda: results.differences(standings))
    blends = [result for result in standings.ordered if result.spec.settings.capabilities.members]
    if blends:
        _section("What the blend relies on", lambda: _show_members(blends[0]))
    _section(_ALL_FIGURES, lambda: results.all_figures(standings))


def _show_members(blend: Result) -> None:
    """Show what a tested blend has learned."""
    members.show(jobs.result("members", members_in_test, blend.study.without_head, blend.spec))


def _section(title: str, draw_content: Callable[[], None]) -> None:
    """Show an expander, and draw its content only while it is open."""
    section = widgets.detail(title)
    if section.open:
        with section:
            draw_content()
