"""Finding the rows that are no ratings, and checking whether a plan's outcome shows it wrong."""

import re
from dataclasses import replace

import numpy as np

from cfcore.data.reading.build import KEPT, UNREADABLE, Entries, Plan, report
from cfcore.data.reading.column import Column, count_pairs
from cfcore.data.reading.names import is_named
from cfcore.data.reading.table import listed
from cfcore.data.reading.types import (
    NONE,
    UnclearError,
    join_values,
    split_conditions,
    split_values,
)
from cfcore.runtime.arrays import Ints

_NOBODY = (
    r"(?i)\W?(guest|anon(ymous)?|unknown|undefined|not set|deleted|walk.?in|비회원|익명)"
    r"( user| customer)?\W?"
)
_UNDONE = (
    r"(?i)(order.)?(return(ed)?|cancell?(ed)?|refund(ed)?|void(ed)?|failed"
    r"|(주문 ?)?취소|반품|환불)( ?완료)?"
)


def plan_rows(entries: Entries, plan: Plan) -> Plan:
    """Return the plan with rows of totals marked, and with notes on doubtful ids and conditions.

    An `UnclearError` asks about returned orders, and about frequent ids that may stand for none.
    """
    given, users, items = plan.given, entries.users, entries.items
    if len(
        totals := np.union1d(
            _totals(users, items, bool(plan.wide)), _totals(items, users, bool(plan.wide))
        )
    ):
        plan = replace(plan, totals=totals.tolist()).noting("Left out rows of totals or averages.")
    for role, ids in ("user", users), ("item", items):
        plan = plan if given.missing_ids else _with_placeholders(role, ids, plan)
        rounded = listed(ids.ids[ids.like(r"[0-9][.,][0-9]{1,9}[eE]\+[0-9]{2}")][:1])
        plan = plan.noting(
            f"Ids such as {rounded} look rounded, and may have merged. Export them as text.",
            rounded,
        )
    if not (
        given.keep
        or given.drop
        or plan.wide
        or (entries.values and entries.values.is_named("rating"))
    ):
        _check_returns(entries)
    for label, values in split_conditions((*given.keep, *given.drop)):
        column = entries.table.find(label)
        if column and (
            absent := listed(
                value or "nothing" for value in values if not column.among([value]).any()
            )
        ):
            plan = plan.noting(
                f"No row has {absent} in '{column.label}', which holds: "
                f"{listed(sorted(column.ids))}."
            )
    return plan


def _totals(labels: Column, others: Column, is_wide: bool) -> Ints:
    """Return the indices of the entries whose id in `labels` is "Total" or the like.

    In a long table such a label must occur once, and its id in `others` must be blank or a number
    that no other row has.
    """
    likely = labels.texts[labels.like(r"(?i)(grand.?|sub.?)?(tot|all|sum|av|me|ges|.계|평균).*")]
    is_total = labels.among([text for text in likely if is_named(text, "total")])
    if is_wide or not is_total.any():
        return labels.rows_where(is_total)
    rows = labels.rows_where(is_total & (labels.counts == 1))
    return rows.compress(
        (others.blank | ((others.counts == 1) & np.isfinite(others.numbers)))[others.codes[rows]]
    )


def _with_placeholders(role: str, ids: Column, plan: Plan) -> Plan:
    """Return the plan with a note on user or item ids, such as N/A, that may stand for none.

    If such an id has far more rows than is usual, an `UnclearError` asks about it instead.
    """
    is_word = (ids.blank | (ids.like(_NOBODY) & (role == "user"))) & ~ids.like("")
    is_zero = ids.like(r"(0|-1)(\.0)?") & (role == "user")
    usual = (
        ids.counts[~(is_word | is_zero | ids.blank)]
        if not (is_word | is_zero | ids.blank).all()
        else ids.counts
    )
    most = np.where(is_word, max(5, 2 * np.median(usual)), max(10, 3 * usual.max()))
    is_crowd = (is_word | is_zero) & (ids.counts > most)
    words = sorted(ids.ids[is_crowd | is_word])
    if is_crowd.any():
        message = (
            f"{ids.counts[is_crowd | is_word].sum():,} rows have {listed(words)} as their {role}. "
            "What is that?"
        )
        raise UnclearError(
            message,
            "missing_ids",
            {join_values(words): f"The {role} is unknown", NONE: f"It is one {role}"},
        )
    return plan.noting(
        f"'{listed(words)}' is kept as one {role}'s id. If it means none, list it as missing.",
        when=words,
    )


def _check_returns(entries: Entries) -> None:
    """Raise an `UnclearError` if a spare column marks some rows as returned or cancelled."""
    for column in (each for each in entries.spare if each.sample.distinct <= 30):
        is_undone = column.like("(?i)true|yes|y|1" if column.is_named("return") else _UNDONE)
        if is_undone.any() and not is_undone.all():
            rows, values, label = (
                column.counts[is_undone].sum(),
                sorted(column.texts[is_undone]),
                column.label,
            )
            message = f"{rows:,} rows have {' or '.join(values)} in '{label}'. Should they count?"
            raise UnclearError(
                message,
                "drop",
                {f"{label}={join_values(values)}": "Leave them out", NONE: "Keep them"},
            )


def check_outcome(entries: Entries, statuses: Ints, plan: Plan) -> None:
    """Raise an `UnclearError` if the entries' statuses suggest that the plan or the file is wrong.

    The signs are many unreadable rows, no kept row, a quote that is not closed, and several files
    that give different ratings to the same pairs.
    """
    table, values = entries.table, entries.values
    unreadable, kept = np.flatnonzero(statuses == UNREADABLE), np.count_nonzero(statuses == KEPT)
    if len(unreadable) > (max(20, 0.05 * (len(unreadable) + kept)) if kept else 0):
        raise _unreadable(entries, statuses, plan)
    if not kept:
        raise UnclearError(
            f"{table.name} has no ratings: every row is blank, marked as not rated, "
            "or filtered out."
        )
    separator = re.escape(table.form.separator or "\0")
    for column in entries.users, entries.items:
        for row in column.rows_where(column.like(f"(?s).*({separator}.*\n|\n.*{separator}).*"))[:1]:
            raise UnclearError(
                f"A quote on line {table.lines[row]} is not closed, and swallows the rows below. "
                "Remove it."
            )
    if len(table.files) > 1 and values and not entries.times and plan.options.values == "ratings":
        pairs, which = np.unique(
            entries.users.codes.astype(np.int64) << 32 | entries.items.codes, return_inverse=True
        )
        if count_pairs(which, values.codes) > max(len(pairs) + 5, 1.2 * len(pairs)):
            names = listed(name for name, _ in table.files)
            raise UnclearError(
                f"{names} give different values to the same pairs. "
                "Give the one that holds the ratings."
            )


def _unreadable(entries: Entries, statuses: Ints, plan: Plan) -> UnclearError:
    """Return the error for too many unreadable rows, with an example and the likely remedy."""
    rows, kept = np.flatnonzero(statuses == UNREADABLE), np.count_nonzero(statuses == KEPT)
    file, line, _, content = report(entries.table, statuses, rows[:1]).iloc[0]
    problem = (
        f"{len(rows):,} of {len(rows) + kept:,} rows are unreadable, as is line {line} of {file}: "
        f"{content[:99]}."
    )
    values = entries.values.take(rows) if entries.values else Column.of([])
    words = sorted(
        values.texts[np.isnan(values.numbers) & ~values.blank & (values.counts > len(rows) / 10)]
    )
    if words and kept:
        choices = {
            join_values([*split_values(plan.options.not_rated), *words]): "It means not rated"
        }
        return UnclearError(
            f"Does '{listed(words)}' mean not rated? {problem}", "not_rated", choices
        )
    remedy = (
        "If the ratings are words, replace them with numbers"
        if words
        else "Check the columns and the separator"
    )
    return UnclearError(f"{problem} {remedy}.")
