"""The checks of the model contract. Each raises a `FaultError` that says what to fix."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.data.statistics import most_active
from cfcore.errors import UnsupportedError
from cfcore.models.base import ModelSettings
from cfcore.models.decay import HistorySum
from cfcore.models.queries import Queries
from cfcore.models.scoring import fit_scorer
from cfcore.runtime.arrays import Ints, Rows

_KINDS: tuple[Kind, ...] = ("user", "item")
# Two ways to one number may differ by this share of the largest, which allows for float32 sums.
_TOLERANCE = 1e-4
_MOST_USERS = 200  # On larger data, this many users stand for the rest.
_PROBE_COUNT = 4  # The number of users, and of items, for the checks that take one at a time.
_NEIGHBOR_COUNT = 5


class FaultError(Exception):
    """One check has failed. The message says what the model's author must fix."""


class Candidate:
    """A fitted model under test, with the scores that its other answers must agree with.

    Attributes:
        settings: The model's settings.
        capabilities: What the settings declare.
        data: The data that it was fitted on.
        model: The fitted model, without any stages.
        users: The positions of some users, from the most active to the least.
        queries: A query for each of those users.
        scores: The model's scores for those queries.
    """

    def __init__(self, settings: ModelSettings, data: Dataset) -> None:
        self.settings = settings
        self.capabilities = settings.capabilities
        self.data = data
        self.model = settings.fit(data)
        self.users = self.spread("user", _MOST_USERS)
        self.queries = Queries.of_users(data, self.users)
        self.scores = self.model.scores(self.queries).copy()

    def spread(self, kind: Kind, count: int) -> Ints:
        """Return up to `count` positions of users or items, from the most active to the least."""
        by_activity = most_active(self.data, kind)
        places = np.linspace(0, len(by_activity) - 1, count).astype(int)
        return np.asarray(by_activity[np.unique(places)])

    def probes(self, kind: Kind) -> list[int]:
        """Return the positions of a few users or items, the most active first."""
        return [int(position) for position in self.spread(kind, _PROBE_COUNT)]

    @property
    def query(self) -> Queries:
        """The single query of the most active user."""
        return self.queries.between(0, 1)


def _require(condition: object, fault: str) -> None:
    """Raise a `FaultError` with this message unless the condition holds."""
    if not condition:
        raise FaultError(fault)


def _require_close(actual: ArrayLike, expected: ArrayLike, fault: str) -> None:
    """Raise a `FaultError` with this message unless two arrays are equal but for rounding."""
    actual = np.asarray(actual, float)
    expected = np.asarray(expected, float)
    _require(
        actual.shape == expected.shape,
        f"{fault} (The shape is {actual.shape}, where {expected.shape} is needed.)",
    )
    difference = np.abs(actual - expected).max(initial=0)
    # A large number that stands for "never" must not excuse differences between the others.
    sizes = np.abs(expected)
    largest = sizes[sizes < np.finfo(np.float32).max].max(initial=0)
    _require(
        difference <= _TOLERANCE * (largest or 1),
        f"{fault} (The largest difference is {difference:.3g}.)",
    )


def check_scores(candidate: Candidate) -> None:
    """Check that the scores are a new, finite float32 array of queries × items, alike each time."""
    scores = candidate.model.scores(candidate.queries)
    shape = (len(candidate.queries), len(candidate.data.items))
    _require(scores.shape == shape, f"Return the shape {shape}, and not {scores.shape}.")
    _require(scores.dtype == np.float32, f"Return float32, and not {scores.dtype}.")
    _require(np.isfinite(scores).all(), "Return finite numbers, also for items without ratings.")
    again = candidate.model.scores(candidate.queries)
    _require(
        scores.flags.writeable and not np.shares_memory(scores, again),
        "Return a new array each time, since the caller writes to it.",
    )
    _require_close(
        again,
        candidate.scores,
        "The same queries got other scores the second time. "
        "Draw nothing at random while scoring, and change nothing that was learned.",
    )


def check_batches(candidate: Candidate) -> None:
    """Check that a query's scores do not depend on the queries that are scored with it."""
    last = len(candidate.users) - 1
    for rows in ([0], [last // 2, 0, last // 2, last]):
        queries = Queries.of_users(candidate.data, candidate.users[rows])
        _require_close(
            candidate.model.scores(queries),
            candidate.scores[rows],
            "A user's scores depend on who else is scored. "
            "Work out each row from its own query alone, with no statistics across the rows.",
        )


def check_pair_scores(candidate: Candidate) -> None:
    """Check that the scores of some pairs of a query and an item equal those among all scores."""
    items = np.sort(candidate.probes("item"))
    query_count = len(candidate.queries)
    columns = np.tile(items, query_count)
    starts = np.arange(query_count + 1) * len(items)
    wanted = Rows.of(starts, columns, np.zeros(len(columns)), len(candidate.data.items))
    _require_close(
        candidate.model.pair_scores(candidate.queries, wanted),
        candidate.scores[:, items].ravel(),
        "The scores of single pairs differ from the same entries of all scores. Make them agree.",
    )


def check_refit(candidate: Candidate) -> None:
    """Check that a second fit with the same data and settings gives the same scores."""
    # Settings of another class have another cache key, so their fit is a new one.
    settings_class = type(candidate.settings)
    twin_class = type(settings_class.__name__, (settings_class,), {})
    twin = twin_class(**asdict(candidate.settings))
    _require_close(
        twin.fit(candidate.data).scores(candidate.queries),
        candidate.scores,
        "A second fit gave other scores. "
        "Take an argument called seed, and seed every random draw with it.",
    )


def check_visitors(candidate: Candidate) -> None:
    """Check that a model for visitors scores histories that it has never seen, however short.

    A visitor is someone who is not among the data's users.
    """
    if not candidate.capabilities.visitors:
        return
    data = candidate.data
    top_rating = data.scale[1]
    item_ids = data.items.ids[candidate.probes("item")]
    for length in (0, 1, len(item_ids)):
        query = Queries.of_profile(data, dict.fromkeys(item_ids[:length], top_rating))
        scores = candidate.model.scores(query)
        _require(
            scores.shape == (1, len(data.items)) and np.isfinite(scores).all(),
            f"Return one row of finite scores for a new history of length {length}.",
        )


def check_ratings(candidate: Candidate) -> None:
    """Check that a model which claims to predict ratings scores rated items within the scale."""
    if not candidate.settings.predicts_ratings:
        return
    history = candidate.queries.history
    median = np.median(candidate.scores[history.row_indices, history.columns])
    lowest, highest = candidate.data.scale
    _require(
        lowest <= median <= highest,
        f"The median score of rated items is {median:.3g}, on a scale from {lowest:g} to "
        f"{highest:g}. Return ratings, or do not set predicts_ratings.",
    )


def check_explanations(candidate: Candidate) -> None:
    """Check that the terms of a score have distinct labels, and add up to that score."""
    if not candidate.capabilities.explanations:
        return
    scorer = fit_scorer(candidate.settings, candidate.data)
    items = candidate.probes("item")
    totals = []
    scores: list[float] = []
    for user in candidate.probes("user"):
        query = Queries.of_user(candidate.data, user)
        scores.extend(scorer.scores(query)[0, items])
        for item in items:
            explanation = scorer.explain(query, item)
            labels = [*explanation.start, *explanation.end]
            _require(len(set(labels)) == len(labels), "Give each term a label of its own.")
            totals.append(explanation.terms()["value"].sum())
    _require_close(totals, scores, "The terms do not add up to the score. Add the missing ones.")


def check_neighbors(candidate: Candidate) -> None:
    """Check that neighbors are others, come in order, and have the weights of `weights_between`."""
    model = candidate.model
    for kind in candidate.capabilities.neighbors:
        for position in candidate.probes(kind):
            table = model.neighbors(kind, position, _NEIGHBOR_COUNT)
            _require(len(table) <= _NEIGHBOR_COUNT, "Return no more neighbors than are asked for.")
            _require(position not in table.index, f"No {kind} may be its own neighbor.")
            _require(np.isfinite(table.to_numpy(float)).all(), "Return finite similarities.")
            _require(
                table["weight"].abs().is_monotonic_decreasing, "Put the nearest neighbor first."
            )
            if table.empty:
                continue
            weights = model.weights_between(kind, np.array([position]), table.index.to_numpy())
            _require_close(
                weights[0],
                table["weight"],
                f"The same two {kind}s got different weights. Make every answer agree.",
            )


def check_query_neighbors(candidate: Candidate) -> None:
    """Check that a user's query has the same neighbors as the user's position."""
    if not candidate.capabilities.query_neighbors:
        return
    user = int(candidate.users[0])
    of_query = candidate.model.neighbors("user", candidate.query, _NEIGHBOR_COUNT)
    of_user = candidate.model.neighbors("user", user, _NEIGHBOR_COUNT)
    _require_close(
        of_query["weight"], of_user["weight"], "A user and their query must have equal neighbors."
    )


def check_similarity_measure(candidate: Candidate) -> None:
    """Check that the measure is a parameter, and that its formula gives the neighbors' weights."""
    if not candidate.capabilities.similarity_measure:
        return
    _require("similarity" in candidate.settings.params(), "Add the parameter similarity.")
    model = candidate.model
    for kind in candidate.capabilities.neighbors:
        position = candidate.probes(kind)[0]
        table = model.neighbors(kind, position, _NEIGHBOR_COUNT)
        worked = [model.similarity(kind, position, other).weight for other in table.index]
        _require_close(worked, table["weight"], "The formula must give each neighbor's weight.")


def check_vectors(candidate: Candidate) -> None:
    """Check that there is a finite vector for each user or each item."""
    for kind in candidate.capabilities.vectors:
        vectors = candidate.model.vectors(kind)
        count = len(candidate.data.axis(kind))
        _require(
            vectors.ndim == 2 and len(vectors) == count and np.isfinite(vectors).all(),
            f"Return a row of finite numbers for each of the {count} {kind}s.",
        )


def check_factorization(candidate: Candidate) -> None:
    """Check that the dot products of the queries' vectors and the items' are the scores."""
    if not candidate.capabilities.factorization:
        return
    query_vectors, item_vectors = candidate.model.factorization(candidate.queries)
    _require_close(
        query_vectors @ item_vectors.T,
        candidate.scores,
        "The dot products are not the scores. Add columns for any biases.",
    )


def check_item_weights(candidate: Candidate) -> None:
    """Check that a history's scores are the sum of the scores that each of its items gets alone.

    An export takes an item's weights from such a history of that item alone.
    """
    if not candidate.capabilities.item_weights:
        return
    model = candidate.model
    history = candidate.query.history
    alone = Queries.of_single_items(candidate.data, history.columns)
    weights = model.scores(alone) / model.inputs(alone.history).values[:, None]
    _require_close(
        model.inputs(history).values @ weights,
        candidate.scores[0],
        "The scores are not Σ input × weight over the history. Do not declare item_weights.",
    )


def check_decay(candidate: Candidate) -> None:
    """Check that a model with a half-life lets each entry of a history count by its weight."""
    if not isinstance(candidate.settings, HistorySum):
        return
    query = candidate.query
    halves = np.arange(len(query.history.values)) % 2
    model = candidate.model
    nothing, even, odd = (
        model.scores(query.with_weights(weights))
        for weights in (0.0 * halves, 1.0 - halves, 1.0 * halves)
    )
    fault = "The scores are no weighted sum over the history. Use Queries.weighted on its terms."
    _require_close(even + odd - nothing, candidate.scores[:1], fault)
    _require(not np.array_equal(even, odd), fault)


def check_undeclared(candidate: Candidate) -> None:
    """Check that no optional method works without being declared, since nothing would call it."""
    model = candidate.model
    declared = candidate.capabilities
    query = candidate.query
    # Each capability, whether it is declared, and a call that needs it.
    calls: list[tuple[str, bool, Callable[[], object]]] = [
        ("explanations", declared.explanations, partial(model.explain, query, 0)),
        ("query_neighbors", declared.query_neighbors, partial(model.neighbors, "user", query, 1)),
        (
            "similarity_measure",
            declared.similarity_measure,
            partial(model.similarity, "item", 0, 0),
        ),
        ("factorization", declared.factorization, partial(model.factorization, query)),
        ("members", declared.members, model.members),
        ("item_weights", declared.item_weights, partial(model.inputs, query.history)),
    ]
    for kind in _KINDS:
        neighbors = partial(model.neighbors, kind, 0, 1)
        calls.append((f"neighbors of {kind}s", kind in declared.neighbors, neighbors))
        calls.append(
            (f"vectors of {kind}s", kind in declared.vectors, partial(model.vectors, kind))
        )
    hidden = [name for name, is_declared, call in calls if not is_declared and _is_supported(call)]
    _require(not hidden, f"The model has {', '.join(hidden)}. Declare that in its capabilities.")


def _is_supported(call: Callable[[], object]) -> bool:
    """Make a call to a model, and return whether the model can answer it."""
    try:
        call()
    except UnsupportedError:
        return False
    return True


# Every check, with what its messages are about.
CHECKS: dict[Callable[[Candidate], None], str] = {
    check_scores: "Scores",
    check_batches: "Batches",
    check_pair_scores: "Pair scores",
    check_refit: "Repeatability",
    check_visitors: "Visitors",
    check_ratings: "Predicted ratings",
    check_explanations: "Explanations",
    check_neighbors: "Neighbors",
    check_query_neighbors: "Neighbors of a query",
    check_similarity_measure: "Similarity measure",
    check_vectors: "Vectors",
    check_factorization: "Factorization",
    check_item_weights: "Item weights",
    check_decay: "Half-life",
    check_undeclared: "Capabilities",
}
