"""The commands that test models on held-out ratings."""

from typing import TYPE_CHECKING, Any

import click

from cfcore.cli import options
from cfcore.cli.loading import load
from cfcore.cli.options import Options
from cfcore.cli.output import note, print_json, print_table, running, say
from cfcore.errors import InputError

if TYPE_CHECKING:
    from cfcore.evaluation.goal import Trial
    from cfcore.workflows.evaluate import Evaluation


def _print_evaluation(evaluation: "Evaluation", as_json: bool, **extra: object) -> None:
    study = evaluation.study
    note([*evaluation.problems, *evaluation.notes])
    if as_json:
        return print_json(evaluation.as_json() | extra)
    say([evaluation.setup.description])
    n, apart = min(10, study.rules.max_n), {f"recall_{name}": name for name in list(study.segments)[1:]}
    headings = {"model": "model", "recall_all": "all", "low_all": "95% from", "high_all": "to", **apart}
    headings |= {"rmse": "RMSE", "mae": "MAE"}
    for protocol in study.protocols:
        say(["", f"Recall@{n}, {study.protocol_name(protocol)}"])
        print_table(evaluation.table(protocol, n)[list(headings)].rename(columns=headings), "n/a")
    return say(["", *evaluation.findings("sampled", n)])


def _check_one_split(testing: Options) -> None:
    if "split" in testing and "test" in testing:
        raise InputError("Give either --split or --test.")


@click.command()
@options.data
@click.option("--model", "models", multiple=True, metavar="SPEC", help="Repeatable. By default, the paper's line-up.")
@click.option("--report", type=options.output_file, help="Write an HTML report to this file.")
@click.option("--per-user", type=options.output_file, help="Write each user's metrics to this CSV file.")
@click.option("--save", type=options.output_file, help="Write the experiment to this file, for cfcore run.")
@options.testing
@options.as_json
@options.reading
@running()
def evaluate(
    data: tuple[str, ...], models: tuple[str, ...], testing: Options, as_json: bool, reading: Options, **files: Any
) -> None:
    """Compare recall and precision on the short head and the long tail."""
    from cfcore import api
    from cfcore.text import to_csv

    _check_one_split(testing)
    evaluation = api.evaluate(load(data, reading), models, **testing)
    n = min(10, evaluation.study.rules.max_n)
    contents = {
        "report": lambda: evaluation.report(n=n),
        "per_user": lambda: to_csv(evaluation.per_user(n)),
        "save": lambda: evaluation.experiment(n=n).to_json(),
    }
    for name, file in files.items():
        if file:
            file.write(contents[name]())
    _print_evaluation(evaluation, as_json)


def _trial_json(trial: "Trial") -> Options:
    return {"model": trial.spec.text, "value": trial.value, "recall": trial.recall, "problem": trial.problem or None}


def _print_trials(trials: "list[Trial]") -> None:
    import pandas as pd

    print_table(pd.DataFrame({"model": each.spec.text, "value": each.value, **each.recall} for each in trials), "n/a")


@click.command()
@options.data
@options.model
@click.option("--sweep", multiple=True, metavar="KEY[=V,V,…]", help="Try these values, or the usual steps. Repeatable.")
@click.option("--search", multiple=True, metavar="KEY", help="Search this. By default, all that the SPEC leaves open.")
@click.option("--trials", type=click.IntRange(1), default=30, show_default=True, help="The search's budget in trials.")
@click.option("--seconds", type=click.FloatRange(0, min_open=True), help="Start no trial after this long.")
@options.goal
@options.testing
@options.as_json
@options.reading
@running()
def tune(
    data: tuple[str, ...],
    model: str,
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
    grid = {name: values.split(",") if values else [] for name, _, values in (text.partition("=") for text in sweep)}
    if len(grid) < len(sweep):
        raise InputError("Sweep each setting once, with all its values, as in --sweep k=10,20.")
    tuning = api.tune(load(data, reading), model, sweep=grid, **searching, **goal, **testing)
    if as_json:
        winner = {"best": _trial_json(tuning.best), "test": _trial_json(tuning.test)}
        return print_json({"goal": tuning.goal.title, "trials": list(map(_trial_json, tuning.trials)), **winner})
    note(dict.fromkeys(trial.problem for trial in tuning.trials if trial.problem))
    say([f"Validation {tuning.goal.title}, and {tuning.goal.measured.protocol} recall by segment"])
    _print_trials(tuning.trials)
    say(["", "The winner on the test split"])
    return _print_trials([tuning.test])


_EXISTING = click.Path(exists=True, resolve_path=True)


@click.command()
@click.argument("experiment_file", type=click.Path(exists=True, dir_okay=False))
@click.option("--data", "paths", multiple=True, type=_EXISTING, help="Where the ratings are, if not beside the file.")
@click.option("--test", type=_EXISTING, help="Where the test file is, likewise.")
@options.as_json
@running()
def run(experiment_file: str, paths: tuple[str, ...], test: str | None, as_json: bool) -> None:
    """Rerun a saved experiment."""
    from cfcore import api

    evaluation, matches = api.run(experiment_file, paths, test)
    _print_evaluation(evaluation, as_json, data_matches=matches)


ALL = evaluate, tune, run
