"""The set-up of a test, which Evaluate and Tune share: the line-up, the split and the rules."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.reading import File
from cfcore.data.splits import SPLITS, Split, Splitter
from cfcore.errors import InputError
from cfcore.evaluation.study import Rules
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.params import Spec
from cfcore.ui import forms, jobs, notices, state, widgets
from cfcore.ui.lab import Lab

_MOST_MODELS = 30
_NEED_TIMES = ["time", "leave_last_out"]


@dataclass
class _Held:
    """The test file, and the place in the line-up whose settings are on show."""

    file: File | None = None
    adjusted: int | None = None


@dataclass(frozen=True)
class Setup:
    split: Split
    split_text: str
    test_name: str | None
    rules: Rules

    @property
    def key(self) -> Hashable:
        return self.split.cache_key, self.rules

    @property
    def description(self) -> str:
        return f"Test file {self.test_name}" if self.test_name else SPLITS.parse(self.split_text).title


def _split_spec(data: Dataset) -> Spec[Splitter]:
    def parse(text: str) -> Spec[Splitter]:
        spec = SPLITS.parse(text)
        if data.times is None and spec.method.name in _NEED_TIMES:
            raise InputError("This data has no times to split by.")
        return spec

    return state.parsed("split", parse, SPLITS["holdout"].spec)


def controls(data: Dataset, *more: str) -> Rules:
    """The split and the rules, in a popover. `more` names further rules to show there."""
    held, spec, rules = state.own(_Held), _split_spec(data), state.settings(Rules, data.implicit)
    if held.file and held.file.name != state.get("test"):
        held.file = None
    with st.popover("Split and rules", icon=":material/content_cut:"):
        left, right = st.columns(2, width=620)
        with left:
            if state.get("test"):
                notices.caption(f"Testing on {held.file.name}." if held.file else "Waiting for the test file.")
                st.button("Use a split instead", on_click=state.put, args=("test", None))
            else:
                undated = _NEED_TIMES if data.times is None else []
                forms.method_select(
                    "Split", "split", spec, SPLITS, partial(state.put, "split"), "Which ratings are held out.", undated
                )
                notices.caption(spec.method.summary)
                forms.spec_form(spec, "split", None, partial(state.put, "split"))
            widgets.take_files(
                "Test file (optional)",
                "test",
                _take_test,
                "Held-out ratings. Their pairs are taken out of the training data.",
            )
        with right:
            forms.settings_form(rules, data, ["relevant", "negatives", "sampling", "max_n", "seed", *more])
    return rules


def _take_test(files: list[File]) -> None:
    state.own(_Held).file = files[0]
    state.put("test", files[0].name)


def current(lab: Lab, rules: Rules) -> Setup:
    """Make the split that the controls describe."""
    text, file = _split_spec(lab.data).text, state.own(_Held).file
    if state.get("test") and file is None:
        notices.info(f"This view needs an upload: the test file {state.get('test')}. Add it under Split and rules.")
        raise jobs.Halted
    split = lab.compute(
        "split", (text, file), lambda: lab.loaded.split(text, lab.loaded.read_test(file) if file else None)
    )
    return Setup(split, text, file.name if file else None, rules)


def _parse_lineup(texts: list[str], implicit: bool) -> list[ModelSpec]:
    if len(texts) > _MOST_MODELS:
        raise InputError(f"A line-up takes at most {_MOST_MODELS} models.")
    return list(dict.fromkeys(MODELS.parse(text, implicit) for text in texts))


def lineup(lab: Lab, name: str, default: list[ModelSpec]) -> list[ModelSpec]:
    """The controls, in a popover, and the models that they come to."""
    implicit = lab.data.implicit
    specs = state.parsed(name, lambda text: _parse_lineup(text.split(), implicit), lambda: default)
    texts = [spec.text for spec in specs]
    others = [method.name for method in MODELS.values() if not (implicit and method.needs_ratings)]

    def keep(picked: list[str]) -> None:
        state.put(name, " ".join(spec.text for spec in _parse_lineup(picked, implicit)))

    with st.popover("Models", icon=":material/stacks:"), st.container(width=520):
        st.multiselect(
            "Line-up",
            list(dict.fromkeys([*texts, *others])),
            texts,
            accept_new_options=True,
            select_all=False,
            help="Pick models, or type one with its settings, such as puresvd:factors=100.",
            **widgets.bound(name, texts, keep),
        )
        with_own = widgets.toggle(
            "with_own", "Add the sidebar's model", "It then follows every change there.", default=True
        )
        adjustable, held = {at: spec.text for at, spec in enumerate(specs) if spec.settings.params()}, state.own(_Held)
        at = held.adjusted if held.adjusted in adjustable else None
        help = "Only that model is computed again."
        widgets.dropdown(
            "Change the settings of",
            "adjusted",
            adjustable,
            at,
            partial(setattr, held, "adjusted"),
            help=help,
        )
        if at is not None:
            forms.spec_form(
                specs[at],
                "adjusted",
                lab.data,
                lambda text: keep([*texts[:at], text, *texts[at + 1 :]]),
            )
    is_new = all(spec.settings != lab.model.settings for spec in specs)
    return [*specs, lab.model] if with_own and is_new else specs


def use_papers_setup() -> None:
    """A 1.4% probe, top-rated cases, 1000 negatives and the paper's line-up."""
    state.put_settings(Rules())
    for name, text in {
        "split": "holdout:fraction=0.014",
        "with_own": "no",
        "models": None,
        "test": None,
        "protocol": None,
    }.items():
        state.put(name, text)
