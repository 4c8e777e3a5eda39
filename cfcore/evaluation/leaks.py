"""Signs that lists made elsewhere were not made from the training data alone."""

from cfcore.evaluation.intervals import MIN_USERS
from cfcore.evaluation.metrics.registry import METRICS
from cfcore.evaluation.study import Result
from cfcore.models.registry import MODELS

_YARDSTICKS = "toppop", "nncosngbr_raw", "puresvd", "trending", "buy_again"
# The best tuned models lead the best of these by up to about a third.
_TOO_GOOD, _SMALLEST_GAP = 1.7, 0.02


def leak_warning(lists: Result) -> str | None:
    study, ndcg = lists.study, METRICS["ndcg"]
    if study.user_count("all") < MIN_USERS:
        return None
    n, data = min(10, study.rules.max_n, lists.ranks.length or 10), study.split.data
    outcomes = [study.attempt(MODELS.parse(name, data.implicit)) for name in _YARDSTICKS]
    own, *others = (ndcg.value(each, "all", n) or 0 for each in (lists, *outcomes) if isinstance(each, Result))
    figures = f"Their nDCG@{n} is {own:.3f}, against {max(others):.3f} for the best of our quick models."
    remedy = "Make them again from the split's training file alone."
    if own > _TOO_GOOD * max(others) + _SMALLEST_GAP:
        return f"The lists of {lists.spec.title} are so good that they have probably seen the test. {figures} {remedy}"
    if own == 0 and max(others) > _SMALLEST_GAP:
        return (
            f"The lists of {lists.spec.title} have no hit at all, as if the test data had been hidden from them "
            f"as known history. {figures} {remedy}"
        )
    return None
