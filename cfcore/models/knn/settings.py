"""User and item kNN: one formula, with rows and columns swapped.

score(u, i) = offset(u, i) + unit(u) × combine over neighbors v of [w_uv, (r_vi − offset(v, i)) / unit(v)]
"""

from dataclasses import dataclass
from typing import ClassVar

from cfcore.data.dataset import Dataset, Kind
from cfcore.errors import InputError
from cfcore.models.base import Model
from cfcore.models.knn.neighborhoods import ItemNeighborhoods, UserNeighborhoods
from cfcore.models.knn.similarity import Similarity
from cfcore.models.knn.voting import Rule
from cfcore.models.penalty import RankerSettings
from cfcore.params import param

_NO_LIMIT = 2**31 - 1


@dataclass(frozen=True, kw_only=True)
class _Voting(Similarity):
    k: int | None = param(
        40,
        "Neighbors (k)",
        "How many neighbors vote at most.",
        limits=(1, 10**6),
        steps=(1, 2, 3, 5, 10, 20, 30, 40, 50, 75, 100, 200, 500),
        unset="all",
    )
    min_neighbors: int = param(
        1,
        "Minimum voters",
        "With fewer voters, the score falls back to the offset.",
        limits=(1, 10**6),
        steps=(1, 2, 3, 5, 10, 20),
    )
    neighborhood: str = param(
        "rated",
        "Neighborhood",
        "Take the k nearest among those with a rating to give, or the k nearest overall.",
        choices={"rated": "Nearest with a rating", "fixed": "Nearest overall"},
    )
    center: str = param(
        "mean",
        "Centering",
        "What is subtracted before the vote and added back after it, to even out harsh and generous raters.",
        choices={
            "none": "None",
            "mean": "Mean (relative rating)",
            "zscore": "Z-score",
            "baseline": "Baseline",
        },
        on_implicit=("none",),
    )
    combine: str = param(
        "weighted",
        "Combine votes by",
        "An average predicts a rating. A sum also rewards having many voters, and ranks better.",
        choices={"average": "Plain average", "weighted": "Weighted average", "sum": "Weighted sum"},
        on_implicit=("sum",),
    )
    negative: str = param(
        "drop",
        "Opposite tastes",
        "Ignore neighbors with a negative weight, or let them vote in reverse.",
        choices={"drop": "Ignore", "keep": "Vote in reverse"},
        when=lambda settings: settings.center != "none",
        on_implicit=("drop",),
    )


@dataclass(frozen=True, kw_only=True)
class Knn(RankerSettings, _Voting):
    kind: ClassVar[Kind]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.negative == "keep" and self.center == "none":
            raise InputError("negative=keep needs a center: set center to mean, zscore or baseline.")

    @property
    def predicts_ratings(self) -> bool:
        return self.combine != "sum"

    def fit(self, data: Dataset) -> Model:
        k, fixed = self.k or _NO_LIMIT, self.neighborhood == "fixed"
        rule = Rule(
            reach=k if fixed else _NO_LIMIT,
            k=_NO_LIMIT if fixed else k,
            quorum=self.min_neighbors,
            equal=self.combine == "average",
            divided=self.combine != "sum",
            fallback=data.mean if self.center == "none" and self.combine != "sum" else 0.0,
        )
        model = UserNeighborhoods if self.kind == "user" else ItemNeighborhoods
        return self.penalized(model(self.comparison(data, self.kind, self.negative == "keep"), self.center, rule))


@dataclass(frozen=True, kw_only=True)
class UserKnn(Knn):
    kind = "user"


@dataclass(frozen=True, kw_only=True)
class ItemKnn(Knn):
    kind = "item"
