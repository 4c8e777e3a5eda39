"""The popularity penalty: a positive score is divided by (the item's ratings + 20)^p. It needs no refit."""

from dataclasses import dataclass, replace

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.models.base import Model, ModelSettings, Queries
from cfcore.models.explanation import Explanation
from cfcore.params import param
from cfcore.runtime.arrays import Floats, Rows
from cfcore.text import number

_DAMPING = 20  # Keeps items with one or two ratings from leaping to the top.
_UNCHANGED = (
    "prepare",
    "vectors",
    "user_vector",
    "similarity",
    "similarity_to_user",
    "weights_between",
    "neighbors",
    "similar_users",
)


@dataclass(frozen=True, kw_only=True)
class RankerSettings(ModelSettings):
    """Settings of a personalized model that takes the penalty."""

    popularity_penalty: float = param(
        0.0,
        "Popularity penalty",
        "Lowers the scores of popular items, which trades head recall for tail recall.",
        limits=(0.0, 2.0),
        steps=(0, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75),
        when=lambda settings: not settings.predicts_ratings,
        needs_refit=False,
        affects="list",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.popularity_penalty and self.predicts_ratings:
            raise InputError(
                "popularity_penalty would distort predicted ratings. Add rank_by=votes to use it."
            )

    def penalized(self, model: Model) -> Model:
        return Penalized(model, self.popularity_penalty) if self.popularity_penalty else model


def divisors(data: Dataset, power: float) -> Floats:
    return ((data.popularity + _DAMPING) ** float(power)).astype(np.float32)


class Penalized(Model):
    """The penalty changes scores alone. Neighbors, similarities and vectors stay the model's own."""

    def __init__(self, model: Model, power: float) -> None:
        super().__init__(model.data)
        self.model, self.power, self.notes, self.closeness_title = (
            model,
            power,
            model.notes,
            model.closeness_title,
        )
        self.is_personalized = model.is_personalized
        self.scores_visitors = model.scores_visitors
        self.divisors = divisors(model.data, power)
        for name in _UNCHANGED:
            setattr(self, name, getattr(model, name))

    @property
    def block_size(self) -> int:
        return self.model.block_size

    def scores(self, queries: Queries) -> Floats:
        scores = self.model.scores(queries)
        # No divisor is below 1, so the quotient is the smaller one just where the score is positive.
        return np.minimum(scores, scores / self.divisors, out=scores)

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        scores = self.model.pair_scores(queries, wanted)
        return np.minimum(scores, scores / self.divisors[wanted.columns], out=scores)

    def explain(self, query: Queries, item: int) -> Explanation | None:
        plain = self.model.explain(query, item)
        if plain is None or plain.score <= 0:
            return plain
        count = self.data.popularity[item]
        return replace(
            plain,
            end={"Popularity penalty": plain.score / float(self.divisors[item]) - plain.score},
            formula=rf"\left({plain.formula}\right) / (n_i + {_DAMPING})^p",
            worked=rf"{number(plain.score)} / ({count} + {_DAMPING})^{{{self.power:g}}}",
        )
