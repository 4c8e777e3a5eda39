"""The parts of a coarse estimate of how long a fit takes.

The estimate orders the work, and decides which fits start unasked. Each model counts nanoseconds on
one core, at rates that were measured on the machine of `docs/performance.md`.
"""

import numpy as np

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.runtime.threads import THREADS


def seconds_on_all_cores(nanoseconds: float) -> float:
    """Return the seconds that all cores need for work that takes one core these nanoseconds."""
    return nanoseconds / 1e9 / THREADS


def pair_count(data: Dataset, kind: Kind) -> float:
    """Return the products that it takes to compare all items, Σ n_u², or all users, Σ n_i²."""
    rating_counts = data.by_user.lengths if kind == "item" else data.popularity
    return float(np.square(rating_counts, dtype=float).sum())
