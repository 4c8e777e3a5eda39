"""The parts of the Evaluate page that show results."""

from collections.abc import Iterator, Sequence

import pandas as pd
import streamlit as st

from cfcore.errors import InputError
from cfcore.evaluation import tables
from cfcore.evaluation.findings import findings, verdict
from cfcore.evaluation.study import SEGMENTS, Result, Study
from cfcore.models.registry import ModelSpec
from cfcore.text import for_markdown
from cfcore.ui import jobs, notices, widgets
from cfcore.ui.charts import curves
from cfcore.ui.views.setup import Setup

_LIST_COLUMNS = {
    "ndcg": ("nDCG", "Hits near the top count more. 1 is the best possible order."),
    "precision": ("Precision", "The share of the list that are cases."),
    "recall": ("Recall", "The share of the user's cases that are in the list."),
    "map": ("MAP", "The mean precision at each hit."),
    "coverage": ("Coverage", "The share of the catalogue that is in someone's list."),
    "gini": ("Gini", "Near 1, a few items fill all the lists."),
    "novelty": ("Novelty", "The mean of −log₂ of the share of users who rated a listed item."),
    "tail_share": ("Tail share", "The share of the listed items that are in the long tail."),
}


def run(setup: Setup, specs: Sequence[ModelSpec]) -> tuple[list[Result], bool]:
    """The results so far, and whether that is all. A model that cannot run is a message, and the rest go on."""

    def produce() -> Iterator[Result | str]:
        study = Study(setup.split, setup.rules)
        for spec in specs:
            try:
                result = study.run(spec)
            except InputError as error:
                yield f"{spec.title}: {error}"
            else:
                for protocol in study.protocols:
                    result.curve(protocol)  # Here, where it can be cancelled.
                yield result

    outcomes, _ = jobs.stream("evaluation", (setup.key, *specs), produce, len(specs))
    for outcome in outcomes:
        if isinstance(outcome, str):
            notices.error(outcome)
    return [outcome for outcome in outcomes if isinstance(outcome, Result)], len(outcomes) == len(specs)


def conclusions(results: Sequence[Result], protocol: str, n: int) -> None:
    st.markdown("\n".join(f"- {for_markdown(sentence)}" for sentence in findings(results, protocol, n)))


def chart(results: Sequence[Result], protocol: str, n: int) -> None:
    charts = {"recall": "Recall against N", "precision": "Precision against recall"}
    if not results[0].study.split.data.implicit:
        charts["rmse"] = "RMSE against recall"
    shown = widgets.tabs("plot", charts)
    if shown == "rmse":
        notices.conclusion(error_lesson(results, protocol, n) or "None of these models predicts ratings.")
        figure = curves.error_against_recall(results, protocol, n)
    else:
        figure = (curves.recall_curves if shown == "recall" else curves.precision_curves)(results, protocol)
    widgets.chart(figure, f"{shown}-{protocol}")


def setting_line(setup: Setup, study: Study) -> str:
    cases = (
        "Every held-out pair is a case"
        if setup.split.data.implicit
        else f"Cases are held-out ratings of {study.relevant:g} or more"
    )
    return (
        f"{setup.description}. {cases}: {study.case_count('all'):,} from {study.user_count('all'):,} users, "
        f"{study.cases.cold.sum():,} of them cold (the user or the item is new). "
        f"The head has {study.head_items:,} items."
    )


def recall_table(results: Sequence[Result], protocol: str, n: int) -> pd.DataFrame:
    """For reading: `tables.summary` has the same as plain numbers."""
    summary, columns = (
        tables.summary(results, protocol, n),
        {"Model": pd.Series([result.spec.title for result in results])},
    )
    for segment in SEGMENTS:
        columns[f"{segment.title()} ({results[0].study.case_count(segment):,})"] = summary[f"recall_{segment}"]
        ends = zip(summary[f"low_{segment}"], summary[f"high_{segment}"], strict=True)
        columns[f"95%, {segment}"] = pd.Series(
            [None if pd.isna(low) else f"{low:.3f}–{high:.3f}" for low, high in ends], dtype="str"
        )
    errors = {} if results[0].study.split.data.implicit else {"RMSE": summary["rmse"], "MAE": summary["mae"]}
    return pd.DataFrame(columns | errors)


def error_lesson(results: Sequence[Result], protocol: str, n: int) -> str:
    """Whether the best rating predictor is also the best recommender, where both can be named."""
    recalls = {result: curve.at(n).value for result in results if (curve := result.curve(protocol))}
    errors = {result: result.rmse for result in recalls if result.rmse is not None}
    if not errors:
        return ""
    predictor, recommender = min(errors, key=errors.__getitem__), max(recalls, key=recalls.__getitem__)
    start = f"{predictor.spec.title} predicts ratings best (RMSE {errors[predictor]:.3f})"
    if recalls[predictor] == recalls[recommender]:
        return f"{start}, and here no model has a higher recall@{n}."
    return (
        f"{start}, yet its recall@{n} is {recalls[predictor]:.3f}, "
        f"against {recalls[recommender]:.3f} for {recommender.spec.title}."
    )


def paired(results: Sequence[Result], protocol: str, n: int) -> None:
    titles = {result.spec.title: result for result in results}
    best = max(results, key=lambda result: curve.at(n).value if (curve := result.curve(protocol)) else 0)
    picked = st.selectbox(
        "Compare with",
        list(titles),
        list(titles).index(best.spec.title),
        help="Both models are measured on the same resampled users.",
    )
    rows = (
        {"Model": title}
        | {name: verdict(result, titles[picked], protocol, segment, n) for segment, name in SEGMENTS.items()}
        for title, result in titles.items()
        if title != picked
    )
    widgets.table(pd.DataFrame(rows), rows=15)
    st.caption(f"Differences in recall@{n}, {protocol} protocol, with 95% intervals.")


def by_group(results: Sequence[Result], protocol: str, n: int) -> None:
    popularity, activity = tables.by_popularity(results, protocol, n), tables.by_activity(results, protocol, n)
    title = "Item popularity decile (1 is the most popular; each holds a tenth of the ratings)"
    widgets.chart(curves.recall_by_group(results, popularity, protocol, n, title), "recall-by-popularity")
    widgets.chart(
        curves.recall_by_group(results, activity, protocol, n, "The user's training ratings"), "recall-by-activity"
    )


def list_table(results: Sequence[Result], n: int) -> pd.DataFrame:
    frame = tables.list_summary(results, n).drop(columns="n").assign(model=[result.spec.title for result in results])
    return frame.rename(columns={"model": "Model"} | {name: title for name, (title, _) in _LIST_COLUMNS.items()})


def list_metrics(results: Sequence[Result], n: int) -> None:
    helps = {title: st.column_config.NumberColumn(format="%.3f", help=help) for title, help in _LIST_COLUMNS.values()}
    widgets.table(list_table(results, n), rows=15, columns=helps)
    st.caption(f"Each user's top {n} among all items outside their training ratings, over the users with a case.")
