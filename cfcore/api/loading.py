"""Loading ratings, and one person's profile."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cfcore.arguments import as_path, checks_keywords, refuse_empty_paths
from cfcore.data.filters import Filters
from cfcore.data.profiles import Profile
from cfcore.data.reading import ReadOptions, read
from cfcore.data.reading.options import SWITCHES
from cfcore.data.recipe import Loaded, Recipe, source_text
from cfcore.errors import AmbiguityError
from cfcore.workflows.queries import imported_profile

Column = str | int | None  # A column's name, its number from 1, or "none". None is worked out.
Values = str | float | Sequence[str | float] | None  # A list, or a text with commas.


@checks_keywords
def load(
    source: str | Path | pd.DataFrame | Sequence[str | Path],
    items: str | Path | None = None,
    users_file: str | Path | None = None,
    *,
    user: Column = None,
    item: Column = None,
    rating: Column = None,
    time: Column = None,
    title: Column = None,
    swap: bool = False,
    layout: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    zeros: str | None = None,
    not_rated: Values = None,
    scale: Values = None,
    dates: str | None = None,
    values: str | None = None,
    keep: str | Sequence[str] = (),
    drop: str | Sequence[str] = (),
    missing_ids: Values = None,
    weights: str | None = None,
    item_lists: bool | None = None,
    spellings: str | None = None,
    join: str | None = None,
    accept: bool = False,
    min_user_ratings: int = 1,
    min_item_ratings: int = 1,
    liked_from: float | None = None,
) -> Loaded:
    """Load a named data set, files or a DataFrame.

    A reading option that is left at None is worked out from the table. Where the table does not
    tell, the error names the option to pass. Named data sets take only the last three arguments.

    Args:
        source: A name such as "movielens-small", a path, several paths or a DataFrame. A `Path`
            is always a file, even where a data set has its name.
        items: A file of titles, genres and other details of the items.
        users_file: A file of details of the users.
        user: The column of users, by name or by number from 1.
        item: The column of items.
        rating: The column of ratings or counts. "none" makes the data implicit.
        time: The column of times, or "none".
        title: The column of the items' titles, or "none".
        swap: Whether to exchange users and items, after the columns are found.
        layout: What a line is: a rating ("long"), a row of a matrix ("wide"), a user and their
            items ("lists") or a basket ("baskets").
        header: Whether the first row names the columns.
        encoding: The encoding of a text file, such as "cp1251".
        separator: What stands between the columns: a character, "tab" or "space".
        sheet: The name of the sheet to read in a workbook, or "all" to stack those that are alike.
        zeros: What a 0 means: "ratings" or "unrated".
        not_rated: Values that stand for no rating, such as "-1,99", or "none".
        scale: The lowest and the highest real rating, such as (1, 5).
        dates: How to read 01/02/03: "day-first", "month-first" or "year-first".
        values: Whether the values are "ratings" or "counts". Counts make the data implicit.
        keep: Conditions that a row must meet, such as "country=Peru,Chile".
        drop: Conditions that leave a row out, such as "status=returned".
        missing_ids: Ids that stand for none, such as "N/A,guest", or "none". "user:0" is for
            users alone. In a wide table, a heading that is listed becomes a detail.
        weights: The count of a row by its event type, such as "event=view:1,purchase:5". Rows of
            other types are left out.
        item_lists: Whether each cell of the column of items lists several.
        spellings: Whether ids that differ only in case and spaces stay "apart" or are "merged".
        join: Whether to join an order's "first" or "last" row, if it has several. "none" joins no
            tables.
        accept: Whether to take the likeliest reading, where there is one, instead of asking.
        min_user_ratings: Leave out the users with fewer ratings.
        min_item_ratings: Leave out the items with fewer ratings.
        liked_from: Keep only the ratings of at least this value, as implicit data.

    Returns:
        The data, to pass to the other functions. Its `data.to_frame()` has the ratings as they
        were understood, and its `reading.notes` the guesses that were made about a table.

    Example:
        >>> frame = pd.DataFrame({"who": ["a", "a", "b"], "what": ["x", "y", "x"], "n": [5, 3, 4]})
        >>> api.load(frame, user="who", item="what", rating="n").summary
        '2 users rated 2 items on a scale of 3 to 5.'
    """
    refuse_empty_paths(items, users_file)
    # ReadOptions turns the numbers and the lists among these into text.
    given: dict[str, Any] = {
        "user": user,
        "item": item,
        "rating": rating,
        "time": time,
        "title": title,
        "swap": swap,
        "layout": layout,
        "header": header,
        "encoding": encoding,
        "separator": separator,
        "sheet": sheet,
        "zeros": zeros,
        "not_rated": not_rated,
        "scale": scale,
        "dates": dates,
        "values": values,
        "keep": keep,
        "drop": drop,
        "missing_ids": missing_ids,
        "weights": weights,
        "item_lists": item_lists,
        "spellings": spellings,
        "join": join,
        "accept": accept,
    }
    filters = Filters(
        min_user_ratings=min_user_ratings,
        min_item_ratings=min_item_ratings,
        liked_from=liked_from,
    )
    recipe = Recipe(
        sources=(),
        items=str(items) if items else None,
        options=ReadOptions(**given),
        filters=filters,
        users_file=str(users_file) if users_file else None,
    )
    try:
        return _load_source(source, recipe)
    except AmbiguityError as question:
        if advice := question.advice(_as_argument, ", "):
            question.add_note(advice)
        raise


def _load_source(
    source: str | Path | pd.DataFrame | Sequence[str | Path], recipe: Recipe
) -> Loaded:
    """Load a name, files or a frame with a recipe's options and filters, ignoring its `sources`."""
    if isinstance(source, pd.DataFrame):
        reading = read(source, recipe.options, recipe.items, recipe.users_file)
        return Loaded(reading.data, recipe.filters, reading, recipe)
    sources = [source] if isinstance(source, str | Path) else source
    refuse_empty_paths(*sources)
    return replace(recipe, sources=tuple(map(source_text, sources))).load()


def _as_argument(option: str, value: str | None) -> str:
    """Return how a reading option is passed to `load` with a value, or its name for None."""
    if value is None:
        return option
    return f"{option}={value.title() if option in SWITCHES else repr(value)}"


@checks_keywords
def load_profile(path: str | Path, loaded: Loaded) -> Profile:
    r"""Read one person's ratings, and match them to the items of some data.

    Args:
        path: An export of Letterboxd, IMDb or Goodreads, or a profile from the dashboard.
        loaded: The data whose items the ratings are for.

    Returns:
        A profile to pass to `recommend` or `predict`. It has the `ratings` by item id, the
        `times` at which they were given, the `unmatched` titles, the ids of the `disliked` items
        where only likes count, and `notes`.

    Example:
        >>> _ = Path("mine.csv").write_text("Name,Year,Rating\nThe Matrix,1999,4.5\n")
        >>> api.load_profile("mine.csv", api.load("movielens-small")).ratings
        {'2571': 4.5}
    """
    return imported_profile(as_path(path), loaded)
