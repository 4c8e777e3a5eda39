"""Running every check on a model, and reporting all the faults at once."""

import numpy as np
import pandas as pd

from cfcore.data.axis import Axis
from cfcore.data.dataset import Dataset
from cfcore.data.dates import DAY, seconds_of
from cfcore.data.recipe import Loaded
from cfcore.errors import InputError
from cfcore.models.plugins import method_of
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.params import Spec
from cfcore.testing.checks import CHECKS, Candidate, FaultError

# The made-up table is large enough for the 100 or so factors that many models default to.
_USER_COUNT = 200
_ITEM_COUNT = 150
_TASTE_COUNT = 3
_CHANCE_WITHIN_TASTE = 0.4  # That a user has rated an item of their own taste.
_CHANCE_ACROSS_TASTES = 0.1
_FIRST_DAY = "2024-01-01"
_SPAN_DAYS = 60


class ContractError(AssertionError):
    """A model breaks the contract. The message lists each fault, with what to do about it."""


def check_model(model: type | str | ModelSpec, data: Loaded | None = None) -> None:
    """Check that a model keeps the contract that CF Lab relies on.

    This checks that its answers are well-formed and agree with each other, not that they are good.

    Args:
        model: A plug-in's class, a SPEC such as "nmf:factors=5", or what `api.model` returns.
        data: A small data set from `api.load`, for a model that needs your own ids. By default the
            model is checked on a made-up table of stars and, unless it needs ratings, on the
            same table as implicit data.

    Raises:
        ContractError: If any check fails.

    Example:
        >>> class Popular:
        ...     def fit(self, ratings):
        ...         self.counts = (ratings != 0).sum(axis=0)
        ...     def scores(self, history):
        ...         return [self.counts] * history.shape[0]
        >>> check_model(Popular)
    """
    spec = _spec_of(model)
    if data is not None:
        data_sets = {"this data": data.data}
    else:
        data_sets = {"ratings": _made_up_data(implicit=False)}
        if _suits_implicit_data(spec):
            data_sets["implicit data"] = _made_up_data(implicit=True)

    for description, data_set in data_sets.items():
        suited = _for_data(spec, data_set.implicit)
        if faults := _faults_of(suited, data_set):
            lines = [f"{spec.title} breaks the contract on {description}:", *faults]
            raise ContractError("\n- ".join(lines))


def _spec_of(model: type | str | ModelSpec) -> ModelSpec:
    """Return the SPEC of a model in any of the forms that `check_model` takes."""
    if isinstance(model, str):
        return MODELS.parse(model)
    if isinstance(model, Spec):
        return model
    if not isinstance(model, type):
        raise InputError("Give check_model the class itself, and not an instance of it.")
    try:
        return method_of(model).spec()
    except InputError as error:
        raise ContractError(str(error)) from None


def _for_data(spec: ModelSpec, implicit: bool) -> ModelSpec:
    """Return a SPEC with the defaults for data with ratings or, if `implicit`, for data without."""
    return spec.method.spec(implicit).with_values(dict(spec.given))


def _suits_implicit_data(spec: ModelSpec) -> bool:
    """Return whether neither a model nor any value that was given to it needs ratings."""
    try:
        _for_data(spec, implicit=True)
    except InputError:
        return False
    return True


def _faults_of(spec: ModelSpec, data: Dataset) -> list[str]:
    """Fit a model, run every check on it, and return the message of each one that fails."""
    try:
        candidate = Candidate(spec.settings, data)
    except InputError as error:
        return [f"It must fit and score, also where a user or an item has no ratings. {error}"]
    faults = []
    for check, subject in CHECKS.items():
        try:
            check(candidate)
        except (FaultError, InputError) as error:
            faults.append(f"{subject}: {error}")
    return faults


def _made_up_data(implicit: bool) -> Dataset:
    """Return a seeded table with dates and titles, in which users like the items of one taste.

    The last user and the last item have no ratings, as happens in the training part of a split.
    """
    random = np.random.default_rng(0)
    user_tastes = np.arange(_USER_COUNT - 1) % _TASTE_COUNT
    item_tastes = np.arange(_ITEM_COUNT - 1) % _TASTE_COUNT
    is_own_taste = user_tastes[:, None] == item_tastes
    chances = np.where(is_own_taste, _CHANCE_WITHIN_TASTE, _CHANCE_ACROSS_TASTES)
    rows, columns = np.nonzero(random.random(chances.shape) < chances)
    low_stars = random.integers(1, 4, len(rows))
    stars = np.where(is_own_taste[rows, columns], low_stars + 2, low_stars)
    times = seconds_of(_FIRST_DAY) + random.random(len(rows)) * _SPAN_DAYS * DAY
    users, _ = Axis.encode("user", np.arange(_USER_COUNT))
    items, _ = Axis.encode("item", np.arange(_ITEM_COUNT))
    titles = [f"Film {item} of kind {item % _TASTE_COUNT}" for item in range(_ITEM_COUNT)]
    items = items.described(pd.DataFrame({"title": titles}, index=items.ids))
    return Dataset.from_positions(users, items, rows, columns, None if implicit else stars, times)
