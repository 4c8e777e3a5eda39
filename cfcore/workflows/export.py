"""Files for other systems: a split to train on, every item's neighbors, and what a model has learned."""

import csv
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
from cfcore.errors import InputError, Unsupported
from cfcore.models.base import Model, Queries
from cfcore.models.penalty import divisors
from cfcore.models.registry import ModelSpec
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.memory import require_memory, reserved
from cfcore.runtime.progress import checkpoint
from cfcore.text import csv_chunks
from cfcore.workflows.neighbors import compares_none
from cfcore.workflows.queries import fitted_for
from cfcore.workflows.setup import Setup

_AT_ONCE, _ROWS_AT_ONCE = 512, 200_000
Files = dict[str, bytes]


def write_files(files: Files, folder: Path) -> list[Path]:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (folder / name).write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}. Choose another folder.") from None
    return [folder / name for name in files]


def lines_of(file: Path) -> list[str]:
    """The first cell of each line."""
    try:
        return [row[0] for row in csv.reader(file.read_text("utf-8-sig").splitlines()) if row]
    except (OSError, UnicodeError, csv.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise InputError(f"Cannot read {file}: {cause}. Give a text file with an item id on each line.") from None


def item_ids(data: Dataset, lines: Iterable[str]) -> tuple[list[str], list[str]]:
    """The items that lines name by id or by title, and the lines that name none."""
    texts = pd.Index([text for line in lines if (text := line.strip())], dtype="str")
    by_id = data.items.positions_of(texts)
    positions = np.where(by_id >= 0, by_id, data.items.labels.get_indexer(texts))
    return data.items.ids[positions[positions >= 0]].tolist(), texts[positions < 0].tolist()


def split_frames(setup: Setup) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The training and the test events, with `user`, `item` and, where the data has them, `rating` and `time`."""
    split = setup.study.split
    if split.fold_count > 1:
        raise InputError("K-fold has several training sets. Choose a split with one, such as holdout or time.")
    split.fold()  # Refuses a split with an empty side.
    data, events = split.data, split.data.events
    frame = pd.DataFrame(
        {"user": data.users.ids[events.by_user.owners], "item": data.items.ids[events.by_user.columns]}
    )
    if not data.implicit:
        frame["rating"] = events.by_user.values
    if events.times is not None and data.has_times:
        frame["time"] = pd.to_datetime(events.times, unit="s").round("us")
    return frame[split.parts != 0].reset_index(drop=True), frame[split.parts == 0].reset_index(drop=True)


def split_files(setup: Setup) -> Files:
    def parts(frame: pd.DataFrame) -> Iterator[pd.DataFrame]:
        for first in range(0, len(frame), _ROWS_AT_ONCE):
            checkpoint("Writing the split", first / len(frame))
            yield frame.iloc[first : first + _ROWS_AT_ONCE]

    with reserved(120 * len(setup.study.split.parts), "Writing the split", "Use cfcore split on a larger machine."):
        frames = zip(("train.csv", "test.csv"), split_frames(setup), strict=True)
        return {name: b"".join(text.encode() for text in csv_chunks(parts(frame))) for name, frame in frames}


def split_seconds(setup: Setup) -> float:
    """About how long `split_files` takes."""
    return 3e-6 * len(setup.study.split.parts)


def model_seconds(data: Dataset, spec: ModelSpec, kind: Kind) -> float:
    """About how long it takes to fit a model, and to write a few rows for each user or each item."""
    fit, per_user = spec.settings.cost(data)
    return fit + len(data.axis(kind)) * (per_user + (1e-3 if kind == "item" else 5e-5))


def all_neighbors(data: Dataset, spec: ModelSpec, kind: Kind, count: int) -> Iterator[pd.DataFrame]:
    """Every user's or item's nearest, a few hundred at a time."""
    model, axis = fitted_for(data, spec)[0], data.axis(kind)
    for first in range(0, len(axis), _AT_ONCE):
        checkpoint("Finding neighbors", first / len(axis))
        positions = np.arange(first, min(first + _AT_ONCE, len(axis)))
        found = [each for at in positions.tolist() if (each := model.neighbors(kind, at, count)) is not None]
        if not found:
            raise compares_none(spec, kind)
        lengths, others = list(map(len, found)), np.concatenate([each.index for each in found]).astype(int)
        ranks = np.concatenate([np.arange(length) + 1 for length in lengths])
        frame = pd.DataFrame(
            {"id": axis.ids[np.repeat(positions, lengths)], "rank": ranks, "neighbor": axis.ids[others]}
        )
        yield frame.assign(label=axis.labels[others], similarity=np.concatenate([each["weight"] for each in found]))


def what_it_offers(data: Dataset, spec: ModelSpec) -> tuple[bool, bool]:
    """Whether a model has similar items, and whether it has weights or vectors."""
    model = spec.without("popularity_penalty").settings.fit(data)
    has_files = model.inputs(data.by_user.between(0, 1)) is not None or model.vectors("item") is not None
    return model.neighbors("item", 0, 1) is not None, has_files


def model_files(data: Dataset, spec: ModelSpec) -> Files:
    """What the model has learned as Parquet tables, and `settings.json`, which says how they give a score."""
    model = spec.without("popularity_penalty").settings.fit(data)
    settings = asdict(spec.settings) | dict(fitted_for(data, spec)[1].auto)
    tables, formula = _learned(model, spec)
    items = pd.DataFrame({"item": data.items.ids, "label": data.items.labels, "ratings": data.popularity})
    tables["items"] = [items.assign(divisor=divisors(data, settings.get("popularity_penalty", 0)))]
    about = {"model": spec.text, "settings": settings, "digest": data.digest, "score": formula}
    files = {f"{name}.parquet": _parquet(frames) for name, frames in tables.items()}
    return files | {"settings.json": (json.dumps(about, indent=2, ensure_ascii=False) + "\n").encode()}


def _learned(model: Model, spec: ModelSpec) -> tuple[dict[str, Iterable[pd.DataFrame]], str]:
    data = model.data
    everyone, pairs = Queries.of_users(data, np.arange(len(data.users))), data.to_frame()
    if (inputs := model.inputs(data.by_user)) is not None:
        tables = {"item_weights": _weights(model), "history": [pairs.assign(input=inputs.values)]}
        return tables, "The sum of input × weight over the user's history."
    if factorization := model.factorization(everyone):
        vectors = {
            f"{axis.kind}_vectors": [_vectors(axis, each)]
            for axis, each in zip((data.users, data.items), factorization, strict=True)
        }
        return {**vectors, "history": [pairs]}, "The dot product of the user's vector and the item's."
    if (item_vectors := model.vectors("item")) is not None:
        return {"item_vectors": [_vectors(data.items, item_vectors)]}, "The plug-in's own."
    raise Unsupported(
        f"{spec.title} has no item weights or vectors to export. "
        "Export its lists instead, or choose a model such as item_knn, ease or puresvd."
    )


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
        ones = np.ones(len(items))
        history = Rows.of(np.arange(len(items) + 1), items, rating * ones, len(ids))
        visitors, inputs = Queries(history, np.full(len(items), len(data.users)), ones, ones), model.inputs(history)
        assert inputs is not None
        weights = model.scores(visitors) / inputs.values[:, None]
        rows, targets = np.nonzero(weights)
        if first == 0:
            require_memory(
                16 * len(rows) * len(ids) / len(items), "Writing every weight", "Export similar items instead."
            )
        yield pd.DataFrame(
            {"item": ids[items[rows]], "target": ids[targets], "weight": weights[rows, targets].astype(np.float32)}
        )


def _parquet(frames: Iterable[pd.DataFrame]) -> bytes:
    tables, content = (pa.Table.from_pandas(frame, preserve_index=False) for frame in frames), io.BytesIO()
    first = next(tables)
    with pq.ParquetWriter(content, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
    return content.getvalue()
