"""Why an item is on a list, in a few words."""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.scales import above_middle
from cfcore.models.explanation import Explanation, Votes
from cfcore.models.queries import Queries
from cfcore.models.scoring import Scorer
from cfcore.text import number, plural, shortened

# A score within this share of the votes' largest deviation is 0 but for rounding.
_NEGLIGIBLE_SHARE = 1e-6
_ROUNDING_SLACK = 1e-9  # Keeps a rating that equals the mean from falling just below it.
_NAME_LENGTH = 42  # The characters of a user's or an item's name in a reason.
_NAMED_VOTES = 2
_TERM_DIGITS = 3


def reason(scorer: Scorer, query: Queries, item: int, explained: Explanation) -> str:
    """Return in a few words why an item is on a query's list, given the terms of its score."""
    data = scorer.data
    votes = explained.votes
    if explained.fallback:
        return f"Fallback: {explained.fallback}"
    if explained.reason:
        return explained.reason
    if votes and abs(explained.score) <= _NEGLIGIBLE_SHARE * np.abs(votes.deviations).max():
        return "nothing speaks for or against it"
    if votes:
        return _strongest_votes(data, votes)
    if not scorer.model.is_personalized:
        users = plural(int(data.popularity[item]), "user")
        return f"not personal; {users} {_verb(data)} it"
    if "item" in scorer.capabilities.vectors:
        return _nearest_liked_item(scorer, query, item)
    terms = explained.start | explained.end
    parts = [f"{term}: {number(value, _TERM_DIGITS)}" for term, value in terms.items()]
    return "; ".join(parts).lower()


def _verb(data: Dataset) -> str:
    """Return what users did to the items of their history: "chose" or "rated"."""
    return "chose" if data.implicit else "rated"


def _name_with_stars(data: Dataset, name: str, rating: float) -> str:
    """Return a shortened name, followed by the rating unless the data is implicit."""
    short_name = shortened(name, _NAME_LENGTH)
    return short_name if data.implicit else f"{short_name} ★{rating:g}"


def _nearest_liked_item(scorer: Scorer, query: Queries, item: int) -> str:
    """Return a reason that names the liked item whose vector has the largest product with `item`'s.

    An item of the query's history is liked if its rating is at least the history's mean.
    """
    data = scorer.data
    vectors = scorer.model.vectors("item")
    rated, ratings = query.history.row(0)
    liked = np.flatnonzero(ratings >= ratings.mean() - _ROUNDING_SLACK)
    products = vectors[rated[liked]] @ vectors[item]
    nearest = liked[products.argmax()]
    name = _name_with_stars(data, data.items.names[rated[nearest]], ratings[nearest])
    return f"in factor space, nearest to {name}"


def _strongest_votes(data: Dataset, votes: Votes) -> str:
    """Return a reason that names the one or two neighbors whose votes add most to a score."""
    strongest = np.argsort(-votes.values, kind="stable")[:_NAMED_VOTES]
    first = strongest[0]
    if votes.values[first] > 0:
        strongest = strongest[votes.values[strongest] > 0]
    names = " and ".join(
        _name_with_stars(data, votes.axis.names[votes.positions[index]], votes.ratings[index])
        for index in strongest
    )
    if votes.values[first] <= 0:
        return f"no vote is for it; the mildest come from {names}"
    if votes.weights[first] < 0 and votes.deviations[first] < 0:
        return f"because it goes against {names}"
    if votes.axis.kind == "item":
        text = f"because you {_verb(data)} {names}"
    else:
        text = f"because users like you {_verb(data)} it: {names}"
    # Many ranking models count any rating as a vote for similar items.
    if (above_middle(votes.ratings[strongest], data.scale) < 0).any():
        text += "; this model takes even a low rating as interest"
    return text
