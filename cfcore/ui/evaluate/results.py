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
from cfcore.reporting.names import name_among
from cfcore.text import capitalized, for_markdown, plural
from cfcore.ui.common import lineup, samples
from cfcore.ui.common import setup as setup_view
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, jobs, notices, widgets
from cfcore.ui.framework.state import Choice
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
    captions = {**choices.PROTOCOL.options, "sampled": plural(rules.negatives, "random item")}
    protocol = widgets.switch(choices.PROTOCOL, captions, setup_view.protocol(data))
    return RECALLS[protocol].name


def run(setup: Setup, specs: Sequence[ModelSpec], with_errors: bool) -> tuple[Evaluation, bool]:
    """Test the models in the background, and show their problems and the size of the sample.

    Return the evaluation so far, and whether it has every model that will come. Until one model
    has a result, raise `HaltedError`, which ends the page here. The models predict ratings, for
    the RMSE and the MAE, only if `with_errors` is true.
    """
    suited = setup.for_models(specs)
    # The job does not know the head's share, so changing that share starts no new job.
    job_setup = replace(suited, study=suited.study.without_head)
    rounds, has_ended = jobs.stream(
        "evaluation", jobs.UNCOUNTED, evaluation_rounds, job_setup, specs, with_errors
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

    for problem in evaluation.problems:
        notices.error(problem)
    for warning in evaluation.warnings:
        notices.warning(warning)
    samples.show_sample_size(latest, has_ended)
    samples.show_waiting_models(latest, "evaluation")
    if not evaluation.results:
        raise jobs.HaltedError
    return evaluation, has_ended or latest.is_whole


def verdict(evaluation: Evaluation, standings: Standings, is_complete: bool) -> None:
    """Show who wins as the page's heading, with any caveats here.

    While models are still to come, `is_complete` is false and no winner is announced.
    """
    words = evaluation.setup.loaded.words
    with st.container():
        if is_complete:
            sentences = [wording.headline(standings, words), wording.other_tail_leader(standings)]
            notices.finding(" ".join(sentences))
            notices.notes(wording.caveats(standings, words))
        else:
            notices.finding(wording.UNFINISHED_HEADLINE)


def show_leaderboard(standings: Standings, highlighted: Result | None) -> None:
    """Show the models from the best to the worst, with the row of one result shaded."""
    widgets.picture(leaderboard.leaderboard(standings, highlighted), "leaderboard")


def offer_winner(standings: Standings, lab: Lab) -> None:
    """Show a button that makes the leader the sidebar's model, unless it is that already."""
    overall = standings.verdict()
    if overall is None or overall.leader.is_outside:
        return
    winner = overall.leader.spec
    if winner.settings != lab.model.settings:
        name = for_markdown(wording.short_name(overall.leader, standings))
        st.button(
            "Use the winner",
            type="primary",
            help=f"Makes {name} the sidebar's model, for every page.",
            on_click=lineup.adopt,
            args=(winner, lineup.models(lab)),
        )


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
    specs = [result.spec for result in results]
    titles = {spec.text: name_among(spec, specs) for spec in specs}
    widgets.select(choice, titles, width=340)
    return chosen_result(choice, results)


def chosen_result(choice: Choice, results: Sequence[Result]) -> Result:
    """Return the result whose model's SPEC a choice holds, or else the first."""
    by_text = {result.spec.text: result for result in results}
    return by_text[choice.among(by_text)]


def differences(standings: Standings) -> None:
    """Show how far each model is from a chosen one, and which of those differences are clear."""
    if not standings.comparisons:
        notices.caption(observations.no_paired_comparison(standings))
        return
    baseline = pick_result(choices.BASELINE, standings.ordered)
    picture = leaderboard.differences(standings, baseline)
    widgets.picture(picture, "differences")
    notices.caption(observations.HOW_TO_READ_DIFFERENCES)
    widgets.download("Download chart", "differences.svg", lambda: picture)


def all_figures(standings: Standings) -> None:
    """Show a table of every metric for every model, with each metric explained in its heading."""
    columns = {
        capitalized(metric.title): st.column_config.NumberColumn(format="%.3f", help=metric.help)
        for metric in METRICS.values()
    }
    chosen = capitalized(standings.label)
    notices.caption(f"{chosen} by segment, and then the other metrics at N = {standings.n}.")
    widgets.table(tables.all_figures(standings), rows=15, columns=columns)
