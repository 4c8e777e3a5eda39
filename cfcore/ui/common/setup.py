"""The set-up of a test, which Evaluate and Tune share: the split and the rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.reading import File
from cfcore.data.splits import SPLITS, Splitter
from cfcore.errors import AmbiguityError, InputError
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import paper_lineup
from cfcore.params import Spec
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, forms, jobs, notices, state, widgets
from cfcore.ui.framework.choices import PROTOCOL, SPLIT, TEST_FILE, TEST_SCALE, TEST_USERS
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows.setup import NAMED_SETUPS, Setup, default_setup

_AUTO = "auto"
_ALL = "all"


def _test_file() -> File | None:
    file = workspace().test_file
    return file if file and file.name == TEST_FILE.text else None


def _take_test(files: list[File]) -> None:
    if (
        _test_file() or TEST_FILE.text != files[0].name
    ):  # The answer stays only for the file that a link waits for.
        TEST_SCALE.set(None)
    workspace().test_file = files[0]
    workspace().is_test_file_later = False
    TEST_FILE.set(files[0].name)


def _split_spec(data: Dataset) -> Spec[Splitter]:
    def parse(text: str) -> Spec[Splitter]:
        spec = SPLITS.parse(text)
        if spec.method.needs_times and not data.has_times:
            raise InputError("This data has no times to split by.")
        return spec

    return SPLIT.parsed(parse, lambda: SPLITS.parse(default_setup(data).split))


def is_in_time(data: Dataset) -> bool:
    """Return whether the test comes later than the training data. Of a test file, `current` finds that out."""
    return workspace().is_test_file_later if TEST_FILE.text else _split_spec(data).settings.in_time


def protocol(data: Dataset) -> str:
    return PROTOCOL.among(default=default_setup(data).protocol)


def rules(data: Dataset) -> Rules:
    """Repeats may be switched on for Recommend, but only a split in time can test them."""
    chosen = state.settings(Rules, data.implicit)
    return chosen if is_in_time(data) else replace(chosen, repeats="exclude")


def _use(name: str) -> None:
    TEST_FILE.set(None)
    SPLIT.set(NAMED_SETUPS[name].split)
    PROTOCOL.set(NAMED_SETUPS[name].protocol)


def _named(data: Dataset) -> str | None:
    """The named set-up that the choices come to, if any."""
    chosen = _split_spec(data).method.name, protocol(data)
    return next(
        (
            name
            for name, each in NAMED_SETUPS.items()
            if (each.split, each.protocol) == chosen and not TEST_FILE.text
        ),
        None,
    )


def popover(data: Dataset, *more: str) -> Any:
    """`more` names further rules to show there."""
    named = _named(data)
    if (
        place := widgets.popover(
            NAMED_SETUPS[named].title if named else "Own set-up", "setup", "content_cut"
        )
    ).open:
        with place, st.container(width=620):
            _controls(data, more)
    return place


def _controls(data: Dataset, more: Sequence[str]) -> None:
    """The named set-ups, the split and the rules."""
    spec, named = _split_spec(data), _named(data)
    offered = {
        name: each
        for name, each in NAMED_SETUPS.items()
        if each.split in forms.suitable(SPLITS, data)
    }
    help = " ".join(f"{each.title}: {each.summary}" for each in NAMED_SETUPS.values())
    binding = widgets.bound("named setup", named, lambda name: _use(name) if name else None)
    st.segmented_control(
        "Set-up",
        offered,
        format_func=lambda name: offered[name].title,
        default=named,
        help=help,
        **binding,
    )
    left, right = st.columns(2)
    with left:
        if TEST_FILE.text:
            notices.caption(
                f"Testing on {TEST_FILE.text}." if _test_file() else "Waiting for the test file."
            )
            st.button("Use a split instead", on_click=TEST_FILE.set, args=(None,))
        else:
            forms.method_select(SPLIT, spec, forms.suitable(SPLITS, data))
            notices.caption(spec.method.summary)
            forms.spec_form(spec, SPLIT.name, None, SPLIT.set)
        repeats = ["repeats"] * (is_in_time(data) and data.events.has_repeats)
        forms.settings_form(
            rules(data), data, repeats + ["test_scale"] * (TEST_SCALE.text != TEST_SCALE.default)
        )
        widgets.take_files(TEST_FILE.label, TEST_FILE.name, _take_test, TEST_FILE.help)
    with right:
        forms.settings_form(
            rules(data), data, ["relevant", "negatives", "sampling", "max_n", "seed", "runs", *more]
        )
        _test_users_control(data)


def _test_users_control(data: Dataset) -> None:
    """Show the slider for the size of the sample. Unlike the command, the page starts on `auto`."""
    everyone = len(data.users)
    chosen = rules(data).users
    sizes = {*Rules.params()["users"].steps, chosen or everyone}
    options = [_AUTO, *(f"{size:.0f}" for size in sorted(sizes) if size < everyone), _ALL]
    shown = _AUTO if chosen is None else str(chosen) if chosen < everyone else _ALL

    def keep(option: str) -> None:
        TEST_USERS.set({_AUTO: None, _ALL: str(everyone)}.get(option, option))

    help = f"{TEST_USERS.help} Auto tests as many as it can in about half a minute."
    st.select_slider(
        TEST_USERS.label, options, shown, help=help, **widgets.bound(TEST_USERS.name, shown, keep)
    )


def current(lab: Lab) -> Setup:
    """Make the split that the controls describe."""
    if TEST_FILE.text and not _test_file():
        notices.info(
            f"This view needs an upload: the test file {TEST_FILE.text}. Add it in the set-up."
        )
        raise jobs.HaltedError
    chosen = rules(lab.data)
    splitting = _split_spec(lab.data).text, _test_file(), Rules(test_scale=chosen.test_scale)
    try:
        setup = jobs.result("split", Setup.of, lab.loaded, *splitting)
    except AmbiguityError as question:
        notices.warning(str(question))
        with st.container(horizontal=True):
            for answer, caption in (
                question.choices.items() if question.option == TEST_SCALE.name else []
            ):
                st.button(caption, type="primary", on_click=TEST_SCALE.set, args=(answer,))
            st.button("Discard the test file", on_click=TEST_FILE.set, args=(None,))
        raise jobs.HaltedError from None
    if setup.study.split.splitter.in_time != is_in_time(lab.data):
        # The controls above were drawn before the test file was read.
        workspace().is_test_file_later = setup.study.split.splitter.in_time
        st.rerun()
    return setup.with_rules(chosen)


def use_papers_setup(implicit: bool) -> None:
    """A 1.4% probe, top-rated cases, 1000 negatives and the paper's line-up."""
    state.set_settings(Rules())
    _use("paper")
    SPLIT.set("holdout:fraction=0.014")
    choices.MEASURE.set(None)
    choices.LINEUP.set(" ".join(spec.text for spec in paper_lineup(implicit)))
    choices.WITH_OWN.set("no")
