"""Item neighbors with a direction: what people choose next.

    score(u, i) = Σ_j 0.5^(a_j / half_life) · log(1 + C[j, i] / smoothing)

The sum runs over the history, in which item j is a_j moments old. C is defined in `transitions`.
The model follows PCTM (Petrov et al., RecSys 2026).
"""

from dataclasses import dataclass

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.base import Model, Weights, learned
from cfcore.models.capabilities import ITEM_TO_ITEM
from cfcore.models.cost import pair_count, seconds_on_all_cores
from cfcore.models.decay import HistorySum, half_life_param
from cfcore.models.linear.transitions import transitions
from cfcore.models.linear.weights import StoredWeightsModel
from cfcore.models.penalty import RankerSettings
from cfcore.params import param
from cfcore.runtime.arrays import Floats

# The nanoseconds on one core to sort an event, and to add a term into C.
_EVENT_NANOSECONDS = 200
_TERM_NANOSECONDS = 3
_USUAL_MOMENT_SIZE = 10  # The estimate takes a moment to have this many events.


@dataclass(frozen=True, kw_only=True)
class Sequence(HistorySum, RankerSettings):
    """The settings of the model that counts which items follow which."""

    capabilities = ITEM_TO_ITEM

    half_life: float | None = half_life_param(1.5, is_prominent=True)
    window: int = param(
        10,
        "Window",
        "How many moments later an item still counts as following. "
        "With 0, only the items of one order are linked.",
        limits=(0, 1000),
        steps=(0, 1, 2, 3, 5, 10, 20, 50),
        is_prominent=True,
    )
    gap_power: float = param(
        0.5,
        "Gap power",
        "An item that follows d moments later counts 1 / d to this power.",
        limits=(0.0, 5.0),
        steps=(0, 0.25, 0.5, 1, 1.5, 2),
    )
    smoothing: float = param(
        1.0,
        "Smoothing",
        "Low values let a single pair of items count almost as much as a frequent one.",
        limits=(1e-6, 1e6),
        steps=(0.03, 0.1, 0.3, 1, 3, 10),
    )

    def fit_seconds(self, data: Dataset) -> float:
        """Return about how long it takes to sort the events, and to count what follows what."""
        event_count = len(data.events)
        terms = min(event_count * (self.window + 1) * _USUAL_MOMENT_SIZE, pair_count(data, "item"))
        return seconds_on_all_cores(_EVENT_NANOSECONDS * event_count + _TERM_NANOSECONDS * terms)

    def fit(self, data: Dataset) -> Model:
        """Count what follows what, and return the model. Data without times is refused."""
        return _SequenceModel(data, _weights(data, self))


@learned
def _weights(data: Dataset, settings: Sequence) -> Weights:
    """Return items × items, with log(1 + C[j, i] / smoothing)."""

    def damp(counts: Floats) -> None:
        counts /= settings.smoothing
        np.log1p(counts, out=counts)

    return transitions(data, settings.window, settings.gap_power, damp)


class _SequenceModel(StoredWeightsModel):
    """The fitted model, whose neighbors of an item are those that follow it most."""

    formula = r"\sum_j \log(1 + C_{ji} / s)"
    relation = "often follows"
    weight_title = "How often it follows"
