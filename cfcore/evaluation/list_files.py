"""Reading lists that were made elsewhere: a user, an item, and a rank or a score in each row.

A file may hold the lists of several recommenders, which are called systems.
"""

import pandas as pd

from cfcore.data.reading.names import best_named, is_named, is_other_id
from cfcore.errors import InputError
from cfcore.models.outside import ListsFile
from cfcore.runtime.cache import key_of

# The roles, each with a kind of name that fills it. They are tried in this order, so that a name
# which surely fits one role is taken before it can loosely fit another.
_ROLES_AND_KINDS = (
    ("system", "system"),
    ("rank", "rank"),
    ("score", "score"),
    ("user", "user"),
    ("item", "item"),
    ("user", "about user"),
    ("item", "about item"),
    ("item", "title"),
    ("score", "rating"),
)
_MOST_SYSTEMS = 30  # A column with more distinct values is not taken for the names of systems.
_MOST_COLUMNS_NAMED = 8  # A message lists no more of a header.


def systems_in(name: str, table: pd.DataFrame) -> list[ListsFile]:
    """Return the lists of each system in the table of the file `name`. Most tables hold one."""
    table = table.reset_index(drop=True).rename(columns=str)
    columns = _columns(name, table)
    order = columns.get("rank") or columns["score"]
    numbers = _numbers(table[order])
    non_numbers = table[order][numbers.isna()]
    if len(non_numbers):
        raise InputError(
            f"{name} has '{non_numbers.iloc[0]}' in its column {order}. "
            "Every row needs a number there."
        )
    entries = pd.DataFrame(
        {
            "user": table[columns["user"]].astype("str"),
            "item": table[columns["item"]].astype("str"),
            "place": numbers if "rank" in columns else -numbers,
        }
    ).dropna()
    if entries.empty:
        raise InputError(f"{name} has no lists: there are no rows below its header.")
    systems = _systems(table.loc[entries.index], columns)
    if systems.nunique() > _MOST_SYSTEMS:
        raise InputError(
            f"{name} names more than {_MOST_SYSTEMS} systems in its column {systems.name}. "
            "Keep fewer."
        )
    if systems.nunique() == 1:
        return [_lists_file(name, "", entries)]
    return [
        _lists_file(name, str(system), rows)
        for system, rows in entries.groupby(systems, sort=False)
    ]


def _numbers(cells: "pd.Series[str]") -> "pd.Series[float]":
    """Return ranks or scores as numbers, with NaN for a cell that is none."""
    return pd.to_numeric(cells.astype("str").str.replace(",", "."), errors="coerce")


def _lists_file(name: str, system: str, entries: pd.DataFrame) -> ListsFile:
    """Return one system's entries as its lists, with each user's places numbered from 1.

    An item that is listed twice is kept at its better place.
    """
    entries = entries.assign(place=entries.groupby("user")["place"].rank("dense"))
    entries = entries.sort_values("place", kind="stable").drop_duplicates(["user", "item"])
    row_hashes = pd.util.hash_pandas_object(entries, index=False).to_numpy()
    return ListsFile(name, system, entries, key_of(row_hashes))


def _columns(name: str, table: pd.DataFrame) -> dict[str, str]:
    """Return a map from each role, such as "user" or "rank", to the name of its column."""
    unused = list(table.columns)
    by_role: dict[str, str] = {}
    for role, kind in _ROLES_AND_KINDS:
        matching = best_named(unused, kind)
        if role == "rank":
            matching = [column for column in matching if not _holds_items(table, column)]
        if matching and role not in by_role:
            by_role[role] = matching[0]
            unused.remove(matching[0])
    other_ids = [column for column in unused if is_other_id(column)]
    if "item" not in by_role and len(other_ids) == 1:
        by_role["item"] = other_ids[0]
    has_order = "rank" in by_role or "score" in by_role
    if not ("user" in by_role and "item" in by_role and has_order):
        raise InputError(
            f"{name} has the columns {', '.join(map(str, table.columns[:_MOST_COLUMNS_NAMED]))}. "
            "Lists need a header that names user, item, and either rank or score."
        )
    return by_role


def _holds_items(table: pd.DataFrame, column: str) -> bool:
    """Return whether a column whose name fits both ranks and items, as `place` does, has items.

    Ranks are numbers that start at 0 or 1 for most users.
    """
    users = best_named(list(table.columns), "user", "about user")
    if not users or not is_named(column, "item"):
        return False
    first_ranks = _numbers(table[column]).groupby(table[users[0]]).min()
    return not first_ranks.median() <= 1


def _systems(table: pd.DataFrame, columns: dict[str, str]) -> "pd.Series[str]":
    """Return the name of the recommender system that made each row.

    A user who has a rank or an item twice has several lists, and the system is in the column that
    tells them apart. Scores need not collide, so there a column with a fitting name is enough.
    `columns` maps each role, such as "user" or "rank", to the name of its column.
    """
    user = columns["user"]
    item = columns["item"]
    slot = [user, columns.get("rank", item)]  # One system has at most one row for each of these.
    has_collisions = table.duplicated(slot).any()
    if "system" in columns:
        systems = table[columns["system"]].astype("str").fillna("")
        users_have_several = systems.groupby(table[user]).nunique().median() > 1
        if users_have_several and (has_collisions or "rank" not in columns):
            return systems
    if has_collisions:
        for name in table.columns.drop([*slot, item]):
            values = table[name].astype("str").fillna("")
            if name == columns.get("score") or values.nunique() > _MOST_SYSTEMS:
                continue
            describes_items = values.groupby(table[item]).nunique().max() == 1
            resolves_collisions = not table.duplicated([*slot, name]).any()
            if resolves_collisions and not describes_items:
                return values
    return pd.Series("", table.index)
