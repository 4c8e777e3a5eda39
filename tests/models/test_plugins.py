import io
import json
import threading
import time
from typing import Annotated, Literal
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest

from cfcore import api
from cfcore.errors import InputError
from cfcore.models.registry import MODELS
from cfcore.runtime.cache import CACHE
from cfcore.workflows import export, tune
from tests import oracles
from tests.helpers import command, command_json, dataset_of, planted_table

TABLE = planted_table(200)[0]


@pytest.fixture(autouse=True)
def registry():
    with patch.dict(MODELS):
        yield


@pytest.fixture(scope="module")
def loaded():
    return api.load(dataset_of(TABLE).to_frame())


class Ease:
    """EASE once more."""

    def __init__(
        self, penalty: Annotated[float, "Keeps the weights small.", [10, 100, 1000]] = 100.0
    ):
        self.penalty = penalty

    def fit(self, ratings):
        inverse = np.linalg.inv(
            (ratings.T @ ratings).toarray() + self.penalty * np.eye(ratings.shape[1])
        )
        self.weights = np.eye(len(inverse)) - inverse / inverse.diagonal()

    def scores(self, history):
        return history @ self.weights


class KnownUsers:
    __init__ = Ease.__init__

    def fit(self, ratings):
        Ease.fit(self, ratings)
        self.ratings = ratings

    def user_scores(self, users):
        return self.ratings[users] @ self.weights


@pytest.mark.parametrize("plugin", [Ease, KnownUsers])
@pytest.mark.parametrize(
    "rules", [{}, {"sampling": "drawn", "negatives": 20}, {"split": "kfold:folds=2"}]
)
def test_a_plug_in_that_reimplements_a_model_gets_its_figures(loaded, plugin, rules):
    own, built_in = api.evaluate(
        loaded, [api.model(plugin, penalty=50), "ease:regularization=50"], **rules
    ).as_json()["models"]
    assert own["model"] == f"{plugin.__name__}:penalty=50"
    assert (own["sampled"], own["full"], own["lists"]) == (
        built_in["sampled"],
        built_in["full"],
        built_in["lists"],
    )


def test_a_class_needs_no_registration_anywhere(loaded):
    assert api.evaluate(loaded, Ease).table()["model"].tolist() == ["Ease"]
    assert api.recommend(loaded, Ease, profile={0: 5, 3: 5})["id"].astype(int).mod(3).eq(0).all()
    assert api.predict(loaded, Ease, user=0, item=1).terms["label"].tolist() == ["Score"]
    assert [
        trial.spec.settings.penalty
        for trial in api.tune(loaded, Ease, sweep={"penalty": []}).trials
    ] == [
        10,
        100,
        1000,
    ]
    with pytest.raises(InputError, match="does not compare items"):
        api.neighbors(loaded, Ease, item=0)


def test_a_model_of_known_users_never_scores_a_visitor(loaded):
    assert len(api.recommend(loaded, KnownUsers, user=3)) == 10
    with pytest.raises(InputError, match="knows only its training users"):
        api.recommend(loaded, KnownUsers, profile={0: 5})


def test_arguments_become_parameters(loaded):
    made = []

    @api.register("Odd")
    class Odd(Ease):
        def __init__(
            self,
            nDims=8,  # noqa: N803  # A SPEC must find this name in lower case.
            loss: Literal["L2", "BPR"] = "L2",
            path="A/b.Z",
            on=True,
            rate: float | None = None,
            shape=(1, 2),
            seed=7,
        ):
            super().__init__()
            made.append((nDims, loss, path, on, rate, shape, seed))

    api.evaluate(loaded, ["odd", "odd:ndims=3,loss=bpr,path=C/d.E,on=false,rate=0.5"], runs=2)
    assert made[:2] == [(8, "L2", "A/b.Z", True, None, (1, 2), seed) for seed in (7, 8)]
    assert made[2] == (3, "BPR", "C/d.E", False, 0.5, (1, 2), 7)
    assert MODELS["odd"].settings.params()["ndims"].steps == (2, 4, 8, 16, 32)
    with pytest.raises(InputError, match="ndims cannot be"):
        api.evaluate(loaded, ["odd:ndims=1.5"])


def test_it_is_fitted_once_gets_copies_and_is_called_by_one_thread_at_a_time():
    fits, inside, overlaps = [], threading.Lock(), []

    class Vandal(Ease):
        def fit(self, ratings, item_ids):
            fits.append(item_ids[:2].tolist())
            super().fit(ratings)
            ratings.data[:], item_ids[:] = 0, "gone"

        def scores(self, history):
            overlaps.append(not inside.acquire(blocking=False))
            time.sleep(0.02)
            scores, history.data[:] = super().scores(history), 0
            inside.release()
            return scores

    loaded = api.load(dataset_of(planted_table(7000, 30)[0]).to_frame())
    before = loaded.data.to_frame()
    for _ in range(2):
        list(api.recommend_all(loaded, Vandal))
    assert (fits, len(overlaps), any(overlaps)) == ([["0", "1"]], 8, False)
    assert loaded.data.to_frame().equals(before)


def test_the_cache_knows_a_plug_ins_size(loaded):
    class Heavy(Ease):
        def fit(self, ratings):
            super().fit(ratings)
            self.parts = {"layers": [np.zeros(10**6)]}

    before = CACHE.size
    api.recommend(loaded, Heavy, user=0)
    assert CACHE.size - before > 8e6


def test_optional_extras(loaded):
    class Full(Ease):
        def explain(self, history, item):
            return 0.5 * history.toarray()[0] * self.weights[:, item]

        def similarities(self, item):
            return self.weights[:, item]

    found = api.predict(loaded, Full, user=0, item=1)
    assert found.score == pytest.approx(
        api.predict(loaded, "ease:regularization=100", user=0, item=1).score, abs=1e-5
    )
    assert found.terms.iloc[-1][["label", "value"]].tolist() == [
        "The rest",
        pytest.approx(found.score / 2),
    ]
    assert api.neighbors(loaded, Full, item=0)["id"].equals(
        api.neighbors(loaded, "ease:regularization=100", item=0)["id"]
    )


def scores_of_user(loaded, spec):
    table = api.recommend(loaded, spec, user=0, n=1000, repeats="include")
    return table.set_index(table["id"].astype(int))["score"].sort_index().to_numpy()


@pytest.mark.parametrize("plugin", [Ease, KnownUsers])
def test_a_plug_in_takes_the_penalty_without_a_new_fit(loaded, plugin, monkeypatch):
    plain = scores_of_user(loaded, plugin)
    monkeypatch.setattr(plugin, "fit", lambda *_: pytest.fail("It was fitted again."))
    penalized = api.model(plugin, popularity_penalty=0.4)
    expected = oracles.penalized(plain[None], TABLE, 0.4)[0]
    np.testing.assert_allclose(scores_of_user(loaded, penalized), expected, atol=1e-5)
    best = int(expected.argmax())
    terms = api.predict(loaded, penalized, user=0, item=best).terms
    assert terms["label"].tolist() == ["Score", "Popularity penalty"]
    assert terms["value"].sum() == pytest.approx(expected[best], abs=1e-5)
    assert tune.frontier_grid(penalized)


def test_the_penalty_keeps_a_plug_ins_limits(loaded):
    with pytest.raises(InputError, match="knows only its training users"):
        api.recommend(loaded, api.model(KnownUsers, popularity_penalty=0.4), profile={0: 5})


def test_a_search_changes_a_plug_ins_penalty_only_when_asked(loaded):
    def penalties(tuning):
        return {trial.spec.settings.popularity_penalty for trial in tuning.trials}

    assert penalties(api.tune(loaded, Ease, trials=4)) == {0}
    assert penalties(api.tune(loaded, Ease, sweep={"popularity_penalty": [0, 0.5]})) == {0, 0.5}


def test_a_plug_ins_own_argument_of_that_name_stays_its_own(loaded):
    class Own(Ease):
        def __init__(self, popularity_penalty=100.0):
            super().__init__(popularity_penalty)

        def item_vectors(self):
            return self.weights

    spec = api.model(Own, popularity_penalty=50)
    expected = scores_of_user(loaded, api.model(Ease, penalty=50))
    np.testing.assert_array_equal(scores_of_user(loaded, spec), expected)
    assert not tune.frontier_grid(spec)
    files = export.model_files(loaded.data, spec)
    assert (pd.read_parquet(io.BytesIO(files["items.parquet"]))["divisor"] == 1).all()


def test_a_plug_in_that_predicts_ratings_has_no_penalty():
    class Rater(Ease):
        predicts_ratings = True

    with pytest.raises(InputError, match="has no setting 'popularity_penalty'"):
        api.model(Rater, popularity_penalty=0.1)


def test_what_a_model_cannot_do_is_refused_before_it_is_fitted(loaded):
    class Unfittable(KnownUsers):
        def fit(self, ratings):
            pytest.fail("It was fitted.")

    spec = api.model(Unfittable)
    with pytest.raises(InputError, match="does not compare items"):
        api.neighbors(loaded, spec, item=0)
    with pytest.raises(InputError, match="knows only its training users"):
        api.recommend(loaded, spec, profile={0: 5})
    with pytest.raises(InputError, match="no item weights or vectors"):
        export.model_files(loaded.data, spec)


def test_the_first_two_arguments_other_than_a_seed_are_prominent():
    class Many(Ease):
        def __init__(self, seed=0, depth=1, shape=(1, 2), rate=0.1, k=3):
            super().__init__()

    params = api.model(Many).settings.params().values()
    assert [declared.name for declared in params if declared.is_prominent] == ["depth", "rate"]


PLUGIN = """\
import numpy as np
from cfcore import api


@api.register("mine")
class Mine:
    def __init__(self, fault="none"):
        self.fault = fault

    def fit(self, ratings):
        self.counts = np.bincount(ratings.indices, minlength=ratings.shape[1])
        if self.fault == "fit":
            np.ones(2) @ np.ones(3)

    def scores(self, history):
        scores = np.tile(self.counts, (history.shape[0], 1))
        return {"none": scores, "shape": scores.T, "nan": scores * np.nan}[self.fault]
"""


@pytest.fixture
def plugin_file(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGIN)
    return tmp_path / "mine.py"


def test_a_fault_costs_its_own_row_and_names_the_line(plugin_file):
    specs = [f"--model=mine:fault={fault}" for fault in ("fit", "shape", "nan", "other", "none")]
    *failed, fine, popular = command_json(
        "evaluate", "synthetic", "--plugin", plugin_file, *specs, "--model=toppop"
    )["models"]
    causes = (
        "line 13: ValueError",
        "line 15: scores returned the shape",
        "line 15: scores returned NaN",
        "line 17: KeyError",
    )
    for row, cause in zip(failed, causes, strict=True):
        assert f"The plug-in mine failed in mine.py, {cause}" in row["problem"]
        assert row["sampled"] is None
    assert (fine["problem"], fine["full"]) == (None, popular["full"])


def test_an_experiment_names_its_missing_model_and_loads_no_code(plugin_file, tmp_path):
    saved = tmp_path / "saved.json"
    command_json("evaluate", "toy", "--plugin", plugin_file, "--model=mine", "--save", saved)
    assert command_json("run", saved)["models"][0]["model"] == "mine"
    del MODELS["mine"]
    done = command("run", saved)
    assert (done.exit_code, "no model 'mine'" in done.stderr, "plug-in" in done.stderr) == (
        2,
        True,
        True,
    )


def test_an_experiment_that_does_not_state_a_plug_ins_penalty_runs_without(plugin_file, tmp_path):
    saved = tmp_path / "saved.json"
    before = command_json(
        "evaluate", "toy", "--plugin", plugin_file, "--model=mine", "--save", saved
    )
    document = json.loads(saved.read_text())
    del document["models"][0]["settings"]["popularity_penalty"]
    saved.write_text(json.dumps(document))
    assert command_json("run", saved)["models"] == before["models"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("import numpy as np", "import no_such_module", "line 1: ModuleNotFoundError"),
        ("class Mine:", "class Mine", "line 6: SyntaxError"),
        ('@api.register("mine")', "", "registers no model"),
        ('"mine"', '"ease"', "no built-in model has"),
        ("def scores", "def predict", "either scores or user_scores"),
        ('fault="none"', "fault", "needs a default"),
        ('fault="none"', "fault=0, kind=1", "Rename it"),
    ],
)
def test_a_file_that_cannot_be_loaded_says_why(plugin_file, old, new, cause):
    plugin_file.write_text(PLUGIN.replace(old, new))
    done = command("inspect", "toy", "--plugin", plugin_file)
    assert (done.exit_code, cause in done.stderr) == (2, True), done.stderr
