"""A lecturer's own table."""

import numpy as np
import pandas as pd
import pytest

from cfcore.errors import InputError
from cfcore.exploring.small_table import (
    as_data,
    factorize,
    factorize_with_zeros,
    read_table,
    toy_table,
    with_typed_cells,
    write_table,
)
from cfcore.models.queries import Queries
from cfcore.models.registry import fit

TABLE = pd.DataFrame([[4.5, np.nan], [1, 2]], ["Zoë", "Al"], ["Up", "Her"])


@pytest.mark.parametrize(
    "text",
    [
        ",Up,Her\nZoë,4.5,\nAl,1,2",
        "name, Up, Her\n\nZoë, 4.5\nAl, 1, 2\n",
        "\tUp\tHer\r\nZoë\t4,5\t\r\nAl\t1\t2\r\n",
        "Up;Her\nZoë;4,5;-\nAl;1;2",
        "Up Her\nZoë 4.5 ?\nAl  1  2",
        "    Up  Her\nZoë 4.5 ? \nAl  1  2 ",
    ],
)
def test_a_table_is_read_however_it_is_typed(text):
    pd.testing.assert_frame_equal(read_table(text), TABLE)


def test_names_empty_rows_and_the_order_survive_the_link():
    table = pd.DataFrame([[np.nan] * 2, [0, -3.25]], ['b, "c"', "007"], ["x;y;z;w", "<b>&"])
    pd.testing.assert_frame_equal(read_table(write_table(table)), table)
    data = as_data(table)
    assert data.users.names.tolist() == ['b, "c"', "007"]
    assert data.by_user.row(1)[1].tolist() == [0, -3.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs 2 to 12"),
        (",a,b\n" + "x,1,2\n" * 13, "has 13 and 2"),
        (",a,b\nx,1,good\ny,1,2", "'good', in the row of x"),
        (",a,b\nx,1,inf\ny,1,2", "'inf'"),
        (",a,a\nx,1,2\ny,1,2", "'a' is in the table twice"),
        (",a,b\nx,1,2,3\ny,1,2", "x has more ratings"),
        (",a,b\nx,,\ny,,", "at least one rating"),
    ],
)
def test_a_bad_table_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        read_table(text)


def test_factors_recover_the_hidden_cells_of_a_table_of_rank_two():
    random = np.random.default_rng(0)
    whole = random.uniform(0, 3, (10, 2)) @ random.uniform(0, 3, (2, 10))
    hidden = np.eye(10, dtype=bool)
    one, two = (
        factorize(pd.DataFrame(np.where(hidden, np.nan, whole)), factors) for factors in (1, 2)
    )
    assert (
        np.abs(two.product - whole)[hidden].max() < 0.25 < np.abs(one.product - whole)[hidden].max()
    )


def test_the_factorization_is_a_minimum_of_its_stated_loss():
    table = toy_table()
    found = factorize(table, 2)
    errors = np.nan_to_num(table.to_numpy() - found.product)
    np.testing.assert_allclose(errors @ found.items.T, 0.1 * found.people, atol=1e-4)
    np.testing.assert_allclose(found.people.T @ errors, 0.1 * found.items, atol=1e-4)
    assert found.error == pytest.approx(np.sqrt((errors**2).sum() / 17))


@pytest.mark.parametrize("factors", [1, 2, 3])
def test_factorizing_with_zeros_gives_the_scores_of_puresvd(factors):
    data = as_data(toy_table())
    scores = fit(f"puresvd:factors={factors}", data).scores(Queries.of_users(data, np.arange(4)))
    found = factorize_with_zeros(toy_table(), factors)
    np.testing.assert_allclose(found.product, scores, atol=1e-4)


def test_typed_cells_replace_the_ratings_except_where_they_cannot_be_read():
    edited, problems = with_typed_cells(TABLE, [[" – ", "3,5"], ["good", "?"]])
    np.testing.assert_array_equal(edited, [[np.nan, 3.5], [1, np.nan]])
    assert [problem[:25] for problem in problems] == ["'good', in the row of Al,"]
