"""Reading lists that were made elsewhere: a user, an item, and a rank or a score in each row."""

import re

import pandas as pd

from cfcore.errors import InputError
from cfcore.models.outside import ListsFile
from cfcore.runtime.cache import key_of

# What the names of a table's columns start with.
_ROLES = {
    "system": r"(algo(rithm)?|model|system|method|recommender|engine|variant)(.?(name|id))?$",
    "rank": r"rank|pos(ition)?$|place|slot|order$",
    "score": r"score|pred|prob|relevance|rating",
    "user": r"user|uid|customer|member|client|visitor|account|person",
    "item": r"item|iid|product|sku|stock|movie|film|article|book|song|track|artist|rec",
}
_MOST_SYSTEMS = 30  # A column with more distinct values is not taken for the names of systems.
_MOST_COLUMNS_NAMED = 8  # A message lists no more of a header.


def systems_in(name: str, table: pd.DataFrame) -> list[ListsFile]:
    """Return the lists of each system in the table of the file `name`. Most tables hold one.

    A system is a recommender whose lists the file holds.
    """
    table = table.reset_index(drop=True)
    columns = _columns(name, table)
    order = columns.get("rank") or columns["score"]
    numbers = pd.to_numeric(table[order].astype("str").str.replace(",", "."), errors="coerce")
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
    by_role = {}
    for role, pattern in _ROLES.items():
        matching = [
            column for column in unused if re.match(pattern, str(column).strip(), re.IGNORECASE)
        ]
        if matching:
            by_role[role] = matching[0]
            unused.remove(matching[0])
    has_order = "rank" in by_role or "score" in by_role
    if not ("user" in by_role and "item" in by_role and has_order):
        raise InputError(
            f"{name} has the columns {', '.join(map(str, table.columns[:_MOST_COLUMNS_NAMED]))}. "
            "Lists need a header that names user, item, and either rank or score."
        )
    return by_role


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
