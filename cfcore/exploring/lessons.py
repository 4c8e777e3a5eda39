"""Small experiments for teaching, which the Learn page runs on the bundled MovieLens ratings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfcore.data.catalog import DEFAULT_DATA
from cfcore.data.dataset import Dataset
from cfcore.data.recipe import Recipe
from cfcore.data.splits import Holdout
from cfcore.evaluation.metrics.registry import METRICS
from cfcore.evaluation.negatives import draw_negatives
from cfcore.evaluation.rules import SEGMENTS, Rules
from cfcore.models.queries import Queries
from cfcore.models.ranking import Ranker
from cfcore.models.registry import ModelSpec, fit
from cfcore.models.scoring import fit_scorer
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.cache import cached
from cfcore.workflows.evaluate import USUAL_N
from cfcore.workflows.setup import Setup

KEPT_SHARES = (1.0, 0.5, 0.25, 0.1, 0.05, 0.02)  # The shares of the training ratings to learn from.
_PREDICTORS = {"user_knn": "user_knn:rank_by=score", "mf": "mf"}  # SPECs by their column.
# On positive ratings this model's sum of votes is 0 just where nobody votes.
_SUM_OF_VOTES = "user_knn:center=none,combine=sum"


def movielens_setup() -> Setup:
    """Return a random holdout of the bundled ratings, with the default rules."""
    return Setup.of(Recipe((DEFAULT_DATA,)).load(), "holdout", None, Rules())


def accuracies(setup: Setup, specs: Sequence[ModelSpec]) -> pd.DataFrame:
    """Test some models, and return a row for each, in their order.

    The columns `all`, `head` and `tail` have the recall at the usual list length in that segment.
    `rmse` is NaN for a model that predicts no ratings.
    """
    rows = []
    for spec in specs:
        result = setup.study.run(spec)
        row = {segment: METRICS["recall"].value(result, segment, USUAL_N) for segment in SEGMENTS}
        row["rmse"] = METRICS["rmse"].value(result, "all", USUAL_N)
        rows.append(row)
    return pd.DataFrame(rows, dtype=float)


@cached
def errors_by_sparsity(data: Dataset) -> pd.DataFrame:
    """Predict the same held-out ratings from less and less of the rest, and return the errors.

    There is a row for each share that is `kept`, with its `sparsity`, the RMSE of `user_knn` and
    of `mf`, and the share of the held-out ratings for which kNN has `no_voter`.
    """
    train, test, _ = Holdout().split(data).fold()
    # With one draw for each rating, a smaller share is a part of every larger one.
    draws = np.random.default_rng(0).random(len(train))
    rows = []
    for share in KEPT_SHARES:
        thin = train.where(draws < share)
        queries = Queries.of_users(thin, np.arange(len(thin.users)))
        row = {"kept": share, "sparsity": thin.sparsity}
        for column, spec in _PREDICTORS.items():
            predicted = fit(spec, thin).pair_scores(queries, test).clip(*thin.scale)
            errors = predicted - test.values
            row[column] = float(np.sqrt(np.mean(errors**2)))
        vote_sums = fit(_SUM_OF_VOTES, thin).pair_scores(queries, test)
        row["no_voter"] = float(np.mean(vote_sums == 0))
        rows.append(row)
    return pd.DataFrame(rows)


@dataclass(frozen=True)
class RankedCase:
    """One held-out item among the unrated items that were drawn to compete with it.

    Attributes:
        user: The position of the user whose item it is.
        items: The positions of the held-out item and the drawn ones, the best first.
        scores: The score of each of those items.
        rank: The place of the held-out item, counted from 1.
    """

    user: int
    items: Ints
    scores: Floats
    rank: int


def one_case(setup: Setup, spec: ModelSpec, number: int) -> RankedCase:
    """Return how a model ranks one held-out item among randomly drawn unrated items.

    `number` counts through the held-out items in a fixed random order, and wraps around. Among
    equal scores the more popular item leads, and any remaining tie goes against the held-out one.
    """
    study = setup.study
    rules = study.rules
    shuffled_cases = np.random.default_rng(0).permutation(len(study.cases))
    case = shuffled_cases[[number % len(study.cases)]]
    users = study.cases.users[case]
    train = study.split.fold().train
    # The held-out item comes first in `items`.
    starts, items = draw_negatives(
        study.split.data.by_user, users, study.cases.items[case], rules.negatives, rules.seed
    )
    wanted = Rows.of(starts, items, np.zeros(len(items)), len(train.items))
    ranker = Ranker(fit_scorer(spec.settings, train))
    scores = ranker.scorer.pair_scores(Queries.of_users(train, users), wanted)
    is_held_out = items == items[0]
    order = np.lexsort((is_held_out, -train.popularity[items], -scores))
    rank = int(np.flatnonzero(order == 0)[0]) + 1
    return RankedCase(int(users[0]), items[order], scores[order], rank)
