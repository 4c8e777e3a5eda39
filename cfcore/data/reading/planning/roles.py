"""Deciding which column of a long table holds the users, items, ratings, times and titles."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cfcore.data.reading.build import Plan
from cfcore.data.reading.column import Sample
from cfcore.data.reading.options import NONE, ROLES
from cfcore.data.reading.planning import id_columns
from cfcore.data.reading.planning.columns import Pick, pair_count, row_numbers, without
from cfcore.data.reading.planning.rating_column import pick_rating
from cfcore.data.reading.planning.rows import holds_event_types
from cfcore.data.reading.planning.times import best_time, clock_for, time_columns
from cfcore.data.reading.planning.values import likelier_meaning
from cfcore.data.reading.table import Table, listed
from cfcore.data.reading.types import CatalogueError, NoUsersError, UnclearError

_IDS = "user", "item"
_RENAMED_SHARE = 0.1  # At most this share of the items has a second title.


def plan_roles(table: Table, plan: Plan) -> Plan:
    """Return the plan with a column settled for each role, or raise an `UnclearError` to ask."""
    given = _given_columns(table, plan)
    picks = {role: Pick(column) for role, column in given.items()}
    filled = [each for each in table.samples if not each.is_empty or each.is_named("rating")]
    free = without(filled, given.values())
    times = time_columns(table, free, ids_to_find=len(set(_IDS) - set(given)))
    free = without(free, times)
    free = without(free, row_numbers(table, free))

    user, item = _pick_ids(table, free, picks)
    unused = without(free, [user, item])
    if "rating" not in picks:
        values = [column for column in unused if not holds_event_types(column)]
        picks["rating"] = pick_rating(table, values, user, item)
        _check_decimal_commas(unused)
    _add_doubts_to_guesses(table, free, picks)
    unused = without(unused, [picks["rating"].column])
    picks.setdefault("title", Pick(_title_column(table, unused, item)))
    picks.setdefault("time", Pick(best_time(times, user, item)))

    labels = {role: pick.column.label if pick.column else NONE for role, pick in picks.items()}
    _ask_if_in_doubt(table, picks, labels)
    reasons = {role: pick.reason for role, pick in picks.items() if pick.reason and pick.column}
    plan = replace(plan, clock=clock_for(picks["time"].column, times), reasons=reasons)
    return _with_notes(table, plan.settle(**labels), picks, unused)


def _given_columns(table: Table, plan: Plan) -> dict[str, Sample | None]:
    """Return the columns that the options name, by role. A role set to "none" maps to None."""
    names = {role: getattr(plan.given, role) for role in ROLES}
    if plan.given.weights:
        names["rating"] = NONE
    columns = {role: table.find(name, role) for role, name in names.items() if name}
    taken = [column for role, column in columns.items() if column and role != "title"]
    if len(set(taken)) < len(taken):
        twice = max(taken, key=taken.count)
        raise UnclearError(f"The column '{twice.label}' is chosen twice. Give it one role.")
    return {role: column.sample if column else None for role, column in columns.items()}


def _pick_ids(
    table: Table, free: Sequence[Sample], picks: dict[str, Pick]
) -> tuple[Sample, Sample]:
    """Add the user and item columns to `picks`, by name or else by a guess, and return both.

    A `NoUsersError` is raised if the table has no column for one of them.
    """
    for role in _IDS:
        taken = [pick.column for pick in picks.values()]
        if role not in picks and (named := id_columns.named_id(table, role, without(free, taken))):
            picks[role] = named
    item = picks["item"].column if "item" in picks else id_columns.only_other_id(free)
    orders = id_columns.orders_as_users(without(free, [item]), item) if item else None
    # If the items are only guessed and another column may hold customers, the orders are not
    # taken, so that the guess below can propose that column.
    if orders and ("item" in picks or not orders.doubt):
        picks.setdefault("user", orders)
    known = [picks[role].column for role in _IDS if role in picks]
    missing = [role for role in _IDS if role not in picks]
    guesses = id_columns.guessed_ids(without(free, known), list(filter(None, known)))
    rivals = id_columns.possible_ids(without(free, known))
    # If there is one guess too few, it is the users that are lacking.
    for role, column in zip(reversed(missing), reversed(guesses), strict=False):
        picks[role] = Pick(column, "no other column could be", rivals=rivals, is_guess=True)
    if missing:
        _check_no_catalogue(table, missing[0], rivals)

    user, item = (picks.get(role, Pick(None)).column for role in _IDS)
    guessed_a_measurement = "user" in missing and user and id_columns.is_measurement(user)
    if user and item and not guessed_a_measurement:
        return user, item
    role = "item" if user and not item else "user"
    message = (
        f"{table.name} has no column of {role}s, and ratings need one. "
        f"Its columns are: {listed(table.labels)}."
    )
    raise NoUsersError(message, role, _choices(table, rivals))


def _check_no_catalogue(table: Table, missing_role: str, rivals: Sequence[Sample]) -> None:
    """Raise a `CatalogueError` if a table without ratings lists each item or user once."""
    keys = table.named("item", "title") if missing_role == "user" else table.named("user")
    has_stars = any(column.holds_stars for column in table.named("rating"))
    if keys and keys[0].is_unique and len(table) > 1 and not has_stars:
        message = (
            f"{table.name} lists each '{keys[0].label}' once, as a catalogue does. "
            f"Give the ratings with it, or choose the column of {missing_role}s."
        )
        raise CatalogueError(message, missing_role, _choices(table, rivals))


def _check_decimal_commas(columns: Sequence[Sample]) -> None:
    """Raise an `UnclearError` if ratings such as 4,5 were split at their decimal comma.

    The sign is a column without a header that holds nothing but 5, 0 and blanks.
    """
    for column in columns[1:]:
        if not column.name and {"5"} < set(column.texts) <= {"", "0", "5"}:
            raise UnclearError(
                "The ratings seem to have decimal commas, as in 4,5. "
                "Save the file with semicolons.",
                "rating",
            )


def _add_doubts_to_guesses(table: Table, free: Sequence[Sample], picks: dict[str, Pick]) -> None:
    """Set the `doubt` of each guessed id column in `picks`, if there is a reason to doubt it."""
    for role, other_role in _IDS, _IDS[::-1]:
        pick = picks[role]
        other = picks[other_role]
        if not (pick.is_guess and pick.column and other.column):
            continue
        rating = picks["rating"].column
        doubts = list(id_columns.doubts_of_a_guess(pick.column, other.column, rating, free))
        are_both_guessed = role == "user" and other.is_guess
        if are_both_guessed and id_columns.may_be_swapped(pick.column, other.column):
            doubts.append(f"most of '{other.column.label}' come only once, as users often do")
        if doubts:
            lack = f"No column is named as {role}s."
            sentence = f"{lack} '{pick.column.label}' fits best, but {doubts[0]}."
            picks[role] = pick._replace(doubt=sentence)


def _title_column(table: Table, unused: Sequence[Sample], item: Sample) -> Sample | None:
    """Return the unused column of item titles, or None if there is none or the ids are titles.

    An item keeps its title from row to row, whereas a review's headline or a user's name changes.
    """
    if item.is_named("title"):
        return None
    most_items = (1 - _RENAMED_SHARE) * item.distinct
    for column in table.named("title"):
        pairs = pair_count(item, column)
        is_steady = item.distinct >= (1 - _RENAMED_SHARE) * pairs
        tells_items_apart = column.distinct >= most_items >= pairs / 2
        if column in unused and (is_steady or tells_items_apart):
            return column
    return None


def _choices(table: Table, columns: Sequence[Sample | None]) -> dict[str, str]:
    """Return the labels of some columns in the table's order, as the choices of a question."""
    wanted = {column.label for column in columns if column}
    return {label: label for label in table.labels if label in wanted}


def _ask_if_in_doubt(table: Table, picks: Mapping[str, Pick], labels: Mapping[str, str]) -> None:
    """Raise an `UnclearError` if the user, item or rating column is in doubt.

    The error proposes the columns that were picked, which `labels` holds by role.
    """
    main_roles = *_IDS, "rating"
    in_doubt = [role for role in main_roles if picks[role].doubt]
    if not in_doubt:
        return
    first = in_doubt[0]
    choices = _choices(table, [picks[first].column, *picks[first].rivals])
    if first == "rating":
        choices[NONE] = "There are no ratings"
    message = " ".join(picks[role].doubt for role in in_doubt)
    proposal = {role: labels[role] for role in main_roles}
    # Accepting the proposal sets the option `rating`, which would make even counts read as ratings.
    # So the proposal also says what the values are.
    values = picks["rating"].column
    if values and picks["rating"].reason and not values.is_named("rating", "count"):
        proposal["values"] = likelier_meaning(values)
    raise UnclearError(message, first, choices, proposal)


def _with_notes(
    table: Table, plan: Plan, picks: Mapping[str, Pick], unused: Sequence[Sample]
) -> Plan:
    """Return the plan with notes on columns that were guessed, or were passed over for a role."""
    unnamed = []
    for role in *_IDS, "rating":
        column = picks[role].column
        if column is None or not picks[role].reason:
            continue
        took = f"Took '{column.label}' as the {role}"
        passed_over = listed(each.label for each in table.named(role) if each in unused)
        plan = plan.noting(f"{took}, and not: {passed_over}.", when=passed_over)
        is_combined = column.whole not in table.columns  # An example is "track + artist".
        if is_combined:
            plan = plan.noting(f"{took}, since {picks[role].reason}.")
        elif not column.is_named(role, "title", "count"):
            unnamed.append(role)
            plan = plan.noting(f"{took}, since {picks[role].reason}.", when=column.name)
    if set(_IDS) <= set(unnamed):
        user = plan.options.item if plan.given.swap else plan.options.user
        plan = plan.noting(
            f"Nothing tells users from items, so '{user}' is taken as the user. "
            "Swap them if that is wrong."
        )
    numeric = listed(column.label for column in unused if column.is_numeric)
    is_implicit = picks["rating"].column is None and not plan.given.weights
    return plan.noting(f"Not taken as ratings: {numeric}.", when=numeric and is_implicit)
