"""Ways to sort the points of a map into a few classes, each of which gets a colour."""

from typing import Any

import numpy as np
import pandas as pd

from cfcore.data.axis import Axis, Kind
from cfcore.data.dataset import Dataset
from cfcore.data.statistics import short_head
from cfcore.evaluation.slices import quantile_ranges
from cfcore.exploring.attributes import decades
from cfcore.runtime.arrays import Ints
from cfcore.runtime.cache import cached

_MOST_CLASSES = 8  # The most common values of a column, which get a colour each.
_MOST_GENRES = 20  # The most common genres, which get a colouring of their own.
_MOST_DECADES = 5  # The latest decades, which get a colour each.
_RARE_GENRE = 0.05  # A genre with a smaller share of the points is the last choice for a colour.
_NO_CLASS = -1  # The code of NaN in a categorical.


@cached
def colourings(data: Dataset, kind: Kind, positions: Ints, head_share: float) -> pd.DataFrame:
    """Return a row for each of `positions`, and a categorical column for each way to colour them.

    NaN is in no class. Classes that have an order, such as decades, are `ordered`. `head_share` is
    the share of all ratings that the short head holds.
    """
    axis = data.axis(kind).take(positions)
    ways = {
        "Genre": _most_common(_most_specific_genres(axis)),
        "Decade": _latest_decades(decades(axis)),
    }
    if kind == "item":
        in_head = short_head(data, head_share)[positions]
        segments = pd.Index(["Long tail", "Short head"])
        ways["Head and tail"] = pd.Categorical.from_codes(in_head.astype(int), segments)
    ways["Number of ratings"] = _ranges(pd.Series(data.rows(kind).lengths[positions]))
    for name, values in axis.details.items():
        ways[str(name)] = _detail_classes(values)
    genres = axis.genre_entries
    for genre in sorted(genres.value_counts().index[:_MOST_GENRES]):
        has_genre = np.isin(np.arange(len(axis)), genres.index[genres == genre])
        codes = np.where(has_genre, 0, _NO_CLASS)
        ways[f"Genre: {genre}"] = pd.Categorical.from_codes(codes, pd.Index([genre]))
    with_classes = {name: classes for name, classes in ways.items() if len(classes.categories)}
    return pd.DataFrame(with_classes)


def _detail_classes(values: "pd.Series[str]") -> "pd.Categorical[Any]":
    """Sort a column of text into ranges if it holds many numbers, and else by its common values."""
    numbers = pd.to_numeric(values, errors="coerce")
    is_numeric = (np.isfinite(numbers) | (values == "")).all()
    if is_numeric and numbers.nunique() > _MOST_CLASSES:
        return _ranges(numbers)
    return _most_common(values)


def _most_specific_genres(axis: Axis) -> "pd.Series[str]":
    """Return each item's least common genre, or "": "Horror" says more than "Drama".

    A very rare genre is taken only where there is no other.
    """
    genres = axis.genre_entries
    shares = genres.groupby(genres.to_numpy()).transform("size") / len(axis)
    # No share is above 1, so this puts the rare genres last, and the rarest of them at the end.
    sort_keys = shares.where(shares >= _RARE_GENRE, 2 - shares)
    order = np.argsort(sort_keys.to_numpy(), kind="stable")
    first_by_position = genres.iloc[order].groupby(level=0).first()
    return first_by_position.reindex(range(len(axis)), fill_value="")


def _most_common(values: "pd.Series[str]") -> "pd.Categorical[Any]":
    """Return texts as classes, with one for each of the most common, and NaN for "" or the rest."""
    common = values[values != ""].value_counts().index[:_MOST_CLASSES]
    return pd.Categorical(values.where(values.isin(common)), common)


def _latest_decades(values: "pd.Series[str]") -> "pd.Categorical[Any]":
    """Return decades such as "1990s" as ordered classes: the last few, and one for all before."""
    present = sorted(set(values) - {""})
    earlier = present[:-_MOST_DECADES]
    classes = present[-_MOST_DECADES:]
    if earlier:
        merged_class = f"Before {classes[0].removesuffix('s')}"
        values = values.mask(values.isin(earlier), merged_class)
        classes = [merged_class, *classes]
    return pd.Categorical(values.where(values != ""), classes, ordered=True)


def _ranges(numbers: "pd.Series[float]") -> "pd.Categorical[Any]":
    """Return numbers as ordered classes, each of which is a range of values."""
    masks_by_label = quantile_ranges(numbers.to_numpy(float))
    codes = np.select(list(masks_by_label.values()), range(len(masks_by_label)), _NO_CLASS)
    return pd.Categorical.from_codes(codes, pd.Index(masks_by_label), ordered=True)
