"""Compiling every kernel before it is asked for."""

from cfcore.data.filters import Filters
from cfcore.data.recipe import Loaded
from cfcore.data.synthetic import Synthetic, generate
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import BUILT_IN
from cfcore.workflows.evaluate import evaluate
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import ListOptions, recommend
from cfcore.workflows.setup import Setup


def warm_up() -> None:
    """Compile the kernels by recommending and evaluating on a tiny table.

    The work comes in the order in which the pages need it.
    """
    data = generate(Synthetic(users=80, items=30, sparsity=0.5))
    specs = [
        method.spec() for method in BUILT_IN if not method.needs_times and not method.needs_repeats
    ]
    for spec in specs:
        recommend(data, spec, Queries.of_user(data, 0), ListOptions())
    for sampling in ("exact", "drawn"):
        rules = Rules(sampling=sampling, relevant=1)
        setup = Setup.of(Loaded(data, Filters()), "holdout", None, rules)
        evaluate(setup, specs).table()
