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
    """One outcome for each model, in the order given. A model that failed has a row with its `problem`.

    `pending` are the models of the line-up that have no outcome yet. A method's `metric` is by
    default `default_metric`, and its `protocol` is that metric's.
    """

    setup: Setup = field(repr=False)
    outcomes: Sequence[Result | Failure] = field(repr=False)
    remarks: Sequence[str] = ()
    pending: Sequence[ModelSpec] = ()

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

    @property
    def default_metric(self) -> str:
        """The recall of the data's default set-up. Lists made elsewhere have only the full one."""
        has_lists = any(result.is_outside for result in self.results)
        return RECALLS["full"].name if has_lists else self.setup.default_recall

    def standings(self, metric: str | None = None, n: int = 10) -> Standings:
        chosen = metric_named(metric or self.default_metric)
        self._check(chosen.protocol, n)
        failed = [outcome.spec for outcome in self.outcomes if isinstance(outcome, Failure)]
        return Standings(self.results, chosen, n, [spec.title for spec in (*failed, *self.pending)])

    def _result(self, model: str | None, metric: str, n: int) -> Result:
        """By its SPEC, and by default the one with the best figure."""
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

    def table(self, protocol: str | None = None, n: int = 10) -> pd.DataFrame:
        """Recall at N by segment, with intervals, case counts and rating errors."""
        chosen = protocol or metric_named(self.default_metric).protocol

        def row(result: Result) -> dict[str, Any]:
            recalls = tables.segment_row(result, RECALLS[chosen], n, "recall")
            return {"protocol": chosen, "n": n, **recalls, **tables.errors_row(result)}

        self._check(chosen, n)
        return pd.DataFrame(self._rows(row)).astype({"rmse": float, "mae": float})

    def metric_table(self, metric: str, n: int = 10) -> pd.DataFrame:
        """Any metric at N by segment, with intervals."""
        chosen = metric_named(metric)
        self._check(chosen.protocol, n)
        about = {"metric": chosen.label(n), "split": self.study.split.name}
        return pd.DataFrame(self._rows(lambda result: about | tables.segment_row(result, chosen, n)))

    def list_table(self, n: int = 10) -> pd.DataFrame:
        self._check("full", n)
        return pd.DataFrame(self._rows(lambda result: {"n": n, **tables.list_row(result, n)}))

    def curves(self, metric: str | None = None) -> pd.DataFrame:
        """Every point of the recall curves, and of the curve of a list `metric` if one is named."""
        return tables.curves(self.results, metric_named(metric) if metric else None)

    def per_user(self, n: int = 10) -> pd.DataFrame:
        self._check("sampled", n)
        return pd.concat((tables.per_user(result, n) for result in self.results), ignore_index=True)

    def comparisons(self, metric: str | None = None, n: int = 10) -> pd.DataFrame:
        """Every two models in every segment, with p-values that are corrected together."""
        return tables.comparisons(self.standings(metric, n).comparisons)

    def findings(self, protocol: str | None = None, n: int = 10, metric: str | None = None) -> list[str]:
        """Return the verdict as sentences, by `metric` or else by the protocol's recall, and then any warnings."""
        if protocol:
            self._check(protocol, n)
            metric = metric or RECALLS[protocol].name
        return [*findings(self.standings(metric, n), self.setup.loaded.words), *self.warnings]

    def headline(self, metric: str | None = None, n: int = 10) -> str:
        """Return the verdict in the one sentence that the dashboard and the report start with."""
        return display.headline(self.standings(metric, n), self.setup.loaded.words)

    def winner(self, metric: str | None = None, n: int = 10) -> str | None:
        """Return the best model's SPEC, or None where the test cannot tell. `findings` then says why."""
        verdict = self.standings(metric, n).verdict()
        return verdict.leader.spec.text if verdict else None

    def slices(self, by: str, metric: str | None = None, n: int = 10) -> pd.DataFrame:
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

    def latex(self, metric: str | None = None, n: int = 10) -> str:
        return display.as_latex(self.standings(metric, n))

    def markdown(self, metric: str | None = None, n: int = 10) -> str:
        return display.as_markdown(self.standings(metric, n))

    def svg(self, metric: str | None = None, n: int = 10) -> str:
        """The leaderboard as a picture."""
        return display.leaderboard(self.standings(metric, n))

    def report(self, metric: str | None = None, n: int = 10) -> str:
        """One HTML page that needs no network."""
        return html_report(self, self.standings(metric, n))

    def experiment(self, metric: str | None = None, n: int = 10) -> Experiment:
        """Return all that it takes to repeat this. Data that came as a DataFrame is called ratings.csv."""
        loaded = self.setup.loaded
        recipe = loaded.recipe or Recipe((), filters=loaded.filters)
        models = []
        lists = {}
        for spec in (outcome.spec for outcome in self.outcomes):
            settings = spec.settings
            if isinstance(settings, OutsideLists):
                lists[settings.given_name] = settings.file.name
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
        study, absent = self.study, dict.fromkeys(["rmse", "mae", "sampled", "full", "lists", "problem"])
        return {
            "head_items": study.head_items,
            "relevant": study.relevant,
            "cases": {segment: study.case_count(segment) for segment in study.segments},
            "cold_cases": study.cold_case_count,
            "split": study.split.name,
            "cut": study.split.cut,
            "runs": study.rules.runs,
            "users": study.user_count("all"),
            "notes": [*study.split.notes, *self.warnings],
            "models": [{"model": "", **absent, "notes": [], **row} for row in self._rows(tables.result_json)],
        }


def evaluate(setup: Setup, specs: Sequence[ModelSpec], remarks: Sequence[str] = ()) -> Evaluation:
    """Test the models. This raises only if none of them could run."""
    suited = setup.for_models(specs)
    evaluation = Evaluation(suited, list(suited.outcomes(specs)), [*remarks, *notes_on_runs(setup, suited)])
    if not evaluation.results:
        raise InputError(" ".join(evaluation.problems))
    return evaluation


def notes_on_runs(asked: Setup, suited: Setup) -> list[str]:
    """Return a note if the test has fewer runs than were asked for."""
    if asked.study.rules.runs == suited.study.rules.runs:
        return []
    return ["Neither the split nor any model is random, so further runs would be the same. This is one run."]


class Rerun(NamedTuple):
    """A saved experiment's evaluation, the view that was saved with it, and whether its data is still the same."""

    evaluation: Evaluation
    metric: str
    n: int
    data_matches: bool


def rerun(file: Path, sources: tuple[str, ...] = (), test: str | None = None) -> Rerun:
    """Run a saved experiment. `sources` and `test` replace the paths in the file."""

    def located(text: str) -> str:
        """Look for a path beside the file, and then in the working folder."""
        path = Path(text).expanduser()
        is_only_here = path.exists() and not (file.parent / path).exists()
        return str(path if is_only_here else file.parent / path)

    saved = Experiment.from_json(file.read_bytes())
    recipe = replace(saved.recipe, sources=sources or saved.recipe.sources)
    experiment = replace(saved, recipe=recipe, test=test or saved.test).with_paths(located)
    loaded = experiment.recipe.load()
    setup = Setup.of(loaded, experiment.split, experiment.test, experiment.rules)
    lists = [spec for name, path in experiment.lists.items() for spec in outside_lists(name, path)]
    evaluation = evaluate(setup, [*experiment.models, *lists], saved.notes(setup.study, loaded.stray_count))
    return Rerun(evaluation, experiment.metric, experiment.n, experiment.matches(setup.study.split))
