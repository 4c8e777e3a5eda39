"""One score with the terms behind it, and one user's scores for all items."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.models.base import Model
from cfcore.models.explanation import Explanation
from cfcore.models.ranking import Ranker
from cfcore.models.registry import ModelSpec
from cfcore.runtime.arrays import Floats, Ints
from cfcore.workflows.factor_names import with_named_factors
from cfcore.workflows.queries import Queries, fitted_for


@dataclass(frozen=True)
class Prediction:
    """`prediction` is the score clipped to the scale, or None if the score is no rating.

    `votes` is the score that lists follow, for a model in which that is not the predicted rating.
    """

    spec: ModelSpec
    explanation: Explanation = field(repr=False)
    prediction: float | None
    notes: list[str]
    votes: "Prediction | None" = None

    @property
    def score(self) -> float:
        return self.explanation.score

    @property
    def fallback(self) -> str | None:
        return self.explanation.fallback

    @property
    def voters(self) -> int | None:
        return self.explanation.voters

    @property
    def terms(self) -> pd.DataFrame:
        return self.explanation.terms()


def explanation_of(model: Model, query: Queries, item: int) -> Explanation:
    """A model that cannot explain itself gives its score as one term."""
    return model.explain(query, item) or Explanation(
        r"\text{score}", {"Score": float(model.scores(query)[0, item])}
    )


def predict(data: Dataset, spec: ModelSpec, query: Queries, item: int) -> Prediction:
    (model, spec), predictor = fitted_for(data, spec, query), spec.settings.predictor
    ranking = Prediction(
        spec, with_named_factors(model, explanation_of(model, query, item)), None, model.notes
    )
    if predictor is None:
        return ranking
    is_one_score = predictor == spec.settings
    explained = (
        ranking.explanation if is_one_score else explanation_of(predictor.fit(data), query, item)
    )
    stars = float(np.clip(explained.score, *data.scale))
    return Prediction(spec, explained, stars, model.notes, None if is_one_score else ranking)


def all_scores(data: Dataset, spec: ModelSpec, query: Queries, count: int) -> tuple[Floats, Ints]:
    """Return each item's unclipped predicted rating, and the `count` unrated items with the highest.

    For a model that only ranks, those are its scores. Ties are ordered as in every list.
    """
    fitted_for(data, spec, query)
    model = (spec.settings.predictor or spec.settings).fit(data)
    best = Ranker(model, in_time=data.is_dated_log).lists(query, count)[0]
    return np.asarray(model.scores(query)[0]), best[best >= 0]
