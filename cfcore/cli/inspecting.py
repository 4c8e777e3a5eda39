"""The commands that look at data, or at one model on it."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from cfcore.cli import options
from cfcore.cli.files import OutputFiles
from cfcore.cli.loading import load
from cfcore.cli.options import Options
from cfcore.cli.output import (
    note_no_effect,
    print_exactly,
    print_json,
    print_lines,
    print_notes,
    print_table,
    records,
    running,
)
from cfcore.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from cfcore.data.recipe import Loaded
    from cfcore.workflows.predict import Prediction

_history_option = click.option(
    "--history", metavar="ID,ID,…", help="The items of a cart or a session, oldest first."
)
_MOST_UNKNOWN_NAMED = 10  # At most this many lines of --exclude that fit no item get a note.


@click.command()
@options.data
@click.option(
    "--left-out",
    type=options.output_file,
    help="Write the rows that were left out or merged to this CSV file.",
)
@options.as_json
@options.reading
@running()
def inspect(data: tuple[str, ...], left_out: Path | None, as_json: bool, reading: Options) -> None:
    """Count users, items and ratings, and say what was left out."""
    from cfcore.csv_writing import to_csv
    from cfcore.data.statistics import short_head

    loaded = load(data, reading)
    outputs = OutputFiles({"left_out": left_out}, loaded.input_files)
    ratings = loaded.data
    facts = {
        "users": len(ratings.users),
        "items": len(ratings.items),
        "ratings": len(ratings),
        "scale": list(ratings.scale),
        "mean": ratings.mean,
        "sparsity": ratings.sparsity,
        "implicit": ratings.implicit,
        "head_items": int(short_head(ratings).sum()),
        "dropped": loaded.reading.dropped if loaded.reading else {},
        "digest": ratings.digest,
    }
    if left_out:
        outputs.write({"left_out": to_csv(loaded.left_out)})
    if as_json:
        return print_json(facts)
    facts |= {
        "scale": "{:g} to {:g}".format(*ratings.scale),
        "mean": f"{ratings.mean:.4f}",
        "sparsity": f"{ratings.sparsity:.2%}",
        "implicit": "yes" if ratings.implicit else "no",
        "dropped": sum(loaded.reading.dropped.values()) if loaded.reading else 0,
    }
    return print_lines(f"{name:12}{value}" for name, value in facts.items())


@click.command()
@options.data
@options.model
@click.option("--user", metavar="ID")
@click.option("--item", metavar="ID")
@click.option(
    "--all",
    "of",
    type=click.Choice(["items", "users"]),
    help="Stream the nearest of each one as CSV.",
)
@click.option(
    "--exclude",
    metavar="FILE",
    type=options.input_path,
    help="With --all items: leave out the items in this file.",
)
@options.count
@options.as_json
@options.reading
@running()
def neighbors(
    data: tuple[str, ...],
    model: str,
    user: str | None,
    item: str | None,
    of: str | None,
    exclude: str | None,
    n: int,
    as_json: bool,
    reading: Options,
) -> None:
    """List the nearest users or items."""
    from cfcore import api

    if exclude is not None and of != "items":
        raise InputError("--exclude goes with --all items.")
    if of is not None and (user is not None or item is not None):
        raise InputError("Give one of --user, --item and --all.")
    loaded = load(data, reading)
    if of is None:
        nearest = api.neighbors(loaded, model, user=user, item=item, n=n)
        _print_list(nearest, "neighbors", as_json)
    else:
        excluded = [] if exclude is None else _excluded_ids(loaded, exclude)
        _stream_csv(api.all_neighbors(loaded, model, of, n, excluded), as_json)


def _stream_csv(frames: Iterable["pd.DataFrame"], as_json: bool) -> None:
    """Print the result of --all as one CSV file, piece by piece, and say so if JSON was asked for.

    One JSON object would have to be held in memory whole, both here and by its reader.
    """
    from cfcore.csv_writing import csv_chunks

    if as_json:
        note_no_effect("--json", "--all always streams CSV")
    print_exactly(csv_chunks(frames))


def _excluded_ids(loaded: "Loaded", file: str) -> list[str]:
    """Return the ids of the items that a file names, and say which of its lines name none."""
    from cfcore.data.item_names import items_named, names_in_file

    items = loaded.data.items
    is_named, unknown = items_named(items, names_in_file(Path(file)))
    misses = [f"No item to exclude: {name}" for name in unknown[:_MOST_UNKNOWN_NAMED]]
    print_notes([f"Excluding {is_named.sum():,} items.", *misses])
    return items.ids[is_named].tolist()


def _print_list(table: "pd.DataFrame", key: str, as_json: bool, **extra: object) -> None:
    """Print a table's model and notes, and then the table without its empty columns.

    With `as_json` it prints an object instead, with the rows under `key` and the `extra` entries.
    """
    print_notes([table.attrs["model"], *table.attrs["notes"]])
    if as_json:
        print_json({key: records(table)} | extra)
    else:
        print_table(table.dropna(axis="columns", how="all"))


def _ids_in(history: str | None) -> list[str] | None:
    """Return the ids in the text of --history, in which one with a comma stands in quotes."""
    from cfcore.data.reading.options import split_values

    return None if history is None else [item for item in split_values(history) if item]


def _prediction_json(prediction: "Prediction") -> Options:
    """Return a prediction in the form that `cfcore predict --json` prints."""
    return {
        "score": prediction.score,
        "prediction": prediction.prediction,
        "fallback": prediction.fallback,
        "voters": prediction.voters,
        "terms": records(prediction.terms),
        "votes": _prediction_json(prediction.votes) if prediction.votes else None,
        "members": {label: records(terms) for label, terms in prediction.members.items()},
    }


def _prediction_lines(prediction: "Prediction") -> list[str]:
    """Return the lines that sum up a prediction below the table of its terms."""
    summary = f"Score {prediction.score:.4f}"
    if prediction.prediction is not None:
        summary += f", predicted rating {prediction.prediction:.4f}"
    if prediction.voters is not None:
        summary += f", voters {prediction.voters}"
    lines = [summary]
    if prediction.votes:
        lines.append(f"Lists follow the votes, which add up to {prediction.votes.score:.4f}")
    if prediction.fallback:
        lines.append(f"Fallback: {prediction.fallback}")
    return lines


@click.command()
@options.data
@options.model
@click.option("--user", metavar="ID")
@_history_option
@click.option("--item", metavar="ID", required=True)
@click.option(
    "--repeats",
    type=click.Choice(["exclude", "include"]),
    default="exclude",
    help="For a blend: score as for lists that may hold the history.",
)
@options.as_json
@options.reading
@running()
def predict(
    data: tuple[str, ...],
    model: str,
    user: str | None,
    history: str | None,
    item: str,
    repeats: str,
    as_json: bool,
    reading: Options,
) -> None:
    """Explain one score as terms that add up to it."""
    from cfcore import api

    if (user is None) == (history is None):
        raise InputError("Give one of --user and --history.")
    loaded = load(data, reading)
    prediction = api.predict(
        loaded, model, user=user, history=_ids_in(history), item=item, repeats=repeats
    )
    print_notes([prediction.spec.title, *prediction.notes])
    if repeats == "include" and not prediction.spec.settings.capabilities.members:
        note_no_effect("--repeats", "only a blend's scores depend on it")
    if as_json:
        print_json(_prediction_json(prediction))
    else:
        print_table(prediction.terms)
        print_lines(["", *_prediction_lines(prediction)])


@click.command()
@options.data
@options.model
@click.option("--user", metavar="ID")
@click.option(
    "--profile",
    type=options.input_path,
    metavar="FILE",
    help="An export from Letterboxd, IMDb or Goodreads, or a profile from the dashboard.",
)
@_history_option
@click.option("--all", "everyone", is_flag=True, help="Stream every user's list as CSV.")
@options.listing
@options.as_json
@options.reading
@running()
def recommend(
    data: tuple[str, ...],
    model: str,
    user: str | None,
    profile: str | None,
    history: str | None,
    everyone: bool,
    listing: Options,
    as_json: bool,
    reading: Options,
) -> None:
    """List the best items, each with its reason."""
    from cfcore import api

    is_given = [user is not None, profile is not None, history is not None, everyone]
    if sum(is_given) != 1:
        raise InputError("Give one of --user, --profile, --history and --all.")
    loaded = load(data, reading)
    if "exclude" in listing:
        listing["exclude"] = _excluded_ids(loaded, listing["exclude"])
    if everyone:
        if "head_share" in listing and "tail_only" not in listing:
            note_no_effect("--head-share", "with --all, only --tail-only uses it")
        _stream_csv(api.recommend_all(loaded, model, **listing), as_json)
    elif profile is None:
        top = api.recommend(loaded, model, user=user, history=_ids_in(history), **listing)
        _print_list(top, "items", as_json)
    else:
        visitor = api.load_profile(profile, loaded)
        misses = [f"Not found: {title}" for title in visitor.unmatched]
        print_notes([*visitor.notes, f"Matched {len(visitor.ratings):,} items.", *misses])
        top = api.recommend(loaded, model, profile=visitor, **listing)
        top.attrs["notes"] = [text for text in top.attrs["notes"] if text not in visitor.notes]
        _print_list(top, "items", as_json, profile=visitor.ratings, unmatched=visitor.unmatched)


ALL = inspect, neighbors, predict, recommend
