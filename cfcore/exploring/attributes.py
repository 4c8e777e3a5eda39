"""What is known of items and users beside their ratings, and what of that is typical of a group.

A *trait* is something that one has or lacks: a genre, a decade, a value of a kept column, or a word of a title.
"""

import re
from typing import Any

import numpy as np
import pandas as pd

from cfcore.data.dataset import Axis, Dataset, Kind
from cfcore.data.statistics import most_active
from cfcore.runtime.arrays import Ints
from cfcore.runtime.cache import cached
from cfcore.text import short_title

_MOST_TRAITS, _MOST_WORDS = 60, 400
_DECADE = re.compile(r"\d{4}s")
_LEAST_LIFT = (
    1.15  # A trait is typical of a group where it is at least this much more common than overall.
)


def decades(axis: Axis) -> "pd.Series[str]":
    """From titles that end in a year, such as "Alien (1979)", and "" for others."""
    years = pd.Series(axis.titles).str.extract(r"\(((?:18|19|20)\d)\d\)\s*$", expand=False)
    return (years + "0s").fillna("")


def own_traits(axis: Axis) -> pd.DataFrame:
    """Positions × the most common traits, as 1 or 0. The words of titles stand in where there are no genres."""
    has_genres = len(genres := axis.each_genre) > 0
    kinds = (
        genres
        if has_genres
        else pd.Series(axis.titles).str.title().str.findall(r"[^\W\d_]{4,}").explode()
    )
    details = [
        (f"{name} " + values).where(values != "", "") for name, values in axis.details.items()
    ]
    had = pd.concat([kinds, decades(axis), *details]).dropna().astype("str")
    had = had[(had != "") & (had != "(no genres listed)")]
    counts = had.value_counts().head(_MOST_TRAITS if has_genres else _MOST_WORDS)
    common = counts.index[counts > 1]
    had = had[had.isin(common)]
    marks = np.zeros((len(axis), len(common)), np.float32)
    marks[had.index, common.get_indexer(pd.Index(had))] = 1
    return pd.DataFrame(marks, columns=common)


@cached
def traits(data: Dataset, kind: Kind, positions: Ints) -> pd.DataFrame:
    """A row for each of `positions`. A user also has each trait of the items, as its share of their history."""
    own = own_traits(data.axis(kind).take(positions))
    if kind == "item":
        return own
    items, histories = most_active(data, "item", 5000), data.by_user.take(positions)
    of_items = traits(data, "item", items)
    chosen = histories.with_values(
        histories.repeat_per_entry(1 / np.maximum(histories.lengths, 1))
    ).to_scipy()[:, items]
    shares = pd.DataFrame(chosen @ of_items.to_numpy(), columns=of_items.columns)
    return pd.concat([own, shares], axis="columns")


def _typical(inside: "pd.Series[float]", overall: "pd.Series[float]") -> list[Any]:
    """The labels of the shares that are both large in a group and larger than overall: by p · log(p / p_overall)."""
    is_lifted = (inside > 0) & (inside >= _LEAST_LIFT * overall)
    surprise: pd.Series[float] = inside[is_lifted] * np.log(inside[is_lifted] / overall[is_lifted])
    return list(
        surprise[surprise >= surprise.max() / 6].sort_values(ascending=False, kind="stable").index
    )


def group_names(data: Dataset, kind: Kind, positions: Ints, groups: Ints) -> list[str]:
    """For the groups 0, 1, …: their two most typical traits or, lacking those, an item that stands for them."""
    known, names = traits(data, kind, positions), list[str]()
    for group in range(groups.max() + 1):
        typical = _typical(known[groups == group].mean(), known.mean())
        eras = [trait for trait in typical if _DECADE.fullmatch(trait)]
        typical = [
            trait for trait in typical if trait not in eras[1:]
        ]  # A second decade adds little.
        name = " · ".join(typical[:2])
        name = " · ".join(typical[:3]) if name in names else name
        names.append(
            name
            if name and name not in names
            else _after_an_item(data, kind, positions[groups == group])
        )
    return names


def _after_an_item(data: Dataset, kind: Kind, members: Ints) -> str:
    if kind == "item":
        return f"Around {short_title(data.items.names[members[data.popularity[members].argmax()]], 24)}"
    inside = pd.Series(
        np.bincount(data.by_user.take(members).columns, minlength=len(data.items)) / len(members)
    )
    favourites = _typical(inside, pd.Series(data.popularity / len(data.users))) or [inside.idxmax()]
    return f"Fans of {short_title(data.items.names[int(favourites[0])], 24)}"
