"""CF Lab from Python. These functions speak in ids and SPECs, as the command does. Fits are cached."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from cfcore.data.dataset import Kind
from cfcore.data.filters import Filters
from cfcore.data.profiles import Profile
from cfcore.data.reading import ReadOptions, read
from cfcore.data.recipe import Loaded, Recipe, source_text
from cfcore.errors import InputError
from cfcore.evaluation.goal import Goal
from cfcore.evaluation.rules import Rules
from cfcore.models import plugins
from cfcore.models.plugins import Class
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.params import Settings, Spec, Value
from cfcore.workflows import evaluate as evaluating
from cfcore.workflows import export as exporting
from cfcore.workflows import neighbors as finding
from cfcore.workflows import predict as predicting
from cfcore.workflows import recommend as recommending
from cfcore.workflows import tune as tuning
from cfcore.workflows.evaluate import Evaluation
from cfcore.workflows.predict import Prediction
from cfcore.workflows.queries import Queries, imported_profile, visitor_query, within_filters
from cfcore.workflows.recommend import ListRules
from cfcore.workflows.search import position_of
from cfcore.workflows.setup import Setup, outside_lists
from cfcore.workflows.tune import Grid, Tuning

Ratings = str | Path | pd.DataFrame
ModelLike = str | type | ModelSpec  # A SPEC, a plug-in's class, or what `model` returns.
ProfileLike = Mapping[Any, float] | Profile  # Ratings by item id, or what `load_profile` returns.
_S = TypeVar("_S", bound=Settings)


def _taken(kind: type[_S], options: dict[str, Any]) -> _S:
    """The settings that `options` has for this class, which are taken out of it."""
    return kind(**{name: options.pop(name) for name in kind.params() if name in options})


def _spec(loaded: Loaded, given: ModelLike) -> ModelSpec:
    if isinstance(given, str):
        return MODELS.parse(given, loaded.data.implicit)
    spec = model(given) if isinstance(given, type) else given
    if not isinstance(spec, Spec):
        raise InputError("Give a model as a SPEC or as a class. For a class with settings, use api.model(Class, …).")
    return spec.method.spec(loaded.data.implicit).with_values(dict(spec.given))


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _with_notes(table: pd.DataFrame, spec: ModelSpec, notes: Sequence[str]) -> pd.DataFrame:
    table = table.reset_index(drop=True)
    table.attrs = {"model": spec.title, "notes": list(notes)}
    return table


def register(name: str) -> Callable[[Class], Class]:
    """A decorator that offers a class with `fit` and `scores` as a model of this name."""
    return plugins.register(name)


def model(plugin: type, **settings: Value) -> ModelSpec:
    """A plug-in's class with some of its arguments set, to pass where a SPEC is taken."""
    return plugins.method_of(plugin).spec().with_values({name.lower(): value for name, value in settings.items()})


def load_plugin(file: str | Path) -> None:
    """Run a Python file for the models that it registers."""
    plugins.load_plugins(file)


def load(
    source: Ratings | Sequence[str | Path],
    items: str | Path | None = None,
    users_file: str | Path | None = None,
    **options: Any,
) -> Loaded:
    """A named data set, files, or a DataFrame. `options` are those of `ReadOptions` and of `Filters`."""
    filters = _taken(Filters, options)
    items, users_file = (str(path) if path else None for path in (items, users_file))
    recipe = Recipe((), items, ReadOptions(**options), filters, users_file)
    if isinstance(source, pd.DataFrame):
        reading = read(source, recipe.options, items, users_file)
        return Loaded(reading.data, filters, reading, recipe)
    sources = [source] if isinstance(source, str | Path) else source
    return replace(recipe, sources=tuple(map(source_text, sources))).load()


def neighbors(
    loaded: Loaded, model: ModelLike, *, user: object = None, item: object = None, n: int = 10
) -> pd.DataFrame:
    """The nearest users or items, best first. `similarity` is the weight, after shrinkage."""
    if (user is None) == (item is None):
        raise InputError("Give either a user or an item.")
    kind: Kind = "item" if user is None else "user"
    position = position_of(loaded, kind, item if user is None else user)
    found = finding.nearest(loaded.data, _spec(loaded, model), kind, position, ListRules(n=n).n)
    return _with_notes(found.table, found.spec, found.notes)


def all_neighbors(
    loaded: Loaded, model: ModelLike, of: str = "items", n: int = 10, exclude: Sequence[object] = ()
) -> Iterator[pd.DataFrame]:
    """The nearest of all `items` or all `users`, a few hundred at a time, without the items to `exclude`."""
    if of not in ("items", "users"):
        raise InputError(f"of cannot be '{of}'. Choose items or users.")
    kind: Kind = "item" if of == "items" else "user"
    return exporting.all_neighbors(loaded.data, _spec(loaded, model), kind, ListRules(n=n, exclude=exclude))


def _query(loaded: Loaded, user: object, profile: ProfileLike | None) -> tuple[Queries, Sequence[str]]:
    if (user is None) == (profile is None):
        raise InputError("Give either a user or a profile.")
    if profile is None:
        return Queries.of_user(loaded.data, position_of(loaded, "user", user)), ()
    if not isinstance(profile, Profile):
        profile = Profile(dict(profile))
    return visitor_query(loaded, profile), within_filters(loaded, profile.ratings).notes


def predict(
    loaded: Loaded, model: ModelLike, *, user: object = None, profile: ProfileLike | None = None, item: object
) -> Prediction:
    query = _query(loaded, user, profile)[0]
    return predicting.predict(loaded.data, _spec(loaded, model), query, position_of(loaded, "item", item))


def recommend(
    loaded: Loaded, model: ModelLike, *, user: object = None, profile: ProfileLike | None = None, **rules: Any
) -> pd.DataFrame:
    """The best items for a user, or for a `profile` of ratings by item id. `rules` are the fields of `ListRules`."""
    query, notes = _query(loaded, user, profile)
    list_rules = ListRules(**rules)
    found = recommending.recommend(loaded.data, _spec(loaded, model), query, list_rules)
    notes = [*notes, *list_rules.notes(loaded.data), *filter(None, [found.fallback]), *found.notes]
    return _with_notes(found.table, found.spec, notes)


def recommend_all(loaded: Loaded, model: ModelLike, **rules: Any) -> Iterator[pd.DataFrame]:
    """Every user's list, a few thousand users at a time."""
    return recommending.recommend_all(loaded.data, _spec(loaded, model), ListRules(**rules))


def load_profile(path: str | Path, loaded: Loaded) -> Profile:
    """A Letterboxd or IMDb export, or a profile downloaded from the dashboard."""
    return imported_profile(Path(path), loaded)


def split(loaded: Loaded, split: str | None = None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and the test events of the split that `evaluate` makes."""
    return exporting.split_frames(Setup.of(loaded, split, None, Rules()))


def export(loaded: Loaded, model: ModelLike, folder: str | Path) -> list[Path]:
    """Write what a model has learned as Parquet files, and its settings as JSON."""
    return exporting.write_model(loaded, _spec(loaded, model), Path(folder))


def evaluate(
    loaded: Loaded,
    models: ModelLike | Sequence[ModelLike] = (),
    *,
    split: str | None = None,
    test: Ratings | None = None,
    lists: Mapping[str, Ratings] | None = None,
    **rules: Any,
) -> Evaluation:
    """Compare models, and `lists` made elsewhere. `rules` are the fields of `Rules`."""
    specs = [_spec(loaded, each) for each in _listed(models)]
    outside = [spec for name, table in (lists or {}).items() for spec in outside_lists(name, table)]
    setup = Setup.of(loaded, split, test, Rules(**rules))
    return evaluating.evaluate(setup, (specs or setup.default_lineup) + outside)


def run(experiment: str | Path, data: Sequence[str] = (), test: str | None = None) -> evaluating.Rerun:
    """Repeat a saved experiment."""
    return evaluating.rerun(Path(experiment), tuple(_listed(data)), test)


def tune(
    loaded: Loaded,
    model: ModelLike | Sequence[ModelLike],
    *,
    sweep: Grid | None = None,
    search: Sequence[str] = (),
    trials: int = 30,
    seconds: float | None = None,
    split: str | None = None,
    test: Ratings | None = None,
    **settings: Any,
) -> Tuning:
    """Try every combination in `sweep`, or else `search` some parameters: by default all not given in `model`.

    Of several models, each gets the same budget. `settings` are the fields of `Goal` and of `Rules`.
    """
    if sweep and search:
        raise InputError("Give either a sweep or a search.")
    specs = [_spec(loaded, each) for each in _listed(model)]
    of_goal = {name: settings.pop(name) for name in Goal.params() if name in settings}
    setup = Setup.of(loaded, split, test, Rules(**settings))
    of_goal.setdefault("metric", setup.default_recall)
    goal = Goal(**of_goal)
    if sweep:
        tried = [(spec, trial) for spec in specs for trial in tuning.sweep(setup, goal, spec, sweep)]
    elif search or len(specs) == 1:
        tried = [
            (spec, trial)
            for spec in specs
            for trial in tuning.search(setup, goal, spec, _listed(search), trials, seconds)
        ]
    else:
        steps = tuning.search_lineup_in_steps(setup, goal, specs, trials, seconds)
        tried = [(step.spec, step.trial) for step in steps if step.trial]
    return tuning.conclude_lineup(setup, goal, tried)
