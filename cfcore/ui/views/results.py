"""The parts of the Evaluate page that show results."""

from collections.abc import Sequence

import streamlit as st

from cfcore.evaluation import tables
from cfcore.evaluation.findings import error_lesson
from cfcore.evaluation.metrics.registry import LIST_METRICS, RECALLS
from cfcore.models.registry import ModelSpec
from cfcore.text import capitalized, for_markdown
from cfcore.ui import choices, jobs, notices, widgets
from cfcore.workflows.charts import curves
from cfcore.workflows.display import list_table
from cfcore.workflows.evaluate import Evaluation, Result, Setup


def run(setup: Setup, specs: Sequence[ModelSpec]) -> Evaluation:
    """The outcomes so far. The page waits here until one model has a result."""
    evaluation = Evaluation(setup, jobs.stream("evaluation", len(specs), Setup.outcomes, setup, specs)[0])
    for problem in evaluation.problems:
        notices.error(problem)
    if not evaluation.results:
        raise jobs.Halted
    return evaluation


def conclusions(sentences: Sequence[str]) -> None:
    st.markdown("\n".join(f"- {for_markdown(sentence)}" for sentence in sentences))


def chart(results: Sequence[Result], protocol: str, n: int) -> None:
    charts = {"recall": "Recall against N", "precision": "Precision against recall"}
    if not results[0].study.split.data.implicit:
        charts["rmse"] = "RMSE against recall"
    shown = widgets.tabs(choices.PLOT, charts)
    if shown == "rmse":
        notices.conclusion(error_lesson(results, protocol, n) or "None of these models predicts ratings.")
        figure = curves.error_against_recall(results, protocol, n)
    else:
        figure = (curves.recall_curves if shown == "recall" else curves.precision_curves)(results, protocol)
    widgets.chart(figure, f"{shown}-{protocol}")


def paired(evaluation: Evaluation, protocol: str, n: int) -> None:
    widgets.table(evaluation.comparisons(RECALLS[protocol].name, n), rows=15)
    st.caption(f"Differences in recall@{n}, with 95% intervals. The p-values are corrected together, by Holm's method.")


def by_group(results: Sequence[Result], protocol: str, n: int) -> None:
    popularity, activity = tables.by_popularity(results, protocol, n), tables.by_activity(results, protocol, n)
    title = "Item popularity decile (1 is the most popular; each holds a tenth of the ratings)"
    widgets.chart(curves.recall_by_group(results, popularity, protocol, n, title), "recall-by-popularity")
    widgets.chart(
        curves.recall_by_group(results, activity, protocol, n, "The user's training ratings"), "recall-by-activity"
    )


def list_metrics(results: Sequence[Result], n: int) -> None:
    helps = {
        capitalized(each.title): st.column_config.NumberColumn(format="%.3f", help=each.help) for each in LIST_METRICS
    }
    widgets.table(list_table(results, n), rows=15, columns=helps)
    st.caption(f"Each user's top {n} among all items outside their training ratings, over the users with a case.")
