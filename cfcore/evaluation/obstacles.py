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


class Obstacle(Enum):
    TOO_FEW_USERS = auto()
    NEW_USERS = auto()
    LIST_TOO_LONG = auto()


def obstacle_to(study: Study, metric: Metric, n: int, segment: str = "all") -> Obstacle | None:
    """Return why the study cannot compare models by this metric, or None if it can."""
    if study.user_count(segment) < MIN_USERS:
        return Obstacle.TOO_FEW_USERS
    if _share_of_new_users(study.without_head) >= _NEARLY_ALL:
        return Obstacle.NEW_USERS
    if metric.has_n and 2 * n > _typical_candidates(study.without_head, metric.protocol):
        return Obstacle.LIST_TOO_LONG
    return None


def cause_and_remedy(obstacle: Obstacle, study: Study, metric: Metric, n: int, words: Words) -> str:
    """Return an obstacle to the whole study in two sentences: what it is, and what to change."""
    if obstacle is Obstacle.TOO_FEW_USERS:
        return (
            f"It takes cases from {MIN_USERS} {words.user}s, and this split has "
            f"{study.user_count('all')}. Hold out more, or bring more data."
        )
    if obstacle is Obstacle.NEW_USERS:
        return (
            f"{_share_of_new_users(study.without_head):.0%} of the tested {words.user}s are new, so the "
            f"models have no history to go on. A per-user holdout (user_holdout) can tell, since it "
            f"leaves every {words.user} a history."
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
    """Return the median number of items that a tested user's list is chosen from."""
    cases = study.cases
    hidden = 0 if study.repeats else int(np.median(cases.activity[cases.first_of_list]))
    candidates = len(study.split.data.items) - hidden
    return min(candidates, study.rules.negatives + 1) if protocol == "sampled" else candidates
