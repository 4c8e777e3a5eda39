"""The commands that test models on held-out ratings."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cfcore.cli import options
from cfcore.cli.loading import load
from cfcore.cli.options import Options
from cfcore.cli.output import note, print_json, print_table, running, say
from cfcore.errors import InputError

if TYPE_CHECKING:
    from cfcore.api import Evaluation
    from cfcore.evaluation.tuning import Trial


def _print_evaluation(evaluation: "Evaluation", as_json: bool, **extra: object) -> None:
    from cfcore.evaluation import tables

    study = evaluation.study
    note(study.split.notes)
    note(f"{result.spec.text}: {text}" for result in evaluation.results for text in result.ranks.notes)
    if as_json:
        return print_json(tables.as_json(study, evaluation.results) | extra)
    n, counts = min(10, study.rules.max_n), [study.case_count(segment) for segment in ("all", "head", "tail")]
    say(
        [
            "{:,} cases: {:,} in the head, {:,} in the tail.".format(*counts)
            + f" {study.cases.cold.sum():,} are cold. The head has {study.head_items:,} items."
        ]
    )
    for protocol in study.protocols:
        say(["", f"Recall@{n}, {study.protocol_name(protocol)}"])
        table = evaluation.table(protocol, n)[
            ["model", "recall_all", "low_all", "high_all", "recall_head", "recall_tail", "rmse", "mae"]
        ]
        print_table(
            table.set_axis(["model", "all", "95% from", "to", "head", "tail", "RMSE", "MAE"], axis="columns"),
            "n/a",
        )
    return say(["", *evaluation.findings("sampled", n)])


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
    help="Repeat for several. By default, the paper's line-up.",
)
@options.testing
@options.as_json
@options.reading
@running()
def evaluate(data: tuple[str, ...], models: tuple[str, ...], testing: Options, as_json: bool, reading: Options) -> None:
    """Compare recall and precision on the short head and the long tail."""
    from cfcore import api

    _check_one_split(testing)
    _print_evaluation(api.evaluate(load(data, reading), models, **testing), as_json)


def _trial_json(trial: "Trial") -> Options:
    return {
        "model": trial.spec.text,
        "value": trial.value,
        "recall": trial.recall,
        "problem": trial.problem or None,
    }


@click.command()
@options.data
@options.model
@click.option(
    "--sweep",
    multiple=True,
    metavar="KEY[=V,V,…]",
    help="Try these values, or the usual steps. Repeat for a grid.",
)
@click.option(
    "--search",
    multiple=True,
    metavar="KEY",
    help="Search this parameter. By default, all that the SPEC leaves open.",
)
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
    search: tuple[str, ...],
    trials: int,
    seconds: float | None,
    goal: Options,
    testing: Options,
    as_json: bool,
    reading: Options,
) -> None:
    """Choose a model's settings on validation data, and test the winner."""
    import pandas as pd

    from cfcore import api

    _check_one_split(testing)
    if sweep and search:
        raise InputError("Give either --sweep or --search.")
    grid = {name: values.split(",") if values else [] for name, _, values in (text.partition("=") for text in sweep)}
    if len(grid) < len(sweep):
        raise InputError("Sweep each setting once, with all its values, as in --sweep k=10,20.")
    tuning = api.tune(
        load(data, reading),
        model,
        sweep=grid,
        search=search,
        trials=trials,
        seconds=seconds,
        **goal,
        **testing,
    )
    if as_json:
        tried = list(map(_trial_json, tuning.trials))
        return print_json(
            {
                "goal": tuning.goal.title,
                "trials": tried,
                "best": _trial_json(tuning.best),
                "test": _trial_json(tuning.test),
            }
        )
    note(dict.fromkeys(trial.problem for trial in tuning.trials if trial.problem))
    say([f"Validation {tuning.goal.title}, and {tuning.goal.protocol} recall by segment"])
    print_table(
        pd.DataFrame({"model": trial.spec.text, "value": trial.value, **trial.recall} for trial in tuning.trials),
        "n/a",
    )
    say(["", "The winner on the test split"])
    return print_table(
        pd.DataFrame([{"model": tuning.test.spec.text, "value": tuning.test.value, **tuning.test.recall}]),
        "n/a",
    )


@click.command()
@click.argument("experiment_file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--data",
    "paths",
    multiple=True,
    type=click.Path(exists=True, resolve_path=True),
    help="Where the ratings are, if not beside the file.",
)
@click.option("--test", type=click.Path(exists=True, resolve_path=True), help="Where the test file is, likewise.")
@options.as_json
@running()
def run(experiment_file: Path, paths: tuple[str, ...], test: str | None, as_json: bool) -> None:
    """Rerun a saved experiment."""
    from cfcore.api import Evaluation
    from cfcore.evaluation.experiment import Experiment
    from cfcore.evaluation.study import Study

    experiment, folder = Experiment.from_json(experiment_file.read_bytes()), experiment_file.parent
    loaded = replace(experiment.recipe, sources=paths or experiment.recipe.sources).load(folder)
    test = test or experiment.test
    study = Study(
        loaded.split(experiment.split, loaded.read_test(folder / test) if test else None, experiment.rules.test_scale),
        experiment.rules,
    )
    matches = experiment.matches(study.split)
    note(experiment.notes(study))
    _print_evaluation(Evaluation(study, [study.run(spec) for spec in experiment.models]), as_json, data_matches=matches)


ALL = evaluate, tune, run
