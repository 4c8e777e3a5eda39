"""For whom, and for what, a model fails: the cases in groups, and the users behind each group."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from cfcore.data.dataset import Axis
from cfcore.data.words import Words
from cfcore.errors import InputError
from cfcore.evaluation.intervals import bounds
from cfcore.evaluation.metrics.base import Mean
from cfcore.evaluation.metrics.registry import METRICS
from cfcore.evaluation.study import Result, Study
from cfcore.runtime.arrays import Bools, Floats, Ints

_MOST_SLICES, _RANGES = 12, 5
Slices = dict[str, Bools]  # Which cases each slice holds, by its label.


@dataclass(frozen=True)
class Slicing:
    title: str
    cut: Callable[[], Slices]
    prefix: str = ""  # What a label needs before it to stand alone.

    def slices(self) -> Slices:
        return {label: inside for label, inside in self.cut().items() if inside.any()}


def slicings(study: Study, words: Words) -> dict[str, Slicing]:
    """The ways to group a study's cases, by the name that `--by` takes."""
    cases, data, (user, item) = study.cases, study.split.data, (words.user, words.item)
    found = {
        "activity": Slicing(
            f"How active the {user} is",
            partial(ranges, cases.activity, f" {item}s before"),
            f"{user.capitalize()}s with ",
        ),
        "popularity": Slicing(
            f"How popular the {item} is", partial(_deciles, cases.share_before), "Popularity: "
        ),
        "new_users": Slicing(
            f"New {user}s", lambda: _two(cases.activity == 0, f"New {user}s", f"Known {user}s")
        ),
        "new_items": Slicing(
            f"New {item}s", lambda: _two(cases.popularity == 0, f"New {item}s", f"Known {item}s")
        ),
    }
    if study.repeats:
        found["repeats"] = Slicing(
            "Repeats", lambda: _two(cases.is_repeat, "Repeats", f"New to the {user}")
        )
    if (data.items.genres != "").any():
        found["genre"] = Slicing("Genre", partial(_genres, data.items, cases.items), "Genre: ")
    for axis, positions, noun in (data.users, cases.users, user), (data.items, cases.items, item):
        for name, values in axis.details.items():
            key = f"{axis.kind} {name}" if name in found else str(name)
            found[key] = Slicing(
                f"{name} (of the {noun})", partial(_values, values, positions), f"{name}: "
            )
    return found


def slices_by(study: Study, by: str, words: Words) -> Slices:
    offered = slicings(study, words)
    if not (
        fitting := [name for name in offered if name == by]
        or [n for n in offered if n.lower() == by.lower()]
    ):
        raise InputError(
            f"There is nothing called '{by}' to slice by. Choose one of: {', '.join(offered)}."
        )
    return offered[fitting[0]].slices()


def _two(is_first: Bools, first: str, second: str) -> Slices:
    return {first: is_first, second: ~is_first}


def _deciles(share_before: Floats) -> Slices:
    """Each holds a tenth of the training ratings."""
    deciles, ends = (
        np.minimum(share_before * 10, 9).astype(int),
        {0: " (most popular)", 9: " (least popular)"},
    )
    return {f"Decile {decile + 1}{ends.get(decile, '')}": deciles == decile for decile in range(10)}


def ranges(numbers: Floats | Ints, unit: str = "") -> Slices:
    """Up to five ranges with about as many numbers each."""
    known = numbers[~np.isnan(numbers)]
    lows = (
        np.unique(np.quantile(known, np.arange(_RANGES) / _RANGES, method="higher"))
        if len(known)
        else known
    )
    slices = {}
    for low, following in zip(lows, [*lows[1:], np.inf], strict=False):
        inside = (numbers >= low) & (numbers < following)
        slices[
            "–".join(dict.fromkeys(f"{end:.10g}" for end in (low, numbers[inside].max()))) + unit
        ] = inside
    return slices


def _values(column: "pd.Series[str]", positions: Ints) -> Slices:
    """The commonest values, or ranges where the column holds many numbers."""
    codes, texts = pd.factorize(column)
    codes, numbers = (
        codes[positions],
        pd.to_numeric(pd.Series(texts), errors="coerce").to_numpy(np.float64),
    )
    is_unknown = np.asarray(texts == "")[codes]
    if len(texts) > _MOST_SLICES and np.isfinite(numbers[texts != ""]).all():
        return ranges(numbers[codes]) | {"(unknown)": is_unknown}
    commonest = np.argsort(-np.bincount(codes[~is_unknown], minlength=len(texts)), kind="stable")[
        :_MOST_SLICES
    ]
    slices = {str(texts[code]): codes == code for code in commonest if texts[code]}
    return slices | {
        "(all others)": ~np.isin(codes, commonest) & ~is_unknown,
        "(unknown)": is_unknown,
    }


def _genres(items: Axis, positions: Ints) -> Slices:
    """A case is in each of its item's genres."""
    genres = items.take(positions).each_genre
    commonest = genres.value_counts().index[:_MOST_SLICES]
    return {
        str(genre): np.isin(np.arange(len(positions)), genres.index[genres == genre])
        for genre in commonest
    }


def slice_table(results: Sequence[Result], slices: Slices, metric: Mean, n: int) -> pd.DataFrame:
    """A row for each slice and model. `no_hit` is the share of the slice's users whose list has none of its cases."""

    def value(metric: Mean, result: Result, inside: Bools) -> float:
        has_figure = metric.value(result, "all", n) is not None
        return (
            float(np.mean(metric.by_run(result, inside), axis=0)[n - 1]) if has_figure else np.nan
        )

    hit_rate, rows = METRICS["hit_rate"], []
    assert isinstance(hit_rate, Mean)
    for label, inside in slices.items():
        for result in results:
            figure, users = (
                value(metric, result, inside),
                len(np.unique(result.study.cases.users[inside])),
            )
            low, high = (
                (np.nan, np.nan)
                if np.isnan(figure)
                else bounds(metric.resampled(result, inside, n))
            )
            figures = figure, float(low), float(high), 1 - value(hit_rate, result, inside)
            rows.append(
                (
                    label,
                    result.spec.text,
                    users,
                    np.count_nonzero(inside & result.study.is_distinct),
                    *figures,
                )
            )
    return pd.DataFrame(
        rows, columns=["slice", "model", "users", "cases", "value", "low", "high", "no_hit"]
    )


def users_in(result: Result, inside: Bools, n: int) -> pd.DataFrame:
    """The users with a case in a slice, by position. Those whom the lists serve worst come first."""
    cases = result.study.cases
    inside = inside & result.study.is_distinct
    is_hit = (result.ranks.lists[cases.lists[inside], :n] == cases.items[inside, None]).any(axis=1)
    each = pd.DataFrame(
        {"position": cases.users[inside], "hit": is_hit, "activity": cases.activity[inside]}
    )
    users = each.groupby("position").agg(
        history=("activity", "first"), cases=("hit", "size"), hits=("hit", "sum")
    )
    users.insert(0, "user", result.study.split.data.users.ids[users.index])
    return users.sort_values(["hits", "cases"], ascending=[True, False], kind="stable")
