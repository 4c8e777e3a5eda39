"""Choosing the columns of users and of items in a long table."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from cfcore.data.reading.column import MOST, Column, Sample
from cfcore.data.reading.names import is_other_id, plain
from cfcore.data.reading.planning.columns import (
    ENOUGH_ROWS,
    Pick,
    is_constant,
    is_explained,
    is_lasting_id,
    is_mostly_empty,
    never_repeats,
    pair_count,
    without,
)
from cfcore.data.reading.planning.rows import holds_event_types
from cfcore.data.reading.table import Table

# How much more often than a rival a column may be blank. A product without a code still has a
# name, but a customer without a number is a guest.
_BLANK_SLACK = {"user": 0.5, "item": 0.1}
_FEW_VALUES = 3  # A column with no more values, in many rows, holds kinds and not ids.
_SLIPS = 0.05  # This share of the ids may have a second name, as a renamed product has.
_TITLE_OR_SONG = "Is an item a title with its artist, or the title alone?"
_FEWEST_DUETS = 2  # Once, two tracks of one title may follow each other by chance.
# Ids come again. A column with more distinct values than this for each row hardly does.
_MOST_VARIETY = 0.8
# Ratings seldom repeat a pair. With fewer pairs than this for each row, the ids are in doubt.
_FEWEST_PAIRS = 0.8
_FEWEST_FOR_SIDES = 100  # With fewer rows, items may well be seen once each.
_AMOUNT = r"\W{0,3}\d.*"  # A number, which may follow a sign and a currency.


def named_id(table: Table, role: str, free: Sequence[Sample]) -> Pick | None:
    """Return the pick among the `free` columns whose names fit "user" or "item", or else None."""
    named = _fittest(role, [column for column in _named(table, role) if column in free])
    if not named:
        return None
    best = named[0]
    others = without(possible_ids(free), named)
    # Titles stand for the items only where no column of ids does that better.
    is_title = role == "item" and (not best.is_named("item") or best.is_named("vague item"))
    if is_title and (titled := _id_with_title(best, others)):
        return Pick(titled, f"'{best.label}' names it")
    if role == "user" and (lasting := _lasting_id(best, [*named, *others])):
        return lasting
    rivals = [column for column in named[1:] if column.is_named(role)]
    if is_title:
        rivals += [column for column in others if is_other_id(column.name)]
    if best.is_named("track"):
        rivals = [column for column in rivals if not column.is_named("artist", "album")]
    doubt = next(_doubts_of_a_name(best, role, rivals, others), "")
    if not doubt and (songs := _tracks_by_artist(table, best)):
        return songs
    return Pick(best, "its name says so", doubt, [*named[1:], *others])


def _lasting_id(users: Sample, columns: Sequence[Sample]) -> Pick | None:
    """Return the column of permanent customer ids as a proposal, or None if there is none.

    Such a column gives one id to people who have several ids in `users`.
    """
    for column in columns:
        if is_lasting_id(column, users) and _go_along(users, column):
            doubt = (
                f"Several of '{users.label}' share one '{column.label}'. "
                "Which of the two are the users?"
            )
            return Pick(column, "it lasts from order to order", doubt, [users])
    return None


def _tracks_by_artist(table: Table, tracks: Sample) -> Pick | None:
    """Return a pick of titles joined to their artists, if some title has several artists.

    It is in doubt if many titles also have rows without an artist, which would be further items, or
    if the rows look like the credits of duets.
    """
    artists = table.named("artist")
    are_titles = tracks.is_named("track") and tracks.is_words and not tracks.is_named("id")
    if not (artists and are_titles):
        return None
    pairs = _credits(tracks.whole, artists[0].whole)
    has_artist = pairs["artist"] != ""
    if pairs.loc[has_artist, "track"].is_unique:
        return None
    partly_named_count = pairs.loc[~has_artist, "track"].isin(pairs.loc[has_artist, "track"]).sum()
    doubt = ""
    if partly_named_count > _SLIPS * tracks.whole.distinct:
        doubt = (
            f"Several artists have tracks of one title, but '{artists[0].label}' is often empty. "
            + _TITLE_OR_SONG
        )
    elif _credits_follow_each_other(tracks.whole, artists[0].whole, pairs[has_artist]):
        doubt = (
            f"A track seems to have a row for each of its artists in '{artists[0].label}'. "
            + _TITLE_OR_SONG
        )
    songs = table.combined(tracks.whole, artists[0].whole)
    return Pick(songs.sample, "several artists have tracks of one title", doubt, [tracks])


def _credits(tracks: Column, artists: Column) -> pd.DataFrame:
    """Return the distinct pairs of a track's code and an artist's name, which is in lower case."""
    pairs = pd.DataFrame({"track": tracks.codes, "artist": artists.codes}).drop_duplicates()
    pairs = pairs[~tracks.like("")[pairs["track"]]]
    names = artists.texts.str.lower().mask(artists.blank, "")
    return pairs.assign(artist=names.array[pairs["artist"].to_numpy()]).drop_duplicates()


def _credits_follow_each_other(tracks: Column, artists: Column, pairs: pd.DataFrame) -> bool:
    """Return whether a title's further artists come in the rows right after its first one.

    `pairs` has the distinct pairs of a track and an artist.
    """
    further_artist_count = pairs["track"].duplicated().sum()
    has_same_track = np.diff(tracks.codes) == 0
    has_other_artist = np.diff(artists.codes) != 0
    run_count = np.count_nonzero(has_same_track & has_other_artist)
    return bool(run_count >= max(further_artist_count, _FEWEST_DUETS))


def _go_along(first: Sample, second: Sample) -> bool:
    """Return whether each value of one of two columns nearly always has one value in the other."""
    return pair_count(first, second) <= (1 + _SLIPS) * max(first.distinct, second.distinct)


def _is_next_of(first: Sample, column: Sample) -> bool:
    """Return whether a column has the name of another with a number after it, as product_2 has."""
    name = plain(column.name)
    return name[-1:].isdecimal() and name.rstrip("0123456789") == plain(first.name)


def _named(table: Table, role: str) -> list[Sample]:
    """Return the columns whose names fit "user" or "item", the best first.

    Items may go by their titles, or by a name such as "album" that can also mean something else.
    """
    if role == "user":
        return table.named("user")
    vague = table.named("vague item")
    ids = without(table.named("item", "item title"), vague)
    titles = without(table.named("title"), table.named("bare name"))
    weak = [*titles, *(column for column in vague if column.is_words)]
    usable = [column for column in weak if not (never_repeats(column) or _has_few_values(column))]
    return list(dict.fromkeys([*ids, *usable]))


def _fittest(role: str, columns: list[Sample]) -> list[Sample]:
    """Return the columns for a role without those that have a fault which another one lacks."""
    columns = _unless_all(columns, is_constant)
    columns = _unless_all(columns, _has_few_values)
    least_blank = min((column.blank_share for column in columns), default=0)
    most_blank = least_blank + _BLANK_SLACK[role]
    columns = _unless_all(columns, lambda column: column.blank_share > most_blank)
    columns = _unless_all(columns, lambda column: column.has_fractions)
    columns = _unless_all(columns, never_repeats)
    # Beside a column of many ids, small numbers count the lines of an order.
    has_many_ids = any(column.distinct > ENOUGH_ROWS for column in columns)
    return _unless_all(columns, lambda column: column.is_scale and has_many_ids)


def _unless_all(columns: list[Sample], has_fault: Callable[[Sample], bool]) -> list[Sample]:
    """Return the columns without those that have a fault, unless all have it."""
    return [column for column in columns if not has_fault(column)] or columns


def _has_few_values(column: Sample) -> bool:
    """Return whether a column has only two or three values in many rows."""
    return column.distinct <= _FEW_VALUES and len(column) >= 2 * ENOUGH_ROWS


def _id_with_title(titles: Sample, others: Sequence[Sample]) -> Sample | None:
    """Return the column of ids that a column of `titles` gives names to, if there is one."""
    for column in others:
        is_id = is_other_id(column.name) or plain(column.name) == "id"
        if is_id and titles.describes(column):
            return column
    return None


def _doubts_of_a_name(
    column: Sample, role: str, rivals: Sequence[Sample], others: Sequence[Sample]
) -> Iterator[str]:
    """Yield the reasons to doubt a column of ids although its name fits.

    Args:
        column: The column that fits best.
        role: Either "user" or "item".
        rivals: The other columns whose names fit.
        others: The columns without such a name that could hold ids.
    """
    if is_mostly_empty(column):
        yield (
            f"The {role}s seem to be in '{column.label}', but it is mostly empty. "
            "If an empty cell means the same as above, as in a pivot table, fill it in."
        )
    if others and (is_constant(column) or _has_few_values(column)):
        yield f"The {role}s seem to be in '{column.label}', but it has too few values."
    for rival in rivals:
        holds_kinds = rival.distinct <= _FEW_VALUES < column.distinct
        if not (_go_along(column, rival) or holds_kinds):
            yield f"Both '{column.label}' and '{rival.label}' could hold the {role}s."
    for other in others:
        if _is_next_of(column, other):
            yield (
                f"'{other.label}' seems to hold further {role}s, which would be left out. "
                "Save one a row, or read each line as a list."
            )


def possible_ids(columns: Sequence[Sample]) -> list[Sample]:
    """Return the columns that could hold ids, as far as their names and values tell."""
    possible = []
    for column in columns:
        is_measure = column.is_named("measure", "total") and column.share_like(_AMOUNT) >= MOST
        is_amount = is_measure or (column.has_fractions and not is_other_id(column.name))
        is_taken = column.is_named("user", "item", "item title", "rating", "count")
        is_text = column.is_named("genres", "return", "remark")
        if not (is_amount or is_taken or is_text or is_constant(column)):
            possible.append(column)
    return possible


def guessed_ids(free: Sequence[Sample], known: Sequence[Sample]) -> list[Sample]:
    """Return the likeliest columns for the ids that no name tells, in the table's order.

    `known` has the column of users or of items, if one is found. The result may be too short.
    """

    def faults(column: Sample) -> tuple[bool, ...]:
        """Return what speaks against a column, the gravest first."""
        is_id = is_other_id(column.name) or column.is_named("bare name")
        return (
            holds_event_types(column),
            is_explained(column, known),
            (column.is_unique or never_repeats(column)) and bool(column.name),
            not is_id,
            column.is_scale,
            column.is_named("order", "label"),
        )

    possible = possible_ids(free)
    likeliest = sorted(possible, key=faults)[: 2 - len(known)]
    return [column for column in possible if column in likeliest]


def orders_as_users(free: Sequence[Sample], item: Sample) -> Pick | None:
    """Return a pick of the column of orders as the users, if no other column could be customers.

    A customer is the same in all lines of an order, so such a column would show.
    """
    possible = possible_ids(free)
    orders = [column for column in possible if column.is_named("order") and not column.is_scale]
    if len(orders) != 1 or orders[0].is_unique:
        return None
    for column in without(possible, orders):
        if column.describes(orders[0], _SLIPS) and not column.describes(item):
            return Pick(orders[0], doubt=_doubt_of_orders(orders[0], column), rivals=possible)
    return Pick(orders[0], "no column names customers, so each order stands for one")


def _doubt_of_orders(orders: Sample, rival: Sample) -> str:
    """Return the sentence that doubts orders as users, since a `rival` could be their customers."""
    return (
        f"No column is named as users. Each '{orders.label}' can stand for one, "
        f"unless '{rival.label}' holds them."
    )


def may_be_swapped(user: Sample, item: Sample) -> bool:
    """Return whether most of the guessed items have a single row, unlike the guessed users."""
    rows = len(item.whole)
    is_large = rows >= _FEWEST_FOR_SIDES
    return is_large and item.whole.distinct > max(_MOST_VARIETY * rows, 2 * user.whole.distinct)


def is_no_id(column: Sample) -> bool:
    """Return whether a named column holds numbers that hardly repeat, as a measurement does."""
    is_varied = len(column) >= ENOUGH_ROWS and column.variety > _MOST_VARIETY
    is_called_id = column.is_named("id", "label")
    return bool(column.name) and column.is_numeric and is_varied and not is_called_id


def _is_beside_the_point(column: Sample) -> bool:
    """Return whether a column holds titles, comments or the rows' own ids, and so is no rival."""
    is_row_id = is_other_id(column.name) and never_repeats(column)
    return is_row_id or column.is_named("item title", "remark")


def only_other_id(free: Sequence[Sample]) -> Sample | None:
    """Return the only column with a name like pizza_id that could hold an order's items, or None.

    Such ids come again, and differ within an order.
    """
    possible = possible_ids(free)
    orders = [column for column in possible if column.is_named("order")]
    ids = [column for column in possible if is_other_id(column.name) and not never_repeats(column)]
    if len(ids) != 1 or any(ids[0].describes(order, _SLIPS) for order in orders):
        return None
    return ids[0]


def doubts_of_a_guess(
    column: Sample, other: Sample, rating: Sample | None, free: Sequence[Sample]
) -> Iterator[str]:
    """Yield, as clauses, the reasons to doubt a column of ids that has no fitting name.

    There are none in a table so narrow that only this reading makes sense.

    Args:
        column: The column that was guessed.
        other: The other column of ids.
        rating: The column of ratings, if any.
        free: The table's columns, without times, row numbers and those that options name.
    """
    ids = column, other
    rest = without(free, [*ids, rating])
    if any(not is_explained(each, ids) and not _is_beside_the_point(each) for each in rest):
        yield "the table has other columns too"
    if column.is_named("order", "label") and not is_other_id(column.name):
        yield "its name is that of an order, a place or a kind"
    if is_mostly_empty(column):
        yield "it is mostly empty"
    if column.describes(other) or other.describes(column):
        yield f"it goes together with '{other.label}'"
    if len(column) >= ENOUGH_ROWS and min(column.variety, other.variety) > _MOST_VARIETY:
        yield "hardly any id comes twice"
    if column.is_scale and _has_few_values(column):
        yield "it looks like ratings"
    if rating is None:
        return
    has_repeats = pair_count(column, other) < _FEWEST_PAIRS * len(column)
    if has_repeats and len(column) >= ENOUGH_ROWS:
        yield "many pairs of a user and an item would come several times"
    stands_after_rating = rating in possible_ids(free[: free.index(column)])
    if stands_after_rating and column.is_numeric:
        yield f"'{rating.label}' stands before it, and could hold ids too"
