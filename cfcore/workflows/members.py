"""What a blend has learned to rely on."""

from typing import NamedTuple

import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.errors import UnsupportedError
from cfcore.evaluation.study import Study
from cfcore.models.base import Task
from cfcore.models.registry import ModelSpec


class Members(NamedTuple):
    """The members of a fitted blend.

    Attributes:
        table: A row for each, the most relied on first. It has the `member`'s name, the kind of
            `evidence` that it goes by, its `lift`, its `share` of all lifts, and its curve's `p`,
            `q`, `a` and `b`.
        notes: Sentences on how the blend compared with its best member.
    """

    table: pd.DataFrame
    notes: list[str]


def members_of(data: Dataset, spec: ModelSpec, repeats: bool) -> Members:
    """Return the members of a blend on all the data. With `repeats`, it may list the history."""
    return _members(data, spec, Task(repeats=repeats))


def members_in_test(study: Study, spec: ModelSpec) -> Members:
    """Return the members of a blend as it is tested, in the last fold of the first run."""
    selection = study.selections[0]
    return _members(selection.split.folds[-1].train, spec, selection.task)


def _members(data: Dataset, spec: ModelSpec, task: Task) -> Members:
    """Fit a blend and return its members. Any other model is refused."""
    if not spec.settings.capabilities.members:
        raise UnsupportedError(f"{spec.method.title} has no members. Only a blend has.")
    model = spec.settings.fit_for(data, task)
    table = model.members().sort_values("lift", ascending=False, ignore_index=True)
    table.insert(3, "share", table["lift"] / table["lift"].sum())
    return Members(table, model.notes)
