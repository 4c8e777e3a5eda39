"""Testing models on held-out ratings: comparing them, tuning them, and rerunning an experiment."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from cfcore.api.evaluation import Evaluation
from cfcore.api.models import ModelLike, specs_of
from cfcore.arguments import as_list, as_path, checks_keywords, refuse_empty_paths
from cfcore.data.recipe import Loaded
from cfcore.data.statistics import HEAD_SHARE
from cfcore.errors import InputError
from cfcore.evaluation.goal import Goal, Trial
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import ModelSpec
from cfcore.workflows import evaluate as evaluating
from cfcore.workflows import tune as tuning
from cfcore.workflows.evaluate import Rerun
from cfcore.workflows.setup import Setup, outside_lists
from cfcore.workflows.tune import Grid, Tuning

Table = str | Path | pd.DataFrame


@checks_keywords
def evaluate(
    loaded: Loaded,
    models: ModelLike | Sequence[ModelLike] = (),
    *,
    split: str | None = None,
    test: Table | None = None,
    lists: Mapping[str, Table] | None = None,
    relevant: float | None = None,
    head_share: float = HEAD_SHARE,
    negatives: int = 1000,
    sampling: str = "exact",
    max_n: int = 20,
    seed: int = 0,
    repeats: str = "exclude",
    runs: int = 1,
    users: int | None = None,
    test_scale: str = "ask",
) -> Evaluation:
    """Compare models on held-out ratings: on all items, the short head and the long tail.

    A *case* is a held-out rating that a model should rank highly, and its *negatives* are the
    items that its user does not have.

    Args:
        loaded: The data, from `load`.
        models: One SPEC or class, or several. By default these are the paper's line-up, or the
            dashboard's for a dated log that is tested in time.
        split: A split's SPEC. By default that is "time" for implicit data with dates, and
            otherwise "holdout".
        test: A file or a DataFrame of test ratings, which replaces the split.
        lists: Lists made elsewhere, by the name to show. Each is a file or a DataFrame of user,
            item, and a rank or a score.
        relevant: A held-out rating of at least this is a case. By default it is the highest
            value that a tenth of the ratings reach.
        head_share: The share of the training ratings that the short head holds.
        negatives: How many negatives a case is ranked among in the sampled protocol.
        sampling: "exact" averages over all draws of negatives, and "drawn" takes one draw.
        max_n: The longest list. Every figure is kept for N = 1 to this.
        seed: The seed of draws and intervals. A split or a model has its own, in its SPEC.
        repeats: Whether to "exclude" or to "include" the items that a user had before. Only a
            split in time can include them.
        runs: How many times to repeat the test, with further seeds for the split and the models.
        users: Test a random sample of this many users. By default all are tested.
        test_scale: What to do with a `test` that seems to be on another scale: "ask", which
            raises an error, "convert" or "keep".

    Returns:
        An `Evaluation`. Start with its `headline()`, `findings()` and `table()`. A model that
        fails has a row with its `problem`, and only the failure of all models raises an error.

    Example:
        >>> evaluation = api.evaluate(api.load("movielens-small"), ["toppop", "nncosngbr_raw"])
        >>> evaluation.headline()
        'NNCosNgbr raw is the best choice here, by sampled recall@10 on a random holdout.'
    """
    rules = Rules(
        relevant=relevant,
        head_share=head_share,
        negatives=negatives,
        sampling=sampling,
        max_n=max_n,
        seed=seed,
        repeats=repeats,
        runs=runs,
        users=users,
        test_scale=test_scale,
    )
    specs = specs_of(loaded, models)
    outside: list[ModelSpec] = []
    for name, table in (lists or {}).items():
        refuse_empty_paths(table)
        outside += outside_lists(name, table)
    refuse_empty_paths(test)
    setup = Setup.of(loaded, split, test, rules)
    lineup = specs or setup.default_lineup
    return Evaluation.of(evaluating.evaluate(setup, lineup + outside))


@checks_keywords
def run(
    experiment: str | Path, data: str | Sequence[str] = (), test: str | None = None
) -> Rerun[Evaluation]:
    """Repeat a saved experiment.

    Args:
        experiment: The path of a file from the dashboard, `--save` or `Experiment.save`.
        data: The path of the ratings, or several, if they are no longer where the file says.
        test: The path of the test file, likewise.

    Returns:
        The `evaluation`, the `metric` and the `n` that were saved with it, and `data_matches`,
        which says whether the ratings and the split are still the same.

    Example:
        >>> api.evaluate(api.load("movielens-small"), "toppop").experiment().save("saved.json")
        >>> api.run("saved.json").data_matches
        True
    """
    sources = tuple(as_list(data))
    refuse_empty_paths(*sources, test)
    rerun = evaluating.rerun(as_path(experiment), sources, test)
    return Rerun(Evaluation.of(rerun.evaluation), rerun.metric, rerun.n, rerun.data_matches)


@checks_keywords
def tune(
    loaded: Loaded,
    model: ModelLike | Sequence[ModelLike],
    *,
    sweep: Grid | None = None,
    search: str | Sequence[str] = (),
    trials: int = 30,
    seconds: float | None = None,
    metric: str | None = None,
    segment: str = "all",
    n: int = 10,
    split: str | None = None,
    test: Table | None = None,
    relevant: float | None = None,
    head_share: float = HEAD_SHARE,
    negatives: int = 1000,
    sampling: str = "exact",
    max_n: int = 20,
    seed: int = 0,
    repeats: str = "exclude",
    runs: int = 1,
    users: int | None = None,
    test_scale: str = "ask",
) -> Tuning:
    """Choose a model's settings on validation data, and then test the winner alone.

    Args:
        loaded: The data, from `load`.
        model: One SPEC or class, or several, which each get the same budget.
        sweep: Values to try in every combination, by parameter. An empty list stands for the
            parameter's usual steps. Without a sweep, there is a search.
        search: The parameters to search. By default these are all that the SPEC leaves open.
        trials: How many settings a search tries at most.
        seconds: No trial of a search starts after this many seconds.
        metric: What to be best at, such as "ndcg". By default that is "full_recall" for implicit
            data with dates, and otherwise "recall".
        segment: Whose cases count: "all", "head", "tail" or "balanced".
        n: The list length at which the metric is taken.
        split: As in `evaluate`. The validation data is cut from the training data likewise.
        test: As in `evaluate`.
        relevant: As in `evaluate`.
        head_share: As in `evaluate`.
        negatives: As in `evaluate`.
        sampling: As in `evaluate`.
        max_n: As in `evaluate`.
        seed: The seed of draws and of the search.
        repeats: As in `evaluate`.
        runs: As in `evaluate`.
        users: As in `evaluate`.
        test_scale: As in `evaluate`.

    Returns:
        A `Tuning`, with all `trials` and the `best` on validation data, that winner on the `test`,
        and `notes`. Its `models` has the same for each of several models, by SPEC.

    Example:
        >>> ratings = api.load("movielens-small")
        >>> api.tune(ratings, "puresvd", sweep={"factors": [2, 20]}).best.spec.text
        'puresvd:factors=20'
    """
    if sweep and search:
        raise InputError("Give either a sweep or a search.")
    rules = Rules(
        relevant=relevant,
        head_share=head_share,
        negatives=negatives,
        sampling=sampling,
        max_n=max_n,
        seed=seed,
        repeats=repeats,
        runs=runs,
        users=users,
        test_scale=test_scale,
    )
    specs = specs_of(loaded, model)
    refuse_empty_paths(test)
    setup = Setup.of(loaded, split, test, rules)
    goal = Goal(metric=metric or setup.default_recall, segment=segment, n=n)
    tried: list[tuple[ModelSpec, Trial]] = []
    if sweep:
        for spec in specs:
            tried += [(spec, trial) for trial in tuning.sweep(setup, goal, spec, sweep)]
    elif search or len(specs) == 1:
        for spec in specs:
            searched = tuning.search(setup, goal, spec, as_list(search), trials, seconds)
            tried += [(spec, trial) for trial in searched]
    else:
        steps = tuning.search_lineup_in_steps(setup, goal, specs, trials, seconds)
        tried = [(step.spec, step.trial) for step in steps if step.trial]
    return tuning.conclude_lineup(setup, goal, tried)
