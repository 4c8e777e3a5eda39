"""Comparing models on held-out ratings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cfcore.data.recipe import Recipe
from cfcore.errors import InputError
from cfcore.evaluation import slices, tables
from cfcore.evaluation.experiment import Experiment
from cfcore.evaluation.findings import findings
from cfcore.evaluation.leaks import leak_warning
from cfcore.evaluation.metrics.registry import RECALLS, metric_named
from cfcore.evaluation.outside_lists import OutsideLists
from cfcore.evaluation.study import Failure, Result, Study
from cfcore.evaluation.verdicts import Standings
from cfcore.models.registry import ModelSpec
from cfcore.workflows import display
from cfcore.workflows.report import html_report
from cfcore.workflows.setup import Setup, outside_lists

__all__ = ["Evaluation", "Experiment", "Failure", "Result", "Standings", "evaluate", "rerun"]


@dataclass(frozen=True)
class Evaluation:
    """One outcome for each model, in the order given. A model that failed has a row with its `problem`."""

    setup: Setup = field(repr=False)
    outcomes: Sequence[Result | Failure] = field(repr=False)
    remarks: Sequence[str] = ()

    @property
    def study(self) -> Study:
        return self.setup.study

    @property
    def results(self) -> list[Result]:
        return [outcome for outcome in self.outcomes if isinstance(outcome, Result)]

    @property
    def problems(self) -> list[str]:
        return [f"{each.spec.title}: {each.problem}" for each in self.outcomes if isinstance(each, Failure)]

    @property
    def notes(self) -> list[str]:
        of_models = (f"{result.spec.title}: {note}" for result in self.results for note in result.ranks.notes)
        return [*self.remarks, *self.study.split.notes, *of_models]

    @cached_property
    def warnings(self) -> list[str]:
        """Reasons to distrust a result."""
        return [warning for result in self.results if result.is_outside and (warning := leak_warning(result))]

    def standings(self, metric: str = "recall", n: int = 10) -> Standings:
        self._check(metric_named(metric).protocol, n)
        return Standings(self.results, metric_named(metric), n)

    def _result(self, model: str | None, metric: str, n: int) -> Result:
        """By its SPEC, and by default the winner."""
        named = {result.spec.text: result for result in self.results}
        if model is not None and model not in named:
            raise InputError(f"This evaluation has no model '{model}'. Choose one of: {', '.join(named)}.")
        return self.standings(metric, n).ordered[0] if model is None else named[model]

    def _rows(self, row: Callable[[Result], dict[str, Any]]) -> list[dict[str, Any]]:
        return [
            {"model": each.spec.text} | (row(each) if isinstance(each, Result) else {"problem": each.problem})
            for each in self.outcomes
        ]

    def _check(self, protocol: str, n: int) -> None:
        protocols, longest = self.study.protocols, self.study.rules.max_n
        if protocol not in protocols or not 1 <= n <= longest:
            raise InputError(f"This evaluation has the protocols {' and '.join(protocols)}, for N from 1 to {longest}.")

    def table(self, protocol: str = "sampled", n: int = 10) -> pd.DataFrame:
        """Recall at N by segment, with intervals, case counts and rating errors."""

        def row(result: Result) -> dict[str, Any]:
            recalls = tables.segment_row(result, RECALLS[protocol], n, "recall")
            return {"protocol": protocol, "n": n, **recalls, **tables.errors_row(result)}

        self._check(protocol, n)
        return pd.DataFrame(self._rows(row)).astype({"rmse": float, "mae": float})

    def metric_table(self, metric: str, n: int = 10) -> pd.DataFrame:
        """Any metric at N by segment, with intervals."""
        self._check(metric_named(metric).protocol, n)
        return pd.DataFrame(self._rows(lambda result: tables.segment_row(result, metric_named(metric), n)))

    def list_table(self, n: int = 10) -> pd.DataFrame:
        self._check("full", n)
        return pd.DataFrame(self._rows(lambda result: {"n": n, **tables.list_row(result, n)}))

    def curves(self) -> pd.DataFrame:
        return tables.curves(self.results)

    def per_user(self, n: int = 10) -> pd.DataFrame:
        self._check("sampled", n)
        return pd.concat((tables.per_user(result, n) for result in self.results), ignore_index=True)

    def comparisons(self, metric: str = "recall", n: int = 10) -> pd.DataFrame:
        """Every two models in every segment, with p-values that are corrected together."""
        return tables.comparisons(self.standings(metric, n).comparisons)

    def findings(self, protocol: str = "sampled", n: int = 10, metric: str | None = None) -> list[str]:
        """By the protocol's recall, unless a `metric` is named."""
        self._check(protocol, n)
        return findings(self.standings(metric or RECALLS[protocol].name, n), self.setup.loaded.words)

    def winner(self, metric: str = "recall", n: int = 10) -> str:
        return self._result(None, metric, n).spec.text

    def slices(self, by: str, metric: str = "recall", n: int = 10) -> pd.DataFrame:
        """A row for each slice and model. A metric that covers all cases at once gives way to recall."""
        sliced = self.standings(metric, n).sliced_metric
        return slices.slice_table(self.results, slices.slices_by(self.study, by, self.setup.loaded.words), sliced, n)

    def slice_users(self, by: str, label: str, model: str | None = None, n: int = 10) -> pd.DataFrame:
        """The users of one slice, those with the fewest hits first."""
        found = slices.slices_by(self.study, by, self.setup.loaded.words)
        if label not in found:
            raise InputError(f"There is no slice '{label}'. Choose one of: {', '.join(found)}.")
        self._check("full", n)
        return slices.users_in(self._result(model, "full_recall", n), found[label], n).reset_index(drop=True)

    def lists(self, model: str | None = None, n: int = 10) -> pd.DataFrame:
        """The lists that were evaluated, with their hits marked. They go 50 items deep, or `max_n` if that is more."""
        self._check("full", 1)
        return tables.lists_frame(self._result(model, "full_recall", min(n, self.study.rules.max_n)), n)

    def latex(self, metric: str = "recall", n: int = 10) -> str:
        return display.as_latex(self.standings(metric, n))

    def markdown(self, metric: str = "recall", n: int = 10) -> str:
        return display.as_markdown(self.standings(metric, n))

    def svg(self, metric: str = "recall", n: int = 10) -> str:
        """The leaderboard as a picture."""
        return display.leaderboard(self.standings(metric, n))

    def report(self, metric: str = "recall", n: int = 10) -> str:
        """One HTML page that needs no network."""
        return html_report(self, self.standings(metric, n))

    def experiment(self, metric: str = "recall", n: int = 10) -> Experiment:
        """Data that came as a DataFrame gets a file name to be saved under."""
        setup, specs = self.setup, [outcome.spec for outcome in self.outcomes]
        recipe = setup.loaded.recipe or Recipe(("ratings.csv",), filters=setup.loaded.filters)
        lists = {spec.text: each.file.name for spec in specs if isinstance(each := spec.settings, OutsideLists)}
        test = setup.split, setup.test_name, self.study.rules, tuple(spec for spec in specs if spec.text not in lists)
        return Experiment(recipe, *test, setup.loaded.data.implicit, self.study.split.digest, metric, n, lists=lists)

    def as_json(self) -> dict[str, Any]:
        study, absent = self.study, dict.fromkeys(["rmse", "mae", "sampled", "full", "lists", "problem"])
        return {
            "head_items": study.head_items,
            "relevant": study.relevant,
            "cases": {segment: study.case_count(segment) for segment in study.segments},
            "cold_cases": int(study.cases.cold.sum()),
            "cut": study.split.cut,
            "runs": study.rules.runs,
            "users": study.user_count("all"),
            "notes": [*study.split.notes, *self.warnings],
            "models": [{"model": "", **absent, "notes": [], **row} for row in self._rows(tables.result_json)],
        }


def evaluate(setup: Setup, specs: Sequence[ModelSpec], remarks: Sequence[str] = ()) -> Evaluation:
    """Raises only if no model could run."""
    evaluation = Evaluation(setup, list(setup.outcomes(specs)), remarks)
    if not evaluation.results:
        raise InputError(" ".join(evaluation.problems))
    return evaluation


class Rerun(NamedTuple):
    """A saved experiment's evaluation, the view that was saved with it, and whether its data is still the same."""

    evaluation: Evaluation
    metric: str
    n: int
    data_matches: bool


def rerun(file: Path, sources: tuple[str, ...] = (), test: str | None = None) -> Rerun:
    """`sources` and `test` replace the paths in the file."""
    experiment = Experiment.from_json(file.read_bytes())
    loaded = replace(experiment.recipe, sources=sources or experiment.recipe.sources).load(file.parent)
    test = test or experiment.test
    setup = Setup.of(loaded, experiment.split, file.parent / test if test else None, experiment.rules)
    lists = [outside_lists(name, file.parent / path) for name, path in experiment.lists.items()]
    evaluation = evaluate(setup, [*experiment.models, *lists], experiment.notes(setup.study))
    return Rerun(evaluation, experiment.metric, experiment.n, experiment.matches(setup.study.split))
