"""The commands that test models on held-out ratings."""

import csv
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from cfcore.cli import options
from cfcore.cli.files import OutputFiles
from cfcore.cli.loading import load
from cfcore.cli.options import Options
from cfcore.cli.output import (
    note_no_effect,
    print_json,
    print_lines,
    print_notes,
    print_table,
    records,
    running,
)
from cfcore.errors import InputError

if TYPE_CHECKING:
    from cfcore.api.evaluation import Evaluation
    from cfcore.evaluation.goal import Trial
    from cfcore.workflows.tune import Tuning


def _print_evaluation(
    evaluation: "Evaluation",
    as_json: bool,
    metric: str,
    n: int,
    by: str | None = None,
    **extra_json: object,
) -> None:
    """Print an evaluation's notes to the error stream, and then its figures and its findings.

    Args:
        evaluation: What to print.
        as_json: Whether to print one JSON object, in place of tables and sentences.
        metric: The name of the metric that decides who wins.
        n: The list length at which the models are compared.
        by: How to slice the cases for one more table, if at all.
        **extra_json: Further entries of the JSON object.
    """
    from cfcore.reporting.tables import segment_figures

    standings = evaluation.standings(metric, n)
    slices = evaluation.slices(by, metric, n) if by else None
    print_notes([*evaluation.problems, *evaluation.warnings, *evaluation.notes])
    if as_json:
        view = {
            "metric": metric,
            "n": n,
            "verdict": evaluation.headline(metric, n),
            "winner": evaluation.winner(metric, n),
            "findings": evaluation.findings(n=n, metric=metric),
            "comparisons": records(evaluation.comparisons(metric, n)),
            "slices": None if slices is None else records(slices),
        }
        print_json(evaluation.as_json() | view | extra_json)
        return

    print_lines([evaluation.setup.description])
    _print_recalls(evaluation, n)
    is_in_recall_tables = metric in ("recall", "full_recall") and not standings.cut_to
    if not is_in_recall_tables:
        print_lines(["", standings.label])
        print_table(segment_figures(standings), "n/a")
    if slices is not None:
        print_lines(["", f"{standings.sliced_metric.label(n)} by {by}"])
        print_table(slices, "n/a")
    print_lines(["", *evaluation.findings(n=n, metric=metric)])


def _print_recalls(evaluation: "Evaluation", n: int) -> None:
    """Print a table for each protocol, with each model's recall at `n` and its rating errors."""
    study = evaluation.study
    headings = {"model": "model", "recall_all": "all", "low_all": "95% from", "high_all": "to"}
    for segment in study.segments:
        headings[f"recall_{segment}"] = segment
    if study.rules.runs > 1:
        headings["spread_all"] = "between runs"
    headings |= {"rmse": "RMSE", "mae": "MAE"}
    for protocol in study.protocols:
        table = evaluation.table(protocol, n)[list(headings)]
        print_lines(["", f"Recall@{n}, {study.protocol_name(protocol)}"])
        print_table(table.rename(columns=headings), "n/a")


def _named_files(arguments: tuple[str, ...]) -> dict[str, str]:
    """Return {name to show: path of a file of recommendations}, from --lists NAME=FILE."""
    files = {}
    for argument in arguments:
        name, _, file = argument.partition("=")
        if not file or name.strip() in files:
            raise InputError(
                "Give each file of lists a name of its own, as in --lists production=lists.csv."
            )
        files[name.strip()] = file
    return files


def _check_test_file_options(testing: Options) -> None:
    """Refuse --test together with --split, and note a --test-scale that lacks its --test."""
    if "split" in testing and "test" in testing:
        raise InputError("Give either --split or --test.")
    if "test_scale" in testing and "test" not in testing:
        note_no_effect("--test-scale", "it applies only to the file of --test")


@click.command()
@options.data
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="SPEC",
    help="Repeatable. By default, a line-up that suits the data.",
)
@click.option(
    "--lists",
    multiple=True,
    metavar="NAME=FILE",
    help="Lists made elsewhere, to compare with the models. Repeatable.",
)
@click.option(
    "--metric",
    metavar="NAME",
    help="What decides who wins: recall, or full_recall on a dated log or with lists.",
)
@click.option(
    "-n",
    type=click.IntRange(1),
    help="The list length at which models are compared; 10 by default.",
)
@click.option(
    "--by",
    metavar="COLUMN",
    help="Slice by a kept column, or by activity, popularity, new_users and so on.",
)
@click.option("--latex", type=options.output_file, help="Write the table as LaTeX to this file.")
@click.option(
    "--markdown", type=options.output_file, help="Write the table as Markdown to this file."
)
@click.option("--svg", type=options.output_file, help="Write the leaderboard as SVG to this file.")
@click.option("--report", type=options.output_file, help="Write an HTML report to this file.")
@click.option(
    "--per-user", type=options.output_file, help="Write each user's metrics to this CSV file."
)
@click.option(
    "--save", type=options.output_file, help="Write the experiment to this file, for cfcore run."
)
@options.testing
@options.as_json
@options.reading
@running()
def evaluate(
    data: tuple[str, ...],
    models: tuple[str, ...],
    lists: tuple[str, ...],
    metric: str | None,
    n: int | None,
    by: str | None,
    testing: Options,
    as_json: bool,
    reading: Options,
    **paths: Path | None,
) -> None:
    """Compare models on the short head and the long tail."""
    from cfcore import api
    from cfcore.evaluation.metrics.registry import metric_named

    _check_test_file_options(testing)
    if metric:
        metric_named(metric)  # A misspelt name is refused before the work.
    list_files = _named_files(lists)
    loaded = load(data, reading)
    other_paths = [testing.get("test"), *list_files.values()]
    other_inputs = [Path(path).expanduser() for path in other_paths if path]
    outputs = OutputFiles(paths, [*loaded.input_files, *other_inputs])
    evaluation = api.evaluate(loaded, models, lists=list_files, **testing)
    metric = metric or evaluation.default_metric
    n = n or evaluation.default_n
    if by:
        evaluation.slices(by, metric, n)  # An unknown column must fail before any file is replaced.
    contents = {
        option: _file_content(option, path, evaluation, metric, n)
        for option, path in outputs.paths.items()
    }
    outputs.write(contents)
    _print_evaluation(evaluation, as_json, metric, n, by)


def _file_content(option: str, path: Path, evaluation: "Evaluation", metric: str, n: int) -> str:
    """Return the text that an output option of `cfcore evaluate`, such as "latex", writes."""
    from cfcore.csv_writing import to_csv

    if option == "per_user":
        return to_csv(evaluation.per_user(n))
    if option == "save":
        return evaluation.experiment(metric, n).for_file(path).to_json()
    writers: dict[str, Callable[[str, int], str]] = {
        "latex": evaluation.latex,
        "markdown": evaluation.markdown,
        "svg": evaluation.svg,
        "report": evaluation.report,
    }
    return writers[option](metric, n)


def _trial_json(trial: "Trial") -> Options:
    """Return one trial as `cfcore tune --json` prints it."""
    return {
        "model": trial.spec.text,
        "value": trial.value,
        "recall": trial.recall,
        "problem": trial.problem or None,
    }


def _tuning_json(tuning: "Tuning | None") -> Options:
    """Return a tuning as `cfcore tune --json` prints it. None is a model without a winner."""
    if tuning is None:
        return {"trials": [], "best": None, "test": None, "notes": []}
    return {
        "trials": [_trial_json(trial) for trial in tuning.trials],
        "best": _trial_json(tuning.best),
        "test": _trial_json(tuning.test),
        "notes": tuning.notes,
    }


def _print_trials(trials: "list[Trial]") -> None:
    """Print a row for each trial, with its SPEC, its value of the goal and its recalls."""
    import pandas as pd

    rows = [{"model": trial.spec.text, "value": trial.value, **trial.recall} for trial in trials]
    print_table(pd.DataFrame(rows), "n/a")


def _print_tuning(tuning: "Tuning", as_json: bool) -> None:
    """Print all trials on validation data, and each model's winner on the test data."""
    if as_json:
        models = [
            {"model": spec_text, **_tuning_json(model_tuning)}
            for spec_text, model_tuning in tuning.models.items()
        ]
        about = {"goal": tuning.goal.title, "split": tuning.split}
        print_json({**about, **_tuning_json(tuning), "models": models})
        return
    distinct_problems = dict.fromkeys(trial.problem for trial in tuning.trials if trial.problem)
    print_notes(distinct_problems)
    print_lines(
        [f"Validation {tuning.goal.title}, and {tuning.goal.measured.protocol} recall by segment"]
    )
    _print_trials(tuning.trials)
    print_lines(["", f"Each model's winner, tested on {tuning.split}"])
    _print_trials([model_tuning.test for model_tuning in tuning.models.values() if model_tuning])
    print_lines(tuning.notes)


def _sweep_grid(arguments: tuple[str, ...]) -> dict[str, list[str]]:
    """Return {setting: values to try}, from the arguments of --sweep, such as k=10,20.

    A setting without values has an empty list. A value that holds a comma is quoted, as in CSV.
    """
    grid = {}
    for argument in arguments:
        name, _, values = argument.partition("=")
        if name in grid:
            raise InputError("Sweep each setting once, with all its values, as in --sweep k=10,20.")
        grid[name] = next(csv.reader([values]))
    return grid


@click.command()
@options.data
@click.option(
    "--model",
    required=True,
    multiple=True,
    metavar="SPEC",
    help="Repeatable: each gets the same budget.",
)
@click.option(
    "--sweep",
    multiple=True,
    metavar="KEY[=V,V,…]",
    help="Try these values, or the usual steps. Repeatable.",
)
@click.option(
    "--search",
    multiple=True,
    metavar="KEY",
    help="Search this. By default, all that the SPEC leaves open.",
)
@click.option(
    "--trials", type=click.IntRange(1), help="The search's budget in trials; 30 by default."
)
@click.option(
    "--seconds", type=click.FloatRange(0, min_open=True), help="Start no trial after this long."
)
@options.goal
@options.testing
@options.as_json
@options.reading
@running()
def tune(
    data: tuple[str, ...],
    model: tuple[str, ...],
    sweep: tuple[str, ...],
    search: tuple[str, ...],
    goal: Options,
    testing: Options,
    as_json: bool,
    reading: Options,
    **limits: Any,
) -> None:
    """Choose a model's settings on validation data, and test the winner."""
    from cfcore import api

    _check_test_file_options(testing)
    grid = _sweep_grid(sweep)
    budget = {name: limit for name, limit in limits.items() if limit is not None}
    if grid:
        for name in budget:
            note_no_effect(f"--{name}", "it limits a search, and a sweep tries every combination")
    loaded = load(data, reading)
    tuning = api.tune(loaded, model, sweep=grid, search=search, **budget, **goal, **testing)
    _print_tuning(tuning, as_json)


_EXISTING_PATH = click.Path(exists=True, resolve_path=True)


@click.command()
@click.argument("experiment_file", type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--data",
    "paths",
    multiple=True,
    type=_EXISTING_PATH,
    help="Where the ratings are, if not beside the file.",
)
@click.option("--test", type=_EXISTING_PATH, help="Where the test file is, likewise.")
@options.as_json
@running()
def run(experiment_file: str, paths: tuple[str, ...], test: str | None, as_json: bool) -> None:
    """Rerun a saved experiment."""
    from cfcore import api

    rerun = api.run(experiment_file, paths, test)
    _print_evaluation(
        rerun.evaluation, as_json, rerun.metric, rerun.n, data_matches=rerun.data_matches
    )


ALL = evaluate, tune, run
