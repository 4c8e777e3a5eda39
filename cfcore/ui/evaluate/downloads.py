"""The files that Evaluate offers: its result, its split, and a model's lists and weights."""

from functools import partial

import streamlit as st

from cfcore.data.item_names import items_named, names_in
from cfcore.data.recipe import Loaded
from cfcore.models.registry import ModelSpec
from cfcore.reporting.leaderboard import leaderboard
from cfcore.reporting.report import html_report
from cfcore.reporting.tables import as_latex, as_markdown
from cfcore.reporting.verdict import short_name
from cfcore.text import for_markdown, plural
from cfcore.ui.evaluate import experiments
from cfcore.ui.evaluate.results import chosen_result, pick_result
from cfcore.ui.framework import choices, large_downloads, notices, widgets
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows import export
from cfcore.workflows.evaluate import Evaluation, Experiment, Result, Standings
from cfcore.workflows.recommend import ListOptions, recommend_all
from cfcore.workflows.setup import Setup

# Of the names to leave out that match no item, this many are shown.
_MOST_UNKNOWN_NAMES = 10
# This is in pixels.
_MENU_WIDTH = 620


def split_download(setup: Setup) -> None:
    """Offer the training and the test events as a zip file, or say why that cannot be done."""
    if setup.study.split.fold_count != 1:
        notices.caption(
            "This split has several training sets, so it cannot be downloaded. "
            "Choose a split with one, such as a random holdout or a cut in time."
        )
        return
    large_downloads.offer(
        "Download the split",
        "split.zip",
        export.split_seconds(setup),
        export.split_files,
        setup,
        help="train.csv and test.csv, so that any system can make its lists from the same "
        "training data.",
    )


def show(evaluation: Evaluation, standings: Standings, sidebar_model: ModelSpec) -> None:
    """Offer the report and the exported model's lists, and all other files in a popover."""
    models = [result for result in standings.ordered if not result.is_outside]
    report_place = st.container(width="content")
    lists_place = st.container(width="content")
    menu = widgets.popover("Export", "export", "download")
    with report_place:
        _report_download(evaluation, standings)
    if menu.open:
        with menu, st.container(width=_MENU_WIDTH):
            _show_menu(evaluation, standings, models, sidebar_model)
    if models:
        exported = chosen_result(choices.EXPORTED, models)
        with lists_place:
            _lists_download(evaluation.setup, exported, standings)


def _report_download(evaluation: Evaluation, standings: Standings) -> None:
    """Offer the report. It has every RMSE, for which the page may not have predicted yet."""
    train = evaluation.study.folds[0].train
    predictors = [result.spec.settings.predictor for result in evaluation.results]
    # Predicting the test's ratings takes about as long as a fit.
    seconds = sum(predictor.fit_seconds(train) for predictor in predictors if predictor)
    large_downloads.offer(
        "Report",
        "cf-lab-report.html",
        seconds,
        _report,
        evaluation,
        standings.metric.name,
        standings.n,
        help="One page that opens offline. Its first screen is the recommendation.",
    )


def _report(evaluation: Evaluation, metric: str, n: int) -> str:
    """Return the HTML report on an evaluation, by the named metric at list length `n`."""
    whole = evaluation.with_rating_errors()
    return html_report(whole, whole.standings(metric, n))


def _show_menu(
    evaluation: Evaluation, standings: Standings, models: list[Result], sidebar_model: ModelSpec
) -> None:
    """Offer the result's tables and one model's files, and show Python that repeats it all."""
    experiment = experiments.from_view(evaluation, standings, sidebar_model)
    st.markdown("**The result**")
    with st.container(horizontal=True, gap="xsmall"):
        _result_files(evaluation, standings, experiment)
    if models:
        st.markdown("**The model**")
        chosen = pick_result(choices.EXPORTED, models)
        _ask_for_exclusions(evaluation.setup.loaded)
        with st.container(horizontal=True, gap="xsmall"):
            _model_files(evaluation.setup, chosen, standings.n)
    st.caption("The same table from Python. Files are looked for in the working folder.")
    st.code(experiment.to_python())


def _result_files(evaluation: Evaluation, standings: Standings, experiment: Experiment) -> None:
    """Show a button for the experiment, and one for each table. A click makes the file."""
    metric = standings.metric.name
    n = standings.n
    widgets.download(
        "Experiment",
        "cf-lab-experiment.json",
        experiment.to_json,
        "Every setting of this test. Open it again with the button that names the split, "
        "or repeat it with cfcore run.",
    )
    widgets.download(
        "LaTeX", "table.tex", partial(as_latex, standings), "The table, for the package booktabs."
    )
    widgets.download("Markdown", "table.md", partial(as_markdown, standings), "The table.")
    widgets.download(
        "Leaderboard", "leaderboard.svg", partial(leaderboard, standings), "As a picture."
    )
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


def _as_tested(result: Result) -> ModelSpec:
    """Return a result's model with the values that `auto` came to, to fit on all the data."""
    return result.spec.with_values(result.spec.auto)


def _list_options(setup: Setup, n: int) -> ListOptions:
    """Return the options for exported lists of `n` items, without those that the visitor named."""
    data = setup.loaded.data
    is_excluded, _ = items_named(data.items, names_in(_exclusions_text(setup.loaded)))
    excluded = data.items.ids[is_excluded].tolist()
    return ListOptions(n=n, repeats=setup.study.rules.repeats, exclude=excluded)


def _lists_download(setup: Setup, result: Result, standings: Standings) -> None:
    """Offer everyone's list from a result's model, which is fitted again on all the data."""
    spec = _as_tested(result)
    large_downloads.offer(
        f"Everyone's top {standings.n}",
        "recommendations.csv",
        # The model was timed on the data of the split, which includes the pairs of a test file.
        export.model_seconds(setup.study.split.data, spec, "user"),
        recommend_all,
        setup.loaded.data,
        spec,
        _list_options(setup, standings.n),
        help=for_markdown(
            f"From {short_name(result, standings)}, fitted on all the data. "
            "Under Export you can pick another model, or leave items out."
        ),
    )


def _model_files(setup: Setup, result: Result, n: int) -> None:
    """Offer the `n` most similar items and the weights of a result's model, if it has any."""
    data = setup.loaded.data
    spec = _as_tested(result)
    seconds = export.model_seconds(setup.study.split.data, spec, "item")
    if "item" in spec.settings.capabilities.neighbors:
        large_downloads.offer(
            f"Similar {setup.loaded.words.item}s",
            "similar.csv",
            seconds,
            export.all_neighbors,
            data,
            spec,
            "item",
            _list_options(setup, n),
        )
    if export.has_model_files(spec):
        large_downloads.offer(
            "Weights or vectors",
            "model.zip",
            seconds,
            export.model_files,
            data,
            spec,
            help="Parquet tables from which any system can compute the lists.",
        )


def _exclusions_text(loaded: Loaded) -> str:
    """Return what the visitor has typed about the items to leave out of this data's lists."""
    return workspace().exclusions.get(loaded.data.digest, "")


def _ask_for_exclusions(loaded: Loaded) -> None:
    """Show a box for the items to leave out of the lists, and say how many it names.

    The tab keeps the text for each data set, because it may be too long for a link.
    """
    data = loaded.data
    noun = loaded.words.item
    texts = workspace().exclusions
    text = _exclusions_text(loaded)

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
    if text.strip():
        sentences = [f"Leaving out {plural(int(is_excluded.sum()), noun)}."]
        if unknown:
            sentences.append(f"Not found: {'; '.join(unknown[:_MOST_UNKNOWN_NAMES])}.")
        notices.caption(" ".join(sentences))
