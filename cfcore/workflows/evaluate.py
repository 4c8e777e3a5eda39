"""Comparing models on held-out ratings, and the figures and tables that come of it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import pandas as pd

from cfcore.arguments import checks_keywords
from cfcore.data.recipe import Recipe
from cfcore.errors import InputError
from cfcore.evaluation import slices, tables
from cfcore.evaluation.experiment import Experiment
from cfcore.evaluation.leaks import leak_warning
from cfcore.evaluation.metrics.registry import RECALLS, metric_named
from cfcore.evaluation.study import Failure, Result, Study
from cfcore.evaluation.verdicts import Standings
from cfcore.models.registry import ModelSpec
from cfcore.runtime.cache import key_of
from cfcore.workflows.setup import Setup, outside_lists

__all__ = ["Evaluation", "Experiment", "Failure", "Result", "Standings", "evaluate", "rerun"]

# The list length at which models are compared, unless another is chosen.
USUAL_N = 10


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The outcome of testing some models, with methods that give its figures as tables.

    The methods share these arguments:

        metric    a name such as "recall", "full_recall" or "ndcg"; by default `default_metric`
        protocol  "sampled" or "full"; by default that of `default_metric`
        n         the list length, from 1 to the `max_n` that the models were tested with
        model     a model's SPEC; by default the one with the best full recall

    In a table, a figure that does not exist is NaN, and a model that failed has its `problem`.

    Attributes:
        setup: The data, the split and the rules of the test.
        outcomes: A result or a failure for each model, in the order given.
        remarks: Notes on how the test came about, such as on an experiment's older format.
        pending: The models of the line-up that have no outcome yet.
    """

    setup: Setup
    outcomes: Sequence[Result | Failure]
    remarks: Sequence[str] = ()
    pending: Sequence[ModelSpec] = ()

    @property
    def cache_key(self) -> Hashable:
        """What stands for this evaluation in keys: its test and its models."""
        return key_of((self.setup, [outcome.spec for outcome in self.outcomes]))

    @property
    def study(self) -> Study:
        """The split and the rules of the test."""
        return self.setup.study

    @property
    def results(self) -> list[Result]:
        """The outcomes of the models that could run."""
        return [outcome for outcome in self.outcomes if isinstance(outcome, Result)]

    @property
    def problems(self) -> list[str]:
        """A sentence for each model that failed, which says why."""
        failures = (outcome for outcome in self.outcomes if isinstance(outcome, Failure))
        return [f"{failure.spec.title}: {failure.problem}" for failure in failures]

    @property
    def notes(self) -> list[str]:
        """What is worth knowing about the split and about how each model ran."""
        notes = [*self.remarks, *self.setup.notes]
        for result in self.results:
            notes += [f"{result.spec.title}: {note}" for note in result.ranks.notes]
        return notes

    @cached_property
    def warnings(self) -> list[str]:
        """The reasons to distrust the figures of lists that were made elsewhere."""
        warnings = (leak_warning(result) for result in self.results if result.is_outside)
        return [warning for warning in warnings if warning]

    @property
    def default_metric(self) -> str:
        """The recall of the data's default set-up. Lists made elsewhere have only the full one."""
        has_lists = any(result.is_outside for result in self.results)
        return RECALLS["full"].name if has_lists else self.setup.default_recall

    @property
    def default_n(self) -> int:
        """The list length at which models are compared: 10, unless the longest list is shorter."""
        return min(USUAL_N, self.study.rules.max_n)

    def with_rating_errors(self) -> "Evaluation":
        """Return this evaluation with each model's RMSE and MAE, which a page may have put off."""
        outcomes = [
            self.study.attempt(outcome.spec) if isinstance(outcome, Result) else outcome
            for outcome in self.outcomes
        ]
        return replace(self, outcomes=outcomes)

    def standings(self, metric: str | None = None, n: int = 10) -> Standings:
        """Return the results as read by one metric, from which every verdict is worded."""
        chosen = metric_named(metric or self.default_metric)
        self._check(chosen.protocol, n)
        failed = [outcome.spec for outcome in self.outcomes if isinstance(outcome, Failure)]
        missing = [spec.title for spec in (*failed, *self.pending)]
        return Standings.of(self.results, chosen, n, missing)

    def _result(self, model: str | None, metric: str, n: int) -> Result:
        """Return the result of the model with this SPEC, or else the one with the best figure."""
        if model is None:
            return self.standings(metric, n).ordered[0]
        named = {result.spec.text: result for result in self.results}
        if model not in named:
            raise InputError(
                f"This evaluation has no model '{model}'. Choose one of: {', '.join(named)}."
            )
        return named[model]

    def _rows(self, row: Callable[[Result], dict[str, Any]]) -> list[dict[str, Any]]:
        """Return {column: value} for each model: `row` of its result, or else its `problem`."""
        rows = []
        for outcome in self.outcomes:
            cells = row(outcome) if isinstance(outcome, Result) else {"problem": outcome.problem}
            rows.append({"model": outcome.spec.text} | cells)
        return rows

    def _check(self, protocol: str, n: int) -> None:
        """Refuse a protocol or a list length that the models were not tested with."""
        protocols = self.study.protocols
        longest = self.study.rules.max_n
        if protocol not in protocols or not 1 <= n <= longest:
            raise InputError(
                f"This evaluation has the protocols {' and '.join(protocols)}, "
                f"for N from 1 to {longest}."
            )

    @checks_keywords
    def table(self, protocol: str | None = None, n: int = 10) -> pd.DataFrame:
        """Return each model's recall at N, and its `rmse` and `mae`.

        For each of the segments `all`, `head` and `tail`, the columns start with `recall_`, with
        `low_` and `high_` for the 95% interval, and with `cases_`.
        """
        chosen = protocol or metric_named(self.default_metric).protocol

        def row(result: Result) -> dict[str, Any]:
            """Return one model's recalls and rating errors, by column."""
            recalls = tables.segment_row(result, RECALLS[chosen], n, "recall")
            return {"protocol": chosen, "n": n, **recalls, **tables.errors_row(result)}

        self._check(chosen, n)
        return pd.DataFrame(self._rows(row)).astype({"rmse": float, "mae": float})

    @checks_keywords
    def metric_table(self, metric: str, n: int = 10) -> pd.DataFrame:
        """Return each model's `value_` of any metric, with the other columns as in `table`."""
        chosen = metric_named(metric)
        self._check(chosen.protocol, n)
        about = {"metric": chosen.label(n), "split": self.study.split.name}
        rows = self._rows(lambda result: about | tables.segment_row(result, chosen, n))
        return pd.DataFrame(rows)

    @checks_keywords
    def list_table(self, n: int = 10) -> pd.DataFrame:
        """Return each model's list metrics at N, such as `ndcg`, `precision` and `coverage`."""
        self._check("full", n)
        return pd.DataFrame(self._rows(lambda result: {"n": n, **tables.list_row(result, n)}))

    @checks_keywords
    def curves(self, metric: str | None = None) -> pd.DataFrame:
        """Return a row for each model, protocol, segment and N.

        It has `recall` and `case_precision`. If `metric` names a list metric, its curve is added.
        """
        return tables.curves(self.results, metric_named(metric) if metric else None)

    @checks_keywords
    def per_user(self, n: int = 10) -> pd.DataFrame:
        """Return a row for each model and tested user, with their recall and list metrics."""
        self._check("sampled", n)
        return pd.concat((tables.per_user(result, n) for result in self.results), ignore_index=True)

    @checks_keywords
    def comparisons(self, metric: str | None = None, n: int = 10) -> pd.DataFrame:
        """Return a row for every two models in every segment.

        It has the `better` one's `lead` with its interval, and whether that is `clear` once the
        p-values of all rows are corrected together.
        """
        return tables.comparison_table(self.standings(metric, n).comparisons)

    @checks_keywords
    def winner(self, metric: str | None = None, n: int = 10) -> str | None:
        """Return the best model's SPEC, or None where the test cannot tell the models apart."""
        verdict = self.standings(metric, n).verdict()
        return verdict.leader.spec.text if verdict else None

    @checks_keywords
    def slices(self, by: str, metric: str | None = None, n: int = 10) -> pd.DataFrame:
        """Return each model's figure in each group of held-out test cases.

        `by` is a column of details, or a name such as "activity", "popularity" or "new_users".
        A metric that cannot be taken on a group, such as coverage, is replaced by recall.
        """
        standings = self.standings(metric, n)
        groups = slices.slices_by(self.study, by, self.setup.loaded.words)
        return slices.slice_table(standings.results, groups, standings.sliced_metric, n)

    @checks_keywords
    def slice_users(
        self, by: str, label: str, model: str | None = None, n: int = 10
    ) -> pd.DataFrame:
        """Return a row for each user with a case in the group that `slices` calls `label`.

        The users with the fewest hits come first. A hit is one of that group's held-out likes in
        the user's top `n`. `by` is the grouping, as for `slices`, and `model` is a SPEC, by
        default that of the model with the best full recall.
        """
        groups = slices.slices_by(self.study, by, self.setup.loaded.words)
        if label not in groups:
            raise InputError(f"There is no slice '{label}'. Choose one of: {', '.join(groups)}.")
        self._check("full", n)
        result = self._result(model, "full_recall", n)
        return slices.users_in(result, groups[label], n).reset_index(drop=True)

    @checks_keywords
    def lists(self, model: str | None = None, n: int = 10) -> pd.DataFrame:
        """Return the lists that one model was tested on, with their hits marked.

        Here `n` may be up to 50, or up to `max_n` if that is more.
        """
        tested_n = min(n, self.study.rules.max_n)
        self._check("full", tested_n)
        result = self._result(model, "full_recall", tested_n)
        return tables.lists_frame(result, n)

    @checks_keywords
    def experiment(self, metric: str | None = None, n: int = 10) -> Experiment:
        """Return all that it takes to repeat this evaluation.

        Data that came as a DataFrame is called ratings.csv.
        """
        loaded = self.setup.loaded
        recipe = loaded.recipe or Recipe((), filters=loaded.filters)
        models = []
        lists = {}
        for spec in (outcome.spec for outcome in self.outcomes):
            settings = spec.settings
            if settings.lists_file:
                lists[settings.lists_name] = settings.lists_file.name
            else:
                models.append(spec)
        return Experiment(
            recipe=replace(recipe, sources=recipe.sources or ("ratings.csv",)),
            split=self.setup.split,
            test=self.setup.test_name,
            rules=self.study.rules,
            models=tuple(models),
            implicit=loaded.data.implicit,
            digest=self.study.split.digest,
            metric=metric or self.default_metric,
            n=n,
            lists=lists,
        )

    def as_json(self) -> dict[str, Any]:
        """Return every figure in the form that `cfcore evaluate --json` prints."""
        study = self.study
        # Every model has every key, with null for what it lacks.
        nulls = dict.fromkeys(["rmse", "mae", "sampled", "full", "lists", "problem"])
        return {
            "head_items": study.head_items,
            "relevant": study.relevant,
            "cases": {segment: study.case_count(segment) for segment in study.segments},
            "cold_cases": study.cold_case_count,
            "split": study.split.name,
            "cut": study.split.cut,
            "runs": study.rules.runs,
            "users": study.user_count("all"),
            "notes": [*self.setup.notes, *self.warnings],
            "models": [
                {"model": "", **nulls, "notes": [], **row} for row in self._rows(tables.result_json)
            ],
        }


def evaluate(setup: Setup, specs: Sequence[ModelSpec], remarks: Sequence[str] = ()) -> Evaluation:
    """Test the models, and raise `InputError` only if none of them could run.

    If neither the split nor any model is random, the test runs once however many runs the rules
    ask for, and a note says so. `remarks` become the first of the evaluation's notes.
    """
    suited = setup.for_models(specs)
    outcomes = list(suited.outcomes(specs))
    evaluation = Evaluation(suited, outcomes, [*remarks, *notes_on_runs(setup, suited)])
    if not evaluation.results:
        raise InputError(" ".join(evaluation.problems))
    return evaluation


def notes_on_runs(asked: Setup, suited: Setup) -> list[str]:
    """Return a note if the set-up that suits the models has fewer runs than the one asked for.

    A run is one repetition of the whole test with other random seeds.
    """
    if asked.study.rules.runs == suited.study.rules.runs:
        return []
    return [
        "Neither the split nor any model is random, so further runs would be the same. "
        "This is one run."
    ]


EvaluationT = TypeVar("EvaluationT", bound=Evaluation)


class Rerun(NamedTuple, Generic[EvaluationT]):
    """The outcome of repeating a saved experiment.

    Attributes:
        evaluation: The new evaluation.
        metric: The name of the metric that was on show when the experiment was saved.
        n: The list length that was on show then.
        data_matches: Whether the ratings and the split are still the same.
    """

    evaluation: EvaluationT
    metric: str
    n: int
    data_matches: bool


def rerun(file: Path, sources: tuple[str, ...] = (), test: str | None = None) -> Rerun[Evaluation]:
    """Run the experiment that is saved in a file.

    `sources` and `test`, where given, replace the file's paths of the ratings and the test ratings.
    """

    def locate(written_path: str) -> str:
        """Look for a path beside the experiment's file, and then in the working folder."""
        path = Path(written_path).expanduser()
        beside_file = file.parent / path
        if path.exists() and not beside_file.exists():
            return str(path)
        return str(beside_file)

    saved = Experiment.from_json(file.read_bytes())
    recipe = replace(saved.recipe, sources=sources or saved.recipe.sources)
    experiment = replace(saved, recipe=recipe, test=test or saved.test).with_paths(locate)
    loaded = experiment.recipe.load()
    setup = Setup.of(loaded, experiment.split, experiment.test, experiment.rules)
    specs = list(experiment.models)
    for name, path in experiment.lists.items():
        specs += outside_lists(name, path)
    evaluation = evaluate(setup, specs, saved.notes(setup.study, setup.stray_count))
    return Rerun(evaluation, experiment.metric, experiment.n, experiment.matches(setup.study.split))
