"""The one line-up of models that Evaluate, Recommend, Tune and the map compare."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.errors import InputError
from cfcore.models.registry import MODELS, ModelSpec, paper_lineup
from cfcore.params import split_specs
from cfcore.reporting.names import model_names, name_with
from cfcore.ui.common import setup
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import forms, widgets
from cfcore.ui.framework.choices import LINEUP, MODEL, WITH_BUY_AGAIN
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows.setup import every_similarity, opening_lineup

# A longer line-up is refused, whether it comes from the controls or from a link.
_MOST_MODELS = 30
# This is in pixels.
_POPOVER_WIDTH = 560


def _parse_models(texts: Sequence[str], implicit: bool) -> list[ModelSpec]:
    """Parse model SPECs such as "puresvd:factors=50", and drop the duplicates.

    Raises:
        InputError: If there are too many, or if one is no model for this kind of data.
    """
    if len(texts) > _MOST_MODELS:
        raise InputError(f"A line-up takes at most {_MOST_MODELS} models.")
    specs = [MODELS.parse(text, implicit) for text in texts]
    return list(dict.fromkeys(specs))


def _counts_repeats(data: Dataset) -> bool:
    """Return whether the test counts it as a hit when a user comes back to an item."""
    return setup.rules(data).repeats == "include"


def _has_buy_again(specs: Sequence[ModelSpec]) -> bool:
    """Return whether one of the models recommends what a user has had before."""
    return any(spec.method.needs_repeats for spec in specs)


def suggested(lab: Lab) -> list[ModelSpec]:
    """Return the default line-up for the data and the chosen set-up of the test."""
    return opening_lineup(lab.data, setup.is_in_time(lab.data), _counts_repeats(lab.data))


def use(specs: Sequence[ModelSpec] | None) -> None:
    """Make these models the line-up beside the sidebar's, or with None go back to the suggested."""
    LINEUP.set(None if specs is None else " ".join(spec.text for spec in specs))
    WITH_BUY_AGAIN.set(None)


def adopt(spec: ModelSpec, present: Sequence[ModelSpec]) -> None:
    """Make `spec` the sidebar's model, and keep all models of the `present` line-up.

    The sidebar's former model would otherwise drop out of the comparison.
    """
    LINEUP.set(" ".join(listed.text for listed in present))
    MODEL.set(spec.text)


def remember_if_buy_again_is_left_out(specs: Sequence[ModelSpec], repeats: bool) -> None:
    """Record whether the visitor has left the model Buy again out of a line-up on purpose.

    While the test counts `repeats`, that model would otherwise be added again by itself.
    """
    is_left_out = repeats and not _has_buy_again(specs)
    WITH_BUY_AGAIN.set("no" if is_left_out else None)


def _listed_models(lab: Lab) -> list[ModelSpec]:
    """Return the chosen models without the sidebar's, or the suggested ones if none were chosen.

    The model Buy again is dropped unless the test counts repeats. If repeats count, Buy again is
    added, unless the visitor has removed it.
    """
    implicit = lab.data.implicit

    def parse(text: str) -> list[ModelSpec]:
        return _parse_models(split_specs(text), implicit)

    specs = LINEUP.parsed(parse, lambda: suggested(lab))
    if not _counts_repeats(lab.data):
        return [spec for spec in specs if not spec.method.needs_repeats]
    if not _has_buy_again(specs) and WITH_BUY_AGAIN.among(["no", "yes"]) == "yes":
        return [*specs, MODELS["buy_again"].spec(implicit)]
    return specs


def models(lab: Lab) -> list[ModelSpec]:
    """Return the line-up. The sidebar's model comes last, unless an equal one is listed already."""
    specs = _listed_models(lab)
    is_listed = any(spec.settings == lab.model.settings for spec in specs)
    return specs if is_listed else [*specs, lab.model]


def others(lab: Lab) -> list[ModelSpec]:
    """Return the line-up without the sidebar's model."""
    return [spec for spec in _listed_models(lab) if spec.settings != lab.model.settings]


def offer_blend(lab: Lab) -> None:
    """Show a button that adds the blend to the line-up, unless that has one."""
    if any(spec.settings.capabilities.members for spec in models(lab)):
        return
    blend = MODELS["blend"].spec(lab.data.implicit)

    def add_blend() -> None:
        specs = [*_listed_models(lab), blend]
        use(specs)
        remember_if_buy_again_is_left_out(specs, _counts_repeats(lab.data))

    st.button("Add the blend", on_click=add_blend, help=blend.method.summary)


def popover(lab: Lab) -> Any:
    """Show the popover that edits the line-up, and return it so that a page can add more."""
    place = widgets.popover("Line-up", "line-up", "stacks")
    if place.open:
        with place, st.container(width=_POPOVER_WIDTH):
            _show_presets(lab)
            _show_model_controls(lab)
    return place


def _show_presets(lab: Lab) -> None:
    """Show a row of buttons that each replace the line-up with a ready-made one."""
    with st.container(horizontal=True, gap="xsmall"):
        st.button("Suggested", on_click=use, args=(None,))
        st.button("Cremonesi et al. (2010)", on_click=use, args=(paper_lineup(lab.data.implicit),))
        st.button("kNN under every similarity", on_click=use, args=(every_similarity(lab.model),))


def _show_model_controls(lab: Lab) -> None:
    """Show the controls that add, remove and adjust the models beside the sidebar's."""
    specs = _listed_models(lab)
    texts = [spec.text for spec in specs]
    counts_repeats = _counts_repeats(lab.data)

    def keep(new_texts: list[str]) -> None:
        new_specs = _parse_models(new_texts, lab.data.implicit)
        use(new_specs)
        remember_if_buy_again_is_left_out(new_specs, counts_repeats)

    suitable_names = forms.suitable(MODELS, lab.data, counts_repeats)
    options = list(dict.fromkeys([*texts, *suitable_names]))
    offered = [MODELS.parse(text, lab.data.implicit) for text in options]
    captions = {spec.text: name_with(spec, dict(spec.given)) for spec in offered}
    st.multiselect(
        "Models to compare with the one in the sidebar",
        options,
        texts,
        lambda text: captions.get(text, text),
        accept_new_options=True,
        select_all=False,
        help=LINEUP.help,
        **widgets.bound(LINEUP.name, texts, keep),
    )
    _show_settings_of_one_model(lab.data, specs, keep)


def _show_settings_of_one_model(
    data: Dataset, specs: Sequence[ModelSpec], keep: Callable[[list[str]], None]
) -> None:
    """Show a drop-down of the models that have settings, and the settings of the selected one.

    After a change, `keep` gets the SPECs of the whole line-up.
    """
    tab = workspace()
    names = model_names(specs)
    captions = {index: names[index] for index, spec in enumerate(specs) if spec.settings.params()}
    selected = tab.adjusted_model if tab.adjusted_model in captions else None

    def select(index: int) -> None:
        tab.adjusted_model = index

    widgets.dropdown(
        "Change the settings of",
        "adjusted",
        captions,
        selected,
        select,
        help="Only that model is computed again.",
    )
    if selected is None:
        return

    def replace_selected(text: str) -> None:
        texts = [spec.text for spec in specs]
        texts[selected] = text
        keep(texts)

    forms.spec_form(specs[selected], "adjusted", data, replace_selected)
