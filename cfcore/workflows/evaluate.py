"""Comparing models on held-out ratings."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from cfcore.data.reading import File
from cfcore.data.recipe import Loaded, Recipe
from cfcore.data.splits import SPLITS
from cfcore.errors import InputError
from cfcore.evaluation import tables
from cfcore.evaluation.comparisons import compare
from cfcore.evaluation.experiment import Experiment
from cfcore.evaluation.findings import findings
from cfcore.evaluation.metrics.registry import RECALLS, metric_named
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Failure, Result, Study
from cfcore.models.registry import ModelSpec
from cfcore.runtime.cache import key_of

__all__ = ["Evaluation", "Experiment", "Result", "Setup", "Study", "evaluate", "rerun"]


@dataclass(frozen=True, eq=False)
class Setup:
    """Everything about a test but its models. `test_name` stands for a test file, which replaces the `split`."""

    loaded: Loaded
    split: str
    test_name: str | None
    study: Study

    @staticmethod
    def of(loaded: Loaded, split: str, test: str | Path | File | pd.DataFrame | None, rules: Rules) -> "Setup":
        held_out = None if test is None else loaded.read_test(test)
        name = (
            "test.csv" if isinstance(test, pd.DataFrame) else test.name if isinstance(test, File) else str(test or "")
        )
        return Setup(loaded, split, name or None, Study(loaded.split(split, held_out, rules.test_scale), rules))

    def with_rules(self, rules: Rules) -> "Setup":
        return replace(self, study=Study(self.study.split, rules))

    @property
    def cache_key(self) -> Hashable:
        return key_of(self.study)

    @property
    def description(self) -> str:
        """The split and the cases, in a sentence or two."""
        study, cut = self.study, self.study.split.cut
        split = f"Test file {self.test_name}" if self.test_name else SPLITS.parse(self.split).title
        cases = f"Cases are held-out ratings of {study.selection.relevant:g} or more"
        return (
            f"{split}{f', testing from {cut} on' if cut else ''}. "
            f"{'Every held-out pair is a case' if study.split.data.implicit else cases}: "
            f"{study.case_count('all'):,} from {study.user_count('all'):,} users, "
            f"{study.cases.cold.sum():,} of them cold (the user or the item is new). "
            f"The head has {study.head_items:,} items."
        )

    def outcomes(self, specs: Sequence[ModelSpec]) -> Iterator[Result | Failure]:
        return map(self.study.attempt, specs)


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
        self._check(metric_named(metric).protocol, n)
        return tables.comparisons(compare(self.results, metric_named(metric), n))

    def findings(self, protocol: str = "sampled", n: int = 10) -> list[str]:
        self._check(protocol, n)
        return findings(self.results, protocol, n)

    def report(self, protocol: str = "sampled", n: int = 10) -> str:
        """One HTML page that needs no network."""
        from cfcore.workflows.report import html_report  # Plotly is slow to import.

        self._check(protocol, n)
        return html_report(self, protocol, n)

    def experiment(self, protocol: str = "sampled", n: int = 10) -> Experiment:
        """Data that came as a DataFrame gets a file name to be saved under."""
        setup, specs = self.setup, tuple(outcome.spec for outcome in self.outcomes)
        recipe = setup.loaded.recipe or Recipe(("ratings.csv",), filters=setup.loaded.filters)
        test = setup.split, setup.test_name, self.study.rules
        return Experiment(recipe, *test, specs, setup.loaded.data.implicit, self.study.split.digest, protocol, n)

    def as_json(self) -> dict[str, Any]:
        study, absent = self.study, dict.fromkeys(["rmse", "mae", "sampled", "full", "lists", "problem"])
        return {
            "head_items": study.head_items,
            "relevant": study.selection.relevant,
            "cases": {segment: study.case_count(segment) for segment in study.segments},
            "cold_cases": int(study.cases.cold.sum()),
            "cut": study.split.cut,
            "notes": list(study.split.notes),
            "models": [{"model": "", **absent, "notes": [], **row} for row in self._rows(tables.result_json)],
        }


def evaluate(setup: Setup, specs: Sequence[ModelSpec], remarks: Sequence[str] = ()) -> Evaluation:
    """Raises only if no model could run."""
    evaluation = Evaluation(setup, list(setup.outcomes(specs)), remarks)
    if not evaluation.results:
        raise InputError(" ".join(evaluation.problems))
    return evaluation


def rerun(file: Path, sources: tuple[str, ...] = (), test: str | None = None) -> tuple[Evaluation, bool]:
    """A saved experiment, and whether its data is still the same. `sources` and `test` replace its paths."""
    experiment = Experiment.from_json(file.read_bytes())
    loaded = replace(experiment.recipe, sources=sources or experiment.recipe.sources).load(file.parent)
    test = test or experiment.test
    setup = Setup.of(loaded, experiment.split, file.parent / test if test else None, experiment.rules)
    return evaluate(setup, experiment.models, experiment.notes(setup.study)), experiment.matches(setup.study.split)
