"""Reading a file of test ratings in the way in which its training data was read."""

from dataclasses import replace

from cfcore.data.reading.formats.files import Source
from cfcore.data.reading.names import is_header, is_named
from cfcore.data.reading.options import LIST_LAYOUTS, NONE, ReadOptions
from cfcore.data.reading.planning.values import markers_of
from cfcore.data.reading.reader import interpret, read
from cfcore.data.reading.sources import tables_of
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import Reading, UnclearError
from cfcore.runtime.arrays import are_among


def read_test(source: Source, like: Reading | None) -> Reading:
    """Read a file of test ratings in the way in which the data of `like` was read.

    A test file is often too small to guess its columns and the meaning of its values from.
    """
    if like is None:
        return read(source, ReadOptions(zeros="ratings"))
    table = _test_table(source, like)
    user = like.preview.options.user
    if like.preview.joins and not table.named("user") and user not in table.labels:
        raise UnclearError(
            f"{table.name} has no column '{user}', which the data got from a join. "
            "Add that column, or give a folder with the test's lines and their orders."
        )
    _check_conditions_apply(table, like)
    options = _inherited_options(table, like)
    if not _has_same_columns(table, like):
        rating = NONE if like.preview.options.rating == NONE else None
        options = replace(options, layout=None, user=None, item=None, rating=rating, swap=False)
        options = replace(options, swap=_needs_swap(interpret(table, options), like))
    test = interpret(table, replace(options, scale=None), known_scale=like.data.scale)
    if test.data.implicit and not like.data.implicit:
        raise UnclearError(f"{table.name} has no rating column, and the data has ratings.")
    return test


def _check_conditions_apply(table: Table, like: Reading) -> None:
    """Raise an `UnclearError` if a test's table lacks a column that chose the data's rows.

    It may lack a fact about users or items, such as a city, since that left out whole ids.
    """
    known = like.preview.options
    facts = [*like.data.users.details, *like.data.items.details]
    for label in known.columns_of_conditions:
        if not table.has(label) and label.lower() not in (str(fact).lower() for fact in facts):
            raise UnclearError(
                f"{table.name} has no column '{label}', by which the rows of the data were chosen. "
                "Add that column, so that the same kinds of rows count in the test."
            )


def _inherited_options(table: Table, like: Reading) -> ReadOptions:
    """Return the options of `like`, without those about columns that the test's table lacks."""
    known = like.preview.options

    def applicable(*conditions: str) -> tuple[str, ...]:
        """Return the conditions that are about a column of the test's table."""
        return tuple(each for each in conditions if table.has(each.partition("=")[0].strip()))

    return replace(
        known,
        rating=known.rating if known.rating in (NONE, *table.labels) else None,
        time=None,
        title=None,
        # The data has settled which rows count, so the test asks about no others.
        keep=(*applicable(*known.keep), NONE),
        drop=(*applicable(*known.drop), NONE),
        weights=next(iter(applicable(known.weights or "")), None),
        missing_ids=known.missing_ids or NONE,
        not_rated=markers_of(like),
        # A few dates seldom tell their order, and in a test they only settle repeats.
        dates=known.dates or "day-first",
    )


def _has_same_columns(table: Table, like: Reading) -> bool:
    """Return whether a test's table has all of the data's columns, or its user and item column."""
    known = like.preview.options
    has_named_ids = table.has_header and table.has(known.user) and table.has(known.item)
    if known.layout == "long" and has_named_ids:
        return True
    return table.labels == list(like.preview.table.columns)


def _test_table(source: Source, like: Reading) -> Table:
    """Return the table of a test file, whose form follows the data's file where it is in doubt.

    The form is the layout, the encoding, the sheet and the header.
    """
    known = like.preview.options
    options = ReadOptions(join=known.join)
    try:
        table = tables_of(source, options).ratings
    except UnclearError:
        options = replace(options, encoding=known.encoding, sheet=known.sheet)
        # These say which of several lists of records holds the ids.
        options = replace(options, user=known.user, item=known.item)
        table = tables_of(source, options).ratings
    settled = options
    # A few bytes do not tell one legacy encoding from another.
    if _is_legacy(known.encoding) and _is_legacy(table.form.encoding):
        settled = replace(settled, encoding=known.encoding)
    has_names = is_header(table.names)
    starts_with_a_user = like.data.users.ids.isin(table.names[:2]).any()
    if known.layout in LIST_LAYOUTS and (known.header or not has_names):
        settled = replace(settled, layout=known.layout)
    elif table.header_is_open or table.top(1) == [list(like.preview.table.columns)]:
        settled = replace(settled, header=known.header)
    elif known.layout == "long" and starts_with_a_user and not has_names:
        settled = replace(settled, header=False)
    return table if settled == options else tables_of(source, settled).ratings


def _is_legacy(encoding: str | None) -> bool:
    """Return whether there is an encoding, and it is none of Unicode's."""
    return encoding is not None and not encoding.lower().startswith("utf")


def _needs_swap(test: Reading, like: Reading) -> bool:
    """Return whether a test file's users and items must be swapped to match the data of `like`.

    The names of the columns decide, or else which way round more of the ids are known.
    """
    known = like.preview.options
    found = test.preview.options
    if is_named(found.user or "", "user") or is_named(found.item or "", "item"):
        return is_named((known.item if known.swap else known.user) or "", "item")
    users = test.data.users.ids
    items = test.data.items.ids
    known_users = like.data.users.ids
    known_items = like.data.items.ids
    as_read = are_among(users, known_users).sum() + are_among(items, known_items).sum()
    swapped = are_among(items, known_users).sum() + are_among(users, known_items).sum()
    return known.swap if swapped == as_read else bool(swapped > as_read)
