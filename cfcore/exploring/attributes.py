"""What is known of items and users beside their ratings, and what of that is typical of a group.

An *attribute* is something that one has or lacks: a genre, a decade, a value of a kept column, or
a word of a title.
"""

from typing import Any

import numpy as np
import pandas as pd

from cfcore.data.axis import Axis, Kind
from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.runtime.arrays import Bools, Ints
from cfcore.runtime.cache import cached
from cfcore.text import short_title

# Only the most common attributes count: this many with genres, and this many with title words.
_MOST_ATTRIBUTES = 60
_MOST_WORDS = 400
_DESCRIBING_ITEMS = 5000  # Users take on the attributes of only this many most-rated items.
_FINAL_YEAR = r"\(((?:18|19|20)\d)\d\)\s*$"  # It captures the year's first three digits.
_LONG_WORD = r"[^\W\d_]{4,}"  # Four or more letters.
# An attribute that is typical of a group is at least this many times as common there as overall.
_LEAST_LIFT = 1.15
# It is left out if another one's surprise, p · log(p / p_overall), is over this many times its own.
_LARGEST_SURPRISE_RATIO = 6
_ATTRIBUTES_IN_NAME = 2
# A group is named by attributes only if more than this share of its members have them all.
_MAJORITY = 0.5
_TITLE_LENGTH = 24  # The characters of an item's title in a group's name.
_TWO_TITLES_LENGTH = 28  # A name has a second title if both together are no longer than this.


def decades(axis: Axis) -> "pd.Series[str]":
    """Return the decade of each title, such as "1970s" for "Alien (1979)", or "" without a year."""
    first_digits = pd.Series(axis.titles).str.extract(_FINAL_YEAR, expand=False)
    return (first_digits + "0s").fillna("")


def own_attributes(axis: Axis) -> pd.DataFrame:
    """Return a table of users or items × their most common attributes, with 1 where one has it.

    The words of titles stand in where there are no genres. An attribute must occur twice to count.
    """
    topics = axis.genre_entries
    most_columns = _MOST_ATTRIBUTES
    if not len(topics):
        topics = pd.Series(axis.titles).str.title().str.findall(_LONG_WORD).explode()
        most_columns = _MOST_WORDS
    details = [
        (f"{name} " + values).where(values != "", "") for name, values in axis.details.items()
    ]
    # This has a row for each attribute of each user or item, and is indexed by position.
    occurrences = pd.concat([topics, decades(axis), *details]).dropna().astype("str")
    occurrences = occurrences[(occurrences != "") & (occurrences != "(no genres listed)")]
    counts = occurrences.value_counts().head(most_columns)
    common = counts.index[counts > 1]
    occurrences = occurrences[occurrences.isin(common)]
    marks = np.zeros((len(axis), len(common)), np.float32)
    marks[occurrences.index, common.get_indexer(pd.Index(occurrences))] = 1
    return pd.DataFrame(marks, columns=common)


@cached
def attributes(data: Dataset, kind: Kind, positions: Ints) -> pd.DataFrame:
    """Return a table of the users or items at `positions` × attributes, with values from 0 to 1.

    A user also has each attribute of the items, as its share of their history.
    """
    own = own_attributes(data.axis(kind).take(positions))
    if kind == "item":
        return own
    items = most_active(data, "item", _DESCRIBING_ITEMS)
    item_attributes = attributes(data, "item", items)
    histories = data.by_user.take(positions)
    entry_shares = histories.repeat_per_entry(1 / np.maximum(histories.lengths, 1))
    item_shares = histories.with_values(entry_shares).to_scipy()[:, items]
    shares = pd.DataFrame(item_shares @ item_attributes.to_numpy(), columns=item_attributes.columns)
    return pd.concat([own, shares], axis="columns")


def _typical(inside: "pd.Series[float]", overall: "pd.Series[float]") -> list[Any]:
    """Return the labels whose share `inside` a group is both large and larger than `overall`.

    Both series map a label, such as a genre, to its share. The labels are ordered by p · log(p /
    p_overall), the most typical first.
    """
    is_lifted = (inside > 0) & (inside >= _LEAST_LIFT * overall)
    surprise: pd.Series[float] = inside[is_lifted] * np.log(inside[is_lifted] / overall[is_lifted])
    notable = surprise[surprise >= surprise.max() / _LARGEST_SURPRISE_RATIO]
    return list(notable.sort_values(ascending=False, kind="stable").index)


def group_names(data: Dataset, kind: Kind, positions: Ints, groups: Ints) -> list[str]:
    """Return a name for each of the groups 0, 1, …, into which `groups` puts the `positions`.

    `groups[i]` is the group of the user or item at `positions[i]`. A name is made of typical
    attributes that most members have. Without any, or if that name is taken, it is made of items.
    """
    table = attributes(data, kind, positions)
    names: list[str] = []
    for group in range(groups.max() + 1):
        is_member = groups == group
        name = " · ".join(_shared_attributes(table, is_member))
        if not name or name in names:
            name = _name_after_items(data, kind, positions[is_member])
        names.append(name)
    return names


def _shared_attributes(table: pd.DataFrame, is_member: Bools) -> list[str]:
    """Return a group's most typical attributes, as far as most of its members have them together.

    `table` is users or items × attributes, and `is_member` marks the group's rows.
    """
    members = table[is_member]
    shares = members.mean()
    of_majority = shares.where(shares > _MAJORITY, 0)
    shared: list[str] = []
    for attribute in _typical(of_majority, table.mean()):
        share_with_all = members[[*shared, attribute]].min(axis="columns").mean()
        if share_with_all > _MAJORITY:
            shared.append(attribute)
    return shared[:_ATTRIBUTES_IN_NAME]


def _name_after_items(data: Dataset, kind: Kind, members: Ints) -> str:
    """Name a group of items after its most popular ones, or users after their most typical."""
    if kind == "item":
        by_popularity = members[np.argsort(-data.popularity[members], kind="stable")]
        return f"Around {_first_titles(data, by_popularity.tolist())}"
    member_counts = np.bincount(data.by_user.take(members).columns, minlength=len(data.items))
    inside = pd.Series(member_counts / len(members))
    overall = pd.Series(data.popularity / len(data.users))
    favourites = _typical(inside, overall) or [inside.idxmax()]
    return f"Fans of {_first_titles(data, favourites)}"


def _first_titles(data: Dataset, items: list[int]) -> str:
    """Return the title of the first of these items, and of the second too if both are short."""
    titles = [short_title(name, _TITLE_LENGTH) for name in data.items.names[items[:2]]]
    both = ", ".join(titles)
    return both if len(both) <= _TWO_TITLES_LENGTH else titles[0]
