"""Playground: one slider, and on the same screen the curves, neighbors and list that it moves."""

import hashlib
from functools import partial
from typing import Any

import numpy as np
import streamlit as st

from cfcore.exploring.playground import LISTED, Question
from cfcore.models.registry import ModelSpec
from cfcore.params import Param
from cfcore.runtime.cache import key_of
from cfcore.text import plural
from cfcore.ui.common import long_tail, pickers, setup, sliders
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, jobs, navigation, notices, preparation, widgets
from cfcore.ui.playground import panel, views
from cfcore.ui.playground.views import Display
from cfcore.workflows.recommend import ListOptions
from cfcore.workflows.rounds import first_sample
from cfcore.workflows.setup import Setup
from cfcore.workflows.steps import list_sliders

# On data so large that only a sample of users is tested, a slider has about this many steps.
_STEPS_ON_LARGE_DATA = 5
# This is in pixels.
_SETTING_MENU_WIDTH = 170


def show(lab: Lab) -> None:
    """Draw the Playground page."""
    with notices.finding_place():
        panel.slot("finding")
    with widgets.toolbar():
        param = _choose_setting(lab.model)
        slider_place = st.container()
        curves = widgets.switch(choices.CURVES, label_visibility="collapsed")
    progress_place = st.container()
    panel.slot("curves")
    picked, person = _show_lists(lab)

    with progress_place:
        test = _test(lab)
        protocol = setup.protocol(lab.data)
        display = Display(
            protocol if protocol in test.study.protocols else "sampled",
            param.name if param else "",
        )
        options = ListOptions(n=LISTED, repeats=choices.REPEATS.among())
        question = Question(test, picked.subject, person.query, options)
        stages, _ = jobs.stream(
            "step", jobs.UNCOUNTED, views.views_in_stages, question, display, lab.model
        )
        # An empty place takes the chart away at once. Otherwise it would stay until the job ends.
        introduction_place = st.empty()
        if not stages:
            with introduction_place.container():
                long_tail.show(lab.data)  # It needs no fit, and nothing compiled.
    view = stages[-1] if stages else None

    state = {
        **_slider_state(lab, question, display, param),
        "view": view,
        "curves": curves,
        "kind": lab.model.settings.kind,
        "subjects": {
            "figure": _digest(test, display.protocol),
            "neighbors": _digest(lab.data, lab.model.settings.kind, question.subject),
            "list": _digest(lab.data, question.query, question.options),
        },
    }
    with slider_place:
        panel.show_slider(state, partial(sliders.change_model, lab.model))
    _show_footer(lab, test, display, param)


def _choose_setting(spec: ModelSpec) -> Param | None:
    """Show a drop-down of the parameters that can be on the slider, and return the chosen one."""
    param = sliders.on_playground(spec)
    if param:
        labels = {offered.name: offered.label for offered in list_sliders(spec)}
        widgets.select(
            choices.SLIDER, labels, label_visibility="collapsed", width=_SETTING_MENU_WIDTH
        )
    return param


def _show_lists(lab: Lab) -> tuple[pickers.Picked, pickers.Person]:
    """Show the pickers and the slots for the neighbors and for the recommendations.

    Return the user or the item whose neighbors are shown, and the person whose list is.
    """
    left, right = st.container(key="live lists").columns([2, 3], gap="medium")
    with right:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown("**Top five for**", width="content")
            person = pickers.pick_person(lab)
            if pickers.has_own_ratings_in_view():
                navigation.link("recommend", "Rate some titles")
        panel.slot("list")
    with left:
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            picked: pickers.Picked = person
            if lab.model.settings.kind == "item":
                st.markdown("**Most similar to**", width="content")
                picked = pickers.pick_subject(lab, "item")
            else:
                st.markdown(f"**Most similar {lab.loaded.words.user}s**", width="content")
        panel.slot("neighbors")
    return picked, person


def _test(lab: Lab) -> Setup:
    """Return the test that Evaluate has under the same settings, or its first sample of users."""
    whole = setup.current(lab).for_models([lab.model])
    return jobs.result("sample", first_sample, whole)


def _slider_state(
    lab: Lab, question: Question, display: Display, param: Param | None
) -> dict[str, Any]:
    """Let the browser ask for each step of `param`, and return the slider's part of its state.

    That is the `slider` with its steps, the chosen `value`, and the `address` at which to ask.
    """
    if param is None:
        return {"slider": None, "address": None, "value": ""}
    value = getattr(lab.model.settings, param.name)
    present = param.write(value)
    captions = param.slider(value, lab.auto_values.get(param.name))
    if question.setup.study.is_sample:
        kept = {*_evenly_spaced_steps(param), present}
        captions = {text: caption for text, caption in captions.items() if text in kept}
    # The same offer must serve after the slider is released at another value. So it has every step,
    # also one that "auto" hides at present, and its key has a fixed value for this parameter.
    all_texts = [*param.slider(None if param.unset else param.steps[0]), present]
    variants = {text: lab.model.changed(param.name, text) for text in all_texts}
    tasks = {
        text: partial(views.whole_view, question, display, spec) for text, spec in variants.items()
    }
    other_settings = lab.model.changed(param.name, param.write(param.steps[0]))
    address = preparation.offer((question, display, other_settings), tasks)
    slider = {
        "setting": param.name,
        "label": param.label,
        "help": param.help,
        "steps": [{"value": text, "caption": caption} for text, caption in captions.items()],
    }
    return {"slider": slider, "address": address, "value": present}


def _evenly_spaced_steps(param: Param) -> list[str]:
    """Return the texts of a few of a parameter's steps, from the first to the last."""
    places = np.linspace(0, len(param.steps) - 1, _STEPS_ON_LARGE_DATA).round().astype(int)
    return [param.write(param.steps[place]) for place in places]


def _digest(*subjects: object) -> str:
    """Return a short text that is the same for equal `subjects`, and tells nothing about them."""
    return hashlib.sha256(repr(hash(key_of(subjects))).encode()).hexdigest()


def _show_footer(lab: Lab, test: Setup, display: Display, param: Param | None) -> None:
    """Say how the test was made, and link to the pages that go further."""
    study = test.study
    sentences = [test.description, f"Recall follows the {study.protocol_name(display.protocol)}."]
    if study.is_sample:
        users = plural(study.user_count("all"), lab.loaded.words.user)
        sentences.insert(0, f"The data is large, so this page tests {users}, at fewer steps.")
    sample = {choices.TEST_USERS.name: str(study.rules.users)} if study.is_sample else {}
    with widgets.secondary("footer", gap="xsmall"):
        with st.container(horizontal=True):
            navigation.link("learn", "New to this? Start the lecture", step=None)
            navigation.link("evaluate", "Compare more models", **sample)
            if param:
                sweep = {"by": None, "sweep": param.name, "across": None}
                navigation.link("tune", "Choose a setting on validation data", **sweep)
        notices.notes(
            [
                *sentences,
                "A setting picked on these test curves looks too good. Use Tune to choose.",
            ]
        )
