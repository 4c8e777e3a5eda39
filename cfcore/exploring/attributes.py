"""What is known of items and users beside their ratings, and what of that is typical of a group.

An *attribute* is something that one has or lacks: a genre, a decade, a value of a kept column, or
a word of a title.
"""

import re
from typing import Any

import numpy as np
import pandas as pd

from cfcore.data.axis import Axis, Kind
from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.runtime.arrays import Ints
from cfcore.runtime.cache import cached
from cfcore.text import short_title

# Only the most common attributes count: this many with genres, and this many with title words.
_MOST_ATTRIBUTES = 60
_MOST_WORDS = 400
_DESCRIBING_ITEMS = 5000  # Users take on the attributes of only this many most-rated items.
_DECADE = re.compile(r"\d{4}s")
_FINAL_YEAR = r"\(((?:18|19|20)\d)\d\)\s*$"  # It captures the year's first three digits.
_LONG_WORD = r"[^\W\d_]{4,}"  # Four or more letters.
# An attribute is typical of a group where it is at least this much more common than overall,
_LEAST_LIFT = 1.15
# and where the most typical one stands out by at most this many times as much.
_LARGEST_SURPRISE_RATIO = 6
_ATTRIBUTES_IN_NAME = 2
_TITLE_LENGTH = 24  # The characters of an item's title in a group's name.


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

    `groups[i]` is the group of the user or item at `positions[i]`. A name is the group's two most
    typical attributes, or three if those are taken. Failing that, the group is named after an item.
    """
    table = attributes(data, kind, positions)
    names: list[str] = []
    for group in range(groups.max() + 1):
        is_member = groups == group
        typical = _typical(table[is_member].mean(), table.mean())
        typical_decades = [attribute for attribute in typical if _DECADE.fullmatch(attribute)]
        # A second decade adds little.
        typical = [attribute for attribute in typical if attribute not in typical_decades[1:]]
        name = " · ".join(typical[:_ATTRIBUTES_IN_NAME])
        if name in names:
            name = " · ".join(typical[: _ATTRIBUTES_IN_NAME + 1])
        if not name or name in names:
            name = _name_after_item(data, kind, positions[is_member])
        names.append(name)
    return names


def _name_after_item(data: Dataset, kind: Kind, members: Ints) -> str:
    """Name a group of items after its most popular one, or users after their most typical item."""
    if kind == "item":
        most_popular = members[data.popularity[members].argmax()]
        return f"Around {short_title(data.items.names[most_popular], _TITLE_LENGTH)}"
    member_counts = np.bincount(data.by_user.take(members).columns, minlength=len(data.items))
    inside = pd.Series(member_counts / len(members))
    overall = pd.Series(data.popularity / len(data.users))
    favourites = _typical(inside, overall) or [inside.idxmax()]
    return f"Fans of {short_title(data.items.names[int(favourites[0])], _TITLE_LENGTH)}"
