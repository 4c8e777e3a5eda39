"""What the results say, in plain sentences."""

from collections.abc import Sequence
from itertools import combinations

from cfcore.data.words import Words
from cfcore.evaluation.comparisons import Comparison, best_first
from cfcore.evaluation.intervals import MIN_USERS
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.study import Result, Study
from cfcore.evaluation.verdicts import Standings, can_tell

_PLACES = {"all": "on all items", "head": "on the short head", "tail": "on the long tail"}


def findings(standings: Standings, words: Words) -> list[str]:
    if not len(standings.study.cases):
        return [no_cases(standings.study, words)]
    winners = [winner(standings, segment, words) for segment in ("all", "tail") if segment in standings.segments]
    return [*winners, *against_outside_lists(standings), *side_findings(standings)]


def side_findings(standings: Standings) -> list[str]:
    """What is worth knowing besides who wins."""
    if not can_tell(standings.study, "all"):
        return []
    return list(filter(None, [_personalization(standings), _reordering(standings)]))


def no_cases(study: Study, words: Words) -> str:
    if not study.repeats and any((fold.test.values[fold.is_repeat] >= study.relevant).any() for fold in study.folds):
        return (
            f"There are no cases: the held-out {words.event}s only repeat earlier ones. Include repeats to test those."
        )
    return (
        f"No held-out rating reaches {study.relevant:g}, so there are no cases. Hold out more, "
        "or lower the rating that counts as relevant."
    )


def margin(compared: Comparison) -> str:
    """The size of a lead, with its interval."""
    value, *ends = (each * (1 if compared.lead.value >= 0 else -1) for each in compared.lead)
    return f"by {value:.3f} (95% interval {min(ends):z.3f} to {max(ends):z.3f})"


def winner(standings: Standings, segment: str, words: Words) -> str:
    verdict, place = standings.verdict(segment), _PLACES[segment]
    if not can_tell(standings.study, segment):
        return (
            f"Too few cases to tell who wins {place}: it takes cases from {MIN_USERS} {words.user}s, "
            f"and this split has {standings.study.user_count(segment)}. Hold out more, or bring more data."
        )
    if verdict is None:
        return f"None of these models has a figure for {standings.label}."
    name, figure = verdict.leader.spec.title, f"{standings.label} {verdict.value:.3f}"
    if verdict.closest is None:
        return f"{name} has {figure} {place}{', the best here' * (len(standings.results) > 1)}."
    if verdict.status == "tie":
        return f"{name} and {verdict.closest.worse.spec.title} tie {place} with {figure}."
    if verdict.status == "close":
        return f"{name} is just ahead {place} with {figure}: no clear difference from {verdict.close[0].spec.title}."
    return f"{name} wins {place} with {figure}, and beats {verdict.closest.worse.spec.title} {margin(verdict.closest)}."


def against_outside_lists(standings: Standings) -> list[str]:
    """Whether the best model here beats what was made elsewhere, such as the system in production."""
    best, sentences = next((result for result in standings.ordered if not result.is_outside), None), []
    for lists in (result for result in standings.results if result.is_outside):
        if best and can_tell(standings.study, "all") and (compared := standings.between(best, lists)):
            ahead, behind = compared.better.spec.title, compared.worse.spec.title
            verb = "clearly beats" if compared.is_clear else "is not clearly better than"
            sentences.append(f"{ahead} {verb} {behind}: it leads {margin(compared)}.")
    return sentences


def _personalization(standings: Standings) -> str:
    popular = next((result for result in standings.results if result.spec.method.name == "toppop"), None)
    personal = [result for result in standings.results if result.ranks.is_personalized]
    compared = [found for result in personal if popular and (found := standings.between(result, popular))]
    if not compared or not standings.metric.by_segment:
        return ""
    winners = sum(each.worse is popular and each.is_clear for each in compared)
    if not winners:
        return "Personalization does not pay here: no personalized model clearly beats TopPop on all items."
    if len(personal) == 1:
        return f"Personalization pays: {personal[0].spec.title} clearly beats TopPop on all items."
    verb = "beats" if winners == 1 else "beat"
    return (
        f"Personalization can pay: {winners} of {len(personal)} personalized models clearly {verb} TopPop on all items."
    )


def _reordering(standings: Standings) -> str:
    segments = [each for each in ("all", "tail") if can_tell(standings.study, each)]
    for segment in segments if standings.metric in RECALLS.values() else []:
        ordered = best_first(standings.results, RECALLS["sampled"], segment, standings.n)
        for (better, ahead), (worse, behind) in combinations(ordered, 2):
            in_full = [RECALLS["full"].value(each, segment, standings.n) or 0 for each in (better, worse)]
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
    start = f"{predictor.spec.title} predicts ratings best (RMSE {rmse:.3f})"
    own = RECALLS[protocol].value(predictor, "all", n)
    if own == highest:
        return f"{start}, and here no model has a higher recall@{n}."
    return f"{start}, yet its recall@{n} is {own:.3f}, against {highest:.3f} for {recommender.spec.title}."
