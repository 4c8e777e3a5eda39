from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.stats import hypergeom

from cfcore.evaluation.hits import hit_chances
from tests import oracles


def test_the_oracle_equals_trying_every_order_and_every_draw():
    scores = [3, 3, 2, 2, 1, 2]  # The case comes last.
    ranks = [
        1 + sum((scores[rival], order[rival]) > (scores[5], order[5]) for rival in draw)
        for order in permutations(range(6))
        for draw in combinations(range(5), 3)
    ]
    for n in range(1, 6):
        assert oracles.hit_chance(2, 2, 5, 3, n) == pytest.approx(np.mean(np.array(ranks) <= n))


@pytest.mark.parametrize("negatives", [1, 2, 5, 9, 1000])
def test_every_small_case_matches_the_oracle(negatives):
    places = [(g, t, m) for m in range(11) for g in range(m + 1) for t in range(m - g + 1)]
    expected = [
        [oracles.hit_chance(*place, negatives, n) for n in range(1, 13)] for place in places
    ]
    np.testing.assert_allclose(hit_chances(np.array(places), negatives, 12), expected, atol=1e-6)


@pytest.mark.parametrize("rivals", [1001, 3700, 100_000, 2_000_000])
@pytest.mark.parametrize("tied", [0, 1, 60])
def test_large_cases_match_scipy(rivals, tied):
    aboves = [0, 1, 9, 10, rivals // 500, rivals // 100, rivals // 20, rivals // 2, rivals - tied]
    ranks = np.array([0, 1, 9, 19, 49])
    expected = [
        hypergeom.cdf(ranks[:, None], rivals, g + np.arange(tied + 1), 1000).mean(axis=1)
        for g in aboves
    ]
    chances = hit_chances(np.array([(above, tied, rivals) for above in aboves]), 1000, 50)
    np.testing.assert_allclose(chances[:, ranks], expected, atol=2e-5)


@pytest.mark.parametrize("rivals", [1000, 5000, 10**6])
def test_scoring_all_alike_earns_n_in_1001(rivals):
    np.testing.assert_allclose(
        hit_chances(np.array([(0, rivals, rivals)]), 1000, 20)[0], np.arange(1, 21) / 1001, 1e-5
    )


def test_against_all_rivals_an_untied_rank_is_a_hit_or_a_miss():
    aboves = np.arange(9000) % 40
    chances = hit_chances(np.column_stack([aboves, 0 * aboves, aboves + 100_000]), 10**7, 20)
    np.testing.assert_array_equal(chances, aboves[:, None] < np.arange(1, 21))
