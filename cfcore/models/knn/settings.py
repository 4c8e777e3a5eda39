"""User and item kNN: one formula, with rows and columns swapped.

    score(u, i) = offset(u, i) + unit(u) × Σ w_uv d_vi / Σ |w_uv|
    d_vi = (r_vi − offset(v, i)) / unit(v)

The sums run over the neighbors v, and `combine` offers two other ways to combine their votes. That
average predicts a rating. Lists follow the votes instead: Σ w_uv (r_vi − m) over the k nearest
neighbors, where m is the middle of the scale.
"""

from dataclasses import dataclass, replace

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.models.base import Model
from cfcore.models.capabilities import Capabilities
from cfcore.models.cost import seconds_on_all_cores
from cfcore.models.decay import HistorySum
from cfcore.models.knn.centering import WITH_OFFSET
from cfcore.models.knn.neighbor_graph import search_nanoseconds
from cfcore.models.knn.neighborhoods import ItemNeighborhoods, UserNeighborhoods
from cfcore.models.knn.similarity import MEASURES, Similarity
from cfcore.models.knn.voting import VoteSettings
from cfcore.models.penalty import RankerSettings
from cfcore.params import param

_NO_LIMIT = 2**31 - 1  # A number of neighbors that stands for all of them.
_REGROUPING_NANOSECONDS = 60  # For each rating, on one core.


@dataclass(frozen=True, kw_only=True)
class _Voting(Similarity):
    """The parameters that say which neighbors vote, and how their votes are combined."""

    k: int | None = param(
        40,
        "Neighbors (k)",
        "How many neighbors vote at most.",
        limits=(1, 10**6),
        steps=(1, 2, 3, 5, 10, 20, 30, 40, 50, 75, 100, 200, 500),
        unset="all",
        needs_refit=False,
        is_prominent=True,
    )
    min_neighbors: int = param(
        1,
        "Minimum neighbors",
        "With fewer neighbors, the prediction falls back to the mean or the baseline.",
        limits=(1, 10**6),
        steps=(1, 2, 3, 5, 10, 20),
        needs_refit=False,
        affects="stars",
    )
    neighborhood: str = param(
        "rated",
        "Choice of neighbors",
        "Take the k nearest among those with a rating to give, or the k nearest overall.",
        choices={"rated": "Nearest with a rating", "fixed": "Nearest overall"},
        on_implicit=("fixed", "rated"),
        needs_refit=False,
        affects="stars",
    )
    center: str = param(
        "mean",
        "Centering",
        "What is subtracted before the vote and added back after it, "
        "to even out harsh and generous raters.",
        choices={
            "none": "None",
            "mean": "Mean (relative rating)",
            "zscore": "Z-score",
            "baseline": "Baseline",
        },
        on_implicit=("none",),
        needs_refit=False,
        affects="stars",
    )
    combine: str = param(
        "weighted",
        "Combine votes by",
        "An average predicts a rating. A sum predicts none, and only orders the list.",
        choices={"average": "Plain average", "weighted": "Weighted average", "sum": "Weighted sum"},
        on_implicit=("sum",),
        needs_refit=False,
        affects="stars",
    )
    negative: str = param(
        "drop",
        "Negative similarities",
        "Ignore neighbors with a negative weight, or let them vote in reverse.",
        choices={"drop": "Ignore", "keep": "Vote in reverse"},
        when=lambda settings: settings.center != "none",
        on_implicit=("drop",),
        needs_refit=False,
    )
    rank_by: str = param(
        "votes",
        "Rank by",
        "The sum of votes adds up how much the k nearest neighbors liked an item, "
        "so it favours what many of them liked. "
        "The predicted rating is an average, which a single neighbor can put on top.",
        choices={"votes": "Sum of votes", "score": "Predicted rating"},
        when=lambda settings: settings.combine != "sum",
        tunable=False,
        affects="list",
        needs_refit=False,
    )


@dataclass(frozen=True, kw_only=True)
class Knn(RankerSettings, _Voting):
    """The settings of a kNN model. A subclass's `kind` says whether it compares users or items."""

    def __post_init__(self) -> None:
        if self.combine == "sum":  # A sum is no rating, so there is no second order to choose.
            object.__setattr__(self, "rank_by", "score")
        super().__post_init__()
        if self.negative == "keep" and self.center == "none":
            raise InputError(
                "negative=keep needs a center: set center to mean, zscore or baseline."
            )

    @property
    def predicts_ratings(self) -> bool:
        """Whether the scores that order the lists are predicted ratings."""
        return self.combine != "sum" and self.rank_by == "score"

    @property
    def predictor(self) -> "Knn | None":
        """The settings that predict this model's ratings, or None if its votes are only summed."""
        if self.combine == "sum":
            return None
        return replace(self, rank_by="score", popularity_penalty=0)

    def auto_values(self, data: Dataset) -> dict[str, float]:
        """Return the shrinkage that `auto` comes to on this data, unless one was set."""
        return {"shrinkage": self.shrinkage_on(data)} if self.shrinkage is None else {}

    @property
    def capabilities(self) -> Capabilities:
        """Those of every kNN model. Item kNN has item weights too, where its votes just add up."""
        is_linear = self._vote_rule().is_plain_sum and self._vote_center not in WITH_OFFSET
        return Capabilities(
            explanations=True,
            neighbors=("user", "item"),
            query_neighbors=True,
            neighbor_count=self.k or _NO_LIMIT,
            similarity_measure=True,
            item_weights=self.kind == "item" and is_linear,
        )

    def fit_seconds(self, data: Dataset) -> float:
        """Return about how long it takes to find all items' neighbors.

        User kNN finds neighbors while it scores, and only regroups the ratings beforehand.
        """
        if self.kind == "user":
            return seconds_on_all_cores(_REGROUPING_NANOSECONDS * len(data))
        form = MEASURES[self.similarity].form
        return seconds_on_all_cores(search_nanoseconds(data, "item", form))

    def fit(self, data: Dataset) -> Model:
        """Return the model. It seeks neighbors only once it is asked for something."""
        rule = self._vote_rule()
        if rule.divided and self.center == "none":
            # An average of plain ratings has no offset to fall back on.
            rule = rule._replace(fallback=data.mean)
        comparison = self.matrix(data, self.kind, signed=self.negative == "keep")
        model_class = UserNeighborhoods if self.kind == "user" else ItemNeighborhoods
        return model_class(comparison, self._vote_center, rule)

    @property
    def _vote_center(self) -> str:
        """The name of what is taken off each rating before it votes."""
        return "middle" if self.rank_by == "votes" else self.center

    def _vote_rule(self) -> VoteSettings:
        """Return who may vote and how the votes are combined, with a fallback of 0."""
        k = self.k or _NO_LIMIT
        if self.rank_by == "votes":
            return VoteSettings(
                reach=k, k=_NO_LIMIT, min_voters=1, equal=False, divided=False, fallback=0.0
            )
        is_fixed = self.neighborhood == "fixed"
        return VoteSettings(
            reach=k if is_fixed else _NO_LIMIT,
            k=_NO_LIMIT if is_fixed else k,
            min_voters=self.min_neighbors,
            equal=self.combine == "average",
            divided=self.combine != "sum",
            fallback=0.0,
        )


@dataclass(frozen=True, kw_only=True)
class UserKnn(Knn):
    """User kNN, in which the users who are most like the query vote on an item."""

    kind = "user"


@dataclass(frozen=True, kw_only=True)
class ItemKnn(HistorySum, Knn):
    """Item kNN, in which the query's ratings of the items most like an item vote on it."""

    kind = "item"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.half_life and self.predicts_ratings:
            raise InputError(
                "half_life needs a sum over the history, and a predicted rating is an average. "
                "Add rank_by=votes to use it."
            )

    @property
    def predictor(self) -> Knn | None:
        """The settings that predict this model's ratings, for which no rating fades."""
        return replace(self, half_life=None).predictor if self.half_life else super().predictor
