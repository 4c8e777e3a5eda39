"""Lists that were made elsewhere, as a contestant beside the models."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, make_dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.evaluation.cases import Selection
from cfcore.evaluation.list_files import ListsFile
from cfcore.evaluation.ranks import ListFacts, Ranks, rank_cases
from cfcore.evaluation.rules import Rules
from cfcore.models.base import Model, ModelSettings, Queries
from cfcore.models.registry import ModelSpec
from cfcore.params import Method
from cfcore.runtime.arrays import Bools, Floats, Rows, starts_of
from cfcore.runtime.cache import cached


@cached
def _known_entries(data: Dataset, file: ListsFile) -> tuple[Rows, int, int]:
    """Users × items with each entry's place, and how many user ids and item ids the data does not know."""
    entries = file.entries
    users, items = (
        axis.positions_of(pd.Index(entries[axis.kind])) for axis in (data.users, data.items)
    )
    known = np.flatnonzero((users >= 0) & (items >= 0))
    if not len(known):
        raise InputError(
            f"No row of {file.name} has both a user and an item of the data. Its first is "
            f"{entries['user'].iloc[0]}, {entries['item'].iloc[0]}, and the data's ids look like "
            f"{data.users.ids[0]}, {data.items.ids[0]}."
        )
    known = known[np.argsort(users[known], kind="stable")]
    starts = starts_of(np.bincount(users[known], minlength=len(data.users)))
    places = Rows.of(starts, items[known], entries["place"].to_numpy()[known], len(data.items))
    return places, entries["user"][users < 0].nunique(), entries["item"][items < 0].nunique()


@dataclass(frozen=True, kw_only=True)
class OutsideLists(ModelSettings):
    """Each file gets a subclass, so that it can stand wherever a model's SPEC does."""

    file: ClassVar[ListsFile]
    given_name: ClassVar[str]  # The name that the user gave to the whole file.

    @property
    def cache_key(self) -> Hashable:
        return self.file.cache_key

    def fit(self, data: Dataset) -> Model:
        return _ListedItems(data, _known_entries(data, self.file)[0])


def lists_spec(name: str, file: ListsFile) -> ModelSpec:
    """Return one system's lists in the form of a model, called `name` and after the system."""
    constants = {"file": file, "given_name": name}
    settings = make_dataclass(
        "Lists", [], bases=(OutsideLists,), namespace=constants, frozen=True, kw_only=True
    )
    title = f"{name} ({file.system})" if file.system else name
    return Method[ModelSettings](title, title, f"The lists in {file.name}.", settings).spec()


class _ListedItems(Model):
    def __init__(self, data: Dataset, places: Rows) -> None:
        super().__init__(data)
        self.places = places

    def lacks_scores(self, queries: Queries) -> Bools:
        """A new user without a list gets the popular one, as under a model. A known user gets none."""
        has_list = self.places.lengths[queries.users] > 0
        return np.asarray(super().lacks_scores(queries) & ~has_list)

    def scores(self, queries: Queries) -> Floats:
        scores, own = (
            np.full((len(queries), len(self.data.items)), np.nan, np.float32),
            self.places.take(queries.users),
        )
        scores[own.row_indices, own.columns] = -own.values
        return scores


def rank_outside_lists(
    selections: Sequence[Selection], lists: OutsideLists, depth: int, rules: Rules
) -> Ranks:
    if rules.sampling == "drawn":
        raise InputError("Lists have no scores for drawn negatives. Set sampling to exact.")
    split = selections[0].split
    if split.fold_count > 1 or (rules.runs > 1 and split.is_random):
        raise InputError(
            "Lists are made for one split. Use one fold, and several runs only with a split without a seed."
        )
    ranks = Ranks.joined([rank_cases(each, lists, depth, rules.seed, None) for each in selections])
    places, unknown_users, unknown_items = _known_entries(split.data, lists.file)
    train = split.fold().train
    facts = ListFacts(
        length=int(lists.file.entries["user"].value_counts().max()),
        has_list=places.lengths > 0,
        untrained_items=int(np.sum(train.popularity[np.unique(places.columns)] == 0)),
    )
    tested = np.unique(np.concatenate([each.cases().users for each in selections]))
    unlisted = tested[~facts.has_list[tested]]
    new = np.count_nonzero(train.by_user.lengths[unlisted] == 0)
    sentences = [
        f"The lists hold up to {facts.length:,} items. Of the {len(tested):,} tested users, "
        f"{len(unlisted) - new:,} have no list, and count as misses."
    ]
    if new:
        sentences.append(
            f"Another {new:,} are new, and get the popular list, as under every personalized model."
        )
    sentences.append(
        f"Unknown ids, which are passed over: {unknown_users:,} of users and {unknown_items:,} of items."
    )
    return replace(ranks, notes=(" ".join(sentences),), outside=facts)
