"""The set-up of a test, which Evaluate and Tune share: the line-up, the split and the rules."""

from dataclasses import dataclass
from functools import partial

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.reading import File
from cfcore.data.splits import SPLITS, Splitter
from cfcore.errors import InputError
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.params import Spec
from cfcore.ui import choices, forms, jobs, notices, state, widgets
from cfcore.ui.choices import SPLIT, TEST_FILE
from cfcore.ui.lab import Lab
from cfcore.ui.state import Choice
from cfcore.workflows.evaluate import Setup

_MOST_MODELS = 30


@dataclass
class _SetupState:
    """What no link holds: the test file, and the place in the line-up whose settings are on show."""

    test_file: File | None = None
    adjusted: int | None = None


def _test_file() -> File | None:
    file = state.own(_SetupState).test_file
    return file if file and file.name == TEST_FILE.text else None


def _take_test(files: list[File]) -> None:
    state.own(_SetupState).test_file = files[0]
    TEST_FILE.set(files[0].name)


def _split_spec(data: Dataset) -> Spec[Splitter]:
    def parse(text: str) -> Spec[Splitter]:
        spec = SPLITS.parse(text)
        if spec.method.needs_times and not data.has_times:
            raise InputError("This data has no times to split by.")
        return spec

    return SPLIT.parsed(parse, SPLITS["holdout"].spec)


def controls(data: Dataset, *more: str) -> Rules:
    """The split and the rules, in a popover. `more` names further rules to show there."""
    spec, rules = _split_spec(data), state.settings(Rules, data.implicit)
    with st.popover("Split and rules", icon=":material/content_cut:"):
        left, right = st.columns(2, width=620)
        with left:
            if TEST_FILE.text:
                notices.caption(f"Testing on {TEST_FILE.text}." if _test_file() else "Waiting for the test file.")
                st.button("Use a split instead", on_click=TEST_FILE.set, args=(None,))
            else:
                forms.method_select(SPLIT, spec, forms.suitable(SPLITS, data))
                notices.caption(spec.method.summary)
                forms.spec_form(spec, SPLIT.name, None, SPLIT.set)
            widgets.take_files(TEST_FILE.label, TEST_FILE.name, _take_test, TEST_FILE.help)
        with right:
            forms.settings_form(rules, data, ["relevant", "negatives", "sampling", "max_n", "seed", *more])
    return rules


def current(lab: Lab, rules: Rules) -> Setup:
    """Make the split that the controls describe."""
    if TEST_FILE.text and not _test_file():
        notices.info(f"This view needs an upload: the test file {TEST_FILE.text}. Add it under Split and rules.")
        raise jobs.Halted
    splitting = _split_spec(lab.data).text, _test_file(), Rules(test_scale=rules.test_scale)
    return jobs.result("split", Setup.of, lab.loaded, *splitting).with_rules(rules)


def _parse_lineup(texts: list[str], implicit: bool) -> list[ModelSpec]:
    if len(texts) > _MOST_MODELS:
        raise InputError(f"A line-up takes at most {_MOST_MODELS} models.")
    return list(dict.fromkeys(MODELS.parse(text, implicit) for text in texts))


def lineup(lab: Lab, choice: Choice, default: list[ModelSpec]) -> list[ModelSpec]:
    """The controls, in a popover, and the models that they come to."""
    implicit, held = lab.data.implicit, state.own(_SetupState)
    specs = choice.parsed(lambda text: _parse_lineup(text.split(), implicit), lambda: default)
    texts = [spec.text for spec in specs]

    def keep(picked: list[str]) -> None:
        choice.set(" ".join(spec.text for spec in _parse_lineup(picked, implicit)))

    with st.popover("Models", icon=":material/stacks:"), st.container(width=520):
        offered = list(dict.fromkeys([*texts, *forms.suitable(MODELS, lab.data, choices.REPEATS.text == "include")]))
        binding = widgets.bound(choice.name, texts, keep)
        st.multiselect(
            choice.label, offered, texts, accept_new_options=True, select_all=False, help=choice.help, **binding
        )
        with_own = widgets.toggle(choices.WITH_OWN)
        adjustable = {at: spec.text for at, spec in enumerate(specs) if spec.settings.params()}
        at, help = held.adjusted if held.adjusted in adjustable else None, "Only that model is computed again."
        widgets.dropdown(
            "Change the settings of", "adjusted", adjustable, at, partial(setattr, held, "adjusted"), help=help
        )
        if at is not None:
            forms.spec_form(specs[at], "adjusted", lab.data, lambda text: keep([*texts[:at], text, *texts[at + 1 :]]))
    is_new = all(spec.settings != lab.model.settings for spec in specs)
    return [*specs, lab.model] if with_own and is_new else specs


def use_papers_setup() -> None:
    """A 1.4% probe, top-rated cases, 1000 negatives and the paper's line-up."""
    state.set_settings(Rules())
    for choice in choices.LINEUP, TEST_FILE, choices.PROTOCOL:
        choice.set(None)
    SPLIT.set("holdout:fraction=0.014")
    choices.WITH_OWN.set("no")
