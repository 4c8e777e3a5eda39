"""Koren's baseline: b_ui = μ + b_u + b_i."""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.cache import cached

_ITEM_DAMPING, _USER_DAMPING = 25, 10


@cached
def item_biases(data: Dataset) -> Floats:
    """b_i = Σ(r − μ) / (25 + n_i)"""
    ratings = data.by_item
    return ratings.with_values(ratings.values - data.mean).sums() / (
        _ITEM_DAMPING + ratings.lengths
    )


def user_biases(data: Dataset, histories: Rows) -> Floats:
    """b_u = Σ(r − μ − b_i) / (10 + n_u)"""
    left = histories.values - data.mean - item_biases(data)[histories.columns]
    return histories.with_values(left).sums() / (_USER_DAMPING + histories.lengths)


def residuals(data: Dataset, histories: Rows) -> Rows:
    """r − b_ui"""
    offsets = (
        data.mean
        + item_biases(data)[histories.columns]
        + histories.repeat_per_entry(user_biases(data, histories))
    )
    return minus(histories, offsets)


def minus(ratings: Rows, offsets: Floats) -> Rows:
    """The ratings less an offset each. What differs from 0 by rounding alone becomes 0."""
    differences = ratings.values - offsets
    differences[np.abs(differences) <= 1e-12 * np.abs(ratings.values).max(initial=0)] = 0
    return ratings.with_values(differences)
