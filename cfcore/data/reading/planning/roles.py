"""Deciding which column of a long table holds the users, items, ratings, times and titles.

Every likely assignment is scored, and if the second best is close, the user is asked.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import product
from operator import attrgetter

import numpy as np

from cfcore.data.reading.build import Plan
from cfcore.data.reading.column import Column, Sample, count_pairs
from cfcore.data.reading.planning import rules
from cfcore.data.reading.planning.rules import MARGIN, Candidate, Slot
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import NONE, ROLES, NoUsersError, UnclearError

_SHORTLIST = 5
_NO_RATINGS = {NONE: "There are no ratings"}
_OWN_NAMES = {
    "user": ("user", "bare name"),
    "item": ("item", "title"),
    "rating": ("rating", "count"),
}
_ROLE_NAMES = "user", "item", "title", "rating", "count"
_EVENT = (
    r"(?i).*(view|click|cart|buy|purchase|play|order|transaction|watch|listen|visit|download"
    r"|조회|클릭|구매).*"
)
_VERDICT = (
    r"(?i)(very |really |strongly )?((dis|un)?liked?|loved?|hated?"
    r"|good|bad|great|poor|excellent|awful|terrible"
    r"|positive|negative|(dis)?agree|(dis)?satisfied|(not )?recommended"
    r"|thumbs?.?(up|down)|(up|down)(vote)?)( it)?"
    r"|좋아요|싫어요|좋음|나쁨|불?만족|비?추천|👍|👎"
)
Chosen = dict[str, Sample | None]


def plan_roles(table: Table, plan: Plan) -> Plan:
    """Return the plan with a column settled for each role, or raise an `UnclearError` to ask."""
    chosen = _chosen(table, plan)
    filled = [each for each in table.samples if not each.is_empty or each.is_named("rating")]
    times = _time_columns(
        table, _without(filled, chosen.values()), lacking=len({"user", "item"} - set(chosen))
    )
    spare = _without(filled, [*chosen.values(), *times])
    points = _scored(table, spare, chosen)
    best = max(points, key=points.__getitem__)
    found = {"user": best.user, "item": best.item, "rating": best.rating}
    guessed = [
        Slot(table, role, column) for role, column in found.items() if column and role not in chosen
    ]
    for slot in (each for each in guessed if each.role != "rating"):
        _check_id(best, slot, _choices(table, map(attrgetter(slot.role), points)))
    _check_margin(best, points)
    unused = _without(spare, found.values())
    if "rating" not in chosen:
        _check_unused(best, _without(unused, table.named("title", "genres", "return")))
    found["title"] = next(
        (each for each in table.named("title") if each in unused and best.could_title(each)), None
    )
    found["time"], clock = _best_time(best, times, chosen)
    plan = plan.settle(
        **{role: column.label if column else NONE for role, column in (found | chosen).items()}
    )
    return _with_reasons(replace(plan, clock=clock), best, guessed, unused)


def _chosen(table: Table, plan: Plan) -> Chosen:
    """Return the column of each role that the options settle, with None for one set to "none"."""
    given = {role: table.find(name, role) for role in ROLES if (name := getattr(plan.given, role))}
    taken = [column for role, column in given.items() if column and role != "title"]
    if len(set(taken)) < len(taken):
        raise UnclearError(
            f"The column '{max(taken, key=taken.count).label}' is chosen twice. Give it one role."
        )
    return {role: column.sample if column else None for role, column in given.items()}


def _without(columns: list[Sample], others: Collection[Sample | None]) -> list[Sample]:
    """Return the columns that are not among `others`, in their order."""
    return [column for column in columns if column not in others]


def _best_time(
    best: Candidate, times: list[Sample], chosen: Chosen
) -> tuple[Sample | None, Column | None]:
    """Return the column of times, and any separate column with the time of day. Each may be None.

    Among `times`, these come last: clocks, seldom filled dates, and dates of a user or an item.
    """
    times = sorted(
        times, key=lambda each: (each.is_clock, each.blank_share > 0.5, best.explains(each))
    )
    time = chosen.get(
        "time", next((each for each in times if not each.is_named("other date")), None)
    )
    lacks_clock = time and time.is_date and not time.like(".*:.*").any()
    return time, next((each.whole for each in times if each.is_clock and lacks_clock), None)


def _time_columns(table: Table, free: list[Sample], lacking: int) -> list[Sample]:
    """Return the `free` columns that could hold times, those with the best names first.

    `lacking` is how many of the free columns are still needed as ids.
    """
    if len(free) <= lacking:
        return []
    # Long numbers in the first columns are ids, unless they never come again or no stars follow
    # them.
    has_room = len(free) > lacking + 1 and (
        not free[lacking].is_scale or (len(table) > 10 and free[0].is_unique)
    )
    epochs = [
        each for each in free[0 if has_room or table.has_header else lacking :] if each.is_epoch
    ]
    named = [
        each for each in table.named("time") if (each.blank | each.like(r".*\d.*")).mean() > 0.5
    ]
    likely = (
        named
        + [each for each in free if each.is_date]
        + [e for e in epochs if not e.is_named("label", "measure")]
    )
    return [
        each for each in dict.fromkeys(likely) if each in free and not each.is_named(*_ROLE_NAMES)
    ]


def _could_take(column: Sample, role: str) -> bool:
    """Return whether a column's name and values allow it the role "user", "item" or "rating"."""
    if column.is_named(*_ROLE_NAMES, "genres", "return"):
        return column.is_named(*_OWN_NAMES[role])
    if role != "rating":
        return not (column.is_named("measure", "total") and column.is_numeric)
    varies = column.distinct > 1 or len(column) <= 5 or column.label == "column 3"
    if not column.name:  # Ratings may have much else among them: the report will say what.
        return varies and column.share(np.isfinite(column.numbers)) > 0.2
    return (
        varies
        and column.is_numeric
        and not column.is_named("measure", "label", "total", "time", "row number")
    )


def _scored(table: Table, spare: list[Sample], chosen: Chosen) -> dict[Candidate, int]:
    """Return the points of each way to fill the roles with the most likely `spare` columns.

    Roles in `chosen` are fixed. Among ways with equal points, the first has the user further left.
    """
    offers: list[dict[Sample | None, int]] = []
    for role in _OWN_NAMES:
        slots = [Slot(table, role, each) for each in spare if _could_take(each, role)]
        shortlist = sorted(slots, key=lambda slot: -slot.points)[:_SHORTLIST]
        offer = {slot.column: slot.points for slot in slots if slot in shortlist}
        offers.append({chosen[role]: 0} if role in chosen else offer | {None: 0})
    orders, points = _orders(table, spare), {}
    for (user, for_user), (item, for_item), (rating, for_rating) in product(
        *(offer.items() for offer in offers)
    ):
        if user and item and len({user, item, rating}) == 3:
            candidate = Candidate(table, orders, user, item, rating)
            points[candidate] = (
                for_user + for_item + for_rating + sum(rule.points for rule in candidate.rules)
            )
    if not points:
        message = (
            "Ratings need a column of users and one of items, and the columns are: "
            f"{listed(table.labels)}."
        )
        raise NoUsersError(message, "item" if table.named("user") or chosen.get("user") else "user")
    return points


def _orders(table: Table, spare: list[Sample]) -> list[list[Sample]]:
    """Return the lists of columns that may be read in the usual order: user, item, rating.

    That order counts only where names tell nothing. A first column of row numbers may be skipped.
    """
    has_index = len(spare) > 3 and spare[0].is_whole and spare[0].is_unique
    if not table.has_header:
        return [spare, spare[1:]] if has_index and len(table) > 4 else [spare]
    rest = spare[1:] if has_index and spare[0].is_named("row number") else spare
    return [rest] if len(rest) <= 3 and not table.named(*_ROLE_NAMES) else []


def _choices(table: Table, columns: Iterable[Sample | None]) -> dict[str, str]:
    """Return the labels of some columns in the table's order, as the choices of a question."""
    wanted = {column.label for column in columns if column}
    return {label: label for label in table.labels if label in wanted}


def _check_id(best: Candidate, slot: Slot, choices: dict[str, str]) -> None:
    """Raise an `UnclearError` if the column that was guessed for users or items is doubtful.

    A fitting name outweighs a doubt, unless most rows would be lost.
    """
    column, other, doubts = slot.column, best.item if slot.role == "user" else best.user, []
    if rules.MOSTLY_EMPTY in slot.rules:
        doubts.append(
            "it is mostly empty. "
            "If an empty cell means the same as above, as in a pivot table, fill it in"
        )
    if slot.is_coarse and len(choices) > 1 and best.pairs < len(column):
        doubts.append(f"it has only {column.distinct} values")
    is_a_name = (
        column.is_named("title")
        and not column.is_unique
        and not (slot.role == "user" and slot.named)
    )
    if not (slot.is_named or is_a_name or (column.is_named("vague item") and slot.points > 0)):
        _check_no_catalogue(best, slot, other, choices)
        doubts += _doubts_of_a_guess(slot, other, has_rivals=len(choices) > 1)
    if doubts:
        message = (
            f"Which column holds the {slot.role}s? '{column.label}' fits best, but {doubts[0]}."
        )
        raise UnclearError(message, slot.role, choices)


def _check_no_catalogue(best: Candidate, slot: Slot, key: Sample, choices: dict[str, str]) -> None:
    """Raise a `NoUsersError` if the table lists each `key` once, as a catalogue does."""
    table = best.table
    is_key = key.is_named("user", "item", "title") or (
        len(table) >= rules.ENOUGH_ROWS and slot.column.variety > 0.9
    )
    if (
        is_key
        and key.variety > 0.9
        and len(table) > 1
        and not (best.has_stars and not table.named("title"))
    ):
        message = (
            f"{table.name} lists each '{key.label}' once, as a catalogue does. "
            "Give the ratings with it"
        )
        raise NoUsersError(f"{message}, or choose the column of {slot.role}s.", slot.role, choices)


def _doubts_of_a_guess(slot: Slot, other: Sample, has_rivals: bool) -> Iterator[str]:
    """Yield, as clauses, the reasons to doubt an id column that was not chosen for its name.

    `other` is the other id column, and `has_rivals` says that further columns could take the role.
    """
    # A file without names may well have one row a user, as a test file does.
    faults = (rules.ONE_VALUE, rules.ALL_DIFFER) if slot.column.name else (rules.DECIMALS,)
    yield from (rule.reason for rule in faults if rule in slot.rules)
    yield from (f"'{each.label}' has the fitting name" for each in slot.named if not slot.is_title)
    for order, owner in (slot.column, other), (other, slot.column):
        if has_rivals and order.distinct > 10 and order.variety < 0.9 and owner.describes(order):
            yield (
                f"each '{order.label}' comes with one '{owner.label}', "
                "as an order does with its customer"
            )


def _check_margin(best: Candidate, points: dict[Candidate, int]) -> None:
    """Raise an `UnclearError` if an assignment with another meaning scores nearly as well."""
    table, close = best.table, [each for each in points if points[each] > points[best] - MARGIN]
    rivals = [each for each in close if each.meaning() != best.meaning()]
    if others := [each for each in rivals if each.ids != best.ids and each.rating not in best.ids]:
        role = "user" if any(best.user not in each.ids for each in others) else "item"
        likely = (
            getattr(each, role) for each in points if points[each] > points[best] - 3 * MARGIN
        )
        message = (
            f"Several columns could hold the {role}s. "
            "Choose one, or the wide layout if each has a column."
        )
        raise UnclearError(message, role, _choices(table, likely))
    if rivals:
        choices = _choices(table, map(attrgetter("rating"), close))
        rating, joint = next((each.rating, each.rules) for each in close if each.rating)
        against = (
            rule.reason for rule in Slot(table, "rating", rating).rules + joint if rule.points < 0
        )
        one = (
            f"Does '{rating.label}' hold the ratings? "
            f"It may, but {next(against, 'its name does not say so')}."
        )
        message = (
            one
            if len(choices) == 1
            else "Several columns could hold the ratings, and no name says which."
        )
        raise UnclearError(message, "rating", choices | _NO_RATINGS)


def _check_unused(best: Candidate, unused: list[Sample]) -> None:
    """Raise an `UnclearError` if an unused column may hold ratings, parts of them, or the items.

    Data must not pass as implicit while a column may say who disliked what.
    """
    if best.rating and any(
        {"5"} < set(each.texts) <= {"", "0", "5"} and not each.name for each in unused
    ):
        raise UnclearError(
            "The ratings seem to have decimal commas, as in 4,5. Save the file with semicolons.",
            "rating",
        )
    for column in [] if best.rating else unused:
        could_matter = not column.name or (
            len(unused) == 1 and column.is_words and column.distinct <= 10
        )
        is_of_item = count_pairs(column.codes, best.item.codes) == best.item.distinct < len(column)
        is_known = (
            column.is_named("label", "measure")
            or column.share_like(_EVENT) >= 0.5
            or best.explains(column)
        )
        if (could_matter and not is_known and not is_of_item) or column.share_like(_VERDICT) > 0.5:
            remedy = (
                "If they are ratings, replace the words with numbers. "
                "If they are ids, choose the columns."
            )
            message = (
                f"'{column.label}' holds values such as "
                f"{listed(sorted(column.texts[~column.blank])[:3])}."
            )
            raise UnclearError(f"{message} {remedy}", "rating", _NO_RATINGS)


def _with_reasons(plan: Plan, best: Candidate, guessed: list[Slot], unused: list[Sample]) -> Plan:
    """Return the plan with a reason for each guessed role, and notes on the less obvious ones."""
    reasons = {
        s.role: next((rule.reason for rule in s.rules if rule.points > 0), "it fits best")
        for s in guessed
    }
    unnamed = {slot.column for slot in guessed if not slot.column.is_named(*_OWN_NAMES[slot.role])}
    for slot in guessed:
        took = f"Took '{slot.column.label}' as the {slot.role}"
        rest = listed(each.label for each in best.table.named(slot.role) if each in unused)
        plan = plan.noting(f"{took}, and not: {rest}.", when=rest)
        plan = plan.noting(
            f"{took}, since {reasons[slot.role]}.", when=slot.column in unnamed and slot.column.name
        )
    user = best.item if plan.given.swap else best.user
    swap = (
        f"Nothing tells users from items, so '{user.label}' is taken as the user. "
        "Swap them if that is wrong."
    )
    numeric = listed(each.label for each in unused if each.is_numeric and best.rating is None)
    plan = plan.noting(swap, when=unnamed >= best.ids).noting(
        f"Not taken as ratings: {numeric}.", when=numeric
    )
    return replace(plan, reasons=reasons)
