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
    is_mostly_empty,
    is_permanent_id,
    never_repeats,
    pair_count,
    without,
)
from cfcore.data.reading.planning.rows import holds_event_types
from cfcore.data.reading.table import Table

# A candidate is dropped if its share of blanks exceeds the lowest one by more than this. Users get
# more slack, since guests have no customer number, while a product without a code still has a name.
_BLANK_SLACK = {"user": 0.5, "item": 0.1}
_FEW_VALUES = 3  # A column with no more values, in many rows, holds categories and not ids.
_MISMATCH_SHARE = 0.05  # This share of the ids may have a second name, as a renamed product has.
_TITLE_OR_SONG = "Is an item a title with its artist, or the title alone?"
_FEWEST_DUETS = 2  # Once, two tracks of one title may follow each other by chance.
# Ids repeat. A column whose distinct values exceed this share of its rows hardly does.
_MOST_DISTINCT_SHARE = 0.8
# A user seldom rates an item twice, so distinct pairs should make up this share of the rows.
_FEWEST_PAIRS = 0.8
_FEWEST_FOR_SIDES = 100  # With fewer rows, items may well be seen once each.
_SWAP_FACTOR = 2  # So many times as many items as users suggests that the two are swapped.
_AMOUNT = r"\W{0,3}\d.*"  # A number, which may follow a sign and a currency.


def named_id(table: Table, role: str, free: Sequence[Sample]) -> Pick | None:
    """Pick the `free` column whose header best fits `role`, or return None if no header fits.

    `role` is "user" or "item". A related column may be picked instead: the ids that a column of
    titles names, a permanent customer id, or tracks combined with their artists.
    """
    named = _best_candidates(
        role, [column for column in _named_candidates(table, role) if column in free]
    )
    if not named:
        return None
    best = named[0]
    others = without(possible_ids(free), named)
    # Titles stand for the items only where no column of ids does that better.
    is_title = role == "item" and (not best.is_named("item") or best.is_named("vague item"))
    if is_title and (titled := _id_with_title(best, others)):
        return Pick(titled, f"'{best.label}' names it")
    if role == "user" and (lasting := _permanent_id(best, [*named, *others])):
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


def _permanent_id(users: Sample, columns: Sequence[Sample]) -> Pick | None:
    """Return the column of permanent customer ids as a proposal, or None if there is none.

    Such a column gives one id to people who have several ids in `users`.
    """
    for column in columns:
        if is_permanent_id(column, users) and _one_determines_other(users, column):
            doubt = (
                f"Several of '{users.label}' share one '{column.label}'. "
                "Which of the two are the users?"
            )
            return Pick(column, "it lasts from order to order", doubt, [users])
    return None


def _tracks_by_artist(table: Table, tracks: Sample) -> Pick | None:
    """Pick "track + artist" as the items if artists share a title, or else return None.

    The pick is in doubt if many titles also occur without an artist, which would split them into
    two items, or if a duet seems to have one row for each of its artists.
    """
    artists = table.named("artist")
    are_titles = tracks.is_named("track") and tracks.is_words and not tracks.is_named("id")
    if not (artists and are_titles):
        return None
    pairs = _track_artist_pairs(tracks.whole, artists[0].whole)
    has_artist = pairs["artist"] != ""
    if pairs.loc[has_artist, "track"].is_unique:
        return None
    partly_named_count = pairs.loc[~has_artist, "track"].isin(pairs.loc[has_artist, "track"]).sum()
    doubt = ""
    if partly_named_count > _MISMATCH_SHARE * tracks.whole.distinct:
        doubt = (
            f"Several artists have tracks of one title, but '{artists[0].label}' is often empty. "
            + _TITLE_OR_SONG
        )
    elif _has_row_per_artist(tracks.whole, artists[0].whole, pairs[has_artist]):
        doubt = (
            f"A track seems to have a row for each of its artists in '{artists[0].label}'. "
            + _TITLE_OR_SONG
        )
    songs = table.combined(tracks.whole, artists[0].whole)
    return Pick(songs.sample, "several artists have tracks of one title", doubt, [tracks])


def _track_artist_pairs(tracks: Column, artists: Column) -> pd.DataFrame:
    """Return the distinct pairs of `track` (its index in `tracks.texts`) and lowercase `artist`."""
    pairs = pd.DataFrame({"track": tracks.codes, "artist": artists.codes}).drop_duplicates()
    pairs = pairs[~tracks.like("")[pairs["track"]]]
    names = artists.texts.str.lower().mask(artists.blank, "")
    return pairs.assign(artist=names.array[pairs["artist"].to_numpy()]).drop_duplicates()


def _has_row_per_artist(tracks: Column, artists: Column, pairs: pd.DataFrame) -> bool:
    """Return whether a title's different artists are in adjacent rows, as those of a duet are.

    `pairs` has the distinct pairs of a track and an artist.
    """
    further_artist_count = pairs["track"].duplicated().sum()
    has_same_track = np.diff(tracks.codes) == 0
    has_other_artist = np.diff(artists.codes) != 0
    run_count = np.count_nonzero(has_same_track & has_other_artist)
    return bool(run_count >= max(further_artist_count, _FEWEST_DUETS))


def _one_determines_other(first: Sample, second: Sample) -> bool:
    """Return whether either column nearly determines the other, as an id does a name."""
    return pair_count(first, second) <= (1 + _MISMATCH_SHARE) * max(first.distinct, second.distinct)


def _is_numbered_sibling(first: Sample, column: Sample) -> bool:
    """Return whether `column` is named as `first` plus a number, like product_2 and product."""
    name = plain(column.name)
    return name[-1:].isdecimal() and name.rstrip("0123456789") == plain(first.name)


def _named_candidates(table: Table, role: str) -> list[Sample]:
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


def _best_candidates(role: str, columns: list[Sample]) -> list[Sample]:
    """Return the candidates for a role that look most like ids, in their order.

    Each test, such as being constant or having fractions, drops the columns that fail it, unless
    all of them do.
    """
    columns = _drop_unless_all(columns, is_constant)
    columns = _drop_unless_all(columns, _has_few_values)
    least_blank = min((column.blank_share for column in columns), default=0)
    most_blank = least_blank + _BLANK_SLACK[role]
    columns = _drop_unless_all(columns, lambda column: column.blank_share > most_blank)
    columns = _drop_unless_all(columns, lambda column: column.has_fractions)
    columns = _drop_unless_all(columns, never_repeats)
    # Beside a column of many ids, small numbers count the lines of an order.
    has_many_ids = any(column.distinct > ENOUGH_ROWS for column in columns)
    return _drop_unless_all(columns, lambda column: column.fits_star_scale and has_many_ids)


def _drop_unless_all(columns: list[Sample], has_fault: Callable[[Sample], bool]) -> list[Sample]:
    """Return the columns that do not have a fault, or all the columns if each one has it."""
    return [column for column in columns if not has_fault(column)] or columns


def _has_few_values(column: Sample) -> bool:
    """Return whether a column has at most three distinct values, in many rows."""
    return column.distinct <= _FEW_VALUES and len(column) >= 2 * ENOUGH_ROWS


def _id_with_title(titles: Sample, others: Sequence[Sample]) -> Sample | None:
    """Return the id column whose values each have one title in `titles`, or None."""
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
        if not (_one_determines_other(column, rival) or holds_kinds):
            yield f"Both '{column.label}' and '{rival.label}' could hold the {role}s."
    for other in others:
        if _is_numbered_sibling(column, other):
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
    """Guess the user and item columns that no header identifies, and return them in table order.

    `known` has those of the two that are already found, so that only the rest are guessed. Fewer
    are returned if too few columns could hold ids.
    """

    def faults(column: Sample) -> tuple[bool, ...]:
        """Return what speaks against a column, the gravest first."""
        is_id = is_other_id(column.name) or column.is_named("bare name")
        return (
            holds_event_types(column),
            is_explained(column, known),
            (column.is_unique or never_repeats(column)) and bool(column.name),
            not is_id,
            column.fits_star_scale,
            column.is_named("order", "label"),
        )

    possible = possible_ids(free)
    likeliest = sorted(possible, key=faults)[: 2 - len(known)]
    return [column for column in possible if column in likeliest]


def orders_as_users(free: Sequence[Sample], item: Sample) -> Pick | None:
    """Pick the column of order numbers as the users, so that each order counts as one user.

    None is returned unless there is exactly one such column and its values repeat. The pick is in
    doubt if another column is constant within each order, since that may hold the customers.
    """
    possible = possible_ids(free)
    orders = [
        column for column in possible if column.is_named("order") and not column.fits_star_scale
    ]
    if len(orders) != 1 or orders[0].is_unique:
        return None
    for column in without(possible, orders):
        if column.describes(orders[0], _MISMATCH_SHARE) and not column.describes(item):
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
    items_hardly_repeat = item.whole.distinct > _MOST_DISTINCT_SHARE * rows
    items_outnumber_users = item.whole.distinct > _SWAP_FACTOR * user.whole.distinct
    return is_large and items_hardly_repeat and items_outnumber_users


def is_measurement(column: Sample) -> bool:
    """Return whether a column holds numbers that hardly repeat, under a header that is no id's."""
    is_varied = len(column) >= ENOUGH_ROWS and column.distinct_share > _MOST_DISTINCT_SHARE
    is_called_id = column.is_named("id", "label")
    return bool(column.name) and column.is_numeric and is_varied and not is_called_id


def _is_title_comment_or_row_id(column: Sample) -> bool:
    """Return whether a column holds item titles, comments, or a unique id such as review_id."""
    is_row_id = is_other_id(column.name) and never_repeats(column)
    return is_row_id or column.is_named("item title", "remark")


def only_other_id(free: Sequence[Sample]) -> Sample | None:
    """Return the only column with a name like pizza_id that could hold the items, or None.

    Item ids repeat in the table, and differ between the lines of an order.
    """
    possible = possible_ids(free)
    orders = [column for column in possible if column.is_named("order")]
    ids = [column for column in possible if is_other_id(column.name) and not never_repeats(column)]
    if len(ids) != 1 or any(ids[0].describes(order, _MISMATCH_SHARE) for order in orders):
        return None
    return ids[0]


def doubts_of_a_guess(
    column: Sample, other: Sample, rating: Sample | None, free: Sequence[Sample]
) -> Iterator[str]:
    """Yield, as clauses, the reasons to doubt a column of ids that has no fitting name.

    There are none if the table has so few columns that only this reading makes sense.

    Args:
        column: The column that was guessed.
        other: The other column of ids.
        rating: The column of ratings, if any.
        free: The table's columns, without times, row numbers and those that options name.
    """
    ids = column, other
    rest = without(free, [*ids, rating])
    if any(not is_explained(each, ids) and not _is_title_comment_or_row_id(each) for each in rest):
        yield "the table has other columns too"
    if column.is_named("order", "label") and not is_other_id(column.name):
        yield "its name is that of an order, a place or a kind"
    if is_mostly_empty(column):
        yield "it is mostly empty"
    if column.describes(other) or other.describes(column):
        yield f"it goes together with '{other.label}'"
    hardly_repeat = min(column.distinct_share, other.distinct_share) > _MOST_DISTINCT_SHARE
    if len(column) >= ENOUGH_ROWS and hardly_repeat:
        yield "hardly any id comes twice"
    if column.fits_star_scale and _has_few_values(column):
        yield "it looks like ratings"
    if rating is None:
        return
    has_repeats = pair_count(column, other) < _FEWEST_PAIRS * len(column)
    if has_repeats and len(column) >= ENOUGH_ROWS:
        yield "many pairs of a user and an item would come several times"
    stands_after_rating = rating in possible_ids(free[: free.index(column)])
    if stands_after_rating and column.is_numeric:
        yield f"'{rating.label}' stands before it, and could hold ids too"
