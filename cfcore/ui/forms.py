"""Controls made from declared parameters. Those that have no effect are not shown."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np
import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.statistics import rating_counts
from cfcore.params import Param, Registry, Settings, Spec, Value
from cfcore.ui import state
from cfcore.ui.widgets import bound, dropdown

S = TypeVar("S", bound=Settings)
_MOST_LEVELS = 21


def rating_levels(data: Dataset) -> list[float]:
    """The rating values that occur or, where they are too many, round steps along the scale."""
    values, (low, high) = rating_counts(data)[0], data.scale
    if len(values) <= _MOST_LEVELS:
        return list(values.tolist())
    least = (high - low) / (_MOST_LEVELS - 1)
    step = min(size for factor in (1, 2, 5, 10) if (size := factor * 10 ** np.floor(np.log10(least))) >= least)
    return [float(f"{step * at:.10g}") for at in range(round(low / step), round(high / step) + 1)]


def _control(declared: Param, value: Value, key: str, data: Dataset | None, keep: Callable[[str], object]) -> None:
    offered = declared.options(data is not None and data.implicit)
    if offered == (None,) and data and not data.implicit:  # A threshold on the rating scale.
        offered = (*rating_levels(data), None)
    label, help = declared.label, declared.help
    if isinstance(value, bool):
        st.toggle(label, value, help=help, **bound(key, value, lambda on: keep(declared.write(on))))
    elif not offered:
        low, high = map(int, declared.limits)
        st.number_input(
            label, low, high, int(value or 0), help=help, **bound(key, value, lambda number: keep(str(number)))
        )
    elif len(offered) > 1:
        if not declared.choices:
            offered = tuple(sorted({*offered, value}, key=lambda step: np.inf if step is None else float(step)))
        captions, text = {declared.write(option): declared.caption(option) for option in offered}, declared.write(value)
        if declared.steps:
            st.select_slider(label, list(captions), text, help=help, **bound(key, text, keep))
        else:
            dropdown(label, key, captions, text, keep, help=help)


def settings_form(chosen: Settings, data: Dataset, names: Collection[str] | None = None) -> None:
    """For settings that `state.settings` read: all of them, or those in `names`."""
    for declared in chosen.active_params():
        if names is None or declared.name in names:
            name = declared.name
            _control(declared, getattr(chosen, name), name, data, partial(state.put, name))


def _changed(spec: Spec[S], name: str, text: str) -> Spec[S]:
    """With one value changed, and without those that the change leaves with no effect."""
    after = spec.settings
    object.__setattr__(after, name, spec.param(name).read(text))
    kept = tuple(pair for pair in spec.given if spec.param(pair[0]).when(after))
    return replace(spec, given=kept).with_values({name: text}).shortened()


def spec_form(
    spec: Spec[S], key: str, data: Dataset | None, keep: Callable[[str], object], names: Collection[str] | None = None
) -> None:
    """`keep` gets the SPEC text after each change."""

    def change(name: str, text: str) -> None:
        keep(_changed(spec, name, text).text)

    settings = spec.settings
    active = {declared.name: declared for declared in settings.active_params()}
    for name in active if names is None else filter(active.__contains__, names):
        _control(active[name], getattr(settings, name), f"{key}.{name}", data, partial(change, name))


def method_select(
    label: str,
    key: str,
    spec: Spec[S],
    registry: Registry[S],
    keep: Callable[[str], object],
    help: str,
    without: Collection[str] = (),
) -> None:
    offered = [
        name
        for name, method in registry.items()
        if not (spec.implicit and method.needs_ratings) and (name not in without or name == spec.method.name)
    ]
    dropdown(label, key, {name: registry[name].title for name in offered}, spec.method.name, keep, help=help)


def chosen_spec(name: str, registry: Registry[S], implicit: bool, default: str) -> Spec[S]:
    return state.parsed(name, lambda text: registry.parse(text, implicit), lambda: registry.parse(default, implicit))
