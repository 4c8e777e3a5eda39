"""One score with the terms behind it, and one user's scores for all items."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.models.base import Task
from cfcore.models.explanation import Explanation
from cfcore.models.ranking import Ranker
from cfcore.models.registry import ModelSpec
from cfcore.models.scoring import fit_scorer
from cfcore.runtime.arrays import Floats, Ints
from cfcore.workflows.factor_names import with_named_factors
from cfcore.workflows.queries import Queries, check_can_score, fitted_for


@dataclass(frozen=True)
class Prediction:
    """One model's score for one user and item.

    Attributes:
        spec: The model, with what `auto` came to.
        explanation: The score as terms that add up to it.
        prediction: The score clipped to the scale, or None if the score is no rating.
        notes: The model's sentences about how the fit went.
        votes: The score that lists follow, for a model in which that is not the predicted rating.
    """

    spec: ModelSpec
    explanation: Explanation = field(repr=False)
    prediction: float | None
    notes: list[str]
    votes: "Prediction | None" = None

    @property
    def score(self) -> float:
        """The sum of the terms, which is not clipped to the scale."""
        return self.explanation.score

    @property
    def fallback(self) -> str | None:
        """Why the model could not score in its usual way, or None if it could."""
        return self.explanation.fallback

    @property
    def voters(self) -> int | None:
        """The number of neighbors that voted, or None for a model without votes."""
        return self.explanation.voters

    @property
    def terms(self) -> pd.DataFrame:
        """A table of the terms that add up to the score."""
        return self.explanation.terms()

    @property
    def members(self) -> dict[str, pd.DataFrame]:
        """For a blend, the terms of each member's own score, by the label of the member's term."""
        return {label: part.terms() for label, part in self.explanation.parts.items()}


def predict(
    data: Dataset, spec: ModelSpec, query: Queries, item: int, repeats: bool = False
) -> Prediction:
    """Return one query's score for one item, with its terms and any predicted rating.

    With `repeats`, it is the score for a list that may hold items of the history.
    """
    scorer, spec = fitted_for(data, spec, query, repeats)
    explanation = with_named_factors(scorer, scorer.explain(query, item))
    for_lists = Prediction(spec, explanation, None, scorer.notes)
    predictor = spec.settings.predictor
    if predictor is None:
        return for_lists
    votes = None
    if predictor != spec.settings:  # Its lists follow another score than the predicted rating.
        votes = for_lists
        explanation = fit_scorer(predictor, data).explain(query, item)
    stars = float(np.clip(explanation.score, *data.scale))
    return Prediction(spec, explanation, stars, scorer.notes, votes)


def all_scores(
    data: Dataset, spec: ModelSpec, query: Queries, count: int, repeats: bool = False
) -> tuple[Floats, Ints]:
    """Return every item's unclipped predicted rating, and the `count` best unrated items.

    A model that only ranks gives its scores instead of ratings. Ties are ordered as in every list.
    With `repeats`, the scores are those for a list that may hold items of the history.
    """
    check_can_score(data, spec, query)
    scorer = fit_scorer(spec.settings.predictor or spec.settings, data, Task(repeats=repeats))
    best, _ = Ranker(scorer, in_time=data.is_dated_log).lists(query, count)
    return np.asarray(scorer.scores(query)[0]), best[best >= 0]
