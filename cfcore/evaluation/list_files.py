"""Reading a table of lists that were made elsewhere: a user, an item, and a rank or a score a row."""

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
_MOST_SYSTEMS = 30


def systems_in(name: str, table: pd.DataFrame) -> list[ListsFile]:
    """Return the lists of each system in the table of the file `name`. Most tables hold one."""
    table = table.reset_index(drop=True)
    columns = _columns(name, table)
    order = columns.get("rank") or columns["score"]
    numbers = pd.to_numeric(table[order].astype("str").str.replace(",", "."), errors="coerce")
    wrong = table[order][numbers.isna()]
    if len(wrong):
        raise InputError(
            f"{name} has '{wrong.iloc[0]}' in its column {order}. Every row needs a number there."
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
            f"{name} names more than {_MOST_SYSTEMS} systems in its column {systems.name}. Keep fewer."
        )
    if systems.nunique() == 1:
        return [_lists_file(name, "", entries)]
    return [
        _lists_file(name, str(system), own) for system, own in entries.groupby(systems, sort=False)
    ]


def _lists_file(name: str, system: str, entries: pd.DataFrame) -> ListsFile:
    """Number each user's places from 1, and keep an item that is listed twice at its better place."""
    entries = entries.assign(place=entries.groupby("user")["place"].rank("dense"))
    entries = entries.sort_values("place", kind="stable").drop_duplicates(["user", "item"])
    return ListsFile(
        name, system, entries, key_of(pd.util.hash_pandas_object(entries, index=False).to_numpy())
    )


def _columns(name: str, table: pd.DataFrame) -> dict[str, str]:
    """Return the column of each role that the header names."""
    unused = list(table.columns)
    found = {}
    for role, pattern in _ROLES.items():
        matching = [
            column for column in unused if re.match(pattern, str(column).strip(), re.IGNORECASE)
        ]
        if matching:
            found[role] = matching[0]
            unused.remove(matching[0])
    if not {"user", "item"} <= set(found) or not {"rank", "score"} & set(found):
        raise InputError(
            f"{name} has the columns {', '.join(map(str, table.columns[:8]))}. "
            "Lists need a header that names user, item, and either rank or score."
        )
    return found


def _systems(table: pd.DataFrame, columns: dict[str, str]) -> "pd.Series[str]":
    """Return each row's system.

    A user who has a rank or an item twice has several lists, and the system is in the column that
    tells them apart. Scores need not collide, so there a column with a fitting name is enough.
    """
    user = columns["user"]
    slot = [user, columns.get("rank", columns["item"])]
    has_collisions = table.duplicated(slot).any()
    if "system" in columns:
        named = table[columns["system"]].astype("str").fillna("")
        is_shared = named.groupby(table[user]).nunique().median() > 1
        if is_shared and (has_collisions or "rank" not in columns):
            return named
    for name in table.columns.drop([*slot, columns["item"]]) if has_collisions else []:
        values = table[name].astype("str").fillna("")
        is_of_items = values.groupby(table[columns["item"]]).nunique().max() == 1
        is_order = name == columns.get("score")
        if values.nunique() <= _MOST_SYSTEMS and not (
            is_of_items or is_order or table.duplicated([*slot, name]).any()
        ):
            return values
    return pd.Series("", table.index)
