"""Which column is what, in a table with one rating a row: as told, else by name, else by content."""

from dataclasses import replace

import numpy as np

from cfcore.data.reading.column import Column
from cfcore.data.reading.entries import Decisions, Entries, Found, ids_of
from cfcore.data.reading.named_columns import best_times, find_by_name
from cfcore.data.reading.names import is_measure, is_named, is_no_rating, is_other_date, is_row_number, named
from cfcore.data.reading.rating_column import rating_by_content
from cfcore.data.reading.relations import describes, is_attribute, numbers_orders
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import NONE, Unclear
from cfcore.data.reading.values import is_scale

ROLES = "user", "item", "rating", "time", "title"
_VERDICT = (
    r"(?i)(very |really |strongly )?((dis|un)?liked?|loved?|hated?|good|bad|great|poor|excellent|awful|terrible"
    r"|positive|negative|(dis)?agree|(dis)?satisfied|(not )?recommended|thumbs?.?(up|down)|(up|down)(vote)?)( it)?"
    r"|좋아요|싫어요|좋음|나쁨|불?만족|비?추천|👍|👎"
)
_EVENT = r"(?i).*(view|click|cart|buy|purchase|play|order|transaction|watch|listen|visit|download|조회|클릭|구매).*"


def long_entries(table: Table, decisions: Decisions) -> Entries:
    options = decisions.options
    found = {role: table.find(role, name) for role in ROLES if (name := getattr(options, role)) is not None}
    try:
        find_by_name(table, found, decisions)
        _find_by_content(table, found, decisions)
    finally:
        decisions.settle(**{role: table.name_of(at) for role, at in found.items()})
    user, item, rating, time, title = (found[role] for role in ROLES)
    if user is None or item is None:
        raise Unclear(
            f"Ratings need a column of users and one of items, and the columns are: {listed(table.names)}.",
            "user" if user is None else "item",
        )
    used = [at for at in (user, item, rating, time) if at is not None]
    if len(set(used)) < len(used):
        raise Unclear(f"The column '{table.names[max(used, key=used.count)]}' is chosen twice. Give it one role.")
    values, titles = (None if at is None else table.columns[at] for at in (rating, title))
    times = None if time is None else _with_clock(table, time)
    entries = Entries(table.columns[user], table.columns[item], values, times, titles)
    return entries if rating is None else replace(entries, values_name=table.written[rating])


def _with_clock(table: Table, at: int) -> Column:
    """The dates, with the time of day where that has a column of its own."""
    dates = table.columns[at]
    clocks = [
        table.columns[each]
        for each in named(table.written, "time")
        if each != at and not is_named(table.written[each], "count")
    ]
    clock = next((column for column in clocks if column.is_clock), None)
    if clock is None or not dates.is_date or dates.share_like(".*:.*") > 0:
        return dates
    return Column.side_by_side([dates, clock])


def _find_by_content(table: Table, found: Found, decisions: Decisions) -> None:
    lacking = [role for role in ("user", "item") if role not in found]
    columns = table.columns
    free = _free_columns(table, found, len(lacking))
    if "time" not in found:
        found["time"] = _time_by_content(table, found, free, len(lacking))
        free = [at for at in free if at != found["time"]]
    if not lacking:
        free = [at for at in free if not any(numbers_orders(columns[at], each) for each in ids_of(table, found)[:1])]
    elif len(free) > len(lacking) and (users := found.get("user", free[0])) is not None and "item" in lacking:
        _check_no_orders(table, users, [at for at in free if at != users], lacking[0])
    for role, at in zip(lacking, [] if table.header else free, strict=False):
        _check_no_decimals(table, role, free, at)
    is_guessed = "rating" not in found
    if is_guessed:
        found["rating"] = rating_by_content(table, ids_of(table, found), free, len(lacking))
        if found["rating"] is not None:
            free.remove(found["rating"])
            if table.header:
                decisions.note(f"Took '{table.name_of(found['rating'])}' as the values, going by what it holds.")
    if lacking:
        free = [at for at in free if not (is_measure(table.written[at]) and columns[at].is_numeric)]
    if table.header and lacking and len(free) > len(lacking):
        choices = {table.names[at]: table.names[at] for at in free[:20]}
        raise Unclear(
            f"No column's name says that it holds the {lacking[0]}s. "
            f"Choose one, or the wide layout if each {lacking[0]} has a column.",
            lacking[0],
            choices,
        )
    found |= dict(zip(lacking, [*free, None, None], strict=False))
    found.setdefault("title", None)
    if is_guessed and found["rating"] is None:
        _check_unused(table, found, free[len(lacking) :])
    if is_guessed and found["rating"] is None and (unused := [table.names[at] for at in free[len(lacking) :]]):
        decisions.note(f"No column looks like ratings, so these are not used: {listed(unused)}.")
    if len(lacking) == 2 <= len(free):
        first, second = (table.names[at] for at in free[:2])
        user, item = (second, first) if decisions.options.swap else (first, second)
        decisions.note(
            f"Nothing tells users from items, so '{user}' is taken as the user and '{item}' as the item. "
            "Swap them if it is the other way round."
        )
    elif len(lacking) == 1 <= len(free):
        decisions.note(f"Took '{table.names[free[0]]}' as the {lacking[0]}, since no name says which is.")


def _free_columns(table: Table, found: Found, lacking: int) -> list[int]:
    """Those that could still take a role."""
    if {"user", "item", "rating", "time"} <= set(found):
        return []
    names = [at for at in named(table.written, "title") if is_attribute(table.columns[at], ids_of(table, found))]
    taken = {*found.values(), *names, *named(table.written, "genres")}
    free = [at for at, column in enumerate(table.columns) if at not in taken and not column.is_empty]
    return free[1:] if len(free) > lacking and free[0] == 0 and _numbers_rows(table, len(free) - lacking) else free


def _time_by_content(table: Table, found: Found, free: list[int], lacking: int) -> int | None:
    if len(free) <= lacking:
        return None
    columns = table.columns
    dated = [at for at in free if columns[at].is_date and not is_other_date(table.written[at])]
    # Long numbers in the first columns are more likely ids than seconds.
    epochs = [at for at in free[lacking:] if not is_no_rating(table.written[at]) and columns[at].is_epoch]
    if not epochs and len(free) > lacking + 1:
        epochs = [at for at in free[:lacking] if _is_time_among_ids(columns[at], columns[free[lacking]])]
    return next(iter([*best_times(table, found, dated), *epochs]), None)


def _is_time_among_ids(column: Column, usual_rating: Column) -> bool:
    """Ids come again, where times seldom do."""
    if not column.is_epoch:
        return False
    return not is_scale(usual_rating) or (len(column) > 10 and column.is_distinct and not column.share_like("0.*"))


def _check_no_decimals(table: Table, role: str, free: list[int], at: int) -> None:
    """Such as a latitude. Small ones may be the ratings, and are looked at later."""
    if not table.columns[at].has_fractions or is_scale(table.columns[at]):
        return
    if others := [table.names[each] for each in free[:20] if each > at and not table.columns[each].has_fractions]:
        raise Unclear(
            f"'{table.names[at]}' stands where the {role} is expected, and holds decimals. Choose the columns.",
            role,
            {name: name for name in [table.names[at], *others]},
        )


def _check_no_orders(table: Table, user: int, others: list[int], role: str) -> None:
    """The first of the `others` would be the item."""
    for order, owner in (user, others[0]), (others[0], user):
        if numbers_orders(table.columns[order], table.columns[owner]):
            names = [table.names[at] for at in ([user, others[0]] if role == "user" else others[:20])]
            raise Unclear(
                f"Each value in '{table.names[order]}' always comes with the same one in '{table.names[owner]}', "
                f"as an order does with its customer. Which column holds the {role}s?",
                role,
                {name: name for name in names},
            )


def _check_unused(table: Table, found: Found, unused: list[int]) -> None:
    """Data must not pass as implicit while a column may say who disliked what, or hold the true items."""
    for at in unused:
        column = table.columns[at]
        is_open = (
            (not table.header or (len(unused) == 1 and not column.is_numeric and len(column.texts) <= 10))
            and not is_no_rating(table.written[at])
            and column.share_like(_EVENT) < 0.5
            and not any(describes(column, owner) for owner in ids_of(table, found))
        )
        if is_open or column.share_like(_VERDICT) > 0.5:
            raise Unclear(
                f"'{table.names[at]}' holds values such as {listed(sorted(column.texts[~column.blank])[:3])}. "
                "If they are ratings, replace the words with numbers. If they are users or items, choose the columns.",
                "rating",
                {NONE: "There are no ratings: every row counts as a liking"},
            )


def _numbers_rows(table: Table, spare: int) -> bool:
    """Whether the first column only numbers the rows."""
    if table.header:
        return is_row_number(table.written[0]) and table.columns[0].is_distinct and not table.columns[0].is_date
    first = table.columns[0]
    if spare < 2 or first.integers is None or len(table.columns) < 4 or np.ptp(first.extent) + 1 != len(first):
        return False
    return len(first) > 4 and first.is_distinct and is_scale(table.columns[3])
