from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.errors import InputError
from tests import oracles
from tests.helpers import dataset_of, planted_table, random_table

TABLE = planted_table()[0]


@pytest.fixture(scope="module")
def loaded():
    return api.load(dataset_of(TABLE).to_frame())


def test_a_frame_a_file_and_several_files_load_alike(loaded, tmp_path):
    frame, paths = (
        loaded.data.to_frame(),
        [tmp_path / name for name in ("all.csv", "one.csv", "two.csv")],
    )
    for part, path in zip((frame, frame[:700], frame[700:]), paths, strict=True):
        part.to_csv(path, index=False)
    assert {api.load(source).data.digest for source in (paths[0], str(paths[0]), paths[1:])} == {
        loaded.data.digest
    }


def test_reading_options_and_filters_go_together(loaded):
    data = api.load(loaded.data.to_frame(), swap=True, liked_from=5).data
    assert (data.implicit, len(data), len(data.users)) == (True, (TABLE == 5).sum(), 60)


def test_a_path_is_a_file_even_with_a_data_sets_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("toy").write_text("user,item,rating\na,x,1\nb,y,2\n")
    assert (
        len(api.load(Path("toy")).data)
        == len(api.load("./toy").data)
        == 2
        < len(api.load("toy").data)
    )


def test_neighbors_give_the_weight_the_similarity_and_the_overlap(loaded):
    (weights, overlap), (raw, _) = (
        oracles.weights(TABLE, "item", "pearson", shrinkage) for shrinkage in (100, 0)
    )
    best = oracles.top_n(weights[12], weights[12] <= 0, 4)
    found = api.neighbors(loaded, "item_knn", item=12, n=4)
    assert found["id"].tolist() == list(map(str, best))
    expected = np.column_stack([weights[12, best], raw[12, best], overlap[12, best]])
    np.testing.assert_allclose(
        found[["similarity", "raw_similarity", "overlap"]], expected, rtol=1e-6
    )


def test_a_prediction_is_clipped_and_its_score_is_not():
    table = np.delete(np.delete(random_table(1, 30, 12), 2, axis=0), 4, axis=1)
    loaded, (expected, _) = api.load(dataset_of(table).to_frame()), oracles.knn(table, "user", k=1)
    user, item = np.unravel_index(np.where(np.isnan(table), expected, 0).argmax(), table.shape)
    found = api.predict(loaded, "user_knn:k=1", user=user, item=item)
    assert found.prediction == 5 < found.score == pytest.approx(expected[user, item])
    assert api.recommend(loaded, "user_knn:k=1,rank_by=score", user=user)["score"][
        0
    ] == pytest.approx(found.score)
    assert api.predict(loaded, "puresvd", user=user, item=item).prediction is None


def test_a_profile_is_scored_by_the_formula(loaded):
    filled = np.nan_to_num(TABLE)
    q, profile = np.linalg.svd(filled)[2][:3], np.zeros(60)
    profile[[1, 10]] = 5, 2
    scores = profile @ q.T @ q
    best = oracles.top_n(scores, profile > 0, 3)
    top = api.recommend(loaded, "puresvd:factors=3", profile={10: 2, "1": 5}, n=3)
    assert top["id"].tolist() == list(map(str, best))
    np.testing.assert_allclose(top["score"], scores[best], rtol=1e-5)
    assert top["fallback"].isna().all()
    assert api.recommend(loaded, "puresvd", profile={})["fallback"].str.contains("popular").all()


def test_the_views_of_an_evaluation_agree(loaded):
    evaluation = api.evaluate(loaded, ["toppop", "item_knn"], split="kfold:folds=2", max_n=5)
    table, curves = evaluation.table("full", 3), evaluation.curves()
    points = curves.query("protocol == 'full' and n == 3 and segment == 'tail'")
    assert points["recall"].tolist() == table["recall_tail"].tolist()
    assert table["cases_all"].tolist() == [(TABLE == 5).sum()] * 2
    assert table["rmse"].isna().tolist() == [True, False]
    assert evaluation.list_table(3)["model"].tolist() == ["toppop", "item_knn"]


def test_test_ratings_may_be_a_frame(loaded):
    test = pd.DataFrame({"user": [0, 1, "new"], "item": [0, 1, 2], "rating": [5, 1, 5]})
    assert api.evaluate(loaded, ["toppop"], test=test).table()["cases_all"].tolist() == [2]


def test_one_name_serves_for_a_list(loaded):
    assert api.evaluate(loaded, "toppop").table()["model"].tolist() == ["toppop"]
    assert (
        api.tune(loaded, "puresvd", search="factors", trials=2)
        .trials[1]
        .spec.text.startswith("puresvd:factors=")
    )


def test_a_sweep_takes_arrays_or_the_usual_steps(loaded):
    tuning = api.tune(loaded, "ease", sweep={"regularization": np.array([10.0, 100]), "binary": []})
    tried = [
        (trial.spec.settings.regularization, trial.spec.settings.binary) for trial in tuning.trials
    ]
    assert tried == [(10, False), (10, True), (100, False), (100, True)]
    assert (
        tuning.test.spec
        == tuning.best.spec
        == max(tuning.trials, key=lambda trial: trial.value).spec
    )


def test_a_search_leaves_given_settings_alone(loaded):
    settings = [
        trial.spec.settings for trial in api.tune(loaded, "puresvd:factors=4", trials=4).trials
    ]
    assert {each.factors for each in settings} == {4}
    assert len({each.popularity_penalty for each in settings}) > 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda data: api.neighbors(data, "item_knn"), "either"),
        (lambda data: api.neighbors(data, "item_knn", item=1, n=-1), "n cannot"),
        (lambda data: api.recommend(data, "toppop", user=1, n=0), "n cannot"),
        (lambda data: api.recommend(data, "toppop", user=1, profile={}), "either"),
        (lambda data: api.recommend(data, "ease", profile={"nope": 5}), "no item 'nope'"),
        (lambda data: api.recommend(data, "ease", profile={1: np.nan}), "must be numbers"),
        (
            lambda data: api.evaluate(data, ["toppop"], sampling="drawn").list_table(),
            "protocols sampled,",
        ),
        (lambda data: api.evaluate(data, ["toppop"]).table(n=21), "from 1 to 20"),
        (lambda data: api.tune(data, "ials", sweep={"seed": []}), "no usual steps"),
        (lambda data: api.tune(data, "ease", sweep={"binary": []}, search=["binary"]), "either"),
        (lambda data: api.tune(data, "ease", metric="rmse", trials=1), "predict no ratings"),
        (lambda data: api.tune(data, "toppop"), "no setting left"),
    ],
)
def test_bad_input_is_an_input_error(loaded, call, message):
    with pytest.raises(InputError, match=message):
        call(loaded)


def test_an_id_that_a_filter_dropped_is_told_from_an_unknown_one():
    loaded = api.load("movielens-small", min_user_ratings=25)
    with pytest.raises(InputError, match="User 1 is left out by the filters"):
        api.recommend(loaded, "toppop", user=1)


@pytest.mark.parametrize(
    "call",
    [
        lambda data: api.load(""),
        lambda data: api.load(["ratings.csv", ""]),
        lambda data: api.load("ratings.csv", items=""),
        lambda data: api.load("ratings.csv", users_file=""),
        lambda data: api.load_profile("", data),
        lambda data: api.load_plugin(""),
        lambda data: api.export(data, "ease", ""),
        lambda data: api.evaluate(data, "toppop", test=""),
        lambda data: api.evaluate(data, "toppop", lists={"production": ""}),
        lambda data: api.tune(data, "ease", test=""),
        lambda data: api.evaluate(data, "toppop").experiment().save(""),
        lambda data: api.run(""),
        lambda data: api.run("saved.json", data=""),
        lambda data: api.run("saved.json", test=""),
    ],
)
def test_an_empty_path_is_not_taken_for_the_working_folder(loaded, call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loaded.data.to_frame().to_csv("ratings.csv", index=False)
    with pytest.raises(InputError, match="must not be empty"):
        call(loaded)
    assert [path.name for path in tmp_path.iterdir()] == ["ratings.csv"]


def test_a_tilde_is_the_home_folder_in_every_path(loaded, tmp_path, monkeypatch):
    home, work = tmp_path / "home", tmp_path / "work"
    home.mkdir()
    work.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(work)
    train, test = api.split(loaded, "holdout:fraction=0.2")
    train.to_csv(home / "train.csv", index=False)
    test.to_csv(home / "test.csv", index=False)
    trained_on = api.load("~/train.csv")
    pd.concat(api.recommend_all(trained_on, "toppop")).to_csv(home / "lists.csv", index=False)

    evaluation = api.evaluate(trained_on, "ease", test="~/test.csv", lists={"old": "~/lists.csv"})
    evaluation.experiment().save("~/saved.json")
    api.export(trained_on, "ease", "~/model")

    assert api.run("~/saved.json").data_matches
    assert (home / "model" / "settings.json").exists()
    assert not list(work.iterdir())
