"""Why an item is on a list, in a few words."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.data.scales import above_middle
from cfcore.models.explanation import Explanation, Votes
from cfcore.models.queries import Queries
from cfcore.models.scoring import Scorer
from cfcore.runtime.arrays import Floats
from cfcore.text import isolated, number, plural, short_title

# A score within this share of the votes' largest deviation is 0 but for rounding.
_NEGLIGIBLE_SHARE = 1e-6
_ROUNDING_SLACK = 1e-9  # Keeps a rating that equals the mean from falling just below it.
_SHORT_NAME_LENGTH = 32  # The characters of a user's or an item's name in a short reason.
_NAMED_VOTES = 2  # A reason names at most this many neighbors.
_TERM_DIGITS = 3  # The precision of a score's terms, in a reason that lists them.
_LOW_RATING_NOTE = "; this model takes even a low rating as interest"


class Reason(NamedTuple):
    """Why an item is on a list, in two lengths.

    Attributes:
        whole: The reason for files and programs, which has whole names.
        short: The reason for a screen, which names only one user or item, by a short title.
    """

    whole: str
    short: str


def _without_names(text: str) -> Reason:
    """Return a reason that names nobody, and so has only one length."""
    return Reason(text, text)


def _short(name: str) -> str:
    """Return a user's or an item's name as it stands in a short reason."""
    return isolated(short_title(name, _SHORT_NAME_LENGTH))


def _with_names(data: Dataset, words: str, names: Sequence[str], ratings: Floats) -> Reason:
    """Return a reason such as "similar to Fargo ★5": `words`, and then names with their ratings.

    The short form has only the first name. Implicit data has no ratings to show.
    """
    stars = ["" if data.implicit else f" ★{rating:g}" for rating in ratings]
    all_names = " and ".join(name + star for name, star in zip(names, stars, strict=True))
    return Reason(f"{words} {all_names}", f"{words} {_short(names[0])}{stars[0]}")


def reason(scorer: Scorer, query: Queries, item: int, explained: Explanation) -> Reason:
    """Return why an item is on a query's list, given the terms of its score."""
    data = scorer.data
    votes = explained.votes
    if explained.parts:
        return _of_best_part(data, query, explained)
    if explained.fallback:
        return _without_names(f"Fallback: {explained.fallback}")
    if explained.reason:
        return _without_names(explained.reason)
    if votes and abs(explained.score) <= _NEGLIGIBLE_SHARE * np.abs(votes.deviations).max():
        return _without_names("nothing speaks for or against it")
    if votes:
        return _strongest_votes(data, votes, is_visitor=query.user is None)
    if not scorer.model.is_personalized:
        users = plural(int(data.popularity[item]), "user")
        return _without_names(f"not personal; {users} {_verb(data)} it")
    if "item" in scorer.capabilities.vectors:
        return _nearest_liked_item(scorer, query, item)
    terms = explained.start | explained.end
    parts = [f"{term}: {number(value, _TERM_DIGITS)}" for term, value in terms.items()]
    return _without_names("; ".join(parts).lower())


def _of_best_part(data: Dataset, query: Queries, explained: Explanation) -> Reason:
    """Return the reason of the member of a blend that speaks for an item the most."""
    member, part = next(iter(explained.parts.items()))
    if part.votes and not part.fallback:
        return _strongest_votes(data, part.votes, is_visitor=query.user is None)
    return _without_names(part.reason or f"mostly for: {member}")


def _verb(data: Dataset) -> str:
    """Return what users did to the items of their history: "chose" or "rated"."""
    return "chose" if data.implicit else "rated"


def _nearest_liked_item(scorer: Scorer, query: Queries, item: int) -> Reason:
    """Return a reason that names the liked item whose vector has the largest product with `item`'s.

    An item of the query's history is liked if its rating is at least the history's mean.
    """
    data = scorer.data
    vectors = scorer.model.vectors("item")
    rated, ratings = query.history.row(0)
    liked = np.flatnonzero(ratings >= ratings.mean() - _ROUNDING_SLACK)
    products = vectors[rated[liked]] @ vectors[item]
    nearest = liked[products.argmax()]
    name = data.items.names[rated[nearest]]
    return _with_names(data, "similar to", [name], ratings[[nearest]])


def _strongest_votes(data: Dataset, votes: Votes, is_visitor: bool) -> Reason:
    """Return a reason that names the one or two neighbors whose votes add most to a score.

    `is_visitor` says whether the list is for the reader, and not for a user of the data.
    """
    strongest = np.argsort(-votes.values, kind="stable")[:_NAMED_VOTES]
    first = strongest[0]
    if votes.values[first] > 0:
        strongest = strongest[votes.values[strongest] > 0]
    names = votes.axis.names[votes.positions[strongest]].tolist()
    ratings = votes.ratings[strongest]
    if votes.values[first] <= 0:
        return _with_names(data, "nothing speaks for it; least against it:", names, ratings)
    if votes.weights[first] < 0 and votes.deviations[first] < 0:
        return _with_names(data, "because it goes against", names, ratings)
    if votes.relation:
        return _with_names(data, votes.relation, names, ratings)
    return _votes_in_favour(data, votes.axis.kind, names, ratings, "you" if is_visitor else "they")


def _votes_in_favour(
    data: Dataset, kind: Kind, names: Sequence[str], ratings: Floats, pronoun: str
) -> Reason:
    """Return a reason that names the users or the items whose `ratings` speak for an item.

    `pronoun` is what the short reason calls the person whom the list is for.
    """
    is_item = kind == "item"
    words = f"because you {_verb(data)}" if is_item else f"similar users {_verb(data)} it:"
    whole, short = _with_names(data, words, names, ratings)
    liking = above_middle(ratings, data.scale)
    if liking[0] > 0 and not data.implicit:
        opening = f"{pronoun} liked" if is_item else "liked by neighbor"
        short = f"{opening} {_short(names[0])}"
    # Many ranking models count any rating as a vote for similar items.
    if liking[0] < 0:
        short += _LOW_RATING_NOTE
    if (liking < 0).any():
        whole += _LOW_RATING_NOTE
    return Reason(whole, short)
