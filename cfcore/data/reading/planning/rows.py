"""Deciding which rows count: leaving out totals, and asking about events, statuses and guests."""

import re
from dataclasses import replace

import numpy as np

from cfcore.data.reading.build import Entries, Plan, filtered_rows
from cfcore.data.reading.column import Column, Sample
from cfcore.data.reading.names import is_named, plain
from cfcore.data.reading.options import (
    NONE,
    join_values,
    missing_ids_of,
    split_conditions,
    with_missing_ids,
)
from cfcore.data.reading.planning.columns import ENOUGH_ROWS, is_explained
from cfcore.data.reading.table import listed
from cfcore.data.reading.types import UnclearError
from cfcore.runtime.arrays import Bools, Ints

_MOST_KINDS = 30  # A column with more distinct values holds no event types and no statuses.
_MOST_CHOICES = 6  # A question offers at most this many of a column's values.
# An id such as "guest" is asked about if it has over twice the median rows, and more than five.
# The id 0 is often a real one, so it needs three times as many as any other, and more than ten.
_WORD_FACTOR = 2
_FEWEST_WORD_ROWS = 5
_ZERO_FACTOR = 3
_FEWEST_ZERO_ROWS = 10
_ANONYMOUS_USER = (
    r"(?i)\W?(guest|anon(ymous)?|unknown|undefined|not set|deleted|walk.?in|비회원|익명)"
    r"( user| customer)?\W?"
)
_ROUNDED_ID = r"[0-9][.,][0-9]{1,9}[eE]\+[0-9]{2}"  # A spreadsheet saves an ISBN as 9.78E+12.
# This quick test spares most ids the slower look-up of their name.
_MAY_BE_TOTAL = r"(?i)(grand.?|sub.?)?(tot|all|sum|av|me|ges|.계|평균).*"
_CANCELLED = (
    r"(?i)(.*[^a-z])?(return(ed)?|cancell?(ed)?|refund(ed)?|void(ed)?|failed|declined|rejected"
    r"|abandoned|unpaid)([^a-z].*)?|.*(취소|반품|환불).*"
)
_NEGATED = r"(?i)(no|not|non)[^a-z].*"
_YES = "(?i)true|yes|y|1"
_EVENT_FLAG_NAME = "(is|was|has)?(purchased|bought|clicked|viewed|watched|played|ordered|converted)"
_CANCELLATION_DATE_NAME = "(date)?(cancell?(ed|ation)?|refund(ed)?|return(ed)?)(at|on|date|time)?"
_PURCHASE = r"(?i).*(buy|purchase|transaction|checkout|구매).*"
_EVENT = (
    r"(?i)(.*[^a-z]|page|addto)?(view|click|cart|buy|purchase|play|transaction|watch|listen"
    r"|visit|download|skip|share|pv|fav|favou?rite|bookmark|wish(list)?|rent(al)?)"
    r"(s|ed)?([^a-z].*)?|.*(조회|클릭|구매).*"
)


def plan_rows(entries: Entries, plan: Plan) -> Plan:
    """Return the plan with rows of totals marked, and with notes on doubtful ids and conditions.

    An `UnclearError` asks about event types, statuses, and frequent placeholder ids like "guest".
    """
    user_totals = _total_rows(entries.users, entries.items, bool(plan.wide))
    item_totals = _total_rows(entries.items, entries.users, bool(plan.wide))
    totals = np.union1d(user_totals, item_totals)
    if len(totals):
        plan = replace(plan, totals=totals.tolist()).noting("Left out rows of totals or averages.")
    for role, ids in ("user", entries.users), ("item", entries.items):
        plan = _with_placeholders(role, ids, plan)
        rounded = listed(ids.ids[ids.like(_ROUNDED_ID)][:1])
        note = f"Ids such as {rounded} look rounded, and may have merged. Export them as text."
        plan = plan.noting(note, when=rounded)
    has_ratings = entries.values is not None and entries.values.is_named("rating")
    if not (plan.wide or has_ratings):
        columns = _possible_filter_columns(entries, plan)
        is_kept = np.ones(len(entries.table), np.bool_)
        for rows in filtered_rows(entries.table, plan.given):
            is_kept[rows] = False
        if NONE not in plan.given.keep:
            _check_event_types(columns)
        if NONE not in plan.given.drop:
            _check_statuses(columns, is_kept)
        if NONE not in (*plan.given.keep, *plan.given.drop):
            _check_cancellation_dates(entries, plan, is_kept)
    return _with_absent_values(entries, plan)


def _total_rows(labels: Column, others: Column, is_wide: bool) -> Ints:
    """Return the indices of the entries whose id in `labels` is "Total" or the like.

    In a long table such a label must occur once, and its id in `others` must be blank or a number
    that no other row has.
    """
    likely = labels.texts[labels.like(_MAY_BE_TOTAL)]
    is_total = labels.among([text for text in likely if is_named(text, "total")])
    if is_wide or not is_total.any():
        return labels.rows_where(is_total)
    rows = labels.rows_where(is_total & (labels.counts == 1))
    is_no_id = others.blank | ((others.counts == 1) & np.isfinite(others.numbers))
    return rows.compress(is_no_id[others.codes[rows]])


def _with_placeholders(role: str, ids: Column, plan: Plan) -> Plan:
    """Return the plan with a note on placeholder ids, such as "N/A" or "guest".

    If such an id has far more rows than is usual, an `UnclearError` asks about it instead.
    """
    if missing_ids_of(plan.given.missing_ids, role) is not None:
        return plan
    is_word = ids.blank & ~ids.like("")
    is_zero = np.zeros(ids.distinct, bool)
    if role == "user":
        is_word |= ids.like(_ANONYMOUS_USER)
        is_zero = ids.like(r"(0|-1)(\.0)?")
    is_real = ~(is_word | is_zero | ids.blank)
    usual = ids.counts[is_real] if is_real.any() else ids.counts
    is_frequent = is_word & (ids.counts > max(_FEWEST_WORD_ROWS, _WORD_FACTOR * np.median(usual)))
    is_frequent |= is_zero & (ids.counts > max(_FEWEST_ZERO_ROWS, _ZERO_FACTOR * usual.max()))
    words = sorted(ids.ids[is_frequent | is_word])
    if not is_frequent.any():
        note = (
            f"'{listed(words)}' is kept as one {role}'s id. If it means none, list it as missing."
        )
        return plan.noting(note, when=words)
    row_count = ids.counts[is_frequent | is_word].sum()
    message = f"{row_count:,} rows have {listed(words)} as their {role}. What is that?"
    choices = {
        with_missing_ids(plan.given.missing_ids, role, words): f"The {role} is unknown",
        with_missing_ids(plan.given.missing_ids, role, []): f"It is one {role}",
    }
    raise UnclearError(message, "missing_ids", choices)


def _columns_in_conditions(entries: Entries, plan: Plan) -> set[Column | None]:
    """Return the columns that the options keep, drop or weigh rows by."""
    return {entries.table.find(label) for label in plan.given.columns_of_conditions}


def _possible_filter_columns(entries: Entries, plan: Plan) -> list[Column]:
    """Return the spare columns that may hold event types or statuses, and that no option covers.

    They have few distinct values, which are not simply determined by the user or the item.
    """
    settled = _columns_in_conditions(entries, plan)
    ids = entries.users.sample, entries.items.sample
    columns = []
    for column in entries.spare:
        if column in settled or column.sample.distinct > _MOST_KINDS:
            continue
        # If each customer has one order, its status looks like a fact about the customer. So a
        # column with cancellations is always included.
        if _is_cancelled(column).any() or not is_explained(column.sample, ids):
            columns.append(column)
    return columns


def holds_event_types(column: Sample) -> bool:
    """Return whether a column says what kind of event each row is, such as a view or a purchase."""
    if not 1 < np.count_nonzero(~column.blank) <= _MOST_KINDS:
        return False
    name = plain(column.name).removesuffix("id")
    # In a few rows, it does not show whether a bare "type" belongs to the items.
    is_called_so = is_named(name, "event") and (name != "type" or len(column) >= ENOUGH_ROWS)
    has_flag_name = re.fullmatch(_EVENT_FLAG_NAME, plain(column.name)) is not None
    is_flag = has_flag_name and column.distinct == 2
    return is_called_so or is_flag or column.share_like(_EVENT) >= 1 / 2


def _by_frequency(column: Column) -> list[str]:
    """Return a column's distinct values that are not blank, the most frequent first."""
    order = np.argsort(-column.counts, kind="stable")
    return [column.texts[index] for index in order if not column.blank[index]]


def _check_event_types(columns: list[Column]) -> None:
    """Raise an `UnclearError` if one of the columns holds several types of events."""
    for column in columns:
        if not holds_event_types(column.sample):
            continue
        kinds = _by_frequency(column)
        purchases = sorted(column.texts[column.like(_PURCHASE)])
        offered = list(dict.fromkeys([*purchases, *kinds]))[:_MOST_CHOICES]
        choices = {f"{column.label}={join_values([kind])}": f"Only {kind}" for kind in offered}
        strongest = offered[0] if purchases else kinds[-1]
        weakest = next(kind for kind in kinds if kind != strongest)
        example = join_values([f"{weakest}:1", f"{strongest}:5"])
        message = (
            f"'{column.label}' has several types of events: {listed(kinds)}. Which of them count? "
            f"They can also have weights, as in {column.label}={example}."
        )
        raise UnclearError(message, "keep", choices | {NONE: "All count alike"})


def _is_cancelled(column: Column) -> Bools:
    """Return whether each of a column's distinct values marks a return or a cancellation."""
    if column.is_named("return") and column.like(_YES).any():
        return column.like(_YES)
    return column.like(_CANCELLED) & ~column.like(_NEGATED)


def _check_statuses(columns: list[Column], is_kept: Bools) -> None:
    """Raise an `UnclearError` if columns mark rows as returned, or give them several statuses.

    One question covers all such columns, because the answer "none" silences all of them. Only the
    rows in `is_kept`, which the options have not filtered out, are looked at.
    """
    findings = []
    choices = {}
    for column in columns:
        label = column.label
        if not (_is_cancelled(column).any() or column.is_named("status")):
            continue
        if not is_kept.all():
            column = column.take(np.flatnonzero(is_kept))
        is_cancelled = _is_cancelled(column)
        statuses = _by_frequency(column) if column.is_named("status") else []
        if is_cancelled.any() and not is_cancelled.all():
            values = sorted(column.texts[is_cancelled])
            row_count = column.counts[is_cancelled].sum()
            findings.append(f"{row_count:,} rows have {' or '.join(values)} in '{label}'.")
            choices[f"{label}={join_values(values)}"] = f"Leave out {listed(values)} ({label})"
        elif len(statuses) > 1:
            findings.append(f"'{label}' has several values: {listed(statuses)}.")
            for status in statuses[1:_MOST_CHOICES]:
                choices[f"{label}={join_values([status])}"] = f"Leave out {status} ({label})"
    if findings:
        message = f"{' '.join(findings)} Should all rows count?"
        raise UnclearError(message, "drop", choices | {NONE: "Keep them all"})


def _check_cancellation_dates(entries: Entries, plan: Plan, is_kept: Bools) -> None:
    """Raise an `UnclearError` if kept rows have a date in a column such as "cancelled_at"."""
    settled = _columns_in_conditions(entries, plan)
    for column in entries.spare:
        if column in settled or not re.fullmatch(_CANCELLATION_DATE_NAME, plain(column.name)):
            continue
        row_count = np.count_nonzero(is_kept & ~column.blank[column.codes])
        if row_count and column.sample.is_date and column.blank.any():
            message = f"{row_count:,} rows have a date in '{column.label}'. Should all rows count?"
            blanks = join_values(sorted(column.texts[column.blank]))
            choices = {f"{column.label}={blanks}": "Leave those out", NONE: "Keep them all"}
            raise UnclearError(message, "keep", choices)


def _with_absent_values(entries: Entries, plan: Plan) -> Plan:
    """Return the plan with a note on values in `keep`, `drop` or `weights` that no row has."""
    conditions = split_conditions((*plan.given.keep, *plan.given.drop))
    if weights := plan.given.weights_by_value:
        conditions.append((weights.column, list(weights.by_value)))
    for label, values in conditions:
        column = entries.table.find(label)
        if column is None:
            continue
        absent = listed(value or "nothing" for value in values if not column.among([value]).any())
        if absent:
            present = listed(sorted(column.ids))
            plan = plan.noting(f"No row has {absent} in '{column.label}', which holds: {present}.")
    return plan
