from dataclasses import replace

import numpy as np
import pytest

from cfcore.data.splits import Holdout
from cfcore.data.words import Words
from cfcore.evaluation.comparisons import compare
from cfcore.evaluation.metrics.registry import RECALLS
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Study
from cfcore.evaluation.verdicts import Standings
from cfcore.reporting import verdict
from tests.helpers import dataset_of, planted_table, recall_of, result_of


def findings(results, protocol, n):
    return verdict.findings(Standings(results, RECALLS[protocol], n), Words())


def results(*specs, users=300, **rules):
    study = Study(Holdout(fraction=0.2).split(dataset_of(planted_table(users)[0])), Rules(**rules))
    return [result_of(study, spec) for spec in specs]


def placed(aboves, **rules):
    """Results in which each model's cases rank below the given numbers of 50 negatives in turn."""

    def with_places(result, above):
        places = np.array([(count, 0, 50) for count in np.resize(above, len(result.study.cases))])
        return replace(result, ranks=replace(result.ranks, places=places))

    return list(map(with_places, results(*aboves, negatives=20, **rules), aboves.values()))


def test_a_clear_winner_is_named_overall_and_on_the_tail():
    popular, personal = both = results("toppop", "puresvd:factors=3")
    overall, tail, personalization = findings(both, "full", 10)
    recall = recall_of(personal, "full")[9]
    assert overall.startswith(f"PureSVD wins on all items with full recall@10 {recall:.3f},")
    lead = compare(both, RECALLS["full"], 10)[-1].lead
    assert lead.value == pytest.approx(
        recall_of(personal, "full", "tail")[9] - recall_of(popular, "full", "tail")[9]
    )
    assert "wins on the long tail" in tail
    assert tail.endswith("beats TopPop by {:.3f} (95% interval {:.3f} to {:.3f}).".format(*lead))
    assert personalization.startswith("Personalization pays")


def test_chance_is_no_win():
    overall = findings(results("random:seed=1", "random:seed=2"), "full", 10)[0]
    assert "no clear difference" in overall
    assert "wins" not in overall


def test_equal_figures_are_a_tie():
    overall = findings(placed({"movieavg": [40], "toppop": [30]}), "full", 10)[0]
    assert (
        overall == "MovieAvg and TopPop tie on all items with full recall@10 0.000. "
        "The figures come from a random holdout."
    )


def test_personalization_counts_only_clear_wins_of_personalized_models():
    aboves = {"toppop": [0, 45], "movieavg": [0, 45, 45], "ease": [45], "puresvd": [0, 45]}
    assert "does not pay" in findings(placed(aboves), "full", 10)[2]
    assert (
        "1 of 3 personalized models clearly beats"
        in findings(placed(aboves | {"rp3beta": [0]}), "full", 10)[2]
    )


def test_few_users_are_too_few_to_tell():
    both = results("toppop", "puresvd:factors=3", users=25)
    assert [sentence.startswith("Too few cases") for sentence in findings(both, "full", 10)] == [
        True,
        True,
    ]
    assert not any(each.is_clear for each in compare(both, RECALLS["full"], 10))


def test_no_cases_are_explained():
    both = results("toppop", "ease", relevant=6)
    assert "no cases" in findings(both, "sampled", 10)[0]
    assert compare(both, RECALLS["sampled"], 10) == []


def test_protocols_that_disagree_are_reported():
    """Always 15th of 51 is never a hit in full, and nearly always in a sample."""
    last = findings(placed({"toppop": [0, 45], "rp3beta": [14]}), "full", 10)[-1]
    assert "differently on all items: RP3β is ahead of TopPop against random items" in last
    assert "differently" not in " ".join(
        findings(placed({"ease": [0, 45], "puresvd": [0]}), "full", 10)
    )


def test_a_tail_of_few_users_is_no_evidence_that_protocols_disagree():
    in_tail = results("ease", head_share=0.97)[0].study.segments["tail"]
    assert 0 < in_tail.sum() < 30
    aboves = {
        "ease": np.where(in_tail, np.cumsum(in_tail) % 2 * 45, 45),
        "puresvd": np.where(in_tail, 14, 0),
    }
    assert "differently" not in " ".join(findings(placed(aboves, head_share=0.97), "full", 10))
