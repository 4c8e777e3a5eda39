"""The factors and the rebuilt table, against a dense SVD."""

import numpy as np
import pytest

from cfcore import api
from cfcore.exploring.factors import factors_of, user_percentiles
from cfcore.exploring.rating_table import rating_table
from cfcore.models.registry import MODELS, fit
from cfcore.workflows.predict import predict
from cfcore.workflows.queries import Queries
from tests.workflows.test_maps import GENRES, three_tastes


def test_ends_attributes_and_standing_are_those_of_the_svd():
    data, spec = three_tastes(), MODELS.parse("puresvd:factors=3", True)
    found, ratings = factors_of(data, spec), data.by_user.to_scipy().toarray()
    second = np.linalg.svd(ratings)[2][1]
    ends = found.ends.query("factor == 1")
    second *= np.sign(second[ends["item"].iloc[0]])
    assert ends["item"].tolist() == [*np.argsort(-second)[:7], *np.argsort(-second)[-7:]]
    assert found.names[1] == f"Factor 2: Film {second.argmin()} ↔ Film {second.argmax()}"
    assert "↔" not in found.names[0]
    for at, genre in enumerate(GENRES):
        expected = np.corrcoef(np.arange(99) % 3 == at, second)[0, 1]
        assert found.correlations[1][genre] == pytest.approx(expected, abs=1e-4)
    value, below = user_percentiles(data, spec, Queries.of_user(data, 4)).iloc[1]
    assert value == pytest.approx(ratings[4] @ second, abs=1e-4)
    assert below == pytest.approx((ratings @ second < ratings[4] @ second).mean(), abs=0.01)


def test_a_predictions_factor_terms_are_named_by_their_ends():
    data = api.load("synthetic:users=60,items=40,sparsity=0.6").data
    spec = MODELS.parse("mf:factors=3")
    found = predict(data, spec, Queries.of_user(data, 0), 1)
    assert sorted(found.terms["label"][3:]) == factors_of(data, spec).names
    assert found.score == pytest.approx(
        fit(spec.text, data).scores(Queries.of_user(data, 0))[0, 1], abs=1e-5
    )


@pytest.mark.parametrize("whole", [False, True])
def test_the_table_and_its_reconstruction(whole):
    data = api.load("synthetic:users=240,items=320,sparsity=0.8").data
    table, ratings = rating_table(data, False, whole), data.by_user.to_scipy().toarray()
    left, sizes, right = np.linalg.svd(ratings, full_matrices=False)

    def pictured(cells):
        cells = cells[np.ix_(table.users, table.items)]
        return cells.reshape(120, 2, 160, 2).mean(axis=(1, 3)) if whole else cells

    np.testing.assert_allclose(table.cells, pictured(ratings))
    np.testing.assert_allclose(
        table.rebuilt(3), pictured(left[:, :3] * sizes[:3] @ right[:3]), atol=1e-3
    )
    assert table.explained_shares[2] == pytest.approx(
        (sizes[:3] ** 2).sum() / (sizes**2).sum(), abs=1e-5
    )
    assert table.filled == pytest.approx((ratings[np.ix_(table.users, table.items)] != 0).mean())
    assert (np.diff(data.popularity[table.items]) <= 0).all()


def test_sorting_by_taste_shows_the_planted_blocks():
    table = rating_table(three_tastes(), True, False)
    assert np.count_nonzero(np.diff(table.users % 3)) <= 3
    assert np.count_nonzero(np.diff(table.items % 3)) <= 3
    assert set(GENRES) <= set(table.groups["name"])
