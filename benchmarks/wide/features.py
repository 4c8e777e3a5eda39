"""The features of `cfcore.api` and of the command, each with the obvious way to do its work."""

import io
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from typing import NamedTuple

import pandas as pd

from benchmarks.wide import obvious
from benchmarks.wide.inputs import SVD, Input
from cfcore import api
from cfcore.api.evaluation import Evaluation
from cfcore.cli import cfcore
from cfcore.csv_writing import to_csv
from cfcore.data.axis import Kind
from cfcore.models.registry import BUILT_IN

_COSINE = "item_knn:similarity=cosine,shrinkage=0"
# These models have a weight for each pair of items that have a user in common.
_ITEM_BY_ITEM = "item_knn", "corngbr", "nncosngbr", "nncosngbr_raw", "ease", "rp3beta"
_TESTED = ["toppop", SVD]
# A test ranks every item for each of its users, so their number is the same on both inputs.
_TEST_USERS = 2000

Work = Callable[[], object]


class Feature(NamedTuple):
    """One row of the benchmark. The cache is emptied before each run.

    Attributes:
        title: What the row is called.
        work: CF Lab's way.
        obvious_way: The obvious way to do the same, if there is one.
        prepare: What is done before the clock starts, such as a fit.
        is_quadratic: Whether each user or item is set against all items or all users.
    """

    title: str
    work: Work
    obvious_way: Work | None = None
    prepare: Work | None = None
    is_quadratic: bool = False


def features(source: Input) -> Iterator[Feature]:
    """Yield every feature, ready to run on one input."""
    for group in _loading, _one_user, _everyone, _evaluating, _commands:
        yield from group(source)


def _loading(source: Input) -> Iterator[Feature]:
    """Yield the ways to load data."""
    least = obvious.MIN_RATINGS
    yield Feature(
        "`load`: CSV", lambda: api.load(source.files).data, lambda: obvious.read_files(source)
    )
    yield Feature(
        "`load`: Parquet",
        lambda: api.load(source.folder / "ratings.parquet").data,
        lambda: obvious.read_parquet(source),
    )
    yield Feature(
        "`load`: a DataFrame",
        lambda: api.load(source.frame).data,
        lambda: obvious.matrix_of(source.frame),
    )
    yield Feature(
        "`load`: with filters",
        lambda: api.load(source.frame, min_user_ratings=least, min_item_ratings=least).data,
        lambda: obvious.filtered(source),
    )
    yield Feature(
        "`to_frame`", lambda: source.loaded.data.to_frame(), lambda: obvious.ratings_frame(source)
    )
    yield Feature(
        "`load_profile`", lambda: api.load_profile(source.folder / "profile.csv", source.loaded)
    )


def _one_user(source: Input) -> Iterator[Feature]:
    """Yield the features for one user or item, each with the fit that it needs."""
    loaded = source.loaded
    yield Feature(
        "`neighbors`",
        lambda: api.neighbors(loaded, _COSINE, item=source.item),
        lambda: obvious.neighbors_of_one(source),
    )
    for model in "item_knn", "user_knn":
        predict = partial(api.predict, loaded, model, user=source.user, item=source.item)
        yield Feature(f"`predict`: `{model}`", predict)
    yield Feature(
        f"`recommend`: `{SVD}`",
        lambda: api.recommend(loaded, SVD, user=source.user),
        lambda: obvious.svd_list(source),
    )
    for method in BUILT_IN:
        if method.name == "blend":  # Its long fit is timed once, with `members`.
            continue
        repeats = "include" if method.needs_repeats else "exclude"
        recommend = partial(api.recommend, loaded, method.name, user=source.user, repeats=repeats)
        yield Feature(
            f"`recommend`: `{method.name}`", recommend, is_quadratic=method.name in _ITEM_BY_ITEM
        )
    cart = loaded.data.items.ids[:3].tolist()
    out_of_stock = loaded.data.items.labels[::10].tolist()
    yield Feature(
        "`recommend`: a cart, with every filter",
        lambda: api.recommend(
            loaded, "sequence", history=cart, genre="Genre 1", tail_only=True, exclude=out_of_stock
        ),
    )
    yield Feature("`members`, with the blend's fit", lambda: api.members(loaded), is_quadratic=True)


def _everyone(source: Input) -> Iterator[Feature]:
    """Yield the features for all users or items at once, with the model already fitted."""
    loaded = source.loaded

    def fit(model: str) -> Work:
        return partial(api.recommend, loaded, model, user=source.user)

    def all_lists(model: str) -> Work:
        return lambda: pd.concat(api.recommend_all(loaded, model))

    def all_neighbors(model: str, kind: Kind) -> Work:
        return lambda: pd.concat(api.all_neighbors(loaded, model, f"{kind}s"))

    def training_side(split: str) -> Work:
        return lambda: api.split(loaded, split)[0]

    for model, lists in (SVD, obvious.factor_lists), ("rp3beta", obvious.weight_lists):
        title = f"`recommend_all`: `{model}`"
        yield Feature(
            title, all_lists(model), partial(lists, source), fit(model), is_quadratic=True
        )
    kinds: list[Kind] = ["item", "user"]
    for kind in kinds:
        yield Feature(
            f"`all_neighbors`: {kind}s by cosine",
            all_neighbors(_COSINE, kind),
            partial(obvious.cosine_neighbors, source, kind),
            is_quadratic=True,
        )
        yield Feature(
            f"`all_neighbors`: {kind}s by factors",
            all_neighbors(SVD, kind),
            partial(obvious.factor_neighbors, source, kind),
            fit(SVD),
            is_quadratic=True,
        )
    yield Feature(
        "`all_neighbors`: items by sparse weights",
        all_neighbors("rp3beta", "item"),
        partial(obvious.weight_neighbors, source),
        fit("rp3beta"),
    )
    splits = {
        "holdout": obvious.holdout,
        "time": obvious.time_split,
        "leave_last_out": obvious.last_out,
    }
    for split, by_pandas in splits.items():
        yield Feature(f"`split`: `{split}`", training_side(split), partial(by_pandas, source.frame))
    for model, write in (SVD, obvious.export_vectors), ("rp3beta", obvious.export_weights):
        export = partial(api.export, loaded, model, source.out)
        yield Feature(f"`export`: `{model}`", export, partial(write, source), fit(model))
    for name, table in ("ratings", source.frame), ("lists", source.lists):
        yield Feature(
            f"Writing {name} as CSV", partial(_csv_of, table), partial(_arrows_csv, table)
        )


def _csv_of(table: pd.DataFrame) -> None:
    """Turn a table into the bytes of a CSV file, as CF Lab does."""
    to_csv(table).encode()


def _arrows_csv(table: pd.DataFrame) -> None:
    """Turn a table into the bytes of a CSV file, as Arrow does."""
    obvious.as_csv(table)


def _evaluating(source: Input) -> Iterator[Feature]:
    """Yield the ways to test and tune models, and to read a test of all users."""
    loaded = source.loaded
    sampled_test = partial(api.evaluate, loaded, _TESTED, users=_TEST_USERS)
    for split in "holdout", "user_holdout", "time", "rolling", "leave_last_out", "kfold":
        yield Feature(f"`evaluate`: `{split}`", partial(sampled_test, split=split))
    yield Feature("`evaluate`: drawn negatives", partial(sampled_test, sampling="drawn"))
    yield Feature("`evaluate`: three runs", partial(sampled_test, runs=3))
    train, test = source.sides
    with_test_file = partial(api.evaluate, api.load(train), _TESTED, test=test, users=_TEST_USERS)
    yield Feature("`evaluate`: a test table", with_test_file)
    test_all = partial(api.evaluate, loaded, _TESTED)
    yield Feature("`evaluate`: all users", test_all, is_quadratic=True)
    yield Feature(
        "`evaluate`: lists made elsewhere",
        lambda: api.evaluate(loaded, ["toppop"], lists={"ours": source.lists}),
        is_quadratic=True,
    )
    sweep = {"factors": [10, 20, 50]}
    yield Feature(
        "`tune`: a sweep", lambda: api.tune(loaded, "puresvd", sweep=sweep, users=_TEST_USERS)
    )
    yield Feature(
        "`tune`: a search", lambda: api.tune(loaded, "rp3beta", trials=4, users=_TEST_USERS)
    )
    saved = source.out / "experiment.json"
    yield Feature(
        "`run`", partial(api.run, saved), prepare=lambda: sampled_test().experiment().save(saved)
    )

    readings: dict[str, Callable[[Evaluation], object]] = {
        "`table`, `list_table`": lambda test: (test.table(), test.list_table()),
        "`metric_table`, `curves`": lambda test: (test.metric_table("gini"), test.curves("ndcg")),
        "`findings`, `comparisons`": lambda test: (test.findings(), test.comparisons()),
        "`per_user`": lambda test: test.per_user(),
        "`slices`": lambda test: [test.slices(by) for by in ("country", "genre", "activity")],
        "`slice_users`, `lists`": lambda test: (
            test.slice_users("country", "(all others)"),
            test.lists(),
        ),
        "`report`, `latex`, `svg`": lambda test: (test.report(), test.latex(), test.svg()),
    }
    for title, read in readings.items():
        yield Feature(f"An evaluation's {title}", partial(_read, read, test_all), prepare=test_all)


def _read(read: Callable[[Evaluation], object], test: Callable[[], Evaluation]) -> None:
    """Read some figures of a test, which is in the cache."""
    read(test())


def _run_command(*words: object) -> None:
    """Run the command in this process, and discard what it prints."""
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())), redirect_stderr(io.StringIO()):
        cfcore([str(word) for word in words], standalone_mode=False)


def _commands(source: Input) -> Iterator[Feature]:
    """Yield the subcommands, each of which reads the files and fits what it needs."""

    def command(name: str, *options: object) -> Work:
        return partial(_run_command, name, source.files, *options)

    out = source.out
    user = "--user", source.user
    item = "--item", source.item
    sample = "--users", _TEST_USERS
    inspect = command("inspect", "--left-out", out / "left-out.csv")
    yield Feature("`cfcore inspect`", inspect, lambda: obvious.read_files(source))
    yield Feature("`cfcore neighbors`", command("neighbors", "--model", _COSINE, *item))
    yield Feature("`cfcore predict`", command("predict", "--model", "user_knn", *user, *item))
    yield Feature("`cfcore recommend`", command("recommend", "--model", SVD, *user))
    yield Feature(
        "`cfcore recommend -n 1000`", command("recommend", "--model", SVD, *user, "-n", 1000)
    )
    kinds: list[Kind] = ["item", "user"]
    for kind in kinds:
        yield Feature(
            f"`cfcore neighbors --all {kind}s`",
            command("neighbors", "--model", _COSINE, "--all", f"{kind}s"),
            partial(obvious.neighbors_command, source, kind),
            is_quadratic=True,
        )
    yield Feature(
        "`cfcore recommend --all`",
        command("recommend", "--model", SVD, "--all"),
        partial(obvious.lists_command, source),
        is_quadratic=True,
    )
    yield Feature(
        "`cfcore split`", command("split", "--out", out), partial(obvious.split_command, source)
    )
    yield Feature("`cfcore export`", command("export", "--model", SVD, "--out", out))
    saved = out / "experiment.json"
    outputs = "--report", out / "report.html", "--per-user", out / "users.csv", "--save", saved
    evaluate = command("evaluate", "--model", SVD, "--by", "country", *sample, *outputs)
    yield Feature("`cfcore evaluate`", evaluate)
    yield Feature("`cfcore run`", partial(_run_command, "run", saved), prepare=evaluate)
    sweep = "--sweep", "factors=10,20,50"
    yield Feature("`cfcore tune`", command("tune", "--model", "puresvd", *sweep, *sample))
