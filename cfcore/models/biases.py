"""Koren's baseline estimate of a rating, b_ui = μ + b_u + b_i: the mean and two biases."""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.cache import cached

# These are added to the number of ratings, so that a bias which rests on few of them stays near 0.
_ITEM_DAMPING = 25
_USER_DAMPING = 10
_ROUNDING = 1e-12  # A difference below this share of the largest rating is rounding error.


@cached
def item_biases(data: Dataset) -> Floats:
    """Return each item's bias, b_i = Σ(r − μ) / (25 + n_i) over its n_i ratings."""
    ratings = data.by_item
    sums = ratings.with_values(ratings.values - data.mean).sums()
    return sums / (_ITEM_DAMPING + ratings.lengths)


def user_biases(data: Dataset, histories: Rows) -> Floats:
    """Return each history's bias, b_u = Σ(r − μ − b_i) / (10 + n_u) over its n_u ratings.

    `histories` has a row of ratings for each user, and a column for each item.
    """
    unexplained = histories.values - data.mean - item_biases(data)[histories.columns]
    return histories.with_values(unexplained).sums() / (_USER_DAMPING + histories.lengths)


def residuals(data: Dataset, histories: Rows) -> Rows:
    """Return the histories with each rating less its baseline estimate, r − b_ui.

    `histories` has a row of ratings for each user, and a column for each item.
    """
    baselines = (
        data.mean
        + item_biases(data)[histories.columns]
        + histories.repeat_per_entry(user_biases(data, histories))
    )
    return minus(histories, baselines)


def minus(ratings: Rows, offsets: Floats) -> Rows:
    """Return the ratings less an offset each. What differs from 0 by rounding alone becomes 0."""
    differences = ratings.values - offsets
    largest_rating = np.abs(ratings.values).max(initial=0)
    differences[np.abs(differences) <= _ROUNDING * largest_rating] = 0
    return ratings.with_values(differences)
