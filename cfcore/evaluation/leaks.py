"""Signs that lists made elsewhere were not made from this split's training data."""

import numpy as np

from cfcore.data.time_splits import time_span_of_each_user
from cfcore.evaluation.intervals import MIN_USERS
from cfcore.evaluation.metrics.base import Mean
from cfcore.evaluation.metrics.registry import METRICS
from cfcore.evaluation.ranks import ListFacts
from cfcore.evaluation.study import Result
from cfcore.models.registry import MODELS
from cfcore.runtime.cache import cached
from cfcore.text import plural

# The quick models that lists are held against, where they suit the test. TopPop comes first.
_BASELINES = "toppop", "nncosngbr_raw", "puresvd", "trending", "buy_again"
# Lists with this many times the best baseline's nDCG are suspect. The best tuned models lead that
# baseline by up to about a third.
_HIGHEST_PLAUSIBLE_RATIO = 1.7
# Lists below this share of the best baseline's nDCG are suspect too. Those from another random
# split hide four fifths or more of the held-out items as history.
_LOWEST_PLAUSIBLE_RATIO = 0.25
# A smaller difference in nDCG could be chance.
_SMALLEST_GAP = 0.02
_COMPARED_LENGTH = 10  # The N of the nDCG, unless the lists or the test are shorter.


@cached
def leak_warning(lists: Result) -> str | None:
    """Return a warning if lists made elsewhere look as if they came from another split.

    `lists` is the test result of recommendation lists that another system wrote to a file.
    """
    facts = lists.ranks.outside
    assert facts is not None
    checked = [_sign_in_hits(lists, facts), _sign_in_items(facts), _sign_in_users(lists, facts)]
    signs = [sign for sign in checked if sign]
    if not signs:
        return None
    return (
        f"The lists of {lists.spec.title} look as if they came from another split. "
        f"{' '.join(signs)} Make them again from this split's training file alone."
    )


def _sign_in_hits(lists: Result, facts: ListFacts) -> str | None:
    """Return a warning if imported lists have far more hits than the baselines, or hardly any."""
    study = lists.study
    has_list = facts.has_list[study.cases.users]
    if len(np.unique(study.cases.users[has_list])) < MIN_USERS:
        return None
    n = min(_COMPARED_LENGTH, study.rules.max_n, facts.length)
    ndcg = METRICS["ndcg"]
    assert isinstance(ndcg, Mean)

    def ndcg_of(result: Result) -> float:
        """Return a result's nDCG at n, over the users who have a list."""
        return float(np.mean(ndcg.by_run(result, has_list), axis=0)[n - 1])

    outcomes = [study.attempt(MODELS.parse(name, study.split.data.implicit)) for name in _BASELINES]
    baselines = [ndcg_of(outcome) for outcome in outcomes if isinstance(outcome, Result)]
    own = ndcg_of(lists)
    best = max(baselines)
    figures = f"their nDCG@{n} is {own:.3f}, against {best:.3f} for the best of our quick models."
    if own > _HIGHEST_PLAUSIBLE_RATIO * best + _SMALLEST_GAP:
        return f"They are so good that they have probably seen the test: {figures}"
    is_below_toppop = own == 0 or own < baselines[0]
    if own < _LOWEST_PLAUSIBLE_RATIO * best and best - own > _SMALLEST_GAP and is_below_toppop:
        return (
            "They hold hardly any held-out items, as if those had been hidden as history: "
            f"{figures}"
        )
    return None


def _sign_in_items(facts: ListFacts) -> str | None:
    """Return a warning if imported recommendation lists hold items with no training event."""
    if not facts.untrained_items:
        return None
    return f"They hold {plural(facts.untrained_items, 'item')} with no training event."


def _sign_in_users(lists: Result, facts: ListFacts) -> str | None:
    """Return a sentence if just the newest training users lack a list, as after an earlier cut."""
    split = lists.study.split
    if not split.cut:
        return None
    train = split.fold().train
    is_known = train.by_user.lengths > 0
    first_times = time_span_of_each_user(train)[0]
    listed = first_times[is_known & facts.has_list]
    unlisted = first_times[is_known & ~facts.has_list]
    if len(listed) < MIN_USERS or not len(unlisted) or unlisted.min() <= listed.max():
        return None
    users = plural(len(unlisted), "user")
    return f"They lack just the newest {users} of the training data, as after an earlier cut."
