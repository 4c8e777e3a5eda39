"""Recommendation lists that another system wrote to a file, tested beside the models."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, make_dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.folds import Split
from cfcore.errors import InputError, UnsupportedError
from cfcore.evaluation.cases import Selection
from cfcore.evaluation.ranks import ListFacts, Ranks
from cfcore.evaluation.rules import Rules
from cfcore.models.base import Model, ModelSettings
from cfcore.models.capabilities import Capabilities
from cfcore.models.outside import ListsFile
from cfcore.models.queries import Queries
from cfcore.models.registry import ModelSpec
from cfcore.params import Method
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows, starts_of
from cfcore.runtime.cache import cached


class _MatchedLists(NamedTuple):
    """A file's lists, with their ids looked up in a data set.

    Attributes:
        places: Users × items, with each listed item's place, counted from 1.
        unknown_users: The number of the file's user ids that the data lacks.
        unknown_items: The number of its item ids that the data lacks.
    """

    places: Rows
    unknown_users: int
    unknown_items: int


@cached
def _match_ids(data: Dataset, file: ListsFile) -> _MatchedLists:
    """Look up the ids of a file of recommendation lists, and refuse it if no row is known."""
    entries = file.entries
    users = data.users.positions_of(pd.Index(entries["user"]))
    items = data.items.positions_of(pd.Index(entries["item"]))
    known = np.flatnonzero((users >= 0) & (items >= 0))
    if not len(known):
        raise InputError(
            f"No row of {file.name} has both a user and an item of the data. Its first is "
            f"{entries['user'].iloc[0]}, {entries['item'].iloc[0]}, and the data's ids look like "
            f"{data.users.ids[0]}, {data.items.ids[0]}."
        )
    known = known[np.argsort(users[known], kind="stable")]
    starts = starts_of(np.bincount(users[known], minlength=len(data.users)))
    return _MatchedLists(
        places=Rows.of(starts, items[known], entries["place"].to_numpy()[known], len(data.items)),
        unknown_users=entries["user"][users < 0].nunique(),
        unknown_items=entries["item"][items < 0].nunique(),
    )


@dataclass(frozen=True, kw_only=True)
class OutsideLists(ModelSettings):
    """The settings that stand for one system's lists. Each system gets a subclass."""

    capabilities = Capabilities(visitors=False)
    lists_file: ClassVar[ListsFile]

    @property
    def cache_key(self) -> Hashable:
        """The digest of the lists, so that equal lists share their ranks."""
        return self.lists_file.cache_key

    def fit(self, data: Dataset) -> Model:
        """Return a model whose order of each user's items is that of their list."""
        return _ListedItems(data, _match_ids(data, self.lists_file).places)


def lists_spec(name: str, file: ListsFile) -> ModelSpec:
    """Return one system's lists in the form of a model, called `name` and after the system."""
    constants = {"lists_file": file, "lists_name": name}
    settings = make_dataclass(
        "Lists", [], bases=(OutsideLists,), namespace=constants, frozen=True, kw_only=True
    )
    title = f"{name} ({file.system})" if file.system else name
    return Method[ModelSettings](title, title, f"The lists in {file.name}.", settings).spec()


class _ListedItems(Model):
    """Scores the items of each user's list by their `places`, and gives other items no score."""

    def __init__(self, data: Dataset, places: Rows) -> None:
        super().__init__(data)
        self.places = places

    def lacks_scores(self, queries: Queries) -> Bools:
        """Return which queries get the popular list: those of new users without a list."""
        has_list = self.places.lengths[_users_of(queries)] > 0
        return np.asarray(super().lacks_scores(queries) & ~has_list)

    def scores(self, queries: Queries) -> Floats:
        """Return queries × items, with minus the place for a listed item and NaN for any other."""
        scores = np.full((len(queries), len(self.data.items)), np.nan, np.float32)
        lists = self.places.take(_users_of(queries))
        scores[lists.row_indices, lists.columns] = -lists.values
        return scores


def _users_of(queries: Queries) -> Ints:
    """Return the queries' user positions, and refuse visitors, for whom no file has lists.

    A visitor is someone who is not among the data's users.
    """
    if queries.users is None:
        raise UnsupportedError("Lists that were made elsewhere have nothing for a visitor.")
    return queries.users


def check_suits_lists(split: Split, rules: Rules) -> None:
    """Refuse a test that needs more than fixed lists have: other items' scores, or other splits."""
    if rules.sampling == "drawn":
        raise InputError("Lists have no scores for drawn negatives. Set sampling to exact.")
    if split.fold_count > 1 or (rules.runs > 1 and split.is_random):
        raise InputError(
            "Lists are made for one split. "
            "Use one fold, and several runs only with a split without a seed."
        )


def with_list_facts(ranks: Ranks, selections: Sequence[Selection], file: ListsFile) -> Ranks:
    """Return the ranks of a file's lists with facts about the file, and a note on what it lacks."""
    split = selections[0].split
    train = split.fold().train
    matched = _match_ids(split.data, file)
    listed_items = np.unique(matched.places.columns)
    facts = ListFacts(
        length=int(file.entries["user"].value_counts().max()),
        has_list=matched.places.lengths > 0,
        untrained_items=int(np.sum(train.popularity[listed_items] == 0)),
    )
    tested = np.unique(np.concatenate([selection.cases().users for selection in selections]))
    unlisted = tested[~facts.has_list[tested]]
    new_count = np.count_nonzero(train.by_user.lengths[unlisted] == 0)
    sentences = [
        f"The lists hold up to {facts.length:,} items. Of the {len(tested):,} tested users, "
        f"{len(unlisted) - new_count:,} have no list, and count as misses."
    ]
    if new_count:
        sentences.append(
            f"Another {new_count:,} are new, and get the popular list, "
            "as under every personalized model."
        )
    sentences.append(
        f"Unknown ids, which are passed over: {matched.unknown_users:,} of users "
        f"and {matched.unknown_items:,} of items."
    )
    return replace(ranks, notes=(" ".join(sentences),), outside=facts)
