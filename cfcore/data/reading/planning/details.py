"""Attaching to users and items what describes them: titles, genres and other columns.

These may stand among the ratings, or in a table of their own. `descriptions` decides what the
columns of such a table mean.
"""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from cfcore.data.axis import Axis, Kind
from cfcore.data.reading.build import Entries, Plan
from cfcore.data.reading.column import Column
from cfcore.data.reading.names import is_named, plain
from cfcore.data.reading.planning.descriptions import (
    MOST_DETAILS,
    Description,
    description_of,
    limit_note,
    source_name,
)
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import Reading, UnclearError
from cfcore.runtime.arrays import are_among

_CHANGED_SHARE = 0.05  # This share of ids may change a detail, as a few customers move abroad.
_MOSTLY_TITLED = 0.5  # If this share of a table's items has titles, it is not a table of titles.
_EXAMPLE_IDS = 3  # A message shows this many ids.


def plan_details(entries: Entries, plan: Plan) -> Plan:
    """Add to the plan the titles, and the spare columns with one value for each item or user."""
    details = []
    if entries.titles:
        details.append(("title", entries.titles, entries.items))
    genre_columns = entries.table.named("genres")[:1]
    facts = []
    for column in entries.spare:
        owner = _owner_of(column, entries)
        if owner is None:
            continue
        if column.label != "title":
            facts.append((column.label, column, owner))
        if owner is entries.items and column.sample in genre_columns:
            details.append(("genres", column, owner))
    plan = replace(plan, details=facts[:MOST_DETAILS] + details)
    left_out = [label for label, _, _ in facts[MOST_DETAILS:]]
    return plan.noting(limit_note(entries.table, left_out), when=left_out)


def _owner_of(column: Column, entries: Entries) -> Column | None:
    """Return the item or user column that `column` describes, as an age does users, or None."""
    if not column.sample.is_fact:
        return None
    for ids in entries.items, entries.users:
        if column.sample.describes(ids.sample, _CHANGED_SHARE):
            return ids
    return None


def title_choices(tables: Sequence[Table]) -> list[str]:
    """Return the possible values of the option `title` for these tables of details.

    Each is like "author in books.csv". Tables of users have no titles, and offer nothing.
    """
    return [
        _choice_of(table, column)
        for table in tables
        if _kind_of(table) == "item"
        for column in table.samples
        if column.is_fact
    ]


def title_among_details(title: str | None, ratings: Table, tables: Sequence[Table]) -> str | None:
    """Return the option `title` if it names a column of these tables of details, or else None.

    A column of the `ratings` comes first, if both have one of that name.
    """
    if title is None or title.lower() in map(str.lower, ratings.labels):
        return None
    is_found = any(_chosen_column(table, title) is not None for table in tables)
    return title if is_found else None


def _choice_of(table: Table, column: Column) -> str:
    """Return the value of the option `title` that names just this column of this table."""
    return f"{column.label} in {source_name(table)}"


def _chosen_column(table: Table, title: str) -> Column | None:
    """Return the column that the option `title` names, with or without its table, or None."""
    for column in table.samples:
        if title.lower() in (column.label.lower(), _choice_of(table, column).lower()):
            return column.whole
    return None


def described(
    reading: Reading, table: Table, told: Kind | None = None, title: str | None = None
) -> Reading:
    """Return the reading with the details that a separate table gives of its users or items.

    `told` says which of the two the table describes, and without it the table's names decide. A
    table that matches no ids gives a note, or an `UnclearError` if `told` is set. If `title` is
    set, titles are taken only from the column that it names.
    """
    kind = told or _kind_of(table)
    axis = _axis_for(reading, table, kind)
    description = description_of(table, _key(table, axis), is_of_items=kind == "item")
    if kind == "item" and title is not None:
        description = replace(description, title=_chosen_column(table, title), is_guess=False)
    elif description.is_guess and not _wants_guessed_titles(reading, axis, description):
        description = replace(description, title=None, is_guess=False)

    details = description.frame()
    described_count = int(are_among(axis.ids, details.index).sum())
    notes = [note for note in table.notes if note not in reading.notes]
    if not described_count or details.columns.empty:
        message = _no_match_message(description, axis)
        if told:
            raise UnclearError(message)
        return replace(reading, notes=(*reading.notes, *notes, message))

    notes.append(
        f"Read {listed(details.columns)} for {described_count:,} of the {len(axis):,} "
        f"{axis.kind}s from {source_name(table)}."
    )
    if description.is_guess and not _follows_same_guess(reading, description):
        details["title"] = details["title"].mask(_has_title(axis, details.index), "")
    if axis.kind == "item":
        data = reading.data.with_item_details(details)
    else:
        data = reading.data.with_user_details(details)
    reading = _with_title_recorded(reading, description, title)
    return replace(reading, data=data, notes=(*reading.notes, *notes, *description.notes()))


def _kind_of(table: Table) -> Kind:
    """Return whether a table describes users or items, going by its name and those of columns."""
    if table.named("item"):
        return "item"
    if table.named("user"):
        return "user"
    is_personal = "user" in plain(table.name) or bool(table.named("age or sex"))
    return "user" if is_personal and not table.named("title") else "item"


def _axis_for(reading: Reading, table: Table, kind: Kind) -> Axis:
    """Return the users or the items of the data, whichever a table of this `kind` describes.

    With the option `swap`, a table of items may describe what are now the users. The name of the
    ratings' id column, or else the overlap of the ids, shows whether it does.
    """
    axes = {"user": reading.data.users, "item": reading.data.items}
    axis = axes.pop(kind)
    options = reading.preview.options
    if not options.swap:
        return axis
    (other_axis,) = axes.values()
    is_column_named = is_named(getattr(options, kind) or "", kind)
    overlap_to_beat = 0 if is_column_named else _overlap(table, axis)
    return other_axis if _overlap(table, other_axis) > overlap_to_beat else axis


def _overlap(table: Table, axis: Axis) -> float:
    """Return the share of the ids in a table or on an axis that are in both (Jaccard index)."""
    key = _key(table, axis)
    shared = _shared_count(key, axis)
    return shared / (key.distinct + len(axis) - shared)


def _shared_count(column: Column, axis: Axis) -> int:
    """Return how many of a column's distinct values are ids on an axis."""
    return int(are_among(column.ids, axis.ids).sum())


def _key(table: Table, axis: Axis) -> Column:
    """Return the id column of a table of details: the candidate with the most ids of `axis`."""
    # What pandas writes before the first named column is a row's number, and matches many ids by
    # chance. It therefore comes last, unless only one column follows it.
    starts_unnamed = table.has_header and plain(table.names[0]) in ("", "unnamed0")
    has_index = starts_unnamed and len(table.columns) > 2
    first = table.samples[1 if has_index else 0]
    likely = [*table.named("item", "user"), first, *table.named("id", "title"), table.samples[0]]
    return max((each.whole for each in likely), key=lambda column: _shared_count(column, axis))


def _has_title(axis: Axis, ids: "pd.Index[str]") -> "pd.Series[bool]":
    """Return whether each of the `ids` has a title on an axis."""
    return pd.Series(are_among(ids, axis.ids[axis.titles != ""]), ids)


def _wants_guessed_titles(reading: Reading, axis: Axis, description: Description) -> bool:
    """Return whether a table's guessed titles are wanted, as most of its items have none yet."""
    if _follows_same_guess(reading, description):
        return True
    is_described = are_among(axis.ids, description.key.ids)
    titled_count = (axis.titles[is_described] != "").sum()
    return bool(titled_count < _MOSTLY_TITLED * is_described.sum())


def _follows_same_guess(reading: Reading, description: Description) -> bool:
    """Return whether the titles so far were guessed from a column with this table's title label.

    The table is then taken as a correction of the earlier one, and may replace its titles. An
    example is two files without a header that both have their titles in "column 2".
    """
    return reading.preview.reasons.get("title") == _guess_reason(description)


def _guess_reason(description: Description) -> str:
    """Return why a table's guessed column was taken for the titles."""
    assert description.title is not None
    return f"'{description.title.label}' of the details has text that varies"


def _with_title_recorded(reading: Reading, description: Description, title: str | None) -> Reading:
    """Return the reading with the source of a table's titles recorded in its preview.

    Call this before the titles are added to the data, since a guess is recorded only if no item has
    a title yet. `title` is the option that chose their column, if any did.
    """
    if description.title is None:
        return reading
    preview = reading.preview
    reasons = dict(preview.reasons)
    if not description.is_guess:
        reasons.pop("title", None)
    elif (reading.data.items.titles == "").all():
        reasons["title"] = _guess_reason(description)
    options = replace(preview.options, title=title or preview.options.title)
    return replace(reading, preview=replace(preview, options=options, reasons=reasons))


def _no_match_message(description: Description, axis: Axis) -> str:
    """Return the sentences that say that a table describes none of the ids on an axis."""
    return (
        f"No id in {source_name(description.table)} is that of one of the {axis.kind}s, "
        "with a row that describes it. "
        f"It has ids such as {listed(description.key.ids[:_EXAMPLE_IDS])}, "
        f"and the ratings have {listed(axis.ids[:_EXAMPLE_IDS])}."
    )
