"""The commands that look at data, or at one model on it."""

import sys
from typing import TYPE_CHECKING, Any

import click

from cfcore.cli import options
from cfcore.cli.loading import load
from cfcore.cli.options import Options
from cfcore.cli.output import note, print_json, print_table, records, running, say
from cfcore.errors import InputError

if TYPE_CHECKING:
    from cfcore.data.recipe import Loaded


def _load_for_model(sources: tuple[str, ...], reading: Options, model: str) -> "Loaded":
    from cfcore.models.registry import fit

    loaded = load(sources, reading)
    note(fit(model, loaded.data).notes)
    return loaded


@click.command()
@options.data
@click.option(
    "--left-out",
    type=click.File("w", encoding="utf-8"),
    help="Write the rows that were left out to this CSV file.",
)
@options.as_json
@options.reading
@running()
def inspect(data: tuple[str, ...], left_out: Any, as_json: bool, reading: Options) -> None:
    """Count users, items and ratings, and say what was left out."""
    from cfcore.data.statistics import short_head
    from cfcore.text import to_csv

    loaded = load(data, reading)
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
    if left_out and loaded.reading:
        left_out.write(to_csv(loaded.reading.left_out))
    if as_json:
        return print_json(facts)
    facts |= {
        "scale": "{:g} to {:g}".format(*ratings.scale),
        "mean": f"{ratings.mean:.4f}",
        "sparsity": f"{ratings.sparsity:.2%}",
        "implicit": "yes" if ratings.implicit else "no",
        "dropped": sum(loaded.reading.dropped.values()) if loaded.reading else 0,
    }
    return say(f"{name:12}{value}" for name, value in facts.items())


@click.command()
@options.data
@options.model
@click.option("--user", metavar="ID")
@click.option("--item", metavar="ID")
@options.count
@options.as_json
@options.reading
@running()
def neighbors(
    data: tuple[str, ...],
    model: str,
    user: str | None,
    item: str | None,
    n: int,
    as_json: bool,
    reading: Options,
) -> None:
    """List the nearest users or items."""
    from cfcore import api

    found = api.neighbors(_load_for_model(data, reading, model), model, user=user, item=item, n=n)
    print_json({"neighbors": records(found)}) if as_json else print_table(found)


def _prediction_json(found: Any) -> Options:
    return dict(vars(found)) | {"terms": records(found.terms), "votes": found.votes and _prediction_json(found.votes)}


@click.command()
@options.data
@options.model
@click.option("--user", metavar="ID", required=True)
@click.option("--item", metavar="ID", required=True)
@options.as_json
@options.reading
@running()
def predict(data: tuple[str, ...], model: str, user: str, item: str, as_json: bool, reading: Options) -> None:
    """Explain one score as terms that add up to it."""
    from cfcore import api

    found = api.predict(_load_for_model(data, reading, model), model, user=user, item=item)
    if as_json:
        return print_json(_prediction_json(found))
    print_table(found.terms)
    rating = "" if found.prediction is None else f", predicted rating {found.prediction:.4f}"
    voters = "" if found.voters is None else f", voters {found.voters}"
    return say(
        [
            "",
            f"Score {found.score:.4f}{rating}{voters}",
            *([f"Fallback: {found.fallback}"] if found.fallback else []),
        ]
    )


@click.command()
@options.data
@options.model
@click.option("--user", metavar="ID")
@click.option("--profile", metavar="FILE", help="A Letterboxd or IMDb export, or a profile from the dashboard.")
@click.option("--all", "everyone", is_flag=True, help="Stream every user's list as CSV.")
@options.repeats
@options.count
@options.as_json
@options.reading
@running()
def recommend(
    data: tuple[str, ...],
    model: str,
    user: str | None,
    profile: str | None,
    everyone: bool,
    repeats: str,
    n: int,
    as_json: bool,
    reading: Options,
) -> None:
    """List the best unseen items."""
    from cfcore import api
    from cfcore.models.recommend import recommend_all
    from cfcore.models.registry import fit
    from cfcore.text import to_csv

    if (user is not None) + (profile is not None) + everyone != 1:
        raise InputError("Give one of --user, --profile and --all.")
    loaded = _load_for_model(data, reading, model)
    if everyone:
        for index, chunk in enumerate(recommend_all(fit(model, loaded.data), n, repeats == "include")):
            sys.stdout.write(to_csv(chunk, header=index == 0))
        return
    extra: Options = {}
    if profile is None:
        top = api.recommend(loaded, model, user=user, n=n, repeats=repeats)
    else:
        own = api.load_profile(profile, loaded)
        note(
            [
                *own.notes,
                f"Matched {len(own.ratings):,} items.",
                *(f"Not found: {title}" for title in own.unmatched),
            ]
        )
        top, extra = (
            api.recommend(loaded, model, profile=own.ratings, n=n, repeats=repeats),
            {"profile": own.ratings, "unmatched": own.unmatched},
        )
    print_json({"items": records(top)} | extra) if as_json else print_table(top.dropna(axis="columns", how="all"))


ALL = inspect, neighbors, predict, recommend
