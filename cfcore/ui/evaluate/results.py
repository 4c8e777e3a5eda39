"""The parts of the Evaluate page that show who wins."""

from collections.abc import Sequence
from dataclasses import replace

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import ModelSpec
from cfcore.reporting import display
from cfcore.reporting.charts import curves as charts
from cfcore.reporting.findings import (
    against_outside_lists,
    error_lesson,
    models_missing,
    side_findings,
    why_it_cannot_tell,
)
from cfcore.runtime.cache import key_of
from cfcore.text import capitalized
from cfcore.ui.common import samples
from cfcore.ui.common import setup as setup_view
from cfcore.ui.framework import choices, jobs, notices, widgets
from cfcore.ui.framework.state import Choice
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows.evaluate import Evaluation, Result, Standings, notes_on_runs
from cfcore.workflows.rounds import evaluation_rounds
from cfcore.workflows.setup import Setup


def chosen_metric(data: Dataset, rules: Rules, has_lists: bool) -> str:
    """The two recalls are one entry, with a switch for their protocol. Lists made elsewhere have only the full one."""
    offered = {"recall": "Recall"} | {
        name: capitalized(metric.title)
        for name, metric in METRICS.items()
        if metric not in RECALLS.values()
        and not (metric.needs_ratings and data.implicit)
        and not (metric.protocol == "full" and rules.sampling == "drawn")
    }
    if (name := widgets.select(choices.MEASURE, offered, width=125)) != "recall":
        return name
    if rules.sampling == "drawn" or has_lists:
        return RECALLS["sampled" if rules.sampling == "drawn" else "full"].name
    return RECALLS[widgets.switch(choices.PROTOCOL, default=setup_view.protocol(data))].name


def run(setup: Setup, specs: Sequence[ModelSpec]) -> tuple[Evaluation, bool]:
    """The latest outcomes, and whether no other model is under way. The page waits here until one has a result."""
    suited = setup.for_models(specs)
    ranked = replace(suited, study=suited.study.without_head)
    rounds, has_ended = jobs.stream("evaluation", 1, evaluation_rounds, ranked, specs)
    if not rounds:
        raise jobs.HaltedError
    latest = rounds[-1]
    sample = suited.with_rules(replace(suited.study.rules, users=latest.setup.study.rules.users))
    read = [
        replace(each, study=sample.study) if isinstance(each, Result) else each
        for each in latest.outcomes
    ]
    done = [outcome.spec for outcome in read]
    evaluation = Evaluation(
        sample, read, notes_on_runs(setup, suited), [spec for spec in specs if spec not in done]
    )
    with st.container(gap="xsmall"):  # One place, so that the chart below stays where it is.
        for problem in evaluation.problems:
            notices.error(problem)
        for warning in evaluation.warnings:
            notices.warning(warning)
        samples.sample_size(latest, has_ended)
        samples.waiting_models(latest, "evaluation")
    if not evaluation.results:
        raise jobs.HaltedError
    return evaluation, has_ended or latest.is_whole


def emphasis(evaluation: Evaluation, model: ModelSpec) -> charts.Emphasis:
    own = next((each for each in evaluation.results if each.spec.settings == model.settings), None)
    tweaks, study = workspace().last_tweak, evaluation.study
    test = key_of(study.without_head)
    if tweaks.test_key != test:
        tweaks.test_key, tweaks.before, tweaks.now = test, None, None
    if own and tweaks.now and own.spec.settings != tweaks.now.spec.settings:
        tweaks.before = tweaks.now
    tweaks.now = own or tweaks.now
    return charts.Emphasis(own, tweaks.before and replace(tweaks.before, study=study))


def verdict(
    evaluation: Evaluation, standings: Standings, own: Result | None, is_complete: bool
) -> None:
    words = evaluation.setup.loaded.words
    with st.container(key="verdict", gap="xsmall"):
        notices.conclusion(display.headline(standings, words) if is_complete else "So far:")
        caveats = [
            why_it_cannot_tell(standings, words),
            models_missing(standings),
            *against_outside_lists(standings),
        ]
        for sentence in filter(None, caveats) if is_complete else []:
            notices.caption(sentence)
        st.html(f"<style>{display.VERDICT_STYLE}</style>{display.verdict_cards(standings, words)}")
        widgets.picture(display.leaderboard(standings, own), "leaderboard")


def curves(
    results: Sequence[Result], standings: Standings, emphasis: charts.Emphasis, noun: str
) -> None:
    protocol, metric = standings.protocol, standings.sliced_metric
    offered = (
        {} if metric in RECALLS.values() else {"metric": f"{capitalized(metric.title)} against N"}
    )
    offered |= {"recall": "Recall against N", "precision": "Case precision against recall"}
    offered |= {} if standings.study.split.data.implicit else {"rmse": "RMSE against recall"}
    shown = widgets.tabs(choices.PLOT, offered)
    place, tools = st.container(), st.container(horizontal=True, vertical_alignment="center")
    with tools:
        own_scales = shown == "rmse" or not widgets.toggle(choices.COMMON_SCALE)
        bands = shown in ("metric", "recall") and widgets.toggle(
            choices.BANDS, "yes" * standings.study.is_sample
        )
    with place:
        if shown == "rmse":
            notices.conclusion(
                error_lesson(results, protocol, standings.n)
                or "None of these models predicts ratings."
            )
            picture = charts.error_against_recall(results, protocol, standings.n)
        elif shown == "precision":
            picture = charts.precision_against_recall(results, protocol, noun, emphasis, own_scales)
        else:
            drawn = metric if shown == "metric" else RECALLS[protocol]
            picture = charts.against_n(results, drawn, noun, emphasis, own_scales, bands)
        widgets.picture(picture, "curves")
        if shown == "precision":
            st.caption(
                "Case precision is recall / N, as in the study. List precision is the share of a list that is hits."
            )
    with tools:
        widgets.download("This chart", f"{shown}.svg", lambda: picture)


def about(evaluation: Evaluation, standings: Standings, is_complete: bool) -> None:
    setup, study = evaluation.setup, evaluation.study
    found = side_findings(standings) if is_complete else []
    notices.caption(" ".join([f"{capitalized(standings.label)}: {standings.metric.help}", *found]))
    sample = ["Coverage and Gini depend on the size of the sample."] * bool(study.is_sample)
    notices.caption(" ".join([setup.description, *sample, *evaluation.notes]))
    if repeats := setup.uncounted_repeats:
        with st.container(horizontal=True, vertical_alignment="center"):
            words = setup.loaded.words
            notices.caption(
                f"{repeats:,} more are {words.item}s that the {words.user} had before, and do not count."
            )
            st.button("Count repeats too", on_click=choices.REPEATS.set, args=("include",))


def pick_result(choice: Choice, results: Sequence[Result]) -> Result:
    """One of `results`, by default the first."""
    text = widgets.select(
        choice, {result.spec.text: result.spec.title for result in results}, width=340
    )
    return next(result for result in results if result.spec.text == text)


def differences(standings: Standings) -> None:
    if not standings.comparisons:
        notices.caption(
            f"{capitalized(standings.label)} gives no paired comparison of these models."
        )
        return
    picture = display.differences(standings, pick_result(choices.BASELINE, standings.ordered))
    widgets.picture(picture, "differences")
    notices.caption(display.HOW_TO_READ_DIFFERENCES)
    widgets.download("These differences", "differences.svg", lambda: picture)


def all_figures(standings: Standings) -> None:
    helps = {
        capitalized(each.title): st.column_config.NumberColumn(format="%.3f", help=each.help)
        for each in METRICS.values()
    }
    notices.caption(
        f"{capitalized(standings.label)} by segment, and then the other metrics at N = {standings.n}."
    )
    widgets.table(display.all_figures(standings), rows=15, columns=helps)
