"""What the results say, in plain sentences. A difference counts only where its interval leaves out 0."""

from collections.abc import Sequence
from itertools import combinations

from cfcore.evaluation.intervals import MIN_USERS, Estimate
from cfcore.evaluation.study import Result, Study
from cfcore.models.simple import TopPop

_PLACES = {"all": "on all items", "head": "on the short head", "tail": "on the long tail"}
_UNSEEN = 0.0005  # A smaller difference prints as 0.000.


def is_clear(lead: Estimate) -> bool:
    return lead.low > 1e-6 or lead.high < -1e-6


def can_tell(study: Study, segment: str) -> bool:
    return study.user_count(segment) >= MIN_USERS


def verdict(result: Result, other: Result, protocol: str, segment: str, n: int) -> str:
    """How `result` compares with `other`, as the end of a sentence."""
    lead = result.lead_over(other, protocol, segment, n)
    if lead is None:
        return "n/a"
    if not can_tell(result.study, segment):
        return "too few cases to tell"
    if not is_clear(lead):
        return f"no clear difference ({lead.value:+z.3f}, interval {lead.low:+z.3f} to {lead.high:+z.3f})"
    low, high = sorted((abs(lead.low), abs(lead.high)))
    return f"{'better' if lead.value > 0 else 'worse'} by {abs(lead.value):.3f}, interval {low:.3f} to {high:.3f}"


def findings(results: Sequence[Result], protocol: str, n: int) -> list[str]:
    study = results[0].study
    if not len(study.cases):
        return [
            f"No held-out rating reaches {study.relevant:g}, so there are no cases. Hold out more, "
            "or lower the rating that counts as relevant."
        ]
    sentences = [_winner(results, protocol, "all", n), _winner(results, protocol, "tail", n)]
    if can_tell(study, "all"):
        sentences += [_personalization(results, protocol, n), _reordering(results, n)]
    return [sentence for sentence in sentences if sentence]


def _recall(result: Result, protocol: str, segment: str, n: int) -> float:
    recall = result.recall(protocol, segment)
    return 0.0 if recall is None else float(recall[n - 1])


def _best_first(results: Sequence[Result], protocol: str, segment: str, n: int) -> list[Result]:
    return sorted(results, key=lambda result: -_recall(result, protocol, segment, n))


def _winner(results: Sequence[Result], protocol: str, segment: str, n: int) -> str:
    study, place = results[0].study, _PLACES[segment]
    if not can_tell(study, segment):
        return (
            f"Too few cases to tell who wins {place}: it takes cases from {MIN_USERS} users, "
            f"and this split has {study.user_count(segment)}. Hold out more, or bring more data."
        )
    best, *rest = _best_first(results, protocol, segment, n)
    figure = f"recall@{n} {_recall(best, protocol, segment, n):.3f}"
    if not rest:
        return f"{best.spec.title} has {figure} {place}."
    lead, against = (
        best.lead_over(rest[0], protocol, segment, n),
        verdict(best, rest[0], protocol, segment, n),
    )
    if lead and max(map(abs, lead)) < _UNSEEN:
        return f"{best.spec.title} and {rest[0].spec.title} tie {place} with {figure}."
    if not (lead and is_clear(lead)):
        return f"{best.spec.title} is just ahead {place} with {figure}: no clear difference from {rest[0].spec.title}."
    return f"{best.spec.title} wins {place} with {figure}. Against {rest[0].spec.title}: {against}."


def _personalization(results: Sequence[Result], protocol: str, n: int) -> str:
    popular = next((result for result in results if result.spec.method.settings is TopPop), None)
    personal = [result for result in results if result.ranks.is_personalized]
    if popular is None or not personal:
        return ""
    leads = [result.lead_over(popular, protocol, "all", n) for result in personal]
    winners = sum(1 for lead in leads if lead and lead.low > 1e-6)
    if not winners:
        return "Personalization does not pay here: no personalized model clearly beats TopPop on all items."
    if len(personal) == 1:
        return f"Personalization pays: {personal[0].spec.title} clearly beats TopPop on all items."
    verb = "beats" if winners == 1 else "beat"
    return (
        f"Personalization can pay: {winners} of {len(personal)} personalized models clearly {verb} TopPop on all items."
    )


def _reordering(results: Sequence[Result], n: int) -> str:
    if "full" not in results[0].study.protocols:
        return ""
    for segment in ("all", "tail") if can_tell(results[0].study, "tail") else ("all",):
        for better, worse in combinations(_best_first(results, "sampled", segment, n), 2):
            sampled, full = (
                _recall(better, p, segment, n) - _recall(worse, p, segment, n) for p in ("sampled", "full")
            )
            if sampled >= 0.001 and full <= -0.001:
                return (
                    f"The protocols order the models differently {_PLACES[segment]}: {better.spec.title} is ahead "
                    f"of {worse.spec.title} only when sampled."
                )
    return ""
