"""Saving what Evaluate shows as an experiment, and bringing a saved one back."""

from dataclasses import replace
from pathlib import PurePath

from cfcore.data.catalog import DATA_SETS
from cfcore.data.reading import File
from cfcore.data.recipe import Recipe
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.models.registry import ModelSpec
from cfcore.ui.common import lineup, sources
from cfcore.ui.evaluate import outside_lists
from cfcore.ui.framework import choices, notices, state, widgets
from cfcore.ui.framework.tabs import workspace
from cfcore.ui.framework.uploads import UPLOAD
from cfcore.ui.framework.workspace import OpenedExperiment
from cfcore.workflows.evaluate import Evaluation, Experiment, Standings
from cfcore.workflows.setup import Setup


def from_view(evaluation: Evaluation, standings: Standings, sidebar_model: ModelSpec) -> Experiment:
    """Return an evaluation's experiment, with the chart on show and the sidebar's model."""
    experiment = evaluation.experiment(standings.metric.name, standings.n)
    chart = {choice.name: choice.text for choice in choices.CHART if choice.text != choice.default}
    # Where it took part, the model is saved with what `auto` came to, as the line-up is.
    as_tested = (spec for spec in experiment.models if spec.settings == sidebar_model.settings)
    return replace(experiment, chart=chart, sidebar_model=next(as_tested, sidebar_model))


def uploader() -> None:
    """Show the uploader that opens a saved experiment."""
    widgets.take_files(
        "Open a saved experiment",
        "experiment",
        _open,
        "Save one under Export, below the leaderboard.",
    )


def _open(files: list[File]) -> None:
    """Set the dashboard's choices to those of the experiment in the first of the files.

    A path in the experiment is never read. It can only match data that is already on offer, and
    otherwise the visitor is asked to upload that data.
    """
    experiment = Experiment.from_json(files[0].content)
    recipe = experiment.recipe
    has_data = sources.expect(_data_choice(recipe), recipe)
    state.set_settings(recipe.filters)
    state.set_settings(experiment.rules)
    choices.SPLIT.set(experiment.split)
    choices.TEST_FILE.set(experiment.test and PurePath(experiment.test).name)
    _restore_models(experiment)
    outside_lists.set_list_files(
        {name: PurePath(path).name for name, path in experiment.lists.items()}
    )
    _restore_view(experiment)
    workspace().opened_experiment = OpenedExperiment(experiment)
    if not has_data:
        file_names = ", ".join(recipe.sources)
        notices.post(f"This experiment was saved with {file_names}. Upload that in the sidebar.")


def _data_choice(recipe: Recipe) -> str:
    """Return the name in the data picker for a recipe's data set, served file or upload."""
    if recipe.method:
        return DATA_SETS.parse(recipe.sources[0]).shortened().text
    served_name = f"file:{PurePath(recipe.sources[0]).name}"
    return served_name if served_name in sources.served() else UPLOAD


def _restore_models(experiment: Experiment) -> None:
    """Set the line-up and the sidebar's model to those of an experiment.

    One that names no model for the sidebar gives it the last of its line-up, so that no other joins
    the test.
    """
    models = experiment.models
    last_model = models[-1] if models else None
    sidebar_model = experiment.sidebar_model or last_model
    if sidebar_model:
        choices.MODEL.set(sidebar_model.text)
    is_last = last_model is not None and last_model == sidebar_model
    lineup.use(models[:-1] if is_last else models)
    lineup.remember_if_buy_again_is_left_out(models, experiment.rules.repeats == "include")
    tested_settings = [spec.settings for spec in models]
    if sidebar_model is None or sidebar_model.settings not in tested_settings:
        notices.post("The sidebar's model was not in this experiment's line-up, and has joined it.")


def _restore_view(experiment: Experiment) -> None:
    """Set the metric, the list length and the chart to those that an experiment was saved with."""
    metric = METRICS[experiment.metric]
    # Either recall is the drop-down's default, and the protocol tells the two apart.
    choices.MEASURE.set(None if metric in RECALLS.values() else metric.name)
    choices.PROTOCOL.set(metric.protocol)
    choices.AT.set(str(experiment.n))
    for choice in choices.CHART:
        choice.set(experiment.chart.get(choice.name))


def warn_of_differences(setup: Setup) -> None:
    """Say why an opened experiment's figures may differ from those that it was saved with.

    The experiment is forgotten once the page tests on another split than it first did.
    """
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
