"""A study is a split and the rules of the test. Running a model in it gives a result to read figures from."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cfcore.data.splits import Split
from cfcore.data.statistics import HEAD_SHARE, default_relevance, short_head
from cfcore.errors import InputError
from cfcore.evaluation import lists
from cfcore.evaluation.cases import find_cases
from cfcore.evaluation.hits import hit_chances
from cfcore.evaluation.intervals import Estimate, bounds, means_of, resampled_totals
from cfcore.evaluation.ranks import Draw, rank_cases, rating_errors
from cfcore.models.registry import ModelSpec, check_repeats, with_auto_values
from cfcore.params import Settings, param, seed_param
from cfcore.runtime.arrays import Bools, Floats, Ints
from cfcore.runtime.cache import cached
from cfcore.runtime.progress import working_on
from cfcore.runtime.threads import in_blocks

SEGMENTS = {"all": "All items", "head": "Short head", "tail": "Long tail"}
KINDS = {"new": "New to the user", "repeat": "Repeats"}  # Further segments, where repeats are included.
_USUAL_HEAD_SHARES = 0.1, 0.2, 0.25, HEAD_SHARE, 0.4, 0.5, 0.6, 0.8
_LIST_DEPTH = 50  # Lists are kept this long at least, so that raising max_n needs no rescoring.


@dataclass(frozen=True, kw_only=True)
class Rules(Settings):
    relevant: float | None = param(
        None,
        "Relevant from",
        "A held-out rating of at least this is a case. Auto is the highest value that a tenth of the ratings reach.",
        unset="auto",
        on_implicit=(None,),
    )
    head_share: float = param(
        HEAD_SHARE,
        "Head share",
        "The short head is the fewest most-rated items that hold this share of the ratings.",
        limits=(0.0, 1.0),
        steps=_USUAL_HEAD_SHARES,
    )
    negatives: int = param(
        1000,
        "Sampled rivals",
        "How many unrated items a case is ranked among in the sampled protocol.",
        limits=(1, 10**7),
        steps=(10, 50, 100, 200, 500, 1000, 2000),
    )
    sampling: str = param(
        "exact",
        "Sampling",
        "Exact averages over all possible draws. Drawn takes one, and scores only the drawn items.",
        choices={"exact": "Exact", "drawn": "Drawn"},
    )
    max_n: int = param(
        20, "Longest list", "The curves run from N = 1 to this.", limits=(1, 1000), steps=(5, 10, 20, 30, 50)
    )
    seed: int = seed_param("Seed of draws, intervals and searches")
    repeats: str = param(
        "exclude",
        "Repeats",
        "Whether an item that the user had before counts as a hit, and may be listed. It needs a split in time.",
        choices={"exclude": "Only new items count", "include": "Repeats count too"},
    )
    test_scale: str = param(
        "ask",
        "Test file's scale",
        "What to do with test ratings that seem to be on another scale than the data.",
        choices={"ask": "Ask", "convert": "Convert them", "keep": "Take them as they are"},
    )


class Study:
    def __init__(self, split: Split, rules: Rules) -> None:
        self.split, self.rules = split, rules
        self.relevant = default_relevance(split.data) if rules.relevant is None else rules.relevant
        self.repeats = rules.repeats == "include"
        if self.repeats and not split.splitter.in_time:
            raise InputError("Repeats can be included only with a split in time. Use time or leave_last_out.")
        self.cases = find_cases(split, self.relevant, self.repeats)
        self.draw = Draw(rules.negatives, rules.seed) if rules.sampling == "drawn" else None
        self.protocols = ["sampled"] if self.draw else ["sampled", "full"]
        in_head = self.cases.share_before < rules.head_share
        self.segments: dict[str, Bools] = {"all": np.ones_like(in_head), "head": in_head, "tail": ~in_head}
        if self.repeats:
            self.segments |= {"new": ~self.cases.is_repeat, "repeat": self.cases.is_repeat}

    @property
    def head_items(self) -> int:
        """Of the first fold, where there are several."""
        return int(short_head(self.split.fold().train, self.rules.head_share).sum())

    @cached_property
    def user_numbers(self) -> Ints:
        """For each case, its user's number among the users with a case."""
        return np.cumsum(np.bincount(self.cases.users) > 0)[self.cases.users] - 1

    def case_count(self, segment: str) -> int:
        return int(self.segments[segment].sum())

    def user_count(self, segment: str) -> int:
        return int(np.count_nonzero(np.bincount(self.user_numbers[self.segments[segment]])))

    def protocol_name(self, protocol: str) -> str:
        if protocol == "full":
            return "full protocol, against all unrated items"
        return f"sampled protocol, against {self.rules.negatives:,} {'drawn' if self.draw else 'random'} unrated items"

    def run(self, spec: ModelSpec) -> "Result":
        working_on(spec.title)
        check_repeats(spec, self.repeats)
        training = (self.split.fold(index).train for index in range(self.split.fold_count))
        return Result(self, with_auto_values(spec, *training))


class Curve(NamedTuple):
    """Recall at N = 1..max_n, with its 95% band and the resamples behind that."""

    recall: Floats
    low: Floats
    high: Floats
    resampled: Floats

    @property
    def precision(self) -> Floats:
        return self.recall / np.arange(1, len(self.recall) + 1)

    def at(self, n: int) -> Estimate:
        return Estimate(float(self.recall[n - 1]), float(self.low[n - 1]), float(self.high[n - 1]))


class Result:
    """One model's outcome. Where there is nothing to measure, a figure is None, never 0."""

    def __init__(self, study: Study, spec: ModelSpec) -> None:
        self.study, self.spec, settings = study, spec, spec.settings
        inputs = (
            study.relevant,
            study.repeats,
            study.rules.seed,
            settings,
            max(study.rules.max_n, _LIST_DEPTH),
            study.draw,
        )
        self.ranks = rank_cases(study.split, *inputs)
        self.cache_key = study.split.cache_key, inputs, study.rules.max_n
        predictor = settings.predictor
        self.rmse: float | None
        self.mae: float | None
        self.rmse, self.mae = rating_errors(study.split, study.repeats, predictor) if predictor else (None, None)

    def _negatives(self, protocol: str) -> int:
        return self.study.rules.negatives if protocol == "sampled" else len(self.study.split.data.items)

    def hits(self, protocol: str) -> Floats:
        """Cases × N: the chance of a hit."""
        return _hits(self, self._negatives(protocol))

    def _rules_for(self, segment: str) -> tuple[float, ...]:
        """What a segment's figures depend on, besides the ranks. It serves only as part of their cache key."""
        rules = self.study.rules
        return rules.negatives, rules.seed, 0 if segment == "all" else rules.head_share

    def recall(self, protocol: str = "sampled", segment: str = "all") -> Floats | None:
        return _recall(self, protocol, segment, self._rules_for(segment))

    def curve(self, protocol: str = "sampled", segment: str = "all") -> Curve | None:
        return _curve(self, protocol, segment, self._rules_for(segment))

    def lead_over(self, other: "Result", protocol: str, segment: str, n: int) -> Estimate | None:
        """This recall minus the other's, with an interval from the same resamples."""
        mine, theirs = self.curve(protocol, segment), other.curve(protocol, segment)
        if mine is None or theirs is None:
            return None
        low, high = bounds(mine.resampled[n - 1] - theirs.resampled[n - 1])
        return Estimate(mine.at(n).value - theirs.at(n).value, float(low), float(high))

    def list_accuracy(self) -> dict[str, Floats] | None:
        """nDCG, precision, recall and MAP at each N, averaged over the users with a case."""
        return _list_accuracy(self) if self.ranks.lists.size else None

    def list_variety(self, n: int) -> dict[str, float] | None:
        if not self.ranks.lists.size:
            return None
        split, cases = self.study.split, self.study.cases
        trains = [split.fold(index).train for index in range(split.fold_count)]
        rated_by = np.array([np.maximum(train.popularity, 1) / len(train.users) for train in trains])
        in_head = np.array([short_head(train, self.study.rules.head_share) for train in trains])
        folds = np.empty(len(self.ranks.lists), np.int64)
        folds[cases.panelists] = cases.folds
        return lists.variety(self.ranks.lists[:, :n], folds, rated_by, in_head)


@cached
def _hits(result: Result, negatives: int) -> Floats:
    return hit_chances(result.ranks.places, negatives, result.study.rules.max_n)


@cached
def _recall(result: Result, protocol: str, segment: str, rules_used: Hashable) -> Floats | None:
    inside = result.study.segments[segment]
    if protocol not in result.study.protocols or not inside.any():
        return None
    return np.asarray(inside.astype(float) @ result.hits(protocol) / np.count_nonzero(inside))


@cached
def _curve(result: Result, protocol: str, segment: str, rules_used: Hashable) -> Curve | None:
    study, recall = result.study, result.recall(protocol, segment)
    if recall is None:
        return None
    if segment in KINDS:
        inside = study.segments[segment]
        hits, users = result.hits(protocol)[inside], study.user_numbers[inside]
        resampled = means_of(resampled_totals(hits, users, study.user_count("all"), study.rules.seed))
        low, high = bounds(resampled)
        return Curve(recall, low, high, resampled)
    share = study.rules.head_share
    cuts = tuple(sorted({share, *_USUAL_HEAD_SHARES}))
    totals, in_head = (
        _totals_by_band(result, protocol, cuts, study.rules.negatives, study.rules.seed),
        cuts.index(share) + 1,
    )
    resampled = means_of(
        totals[{"all": slice(None), "head": slice(in_head), "tail": slice(in_head, None)}[segment]].sum(axis=0)
    )
    low, high = bounds(resampled)
    return Curve(recall, low, high, resampled)


@cached
def _totals_by_band(result: Result, protocol: str, cuts: tuple[float, ...], negatives: int, seed: int) -> Floats:
    """Resampled hits between each two head shares. Any of those heads is then a sum, with no more resampling."""
    study, hits = result.study, result.hits(protocol)
    bands = np.searchsorted(cuts, study.cases.share_before, "right")
    users, user_count = study.user_numbers, study.user_count("all")

    def band_totals(band: int, _: int) -> Floats:
        return resampled_totals(hits[bands == band], users[bands == band], user_count, seed)

    return np.array(in_blocks(band_totals, len(cuts) + 1, 1))


@cached
def _list_accuracy(result: Result) -> dict[str, Floats]:
    per_user = lists.accuracy(result.ranks.lists[:, : result.study.rules.max_n], result.study.cases)
    return {name: values.mean(axis=0) for name, values in per_user.items()}
