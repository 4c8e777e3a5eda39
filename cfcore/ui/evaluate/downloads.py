"""The files that Evaluate offers: its result, its split, and a model's lists and weights."""

from functools import partial

import streamlit as st

from cfcore.data.item_names import items_named, names_in
from cfcore.data.recipe import Loaded
from cfcore.models.registry import ModelSpec
from cfcore.reporting.leaderboard import leaderboard
from cfcore.reporting.report import html_report
from cfcore.reporting.tables import as_latex, as_markdown
from cfcore.text import plural
from cfcore.ui.evaluate import experiments
from cfcore.ui.evaluate.results import pick_result
from cfcore.ui.framework import choices, large_downloads, notices, widgets
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows import export
from cfcore.workflows.evaluate import Evaluation, Experiment, Standings
from cfcore.workflows.recommend import ListOptions, recommend_all
from cfcore.workflows.setup import Setup

# Of the names to leave out that match no item, this many are shown.
_MOST_UNKNOWN_NAMES = 10


def split_download(setup: Setup) -> None:
    """Offer the training and the test events as a zip file, unless the split has several folds."""
    if setup.study.split.fold_count != 1:
        return
    large_downloads.offer(
        "The split",
        "split.zip",
        export.split_seconds(setup),
        export.split_files,
        setup,
        help="train.csv and test.csv, so that any system can make its lists from the same "
        "training data.",
    )


def downloads(evaluation: Evaluation, standings: Standings, sidebar_model: ModelSpec) -> None:
    """Offer the result's files and those of a chosen model, and show Python that repeats it all."""
    experiment = experiments.on_show(evaluation, standings, sidebar_model)
    st.markdown("**The result**")
    with st.container(horizontal=True, gap="xsmall"):
        _result_files(evaluation, standings, experiment)
    models = [result for result in standings.ordered if not result.is_outside]
    if models:
        st.markdown("**The model**")
        chosen = pick_result(choices.EXPORTED, models)
        _model_files(evaluation.setup, chosen.spec, standings.n)
    st.caption("The same table from Python. Files are looked for in the working folder.")
    st.code(experiment.to_python())


def _result_files(evaluation: Evaluation, standings: Standings, experiment: Experiment) -> None:
    """Show a button for the report, the experiment, and each table. A click makes the file."""
    metric = standings.metric.name
    n = standings.n
    widgets.download(
        "Report",
        "cf-lab-report.html",
        partial(html_report, evaluation, standings),
        "One page that opens offline. Its first screen is the recommendation.",
    )
    widgets.download(
        "Experiment",
        "cf-lab-experiment.json",
        experiment.to_json,
        "Reopen it in the set-up, or rerun it with cfcore run.",
    )
    widgets.download(
        "LaTeX", "table.tex", partial(as_latex, standings), "The table, for the package booktabs."
    )
    widgets.download("Markdown", "table.md", partial(as_markdown, standings), "The table.")
    widgets.download("Leaderboard", "leaderboard.svg", partial(leaderboard, standings))
    widgets.download_csv(
        "Table",
        "table.csv",
        partial(evaluation.metric_table, metric, n),
        "With intervals, unrounded.",
    )
    widgets.download_csv(
        "Curves", "curves.csv", partial(evaluation.curves, metric), "Every point of every curve."
    )
    widgets.download_csv("Per-user metrics", "per-user.csv", partial(evaluation.per_user, n))


def _model_files(setup: Setup, tested: ModelSpec, n: int) -> None:
    """Offer everyone's top `n` from a model, and its similar items and weights if it has any.

    The model is fitted again on all the data, with the values that `auto` came to in the test.
    """
    data = setup.loaded.data
    spec = tested.with_values(tested.auto)
    excluded = _ask_for_exclusions(setup.loaded)
    options = ListOptions(n=n, repeats=setup.study.rules.repeats, exclude=excluded)
    has_neighbors = "item" in spec.settings.capabilities.neighbors
    has_files = export.has_model_files(spec)
    # The model was timed on the data of the split, which includes the pairs of a test file.
    tested_data = setup.study.split.data
    seconds_for_users = export.model_seconds(tested_data, spec, "user")
    seconds_for_items = export.model_seconds(tested_data, spec, "item")
    with st.container(horizontal=True, gap="xsmall"):
        large_downloads.offer(
            f"Everyone's top {n}",
            "recommendations.csv",
            seconds_for_users,
            recommend_all,
            data,
            spec,
            options,
        )
        if has_neighbors:
            large_downloads.offer(
                f"Similar {setup.loaded.words.item}s",
                "similar.csv",
                seconds_for_items,
                export.all_neighbors,
                data,
                spec,
                "item",
                options,
            )
        if has_files:
            large_downloads.offer(
                "Weights or vectors",
                "model.zip",
                seconds_for_items,
                export.model_files,
                data,
                spec,
                help="Parquet tables from which any system can compute the lists.",
            )


def _ask_for_exclusions(loaded: Loaded) -> list[str]:
    """Show a box for the items to leave out of the lists, and return the ids that it names.

    The tab keeps the text for each data set, because it may be too long for a link.
    """
    data = loaded.data
    noun = loaded.words.item
    texts = workspace().exclusions
    text = texts.get(data.digest, "")

    def remember(new_text: str) -> None:
        texts[data.digest] = new_text

    st.text_area(
        f"{noun.capitalize()}s to leave out of the lists",
        text,
        height=68,
        help="An id or a title a line, such as postage or what is out of stock. "
        "Paste a column from a spreadsheet.",
        **widgets.bound("excluded", text, remember),
    )
    is_excluded, unknown = items_named(data.items, names_in(text))
    excluded: list[str] = data.items.ids[is_excluded].tolist()
    if text.strip():
        sentences = [f"Leaving out {plural(len(excluded), noun)}."]
        if unknown:
            sentences.append(f"Not found: {'; '.join(unknown[:_MOST_UNKNOWN_NAMES])}.")
        notices.caption(" ".join(sentences))
    return excluded
