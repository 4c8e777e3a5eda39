"""Controls made from declared parameters. Those that have no effect are not shown."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import numpy as np
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import rating_counts
from cfcore.errors import InputError
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.params import Param, Registry, Settings, Spec, Value
from cfcore.ui.framework import state
from cfcore.ui.framework.state import Choice
from cfcore.ui.framework.widgets import bound, dropdown

S = TypeVar("S", bound=Settings)
_MOST_LEVELS = 21


def rating_levels(data: Dataset) -> list[float]:
    """The rating values that occur or, where they are too many, round steps along the scale."""
    values, (low, high) = rating_counts(data)[0], data.scale
    if len(values) <= _MOST_LEVELS:
        return list(values.tolist())
    least = (high - low) / (_MOST_LEVELS - 1)
    step = min(
        size
        for factor in (1, 2, 5, 10)
        if (size := factor * 10 ** np.floor(np.log10(least))) >= least
    )
    return [float(f"{step * at:.10g}") for at in range(round(low / step), round(high / step) + 1)]


def _control(
    declared: Param, value: Value, key: str, data: Dataset | None, keep: Callable[[str], object]
) -> None:
    offered = declared.options(data is not None and data.implicit)
    if (
        offered == (None,) and declared.on_implicit and data and not data.implicit
    ):  # A threshold on the scale.
        offered = (*rating_levels(data), None)
    label, help = declared.label, declared.help
    if isinstance(value, bool):
        st.toggle(label, value, help=help, **bound(key, value, lambda on: keep(declared.write(on))))
    elif declared.parse or not (declared.choices or declared.steps or declared.on_implicit):
        typed = "" if value is None else declared.write(value)
        st.text_input(
            label,
            typed,
            help=help,
            **bound(key, typed, lambda text: keep(text.strip() or declared.unset)),
        )
    elif len(offered) > 1:
        if not declared.choices:
            unset_at = -np.inf if declared.unset == "auto" else np.inf
            offered = tuple(
                sorted(
                    {*offered, value}, key=lambda step: unset_at if step is None else float(step)
                )
            )
        captions, text = (
            {declared.write(option): declared.caption(option) for option in offered},
            declared.write(value),
        )
        if declared.steps:
            st.select_slider(label, list(captions), text, help=help, **bound(key, text, keep))
        elif (
            len(captions) == 2 and len("".join(captions.values())) < 24
        ):  # Short enough to sit side by side.
            looks: dict[str, Any] = {
                "format_func": captions.__getitem__,
                "required": True,
                "help": help,
            }
            st.segmented_control(
                label, list(captions), default=text, **looks, **bound(key, text, keep)
            )
        else:
            dropdown(label, key, captions, text, keep, help=help)


def settings_form(chosen: Settings, data: Dataset, names: Collection[str] | None = None) -> None:
    """For settings that `state.settings` read: all of them, or those in `names`."""
    for declared in chosen.active_params():
        if names is None or declared.name in names:
            _control(
                declared,
                getattr(chosen, declared.name),
                declared.name,
                data,
                state.choice_of(declared).set,
            )


def spec_form(
    spec: Spec[S],
    key: str,
    data: Dataset | None,
    keep: Callable[[str], object],
    names: Collection[str] | None = None,
) -> None:
    """`keep` gets the SPEC text after each change."""

    def change(name: str, text: str) -> None:
        keep(spec.changed(name, text).text)

    settings = spec.settings
    active = {declared.name: declared for declared in settings.active_params()}
    for name in active if names is None else filter(active.__contains__, names):
        _control(
            active[name], getattr(settings, name), f"{key}.{name}", data, partial(change, name)
        )


def suitable(registry: Registry[S], data: Dataset, repeats: bool = False) -> dict[str, str]:
    """The names and titles of the methods that can work on this data."""
    return {
        name: method.title
        for name, method in registry.items()
        if not (method.needs_ratings and data.implicit)
        and (data.has_times or not method.needs_times)
        and (repeats or not method.needs_repeats)
    }


def method_select(choice: Choice, spec: Spec[S], offered: Mapping[str, str]) -> None:
    options = {**offered, spec.method.name: spec.method.title}
    dropdown(choice.label, choice.name, options, spec.method.name, choice.set, help=choice.help)


def model_select(choice: Choice, spec: ModelSpec, data: Dataset, repeats: bool, key: str) -> None:
    """Among the models that suit the data. The settings that two of them share outlast a switch."""

    def switch(name: str) -> None:
        choice.set(_with_shared_settings(MODELS[name].spec(data.implicit), spec).text)

    options = suitable(MODELS, data, repeats) | {spec.method.name: spec.method.title}
    dropdown(choice.label, key, options, spec.method.name, switch, help=choice.help)


def _with_shared_settings(new: ModelSpec, old: ModelSpec) -> ModelSpec:
    """A setting is shared if it is the same declaration, and no part of what makes `new` a preset."""
    for name, value in old.given:
        declared = old.param(name)
        if new.settings.params().get(name) == declared and name not in new.method.preset:
            with suppress(InputError):  # It contradicts the preset.
                new = new.changed(name, declared.write(value))
    return new


def chosen_model(choice: Choice, data: Dataset) -> ModelSpec:
    return choice.parsed(partial(MODELS.parse, implicit=data.implicit))
