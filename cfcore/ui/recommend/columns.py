"""The columns of the Recommend page: a person's history, and a list from each of several models."""

from dataclasses import replace
from typing import NamedTuple

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import short_head
from cfcore.errors import InputError
from cfcore.models.registry import ModelSpec
from cfcore.runtime.arrays import Ints
from cfcore.ui.common import list_entries
from cfcore.ui.common.pickers import Person
from cfcore.ui.framework import choices, forms, jobs, notices
from cfcore.ui.framework.internals import Container
from cfcore.ui.framework.state import Choice
from cfcore.workflows.recommend import ListOptions, Recommendations, ranked_items, recommend

# To tell how far a what-if edit has moved an item, it is looked for this far down the earlier list.
_EARLIER_LIST_LENGTH = 1000


class _Column(NamedTuple):
    """One model's list, ready to be drawn.

    Attributes:
        place: The column of the page that it belongs in.
        recommendations: The list.
        items_before_edit: The model's ranking without the what-if edit, or None if there is none.
    """

    place: Container
    recommendations: Recommendations
    items_before_edit: Ints | None


def show(data: Dataset, person: Person, options: ListOptions) -> list[Recommendations]:
    """Show a person's history beside each chosen model's list for them, and return those lists.

    A model that cannot make a list shows a message in its column instead.
    """
    history_place, *list_places = st.container(key="lists").columns(1 + len(choices.COLUMNS))
    with history_place:
        st.html('<div class="column-title">History</div>')
        list_entries.history(data, person.query, short_head(data, options.head_share), options.n)
    columns = []
    for place, choice in zip(list_places, choices.COLUMNS, strict=True):
        key = f"column {choice.name}"
        with place:
            spec = _choose_model(data, choice, options, key)
            try:
                recommendations = jobs.result(key, recommend, data, spec, person.query, options)
                items_before_edit = _ranking_before_edit(data, spec, person, options, key)
            except InputError as error:
                notices.error(error)
                continue
        columns.append(_Column(place, recommendations, items_before_edit))
    # An entry shows which other lists hold it, so none is drawn before all are known.
    lists = [column.recommendations for column in columns]
    for column in columns:
        with column.place:
            list_entries.show(data, column.recommendations, column.items_before_edit, lists)
    return lists


def _choose_model(data: Dataset, choice: Choice, options: ListOptions, key: str) -> ModelSpec:
    """Show a column's heading, which opens into the choice of its model, and return that model."""
    spec = forms.chosen_model(choice, data)
    tooltip = spec.text
    if choice == choices.MODEL:
        tooltip += ": the sidebar's model"
    params = spec.settings.params().values()
    main_settings = [
        param.name for param in params if param.is_prominent or param.affects == "list"
    ]
    with st.popover(spec.method.title, width="stretch", help=tooltip):
        forms.model_menu(choice, spec, data, options.repeats == "include", key)
        forms.spec_form(spec, key, data, choice.set, main_settings)
    return spec


def _ranking_before_edit(
    data: Dataset, spec: ModelSpec, person: Person, options: ListOptions, key: str
) -> Ints | None:
    """Return the positions of a model's top items for a person's history without its what-if edit.

    The result is None if there is no edit. `key` names the column that the work is for.
    """
    if person.edit is None:
        return None
    longer = replace(options, n=_EARLIER_LIST_LENGTH)
    items, _ = jobs.result(f"{key} before", ranked_items, data, spec, person.unedited, longer)
    return items
