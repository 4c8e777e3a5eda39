"""Two small experiments for teaching."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.splits import Holdout
from cfcore.evaluation.negatives import draw_negatives
from cfcore.models.queries import Queries
from cfcore.models.ranking import Ranker
from cfcore.models.registry import ModelSpec, fit
from cfcore.models.scoring import fit_scorer
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.runtime.cache import cached
from cfcore.workflows.setup import Setup

KEPT_SHARES = (1.0, 0.5, 0.25, 0.1, 0.05, 0.02)


@cached
def thinned(data: Dataset) -> pd.DataFrame:
    """Predict the same held-out ratings from less and less of the rest."""
    train, test, _ = Holdout().split(data).fold()
    chance, rows = np.random.default_rng(0).random(len(train)), []
    for share in KEPT_SHARES:
        thin = train.where(chance < share)
        queries = Queries.of_users(thin, np.arange(len(thin.users)))
        row = {"kept": share, "sparsity": thin.sparsity}
        for model, spec in {"user_knn": "user_knn:rank_by=score", "mf": "mf"}.items():
            errors = fit(spec, thin).pair_scores(queries, test).clip(*thin.scale) - test.values
            row[model] = float(np.sqrt(np.mean(errors**2)))
        # On positive ratings a sum of votes is 0 just where nobody votes.
        row["no_voter"] = float(
            np.mean(fit("user_knn:center=none,combine=sum", thin).pair_scores(queries, test) == 0)
        )
        rows.append(row)
    return pd.DataFrame(rows)


@dataclass(frozen=True)
class RankedCase:
    """One case among its drawn negatives, best first. Ties go against the case, whose `rank` counts from 1."""

    user: int
    items: Ints
    scores: Floats
    rank: int


def one_case(setup: Setup, spec: ModelSpec, number: int) -> RankedCase:
    """The cases come in a fixed random order, in which `number` counts."""
    study, rules = setup.study, setup.study.rules
    case = np.random.default_rng(0).permutation(len(study.cases))[[number % len(study.cases)]]
    train, users = study.split.fold().train, study.cases.users[case]
    starts, items = draw_negatives(
        study.split.data.by_user, users, study.cases.items[case], rules.negatives, rules.seed
    )
    wanted = Rows.of(starts, items, np.zeros(len(items)), len(train.items))
    ranker = Ranker(fit_scorer(spec.settings, train))
    scores = ranker.scorer.pair_scores(Queries.of_users(train, users), wanted)
    order = np.lexsort((items == items[0], -train.popularity[items], -scores))
    return RankedCase(
        int(users[0]), items[order], scores[order], int(np.flatnonzero(order == 0)[0]) + 1
    )
