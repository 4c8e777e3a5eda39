"""The contract of every model: settings that fit it, and a fitted model that scores items.

Only `fit` and `scores` are required. `scoring` adds the stages that suit any model, and `ranking`
turns the scores into lists.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar

import numpy as np
import pandas as pd

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.data.folds import Splitter
from cfcore.errors import UnsupportedError
from cfcore.models.capabilities import Capabilities
from cfcore.models.explanation import Explanation, WorkedSimilarity
from cfcore.models.outside import ListsFile
from cfcore.models.queries import Queries, Subject
from cfcore.params import Settings
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.cache import cached
from cfcore.runtime.progress import announce_fit
from cfcore.runtime.threads import in_blocks

# The advice that every refusal for lack of memory starts with.
SMALLER_DATA = "Raise the minimum ratings per user and item"
_BLOCK_CELLS = 4_000_000  # The scores of one block of queries then take 16 MB.
_MOST_QUERIES_IN_A_BLOCK = 2048

# A function from the positions of some users or items to a row of neighbors for each.
NeighborFinder = Callable[[Ints], Rows]
# The weights from some users to all users, or from some items to all items, sparse or as an array.
Weights = Rows | Floats


class Model(ABC):
    """A fitted model. Creating one is cheap, since what it has learned comes from the cache.

    A subclass must define `scores`. Each method from `explain` on belongs to a capability: a
    subclass defines it if its settings declare that capability, and callers check the declaration.

    Attributes:
        data: The data that it was fitted on.
        notes: Sentences for the user about how the fit went.
        is_personalized: Whether its order of the items depends on the history.
        weight_title: What a chart calls the weights of its neighbors.
    """

    is_personalized = True
    weight_title = "Learned weight"

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self.notes: list[str] = []

    @abstractmethod
    def scores(self, queries: Queries) -> Floats:
        """Return a new float32 array of queries × items, not clipped to the rating scale."""

    def pair_scores(self, queries: Queries, wanted: Rows) -> Floats:
        """Return the score of each entry of `wanted`, which has a row of items for each query.

        This picks them from all the scores. A subclass may know a quicker way.
        """

        def score_block(first: int, last: int) -> Floats:
            pairs = wanted.between(first, last)
            scores = self.scores(queries.between(first, last))
            return scores[pairs.row_indices, pairs.columns]

        self.prepare()
        return np.concatenate(in_blocks(score_block, len(queries), self.block_size, "Scoring"))

    def lacks_scores(self, queries: Queries) -> Bools:
        """Return which queries the model has nothing to say about. They get the popular list."""
        return np.asarray((queries.history.lengths == 0) & self.is_personalized)

    @property
    def block_size(self) -> int:
        """The number of queries to score at a time."""
        return max(1, min(_BLOCK_CELLS // len(self.data.items), _MOST_QUERIES_IN_A_BLOCK))

    def prepare(self) -> None:
        """Compute what `scores` needs and the fit has put off, such as item kNN's neighbors.

        Call this before scoring in blocks, where that work would get only one core.
        """
        return

    def explain(self, query: Queries, item: int) -> Explanation:
        """Return one query's score for the item at this position, as terms that add up to it."""
        raise UnsupportedError("This model does not explain its scores.")

    def neighbors(self, kind: Kind, subject: Subject, count: int) -> pd.DataFrame:
        """Return up to `count` users or items that are nearest to a subject, the nearest first.

        The table is indexed by position. It has the plain `similarity`, the `overlap` in ratings
        with the subject, and the `weight` that orders the table. The subject is the position of a
        user or an item, or one person's history.
        """
        raise UnsupportedError(f"This model does not compare {kind}s.")

    def neighbor_finder(self, kind: Kind, among: Ints, count: int) -> NeighborFinder:
        """Return a function that finds the neighbors of many users or items at once.

        It is given some of the ascending positions `among`. For each, it returns a row with the
        positions and the weights of up to `count` others of them, in the order of `neighbors`.
        """
        raise UnsupportedError(f"This model does not compare {kind}s.")

    def weights_between(self, kind: Kind, rows: Ints, columns: Ints) -> Floats:
        """Return rows × columns: the weight of each column as a neighbor of each row.

        `rows` and `columns` are positions of users or of items, as `kind` says.
        """
        raise UnsupportedError(f"This model does not compare {kind}s.")

    def similarity(self, kind: Kind, subject: Subject, other: int) -> WorkedSimilarity:
        """Return the formula behind the weight between a subject and another user or item.

        The subject is the position of a user or an item, or one person's history.
        """
        raise UnsupportedError("This model has no similarity measure.")

    def vectors(self, kind: Kind) -> Floats:
        """Return users × factors, or items × factors."""
        raise UnsupportedError(f"This model has no {kind} vectors.")

    def factorization(self, queries: Queries) -> tuple[Floats, Floats]:
        """Return vectors for the queries and for the items, whose dot products are the scores.

        Their first columns are the factors of `vectors`, and any further ones carry biases.
        """
        raise UnsupportedError("This model's scores are no dot products.")

    def members(self) -> pd.DataFrame:
        """Return a row for each model whose scores this one blends, with what it has learned."""
        raise UnsupportedError("This model blends no others.")

    def inputs(self, history: Rows) -> Rows:
        """Return what each rating counts as, where a score is Σ input × weight over the history."""
        raise UnsupportedError("This model has no item weights.")

    def item_weights(self, items: Ints) -> Weights:
        """Return the weights from each of these items to all items, in a model that has `inputs`.

        They are the scores for a history of one item alone, divided by its input. A subclass may
        know a quicker way.
        """
        alone = Queries.of_single_items(self.data, items)
        return self.scores(alone) / self.inputs(alone.history).values[:, None]


@dataclass(frozen=True)
class Task:
    """What a model's lists are wanted for. Only a model that validates itself needs to know.

    Attributes:
        splitter: How the test parts the data, or None outside a test.
        repeats: Whether a list may hold items of the history.
        relevant: The lowest rating that counts as liked, or None for the training data's default.
    """

    splitter: Splitter | None = None
    repeats: bool = False
    relevant: float | None = None


USUAL_TASK = Task()


@dataclass(frozen=True, kw_only=True)
class ModelSettings(Settings, ABC):
    """A model's parameters, and all that is known about it before it is fitted.

    `fit` makes the model from them, so there is no such thing as an unfitted model.

    Attributes:
        kind: Whether the model compares users or items above all.
        lists_file: The lists that stand in for a model, if they were made elsewhere. They have no
            scores for other items, and cannot be made again for another split.
        lists_name: The name that the user gave to the file of those lists.
    """

    kind: ClassVar[Kind] = "item"
    lists_file: ClassVar[ListsFile | None] = None
    lists_name: ClassVar[str] = ""

    @abstractmethod
    def fit(self, data: Dataset) -> Model:
        """Return the model for this data, without the stages that `fit_scorer` adds."""

    def fit_for(self, data: Dataset, task: Task) -> Model:
        """Return the model for this data and task. Most models are the same for any task."""
        return self.fit(data)

    @property
    def capabilities(self) -> Capabilities:
        """What the fitted model will be able to do beyond scoring."""
        return Capabilities()

    @property
    def predicts_ratings(self) -> bool:
        """Whether the scores themselves are on the rating scale."""
        return False

    @property
    def predictor(self) -> "ModelSettings | None":
        """The settings whose scores are this model's predicted ratings. None if it only ranks."""
        return self if self.predicts_ratings else None

    def auto_values(self, data: Dataset) -> dict[str, float]:
        """Return what the parameters that are left at `auto` come to on this data."""
        return {}

    def fit_seconds(self, data: Dataset) -> float:
        """Return a coarse estimate of how long the fit takes. By default it counts as instant."""
        return 0.0


S = TypeVar("S", bound=ModelSettings)
T = TypeVar("T")


def learned(learn: Callable[[Dataset, S], T]) -> Callable[[Dataset, S], T]:
    """Decorate the function in which a model learns from data, so that its result is cached.

    The function gets settings with their `auto` values filled in. It does not run again when only
    parameters that need no refit have changed.
    """

    @cached
    def announce_and_learn(data: Dataset, settings: S) -> T:
        announce_fit(settings.fit_seconds(data))
        return learn(data, settings)

    def look_up(data: Dataset, settings: S) -> T:
        resolved = replace(settings, **settings.auto_values(data))
        return announce_and_learn(data, resolved.for_fit())

    return look_up
