"""The columns of the Recommend page: the sidebar model's list, other lists, and the history."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.reporting.names import name_among
from cfcore.ui.common import lineup, list_entries, moves
from cfcore.ui.common.lab import Lab
from cfcore.ui.common.pickers import Person, has_cart_in_view
from cfcore.ui.framework import jobs, notices, widgets
from cfcore.ui.framework.choices import ALSO_COMPARED, COMPARED, MODEL
from cfcore.ui.framework.internals import Container
from cfcore.ui.framework.state import Choice
from cfcore.ui.recommend import other_model
from cfcore.workflows.recommend import ListOptions, Recommendations, ranked_items, recommend

# The sidebar's model is compared with this one at first. It is quick, and quite unlike kNN.
_DEFAULT_COMPARED_MODEL = "puresvd"
# The history's width, as a share of a list's.
_HISTORY_WIDTH = 0.7


class Column(NamedTuple):
    """One model's list, and what the page needs to know of it.

    Attributes:
        choice: The choice that holds its model.
        name: The model's name.
        top: The list.
        before_edit: The list without the what-if edit, or None if there is no edit.
        link_changes: The URL parameters that make a link lead to its model.
    """

    choice: Choice
    name: str
    top: Recommendations
    before_edit: moves.Earlier | None
    link_changes: Mapping[str, str | None]


def chosen_models(lab: Lab) -> dict[Choice, ModelSpec]:
    """Return the models to show, by the choice that holds each. None of them is there twice."""
    others = lineup.others(lab)
    usual_first = sorted(others, key=lambda spec: spec.method.name != _DEFAULT_COMPARED_MODEL)
    candidates = {
        COMPARED: [*_named_in(COMPARED, lab.data), *usual_first],
        ALSO_COMPARED: _named_in(ALSO_COMPARED, lab.data),
    }
    chosen = {MODEL: lab.model}
    for choice, specs in candidates.items():
        if unshown := _without(specs, list(chosen.values())):
            chosen[choice] = unshown[0]
    return chosen


def _named_in(choice: Choice, data: Dataset) -> list[ModelSpec]:
    """Return the model that a choice names as a list of one, or an empty list if it names none."""
    return choice.parsed(lambda text: [MODELS.parse(text, data.implicit)], list)


def _without(specs: Sequence[ModelSpec], unwanted: Sequence[ModelSpec]) -> list[ModelSpec]:
    """Return those of `specs` whose settings are not those of an `unwanted` model."""
    unwanted_settings = [spec.settings for spec in unwanted]
    return [spec for spec in specs if spec.settings not in unwanted_settings]


def _offered(lab: Lab, choice: Choice, chosen: Mapping[Choice, ModelSpec]) -> dict[str, str]:
    """Return {SPEC: name} for a column's own model and those of the line-up that are not shown."""
    shown = list(chosen.values())
    unshown = _without(lineup.others(lab), shown)
    specs = [chosen[choice], *unshown] if choice in chosen else unshown
    return {spec.text: name_among(spec, [*shown, *unshown]) for spec in specs}


def choose_third(lab: Lab, chosen: Mapping[Choice, ModelSpec]) -> None:
    """Show the drop-down that adds a third list to those of the `chosen` models, or removes it."""
    third = chosen.get(ALSO_COMPARED)
    widgets.dropdown(
        ALSO_COMPARED.label,
        "third list",
        {"": "None", **_offered(lab, ALSO_COMPARED, chosen)},
        third.text if third else "",
        lambda text: ALSO_COMPARED.set(text or None),
        help=ALSO_COMPARED.help,
    )


def show(
    lab: Lab,
    chosen: Mapping[Choice, ModelSpec],
    person: Person,
    options: ListOptions,
    has_details: bool,
) -> list[Column]:
    """Show each `chosen` model's list for a person, and return the columns that have a list.

    `has_details` adds the scores and the history. A visitor's own history is always shown.
    """
    has_history = has_details or person.id is None
    widths = [1.0] * len(chosen)
    frame = st.container(key="lists")
    if has_history:
        history_place, *places = frame.columns([_HISTORY_WIDTH, *widths])
        with history_place:
            st.html('<div class="column-title history">History</div>')
            if has_cart_in_view():
                list_entries.cart(lab.data, person.query)
            else:
                list_entries.history(lab.data, person.query, options.n)
    else:
        places = list(frame.columns(widths, gap="medium"))

    placed: list[tuple[Container, Column]] = []
    for place, choice in zip(places, chosen, strict=True):
        with place:
            if column := _column(lab, choice, chosen, person, options):
                placed.append((place, column))
    # An entry shows whether another list holds it, so none is drawn before all are known.
    columns = [column for _, column in placed]
    for place, column in placed:
        others = [other.top.table.index for other in columns if other is not column]
        shared = {item for items in others for item in items}
        earlier = _earlier(lab.data, column, person, options)
        with place:
            display = list_entries.Display(earlier, shared, column.link_changes, has_details)
            list_entries.show(lab.data, column.top, display)
            _show_notes(column, columns[0])
    return columns


def _column(
    lab: Lab,
    choice: Choice,
    chosen: Mapping[Choice, ModelSpec],
    person: Person,
    options: ListOptions,
) -> Column | None:
    """Show a column's heading and make its list. If that fails, say why and return None."""
    spec = chosen[choice]
    offered = _offered(lab, choice, chosen)
    name = offered[spec.text]
    if choice == MODEL:
        st.html(f'<div class="column-title">{escape(name)}</div>')
    else:
        widgets.dropdown(
            choice.label,
            choice.name,
            offered,
            spec.text,
            choice.set,
            help=choice.help,
            label_visibility="collapsed",
        )
    slot = f"column {choice.name}"
    before_edit = None
    try:
        top = jobs.result(slot, recommend, lab.data, spec, person.query, options)
        if person.edit:
            request = lab.data, spec, person.unedited, options
            items, _ = jobs.result(f"{slot} before", ranked_items, *request)
            before_edit = moves.Earlier("the real history", items.tolist())
    except InputError as error:
        notices.error(error)
        return None
    except jobs.HaltedError:
        return None
    return Column(choice, name, top, before_edit, other_model.link_changes(lab, choice, spec))


def _earlier(
    data: Dataset, column: Column, person: Person, options: ListOptions
) -> moves.Earlier | None:
    """Return a column's list before the latest change: of the sidebar's model, or of a rating."""
    if column.choice != MODEL:
        return column.before_edit
    top = column.top
    subject = data, person.query, options
    before_change = moves.before_model_change("list", subject, top.spec, top.table.index)
    return before_change or column.before_edit


def _show_notes(column: Column, first: Column) -> None:
    """Show a list's notes, and why it fell back on popular items if it did.

    That reason is left out if the `first` column has it too, since the page's heading gives it.
    """
    fallback = column.top.fallback
    if fallback and fallback != first.top.fallback:
        notices.caption(fallback)
    notices.notes(column.top.notes)
