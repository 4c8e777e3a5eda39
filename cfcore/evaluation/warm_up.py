"""Compiling every kernel before it is asked for."""

import numpy as np

from cfcore.data.splits import Holdout
from cfcore.data.synthetic import Synthetic, generate
from cfcore.evaluation.study import Rules, Study
from cfcore.models.base import Queries
from cfcore.models.recommend import recommend
from cfcore.models.registry import MODELS


def warm_up() -> None:
    """Run everything once on a tiny table, in the order in which the pages need it."""
    data = generate(Synthetic(users=30, items=30, sparsity=0.5))
    specs = [method.spec() for method in MODELS.values() if not method.needs_times and not method.needs_repeats]
    for spec in specs:
        recommend(spec.settings.fit(data), Queries.of_users(data, np.arange(1)))
    for sampling in ("exact", "drawn"):
        study = Study(Holdout(fraction=0.3).split(data), Rules(sampling=sampling, relevant=1))
        for spec in specs:
            study.run(spec).curve()
