"""What a model can do beyond scoring. Its settings declare that, so it is known before any fit."""

from dataclasses import dataclass

from cfcore.data.axis import Kind
from cfcore.models.queries import Queries, Subject


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """The declaration of which optional methods of `Model` work. By default none does.

    Attributes:
        explanations: Whether `explain` splits a score into terms.
        neighbors: Whether `neighbors`, `neighbor_finder` and `weights_between` compare users,
            items or both.
        query_neighbors: Whether `neighbors` also finds the users who are nearest to a query.
        neighbor_count: How many neighbors of each user or item the model uses, if it counts them.
        similarity_measure: Whether neighbors come from the measure that the parameter `similarity`
            names, so that `similarity` can work out its formula.
        vectors: Whether `vectors` has the factors of users, of items or of both.
        factorization: Whether a score is the dot product of the vectors from `factorization`.
        item_weights: Whether a score is Σ input × weight over the history, with the `inputs`.
        members: Whether `members` describes other models, whose scores this one blends.
        visitors: Whether `scores` takes any history, and not just that of a training user.
    """

    explanations: bool = False
    neighbors: tuple[Kind, ...] = ()
    query_neighbors: bool = False
    neighbor_count: int | None = None
    similarity_measure: bool = False
    vectors: tuple[Kind, ...] = ()
    factorization: bool = False
    item_weights: bool = False
    members: bool = False
    visitors: bool = True

    def finds_neighbors(self, kind: Kind, subject: Subject) -> bool:
        """Return whether the model can list the users or the items nearest to a subject.

        The subject is the position of a user or an item, or one person's history.
        """
        if isinstance(subject, Queries):
            return self.query_neighbors
        return kind in self.neighbors


# For a model that explains its scores, and compares neither users nor items.
EXPLANATIONS_ONLY = Capabilities(explanations=True)
# For a model that has a weight from each item to each other item.
ITEM_TO_ITEM = Capabilities(explanations=True, neighbors=("item",), item_weights=True)
