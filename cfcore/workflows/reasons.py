"""Why an item is on a list, in a few words."""

import numpy as np

from cfcore.data.dataset import Dataset
from cfcore.data.scales import above_middle
from cfcore.models.explanation import Explanation, Votes
from cfcore.models.queries import Queries
from cfcore.models.scoring import Scorer
from cfcore.text import number, plural, shortened


def reason(scorer: Scorer, query: Queries, item: int, explained: Explanation) -> str:
    """Return in a few words why an item is on a query's list, given the terms of its score."""
    data = scorer.data
    votes = explained.votes
    if explained.fallback:
        return f"Fallback: {explained.fallback}"
    if explained.reason:
        return explained.reason
    if votes and abs(explained.score) <= 1e-6 * np.abs(votes.deviations).max():
        return "nothing speaks for or against it"
    if votes:
        return _strongest_votes(data, votes)
    if not scorer.model.is_personalized:
        return f"not personal; {plural(int(data.popularity[item]), 'user')} {'chose' if data.implicit else 'rated'} it"
    if "item" not in scorer.capabilities.vectors:
        terms = explained.start | explained.end
        return "; ".join(f"{term}: {number(value, 3)}" for term, value in terms.items()).lower()
    vectors = scorer.model.vectors("item")
    rated, ratings = query.history.row(0)
    liked = np.flatnonzero(ratings >= ratings.mean() - 1e-9)
    nearest = liked[(vectors[rated[liked]] @ vectors[item]).argmax()]
    return f"in factor space, nearest to {_rated(data, data.items.names[rated[nearest]], ratings[nearest])}"


def _rated(data: Dataset, name: str, rating: float) -> str:
    return shortened(name, 42) + ("" if data.implicit else f" ★{rating:g}")


def _strongest_votes(data: Dataset, votes: Votes) -> str:
    strongest = np.argsort(-votes.values, kind="stable")[:2]
    if votes.values[strongest[0]] > 0:
        strongest = strongest[votes.values[strongest] > 0]
    names = " and ".join(
        _rated(data, votes.axis.names[votes.positions[at]], votes.ratings[at]) for at in strongest
    )
    verb, first = "chose" if data.implicit else "rated", strongest[0]
    if votes.values[first] <= 0:
        return f"no vote is for it; the mildest come from {names}"
    if votes.weights[first] < 0 and votes.deviations[first] < 0:
        return f"because it goes against {names}"
    # Many ranking models count any rating as a vote for similar items.
    is_low = (above_middle(votes.ratings[strongest], data.scale) < 0).any()
    caveat = "; this model takes even a low rating as interest" if is_low else ""
    return (
        f"because you {verb} {names}"
        if votes.axis.kind == "item"
        else f"because users like you {verb} it: {names}"
    ) + caveat
