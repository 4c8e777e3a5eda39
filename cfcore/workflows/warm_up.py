"""Compiling every kernel before it is asked for."""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.filters import Filters
from cfcore.data.recipe import Loaded
from cfcore.data.synthetic import Synthetic, generate
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import BUILT_IN, MODELS
from cfcore.workflows.evaluate import evaluate
from cfcore.workflows.queries import Queries
from cfcore.workflows.recommend import ListOptions, recommend
from cfcore.workflows.setup import Setup

# The sizes of the made-up logs on which the sequence model is run.
_SMALL_CATALOGUE = 30
_LARGE_CATALOGUE = 6000
_HISTORY_LENGTH = 3


def warm_up() -> None:
    """Compile the kernels by recommending and evaluating on a tiny table.

    The work comes in the order in which the pages need it.
    """
    data = generate(Synthetic(users=80, items=30, sparsity=0.5))
    specs = [
        method.spec()
        for method in BUILT_IN
        if not (method.needs_times or method.needs_texts or method.needs_repeats)
    ]
    for spec in specs:
        recommend(data, spec, Queries.of_user(data, 0), ListOptions())
    for sampling in ("exact", "drawn"):
        rules = Rules(sampling=sampling, relevant=1)
        setup = Setup.of(Loaded(data, Filters()), "holdout", None, rules)
        evaluate(setup, specs).table()
    _warm_up_for_large_and_ordered_data(data)


def _warm_up_for_large_and_ordered_data(data: Dataset) -> None:
    """Compile the kernels of sparse EASE, and those that count what follows what."""
    recommend(data, MODELS.parse("ease:neighbors=5"), Queries.of_user(data, 0), ListOptions())
    # Only a catalogue of thousands has a sparse table of what follows what.
    for item_count in _SMALL_CATALOGUE, _LARGE_CATALOGUE:
        items = np.arange(item_count)
        log = Dataset.from_columns(items // _HISTORY_LENGTH, items, times=items)
        recommend(log, MODELS.parse("sequence"), Queries.of_user(log, 0), ListOptions())
