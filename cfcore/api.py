"""CF Lab from Python. These functions speak in ids and SPECs, as the command does. Fits are cached."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from cfcore.data.catalog import is_built_in
from cfcore.data.dataset import Kind
from cfcore.data.filters import Filters
from cfcore.data.profiles import Profile
from cfcore.data.reading import ReadOptions, read
from cfcore.data.recipe import Loaded, Recipe
from cfcore.errors import InputError
from cfcore.evaluation.goal import Goal
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import MODELS, ModelSpec, paper_lineup
from cfcore.params import Settings
from cfcore.workflows import evaluate as evaluating
from cfcore.workflows import neighbors as finding
from cfcore.workflows import predict as predicting
from cfcore.workflows import recommend as recommending
from cfcore.workflows import tune as tuning
from cfcore.workflows.evaluate import Evaluation, Setup
from cfcore.workflows.predict import Prediction
from cfcore.workflows.queries import Queries, imported_profile, within_filters
from cfcore.workflows.recommend import ListRules
from cfcore.workflows.tune import Grid, Tuning

Ratings = str | Path | pd.DataFrame
S = TypeVar("S", bound=Settings)


def _taken(kind: type[S], options: dict[str, Any]) -> S:
    """The settings that `options` has for this class, which are taken out of it."""
    return kind(**{name: options.pop(name) for name in kind.params() if name in options})


def _spec(loaded: Loaded, model: str) -> ModelSpec:
    return MODELS.parse(model, loaded.data.implicit)


def _listed(names: Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _with_notes(table: pd.DataFrame, spec: ModelSpec, notes: Sequence[str]) -> pd.DataFrame:
    table = table.reset_index(drop=True)
    table.attrs = {"model": spec.title, "notes": list(notes)}
    return table


def load(
    source: Ratings | Sequence[str | Path],
    items: str | Path | None = None,
    users_file: str | Path | None = None,
    **options: Any,
) -> Loaded:
    """A named data set, files, or a DataFrame. `options` are those of `ReadOptions` and of `Filters`."""
    filters = _taken(Filters, options)
    items, users_file = (str(path) if path else None for path in (items, users_file))
    if isinstance(source, pd.DataFrame):
        reading = read(source, ReadOptions(**options), items, users_file)
        return Loaded(reading.data, filters, reading)
    sources = tuple(map(_source_text, [source] if isinstance(source, str | Path) else source))
    return Recipe(sources, items, ReadOptions(**options), filters, users_file).load()


def _source_text(source: str | Path) -> str:
    """A Path is always a file, even where a data set has its name."""
    return f"./{source}" if isinstance(source, Path) and is_built_in(str(source)) else str(source)


def neighbors(loaded: Loaded, model: str, *, user: object = None, item: object = None, n: int = 10) -> pd.DataFrame:
    """The nearest users or items, best first. `similarity` is the weight, after shrinkage."""
    if (user is None) == (item is None):
        raise InputError("Give either a user or an item.")
    kind: Kind = "item" if user is None else "user"
    position = loaded.data.axis(kind).position(item if user is None else user)
    found = finding.nearest(loaded.data, _spec(loaded, model), kind, position, ListRules(n=n).n)
    return _with_notes(found.table, found.spec, found.notes)


def _query(loaded: Loaded, user: object, profile: Mapping[Any, float] | None) -> tuple[Queries, Sequence[str]]:
    if (user is None) == (profile is None):
        raise InputError("Give either a user or a profile.")
    if profile is None:
        return Queries.of_user(loaded.data, loaded.data.users.position(user)), ()
    kept = within_filters(loaded, profile)
    return Queries.of_profile(loaded.data, kept.ratings), kept.notes


def predict(
    loaded: Loaded, model: str, *, user: object = None, profile: Mapping[Any, float] | None = None, item: object
) -> Prediction:
    query = _query(loaded, user, profile)[0]
    return predicting.predict(loaded.data, _spec(loaded, model), query, loaded.data.items.position(item))


def recommend(
    loaded: Loaded, model: str, *, user: object = None, profile: Mapping[Any, float] | None = None, **rules: Any
) -> pd.DataFrame:
    """The best items for a user, or for a `profile` of ratings by item id. `rules` are the fields of `ListRules`."""
    query, notes = _query(loaded, user, profile)
    found = recommending.recommend(loaded.data, _spec(loaded, model), query, ListRules(**rules))
    return _with_notes(found.table, found.spec, [*notes, *filter(None, [found.fallback]), *found.notes])


def recommend_all(loaded: Loaded, model: str, **rules: Any) -> Iterator[pd.DataFrame]:
    """Every user's list, a few thousand users at a time."""
    return recommending.recommend_all(loaded.data, _spec(loaded, model), ListRules(**rules))


def load_profile(path: str | Path, loaded: Loaded) -> Profile:
    """A Letterboxd or IMDb export, or a profile downloaded from the dashboard."""
    return imported_profile(Path(path), loaded)


def evaluate(
    loaded: Loaded, models: Sequence[str] = (), *, split: str = "holdout", test: Ratings | None = None, **rules: Any
) -> Evaluation:
    """Compare models, by default the paper's line-up. `rules` are the fields of `Rules`."""
    specs = [_spec(loaded, model) for model in _listed(models)] or paper_lineup(loaded.data.implicit)
    return evaluating.evaluate(Setup.of(loaded, split, test, Rules(**rules)), specs)


def run(experiment: str | Path, data: Sequence[str] = (), test: str | None = None) -> tuple[Evaluation, bool]:
    """Repeat a saved experiment, and say whether its data is still the same."""
    return evaluating.rerun(Path(experiment), tuple(_listed(data)), test)


def tune(
    loaded: Loaded,
    model: str,
    *,
    sweep: Grid | None = None,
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
    spec, goal = _spec(loaded, model), _taken(Goal, settings)
    setup = Setup.of(loaded, split, test, Rules(**settings))
    if sweep:
        return tuning.conclude(setup, goal, list(tuning.sweep(setup, goal, spec, sweep)))
    return tuning.conclude(setup, goal, list(tuning.search(setup, goal, spec, _listed(search), trials, seconds)))
