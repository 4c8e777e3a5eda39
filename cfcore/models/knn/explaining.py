"""One kNN score, taken apart into the votes of the neighbors."""

import numpy as np

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.models.explanation import Explanation, Votes
from cfcore.models.knn.centering import WITH_OFFSET
from cfcore.models.knn.voting import VoteSettings
from cfcore.runtime.arrays import Floats, Ints, Rows
from cfcore.text import number


def explain_vote(
    data: Dataset,
    kind: Kind,
    center: str,
    rule: VoteSettings,
    *,
    nearest: tuple[Ints, Floats],
    ratings: Rows,
    deviations: Floats,
    offset: float,
    unit: float,
) -> Explanation:
    """Return how one score comes about from an offset and each voting neighbor's part.

    Args:
        data: The training data.
        kind: Whether the neighbors are users or items.
        center: The name of what was taken off the ratings.
        rule: Who may vote, and how the votes are combined.
        nearest: The positions and the weights of the neighbors, best first.
        ratings: One row with the ratings that could vote: the item's if the neighbors are users,
            and else the user's.
        deviations: Those ratings, centered.
        offset: What the vote is added to.
        unit: What the vote is multiplied by.
    """
    neighbors, weights = nearest
    voters = np.flatnonzero(np.isin(neighbors, ratings.columns))[: rule.k]
    fallback = None
    if len(voters) < rule.min_voters:
        fallback = _why_no_vote(kind, len(neighbors), len(voters), rule.min_voters)
        voters = voters[:0]
        offset = offset + rule.fallback
    entries = np.searchsorted(ratings.columns, neighbors[voters])
    vote_weights = np.sign(weights[voters]) if rule.equal else weights[voters]
    products = vote_weights * deviations[entries]
    divisor = np.abs(vote_weights).sum() if rule.divided else 1
    votes = Votes(
        data.axis(kind),
        neighbors[voters],
        ratings.values[entries],
        weights[voters],
        deviations[entries],
        unit * products / (divisor or 1),
    )

    formula = _formula(kind, center, rule)
    start = {_offset_label(kind, center): offset}
    has_offset = center in WITH_OFFSET
    if fallback:
        if not has_offset and not rule.divided:
            start = {"No votes": 0.0}
        return Explanation(formula, start, votes, fallback=fallback)

    total = number(products.sum())
    vote = rf"\frac{{{total}}}{{{number(divisor)}}}" if rule.divided else f"({total})"
    if center == "zscore":
        vote = rf"{number(unit)} \cdot {vote}"
    if has_offset:
        return Explanation(formula, start, votes, worked=f"{number(offset)} + {vote}")
    # A plain sum has nothing to work out.
    return Explanation(formula, {}, votes, worked=vote if rule.divided else "")


def _offset_label(kind: Kind, center: str) -> str:
    """Return the name of the value that a score starts from, or falls back to without votes."""
    if center == "none":
        return "Global mean"
    if center == "baseline":
        return "Baseline"
    return f"{kind.title()}'s mean"


def _why_no_vote(kind: Kind, neighbor_count: int, voter_count: int, min_voters: int) -> str:
    """Return a sentence that says why a score has fewer voters than it needs."""
    if voter_count:
        return f"Only {voter_count} of the required {min_voters} neighbors could vote."
    if not neighbor_count:
        return f"This {kind} has no neighbors."
    if kind == "user":
        return "No neighbor rated this item."
    return "The user rated none of this item's neighbors."


def _formula(kind: Kind, center: str, rule: VoteSettings) -> str:
    """Return the LaTeX for the score of user u and item i, whose neighbors are called v and j."""
    own = "u" if kind == "user" else "i"
    neighbor = "v" if kind == "user" else "j"
    rated_pair = "vi" if kind == "user" else "uj"
    rating = f"r_{{{rated_pair}}}"
    prefix, deviation = {
        "none": ("", rating),
        "middle": ("", f"({rating} - m)"),
        "mean": (rf"\bar r_{own} + ", rf"({rating} - \bar r_{neighbor})"),
        "zscore": (
            rf"\bar r_{own} + \sigma_{own}",
            rf"({rating} - \bar r_{neighbor}) / \sigma_{neighbor}",
        ),
        "baseline": ("b_{ui} + ", f"({rating} - b_{{{rated_pair}}})"),
    }[center]
    weight = f"w_{{{own}{neighbor}}}"
    vote_weight = rf"\operatorname{{sign}}({weight})" if rule.equal else weight
    total = rf"\sum_{neighbor} {vote_weight}\,{deviation}"
    if not rule.divided:
        return prefix + total
    divisor = r"\text{voters}" if rule.equal else rf"\sum_{neighbor} |{weight}|"
    return prefix + rf"\frac{{{total}}}{{{divisor}}}"
