import numpy as np
import pytest

from cfcore.models.registry import fit
from tests import oracles
from tests.helpers import assert_model_gives, dataset_of, random_table


@pytest.mark.parametrize("normalize", [False, True])
@pytest.mark.parametrize("k", [3, 1000])
@pytest.mark.parametrize(("alpha", "beta"), [(1, 0), (1, 0.6), (0.4, 1), (0, 0.3), (3, 2)])
def test_walks_match_the_oracle(alpha, beta, k, normalize):
    table = random_table(1, 40, 90, density=0.2, scale="signed")
    weights = oracles.rp3beta_weights(table, alpha, beta)
    for row in weights:
        order = oracles.top_n((row / (row.max() or 1)).round(11), row <= 0, len(row))
        row[order[k:]] = 0
        row /= row.sum() if normalize and order else 1
    model = fit(f"rp3beta:alpha={alpha},beta={beta},k={k},normalize={normalize}", dataset_of(table))
    assert_model_gives(model, ~np.isnan(table) @ weights)
