"""Metrics of what the lists hold, whether or not the users went on to like it.

N is the length of a list, and a run is one repetition of the test.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import short_head
from cfcore.evaluation.metrics.base import Mean, Metric, MetricRows, equally_weighted_rows
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Result
from cfcore.runtime.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class ItemMean(Mean):
    """A property of items, such as their novelty, averaged over all the items in all lists.

    Attributes:
        of_items: A function that returns every item's value, from the training data and the rules.
    """

    of_items: Callable[[Dataset, Rules], Floats]

    def sample(self, result: Result, inside: Bools) -> MetricRows:
        """Return a row for every list, with the sum of its top N items' values at each N.

        A row's weight is the number of those items. `inside` plays no part.
        """
        study = result.study
        lists = result.ranks.lists[:, : study.rules.max_n]
        is_listed = lists >= 0  # A short list is padded with -1.
        first_cases = study.cases.first_of_list
        fold_of_list = study.cases.folds[first_cases, None]
        values_by_fold = np.array([self.of_items(fold.train, study.rules) for fold in study.folds])
        totals = (values_by_fold[fold_of_list, lists] * is_listed).cumsum(axis=1)
        rows = equally_weighted_rows(result, first_cases, totals)
        return rows._replace(weights=is_listed.cumsum(axis=1, dtype=float))


def novelty(train: Dataset, rules: Rules) -> Floats:
    """Return each item's novelty in bits: −log₂ of the share of the users who rated it.

    An item that nobody rated counts as rated once, so that its novelty is finite.
    """
    share_of_users = np.maximum(train.popularity, 1) / len(train.users)
    return np.asarray(-np.log2(share_of_users))


def in_tail(train: Dataset, rules: Rules) -> Floats:
    """Return 1 for each item in the long tail, and 0 for each of the most-rated, the short head."""
    is_in_head = short_head(train, rules.head_share)
    return (~is_in_head).astype(float)


@dataclass(frozen=True)
class Coverage(Metric):
    """The share of the catalogue that is in someone's list.

    It is a figure of all lists together. It is no mean and depends on the number of users, so it
    has no interval.
    """

    def of_counts(self, counts: Ints) -> float:
        """Return the share of the items that are listed, given how often each one is."""
        return float(np.mean(counts > 0))

    def by_run(self, result: Result, inside: Bools) -> list[Floats]:
        """Return the values at N = 1..max_n for each run that lists anything.

        All lists count, so `inside` plays no part.
        """
        study = result.study
        run_of_list = study.cases.runs[study.cases.first_of_list]
        item_count = len(study.split.data.items)
        values_by_run = []
        for run in np.unique(run_of_list):
            lists = result.ranks.lists[run_of_list == run, : study.rules.max_n]
            if (lists >= 0).any():
                values_by_run.append(self._at_each_length(lists, item_count))
        return values_by_run

    def _at_each_length(self, lists: Ints, item_count: int) -> Floats:
        """Return the metric of the lists' top N, for each list length N.

        `lists` is lists × places, with the items' positions, padded with -1.
        """
        times_listed = np.zeros(item_count, np.int64)
        values = []
        for items_at_place in lists.T:
            times_listed += np.bincount(items_at_place[items_at_place >= 0], minlength=item_count)
            values.append(self.of_counts(times_listed))
        return np.array(values)


@dataclass(frozen=True)
class Gini(Coverage):
    """How unequally the places in all lists are shared among the items of the catalogue."""

    sign = -1

    def of_counts(self, counts: Ints) -> float:
        """Return the Gini coefficient of how often each item is listed: 0 if all are equal."""
        item_count = len(counts)
        centered_ranks = 2 * np.arange(item_count) + 1 - item_count
        weighted_sum = (centered_ranks * np.sort(counts)).sum()
        return float(weighted_sum / (item_count * counts.sum()))
