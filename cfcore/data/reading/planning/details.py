"""Finding what describes users and items: titles, genres and other columns.

They may stand among the ratings, or in a table of their own.
"""

import html
from dataclasses import replace

import pandas as pd

from cfcore.data.axis import Axis, Kind
from cfcore.data.reading.build import Entries, Plan
from cfcore.data.reading.column import Column, Sample
from cfcore.data.reading.names import is_named, plain
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import Reading, UnclearError

_MOST_DETAILS = 30
_SLIPS = 0.05  # A few customers move to another country.


def plan_details(entries: Entries, plan: Plan) -> Plan:
    """Add to the plan the titles, and the spare columns with one value for each item or user."""
    details = [("title", entries.titles, entries.items)] if entries.titles else []
    for column in [each for each in entries.spare if each.sample.is_fact][:_MOST_DETAILS]:
        owners = [
            ids
            for ids in (entries.items, entries.users)
            if column.sample.describes(ids.sample, _SLIPS)
        ]
        details += [(column.label, column, ids) for ids in owners[:1] if column.label != "title"]
        if entries.items in owners and column.sample in entries.table.named("genres")[:1]:
            details.append(("genres", column, entries.items))
    return replace(plan, details=details)


def described(reading: Reading, table: Table, told: Kind | None = None) -> Reading:
    """Return the reading with the details that a separate table gives of its users or items.

    `told` says which of the two the table describes, and without it the table's names decide. A
    table that fits no ids gives a note, or an `UnclearError` if its kind was told.
    """
    data, options, name = (
        reading.data,
        reading.preview.options,
        table.form.sheet if table.sheets[1:] else table.name,
    )
    is_personal = "user" in plain(table.name) or any(
        each.is_named("age or sex") for each in table.columns
    )
    is_of_users = table.named("user") or (is_personal and not table.named("title"))
    kind = told or ("user" if is_of_users and not table.named("item") else "item")
    axis, other = (data.users, data.items) if kind == "user" else (data.items, data.users)
    # After a swap, a table stays with the column that it describes: by that column's name, else by
    # the ids.
    fit = 0 if is_named(getattr(options, kind) or "", kind) else _overlap(_key(table, axis), axis)
    axis = other if options.swap and _overlap(_key(table, other), other) > fit else axis
    description = _description(table, key := _key(table, axis), has_titles=kind == "item")
    if not _overlap(key, axis) or key.distinct < len(key) / 3 or description.columns.empty:
        ids = (
            f"It has ids such as {listed(key.ids[:3])}, "
            f"and the ratings have {listed(axis.ids[:3])}."
        )
        note = (
            f"No id in {name} is that of one of the {axis.kind}s, with a row that describes it. "
            f"{ids}"
        )
        if told:
            raise UnclearError(note)
        return replace(reading, notes=(*reading.notes, note))
    data = (
        data.with_item_details(description)
        if axis.kind == "item"
        else data.with_user_details(description)
    )
    known = f"{axis.ids.isin(description.index).sum():,} of the {len(axis):,} {axis.kind}s"
    note = f"Read {listed(description.columns)} for {known} from {name}."
    return replace(reading, data=data, notes=(*reading.notes, note))


def _overlap(key: Column, axis: Axis) -> float:
    """Return the share of the ids in a column or on an axis that are in both (Jaccard index)."""
    shared = int(key.ids.isin(axis.ids).sum())
    return shared / (key.distinct + len(axis) - shared)


def _key(table: Table, axis: Axis) -> Column:
    """Return the likely id column of a table of details that has the most ids of `axis`."""
    # What pandas writes before the first named column is a row's number, and matches many ids by
    # chance.
    has_index = (
        table.has_header and plain(table.names[0]) in ("", "unnamed0") and len(table.columns) > 2
    )
    first = table.samples[1 if has_index else 0]
    likely = [*table.named("item", "user"), first, *table.named("id", "title"), table.samples[0]]
    return max((each.whole for each in likely), key=lambda column: column.ids.isin(axis.ids).sum())


def _description(table: Table, key: Column, has_titles: bool) -> pd.DataFrame:
    """Return a table's details as a frame indexed by the ids in `key`, from each id's first row.

    With `has_titles`, the columns `title` and `genres` are looked for too.
    """
    others = [
        each
        for each in table.samples
        if each.whole is not key and (each.name or not table.has_header)
    ]
    texts = [each for each in others if each.is_words and each.is_fact]
    genres = (table.named("genres") if table.has_header else texts[1:])[:1] if has_titles else []
    title = (
        _title_column(table, key, [each for each in texts if each not in genres])
        if has_titles
        else None
    )
    found = {"title": _titles(table, title.whole)} if title else {}
    found |= {"genres": _genres(genres[0].whole)} if genres else {}
    # A category is kept under its own name too, to slice by.
    used = [title, *(each for each in genres if not each.is_named("label"))]
    found |= {
        each.label: each.whole.by_row()
        for each in others[:_MOST_DETAILS]
        if each.is_fact and each not in used
    }
    ids = pd.Index(key.by_row())
    return pd.DataFrame(found, index=range(len(ids))).set_axis(ids)[~ids.duplicated()]


def _title_column(table: Table, key: Column, texts: list[Sample]) -> Sample | None:
    """Return the column of titles: one that is named so, or else one of `texts` that varies much.

    The result is None if there is none. Where the ids in `key` are titles, no other column is
    guessed.
    """
    called = table.named("title") + [
        each for each in table.named("item") if each in texts and not each.is_named("id")
    ]
    varied = [
        each
        for each in texts
        if each.variety >= 0.5 and key.sample not in called and not each.is_named("label")
    ]
    return next((each for each in called + varied if each.whole is not key), None)


def _titles(table: Table, column: Column) -> "pd.Series[str]":
    """Return each row's title, with its year in brackets if a column has that, as remakes need."""
    titles = column.by_row(
        column.texts.map(lambda title: html.unescape(title) if ";" in title else title)
    )
    for year in table.named("year")[:1] if table.has_header else table.samples[1:2]:
        years = year.whole.by_row()
        lacking = (
            years.str.fullmatch(r"(18|19|20)\d\d")
            & ~titles.str.contains(r"\(\d{4}\)$|^$")
            & year.is_numeric
        )
        titles = titles.mask(lacking, titles + " (" + years + ")")
    return titles


def _genres(column: Column) -> "pd.Series[str]":
    """Return each row's genres joined by "|", whatever separates them in the column."""
    texts = column.texts.mask(column.blank | column.among(["(no genres listed)", "unknown"]), "")
    if not texts.str.contains("|", regex=False).any():
        texts = texts.str.replace(
            " +" if column.name.endswith(":token_seq") else r"\s*[,;]\s*", "|", regex=True
        )
    return column.by_row(texts)
