"""The lower part of the sidebar: the model, and those of its settings that affect the page."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.recipe import Loaded
from cfcore.models.registry import ModelSpec
from cfcore.params import Param
from cfcore.ui.common import setup, sliders
from cfcore.ui.framework import forms, jobs, widgets
from cfcore.ui.framework.choices import MODEL, REPEATS
from cfcore.workflows import steps

# What a parameter affects, as `Param.affects` names it, and the heading of such parameters.
_HEADINGS = {"both": "Neighborhood", "list": "Ranking", "stars": "Rating prediction"}


class _Layout(NamedTuple):
    """Which of the model's parameters a page's sidebar has, by their groups in `_HEADINGS`.

    A parameter that `is_prominent` is in view whenever its group is offered.

    Attributes:
        offered: The groups of parameters that change something on the page.
        in_view: Those of them that are not folded under "Advanced".
        shows_test: Whether the page is about the model in a test, fitted on the training data.
    """

    offered: tuple[str, ...]
    in_view: tuple[str, ...] = ()
    shows_test: bool = False


_ALL = tuple(_HEADINGS)
# A page that is not listed shows nothing of the model.
_LAYOUTS = {
    "playground": _Layout(_ALL, shows_test=True),
    "neighbors": _Layout(("both",)),
    "predict": _Layout(_ALL, in_view=("stars",)),
    "recommend": _Layout(_ALL, in_view=("list",)),
    "explore": _Layout(_ALL),
    "evaluate": _Layout(_ALL, in_view=("list",), shows_test=True),
    "tune": _Layout(_ALL),
}


def show(loaded: Loaded, page_name: str) -> tuple[ModelSpec, dict[str, float]]:
    """Draw the controls of the model that affect a page.

    Return the model, and what "auto" comes to for its parameters as far as that is known.
    """
    data = loaded.data
    spec = forms.chosen_model(MODEL, data)
    layout = _LAYOUTS.get(page_name)
    if layout is None:
        return spec, {}
    forms.model_menu(MODEL, spec, data, REPEATS.text == "include", MODEL.name)
    controls_place = st.container()
    split = setup.split_in_use(data) if layout.shows_test else None
    auto_values = _auto_values(loaded, split, spec)

    # Playground has a slider of its own for one parameter.
    on_page = sliders.on_playground(spec) if page_name == "playground" else None
    params = [
        param
        for param in spec.settings.active_params()
        if param.affects in layout.offered and param != on_page
    ]
    prominent = [param for param in params if param.is_prominent]
    # Menus come first, such as that of the similarity, and then the model's main settings.
    prominent.sort(key=lambda param: (not param.groups, param.name not in steps.MAIN_SETTINGS))
    others = [param for param in params if not param.is_prominent]
    in_view = [param for param in others if param.affects in layout.in_view and not param.is_extra]
    folded = [param for param in others if param not in in_view]

    with controls_place:
        _show_params(spec, prominent, data, auto_values)
        _show_in_groups(spec, in_view, data, auto_values)
        if folded:
            section = widgets.detail("Advanced", "advanced settings", "tune")
            if section.open:
                with section:
                    _show_in_groups(spec, folded, data, auto_values)
    return spec, auto_values


def _auto_values(loaded: Loaded, split: str | None, spec: ModelSpec) -> dict[str, float]:
    """Wait for `steps.auto_values`, and return its result, or nothing if the visitor cancels."""
    try:
        return jobs.result("auto values", steps.auto_values, loaded, split, spec)
    except jobs.HaltedError:
        return {}


def _show_in_groups(
    spec: ModelSpec, params: Sequence[Param], data: Dataset, auto_values: Mapping[str, float]
) -> None:
    """Draw some of a model's parameters. Those of kNN get headings that say what they affect."""
    has_headings = any(param.affects == "stars" for param in spec.settings.params().values())
    for affects, heading in _HEADINGS.items():
        group = [param for param in params if param.affects == affects]
        if group and has_headings:
            st.caption(f"**{heading}**")
        _show_params(spec, group, data, auto_values)


def _show_params(
    spec: ModelSpec, params: Sequence[Param], data: Dataset, auto_values: Mapping[str, float]
) -> None:
    """Draw a control for each of these parameters of the sidebar's model."""
    settings = spec.settings
    for param in params:
        value = getattr(settings, param.name)
        key = f"{MODEL.name}.{param.name}"
        keep = partial(sliders.change_model, spec, param.name)
        if param.groups:
            forms.choice_menu(param, value, key, data, keep)
        else:
            forms.control(param, value, key, data, keep, auto_values.get(param.name))
