"""Files for other systems: a split, every item's neighbors, and what a model has learned."""

import io
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from scipy import sparse

from cfcore.csv_writing import to_csv
from cfcore.data.axis import Axis, Kind
from cfcore.data.dataset import Dataset
from cfcore.data.dates import zone_of
from cfcore.data.recipe import Loaded
from cfcore.errors import InputError, UnsupportedError
from cfcore.evaluation.pace import known_pace
from cfcore.models.base import Model, NeighborFinder
from cfcore.models.decay import half_life_of
from cfcore.models.neighbors import neighbor_block_size
from cfcore.models.penalty import divisors, penalty_power
from cfcore.models.queries import Queries
from cfcore.models.registry import ModelSpec, with_auto_values
from cfcore.models.scoring import with_decay
from cfcore.runtime.arrays import Bools, Floats, Ints, Rows
from cfcore.runtime.memory import require_memory, reserved
from cfcore.runtime.outputs import write_folder
from cfcore.runtime.progress import checkpoint, working_on
from cfcore.runtime.threads import THREADS, in_blocks
from cfcore.workflows.neighbors import no_neighbors_error
from cfcore.workflows.recommend import ListOptions
from cfcore.workflows.setup import Setup

_ROWS_PER_CHUNK = 200_000  # The table of neighbors is made in chunks of about this many rows.
# Rough costs, for the estimates of time and memory that come before the work.
_BYTES_PER_EVENT = 200
_SECONDS_PER_EVENT = 1e-6
_BYTES_PER_WEIGHT = 16
_MICROSECONDS_PER_SECOND = 10**6
# Not every model writes these, so one that an earlier export has left may have to be removed.
_FILES_OF_SOME_MODELS = (
    "history.parquet",
    "item_weights.parquet",
    "user_vectors.parquet",
    "item_vectors.parquet",
    "members.parquet",
)
# The seconds that it takes to find and to write the rows of one user, or of one item.
_SECONDS_TO_WRITE = {"user": 5e-5, "item": 2e-4}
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
    """Return the training events and the test events of a set-up's split, which has one fold.

    The columns are `user`, `item` and, where the data has them, `rating`, `time` and `count`.
    """
    split = setup.study.split
    if split.fold_count > 1:
        raise InputError(
            f"There are several training sets in {split.name}. "
            "Choose a split with one, such as holdout or time."
        )
    split.fold()  # Refuses a split with an empty side.
    is_test = split.parts == 0
    return _events_frame(split.data, ~is_test), _events_frame(split.data, is_test)


def _events_frame(data: Dataset, is_kept: Bools) -> pd.DataFrame:
    """Return a row for each of the data's events that `is_kept`."""
    events = data.events
    rows = events.by_user
    columns: dict[str, Any] = {
        "user": data.users.ids[rows.row_indices[is_kept]],
        "item": data.items.ids[rows.columns[is_kept]],
    }
    if not data.implicit:
        columns["rating"] = rows.values[is_kept]
    if events.times is not None and data.has_times:
        columns["time"] = _written_times(data, events.times[is_kept])
    if events.counts is not None:
        is_whole = bool((events.counts % 1 == 0).all())
        columns["count"] = events.counts[is_kept].astype(np.int64 if is_whole else float)
    return pd.DataFrame(columns, copy=False)


def _written_times(data: Dataset, event_times: Floats) -> "pd.Index[Any]":
    """Return some events' times on the data's own clock to the microsecond, or their positions."""
    if not data.has_dates:
        positions: pd.Index[Any] = pd.Index(pd.Series(event_times).convert_dtypes())
        return positions
    microseconds = (event_times * _MICROSECONDS_PER_SECOND).round()
    times = pd.DatetimeIndex(microseconds.astype("datetime64[us]"))
    if not data.utc_offset:
        return times
    return times.tz_localize("UTC").tz_convert(zone_of(data.utc_offset))


def split_files(setup: Setup) -> FileContents:
    """Return the contents of `train.csv` and `test.csv` for a set-up's split, by file name."""
    needed_bytes = _BYTES_PER_EVENT * len(setup.study.split.parts)
    with reserved(needed_bytes, "Writing the split", "Use cfcore split on a larger machine."):
        train, test = split_frames(setup)
        return {"train.csv": to_csv(train).encode(), "test.csv": to_csv(test).encode()}


def split_seconds(setup: Setup) -> float:
    """Return about how many seconds it takes to write a set-up's split as CSV files."""
    return _SECONDS_PER_EVENT * len(setup.study.split.parts)


def model_seconds(data: Dataset, spec: ModelSpec, kind: Kind) -> float:
    """Return about how long it takes to fit a model, and to write rows for each user or each item.

    Scoring counts only if a test on this data has measured its time, as tests on large data do.
    """
    settings = spec.settings
    scoring_seconds = known_pace(data, settings) or 0.0
    seconds_for_one = scoring_seconds + _SECONDS_TO_WRITE[kind]
    return settings.fit_seconds(data) + len(data.axis(kind)) * seconds_for_one


def all_neighbors(
    data: Dataset, spec: ModelSpec, kind: Kind, options: ListOptions
) -> Iterator[pd.DataFrame]:
    """Yield the `options.n` nearest of every user or item, for a few thousand of them at a time.

    The columns are `id`, `rank`, `neighbor`, `label` and `similarity`. An item that the rules
    exclude has no rows of its own, and is nobody's neighbor.
    """
    if kind not in spec.settings.capabilities.neighbors:
        raise no_neighbors_error(spec, kind)
    model = spec.settings.fit(data)
    axis = data.axis(kind)
    allowed = np.flatnonzero(options.allowed(data)) if kind == "item" else np.arange(len(axis))
    find = model.neighbor_finder(kind, allowed, options.n)
    block_size = neighbor_block_size(model, kind)
    chunk_size = max(_ROWS_PER_CHUNK // min(options.n, len(axis)), THREADS * block_size)
    # Even if all are excluded there is one table, which has the columns.
    for first in range(0, max(len(allowed), 1), chunk_size):
        working_on(f"{first:,} of {len(allowed):,} {kind}s")
        positions = allowed[first : first + chunk_size]
        blocks = _find_in_blocks(find, positions, block_size)
        yield _neighbor_table(axis, positions, Rows.stacked(blocks, len(axis)))


def _find_in_blocks(find: NeighborFinder, positions: Ints, block_size: int) -> list[Rows]:
    """Return the neighbors of some users or items, in blocks of this size."""

    def find_block(first: int, last: int) -> Rows:
        return find(positions[first:last])

    return in_blocks(find_block, len(positions), block_size, "Finding neighbors")


def _neighbor_table(axis: Axis, positions: Ints, neighbors: Rows) -> pd.DataFrame:
    """Return a row for each entry of `neighbors`, which has a row for each of `positions`."""
    rows = neighbors.row_indices
    return pd.DataFrame(
        {
            "id": axis.ids[positions[rows]],
            "rank": np.arange(len(rows)) - neighbors.starts[rows] + 1,
            "neighbor": axis.ids[neighbors.columns],
            "label": axis.labels[neighbors.columns],
            "similarity": neighbors.values,
        }
    )


def has_model_files(spec: ModelSpec) -> bool:
    """Return whether a model has weights, vectors or members, which `model_files` can write."""
    capabilities = spec.settings.capabilities
    return capabilities.item_weights or "item" in capabilities.vectors or capabilities.members


def model_files(data: Dataset, spec: ModelSpec) -> FileContents:
    """Return what a model has learned as Parquet files, and a `settings.json` on how they score."""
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
    """Return a model's {setting: value}, with "auto" resolved and without unused extras."""
    values = spec.settings.by_name()
    for name, declared in spec.settings.params().items():
        if declared.is_extra and values[name] == declared.default:
            del values[name]
    return values | dict(with_auto_values(spec, data).auto)


def _learned_tables(
    data: Dataset, spec: ModelSpec
) -> tuple[dict[str, Iterable[pd.DataFrame]], str]:
    """Fit a model, and return its weights or vectors as tables, with a sentence on how they score.

    The dict maps a file's name, without its extension, to the frames that make up that file.
    """
    capabilities = spec.settings.capabilities
    model = spec.settings.fit(data)
    tables: dict[str, Iterable[pd.DataFrame]] = {}
    if capabilities.members:
        tables["members"] = [model.members()]
        return tables, "The sum over the members' scores s of a·asinh(s / p) + b·asinh(s / 2q)."
    everyone = Queries.of_users(data, np.arange(len(data.users)))
    everyone = with_decay(everyone, half_life_of(spec.settings))
    if capabilities.item_weights:
        inputs = everyone.weighted(model.inputs(everyone.history))
        tables["item_weights"] = _weight_tables(model)
        tables["history"] = [data.to_frame().assign(input=inputs.values)]
        return tables, "The sum of input × weight over the user's history."
    if capabilities.factorization:
        user_vectors, item_vectors = model.factorization(everyone)
        tables["user_vectors"] = [_vector_table(data.users, user_vectors)]
        tables["item_vectors"] = [_vector_table(data.items, item_vectors)]
        tables["history"] = [data.to_frame()]
        return tables, "The dot product of the user's vector and the item's."
    tables["item_vectors"] = [_vector_table(data.items, model.vectors("item"))]
    return tables, "The plug-in's own."


def _vector_table(axis: Axis, vectors: Floats) -> pd.DataFrame:
    """Return a table with the id of each user or item, and its factors as `f1`, `f2` and so on.

    `vectors` has a row for each user or item of `axis`, and a column for each factor.
    """
    factor_columns = [f"f{factor + 1}" for factor in range(vectors.shape[1])]
    factors = pd.DataFrame(vectors, columns=factor_columns)
    ids = pd.DataFrame({axis.kind: axis.ids})
    return pd.concat([ids, factors], axis="columns")


def _weight_tables(model: Model) -> Iterator[pd.DataFrame]:
    """Yield a model's non-zero item-to-item weights as `item`, `target` and `weight`, in blocks."""
    ids = model.data.items.ids
    for first in range(0, len(ids), model.block_size):
        checkpoint("Writing the weights", first / len(ids))
        items = np.arange(first, min(first + model.block_size, len(ids)))
        weights = model.item_weights(items)
        if isinstance(weights, Rows):
            entries = weights.where(weights.values != 0).to_scipy().tocoo()
        else:
            entries = sparse.coo_array(weights)
        if first == 0:  # The first block tells about how many weights there are in all.
            needed_bytes = _BYTES_PER_WEIGHT * entries.nnz * len(ids) / len(items)
            require_memory(needed_bytes, "Writing every weight", "Export similar items instead.")
        yield pd.DataFrame(
            {
                "item": ids[items[entries.row]],
                "target": ids[entries.col],
                "weight": entries.data.astype(np.float32),
            }
        )


def _parquet(frames: Iterable[pd.DataFrame]) -> bytes:
    """Return one Parquet file with the rows of one or more frames that have the same columns."""
    tables = (pa.Table.from_pandas(frame, preserve_index=False, nthreads=1) for frame in frames)
    first = next(tables)
    content = io.BytesIO()
    with pq.ParquetWriter(content, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
    return content.getvalue()
