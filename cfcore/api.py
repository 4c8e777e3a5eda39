"""CF Lab from Python. These functions speak in ids and SPECs, as the command does. Fits are cached."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cfcore.data.catalog import is_named
from cfcore.data.dataset import Kind
from cfcore.data.filters import Filters
from cfcore.data.profiles import Profile, read_profile
from cfcore.data.reading import ReadOptions, read
from cfcore.data.recipe import Loaded, Recipe
from cfcore.data.splits import Split
from cfcore.errors import InputError
from cfcore.evaluation import tables
from cfcore.evaluation.findings import findings
from cfcore.evaluation.study import Result, Rules, Study
from cfcore.evaluation.tuning import Goal, Trial, Tuner, tunable
from cfcore.models import recommend as lists
from cfcore.models.base import Queries
from cfcore.models.registry import MODELS, check_repeats, fit, paper_lineup
from cfcore.params import Value

Ratings = str | Path | pd.DataFrame


def load(source: Ratings | Sequence[str | Path], items: str | Path | None = None, **options: Any) -> Loaded:
    """A named data set, files, or a DataFrame. `options` are those of `ReadOptions` and of `Filters`."""
    filters = Filters(**{name: options.pop(name) for name in Filters.params() if name in options})
    if isinstance(source, pd.DataFrame):
        return Loaded.of(read(source, ReadOptions(**options), Path(items) if items else None), filters)
    sources = tuple(map(_source_text, [source] if isinstance(source, str | Path) else source))
    return Recipe(sources, str(items) if items else None, ReadOptions(**options), filters).load()


def _source_text(source: str | Path) -> str:
    """A Path is always a file, even where a data set has its name."""
    return f"./{source}" if isinstance(source, Path) and is_named(str(source)) else str(source)


def _count(n: int) -> int:
    if not isinstance(n, int | np.integer) or n < 1:
        raise InputError(f"n cannot be {n!r}. Give a whole number from 1.")
    return int(n)


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def neighbors(loaded: Loaded, model: str, *, user: object = None, item: object = None, n: int = 10) -> pd.DataFrame:
    """The nearest users or items, best first. `similarity` is the weight, after shrinkage."""
    if (user is None) == (item is None):
        raise InputError("Give either a user or an item.")
    kind: Kind = "item" if user is None else "user"
    axis = loaded.data.axis(kind)
    found = fit(model, loaded.data).neighbors(kind, axis.position(item if user is None else user), _count(n))
    positions = found.index.to_numpy()
    named = found.reset_index(drop=True).assign(id=axis.ids[positions], label=axis.labels[positions])
    named = named.rename(columns={"weight": "similarity", "similarity": "raw_similarity"})
    return named[["id", "label", "similarity", "raw_similarity", "overlap"]]


@dataclass(frozen=True)
class Prediction:
    """`prediction` is the score clipped to the scale, or None for a model that only ranks."""

    score: float
    prediction: float | None
    fallback: str | None
    voters: int | None
    terms: pd.DataFrame
    votes: "Prediction | None" = None


def predict(loaded: Loaded, model: str, *, user: object, item: object) -> Prediction:
    data = loaded.data
    query, position = Queries.of_user(data, data.users.position(user)), data.items.position(item)
    settings = MODELS.parse(model, data.implicit).settings
    explained = settings.fit(data).explain(query, position)
    ranking = Prediction(explained.score, None, explained.fallback, explained.voters, explained.terms())
    if not (predictor := settings.predictor):
        return ranking
    explained = predictor.fit(data).explain(query, position)
    clipped = float(np.clip(explained.score, *data.scale))
    votes = None if predictor == settings else ranking
    return Prediction(explained.score, clipped, explained.fallback, explained.voters, explained.terms(), votes)


def recommend(
    loaded: Loaded,
    model: str,
    *,
    user: object = None,
    profile: Mapping[Any, float] | None = None,
    n: int = 10,
    repeats: str = "exclude",
) -> pd.DataFrame:
    """The best unseen items for a user, or for a `profile` of ratings by item id.

    `fallback` says where a score is not the model's own judgement.
    """
    if (user is None) == (profile is None):
        raise InputError("Give either a user or a profile.")
    data = loaded.data
    query = Queries.of_user(data, data.users.position(user)) if profile is None else Queries.of_profile(data, profile)
    check_repeats(MODELS.parse(model), repeats == "include")
    top = lists.recommend(fit(model, data), query, _count(n), repeats=repeats == "include")
    fallbacks = [top.fallback or top.model.explain(query, item).fallback for item in top.items]
    named = {"id": data.items.ids[top.items], "label": data.items.labels[top.items]}
    return pd.DataFrame(named | {"score": top.scores.astype(float), "fallback": fallbacks})


def load_profile(path: str | Path, loaded: Loaded) -> Profile:
    """A Letterboxd or IMDb export, or a profile downloaded from the dashboard."""
    return read_profile(Path(path), loaded.data)


@dataclass(frozen=True)
class Evaluation:
    study: Study
    results: list[Result]

    def table(self, protocol: str = "sampled", n: int = 10) -> pd.DataFrame:
        """Recall at N by segment, with intervals, case counts and rating errors."""
        return tables.summary(self.results, *self._checked(protocol, n))

    def list_table(self, n: int = 10) -> pd.DataFrame:
        return tables.list_summary(self.results, self._checked("full", n)[1])

    def curves(self) -> pd.DataFrame:
        return tables.curves(self.results)

    def findings(self, protocol: str = "sampled", n: int = 10) -> list[str]:
        return findings(self.results, *self._checked(protocol, n))

    def _checked(self, protocol: str, n: int) -> tuple[str, int]:
        protocols, longest = self.study.protocols, self.study.rules.max_n
        if protocol not in protocols or not 1 <= n <= longest:
            raise InputError(f"This evaluation has the protocols {' and '.join(protocols)}, for N from 1 to {longest}.")
        return protocol, n


def _split(loaded: Loaded, split: str, test: Ratings | None, rules: Rules) -> Split:
    return loaded.split(split, None if test is None else loaded.read_test(test), rules.test_scale)


def evaluate(
    loaded: Loaded,
    models: Sequence[str] = (),
    *,
    split: str = "holdout",
    test: Ratings | None = None,
    **rules: Any,
) -> Evaluation:
    """Compare models, by default the paper's line-up. `rules` are the fields of `Rules`."""
    implicit = loaded.data.implicit
    specs = [MODELS.parse(text, implicit) for text in _listed(models)] or paper_lineup(implicit)
    study = Study(_split(loaded, split, test, Rules(**rules)), Rules(**rules))
    return Evaluation(study, [study.run(spec) for spec in specs])


@dataclass(frozen=True)
class Tuning:
    """`trials` and `best` are measured on validation data; `test` is the winner on the test split."""

    goal: Goal
    trials: list[Trial]
    best: Trial
    test: Trial


def tune(
    loaded: Loaded,
    model: str,
    *,
    sweep: Mapping[str, Sequence[Value]] | None = None,
    search: Sequence[str] = (),
    trials: int = 30,
    seconds: float | None = None,
    split: str = "holdout",
    test: Ratings | None = None,
    **settings: Any,
) -> Tuning:
    """Try every combination in `sweep`, or else `search` some parameters: by default all not given in `model`.

    `settings` are the fields of `Goal` and of `Rules`. A parameter swept over no values takes its usual steps.
    """
    if sweep and search:
        raise InputError("Give either a sweep or a search.")
    spec = MODELS.parse(model, loaded.data.implicit)
    goal = Goal(**{name: settings.pop(name) for name in Goal.params() if name in settings})
    tuner = Tuner(_split(loaded, split, test, Rules(**settings)), Rules(**settings), goal)
    if sweep:
        grid = {name: list(values) or spec.param(name).options(spec.implicit) for name, values in sweep.items()}
        if bare := [name for name, values in grid.items() if not values]:
            raise InputError(f"{bare[0]} has no usual steps. List the values to try.")
        tried = tuner.sweep(spec, grid)
    else:
        names = _listed(search) or [name for name in tunable(spec, goal) if name not in dict(spec.given)]
        tried = tuner.search(spec, names, trials, seconds)
    done = list(tried)
    best = tuner.best(done)
    return Tuning(goal, done, best, tuner.on_test(best.spec))
