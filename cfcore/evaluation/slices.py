"""Slices, which are groups of test cases that show for whom and for what a model fails.

A case is a held-out item that a user liked. A slice is a label with a mask over a study's cases,
and a slicing is one way to group them, such as by genre.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from cfcore.data.axis import Axis
from cfcore.data.words import Words
from cfcore.errors import InputError
from cfcore.evaluation.intervals import bounds
from cfcore.evaluation.metrics.base import Mean
from cfcore.evaluation.metrics.registry import METRICS
from cfcore.evaluation.study import Result, Study
from cfcore.runtime.arrays import Bools, Floats, Ints

_MOST_NAMED_SLICES = 12  # At most this many genres, or values of a detail, get a slice each.
_RANGE_COUNT = 5  # Numbers are cut into at most this many ranges.
_DECILE_COUNT = 10

Slices = dict[str, Bools]  # For each slice's label, a mask of the cases that it holds.


@dataclass(frozen=True)
class Slicing:
    """One way to group a study's cases, such as by genre.

    Attributes:
        title: The name under which this grouping is offered.
        cut: A function that works out the slices, so that unused groupings cost nothing.
        prefix: What a slice's label needs before it to be understood alone, such as "Genre: ".
    """

    title: str
    cut: Callable[[], Slices]
    prefix: str = ""

    def slices(self) -> Slices:
        """Return the slices that hold at least one case."""
        return {label: inside for label, inside in self.cut().items() if inside.any()}


def slicings(study: Study, words: Words) -> dict[str, Slicing]:
    """Return all the ways to group a study's cases, by the name that `--by` takes.

    `words` has the data's own nouns for a user and an item, which the titles and labels use.
    """
    offered = _standard_slicings(study, words)
    data = study.split.data
    sides = [
        (data.users, study.cases.users, words.user),
        (data.items, study.cases.items, words.item),
    ]
    for axis, positions, noun in sides:
        for detail, column in axis.details.items():
            is_name_taken = detail in offered
            name = f"{axis.kind} {detail}" if is_name_taken else str(detail)
            offered[name] = Slicing(
                title=f"{detail} (of the {noun})",
                cut=partial(_by_detail, column, positions),
                prefix=f"{detail}: ",
            )
    return offered


def _standard_slicings(study: Study, words: Words) -> dict[str, Slicing]:
    """Return the groupings of cases by activity, popularity, newness, cut, repeats and genre.

    The keys are the names that `--by` takes.
    """
    cases = study.cases
    items = study.split.data.items
    user = words.user
    item = words.item
    offered = {
        "activity": Slicing(
            title=f"How active the {user} is",
            cut=partial(quantile_ranges, cases.activity, f" {item}s before"),
            prefix=f"{user.capitalize()}s with ",
        ),
        "popularity": Slicing(
            title=f"How popular the {item} is",
            cut=partial(_by_popularity_decile, cases.share_before),
            prefix="Popularity: ",
        ),
        "new_users": Slicing(f"New {user}s", partial(_new_and_known, cases.activity, user)),
        "new_items": Slicing(f"New {item}s", partial(_new_and_known, cases.popularity, item)),
    }
    if len(study.split.cuts) > 1:
        offered["cut"] = Slicing("Cut in time", partial(by_cut, study))
    if study.repeats:
        offered["repeats"] = Slicing("Repeats", partial(_repeats_and_new, cases.is_repeat, user))
    if (items.genres != "").any():
        offered["genre"] = Slicing("Genre", partial(_by_genre, items, cases.items), "Genre: ")
    return offered


def slices_by(study: Study, by: str, words: Words) -> Slices:
    """Return the slices of the grouping called `by`, or refuse the name with those that exist.

    Upper and lower case matter only where the exact spelling exists too.
    """
    offered = slicings(study, words)
    if by in offered:
        return offered[by].slices()
    for name, slicing in offered.items():
        if name.lower() == by.lower():
            return slicing.slices()
    raise InputError(
        f"There is nothing called '{by}' to slice by. Choose one of: {', '.join(offered)}."
    )


def by_cut(study: Study) -> Slices:
    """Return a slice for the cases after each cut in time, up to the next, the earliest first."""
    folds = study.cases.folds % study.split.fold_count
    return {f"From {cut}": folds == index for index, cut in enumerate(study.split.cuts)}


def _new_and_known(training_counts: Ints, noun: str) -> Slices:
    """Return two slices: the cases whose user or item has no training rating, and the others."""
    is_new = training_counts == 0
    return {f"New {noun}s": is_new, f"Known {noun}s": ~is_new}


def _repeats_and_new(is_repeat: Bools, user_noun: str) -> Slices:
    """Return two slices: the cases whose user had the item before, and the others."""
    return {"Repeats": is_repeat, f"New to the {user_noun}": ~is_repeat}


def _by_popularity_decile(share_before: Floats) -> Slices:
    """Return ten slices of cases by their item's popularity, from the most popular to the least.

    `share_before` has, for each case, the share of the training ratings that go to items more
    popular than its own. So the items of each slice hold a tenth of the training ratings.
    """
    last_decile = _DECILE_COUNT - 1
    deciles = np.minimum(share_before * _DECILE_COUNT, last_decile).astype(int)
    remarks = {0: " (most popular)", last_decile: " (least popular)"}
    slices = {}
    for decile in range(_DECILE_COUNT):
        label = f"Decile {decile + 1}{remarks.get(decile, '')}"
        slices[label] = deciles == decile
    return slices


def quantile_ranges(numbers: Floats | Ints, unit: str = "") -> Slices:
    """Cut numbers into up to five ranges of about equal count, and return a mask for each range.

    A label is the range's least and greatest number followed by `unit`, as in "3–7 films". Equal
    numbers stay together, and NaN is in no range.
    """
    known = numbers[~np.isnan(numbers)]
    if not len(known):
        return {}
    quantiles = np.arange(_RANGE_COUNT) / _RANGE_COUNT
    starts = np.unique(np.quantile(known, quantiles, method="higher"))
    next_starts = [*starts[1:], np.inf]
    slices = {}
    for start, next_start in zip(starts, next_starts, strict=True):
        inside = (numbers >= start) & (numbers < next_start)
        least = f"{start:.10g}"
        greatest = f"{numbers[inside].max():.10g}"
        label = least if least == greatest else f"{least}–{greatest}"
        slices[label + unit] = inside
    return slices


def _by_detail(column: "pd.Series[str]", positions: Ints) -> Slices:
    """Return slices of cases by a detail of their user or item, such as a country or an age.

    The commonest values get a slice each, and the others share one. A detail with many values that
    are all numbers is cut into ranges instead. Cases with an empty value are "(unknown)".

    Args:
        column: The detail as text, for every user or for every item.
        positions: For each case, the position of its user or item in `column`.
    """
    column_codes, texts = pd.factorize(column)
    case_codes = column_codes[positions]
    is_unknown = np.asarray(texts == "")[case_codes]

    numbers = pd.to_numeric(pd.Series(texts), errors="coerce").to_numpy(np.float64)
    is_numeric = np.isfinite(numbers[texts != ""]).all()
    if is_numeric and len(texts) > _MOST_NAMED_SLICES:
        return quantile_ranges(numbers[case_codes]) | {"(unknown)": is_unknown}

    case_counts = np.bincount(case_codes[~is_unknown], minlength=len(texts))
    commonest = np.argsort(-case_counts, kind="stable")[:_MOST_NAMED_SLICES]
    slices = {str(texts[code]): case_codes == code for code in commonest if texts[code]}
    slices["(all others)"] = ~np.isin(case_codes, commonest) & ~is_unknown
    slices["(unknown)"] = is_unknown
    return slices


def _by_genre(items: Axis, positions: Ints) -> Slices:
    """Return a slice for each of the commonest genres. A case is in all of its item's genres.

    `positions` has each case's item.
    """
    genres = items.take(positions).genre_entries  # It has a row for each genre of each case.
    all_cases = np.arange(len(positions))
    slices = {}
    for genre in genres.value_counts().index[:_MOST_NAMED_SLICES]:
        cases_of_genre = genres.index[genres == genre]
        slices[str(genre)] = np.isin(all_cases, cases_of_genre)
    return slices


def slice_table(results: Sequence[Result], slices: Slices, metric: Mean, n: int) -> pd.DataFrame:
    """Return a metric at list length `n`, with its interval, in a row for each slice and model.

    The column `no_hit` is the share of the slice's users whose list has none of its cases.
    """
    hit_rate = METRICS["hit_rate"]
    assert isinstance(hit_rate, Mean)
    rows = []
    for label, inside in slices.items():
        for result in results:
            user_count = len(np.unique(result.study.cases.users[inside]))
            case_count = np.count_nonzero(inside & result.study.is_distinct)
            value = value_in_slice(metric, result, inside, n)
            low = high = np.nan
            if not np.isnan(value):
                low, high = map(float, bounds(metric.resampled(result, inside, n)))
            no_hit = 1 - value_in_slice(hit_rate, result, inside, n)
            rows.append((label, result.spec.text, user_count, case_count, value, low, high, no_hit))
    columns = ["slice", "model", "users", "cases", "value", "low", "high", "no_hit"]
    return pd.DataFrame(rows, columns=columns)


def value_in_slice(metric: Mean, result: Result, inside: Bools, n: int) -> float:
    """Return a metric at list length `n` on the cases marked `inside`, averaged over the runs.

    Return NaN if the result has no value for this metric even on all cases.
    """
    if metric.value(result, "all", n) is None:
        return np.nan
    values = np.mean(metric.by_run(result, inside), axis=0)
    return float(values[n - 1])


def users_in(result: Result, inside: Bools, n: int) -> pd.DataFrame:
    """Return a row for each user who has a case marked `inside`, with the worst served first.

    The index is the user's position. The columns are their id (`user`), their number of training
    ratings (`history`), their `cases` in the slice, and the `hits` among those in the top `n`.
    """
    cases = result.study.cases
    is_counted = inside & result.study.is_distinct
    top_items = result.ranks.lists[cases.lists[is_counted], :n]
    is_hit = (top_items == cases.items[is_counted, None]).any(axis=1)
    by_case = pd.DataFrame(
        {"position": cases.users[is_counted], "hit": is_hit, "activity": cases.activity[is_counted]}
    )
    users = by_case.groupby("position").agg(
        history=("activity", "first"), cases=("hit", "size"), hits=("hit", "sum")
    )
    users.insert(0, "user", result.study.split.data.users.ids[users.index])
    return users.sort_values(["hits", "cases"], ascending=[True, False], kind="stable")
