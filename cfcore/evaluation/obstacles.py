"""What can keep a test from telling models apart. A verdict then gives the cause, and no winner."""

from enum import Enum, auto

import numpy as np

from cfcore.data.words import Words
from cfcore.evaluation.intervals import MIN_USERS
from cfcore.evaluation.metrics.base import Metric
from cfcore.evaluation.study import Study
from cfcore.runtime.cache import cached

# From this share of new users on, a test measures little but the popular list that they all get.
_NEARLY_ALL = 0.9
# A list that covers more than this share of the possible items finds most cases by chance alone.
_MOST_OF_THE_CANDIDATES = 0.5


class Obstacle(Enum):
    """A reason why a test cannot tell models apart, however much they differ.

    Attributes:
        TOO_FEW_USERS: Too few users are tested for an interval to be trusted.
        NEW_USERS: Nearly all tested users have no history, and get the same list from any model.
        LIST_TOO_LONG: A list covers most of the items that a user could get.
    """

    TOO_FEW_USERS = auto()
    NEW_USERS = auto()
    LIST_TOO_LONG = auto()


def obstacle_to(study: Study, metric: Metric, n: int, segment: str = "all") -> Obstacle | None:
    """Return why a test cannot compare models by a metric at list length `n`, or None."""
    if study.user_count(segment) < MIN_USERS:
        return Obstacle.TOO_FEW_USERS
    if _share_of_new_users(study.without_head) >= _NEARLY_ALL:
        return Obstacle.NEW_USERS
    if metric.has_n:
        candidate_count = _typical_candidates(study.without_head, metric.protocol)
        if n > _MOST_OF_THE_CANDIDATES * candidate_count:
            return Obstacle.LIST_TOO_LONG
    return None


def cause_and_remedy(obstacle: Obstacle, study: Study, metric: Metric, n: int, words: Words) -> str:
    """Return two sentences for users: why the study cannot compare models, and what to change.

    `words` has the data's own nouns for a user and an item.
    """
    if obstacle is Obstacle.TOO_FEW_USERS:
        return (
            f"A test needs held-out items from {MIN_USERS} {words.user}s, and this split has "
            f"{study.user_count('all')}. Hold out more, or bring more data."
        )
    if obstacle is Obstacle.NEW_USERS:
        how_many = "All" if _share_of_new_users(study.without_head) == 1 else "Nearly all"
        return (
            f"{how_many} of the tested {words.user}s are new, so the "
            "models have no history to go on. A per-user holdout (user_holdout) can tell, "
            f"since it leaves every {words.user} a history."
        )
    candidates = _typical_candidates(study.without_head, metric.protocol)
    return (
        f"N = {n} is too long: such a list covers most of the {candidates:,} {words.item}s that a "
        f"typical {words.user} could get here. Choose a smaller N."
    )


@cached
def _share_of_new_users(study: Study) -> float:
    """Return the share of the tested lists that are for a user without training ratings."""
    cases = study.cases
    return float(np.mean(cases.activity[cases.first_of_list] == 0))


@cached
def _typical_candidates(study: Study, protocol: str) -> int:
    """Return the median number of items that a tested user's list is chosen from.

    That is the catalogue without the user's history, unless repeats are allowed. In the sampled
    protocol it is at most the drawn negatives and the held-out item.
    """
    candidate_count = len(study.split.data.items)
    if not study.repeats:
        history_lengths = study.cases.activity[study.cases.first_of_list]
        candidate_count -= int(np.median(history_lengths))
    if protocol == "sampled":
        return min(candidate_count, study.rules.negatives + 1)
    return candidate_count
