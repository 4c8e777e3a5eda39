"""Controls made from declared parameters. Those that have no effect are not shown."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

import numpy as np
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.item_words import has_texts
from cfcore.data.statistics import rating_counts
from cfcore.errors import InputError
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.params import Param, Registry, Settings, Spec, Value
from cfcore.runtime.cache import cached
from cfcore.ui.framework import menus, state
from cfcore.ui.framework.state import Choice
from cfcore.ui.framework.widgets import bound, button_row, dropdown

S = TypeVar("S", bound=Settings)
# A callback that stores the text of what the visitor has chosen.
Keep = Callable[[str], object]

# A slider of ratings has at most this many steps, which is enough for 0 to 10 in halves.
_MOST_LEVELS = 21
# Two options stand side by side in the sidebar if their captions together are shorter than this.
_CHARACTERS_IN_A_ROW = 24


def rating_levels(data: Dataset) -> list[float]:
    """Return the rating values that occur or, if they are too many, round steps along the scale."""
    values, _ = rating_counts(data)
    if len(values) <= _MOST_LEVELS:
        return list(values.tolist())
    low, high = data.scale
    smallest_step = (high - low) / (_MOST_LEVELS - 1)
    power_of_ten = 10 ** np.floor(np.log10(smallest_step))
    round_steps = [factor * power_of_ten for factor in (1, 2, 5, 10)]
    step = min(size for size in round_steps if size >= smallest_step)
    multiples = range(round(low / step), round(high / step) + 1)
    # Going through text turns 0.30000000000000004 into 0.3.
    return [float(f"{step * multiple:.10g}") for multiple in multiples]


def control(
    param: Param,
    value: Value,
    key: str,
    data: Dataset | None,
    keep: Keep,
    auto: float | None = None,
) -> None:
    """Show the control that suits a parameter: a toggle, a text box, a slider, or named options.

    A parameter that has only one possible value on this data gets none. `auto` is the number that
    the value "auto" comes to, if that is known.
    """
    offered = _offered_values(param, data)
    has_listed_values = param.choices or param.steps or param.on_implicit
    if isinstance(value, bool):
        binding = bound(key, value, lambda is_on: keep(param.write(is_on)))
        st.toggle(param.label, value, help=param.help, **binding)
    elif param.parse or not has_listed_values:
        typed = "" if value is None else param.write(value)
        binding = bound(key, typed, lambda text: keep(text.strip() or param.unset))
        st.text_input(param.label, typed, help=param.help, **binding)
    elif param.steps and len(offered) > 1:
        _slider(param, value, auto, key, keep)
    elif len(offered) > 1:
        if not param.choices:
            offered = _in_order({*offered, value}, param)
        _options_control(param, offered, value, key, keep)


def _slider(param: Param, value: Value, auto: float | None, key: str, keep: Keep) -> None:
    """Show a slider over a parameter's steps, on which "auto" stands at the number `auto`."""
    captions = param.slider(value, auto)
    text = param.write(value)
    binding = bound(key, text, keep, captions[text])
    st.select_slider(
        param.label, list(captions), text, captions.__getitem__, help=param.help, **binding
    )


def _offered_values(param: Param, data: Dataset | None) -> tuple[Value, ...]:
    """Return the values that a parameter's control offers. A rating threshold gets the data's."""
    offered = param.options(data is not None and data.implicit)
    is_rating_threshold = offered == (None,) and param.on_implicit
    if is_rating_threshold and data and not data.implicit:
        return (*rating_levels(data), None)
    return offered


def _in_order(values: Collection[Value], param: Param) -> tuple[Value, ...]:
    """Sort a parameter's numbers. None comes first if it means "auto", and otherwise last."""
    place_of_none = -np.inf if param.unset == "auto" else np.inf
    return tuple(sorted(values, key=lambda value: place_of_none if value is None else float(value)))


def _options_control(
    param: Param, offered: Sequence[Value], value: Value, key: str, keep: Keep
) -> None:
    """Show two buttons for a parameter with two short options, and else a drop-down."""
    captions = {param.write(option): param.caption(option) for option in offered}
    text = param.write(value)
    fits_in_a_row = len(captions) == 2 and len("".join(captions.values())) < _CHARACTERS_IN_A_ROW
    if fits_in_a_row:
        button_row(param.label, key, captions, text, keep, help=param.help)
    else:
        dropdown(param.label, key, captions, text, keep, help=param.help)


def settings_form(chosen: Settings, data: Dataset, names: Collection[str] | None = None) -> None:
    """Show controls for settings that `state.settings` built: for all, or for those in `names`."""
    for param in chosen.active_params():
        if names is None or param.name in names:
            value = getattr(chosen, param.name)
            control(param, value, param.name, data, state.choice_of(param).set)


def spec_form(
    spec: Spec[S], key: str, data: Dataset | None, keep: Keep, names: Collection[str] | None = None
) -> None:
    """Show controls for the parameters of a SPEC: for all, or for those in `names`, in that order.

    `keep` gets the whole SPEC as text after each change. `key` is the prefix of the widgets' keys.
    """

    def change(name: str, text: str) -> None:
        keep(spec.changed(name, text).text)

    active = {param.name: param for param in spec.settings.active_params()}
    for name in active if names is None else names:
        if name in active:
            value = getattr(spec.settings, name)
            control(active[name], value, f"{key}.{name}", data, partial(change, name))


@cached
def _has_item_texts(data: Dataset) -> bool:
    """Return whether any item is described in words. Every run of a page asks, so it is cached."""
    return has_texts(data.items)


def suitable(registry: Registry[S], data: Dataset, repeats: bool = False) -> dict[str, str]:
    """Return {name: title} for each model or split that can work on this data.

    `repeats` says whether items that a user already has may be recommended again.
    """
    titles = {}
    for name, method in registry.items():
        lacks_ratings = method.needs_ratings and data.implicit
        lacks_times = method.needs_times and not data.has_times
        lacks_repeats = method.needs_repeats and not repeats
        lacks_dates = method.needs_dates and not data.has_dates
        lacks_texts = method.needs_texts and not _has_item_texts(data)
        if not (lacks_ratings or lacks_times or lacks_dates or lacks_texts or lacks_repeats):
            titles[name] = method.title
    return titles


def method_select(choice: Choice, spec: Spec[S], offered: Mapping[str, str]) -> None:
    """Show a drop-down of kinds of model or split, and store the picked name in `choice`.

    `offered` maps names to shown titles. The kind of `spec` is always listed, and is selected.
    """
    options = {**offered, spec.method.name: spec.method.title}
    dropdown(choice.label, choice.name, options, spec.method.name, choice.set, help=choice.help)


def model_menu(choice: Choice, spec: ModelSpec, data: Dataset, repeats: bool, key: str) -> None:
    """Show a menu of the models that suit the data. A switch keeps the settings that they share.

    `spec` is the model that `choice` holds. `repeats` says whether lists may hold what a user has.
    """

    def switch_to(name: str) -> None:
        new_spec = MODELS[name].spec(data.implicit)
        choice.set(_with_shared_settings(new_spec, spec).text)

    suitable_names = suitable(MODELS, data, repeats)
    options = {
        name: menus.Option(method.group, method.title, method.summary)
        for name, method in MODELS.items()
        if name in suitable_names or name == spec.method.name
    }
    menus.grouped(choice.label, key, options, spec.method.name, switch_to)


def choice_menu(param: Param, value: Value, key: str, data: Dataset, keep: Keep) -> None:
    """Show a menu of those choices of a parameter with `groups` that suit the data."""
    offered = param.options(data.implicit)
    options = {
        name: menus.Option(heading, param.caption(name), description)
        for heading, descriptions in param.groups.items()
        for name, description in descriptions.items()
        if name in offered
    }
    menus.grouped(param.label, key, options, param.write(value), keep)


def _with_shared_settings(new: ModelSpec, old: ModelSpec) -> ModelSpec:
    """Return `new` with the values that were given in `old` for the parameters that both have.

    A value is not taken over if it would change or contradict the preset that defines `new`.
    """
    for name, value in old.given:
        param = old.param(name)
        is_shared = new.settings.params().get(name) == param
        if is_shared and name not in new.method.preset:
            with suppress(InputError):
                new = new.changed(name, param.write(value))
    return new


def chosen_model(choice: Choice, data: Dataset) -> ModelSpec:
    """Return the model stored in the dashboard setting `choice`, with this data's defaults."""
    return choice.parsed(partial(MODELS.parse, implicit=data.implicit))
