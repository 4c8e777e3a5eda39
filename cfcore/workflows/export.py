"""Files for other systems: a split to train on, every item's neighbors, and what a model has learned."""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from cfcore.data.dataset import Axis, Dataset, Kind
from cfcore.data.dates import zone_of
from cfcore.data.recipe import Loaded
from cfcore.errors import InputError, UnsupportedError
from cfcore.evaluation.pace import known_pace
from cfcore.models.base import Model
from cfcore.models.penalty import divisors, penalty_power
from cfcore.models.queries import Queries
from cfcore.models.registry import ModelSpec, with_auto_values
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.memory import require_memory, reserved
from cfcore.runtime.outputs import write_folder
from cfcore.runtime.progress import checkpoint
from cfcore.text import csv_chunks
from cfcore.workflows.neighbors import compares_none, nearest_allowed
from cfcore.workflows.recommend import ListOptions
from cfcore.workflows.setup import Setup

_AT_ONCE, _ROWS_AT_ONCE = 512, 200_000
_FILES_OF_SOME_MODELS = (
    "history.parquet",
    "item_weights.parquet",
    "user_vectors.parquet",
    "item_vectors.parquet",
)
# The seconds that it takes to find and to write the rows of one user, or of one item.
_SECONDS_TO_WRITE = {"user": 5e-5, "item": 1e-3}
FileContents = dict[str, bytes]


def write_split(setup: Setup, folder: Path) -> list[Path]:
    """Write the files of `split_files` into a folder, and return their paths."""
    return write_folder(folder, split_files(setup), setup.loaded.input_files)


def write_model(loaded: Loaded, spec: ModelSpec, folder: Path) -> list[Path]:
    """Write the files of `model_files` in place of any earlier model's, and return their paths."""
    files = model_files(loaded.data, spec)
    obsolete = [name for name in _FILES_OF_SOME_MODELS if name not in files]
    return write_folder(folder, files, loaded.input_files, obsolete)


def split_frames(setup: Setup) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and the test events, with `user`, `item` and, where the data has them, `rating`,
    `time` and `count`.
    """
    split = setup.study.split
    if split.fold_count > 1:
        raise InputError(
            "K-fold has several training sets. Choose a split with one, such as holdout or time."
        )
    split.fold()  # Refuses a split with an empty side.
    data, events = split.data, split.data.events
    frame = pd.DataFrame(
        {
            "user": data.users.ids[events.by_user.row_indices],
            "item": data.items.ids[events.by_user.columns],
        }
    )
    if not data.implicit:
        frame["rating"] = events.by_user.values
    if events.times is not None and data.has_times:
        frame["time"] = _written_times(data)
    if events.counts is not None:
        is_whole = bool((events.counts % 1 == 0).all())
        frame["count"] = events.counts.astype(np.int64) if is_whole else events.counts
    return frame[split.parts != 0].reset_index(drop=True), frame[split.parts == 0].reset_index(
        drop=True
    )


def _written_times(data: Dataset) -> pd.DatetimeIndex:
    """Return each event's time on the data's own clock, to the microsecond."""
    times = pd.DatetimeIndex(
        (np.asarray(data.events.times) * 10**6).round().astype("datetime64[us]")
    )
    return (
        times.tz_localize("UTC").tz_convert(zone_of(data.utc_offset)) if data.utc_offset else times
    )


def split_files(setup: Setup) -> FileContents:
    def parts(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
        for first in range(0, len(frame), _ROWS_AT_ONCE):
            checkpoint("Writing the split", first / len(frame))
            yield frame.iloc[first : first + _ROWS_AT_ONCE]

    with reserved(
        120 * len(setup.study.split.parts),
        "Writing the split",
        "Use cfcore split on a larger machine.",
    ):
        frames = zip(("train.csv", "test.csv"), split_frames(setup), strict=True)
        return {
            name: b"".join(text.encode() for text in csv_chunks(parts(frame)))
            for name, frame in frames
        }


def split_seconds(setup: Setup) -> float:
    """About how long `split_files` takes."""
    return 3e-6 * len(setup.study.split.parts)


def model_seconds(data: Dataset, spec: ModelSpec, kind: Kind) -> float:
    """Return about how long it takes to fit a model, and to write rows for each user or each item.

    The time of scoring counts only if a test on this data has measured it, as tests on large data do.
    """
    settings = spec.settings
    scoring = known_pace(data, settings) or 0.0
    return settings.fit_seconds(data) + len(data.axis(kind)) * (scoring + _SECONDS_TO_WRITE[kind])


def all_neighbors(
    data: Dataset, spec: ModelSpec, kind: Kind, rules: ListOptions
) -> Iterator[pd.DataFrame]:
    """Yield every user's or item's nearest, a few hundred at a time.

    An item that the rules exclude has no rows of its own, and is nobody's neighbor.
    """
    if kind not in spec.settings.capabilities.neighbors:
        raise compares_none(spec, kind)
    model = spec.settings.fit(data)
    axis = data.axis(kind)
    is_allowed = rules.allowed(data) if kind == "item" else np.ones(len(axis), bool)
    allowed = np.flatnonzero(is_allowed)
    for first in range(0, len(allowed), _AT_ONCE):
        checkpoint("Finding neighbors", first / len(allowed))
        positions = allowed[first : first + _AT_ONCE]
        tables = [
            nearest_allowed(model, kind, position, rules.n, is_allowed)
            for position in positions.tolist()
        ]
        lengths = [len(table) for table in tables]
        others = np.concatenate([table.index for table in tables]).astype(int)
        ranks = np.concatenate([np.arange(length) + 1 for length in lengths])
        frame = pd.DataFrame(
            {
                "id": axis.ids[np.repeat(positions, lengths)],
                "rank": ranks,
                "neighbor": axis.ids[others],
            }
        )
        yield frame.assign(
            label=axis.labels[others],
            similarity=np.concatenate([table["weight"] for table in tables]),
        )


def what_it_offers(data: Dataset, spec: ModelSpec) -> tuple[bool, bool]:
    """Return whether a model has similar items to export, and whether it has weights or vectors."""
    return "item" in spec.settings.capabilities.neighbors, has_model_files(spec)


def has_model_files(spec: ModelSpec) -> bool:
    """Return whether a model has item weights or item vectors, which `model_files` can write."""
    capabilities = spec.settings.capabilities
    return capabilities.item_weights or "item" in capabilities.vectors


def model_files(data: Dataset, spec: ModelSpec) -> FileContents:
    """Return what a model has learned as Parquet tables, and a `settings.json` on how they score."""
    if not has_model_files(spec):
        raise UnsupportedError(
            f"{spec.title} has no item weights or vectors to export. "
            "Export its lists instead, or choose a model such as item_knn, ease or puresvd."
        )
    tables, formula = _learned_tables(data, spec)
    item_columns = {
        "item": data.items.ids,
        "label": data.items.labels,
        "ratings": data.popularity,
        "divisor": divisors(data, penalty_power(spec.settings)),
    }
    tables["items"] = [pd.DataFrame(item_columns)]
    files = {f"{name}.parquet": _parquet(frames) for name, frames in tables.items()}
    about = {
        "model": spec.text,
        "settings": _stated_settings(data, spec),
        "digest": data.digest,
        "score": formula,
    }
    files["settings.json"] = (json.dumps(about, indent=2, ensure_ascii=False) + "\n").encode()
    return files


def _stated_settings(data: Dataset, spec: ModelSpec) -> dict[str, object]:
    """Return a model's settings by name, with what `auto` came to and without unused extras."""
    values = asdict(spec.settings)
    for name, declared in spec.settings.params().items():
        if declared.is_extra and values[name] == declared.default:
            del values[name]
    return values | dict(with_auto_values(spec, data).auto)


def _learned_tables(
    data: Dataset, spec: ModelSpec
) -> tuple[dict[str, Iterable[pd.DataFrame]], str]:
    """Fit a model, and return its weights or vectors as tables, with a sentence on how they score.

    Each table comes in one or more parts, under its file's name.
    """
    capabilities = spec.settings.capabilities
    model = spec.settings.fit(data)
    tables: dict[str, Iterable[pd.DataFrame]] = {}
    if capabilities.item_weights:
        tables["item_weights"] = _weights(model)
        tables["history"] = [data.to_frame().assign(input=model.inputs(data.by_user).values)]
        return tables, "The sum of input × weight over the user's history."
    if capabilities.factorization:
        everyone = Queries.of_users(data, np.arange(len(data.users)))
        user_vectors, item_vectors = model.factorization(everyone)
        tables["user_vectors"] = [_vectors(data.users, user_vectors)]
        tables["item_vectors"] = [_vectors(data.items, item_vectors)]
        tables["history"] = [data.to_frame()]
        return tables, "The dot product of the user's vector and the item's."
    tables["item_vectors"] = [_vectors(data.items, model.vectors("item"))]
    return tables, "The plug-in's own."


def _vectors(axis: Axis, vectors: Floats) -> pd.DataFrame:
    frame = pd.DataFrame(vectors, columns=[f"f{factor + 1}" for factor in range(vectors.shape[1])])
    return pd.concat([pd.DataFrame({axis.kind: axis.ids}), frame], axis="columns")


def _weights(model: Model) -> Iterator[pd.DataFrame]:
    """An item's weights are the scores that a history of that item alone gets, for each unit of its input."""
    data, ids = model.data, model.data.items.ids
    rating = max(data.scale, key=abs) or 1.0
    for first in range(0, len(ids), model.block_size):
        checkpoint("Writing the weights", first / len(ids))
        items = np.arange(first, min(first + model.block_size, len(ids)))
        ratings = np.full(len(items), rating)
        history = Rows.of(np.arange(len(items) + 1), items, ratings, len(ids))
        scores = model.scores(Queries.of_visitors(history))
        weights = scores / model.inputs(history).values[:, None]
        rows, targets = np.nonzero(weights)
        if first == 0:
            require_memory(
                16 * len(rows) * len(ids) / len(items),
                "Writing every weight",
                "Export similar items instead.",
            )
        yield pd.DataFrame(
            {
                "item": ids[items[rows]],
                "target": ids[targets],
                "weight": weights[rows, targets].astype(np.float32),
            }
        )


def _parquet(frames: Iterable[pd.DataFrame]) -> bytes:
    tables, content = (
        (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames),
        io.BytesIO(),
    )
    first = next(tables)
    with pq.ParquetWriter(content, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
    return content.getvalue()
