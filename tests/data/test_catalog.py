import pytest

from cfcore.data.catalog import DATA_SETS, DEFAULT_DATA, is_built_in, load_built_in
from cfcore.data.filters import Filters
from cfcore.data.recipe import Recipe
from cfcore.errors import InputError
from tests.helpers import parsed


def test_the_default_is_the_2016_movielens_with_titles_times_and_terms():
    data = load_built_in(DATA_SETS.parse(DEFAULT_DATA))
    assert (len(data), len(data.users), len(data.items), data.scale) == (
        100_004,
        671,
        9066,
        (0.5, 5),
    )
    assert data.items.labels[data.items.position(1)] == "Toy Story (1995)"
    assert (data.items.titles != "").mean() > 0.999
    assert data.times.min() > 0
    for term in ("research", "Harper and Konstan", "endorsement", "commercial"):
        assert term in DATA_SETS[DEFAULT_DATA].summary


def test_the_toy_table_leaves_everyone_something_to_predict():
    data = load_built_in(DATA_SETS.parse("toy"))
    assert (len(data.users), len(data.items), data.implicit) == (4, 5, False)
    assert (data.by_user.lengths < 5).sum() >= 3


def test_names_take_settings_and_paths_are_no_names():
    assert len(Recipe(("synthetic:users=20,items=10,sparsity=0.5",)).load().data) == 100
    assert not any(map(is_built_in, ["./toy", "toy.csv", "C:/toy"]))
    with pytest.raises(InputError, match="no setting 'users'"):
        Recipe(("toy:users=3",)).load()


def test_a_missing_file_is_answered_with_the_names():
    with pytest.raises(InputError, match=r"tyo.*toy"):
        Recipe(("tyo",)).load()


def test_where_only_likes_count_a_held_out_dislike_is_no_case():
    loaded = Recipe(("toy",), filters=Filters(liked_from=4)).load()
    train, test, _ = loaded.split("holdout", parsed("Ann,Dune,5 Dev,Brazil,1")).fold()
    assert train.items.ids[test.columns].tolist() == ["Dune"]
