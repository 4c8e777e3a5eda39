"""Which column is what, by the header. Where names compete or mislead, the content has a say."""

from collections.abc import Sequence

from cfcore.data.reading.column import Column
from cfcore.data.reading.entries import Decisions, Found, ids_of
from cfcore.data.reading.names import (
    is_bare_name,
    is_bare_title,
    is_id,
    is_named,
    is_other_date,
    is_other_id,
    is_vague_item,
    named,
    plain,
)
from cfcore.data.reading.relations import count_pairs, describes, is_attribute, numbers_orders
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import NONE, Unclear
from cfcore.data.reading.values import is_scale


def find_by_name(table: Table, found: Found, decisions: Decisions) -> None:
    header = table.written

    def free(*roles: str) -> list[int]:
        candidates = (at for role in roles for at in named(header, role) if at not in found.values())
        # An empty column loses to one that holds something, such as timestamp to date.
        unique = list(dict.fromkeys(candidates))
        return [at for at in unique if len(unique) == 1 or not table.columns[at].is_empty]

    def take(role: str, candidates: list[int], rivals: Sequence[int] = ()) -> None:
        if role not in found and candidates:
            found[role] = candidates[0]
            if others := [table.names[at] for at in rivals if at != candidates[0]]:
                decisions.note(f"Took '{table.names[candidates[0]]}' as the {role}, and not: {listed(others)}.")

    take("user", free("user"), free("user"))
    titled = [at for at in free("title") if not is_bare_title(header[at])]
    take("item", _items(table, free("item"), titled), free("item"))
    if "item" in found or len(free("title")) > 1:
        take("user", [at for at in free("title") if is_bare_name(header[at])])
    if "item" not in found:
        titles = [at for at in free("title") if "user" in found or not is_bare_name(header[at])]
        take("item", _items_by_title(table, found, titles))
    if "rating" not in found:
        take("rating", _ratings(table, found, free("rating", "count")), free("rating") or free("count"))
    times = [at for at in free("time") if not is_named(header[at], "count") and not is_other_date(header[at])]
    take("time", best_times(table, found, times))
    # A bare "name" may as well be the user's, so a title must be one that never differs for an item.
    if (item := found.get("item")) is not None:
        take("title", [at for at in free("title") if _could_title(table.columns[at], table.columns[item])])


def _items(table: Table, ids: list[int], titles: list[int]) -> list[int]:
    """The best name wins. A word such as "content" or "stock" comes after a title, and a line's number after an id."""
    header, columns = table.written, table.columns
    best = sorted([*ids, *titles], key=lambda at: is_vague_item(header[at]))
    if len(best) > 1 and is_scale(columns[best[0]]) and not plain(header[best[0]]).endswith("id"):
        return [
            at for at in best if is_id(header[at]) and len(columns[at].texts) > 2 * len(columns[best[0]].texts)
        ] or best
    return best


def _recurs(column: Column) -> bool:
    return 1 < len(column.texts) < 0.9 * len(column)


def _items_by_title(table: Table, found: Found, titles: list[int]) -> list[int]:
    """A bare "title" or "name" is the item, unless it is the user's, or an id of no known name does better."""
    users = ids_of(table, found)
    titles = [at for at in titles if not is_attribute(table.columns[at], users)]
    if not titles:
        return []
    title = table.columns[titles[0]]
    for at, (name, column) in enumerate(zip(table.written, table.columns, strict=True)):
        if at in found.values() or not is_other_id(name) or not _recurs(column):
            continue
        if is_attribute(column, users) or any(numbers_orders(column, each) for each in users):
            continue
        if describes(title, column):
            return [at]
        if not describes(column, title):
            choices = {table.names[each]: table.names[each] for each in (at, titles[0])}
            raise Unclear("Two columns could hold the items, and no name says which.", "item", choices)
    return titles


def _ratings(table: Table, found: Found, candidates: list[int]) -> list[int]:
    """A value that never differs for an item, or for a user, is an average or a price and not an opinion."""
    ids = ids_of(table, found)
    own = [at for at in candidates if not is_attribute(table.columns[at], ids)]
    # One rating for a whole order is still a rating, and better than a quantity.
    kept = [at for at in candidates if at in own or _holds_stars(table.columns[at])]
    if candidates and not kept and not is_named(table.written[candidates[0]], "count"):
        _check_no_average(table.names[candidates[0]], table.columns[candidates[0]], ids)
    return sorted(kept, key=lambda at: (not is_named(table.written[at], "rating"), at not in own)) or candidates


def _holds_stars(column: Column) -> bool:
    return is_scale(column) and not (column.numbers % 0.5 > 0).any()


def _check_no_average(name: str, column: Column, ids: list[Column]) -> None:
    if column.is_numeric and is_attribute(column, ids, repeats=20):
        raise Unclear(
            f"'{name}' is the same in all rows of an item, or of a user, as an average or a price would be.",
            "rating",
            {name: "It holds the ratings", NONE: "There are no ratings"},
        )


def best_times(table: Table, found: Found, candidates: list[int]) -> list[int]:
    """A time of day, a seldom filled date and one that belongs to the user or the item come last."""

    def faults(at: int) -> tuple[bool, ...]:
        column = table.columns[at]
        return column.is_clock, column.blank_rows > len(column) / 2, is_attribute(column, ids_of(table, found))

    return sorted(candidates, key=faults) if len(candidates) > 1 else candidates


def _could_title(column: Column, items: Column) -> bool:
    """With room for titles that are spelt in several ways."""
    pairs, most = count_pairs(items, column), 0.9 * len(items.texts)
    return len(items.texts) >= 0.9 * pairs or len(column.texts) >= most >= 0.5 * pairs
