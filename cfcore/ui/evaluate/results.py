"""The parts of the Evaluate page that show who wins."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import ModelSpec
from cfcore.reporting import leaderboard, observations, tables
from cfcore.reporting import verdict as wording
from cfcore.reporting.charts import curves as charts
from cfcore.runtime.cache import key_of
from cfcore.text import capitalized
from cfcore.ui.common import samples
from cfcore.ui.common import setup as setup_view
from cfcore.ui.framework import choices, jobs, notices, plot, widgets
from cfcore.ui.framework.state import Choice
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows.evaluate import Evaluation, Result, Standings, notes_on_runs
from cfcore.workflows.rounds import evaluation_rounds
from cfcore.workflows.setup import Setup


def chosen_metric(data: Dataset, rules: Rules, has_lists: bool) -> str:
    """Show the controls that choose the metric, and return its name.

    The two recalls are one entry of the drop-down, with a switch for their protocol. There is no
    switch where only one exists: drawn negatives give sampled recall alone, and lists made
    elsewhere full recall alone.
    """
    has_full_protocol = rules.sampling != "drawn"
    offered = {"recall": "Recall"}
    for name, metric in METRICS.items():
        lacks_ratings = metric.needs_ratings and data.implicit
        lacks_protocol = metric.protocol == "full" and not has_full_protocol
        if metric not in RECALLS.values() and not lacks_ratings and not lacks_protocol:
            offered[name] = capitalized(metric.title)
    name = widgets.select(choices.MEASURE, offered, width=125)
    if name != "recall":
        return name
    if not has_full_protocol:
        return RECALLS["sampled"].name
    if has_lists:
        return RECALLS["full"].name
    protocol = widgets.switch(choices.PROTOCOL, default=setup_view.protocol(data))
    return RECALLS[protocol].name


def run(setup: Setup, specs: Sequence[ModelSpec]) -> tuple[Evaluation, bool]:
    """Test the models in the background, and show their problems and the size of the sample.

    Return the evaluation so far, and whether it has every model that will come. Until one model
    has a result, raise `HaltedError`, which ends the page here.
    """
    suited = setup.for_models(specs)
    # The job does not know the head's share, so changing that share starts no new job.
    job_setup = replace(suited, study=suited.study.without_head)
    rounds, has_ended = jobs.stream(
        "evaluation", jobs.UNCOUNTED, evaluation_rounds, job_setup, specs
    )
    if not rounds:
        raise jobs.HaltedError
    latest = rounds[-1]

    # The outcomes are read on the round's sample of users, with the head's share put back.
    sampled_users = latest.setup.study.rules.users
    sample = suited.with_rules(replace(suited.study.rules, users=sampled_users))
    outcomes = [
        replace(outcome, study=sample.study) if isinstance(outcome, Result) else outcome
        for outcome in latest.outcomes
    ]
    finished = [outcome.spec for outcome in outcomes]
    pending = [spec for spec in specs if spec not in finished]
    evaluation = Evaluation(sample, outcomes, notes_on_runs(setup, suited), pending)

    with st.container(gap="xsmall"):  # One place, so that the chart below stays where it is.
        for problem in evaluation.problems:
            notices.error(problem)
        for warning in evaluation.warnings:
            notices.warning(warning)
        samples.show_sample_size(latest, has_ended)
        samples.show_waiting_models(latest, "evaluation")
    if not evaluation.results:
        raise jobs.HaltedError
    return evaluation, has_ended or latest.is_whole


def track_tweaks(evaluation: Evaluation, model: ModelSpec) -> charts.Emphasis:
    """Remember the result of the sidebar's `model`, and return it with its previous result.

    The previous result is the one before the model's settings last changed. It is forgotten when
    the test itself changes, since the two could then not be compared.
    """
    matching = (result for result in evaluation.results if result.spec.settings == model.settings)
    current = next(matching, None)
    tweak = workspace().last_tweak
    test_key = key_of(evaluation.study.without_head)
    if tweak.test_key != test_key:
        tweak.test_key = test_key
        tweak.before = None
        tweak.now = None
    if current:
        if tweak.now and tweak.now.spec.settings != current.spec.settings:
            tweak.before = tweak.now
        tweak.now = current
    # The head's share may have changed since.
    previous = replace(tweak.before, study=evaluation.study) if tweak.before else None
    return charts.Emphasis(current, previous)


def verdict(
    evaluation: Evaluation, standings: Standings, highlighted: Result | None, is_complete: bool
) -> None:
    """Show the headline with its caveats, a card for each segment, and the leaderboard.

    While models are still to come, `is_complete` is false and no winner is announced.
    """
    words = evaluation.setup.loaded.words
    with st.container(key="verdict", gap="xsmall"):
        if is_complete:
            notices.conclusion(wording.headline(standings, words))
            for caveat in wording.caveats(standings, words):
                notices.caption(caveat)
        else:
            notices.conclusion(wording.UNFINISHED_HEADLINE)
        cards = leaderboard.verdict_cards(standings, words)
        st.html(f"<style>{leaderboard.CARD_STYLE}</style>{cards}")
        widgets.picture(leaderboard.leaderboard(standings, highlighted), "leaderboard")


def curves(evaluation: Evaluation, standings: Standings, emphasis: charts.Emphasis) -> None:
    """Show tabs for the charts that compare the models, the chosen chart, and its switches."""
    results = evaluation.results
    protocol = standings.protocol
    noun = evaluation.setup.case_noun
    view = widgets.tabs(choices.PLOT, _views(standings))
    chart_place = st.container()
    if view == "rmse":
        with chart_place:
            lesson = observations.error_lesson(results, protocol, standings.n)
            notices.conclusion(lesson or observations.NO_PREDICTORS)
            plot.show(charts.error_against_recall(results, protocol, standings.n), "curves")
        return

    with st.container(horizontal=True, vertical_alignment="center"):
        own_scales = not widgets.toggle(choices.COMMON_SCALE)
        if view == "precision":
            figure = charts.precision_against_recall(results, protocol, noun, emphasis, own_scales)
        else:
            bands = widgets.toggle(choices.BANDS, "yes" if standings.study.is_sample else None)
            metric = standings.sliced_metric if view == "metric" else RECALLS[protocol]
            figure = charts.against_n(results, metric, noun, emphasis, own_scales, bands)
    with chart_place:
        plot.show(figure, "curves")
        if view == "precision":
            st.caption(observations.THE_TWO_PRECISIONS)


def _views(standings: Standings) -> dict[str, str]:
    """Return {name in the URL: title} for each chart that suits the metric and the data."""
    views = {}
    metric = standings.sliced_metric
    if metric not in RECALLS.values():
        views["metric"] = f"{capitalized(metric.title)} against N"
    views["recall"] = "Recall against N"
    views["precision"] = "Case precision against recall"
    if not standings.study.split.data.implicit:
        views["rmse"] = "RMSE against recall"
    return views


def about(evaluation: Evaluation, standings: Standings, is_complete: bool) -> None:
    """Show captions on the metric and the test, and a button to count any repeats left out."""
    sentences = [f"{capitalized(standings.label)}: {standings.metric.help}"]
    if is_complete:
        sentences += observations.side_findings(standings)
    notices.caption(" ".join(sentences))
    notices.caption(observations.about_the_test(evaluation))
    if repeats_note := observations.uncounted_repeats(evaluation.setup):
        with st.container(horizontal=True, vertical_alignment="center"):
            notices.caption(repeats_note)
            st.button("Count repeats too", on_click=choices.REPEATS.set, args=("include",))


def pick_result(choice: Choice, results: Sequence[Result]) -> Result:
    """Show a drop-down of the results' models, and return the chosen result or else the first."""
    titles = {result.spec.text: result.spec.title for result in results}
    spec_text = widgets.select(choice, titles, width=340)
    return next(result for result in results if result.spec.text == spec_text)


def differences(standings: Standings) -> None:
    """Show how far each model is from a chosen one, and which of those differences are clear."""
    if not standings.comparisons:
        notices.caption(observations.no_paired_comparison(standings))
        return
    baseline = pick_result(choices.BASELINE, standings.ordered)
    picture = leaderboard.differences(standings, baseline)
    widgets.picture(picture, "differences")
    notices.caption(observations.HOW_TO_READ_DIFFERENCES)
    widgets.download("These differences", "differences.svg", lambda: picture)


def all_figures(standings: Standings) -> None:
    """Show a table of every metric for every model, with each metric explained in its heading."""
    columns = {
        capitalized(metric.title): st.column_config.NumberColumn(format="%.3f", help=metric.help)
        for metric in METRICS.values()
    }
    chosen = capitalized(standings.label)
    notices.caption(f"{chosen} by segment, and then the other metrics at N = {standings.n}.")
    widgets.table(tables.all_figures(standings), rows=15, columns=columns)
