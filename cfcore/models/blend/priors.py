"""Members of the blend that give everyone the same score: fading popularity, and a shrunk mean."""

from dataclasses import dataclass

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.base import Model, ModelSettings
from cfcore.models.biases import item_biases
from cfcore.models.capabilities import EXPLANATIONS_ONLY
from cfcore.models.simple import PerItem
from cfcore.runtime.arrays import Floats
from cfcore.runtime.cache import cached


@dataclass(frozen=True, kw_only=True)
class FadingPopularity(ModelSettings):
    """An item's score is its number of users, who count less the longer ago they chose it.

    Attributes:
        share: The half-life, as a share of the time from the data's first event to its last.
    """

    capabilities = EXPLANATIONS_ONLY

    share: float

    def fit(self, data: Dataset) -> Model:
        """Count each item's users by how recent they are. The data must have dates."""
        formula = r"\sum_v 0.5^{\,\text{age}_{vi} / h}"
        return PerItem(data, _faded_counts(data, self.share), "Users, faded by age", formula)


@cached
def _faded_counts(data: Dataset, share: float) -> Floats:
    """Return each item's sum of its users' weights, which halve over this share of the span."""
    times = np.asarray(data.times)
    ages = np.nanmax(times) - times
    span = np.nanmax(ages)
    half_life = share * span if span else 1.0  # Where all ages are 0, any half-life will do.
    weights = np.nan_to_num(np.exp2(-ages / half_life))  # An undated event is older than any.
    return np.bincount(data.by_user.columns, weights, len(data.items)).astype(float)


@dataclass(frozen=True, kw_only=True)
class ShrunkMean(ModelSettings):
    """How far an item's ratings lie above the mean of all, which is the baseline's item bias."""

    capabilities = EXPLANATIONS_ONLY

    def fit(self, data: Dataset) -> Model:
        """Work out each item's bias."""
        return PerItem(data, item_biases(data), "Item bias", "b_i")
