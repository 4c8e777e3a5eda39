"""Sentences on what an evaluation shows besides who wins, and on how to read it."""

from collections.abc import Sequence
from itertools import combinations

from cfcore.evaluation.comparisons import best_first
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.study import Result
from cfcore.evaluation.verdicts import Standings
from cfcore.reporting.names import result_name
from cfcore.text import capitalized
from cfcore.workflows.evaluate import Evaluation
from cfcore.workflows.setup import Setup

ON_SEGMENT = {"all": "on all items", "head": "on the short head", "tail": "on the long tail"}
# Figures are printed with three decimals.
SMALLEST_PRINTED = 0.001

NO_PREDICTORS = "None of these models predicts ratings."
THE_TWO_PRECISIONS = (
    "Case precision is recall / N, as in the study. "
    "List precision is the share of a list that is hits."
)
HOW_TO_READ_DIFFERENCES = (
    "Each dot is a difference, with its 95% interval. A filled dot is a clear one: its p-value "
    "stays below 0.05 (0.001 on a sample) after Holm's correction over every two models in every "
    "segment."
)


def side_findings(standings: Standings) -> list[str]:
    """Return sentences on whether personalization pays, and on whether the protocols disagree.

    A test that cannot tell the models apart gives none.
    """
    if standings.obstacle():
        return []
    sentences = [_whether_personalization_pays(standings), _where_protocols_disagree(standings)]
    return [sentence for sentence in sentences if sentence]


def _whether_personalization_pays(standings: Standings) -> str:
    """Say whether personalized models clearly beat the best unpersonalized one.

    Return "" where the line-up or the metric allows no such comparison.
    """
    models = [result for result in standings.ordered if not result.is_outside]
    personalized = [result for result in models if result.ranks.is_personalized]
    # Beating chance would not show that personalization pays.
    baselines = [
        result
        for result in models
        if not result.ranks.is_personalized and result.spec.method.name != "random"
    ]
    if not baselines or not standings.metric.by_segment:
        return ""
    baseline = baselines[0]
    comparisons = [standings.between(result, baseline) for result in personalized]
    paired = [comparison for comparison in comparisons if comparison]
    if not paired:
        return ""

    wins = sum(comparison.worse is baseline and comparison.is_clear for comparison in paired)
    beaten = f"{result_name(baseline, models)} on all items"
    if not wins:
        return f"Personalization does not pay here: no personalized model clearly beats {beaten}."
    if len(personalized) == 1:
        winner = result_name(personalized[0], models)
        return f"Personalization pays: {winner} clearly beats {beaten}."
    verb = "beats" if wins == 1 else "beat"
    return (
        f"Personalization can pay: {wins} of {len(personalized)} personalized models "
        f"clearly {verb} {beaten}."
    )


def _where_protocols_disagree(standings: Standings) -> str:
    """Name the first two models that sampled and full recall order differently, or return ""."""
    if standings.metric not in RECALLS.values() or standings.cut_to:
        return ""
    for segment in ("all", "tail"):
        if standings.obstacle(segment):
            continue
        if pair := _reversed_pair(standings.results, segment, standings.n):
            better, worse = (result_name(result, standings.results) for result in pair)
            return (
                f"The protocols order the models differently {ON_SEGMENT[segment]}: "
                f"{better} is ahead of {worse} against random items, but not against all."
            )
    return ""


def _reversed_pair(results: Sequence[Result], segment: str, n: int) -> tuple[Result, Result] | None:
    """Return two results of which the first leads in sampled recall but trails in full recall."""
    by_sampled_recall = best_first(results, RECALLS["sampled"], segment, n)
    for (better, better_sampled), (worse, worse_sampled) in combinations(by_sampled_recall, 2):
        better_full = RECALLS["full"].value(better, segment, n) or 0
        worse_full = RECALLS["full"].value(worse, segment, n) or 0
        leads_when_sampled = better_sampled - worse_sampled >= SMALLEST_PRINTED
        trails_in_full = worse_full - better_full >= SMALLEST_PRINTED
        if leads_when_sampled and trails_in_full:
            return better, worse
    return None


def error_lesson(results: Sequence[Result], protocol: str, n: int) -> str:
    """Say whether the model with the lowest RMSE also has the highest recall at `n`.

    Return "" if no model has an RMSE, or none a recall.
    """
    by_error = best_first(results, METRICS["rmse"], "all", n)
    by_recall = best_first(results, RECALLS[protocol], "all", n)
    if not by_error or not by_recall:
        return ""
    predictor, rmse = by_error[0]
    recommender, best_recall = by_recall[0]
    predictor_recall = RECALLS[protocol].value(predictor, "all", n)
    opening = f"{result_name(predictor, results)} predicts ratings best (RMSE {rmse:.3f})"
    if predictor_recall == best_recall:
        return f"{opening}, and here no model has a higher recall@{n}."
    return (
        f"{opening}, yet its recall@{n} is {predictor_recall:.3f}, "
        f"against {best_recall:.3f} for {result_name(recommender, results)}."
    )


def no_paired_comparison(standings: Standings) -> str:
    """Return the sentence for a metric by which the models' differences cannot be tested."""
    return f"{capitalized(standings.label)} gives no paired comparison of these models."


def about_the_test(evaluation: Evaluation) -> str:
    """Return a paragraph on the split, on any sample of users, and on how the models ran."""
    sentences = [evaluation.setup.description]
    if evaluation.study.is_sample:
        sentences.append("Coverage and Gini depend on the size of the sample.")
    return " ".join([*sentences, *evaluation.notes])


def uncounted_repeats(setup: Setup) -> str:
    """Say how many held-out items go untested since their user had them before, or return ""."""
    if not setup.uncounted_repeats:
        return ""
    words = setup.loaded.words
    return (
        f"{setup.uncounted_repeats:,} more are {words.item}s that the {words.user} had before, "
        "and do not count."
    )


def limits_of_the_test(setup: Setup, protocol: str) -> list[str]:
    """Return sentences on what an offline test with this set-up and protocol cannot tell."""
    words = setup.loaded.words
    limits = [
        f"It measures whether a list holds what {words.user}s went on to choose anyway, not "
        "whether showing the list changes what they choose. Confirm the winner in a live test."
    ]
    if not setup.study.split.cut:
        limits.append(
            f"The models may have learned from {words.event}s made after the tested ones, "
            "which flatters all."
        )
    if protocol == "sampled":
        limits.append(
            f"Each {words.item} was ranked against a sample of others. "
            "Against all of them, figures are lower."
        )
    if repeats := setup.uncounted_repeats:
        limits.append(
            f"Only {words.item}s that were new to the {words.user} count. "
            f"{repeats:,} repeats were left out."
        )
    limits.append("Models that were not tuned may do better once they are.")
    return limits
