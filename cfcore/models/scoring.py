"""Scoring as a chain of stages that suit any model: weight, score, penalize, fall back.

Each stage wraps the one before it, and may change the queries on their way in or the scores on
their way out. Neighbors, vectors and flags never pass through the chain: they are the `model`'s.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.models.base import USUAL_TASK, Model, ModelSettings, Task
from cfcore.models.capabilities import EXPLANATIONS_ONLY, Capabilities
from cfcore.models.decay import decayed, half_life_of
from cfcore.models.explanation import Explanation
from cfcore.models.penalty import DAMPING, divisors, penalty_power
from cfcore.models.queries import Queries
from cfcore.models.simple import UserCounts, popular_items
from cfcore.runtime.arrays import Floats, Rows
from cfcore.text import number


class Scorer:
    """The first stage of the chain, which gives a model's own scores. Later stages derive from it.

    Attributes:
        model: The fitted model at the start of the chain.
        capabilities: What that model's settings declare.
    """

    def __init__(self, model: Model, capabilities: Capabilities) -> None:
        self.model = model
        self.capabilities = capabilities

    @property
    def data(self) -> Dataset:
        """The data that the model was fitted on."""
        return self.model.data

    @property
    def notes(self) -> list[str]:
        """The model's sentences for the user about how the fit went."""
        return self.model.notes

    def prepare(self) -> None:
        """Do whatever the model has put off until it is first asked for all scores."""
        self.model.prepare()

    def scores(self, queries: Queries) -> Floats:
        """Return a new float32 array of queries × items."""
        return self.model.scores(queries)

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """Return the score of each entry of `wanted`, which has a row of items for each query."""
        return self.model.pair_scores(queries, wanted)

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return one score as terms that add up to it, or as one term if the model has none."""
        if self.capabilities.explanations:
            return self.model.explain(query, item)
        score = float(self.model.scores(query)[0, item])
        return Explanation(r"\text{score}", {"Score": score})


def fit_scorer(settings: ModelSettings, data: Dataset, task: Task = USUAL_TASK) -> Scorer:
    """Fit a model, and return it with the stages that its settings ask for.

    Those are the half-life and the popularity penalty. The fallback to popular items is not among
    them: only lists have one, so `Ranker` adds it.
    """
    scorer = Scorer(settings.fit_for(data, task), settings.capabilities)
    if half_life := half_life_of(settings):
        scorer = Decay(scorer, half_life)
    if power := penalty_power(settings):
        scorer = Penalty(scorer, power)
    return scorer


def with_decay(queries: Queries, half_life: float | None) -> Queries:
    """Return queries in which old entries count less, by a half-life. None changes nothing."""
    if half_life is None:
        return queries
    weights = decayed(queries.ages, half_life)
    return queries.with_weights(weights if queries.weights is None else queries.weights * weights)


class Decay(Scorer):
    """The stage that lets each entry of a history count less, the older it is."""

    def __init__(self, previous: Scorer, half_life: float) -> None:
        super().__init__(previous.model, previous.capabilities)
        self.previous = previous
        self.half_life = half_life

    def scores(self, queries: Queries) -> Floats:
        """Return the previous stage's queries × items for the faded histories."""
        return self.previous.scores(with_decay(queries, self.half_life))

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """Return the previous stage's scores of the `wanted` entries for the faded histories."""
        return self.previous.pair_scores(with_decay(queries, self.half_life), wanted)

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return the previous stage's terms for the faded history."""
        faded = self.previous.explain(with_decay(query, self.half_life), item)
        weight = rf"0.5^{{a_j / {self.half_life:g}}}"
        return replace(
            faded, formula=rf"{faded.formula} \quad \text{{with term }} j \times {weight}"
        )


class Penalty(Scorer):
    """The stage that divides each positive score by (the item's ratings + 20)^`power`."""

    def __init__(self, previous: Scorer, power: float) -> None:
        super().__init__(previous.model, previous.capabilities)
        self.previous = previous
        self.power = power
        self.divisors = divisors(previous.data, power)

    def scores(self, queries: Queries) -> Floats:
        """Return the previous stage's queries × items, with the positive scores divided."""
        return _divide_positive(self.previous.scores(queries), self.divisors)

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """Return the previous stage's scores of the `wanted` entries, the positive ones divided."""
        scores = self.previous.pair_scores(queries, wanted)
        return _divide_positive(scores, self.divisors[wanted.columns])

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return the previous stage's terms, and a last one for what the penalty takes off."""
        plain = self.previous.explain(query, item)
        if plain.score <= 0:
            return plain
        penalized_score = plain.score / float(self.divisors[item])
        rating_count = self.data.popularity[item]
        return replace(
            plain,
            end=plain.end | {"Popularity penalty": penalized_score - plain.score},
            formula=rf"\left({plain.formula}\right) / (n_i + {DAMPING})^p",
            worked=rf"{number(plain.score)} / ({rating_count} + {DAMPING})^{{{self.power:g}}}",
        )


def _divide_positive(scores: Floats, by: Floats) -> Floats:
    """Divide the positive scores in place by numbers of at least 1, and return all the scores."""
    # The quotient is the smaller of the two just where the score is positive.
    return np.minimum(scores, scores / by, out=scores)


class Fallback(Scorer):
    """The stage that scores by popularity wherever the model has nothing to say about a query.

    With `recent` that is what is popular now, and otherwise what has been popular at any time.
    """

    def __init__(self, previous: Scorer, recent: bool) -> None:
        super().__init__(previous.model, previous.capabilities)
        self.previous = previous
        self.recent = recent

    @cached_property
    def popular(self) -> UserCounts:
        """The model of popularity, which is not made until a query needs it."""
        return popular_items(self.data, self.recent)

    def scores(self, queries: Queries) -> Floats:
        """Return the previous stage's queries × items, with popularity in the rows it lacks."""
        scores = self.previous.scores(queries)
        falls_back = self.model.lacks_scores(queries)
        if falls_back.any():
            scores[falls_back] = self.popular.values
        return scores

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """Return the previous stage's scores of the `wanted` entries, or else their popularity."""
        scores = self.previous.pair_scores(queries, wanted)
        falls_back = self.model.lacks_scores(queries)[wanted.row_indices]
        scores[falls_back] = self.popular.values[wanted.columns[falls_back]]
        return scores

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return the terms of one score, from the previous stage or else from popularity."""
        return self.source_for(query).explain(query, item)

    def source_for(self, query: Queries) -> Scorer:
        """Return what scores a single query: the previous stage, or else popularity."""
        if self.model.lacks_scores(query)[0]:
            return Scorer(self.popular, EXPLANATIONS_ONLY)
        return self.previous
