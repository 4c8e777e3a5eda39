"""The sliders of the sidebar's model: moving one, and preparing its next steps."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from cfcore.models.registry import ModelSpec
from cfcore.params import Param
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import preparation
from cfcore.ui.framework.choices import MODEL, SLIDER
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows.steps import list_sliders

# The places on a slider that are prepared, counted from the present one, in that order.
_PREPARED_DISTANCES = 1, -1, 2, -2
# The script waits this long, so that the browser has the processors while it draws the page.
_DELAY_MILLISECONDS = 300
_SCRIPT = f"""{preparation.SCRIPT}
export default ({{parentElement, data}}) => {{
    window.latestOffer = data
    const isWanted = () => window.latestOffer === data && parentElement.isConnected
    setTimeout(async () => {{
        for (const task of data.tasks) await prepared(data.address, task, isWanted)
    }}, {_DELAY_MILLISECONDS})
}}"""


def change_model(spec: ModelSpec, name: str, text: str) -> None:
    """Set the parameter `name` of the sidebar's model to `text`. `spec` is that model so far."""
    MODEL.set(spec.changed(name, text).text)
    workspace().moved_setting = name


def on_playground(spec: ModelSpec) -> Param | None:
    """Return the parameter of a model that is on Playground's slider, or None if none has steps."""
    params = {param.name: param for param in list_sliders(spec)}
    return params[SLIDER.among(params)] if params else None


def prepare_next_steps(lab: Lab, work: Callable[..., object], *arguments: object) -> None:
    """While the page is idle, do its work for the steps beside the slider that was moved last.

    That is `work(*arguments, spec)` for each of those variants of the sidebar's model. Its result
    is dropped, so it helps only by what it leaves in the cache. Call this once the page is drawn.
    """
    variants = _next_steps(lab)
    if not variants:
        return

    def prepare(spec: ModelSpec) -> None:
        work(*arguments, spec)

    tasks = {spec.text: partial(prepare, spec) for spec in variants}
    address = preparation.offer((work, arguments, variants), tasks)
    component = st.components.v2.component("next_steps", js=_SCRIPT, isolate_styles=False)
    component(key="next steps", data={"address": address, "tasks": list(tasks)})


def _next_steps(lab: Lab) -> list[ModelSpec]:
    """Return the sidebar's model at the values beside that of its last changed setting.

    Until a slider or the similarity has been changed, that setting is the main slider's.
    """
    settings = lab.model.settings
    moved = [param for param in settings.active_params() if param.name == workspace().moved_setting]
    moved_with_steps = [param for param in moved if param.steps or param.groups]
    candidates = moved_with_steps + list_sliders(lab.model)
    if not candidates:
        return []
    param = candidates[0]
    value = getattr(settings, param.name)
    if param.groups:
        texts = [param.write(option) for option in param.options(lab.data.implicit)]
    else:
        texts = list(param.slider(value, lab.auto_values.get(param.name)))
    present = texts.index(param.write(value))
    places = [present + distance for distance in _PREPARED_DISTANCES]
    return [lab.model.changed(param.name, texts[at]) for at in places if 0 <= at < len(texts)]
