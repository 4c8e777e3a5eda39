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
from cfcore.cli.output import note, print_json, print_table, records, running, say
from cfcore.errors import InputError

if TYPE_CHECKING:
    from cfcore.evaluation.goal import Trial
    from cfcore.workflows.evaluate import Evaluation
    from cfcore.workflows.tune import Tuning


def _print_evaluation(
    evaluation: "Evaluation",
    as_json: bool,
    metric: str,
    n: int,
    by: str | None = None,
    **extra: object,
) -> None:
    from cfcore.reporting.display import all_figures

    study, standings = evaluation.study, evaluation.standings(metric, n)
    slices = evaluation.slices(by, metric, n) if by else None
    note([*evaluation.problems, *evaluation.warnings, *evaluation.notes])
    if as_json:
        view = {
            "metric": metric,
            "n": n,
            "verdict": evaluation.headline(metric, n),
            "winner": evaluation.winner(metric, n),
            "findings": evaluation.findings(n=n, metric=metric),
            "comparisons": records(evaluation.comparisons(metric, n)),
        }
        return print_json(
            evaluation.as_json()
            | view
            | {"slices": None if slices is None else records(slices)}
            | extra
        )
    say([evaluation.setup.description])
    apart = {f"recall_{name}": name for name in list(study.segments)[1:]}
    headings = {
        "model": "model",
        "recall_all": "all",
        "low_all": "95% from",
        "high_all": "to",
        **apart,
    }
    headings |= {"spread_all": "between runs"} if study.rules.runs > 1 else {}
    headings |= {"rmse": "RMSE", "mae": "MAE"}
    for protocol in study.protocols:
        say(["", f"Recall@{n}, {study.protocol_name(protocol)}"])
        print_table(evaluation.table(protocol, n)[list(headings)].rename(columns=headings), "n/a")
    if metric not in ("recall", "full_recall") or standings.cut_to:
        say(["", standings.label])
        print_table(
            all_figures(standings).iloc[
                :, : 1 + len(standings.segments) * (1 + (study.rules.runs > 1))
            ],
            "n/a",
        )
    if slices is not None:
        say(["", f"{standings.sliced_metric.label(n)} by {by}"])
        print_table(slices, "n/a")
    return say(["", *evaluation.findings(n=n, metric=metric)])


def _named_files(texts: tuple[str, ...]) -> dict[str, str]:
    named = {name.strip(): file for name, _, file in (text.partition("=") for text in texts)}
    if len(named) < len(texts) or not all(named.values()):
        raise InputError(
            "Give each file of lists a name of its own, as in --lists production=lists.csv."
        )
    return named


def _check_one_split(testing: Options) -> None:
    if "split" in testing and "test" in testing:
        raise InputError("Give either --split or --test.")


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
    help="Lists made elsewhere, as a contestant. Repeatable.",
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
    from cfcore.text import to_csv

    _check_one_split(testing)
    if metric:
        metric_named(metric)  # A misspelt name is refused before the work.
    list_files = _named_files(lists)
    loaded = load(data, reading)
    other_inputs = [
        Path(path).expanduser() for path in (testing.get("test"), *list_files.values()) if path
    ]
    outputs = OutputFiles(paths, [*loaded.input_files, *other_inputs])
    evaluation = api.evaluate(loaded, models, lists=list_files, **testing)
    metric = metric or evaluation.default_metric
    n = n or evaluation.default_n
    contents: dict[str, Callable[[str, int], str]] = {
        "latex": evaluation.latex,
        "markdown": evaluation.markdown,
        "svg": evaluation.svg,
        "report": evaluation.report,
        "per_user": lambda metric, n: to_csv(evaluation.per_user(n)),
        "save": lambda metric, n: (
            evaluation.experiment(metric, n).for_file(outputs.paths["save"]).to_json()
        ),
    }
    if by:
        evaluation.slices(by, metric, n)  # An unknown column must fail before any file is replaced.
    outputs.write({option: contents[option](metric, n) for option in outputs.paths})
    _print_evaluation(evaluation, as_json, metric, n, by)


def _trial_json(trial: "Trial") -> Options:
    return {
        "model": trial.spec.text,
        "value": trial.value,
        "recall": trial.recall,
        "problem": trial.problem or None,
    }


def _tuning_json(tuning: "Tuning | None") -> Options:
    if tuning is None:
        return {"trials": [], "best": None, "test": None, "notes": []}
    return {
        "trials": list(map(_trial_json, tuning.trials)),
        "best": _trial_json(tuning.best),
        "test": _trial_json(tuning.test),
        "notes": tuning.notes,
    }


def _print_trials(trials: "list[Trial]") -> None:
    import pandas as pd

    print_table(
        pd.DataFrame(
            {"model": each.spec.text, "value": each.value, **each.recall} for each in trials
        ),
        "n/a",
    )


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
    "--trials",
    type=click.IntRange(1),
    default=30,
    show_default=True,
    help="The search's budget in trials.",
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
    goal: Options,
    testing: Options,
    as_json: bool,
    reading: Options,
    **searching: Any,
) -> None:
    """Choose a model's settings on validation data, and test the winner."""
    from cfcore import api

    _check_one_split(testing)
    grid = {
        name: next(csv.reader([values]))
        for name, _, values in (text.partition("=") for text in sweep)
    }
    if len(grid) < len(sweep):
        raise InputError("Sweep each setting once, with all its values, as in --sweep k=10,20.")
    tuning = api.tune(load(data, reading), model, sweep=grid, **searching, **goal, **testing)
    if as_json:
        models = [{"model": model, **_tuning_json(each)} for model, each in tuning.models.items()]
        return print_json(
            {
                "goal": tuning.goal.title,
                "split": tuning.split,
                **_tuning_json(tuning),
                "models": models,
            }
        )
    note(dict.fromkeys(trial.problem for trial in tuning.trials if trial.problem))
    say([f"Validation {tuning.goal.title}, and {tuning.goal.measured.protocol} recall by segment"])
    _print_trials(tuning.trials)
    say(["", f"Each model's winner, tested on {tuning.split}"])
    _print_trials([each.test for each in tuning.models.values() if each])
    return say(tuning.notes)


_EXISTING = click.Path(exists=True, resolve_path=True)


@click.command()
@click.argument("experiment_file", type=click.Path(exists=True, dir_okay=False))
@click.option(
    "--data",
    "paths",
    multiple=True,
    type=_EXISTING,
    help="Where the ratings are, if not beside the file.",
)
@click.option("--test", type=_EXISTING, help="Where the test file is, likewise.")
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
