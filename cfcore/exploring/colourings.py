"""Ways to sort the points of a map into a few classes, each of which gets a colour."""

from typing import Any

import numpy as np
import pandas as pd

from cfcore.data.dataset import Axis, Dataset, Kind
from cfcore.data.statistics import short_head
from cfcore.evaluation.slices import ranges
from cfcore.exploring.attributes import decades
from cfcore.runtime.arrays import Ints
from cfcore.runtime.cache import cached

_MOST_CLASSES, _MOST_GENRES, _MOST_DECADES = 8, 20, 5
_RARE_GENRE = 0.05


@cached
def colourings(data: Dataset, kind: Kind, positions: Ints, head_share: float) -> pd.DataFrame:
    """A row for each of `positions`, and a categorical column for each way. NaN is in no class.

    Classes that have an order, such as decades, are `ordered`.
    """
    axis = data.axis(kind).take(positions)
    ways = {"Genre": _most_common(_telling_genres(axis)), "Decade": _latest(decades(axis))}
    if kind == "item":
        ways["Head and tail"] = pd.Categorical.from_codes(
            short_head(data, head_share)[positions].astype(int),
            pd.Index(["Long tail", "Short head"]),
        )
    ways["Number of ratings"] = _ranges(pd.Series(data.rows(kind).lengths[positions]))
    for name, values in axis.details.items():
        numbers = pd.to_numeric(values, errors="coerce")
        is_measure = (
            numbers.nunique() > _MOST_CLASSES and (np.isfinite(numbers) | (values == "")).all()
        )
        ways[str(name)] = _ranges(numbers) if is_measure else _most_common(values)
    genres = axis.each_genre
    for genre in sorted(genres.value_counts().index[:_MOST_GENRES]):
        has_it = np.isin(np.arange(len(axis)), genres.index[genres == genre])
        ways[f"Genre: {genre}"] = pd.Categorical.from_codes(
            np.where(has_it, 0, -1), pd.Index([genre])
        )
    return pd.DataFrame(
        {name: classes for name, classes in ways.items() if len(classes.categories)}
    )


def _telling_genres(axis: Axis) -> "pd.Series[str]":
    """The least common genre of each, very rare ones aside: "Horror" says more than "Drama"."""
    genres = axis.each_genre
    shares = genres.groupby(genres.to_numpy()).transform("size") / len(axis)
    order = np.argsort(shares.where(shares >= _RARE_GENRE, 2 - shares).to_numpy(), kind="stable")
    return genres.iloc[order].groupby(level=0).first().reindex(range(len(axis)), fill_value="")


def _most_common(values: "pd.Series[str]") -> "pd.Categorical[Any]":
    common = values[values != ""].value_counts().index[:_MOST_CLASSES]
    return pd.Categorical(values.where(values.isin(common)), common)


def _latest(decade: "pd.Series[str]") -> "pd.Categorical[Any]":
    """The last few decades, with all before them as one class."""
    known = sorted(set(decade) - {""})
    earlier, kept = known[:-_MOST_DECADES], known[-_MOST_DECADES:]
    merged = [f"Before {kept[0][:-1]}"] if earlier else []
    classes = decade.mask(decade.isin(earlier), "".join(merged))
    return pd.Categorical(classes.where(classes != ""), [*merged, *kept], ordered=True)


def _ranges(numbers: "pd.Series[float]") -> "pd.Categorical[Any]":
    found = ranges(numbers.to_numpy(float))
    return pd.Categorical.from_codes(
        np.select(list(found.values()), range(len(found)), -1), pd.Index(found), ordered=True
    )
