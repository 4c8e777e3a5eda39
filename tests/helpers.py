"""Small data for tests, and short ways to ask the engine."""

import json
import os
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
from click.testing import CliRunner

from cfcore.cli import cfcore
from cfcore.data.axis import Axis
from cfcore.data.dataset import Dataset
from cfcore.data.file_split import split_by_test_file
from cfcore.evaluation import pace
from cfcore.evaluation.metrics.registry import METRICS, RECALLS
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Study
from cfcore.models.linear import ease
from cfcore.models.queries import Queries
from cfcore.models.ranking import Ranker
from cfcore.models.registry import MODELS
from cfcore.runtime.cache import CACHE
from cfcore.workflows import rounds
from cfcore.workflows.evaluate import Evaluation
from cfcore.workflows.setup import Setup
from tests import oracles

SCALES = {
    "stars": lambda random, shape: random.integers(1, 6, shape).astype(float),
    "signed": lambda random, shape: random.integers(-2, 3, shape).astype(float),
    "continuous": lambda random, shape: random.normal(1, 4, shape),
}

# The models that run on any ratings, without times or titles and with repeats excluded.
GENERAL_MODELS = [
    name
    for name, method in MODELS.items()
    if not (method.needs_times or method.needs_texts or method.needs_repeats)
]


def random_table(seed, users=14, items=11, density=0.55, scale="stars"):
    """With twins, which tie, a user who gives one value to everything, and a cold user and item."""
    random = np.random.default_rng(seed)
    table = SCALES[scale](random, (users, items))
    table[3] = table[3, 0]
    table[random.random(table.shape) > density * np.linspace(1.4, 0.6, items)] = np.nan
    table[5], table[2] = table[1], np.nan
    table[:, 6], table[:, 4] = table[:, 0], np.nan
    return table


def planted_table(users=120, items=60, groups=3, seed=0, strays=0.2):
    """User u and item i are of one taste where u ≡ i modulo `groups`.

    Such pairs are rated more often, and higher.
    """
    random = np.random.default_rng(seed)
    own = np.arange(users)[:, None] % groups == np.arange(items) % groups
    table = np.where(
        own, random.integers(4, 6, own.shape), random.integers(1, 3, own.shape)
    ).astype(float)
    return np.where(random.random(own.shape) < np.where(own, 0.6, strays), table, np.nan), own


def dataset_of(table, implicit=False, times=None):
    """Ids are the positions, and empty rows and columns stay."""
    rows, columns = np.nonzero(~np.isnan(table))
    users, items = (
        Axis.encode("user", np.arange(len(table)))[0],
        Axis.encode("item", np.arange(table.shape[1]))[0],
    )
    ratings = None if implicit else table[rows, columns]
    return Dataset.from_positions(
        users, items, rows, columns, ratings, None if times is None else times[rows, columns]
    )


def table_of(rows):
    table = np.full((rows.height, rows.width), np.nan)
    table[rows.row_indices, rows.columns] = rows.values
    return table


def parsed(text):
    """From rows such as "a,x,5 b,y,4", with an optional time as the fourth field."""
    users, items, *numbers = zip(*(row.split(",") for row in text.split()), strict=True)
    return Dataset.from_columns(
        list(users), list(items), *(np.array(column, float) for column in numbers)
    )


def spec_text(name, settings):
    return (
        name
        + ":"
        + ",".join(f"{key}={value}" for key, value in settings.items() if value is not None)
    )


def assert_best_first(items, scores, seen, popularity, n):
    """The list has the n best unseen items, by score and popularity. Full ties fall either way."""
    items, expected = [int(item) for item in items], oracles.top_n(scores, seen, n, popularity)
    assert len(set(items)) == len(items)
    assert not np.asarray(seen)[items].any()
    assert [(scores[i], popularity[i]) for i in items] == [
        (scores[i], popularity[i]) for i in expected
    ]


def everyone(data):
    return Queries.of_users(data, np.arange(len(data.users)))


def all_scores(model):
    return model.scores(everyone(model.data))


def all_pair_scores(model):
    shape = len(model.data.users), len(model.data.items)
    return model.pair_scores(everyone(model.data), dataset_of(np.ones(shape)).by_user).reshape(
        shape
    )


def assert_model_gives(model, expected, tolerance=1e-5, explained=25):
    """All three ways to a score agree with `expected`, within `tolerance` of its largest entry."""
    close = {"rtol": 0, "atol": tolerance * (np.abs(expected).max() or 1)}
    np.testing.assert_allclose(all_scores(model), expected, err_msg="scores", **close)
    np.testing.assert_allclose(all_pair_scores(model), expected, err_msg="pair_scores", **close)
    for cell in np.random.default_rng(0).permutation(expected.size)[:explained]:
        user, item = divmod(int(cell), expected.shape[1])
        score = model.explain(Queries.of_user(model.data, user), item).score
        np.testing.assert_allclose(
            score, expected[user, item], err_msg=f"explain({user}, {item})", **close
        )


def study_of(train, test, **rules):
    return Study(split_by_test_file(train, test), Rules(**rules))


def result_of(study, spec):
    return study.run(MODELS.parse(spec, study.split.data.implicit))


def evaluation_of(study, *specs):
    return Evaluation(Setup(None, "", None, study), [result_of(study, spec) for spec in specs])


def recall_of(result, protocol="sampled", segment="all"):
    return RECALLS[protocol].values(result, segment)


def curve_of(result, protocol="sampled", segment="all"):
    return RECALLS[protocol].curve(result, segment)


def figure_of(result, metric, n=1):
    return METRICS[metric].value(result, "all", n)


def top_lists(model, users, count):
    return Ranker(model).lists(Queries.of_users(model.data, users), count)


def listed(model, query, count=10, allowed=None):
    items = Ranker(model).lists(query, count, allowed)[0]
    return items[items >= 0]


class FakeClock:
    """Stands in for the clock that times the models. EASE moves it on for each user scored."""

    def __init__(self, monkeypatch, counts_as_large=True):
        self.now = 0.0
        self.seconds_per_user = 0.0
        real_scores = ease._EaseModel.scores
        lock = threading.Lock()

        def scores(model, queries):
            with lock:
                self.now += self.seconds_per_user * len(queries)
            return real_scores(model, queries)

        # A measurement during which kernels are loaded would be thrown away, so load them now.
        table = random_table(0)
        is_tested = np.indices(table.shape).sum(axis=0) % 3 == 0
        train, test = (
            dataset_of(np.where(part, table, np.nan)) for part in (~is_tested, is_tested)
        )
        result_of(study_of(train, test, relevant=1), "ease")
        CACHE.clear()
        monkeypatch.setattr(ease._EaseModel, "scores", scores)
        monkeypatch.setattr(pace, "perf_counter", lambda: self.now)
        monkeypatch.setattr(pace, "_paces", {})
        if counts_as_large:
            monkeypatch.setattr(rounds, "_SMALL_CELLS", 0)


def command(*words):
    return CliRunner().invoke(cfcore, [str(word) for word in words], catch_exceptions=False)


def command_json(*words):
    done = command(*words, "--json")
    assert done.exit_code == 0, done.stderr

    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(done.stdout, parse_constant=refuse)


def python(*words, **environment):
    """Run a fresh interpreter in the project's folder."""
    root = Path(__file__).parents[1]
    return subprocess.run(
        [sys.executable, *words],
        env=os.environ | environment,
        cwd=root,
        capture_output=True,
        text=True,
        timeout=600,
    )
