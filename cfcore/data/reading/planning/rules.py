"""The rules that score columns as the user, the item and the rating.

A name that fits is worth about ten points.
"""

from collections.abc import Callable, Iterable
from itertools import chain, permutations
from typing import Any, Generic, NamedTuple, TypeVar

from cfcore.data.reading.column import Sample, count_pairs
from cfcore.data.reading.names import is_other_id
from cfcore.data.reading.planning.values import look_like_counts
from cfcore.data.reading.table import Table

T = TypeVar("T")
MARGIN = 3  # A decision that leads by fewer points is a question.
ENOUGH_ROWS = 20  # In fewer, much happens by chance.


class Clue(NamedTuple, Generic[T]):
    """One rule of a score, which adds its points if it applies to what is judged.

    Attributes:
        points: What the rule adds, which is negative if it speaks against.
        reason: The rule in words, as a clause for a message.
        applies: A function whose result is true if the rule applies.
    """

    points: int
    reason: str
    applies: Callable[[T], object]


def points_of(rules: Iterable[Clue[T]], subject: T) -> int:
    """Return the sum of the points of the rules that apply to `subject`."""
    return sum(rule.points for rule in rules if rule.applies(subject))


class Slot:
    """A column that is considered for one role, with the facts that the rules judge it by.

    Attributes:
        named: The table's columns whose names fit the role, best first.
        rivals: The other columns that could well take the role.
        rules: The rules that apply to this column in this role.
        points: The sum of their points.
    """

    def __init__(self, table: Table, role: str, column: Sample) -> None:
        self.role, self.column = role, column
        named = table.named(role, f"{role} title")
        self.named = [
            each for each in named if not each.is_named("vague item") and not each.is_empty
        ]
        self.ids = set(self.named) - set(table.named("title"))
        self.is_named = column in self.named or (role == "rating" and column.is_empty)
        self.is_title = column.is_named("title") and not self.is_named
        self.is_id = is_other_id(column.name) and not self.is_named
        self.is_index = table.has_header and column.is_named("row number") and column.is_unique
        self.is_coarse = column.distinct <= 3 and len(column) >= 2 * ENOUGH_ROWS
        self.most_stars = (
            5 if table.has_header else 10
        )  # In an export, numbers up to ten are too common.
        self.is_unnamed = not column.is_named("rating", "count")
        likely = table.named("title") + [each for each in table.samples if is_other_id(each.name)]
        self.rivals = set(self.named + likely if role == "item" else self.named) - {column}
        self.rules = [rule for rule in _COLUMN_RULES[role] if rule.applies(self)]
        self.points = sum(rule.points for rule in self.rules)

    def is_blanker_than_a_rival(self) -> bool:
        """Return whether the column is blank clearly more often than a rival for its role.

        Users get more slack: a product without a code still has a name, but a customer without a
        number is a guest.
        """
        slack = 0.1 if self.role == "item" else 0.5
        return any(self.column.blank_share > each.blank_share + slack for each in self.rivals)

    def only_groups_a_rival(self) -> bool:
        """Return whether the column only groups a rival's values, as directors group films."""
        finer = [each for each in self.rivals if each.distinct > self.column.distinct]
        ids = [each for each in self.rivals if self.is_title and is_other_id(each.name)]
        return not self.is_named and any(map(self.column.describes, finer + ids))


class Candidate:
    """One way to read a long table: a column each for the user, the item and any rating.

    `orders` are the lists of columns that may be read in the usual order, where names tell nothing.
    """

    def __init__(
        self,
        table: Table,
        orders: list[list[Sample]],
        user: Sample,
        item: Sample,
        rating: Sample | None,
    ):
        self.table, self.user, self.item, self.rating, self.ids = (
            table,
            user,
            item,
            rating,
            {user, item},
        )
        self.pairs = count_pairs(user.codes, item.codes)
        self.mostly_repeats = len(user) >= ENOUGH_ROWS and self.pairs < len(user) / 2
        placed = [each for each in (user, item) if each in chain(*orders)]
        self.after_ids = [
            order[len(placed) :] for order in orders if order[: len(placed)] == placed
        ]
        self.unused = [each for each in chain(*orders[:1]) if each not in self.ids]
        # A value that never differs for an item, a user or the like is an average or a price and
        # not an opinion.
        others = (
            {*table.samples} - {rating}
            if rating and rating.is_named("rating") and not rating.holds_stars
            else ()
        )
        self.is_fixed = (
            rating
            and rating.distinct > 1
            and (self.explains(rating) or any(map(rating.describes, others)))
        )
        self.has_stars = rating and rating.holds_stars and (orders or rating.is_named("rating"))
        self.are_tied = table.has_header and (item.describes(user) or user.describes(item))
        self.rules: list[Clue[Any]] = [rule for rule in _CANDIDATE_RULES if rule.applies(self)]

    def explains(self, column: Sample) -> bool:
        """Return whether a column is constant, describes the user or item, or numbers orders."""
        is_order = column.distinct > 10 and self.user.describes(column)
        return (
            column.distinct == 1
            or is_order
            or column.describes(self.user)
            or column.describes(self.item)
        )

    def could_title(self, column: Sample) -> bool:
        """Return whether a column could hold the titles of this candidate's items.

        A title hardly differs within an item, while a review's headline or a user's name does.
        """
        items, pairs = self.item.distinct, count_pairs(self.item.codes, column.codes)
        return not self.item.is_named("title") and (
            items >= 0.9 * pairs or column.distinct >= 0.9 * items >= pairs / 2
        )

    def is_only_column_left(self) -> bool:
        """Return whether the rating, though not named so, is the only column with no other use."""
        rest = [
            each
            for each in self.table.samples
            if each not in self.ids and not (each.is_date or each.is_epoch)
        ]
        rest = [each for each in rest if not each.is_named("title", "genres", "row number")]
        return (
            rest == [self.rating] and rest[0].has_steps and not rest[0].is_named("rating", "count")
        )

    def takes_stars_for_an_id(self) -> bool:
        """Return whether one of the id columns may really be the rating.

        That is likely if it has small numbers, and the third column in its place makes fewer pairs
        repeat.
        """
        kept = [other for own, other in permutations(self.ids) if own.is_scale and own.distinct > 1]
        thirds = [each for each in self.unused[:1] if not each.has_fractions]
        by_chance = self.pairs + (len(self.user) < 10)
        return any(
            count_pairs(id.codes, third.codes) > by_chance for id in kept for third in thirds
        )

    def meaning(self) -> tuple[object, ...]:
        """Return a key that is equal for candidates that give the same data, but for a swap."""
        is_implicit = (
            self.rating and not self.rating.is_named("rating") and look_like_counts(self.rating)
        )
        return self.ids, None if is_implicit else self.rating


# Each of these four says that the reading is wrong, whatever rule chose it.
ONE_VALUE = Clue[Slot](
    -20, "it has one value in all rows", lambda s: s.column.distinct == 1 and len(s.column) > 5
)
ALL_DIFFER = Clue[Slot](
    -10, "it differs in every row", lambda s: len(s.column) >= ENOUGH_ROWS and s.column.is_unique
)
MOSTLY_EMPTY = Clue[Slot](
    -4, "it is mostly empty", lambda s: len(s.column.rows_with("")) > len(s.column) / 2 > 10
)
DECIMALS = Clue[Slot](-4, "it holds decimals", lambda s: s.column.has_fractions)
_BY_NAME: list[Clue[Slot]] = [
    Clue(8, "its name says so", lambda s: s.is_named),
    Clue(4, "no other name fits better", lambda s: s.column in s.named[:1]),
]
_AS_ID: list[Clue[Slot]] = [
    *(ONE_VALUE, ALL_DIFFER, MOSTLY_EMPTY, DECIMALS, *_BY_NAME),
    Clue(-10, "another column is filled where it is empty", Slot.is_blanker_than_a_rival),
    Clue(-11, "it has two or three values in many rows", lambda s: s.column.name and s.is_coarse),
    Clue(-6, "it numbers the rows", lambda s: s.is_index),
    Clue(
        -3,
        "it is an order, a place or a kind",
        lambda s: s.column.is_named("label") and not (s.is_named or s.is_id),
    ),
    Clue(-1, "its numbers are as small as ratings", lambda s: s.column.is_scale and not s.is_named),
]
_COLUMN_RULES: dict[str, list[Clue[Slot]]] = {
    "user": [*_AS_ID, Clue(4, "it holds names", lambda s: s.column.is_named("bare name"))],
    "item": [
        *_AS_ID,
        Clue(3, "it holds titles or ids", lambda s: s.is_title or s.is_id),
        Clue(
            2,
            "its titles are no people's names",
            lambda s: s.is_title and not s.column.is_named("bare name"),
        ),
        Clue(
            2,
            "its name may stand for items",
            lambda s: s.column.is_named("vague item") and s.column.is_words,
        ),
        Clue(
            -8,
            "it numbers an order's lines",
            lambda s: s.column.is_scale and any(n.distinct > 20 for n in s.named),
        ),
        Clue(
            -3,
            "it names an id",
            lambda s: s.column.is_named("item title") and any(map(s.column.describes, s.ids)),
        ),
        Clue(-6, "it only groups another column", Slot.only_groups_a_rival),
    ],
    "rating": [
        *_BY_NAME,
        Clue(
            4, "its name says that it holds amounts", lambda s: s.column.is_named("count", "value")
        ),
        Clue(
            -5,
            "it holds no small numbers",
            lambda s: s.is_named and s.rivals and s.column.reach > 100,
        ),
        Clue(
            3,
            "it holds stars",
            lambda s: s.is_unnamed and s.column.has_steps and s.column.reach <= s.most_stars,
        ),
        Clue(
            4,
            "it holds half stars",
            lambda s: s.is_unnamed and s.column.has_fractions and s.column.holds_stars,
        ),
        Clue(1, "it holds numbers", lambda s: s.is_unnamed),
        Clue(
            -6,
            "all its numbers are over 100",
            lambda s: s.is_unnamed and not (s.column.numbers <= 100).any(),
        ),
    ],
}
_CANDIDATE_RULES: list[Clue[Candidate]] = [
    Clue(4, "the ids stand first", lambda c: c.after_ids),
    Clue(
        -6,
        "they stand elsewhere, with no stars",
        lambda c: c.unused and not c.after_ids and not c.has_stars,
    ),
    Clue(
        3,
        "the rating follows the ids",
        lambda c: any(rest[:1] == [c.rating] for rest in c.after_ids),
    ),
    Clue(3, "no other column is left for the rating", Candidate.is_only_column_left),
    Clue(
        -3,
        "a column is left unexplained",
        lambda c: c.rating is None and not all(map(c.explains, c.unused)),
    ),
    Clue(-3, "it is the same in all rows of an item or a user", lambda c: c.is_fixed),
    Clue(-8, "it is fixed, and holds no stars", lambda c: c.is_fixed and not c.has_stars),
    Clue(-6, "other columns make fewer pairs repeat", Candidate.takes_stars_for_an_id),
    Clue(-8, "one id follows from the other", lambda c: c.are_tied),
    Clue(
        -10,
        "most ratings would be lost as repeats",
        lambda c: c.mostly_repeats and c.table.named("rating"),
    ),
]
