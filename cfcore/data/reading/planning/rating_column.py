"""Choosing the column of ratings or counts in a long table, once its ids are known."""

import re
from collections.abc import Sequence

import numpy as np

from cfcore.data.reading.column import Sample
from cfcore.data.reading.planning.columns import (
    HIGHEST_RATING,
    ROLE_NAMES,
    Pick,
    is_constant,
    is_explained,
    is_mostly_empty,
    without,
)
from cfcore.data.reading.planning.values import could_be_stars
from cfcore.data.reading.table import Table, listed

# A column without a name may be the ratings with this share of numbers. The report shows the rest.
_FEWEST_NUMBERS = 0.2
_MOST_WORDS = 10  # A scale of words has no more steps.
_OTHER_QUANTITIES = "stock|inventory|return|refund|cancel|재고|반품"
_BY_NAME = "its name says so"
_VERDICT = (
    r"(?i)(very |really |strongly )?((dis|un)?liked?|loved?|hated?"
    r"|good|bad|great|poor|excellent|awful|terrible"
    r"|positive|negative|(dis)?agree|(dis)?satisfied|(not )?recommended"
    r"|thumbs?.?(up|down)|(up|down)(vote)?)( it)?"
    r"|좋아요|싫어요|좋음|나쁨|불?만족|비?추천|👍|👎"
)


def pick_rating(table: Table, free: Sequence[Sample], user: Sample, item: Sample) -> Pick:
    """Pick the `free` column of ratings or counts. The pick has no column if there are none.

    A column is taken if its header fits, or if it is the only one left. If some column may hold
    ratings without such evidence, the pick is in doubt, so that dislikes are not silently read as
    implicit likes.
    """
    ids = user, item
    free = [column for column in free if not _is_order_number(column, user)]
    candidates = without(free, table.named("title", "genres"))
    named = [column for column in table.named("own rating", "rating") if column in free]
    if len(candidates) == 1 and _is_plainly_ratings(candidates[0]):
        return Pick(candidates[0], _BY_NAME if named else "no other column is left")

    # Columns that are named as ratings or counts come first.
    opinions = [column for column in named if not _is_user_or_item_fact(column, user, item)]
    counts = [
        each for each in table.named("count") if each in free and _counts_interactions(each, item)
    ]
    if opinions and not (counts and _is_unlikely_rating(opinions[0])):
        return _pick_among_named(opinions)
    unknown = [column for column in free if _could_be_ratings(column, ids)]
    stars = [column for column in unknown if _looks_like_stars(column)]
    if counts:
        return _pick_counts(counts[0], rivals=[*opinions, *stars])
    if named:
        doubt = (
            f"'{named[0].label}' is the same in all rows of an item or a user, "
            "as an average or a price is. Does it hold the ratings?"
        )
        return Pick(named[0] if named[0].holds_stars else None, _BY_NAME, doubt, [*named, *unknown])

    # Without a name, a column that is fixed for each item may as well be its title or its price.
    rest = [column for column in candidates if column.name or not is_explained(column, ids)]
    return _pick_among_unknown(unknown, stars, rest, ids)


def _counts_interactions(column: Sample, item: Sample) -> bool:
    """Return whether a column named as counts is about the user's use or purchase of the item.

    Stock levels and returned quantities are not, and neither are large numbers fixed for each item.
    """
    is_other = re.search(_OTHER_QUANTITIES, column.name, re.IGNORECASE)
    return not is_other and (column.fits_star_scale or not column.describes(item))


def _is_unlikely_rating(column: Sample) -> bool:
    """Return whether a column that is named as ratings is mostly empty, or too large for stars."""
    return is_mostly_empty(column) or not column.fits_star_scale


def _looks_like_stars(column: Sample) -> bool:
    """Return whether a column has whole or half numbers up to ten, not skewed as counts are."""
    return column.holds_stars and could_be_stars(column)


def _pick_counts(counts: Sample, rivals: list[Sample]) -> Pick:
    """Return the pick of a column of counts, which is in doubt if `rivals` could hold ratings."""
    if not rivals:
        return Pick(counts, _BY_NAME)
    doubt = f"'{counts.label}' holds counts, but '{rivals[0].label}' could hold ratings."
    return Pick(counts, _BY_NAME, doubt, rivals)


def _is_plainly_ratings(column: Sample) -> bool:
    """Return whether a column holds stars, and either is named as ratings or has no header."""
    return column.holds_stars and (column.is_named("rating") or not column.name)


def _is_order_number(column: Sample, user: Sample) -> bool:
    """Return whether a column has no header and many values, each belonging to a single user."""
    return not column.name and column.distinct > _MOST_WORDS and user.describes(column)


def _is_user_or_item_fact(column: Sample, user: Sample, item: Sample) -> bool:
    """Return whether a column that is named as ratings is a fact about the items or the users.

    Stars that follow the user still count, since a shop may ask for one rating of a whole order.
    """
    return column.describes(item) or (column.describes(user) and not column.holds_stars)


def _pick_among_named(columns: list[Sample]) -> Pick:
    """Pick one of the `columns` that are named as ratings, which are sorted best name first.

    The pick is in doubt if several are plausible, unless the best is named like "Your Rating".
    """
    likely = [
        column
        for column in columns
        if column.magnitude <= HIGHEST_RATING
        and not (is_mostly_empty(column) or is_constant(column))
    ]
    # Beside other ratings, a "vote" that is not stars counts who found the review helpful.
    without_votes = [
        column for column in likely if not column.is_named("vote") or _looks_like_stars(column)
    ]
    likely = without_votes or likely
    best, *rivals = likely or columns[:1]
    if not rivals or best.is_named("own rating"):
        return Pick(best, _BY_NAME)
    labels = listed(column.label for column in likely)
    return Pick(best, _BY_NAME, f"Several columns hold ratings: {labels}.", rivals)


def _could_be_ratings(column: Sample, ids: Sequence[Sample]) -> bool:
    """Return whether a column holds numbers that neither its name nor the ids account for."""
    if not column.name:
        has_numbers = column.share(np.isfinite(column.numbers)) > _FEWEST_NUMBERS
        return has_numbers and not is_explained(column, ids)
    is_known = column.is_named(*ROLE_NAMES, "measure", "label", "order", "total", "time", "return")
    return column.is_numeric and not (is_known or is_explained(column, ids))


def _pick_among_unknown(
    numbers: list[Sample], stars: list[Sample], rest: list[Sample], ids: Sequence[Sample]
) -> Pick:
    """Pick the ratings in a table in which no column is named as ratings or counts.

    Args:
        numbers: The columns of numbers that could be ratings.
        stars: Those of them that look like ratings.
        rest: All the columns that have no role yet.
        ids: The columns of users and of items.
    """
    values = [column for column in numbers if column.is_named("value")]
    if len(values) == 1 and not without(stars, values):
        return Pick(values[0], "its name says that it holds values")
    if len(numbers) == 1 and not without(rest, numbers):
        return Pick(numbers[0], "no other column is left")
    small = [column for column in numbers if column.magnitude <= HIGHEST_RATING or not column.name]
    if small:
        labels = listed(column.label for column in small)
        doubt = f"No column is named as ratings, but these could hold them: {labels}."
        return Pick(next(iter(stars), None), "it looks like ratings", doubt, small)
    unexplained = [column for column in rest if not is_explained(column, ids)]
    return Pick(None, doubt=_doubt_of_words(unexplained))


def _doubt_of_words(columns: list[Sample]) -> str:
    """Return a doubt about the first column that may hold ratings in words, or ids, or else "".

    An example is a column of "like" and "dislike".
    """
    for column in columns:
        is_only_one = len(columns) == 1 and column.is_words and column.distinct <= _MOST_WORDS
        is_known = column.is_named(
            "label", "measure", "event", "status", "return", "artist", "album"
        )
        is_unknown = (not column.name or is_only_one) and not is_known
        if is_unknown or column.share_like(_VERDICT) > 1 / 2:
            examples = listed(sorted(column.texts[~column.blank])[:3])
            return (
                f"'{column.label}' holds values such as {examples}. "
                "If they are ratings, replace the words with numbers. "
                "If they are ids, choose the columns."
            )
    return ""
