"""Comparing models on held-out ratings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from cfcore.arguments import checks_keywords
from cfcore.data.recipe import Recipe
from cfcore.errors import InputError
from cfcore.evaluation import slices, tables
from cfcore.evaluation.experiment import Experiment
from cfcore.evaluation.leaks import leak_warning
from cfcore.evaluation.metrics.registry import RECALLS, metric_named
from cfcore.evaluation.outside_lists import OutsideLists
from cfcore.evaluation.study import Failure, Result, Study
from cfcore.evaluation.verdicts import Standings
from cfcore.models.registry import ModelSpec
from cfcore.reporting import display
from cfcore.reporting.findings import findings
from cfcore.reporting.report import html_report
from cfcore.text import plural
from cfcore.workflows.setup import Setup, outside_lists

__all__ = ["Evaluation", "Experiment", "Failure", "Result", "Standings", "evaluate", "rerun"]


@dataclass(frozen=True, repr=False)
class Evaluation:
    """The outcome of testing some models, with methods that give it as tables and as sentences.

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

    def __repr__(self) -> str:
        headline = self.headline(n=self.default_n) if self.results else "No model has a result."
        return f"<Evaluation of {plural(len(self.outcomes), 'model')}: {headline}>"

    def _repr_html_(self) -> str:
        """Return what a notebook shows: the verdict, the leaderboard and the findings."""
        n = self.default_n
        sentences = [*self.findings(n=n), *self.problems, *self.notes]
        paragraphs = "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences)
        leaderboard = self.svg(n=n) if len(self.study.cases) else ""
        return f"<p><b>{escape(self.headline(n=n))}</b></p>{leaderboard}{paragraphs}"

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
        found = (leak_warning(result) for result in self.results if result.is_outside)
        return [warning for warning in found if warning]

    @property
    def default_metric(self) -> str:
        """The recall of the data's default set-up. Lists made elsewhere have only the full one."""
        has_lists = any(result.is_outside for result in self.results)
        return RECALLS["full"].name if has_lists else self.setup.default_recall

    @property
    def default_n(self) -> int:
        """The list length at which models are compared: 10, unless the longest list is shorter."""
        return min(10, self.study.rules.max_n)

    def standings(self, metric: str | None = None, n: int = 10) -> Standings:
        """Return the results as read by one metric, from which every verdict is worded."""
        chosen = metric_named(metric or self.default_metric)
        self._check(chosen.protocol, n)
        failed = [outcome.spec for outcome in self.outcomes if isinstance(outcome, Failure)]
        missing = [spec.title for spec in (*failed, *self.pending)]
        return Standings.of(self.results, chosen, n, missing)

    def _result(self, model: str | None, metric: str, n: int) -> Result:
        """Return the result of the model with this SPEC, or else the one with the best figure."""
        named = {result.spec.text: result for result in self.results}
        if model is not None and model not in named:
            raise InputError(
                f"This evaluation has no model '{model}'. Choose one of: {', '.join(named)}."
            )
        return self.standings(metric, n).ordered[0] if model is None else named[model]

    def _rows(self, row: Callable[[Result], dict[str, Any]]) -> list[dict[str, Any]]:
        """Return a table's rows: what `row` makes of each result, and the problem of each failure."""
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
                f"This evaluation has the protocols {' and '.join(protocols)}, for N from 1 to {longest}."
            )

    @checks_keywords
    def table(self, protocol: str | None = None, n: int = 10) -> pd.DataFrame:
        """Return each model's recall at N, and its `rmse` and `mae`.

        For each of the segments `all`, `head` and `tail`, the columns start with `recall_`, with
        `low_` and `high_` for the 95% interval, and with `cases_`.
        """
        chosen = protocol or metric_named(self.default_metric).protocol

        def row(result: Result) -> dict[str, Any]:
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
        return pd.DataFrame(
            self._rows(lambda result: about | tables.segment_row(result, chosen, n))
        )

    @checks_keywords
    def list_table(self, n: int = 10) -> pd.DataFrame:
        """Return each model's list metrics at N, such as `ndcg`, `precision` and `coverage`."""
        self._check("full", n)
        return pd.DataFrame(self._rows(lambda result: {"n": n, **tables.list_row(result, n)}))

    @checks_keywords
    def curves(self, metric: str | None = None) -> pd.DataFrame:
        """Return a row for each model, protocol, segment and N, with `recall` and `case_precision`.

        If `metric` names a list metric, its curve is added.
        """
        return tables.curves(self.results, metric_named(metric) if metric else None)

    @checks_keywords
    def per_user(self, n: int = 10) -> pd.DataFrame:
        """Return a row for each model and tested user, with their recall and their list's metrics."""
        self._check("sampled", n)
        return pd.concat((tables.per_user(result, n) for result in self.results), ignore_index=True)

    @checks_keywords
    def comparisons(self, metric: str | None = None, n: int = 10) -> pd.DataFrame:
        """Return a row for every two models in every segment.

        It has the `better` one's `lead` with its interval, and whether that is `clear` once the
        p-values of all rows are corrected together.
        """
        return tables.comparisons(self.standings(metric, n).comparisons)

    @checks_keywords
    def findings(
        self, protocol: str | None = None, n: int = 10, metric: str | None = None
    ) -> list[str]:
        """Return the verdict as sentences, by `metric` or else by the protocol's recall, and then any warnings."""
        if protocol:
            self._check(protocol, n)
            metric = metric or RECALLS[protocol].name
        return [*findings(self.standings(metric, n), self.setup.loaded.words), *self.warnings]

    @checks_keywords
    def headline(self, metric: str | None = None, n: int = 10) -> str:
        """Return the verdict in the one sentence that the dashboard and the report start with."""
        return display.headline(self.standings(metric, n), self.setup.loaded.words)

    @checks_keywords
    def winner(self, metric: str | None = None, n: int = 10) -> str | None:
        """Return the best model's SPEC, or None where the test cannot tell. `findings` then says why."""
        verdict = self.standings(metric, n).verdict()
        return verdict.leader.spec.text if verdict else None

    @checks_keywords
    def slices(self, by: str, metric: str | None = None, n: int = 10) -> pd.DataFrame:
        """Return each model's figure in each group of cases.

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
        """Return the users of the group that `slices` calls `label`, with the fewest hits first."""
        found = slices.slices_by(self.study, by, self.setup.loaded.words)
        if label not in found:
            raise InputError(f"There is no slice '{label}'. Choose one of: {', '.join(found)}.")
        self._check("full", n)
        return slices.users_in(self._result(model, "full_recall", n), found[label], n).reset_index(
            drop=True
        )

    @checks_keywords
    def lists(self, model: str | None = None, n: int = 10) -> pd.DataFrame:
        """Return the lists that one model was tested on, with their hits marked.

        Here `n` may be up to 50, or up to `max_n` if that is more.
        """
        self._check("full", 1)
        return tables.lists_frame(
            self._result(model, "full_recall", min(n, self.study.rules.max_n)), n
        )

    @checks_keywords
    def latex(self, metric: str | None = None, n: int = 10) -> str:
        """Return the table of one metric as LaTeX, for the package booktabs."""
        return display.as_latex(self.standings(metric, n))

    @checks_keywords
    def markdown(self, metric: str | None = None, n: int = 10) -> str:
        """Return the table of one metric as Markdown."""
        return display.as_markdown(self.standings(metric, n))

    @checks_keywords
    def svg(self, metric: str | None = None, n: int = 10) -> str:
        """Return the leaderboard as an SVG picture."""
        return display.leaderboard(self.standings(metric, n))

    @checks_keywords
    def report(self, metric: str | None = None, n: int = 10) -> str:
        """Return the report, as one HTML page that needs no network."""
        return html_report(self, self.standings(metric, n))

    @checks_keywords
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
        """Return every figure in the form that `cfcore evaluate --json` prints."""
        study = self.study
        absent = dict.fromkeys(["rmse", "mae", "sampled", "full", "lists", "problem"])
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
                {"model": "", **absent, "notes": [], **row}
                for row in self._rows(tables.result_json)
            ],
        }


def evaluate(setup: Setup, specs: Sequence[ModelSpec], remarks: Sequence[str] = ()) -> Evaluation:
    """Test the models. This raises only if none of them could run."""
    suited = setup.for_models(specs)
    evaluation = Evaluation(
        suited, list(suited.outcomes(specs)), [*remarks, *notes_on_runs(setup, suited)]
    )
    if not evaluation.results:
        raise InputError(" ".join(evaluation.problems))
    return evaluation


def notes_on_runs(asked: Setup, suited: Setup) -> list[str]:
    """Return a note if the test has fewer runs than were asked for."""
    if asked.study.rules.runs == suited.study.rules.runs:
        return []
    return [
        "Neither the split nor any model is random, so further runs would be the same. This is one run."
    ]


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
    evaluation = evaluate(
        setup, [*experiment.models, *lists], saved.notes(setup.study, setup.stray_count)
    )
    return Rerun(evaluation, experiment.metric, experiment.n, experiment.matches(setup.study.split))
