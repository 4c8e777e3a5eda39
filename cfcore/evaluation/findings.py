"""What the results say, in plain sentences."""

from collections.abc import Sequence
from itertools import combinations

from cfcore.evaluation.comparisons import Comparison, compare
from cfcore.evaluation.intervals import MIN_USERS
from cfcore.evaluation.metrics.base import Metric
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.study import Result, Study

_PLACES = {"all": "on all items", "head": "on the short head", "tail": "on the long tail"}
_UNSEEN = 0.0005  # A smaller difference prints as 0.000.


def can_tell(study: Study, segment: str) -> bool:
    return study.user_count(segment) >= MIN_USERS


def best_first(results: Sequence[Result], metric: Metric, segment: str, n: int) -> list[tuple[Result, float]]:
    """The results that have a figure, with it."""
    measured = [(result, value) for result in results if (value := metric.value(result, segment, n)) is not None]
    return sorted(measured, key=lambda pair: -metric.sign * pair[1])


def findings(results: Sequence[Result], protocol: str, n: int) -> list[str]:
    study, metric = results[0].study, RECALLS[protocol]
    if not len(study.cases):
        return [
            f"No held-out rating reaches {study.selection.relevant:g}, so there are no cases. Hold out more, "
            "or lower the rating that counts as relevant."
        ]
    compared = compare(results, metric, n)
    sentences = [_winner(results, compared, metric, segment, n) for segment in ("all", "tail")]
    if can_tell(study, "all"):
        sentences += [_personalization(results, compared), _reordering(results, n)]
    return [sentence for sentence in sentences if sentence]


def _winner(results: Sequence[Result], compared: list[Comparison], metric: Metric, segment: str, n: int) -> str:
    study, place = results[0].study, _PLACES[segment]
    if not can_tell(study, segment):
        return (
            f"Too few cases to tell who wins {place}: it takes cases from {MIN_USERS} users, "
            f"and this split has {study.user_count(segment)}. Hold out more, or bring more data."
        )
    best, value = best_first(results, metric, segment, n)[0]
    name, figure = best.spec.title, f"recall@{n} {value:.3f}"
    if not (closest := next((each for each in compared if each.segment == segment), None)):
        return f"{name} has {figure} {place}."
    if max(map(abs, closest.lead)) < _UNSEEN:
        return f"{name} and {closest.worse.spec.title} tie {place} with {figure}."
    if not closest.is_clear:
        return f"{name} is just ahead {place} with {figure}: no clear difference from {closest.worse.spec.title}."
    lead = "better by {:.3f}, interval {:.3f} to {:.3f}".format(*closest.lead)
    return f"{name} wins {place} with {figure}. Against {closest.worse.spec.title}: {lead}."


def _personalization(results: Sequence[Result], compared: list[Comparison]) -> str:
    popular = next((result for result in results if result.spec.method.name == "toppop"), None)
    personal = [result for result in results if result.ranks.is_personalized]
    if popular is None or not personal:
        return ""
    wins = [each for each in compared if each.segment == "all" and each.worse is popular and each.is_clear]
    winners = sum(each.better.ranks.is_personalized for each in wins)
    if not winners:
        return "Personalization does not pay here: no personalized model clearly beats TopPop on all items."
    if len(personal) == 1:
        return f"Personalization pays: {personal[0].spec.title} clearly beats TopPop on all items."
    verb = "beats" if winners == 1 else "beat"
    return (
        f"Personalization can pay: {winners} of {len(personal)} personalized models clearly {verb} TopPop on all items."
    )


def _reordering(results: Sequence[Result], n: int) -> str:
    for segment in filter(lambda segment: can_tell(results[0].study, segment), ("all", "tail")):
        for (better, ahead), (worse, behind) in combinations(best_first(results, RECALLS["sampled"], segment, n), 2):
            in_full = [RECALLS["full"].value(each, segment, n) or 0 for each in (better, worse)]
            if ahead - behind >= 0.001 and in_full[0] - in_full[1] <= -0.001:
                return (
                    f"The protocols order the models differently {_PLACES[segment]}: {better.spec.title} is ahead "
                    f"of {worse.spec.title} only when sampled."
                )
    return ""


def error_lesson(results: Sequence[Result], protocol: str, n: int) -> str:
    """Whether the best rating predictor is also the best recommender, where both can be named."""
    errors, recalls = (best_first(results, metric, "all", n) for metric in (METRICS["rmse"], RECALLS[protocol]))
    if not errors or not recalls:
        return ""
    (predictor, rmse), (recommender, highest) = errors[0], recalls[0]
    start, own = (
        f"{predictor.spec.title} predicts ratings best (RMSE {rmse:.3f})",
        RECALLS[protocol].value(predictor, "all", n),
    )
    if own == highest:
        return f"{start}, and here no model has a higher recall@{n}."
    return f"{start}, yet its recall@{n} is {own:.3f}, against {highest:.3f} for {recommender.spec.title}."
