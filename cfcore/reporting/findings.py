"""What the results say, in plain sentences."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from cfcore.data.words import Words
from cfcore.evaluation.comparisons import Comparison, best_first
from cfcore.evaluation.intervals import MIN_USERS
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.obstacles import Obstacle, cause_and_remedy
from cfcore.evaluation.study import Result, Study
from cfcore.evaluation.verdicts import UNSEEN_DIFFERENCE, Standings
from cfcore.text import plural

_PLACES = {"all": "on all items", "head": "on the short head", "tail": "on the long tail"}


def findings(standings: Standings, words: Words) -> list[str]:
    """Return the verdict and what else is worth knowing, as sentences."""
    if not len(standings.study.cases):
        return [no_cases(standings.study, words)]
    winners = [
        winner(standings, segment, words)
        for segment in ("all", "tail")
        if segment in standings.segments
    ]
    winners[0] += f" The figures come from {standings.study.split.name}."
    if standings.obstacle() not in (None, Obstacle.TOO_FEW_USERS):
        del winners[1:]  # The cause is the same in every segment.
    return [
        *what_is_missing(standings, words),
        *winners,
        *against_outside_lists(standings),
        *side_findings(standings),
    ]


def what_is_missing(standings: Standings, words: Words) -> list[str]:
    """Return a sentence on the models and one on the users that a partial result lacks."""
    study = standings.study
    sentences = [models_missing(standings)]
    if study.is_sample:
        sentences.append(
            f"This partial result rests on a random {plural(study.user_count('all'), words.user)}, "
            f"and lacks the other {study.users_without_test:,}."
        )
    return [sentence for sentence in sentences if sentence]


def models_missing(standings: Standings) -> str:
    """Return a sentence that names the models and the lists without a figure, or "" if there are none."""
    too_short = [
        f"{lists.spec.title} (its lists end before N = {standings.n})"
        for lists in standings.too_short
    ]
    missing = [*standings.missing, *too_short]
    return f"This partial result lacks {', '.join(missing)}." if missing else ""


def why_it_cannot_tell(standings: Standings, words: Words) -> str:
    """Return the cause and the remedy where the test cannot tell the models apart, and else ""."""
    obstacle = standings.obstacle()
    return (
        cause_and_remedy(obstacle, standings.study, standings.metric, standings.n, words)
        if obstacle
        else ""
    )


def side_findings(standings: Standings) -> list[str]:
    """What is worth knowing besides who wins."""
    if standings.obstacle():
        return []
    return list(filter(None, [_personalization(standings), _reordering(standings)]))


def no_cases(study: Study, words: Words) -> str:
    if not study.repeats and any(
        (fold.test.values[fold.is_repeat] >= study.relevant).any() for fold in study.folds
    ):
        return f"There are no cases: the held-out {words.event}s only repeat earlier ones. Include repeats to test those."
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
    if standings.obstacle(segment) is Obstacle.TOO_FEW_USERS:
        return (
            f"Too few cases to tell who wins {place}: it takes cases from {MIN_USERS} {words.user}s, "
            f"and this split has {standings.study.user_count(segment)}. Hold out more, or bring more data."
        )
    if standings.obstacle(segment):
        return f"This test cannot tell who wins. {why_it_cannot_tell(standings, words)}"
    if verdict is None:
        return f"None of these models has a figure for {standings.label}."
    name, figure = verdict.leader.spec.title, f"{standings.label} {verdict.value:.3f}"
    if verdict.closest is None:
        best_here = ", the best here" if len(standings.results) > 1 else ""
        return f"{name} has {figure} {place}{best_here}."
    second = verdict.closest.worse.spec.title
    if verdict.status == "tie":
        return f"{name} and {second} tie {place} with {figure}."
    if verdict.status == "close":
        return f"{name} is just ahead {place} with {figure}: no clear difference from {verdict.close[0].spec.title}."
    return f"{name} wins {place} with {figure}, and beats {second} {margin(verdict.closest)}."


def against_outside_lists(standings: Standings) -> list[str]:
    """Say whether the best model here beats what was made elsewhere, such as the system in production."""
    models = [result for result in standings.ordered if not result.is_outside]
    sentences = []
    for lists in (result for result in standings.results if result.is_outside):
        compared = standings.between(models[0], lists) if models else None
        if compared and compared.can_tell:
            sentences.append(_head_to_head(compared))
        sentences += _known_users_without_a_list(lists)
    if standings.cut_to:
        sentences.append(
            f"To be fair to the shortest lists, the verdict cuts all to {standings.cut_to:,} items. "
            "The curves and the recall tables show the figures without that cut."
        )
    return sentences


def _head_to_head(compared: Comparison) -> str:
    ahead = compared.better.spec.title
    behind = compared.worse.spec.title
    if max(map(abs, compared.lead)) < UNSEEN_DIFFERENCE:
        return f"{ahead} ties with {behind}."
    verb = "clearly beats" if compared.is_clear else "is not clearly better than"
    return f"{ahead} {verb} {behind}: it leads {margin(compared)}."


def _known_users_without_a_list(lists: Result) -> list[str]:
    """Return a sentence on the tested users who have a history but no list, if there are any."""
    assert lists.ranks.outside is not None
    cases = lists.study.cases
    is_missed = (cases.activity > 0) & ~lists.ranks.outside.has_list[cases.users]
    count = len(np.unique(cases.users[is_missed]))
    if not count:
        return []
    return [
        f"{lists.spec.title} has no list for {plural(count, 'known user')}, whose cases count as misses."
    ]


def _personalization(standings: Standings) -> str:
    """Say whether personalized models clearly beat the best model that is not personalized."""
    models = [result for result in standings.ordered if not result.is_outside]
    # Beating chance would not show that personalization pays.
    unpersonalized = (result for result in models if not result.ranks.is_personalized)
    baseline = next(
        (result for result in unpersonalized if result.spec.method.name != "random"), None
    )
    personal = [result for result in models if result.ranks.is_personalized]
    compared = [standings.between(result, baseline) for result in personal if baseline]
    if baseline is None or not any(compared) or not standings.metric.by_segment:
        return ""
    winners = sum(each.worse is baseline and each.is_clear for each in compared if each)
    beaten = f"{baseline.spec.title} on all items"
    if not winners:
        return f"Personalization does not pay here: no personalized model clearly beats {beaten}."
    if len(personal) == 1:
        return f"Personalization pays: {personal[0].spec.title} clearly beats {beaten}."
    verb = "beats" if winners == 1 else "beat"
    return f"Personalization can pay: {winners} of {len(personal)} personalized models clearly {verb} {beaten}."


def _reordering(standings: Standings) -> str:
    segments = [each for each in ("all", "tail") if not standings.obstacle(each)]
    for segment in (
        segments if standings.metric in RECALLS.values() and not standings.cut_to else []
    ):
        ordered = best_first(standings.results, RECALLS["sampled"], segment, standings.n)
        for (better, ahead), (worse, behind) in combinations(ordered, 2):
            in_full = [
                RECALLS["full"].value(each, segment, standings.n) or 0 for each in (better, worse)
            ]
            if ahead - behind >= 0.001 and in_full[0] - in_full[1] <= -0.001:
                return (
                    f"The protocols order the models differently {_PLACES[segment]}: {better.spec.title} is ahead "
                    f"of {worse.spec.title} only when sampled."
                )
    return ""


def error_lesson(results: Sequence[Result], protocol: str, n: int) -> str:
    """Whether the best rating predictor is also the best recommender, where both can be named."""
    errors, recalls = (
        best_first(results, metric, "all", n) for metric in (METRICS["rmse"], RECALLS[protocol])
    )
    if not errors or not recalls:
        return ""
    (predictor, rmse), (recommender, highest) = errors[0], recalls[0]
    start = f"{predictor.spec.title} predicts ratings best (RMSE {rmse:.3f})"
    own = RECALLS[protocol].value(predictor, "all", n)
    if own == highest:
        return f"{start}, and here no model has a higher recall@{n}."
    return f"{start}, yet its recall@{n} is {own:.3f}, against {highest:.3f} for {recommender.spec.title}."
