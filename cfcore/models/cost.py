"""How long a model should take, from the size of the data. It orders the work, and decides what starts unasked.

The rates are nanoseconds on one core, measured on the machine of `docs/performance.md`.
"""

from typing import NamedTuple

import numpy as np

from cfcore.data.dataset import Dataset, Kind
from cfcore.runtime.threads import THREADS

_RANKING_AN_ITEM = 4


class Cost(NamedTuple):
    """Seconds on all cores: to fit a model, and then to rank all items for one user."""

    fit: float
    per_user: float

    @staticmethod
    def of(data: Dataset, fit: float = 0, per_user: float = 0) -> "Cost":
        """From nanoseconds on one core, to fit and to score."""
        return Cost(
            fit / 1e9 / THREADS, (per_user + _RANKING_AN_ITEM * len(data.items)) / 1e9 / THREADS
        )


def pair_count(data: Dataset, kind: Kind) -> float:
    """The products that comparing all items takes, Σ n_u², or all users, Σ n_i²."""
    return float(
        np.square(data.by_user.lengths if kind == "item" else data.popularity, dtype=float).sum()
    )
