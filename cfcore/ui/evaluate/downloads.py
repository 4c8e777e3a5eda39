"""Taking an evaluation away, and bringing a saved one back."""

from dataclasses import replace
from functools import partial
from pathlib import PurePath

import streamlit as st

from cfcore.data.catalog import DATA_SETS
from cfcore.data.item_names import items_named, names_in
from cfcore.data.reading import File
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.models.registry import ModelSpec
from cfcore.text import plural
from cfcore.ui.common import lineup, sources
from cfcore.ui.evaluate.results import pick_result
from cfcore.ui.framework import choices, jobs, large_downloads, notices, state, widgets
from cfcore.ui.framework.tabs import workspace
from cfcore.ui.framework.uploads import UPLOAD
from cfcore.ui.framework.workspace import OpenedExperiment
from cfcore.workflows import export
from cfcore.workflows.evaluate import Evaluation, Experiment, Standings
from cfcore.workflows.recommend import ListOptions, recommend_all
from cfcore.workflows.setup import Setup


def split_download(setup: Setup) -> None:
    if setup.study.split.fold_count == 1:
        help = "train.csv and test.csv, so that any system can make its lists from the same training data."
        seconds = export.split_seconds(setup)
        large_downloads.offer(
            "The split", "split.zip", seconds, export.split_files, setup, help=help
        )


def _experiment(evaluation: Evaluation, standings: Standings, model: ModelSpec) -> Experiment:
    """Return the experiment with the page's view: the chart on show, and the sidebar's `model`."""
    experiment = evaluation.experiment(standings.metric.name, standings.n)
    chart = {choice.name: choice.text for choice in choices.CHART if choice.text != choice.default}
    # Where it took part, the model is saved with what `auto` came to, as the line-up is.
    tested = next((spec for spec in experiment.models if spec.settings == model.settings), model)
    return replace(experiment, chart=chart, sidebar_model=tested)


def downloads(evaluation: Evaluation, standings: Standings, model: ModelSpec) -> None:
    view = standings.metric.name, standings.n
    experiment = _experiment(evaluation, standings, model)
    st.markdown("**The result**")
    with st.container(horizontal=True, gap="xsmall"):
        help = "One page that opens offline. Its first screen is the recommendation."
        widgets.download("Report", "cf-lab-report.html", lambda: evaluation.report(*view), help)
        help = "Reopen it in the set-up, or rerun it with cfcore run."
        widgets.download("Experiment", "cf-lab-experiment.json", experiment.to_json, help)
        widgets.download(
            "LaTeX",
            "table.tex",
            lambda: evaluation.latex(*view),
            "The table, for the package booktabs.",
        )
        widgets.download("Markdown", "table.md", lambda: evaluation.markdown(*view), "The table.")
        widgets.download("Leaderboard", "leaderboard.svg", lambda: evaluation.svg(*view))
        widgets.download_csv(
            "Table",
            "table.csv",
            lambda: evaluation.metric_table(*view),
            "With intervals, unrounded.",
        )
        widgets.download_csv(
            "Curves",
            "curves.csv",
            partial(evaluation.curves, standings.metric.name),
            "Every point of every curve.",
        )
        widgets.download_csv(
            "Per-user metrics", "per-user.csv", lambda: evaluation.per_user(standings.n)
        )
    if models := [result for result in standings.ordered if not result.is_outside]:
        st.markdown("**The model**")
        _hand_over(evaluation.setup, pick_result(choices.EXPORTED, models).spec, standings.n)
    st.caption("The same table from Python. Files are looked for in the working folder.")
    st.code(experiment.to_python())


def _hand_over(setup: Setup, spec: ModelSpec, n: int) -> None:
    """The model is refitted on all the data, with the values that `auto` came to in the test."""
    data, words, spec = setup.loaded.data, setup.loaded.words, spec.with_values(spec.auto)
    help = "An id or a title a line, such as postage or what is out of stock. Paste a column from a spreadsheet."
    texts = workspace().exclusions
    typed, label = (
        texts.get(data.digest, ""),
        f"{words.item.capitalize()}s to leave out of the lists",
    )
    st.text_area(
        label,
        typed,
        height=68,
        help=help,
        **widgets.bound("excluded", typed, partial(texts.__setitem__, data.digest)),
    )
    is_excluded, unknown = items_named(data.items, names_in(typed))
    excluded = data.items.ids[is_excluded].tolist()
    if typed.strip():
        notices.caption(
            f"Leaving out {plural(len(excluded), words.item)}."
            + f" Not found: {'; '.join(unknown[:10])}." * bool(unknown)
        )
    rules = ListOptions(n=n, repeats=setup.study.rules.repeats, exclude=excluded)
    has_neighbors, has_files = jobs.result(
        "exports", export.what_it_offers, setup.study.split.fold().train, spec
    )
    for_users, for_items = (export.model_seconds(data, spec, kind) for kind in ("user", "item"))
    with st.container(horizontal=True, gap="xsmall"):
        large_downloads.offer(
            f"Everyone's top {n}",
            "recommendations.csv",
            for_users,
            recommend_all,
            data,
            spec,
            rules,
        )
        if has_neighbors:
            similar = export.all_neighbors, data, spec, "item", rules
            large_downloads.offer(f"Similar {words.item}s", "similar.csv", for_items, *similar)
        if has_files:
            help = "Parquet tables from which any system can compute the lists."
            large_downloads.offer(
                "Weights or vectors",
                "model.zip",
                for_items,
                export.model_files,
                data,
                spec,
                help=help,
            )


def opener() -> None:
    widgets.take_files(
        "Open a saved experiment",
        "experiment",
        _open,
        "Save one under Take it with you, at the end of this page.",
    )


def _open(files: list[File]) -> None:
    """Only choices are set. A path in the file is never read: it can only match what is already on offer."""
    experiment = Experiment.from_json(files[0].content)
    recipe = experiment.recipe
    if recipe.method:
        name = DATA_SETS.parse(recipe.sources[0]).shortened().text
    else:
        name = (
            served
            if (served := f"file:{PurePath(recipe.sources[0]).name}") in sources.served()
            else UPLOAD
        )
    is_here = sources.expect(name, recipe)
    state.set_settings(recipe.filters)
    state.set_settings(experiment.rules)
    choices.SPLIT.set(experiment.split)
    choices.TEST_FILE.set(experiment.test and PurePath(experiment.test).name)
    _use_models(experiment)
    lineup.set_list_files({name: PurePath(path).name for name, path in experiment.lists.items()})
    metric = METRICS[experiment.metric]
    choices.MEASURE.set(None if metric in RECALLS.values() else metric.name)
    choices.PROTOCOL.set(metric.protocol)
    choices.AT.set(str(experiment.n))
    for choice in choices.CHART:
        choice.set(experiment.chart.get(choice.name))
    workspace().opened_experiment = OpenedExperiment(experiment)
    if not is_here:
        notices.post(
            f"This experiment was saved with {', '.join(recipe.sources)}. Upload that in the sidebar."
        )


def _use_models(experiment: Experiment) -> None:
    """Restore the line-up and the sidebar's model. If that came last, it follows the sidebar again."""
    own = experiment.sidebar_model
    if own:
        choices.MODEL.set(own.text)
    follows_sidebar = experiment.models[-1:] == (own,)
    lineup.use(
        experiment.models[:-1] if follows_sidebar else experiment.models, with_own=follows_sidebar
    )
    lineup.note_if_buy_again_is_left_out(experiment.models, experiment.rules.repeats == "include")


def check_opened(setup: Setup) -> None:
    """Say why an opened experiment's figures may differ, for as long as its split is on show."""
    opened = workspace().opened_experiment
    if opened is None:
        return
    digest = setup.study.split.digest
    opened.split_digest = opened.split_digest or digest
    if opened.split_digest != digest or opened.experiment.split != setup.split:
        workspace().opened_experiment = None
        return
    for note in opened.experiment.notes(setup.study, setup.stray_count):
        notices.warning(note)
