"""The verdict of an evaluation in words: who wins, how surely, and what the result lacks.

The page, the report, the command and Python all take their sentences from here.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cfcore.data.words import Words
from cfcore.evaluation.comparisons import Comparison
from cfcore.evaluation.intervals import MIN_USERS
from cfcore.evaluation.obstacles import Obstacle, cause_and_remedy
from cfcore.evaluation.study import Result, Study
from cfcore.evaluation.verdicts import SMALLEST_PRINTED_DIFFERENCE, Standings, Verdict
from cfcore.reporting.names import result_name
from cfcore.reporting.observations import ON_SEGMENT, SMALLEST_PRINTED, side_findings
from cfcore.text import plural

# What stands in place of the headline while models are still being tested.
UNFINISHED_HEADLINE = "The test is still running. These are the results so far."
_CERTAINTIES = {"clear": "clear win", "close": "too close to call", "tie": "a tie"}
# A headline names this many rivals, and only counts them if there are more.
_MOST_RIVALS_NAMED = 2


def headline(standings: Standings, words: Words) -> str:
    """Return the recommendation in one sentence, which names the metric and the split."""
    split = standings.study.split.name
    if standings.obstacle() is Obstacle.TOO_FEW_USERS:
        return f"There are too few {words.user}s in this test on {split} to choose a model."
    if standings.obstacle():
        return f"This test on {split} cannot tell the models apart."
    verdict = standings.verdict()
    if verdict is None:
        return _no_figure(standings)
    sentence = _recommendation(standings, verdict)
    return f"Partial result: {sentence}" if standings.is_partial else sentence


def other_tail_leader(standings: Standings) -> str:
    """Return a sentence if another model leads in the long tail than overall, and else ""."""
    overall = standings.verdict()
    in_tail = standings.verdict("tail") if "tail" in standings.segments else None
    if overall is None or in_tail is None or in_tail.leader is overall.leader:
        return ""
    if in_tail.status == "tie":
        return ""
    verb = "wins" if in_tail.status == "clear" else "is just ahead"
    return f"In the long tail, {short_name(in_tail.leader, standings)} {verb}."


def _recommendation(standings: Standings, verdict: Verdict) -> str:
    """Return a sentence that names the overall leader, and any models that may be as good."""
    split = standings.study.split.name
    leader = short_name(verdict.leader, standings)
    rivals = [short_name(result, standings) for result in verdict.not_clearly_beaten]
    criterion = f"by {standings.label} on {split}"
    if verdict.status == "untested":
        has = "has the best" if len(standings.results) > 1 else "has"
        return f"{leader} {has} {standings.label} {verdict.value:.3f} on {split}."
    if verdict.status == "tie":
        tie = f"{leader} ties with {_names_or_count(rivals[:1])} {criterion}"
        if len(rivals) > 1:
            return f"{tie}, and {_names_or_count(rivals[1:])} may be as good."
        return f"{tie}."
    if verdict.status == "close":
        return f"{leader} leads {criterion}, but {_names_or_count(rivals)} may be as good."
    if standings.is_partial:
        return f"{leader} leads {criterion}."
    return f"{leader} is the best choice here, {criterion}."


def _names_or_count(names: Sequence[str]) -> str:
    """Return one or two names as "A and B", and more of them as "3 others"."""
    if len(names) > _MOST_RIVALS_NAMED:
        return f"{len(names)} others"
    return " and ".join(names)


def short_name(result: Result, standings: Standings) -> str:
    """Return a model's name, with only the settings that tell it from others in the test."""
    return result_name(result, standings.results)


def _no_figure(standings: Standings) -> str:
    """Return the sentence for a metric that applies to none of the models."""
    return f"None of these models has a figure for {standings.label}."


def findings(standings: Standings, words: Words) -> list[str]:
    """Return the verdict on all items and on the long tail, and what else is worth knowing."""
    if not len(standings.study.cases):
        return [no_cases(standings.study, words)]
    sentences = what_is_missing(standings, words)
    overall = _who_wins(standings, "all", words)
    sentences.append(f"{overall} The figures come from {standings.study.split.name}.")
    # Any other obstacle is the same in every segment, so it is told only once.
    tail_may_differ = standings.obstacle() in (None, Obstacle.TOO_FEW_USERS)
    if "tail" in standings.segments and tail_may_differ:
        sentences.append(_who_wins(standings, "tail", words))
    return [*sentences, *against_outside_lists(standings), *side_findings(standings)]


def _who_wins(standings: Standings, segment: str, words: Words) -> str:
    """Return who wins in a segment and by how much, or why the test cannot tell."""
    place = ON_SEGMENT[segment]
    if standings.obstacle(segment) is Obstacle.TOO_FEW_USERS:
        return (
            f"Too few cases to tell who wins {place}: it takes cases from {MIN_USERS} "
            f"{words.user}s, and this split has {standings.study.user_count(segment)}. "
            "Hold out more, or bring more data."
        )
    if standings.obstacle(segment):
        return f"This test cannot tell who wins. {why_it_cannot_tell(standings, words)}"
    verdict = standings.verdict(segment)
    if verdict is None:
        return _no_figure(standings)

    leader = short_name(verdict.leader, standings)
    figure = f"{standings.label} {verdict.value:.3f}"
    if verdict.against_runner_up is None:
        best_here = ", the best here" if len(standings.results) > 1 else ""
        return f"{leader} has {figure} {place}{best_here}."
    runner_up = short_name(verdict.against_runner_up.worse, standings)
    if verdict.status == "tie":
        return f"{leader} and {runner_up} tie {place} with {figure}."
    if verdict.status == "close":
        rival = short_name(verdict.not_clearly_beaten[0], standings)
        return f"{leader} is just ahead {place} with {figure}: no clear difference from {rival}."
    margin = _margin(verdict.against_runner_up)
    return f"{leader} wins {place} with {figure}, and beats {runner_up} {margin}."


def _margin(comparison: Comparison) -> str:
    """Return the size of a lead, as in "by 0.012 (95% interval 0.004 to 0.020)"."""
    # Where lower is better, the better model's lead is negative.
    sign = 1 if comparison.lead.value >= 0 else -1
    size, *ends = (sign * figure for figure in comparison.lead)
    return f"by {size:.3f} (95% interval {min(ends):z.3f} to {max(ends):z.3f})"


class BriefVerdict(NamedTuple):
    """One segment's verdict in a few words, for a card.

    Attributes:
        place: The name of the segment.
        outcome: The leader's name, or the reason why there is no leader.
        certainty: How sure the lead is, such as "clear win". It is empty if that was not tested.
        margin: The lead over the runner-up. It is empty if there is no runner-up.
    """

    place: str
    outcome: str
    certainty: str = ""
    margin: str = ""


def in_brief(standings: Standings, segment: str, words: Words) -> BriefVerdict:
    """Return the verdict on the segment "all", "head" or "tail" in a few words."""
    places = {"all": "Overall", "head": f"Popular {words.item}s", "tail": "The long tail"}
    place = places[segment]
    if verdict := standings.verdict(segment):
        leader = short_name(verdict.leader, standings)
        certainty = _CERTAINTIES.get(verdict.status, "")
        return BriefVerdict(place, leader, certainty, _brief_margin(standings, verdict))
    if not standings.study.case_count(segment):
        return BriefVerdict(place, "No cases")
    if standings.obstacle(segment) is Obstacle.TOO_FEW_USERS:
        return BriefVerdict(place, f"Too few {words.user}s")
    return BriefVerdict(place, "Cannot tell")


def _brief_margin(standings: Standings, verdict: Verdict) -> str:
    """Return the lead over the runner-up, as in "0.020 (5%) ahead of EASE", or "" without one."""
    if verdict.against_runner_up is None:
        return ""
    lead = verdict.against_runner_up.lead.value
    runner_up = short_name(verdict.against_runner_up.worse, standings)
    runner_up_figure = verdict.value - lead
    if runner_up_figure >= SMALLEST_PRINTED:
        return f"{abs(lead):.3f} ({abs(lead) / runner_up_figure:.0%}) ahead of {runner_up}"
    return f"{abs(lead):.3f} ahead of {runner_up}"


def caveats(standings: Standings, words: Words) -> list[str]:
    """Return the sentences that qualify a headline.

    They say why the test cannot tell, which models lack a figure, and how lists that were made
    elsewhere did.
    """
    sentences = [
        why_it_cannot_tell(standings, words),
        _models_missing(standings),
        *against_outside_lists(standings),
    ]
    return [sentence for sentence in sentences if sentence]


def what_is_missing(standings: Standings, words: Words) -> list[str]:
    """Return a sentence on the models and one on the users that a partial result lacks."""
    study = standings.study
    sentences = []
    if models := _models_missing(standings):
        sentences.append(models)
    if study.is_sample:
        tested = plural(study.user_count("all"), words.user)
        sentences.append(
            f"This partial result rests on a random {tested}, "
            f"and lacks the other {study.users_without_test:,}."
        )
    return sentences


def _models_missing(standings: Standings) -> str:
    """Return a sentence that names the models and lists without a figure, or "" if all have one."""
    too_short = [
        f"{lists.spec.title} (its lists end before N = {standings.n})"
        for lists in standings.too_short
    ]
    missing = [*standings.missing, *too_short]
    return f"This partial result lacks {', '.join(missing)}." if missing else ""


def why_it_cannot_tell(standings: Standings, words: Words) -> str:
    """Return the cause and the remedy where the test cannot tell the models apart, and else ""."""
    obstacle = standings.obstacle()
    if obstacle is None:
        return ""
    return cause_and_remedy(obstacle, standings.study, standings.metric, standings.n, words)


def no_cases(study: Study, words: Words) -> str:
    """Return why a test has no held-out event to look for, and what to change."""
    has_relevant_repeats = any(
        (fold.test.values[fold.is_repeat] >= study.relevant).any() for fold in study.folds
    )
    if has_relevant_repeats and not study.repeats:
        return (
            f"There are no cases: the held-out {words.event}s only repeat earlier ones. "
            "Include repeats to test those."
        )
    return (
        f"No held-out rating reaches {study.relevant:g}, so there are no cases. Hold out more, "
        "or lower the rating that counts as relevant."
    )


def against_outside_lists(standings: Standings) -> list[str]:
    """Return sentences on whether the best model beats the recommendations of other systems.

    Such lists may come from the system in production. Without any, there are no sentences.
    """
    models = [result for result in standings.ordered if not result.is_outside]
    outside_lists = [result for result in standings.results if result.is_outside]
    sentences = []
    for lists in outside_lists:
        comparison = standings.between(models[0], lists) if models else None
        if comparison and comparison.can_tell:
            sentences.append(_head_to_head(comparison, standings))
        if count := _known_users_without_a_list(lists):
            users = plural(count, "known user")
            sentences.append(
                f"{lists.spec.title} has no list for {users}, whose cases count as misses."
            )
    if standings.cut_to:
        sentences.append(
            f"To be fair to the shortest lists, the verdict cuts all to {standings.cut_to:,} "
            "items. The curves and the recall tables show the figures without that cut."
        )
    return sentences


def _head_to_head(comparison: Comparison, standings: Standings) -> str:
    """Return a sentence on which of two results is better, by how much, and whether clearly."""
    ahead = short_name(comparison.better, standings)
    behind = short_name(comparison.worse, standings)
    if max(map(abs, comparison.lead)) < SMALLEST_PRINTED_DIFFERENCE:
        return f"{ahead} ties with {behind}."
    margin = _margin(comparison)
    if comparison.is_clear:
        return f"{ahead} clearly beats {behind}: it leads {margin}."
    sentence = f"{ahead} is not clearly better than {behind}: it leads {margin}."
    _, low, high = comparison.lead
    if low > 0 or high < 0:
        sentence += (
            " The interval excludes zero, "
            "but the lead does not survive the correction for many comparisons."
        )
    return sentence


def _known_users_without_a_list(lists: Result) -> int:
    """Count the tested users who have a history, but no list in another system's `lists`."""
    assert lists.ranks.outside is not None
    cases = lists.study.cases
    has_history = cases.activity > 0
    has_list = lists.ranks.outside.has_list[cases.users]
    return len(np.unique(cases.users[has_history & ~has_list]))
