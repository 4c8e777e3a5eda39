"""Lists that were made elsewhere, as a contestant beside the models."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, make_dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.evaluation.cases import Selection
from cfcore.evaluation.ranks import Ranks, rank_cases
from cfcore.evaluation.rules import Rules
from cfcore.models.base import Model, ModelSettings, Queries
from cfcore.models.registry import ModelSpec
from cfcore.params import Method
from cfcore.runtime.arrays import Floats, Rows, starts_of
from cfcore.runtime.cache import cached, key_of

# What the names of a file's columns start with.
_ROLES = {
    "rank": r"rank|pos(ition)?$|place|slot|order$",
    "score": r"score|pred|prob|relevance|rating",
    "user": r"user|uid|customer|member|client|visitor|account|person",
    "item": r"item|iid|product|sku|stock|movie|film|article|book|song|track|artist|rec",
}


@dataclass(frozen=True, eq=False)
class ListsFile:
    """`entries` has `user`, `item` and `place`, which counts from 1 and is shared by items of equal score."""

    name: str
    entries: pd.DataFrame
    cache_key: Hashable

    @staticmethod
    def of(name: str, table: pd.DataFrame) -> "ListsFile":
        """From a table with a user, an item, and a rank or a score."""
        user, item, order, lowest_first = _columns(name, table)
        numbers = pd.to_numeric(table[order].astype("str").str.replace(",", "."), errors="coerce")
        if len(wrong := table[order][numbers.isna()]):
            raise InputError(f"{name} has '{wrong.iloc[0]}' in its column {order}. Every row needs a number there.")
        entries = pd.DataFrame({"user": table[user].astype("str"), "item": table[item].astype("str"), "place": numbers})
        entries["place"] = entries.groupby("user")["place"].rank("dense", ascending=lowest_first)
        entries = entries.dropna().sort_values("place", kind="stable").drop_duplicates(["user", "item"])
        if entries.empty:
            raise InputError(f"{name} has no lists: there are no rows below its header.")
        return ListsFile(name, entries, key_of(pd.util.hash_pandas_object(entries, index=False).to_numpy()))


def _columns(name: str, table: pd.DataFrame) -> tuple[str, str, str, bool]:
    left, found = list(table.columns), {}
    for role, pattern in _ROLES.items():
        if matching := [column for column in left if re.match(pattern, str(column).strip(), re.IGNORECASE)]:
            found[role] = left.pop(left.index(matching[0]))
    order = found.get("rank", found.get("score"))
    if order is None or not {"user", "item"} <= set(found):
        raise InputError(
            f"{name} has the columns {', '.join(map(str, table.columns[:8]))}. "
            "Lists need a header that names user, item, and either rank or score."
        )
    return found["user"], found["item"], order, "rank" in found


@cached
def _known_entries(data: Dataset, file: ListsFile) -> tuple[Rows, int, int]:
    """Users × items with each entry's place, and how many user ids and item ids the data does not know."""
    entries = file.entries
    users, items = (axis.positions_of(pd.Index(entries[axis.kind])) for axis in (data.users, data.items))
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

    @property
    def cache_key(self) -> Hashable:
        return self.file.cache_key

    def fit(self, data: Dataset) -> Model:
        return _ListedItems(data, _known_entries(data, self.file)[0])


def lists_spec(name: str, file: ListsFile) -> ModelSpec:
    settings = make_dataclass("Lists", [], bases=(OutsideLists,), namespace={"file": file}, frozen=True, kw_only=True)
    return Method[ModelSettings](name, name, f"The lists in {file.name}.", settings).spec()


class _ListedItems(Model):
    is_personalized = False  # So that a user without a list gets no popular one in its place.

    def __init__(self, data: Dataset, places: Rows) -> None:
        super().__init__(data)
        self.places = places

    def scores(self, queries: Queries) -> Floats:
        scores, own = np.full((len(queries), len(self.data.items)), np.nan, np.float32), self.places.take(queries.users)
        scores[own.owners, own.columns] = -own.values
        return scores


def rank_outside_lists(selections: Sequence[Selection], lists: OutsideLists, depth: int, rules: Rules) -> Ranks:
    if rules.sampling == "drawn":
        raise InputError("Lists have no scores for drawn negatives. Set sampling to exact.")
    split = selections[0].split
    if split.fold_count > 1 or any(each.split is not split for each in selections):
        raise InputError(
            "Lists are made for one split. Use one fold, and several runs only with a split without a seed."
        )
    ranks = Ranks.joined([rank_cases(each, lists, depth, rules.seed, None) for each in selections])
    places, unknown_users, unknown_items = _known_entries(split.data, lists.file)
    tested = np.unique(np.concatenate([each.cases().users for each in selections]))
    length = int(lists.file.entries["user"].value_counts().max())
    note = (
        f"The lists hold up to {length:,} items. Of the {len(tested):,} tested users, "
        f"{np.count_nonzero(places.lengths[tested] == 0):,} have no list, and count as misses. "
        f"Unknown ids, which are passed over: {unknown_users:,} of users and {unknown_items:,} of items."
    )
    return replace(ranks, notes=(note,), length=length)
