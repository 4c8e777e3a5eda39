"""What the lists hold, whether or not it is right."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import short_head
from cfcore.evaluation.metrics.accuracy import mean_of_rows
from cfcore.evaluation.metrics.base import Mean, Metric, MetricRows
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Result
from cfcore.runtime.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class ItemMean(Mean):
    """A mean over all listed items. `of_items` gives each item's value, from the training data."""

    of_items: Callable[[Dataset, Rules], Floats]

    def sample(self, result: Result, inside: Bools) -> MetricRows:
        study, lists = result.study, result.ranks.lists[:, : result.study.rules.max_n]
        first, is_listed = study.cases.first_of_list, lists >= 0
        by_fold = np.array([self.of_items(fold.train, study.rules) for fold in study.folds])
        totals = (by_fold[study.cases.folds[first, None], lists] * is_listed).cumsum(axis=1)
        return mean_of_rows(result, first, totals)._replace(
            weights=is_listed.cumsum(axis=1, dtype=float)
        )


def novelty(train: Dataset, rules: Rules) -> Floats:
    """−log₂ of the share of the users who rated the item, in bits."""
    return np.asarray(-np.log2(np.maximum(train.popularity, 1) / len(train.users)))


def in_tail(train: Dataset, rules: Rules) -> Floats:
    return (~short_head(train, rules.head_share)).astype(float)


@dataclass(frozen=True)
class Coverage(Metric):
    """A figure of all lists together. It is no mean and depends on the number of users, so it has no interval."""

    def of_counts(self, counts: Ints) -> float:
        """From how often each item of the catalogue is listed."""
        return float(np.mean(counts > 0))

    def by_run(self, result: Result, inside: Bools) -> list[Floats]:
        study, values = result.study, []
        runs, size = study.cases.runs[study.cases.first_of_list], len(study.split.data.items)
        for lists in (
            result.ranks.lists[runs == run, : study.rules.max_n] for run in np.unique(runs)
        ):
            if (lists >= 0).any():
                counts = accumulate(
                    np.bincount(listed[listed >= 0], minlength=size) for listed in lists.T
                )
                values.append(np.array(list(map(self.of_counts, counts))))
        return values


@dataclass(frozen=True)
class Gini(Coverage):
    sign = -1

    def of_counts(self, counts: Ints) -> float:
        size = len(counts)
        return float(
            ((2 * np.arange(size) + 1 - size) * np.sort(counts)).sum() / (size * counts.sum())
        )
