"""A search learns from its first trial, never repeats, and says when its choice means little."""

import optuna
import pytest

from cfcore import api
from tests.helpers import command
from tests.made_up import star_ratings

LOADED = api.load(star_ratings())


def settings_of(tuning):
    return [trial.spec.with_values(trial.spec.auto).shortened().text for trial in tuning.trials]


@pytest.mark.parametrize(
    ("model", "search"), [("puresvd", "factors"), ("item_knn", "k"), ("item_knn", "min_overlap")]
)
def test_no_setting_is_tried_twice(model, search):
    tried = settings_of(api.tune(LOADED, model, search=[search], trials=20))
    assert len(set(tried)) == len(tried) == 20


def test_a_search_ends_when_every_setting_is_tried():
    tried = settings_of(api.tune(LOADED, "item_knn", search=["similarity"], trials=20))
    assert len(set(tried)) == len(tried) == 8


@pytest.mark.parametrize(("start", "told"), [("puresvd:factors=4", 4), ("puresvd:factors=1", 2)])
def test_the_sampler_is_told_the_first_trial(monkeypatch, start, told):
    studies, create = [], optuna.create_study
    monkeypatch.setattr(
        optuna, "create_study", lambda **options: studies.append(create(**options)) or studies[0]
    )
    first = api.tune(LOADED, start, search=["factors"], trials=3).trials[0]
    assert (studies[0].trials[0].params, studies[0].trials[0].value) == (
        {"factors": told},
        -first.value,
    )


def test_tuning_says_when_its_best_trials_tie():
    # No list depends on how the ratings are centered.
    sweep = "tune", "synthetic:users=200,items=200,sparsity=0.8", "--model=item_knn", "--sweep"
    assert "The best 2 trials tie" in command(*sweep, "center=mean,zscore").stdout
    assert " tie " not in command(*sweep, "k=1,40").stdout


def test_tuning_says_when_the_validation_data_cannot_tell():
    assert (
        "N = 100 is too long"
        in api.tune(LOADED, "puresvd", sweep={"factors": [2, 4]}, n=100).notes[0]
    )


def test_unequal_budgets_are_stated():
    tuning = api.tune(
        LOADED, ["puresvd:factors=4,popularity_penalty=0", "rp3beta", "toppop"], trials=3
    )
    assert "PureSVD (factors=4, popularity_penalty=0) got 1, against 3 trials" in tuning.notes[-1]
