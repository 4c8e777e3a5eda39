"""The set-up of a test, which Playground, Evaluate and Tune share: the split and the rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.folds import Splitter
from cfcore.data.reading import File
from cfcore.data.splits import SPLITS
from cfcore.errors import AmbiguityError, InputError
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import paper_lineup
from cfcore.params import Spec
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import choices, forms, jobs, notices, state, widgets
from cfcore.ui.framework.choices import PROTOCOL, SPLIT, TEST_FILE, TEST_SCALE, TEST_USERS
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows.setup import NAMED_SETUPS, Setup, default_setup

# The two ends of the slider for the number of test users.
_AUTO = "auto"
_ALL = "all"
# The rules that the popover shows on every page, in view and under "Advanced".
_COMMON_RULES = ("relevant", "max_n")
_ADVANCED_RULES = ("negatives", "sampling", "seed", "runs")
# This is in pixels.
_POPOVER_WIDTH = 620


def _test_file() -> File | None:
    """Return the uploaded file of held-out ratings, if it is the one that the link names."""
    file = workspace().test_file
    return file if file and file.name == TEST_FILE.text else None


def _use_test_file(files: list[File]) -> None:
    """Test on the first of these uploaded files from here on, instead of on a split.

    An earlier answer about the file's rating scale stays only if a link was waiting for this file.
    """
    file = files[0]
    is_awaited = _test_file() is None and TEST_FILE.text == file.name
    if not is_awaited:
        TEST_SCALE.set(None)
    workspace().test_file = file
    workspace().is_test_file_later = False
    TEST_FILE.set(file.name)


def _split_spec(data: Dataset) -> Spec[Splitter]:
    """Return the chosen way to split the data, or its default if that choice does not suit it."""

    def parse(text: str) -> Spec[Splitter]:
        spec = SPLITS.parse(text)
        if spec.method.needs_times and not data.has_times:
            raise InputError("This data has no times to split by.")
        return spec

    return SPLIT.parsed(parse, lambda: SPLITS.parse(default_setup(data).split))


def split_in_use(data: Dataset) -> str | None:
    """Return the SPEC of the chosen split, or None if a test file takes its place."""
    return None if TEST_FILE.text else _split_spec(data).text


def is_in_time(data: Dataset) -> bool:
    """Return whether the test data comes later in time than the training data.

    For an uploaded test file, this is False until `current` has read the file.
    """
    if TEST_FILE.text:
        return workspace().is_test_file_later
    return _split_spec(data).settings.in_time


def protocol(data: Dataset) -> str:
    """Return the name of the chosen protocol, which says what a held-out item is ranked against."""
    return PROTOCOL.among(default=default_setup(data).protocol)


def rules(data: Dataset) -> Rules:
    """Return the rules of the test as the visitor has chosen them.

    Repeats may be switched on for Recommend, but they count only where the test is later in time.
    """
    chosen_rules = state.settings(Rules, data.implicit)
    if is_in_time(data):
        return chosen_rules
    return replace(chosen_rules, repeats="exclude")


def _use_named_setup(name: str) -> None:
    """Choose the split and the protocol of one of the `NAMED_SETUPS`, and drop any test file."""
    TEST_FILE.set(None)
    SPLIT.set(NAMED_SETUPS[name].split)
    PROTOCOL.set(NAMED_SETUPS[name].protocol)


def _matching_setup_name(data: Dataset) -> str | None:
    """Return the name of the set-up that has the chosen split and protocol, or None if none has."""
    split_name = _split_spec(data).method.name
    protocol_name = protocol(data)
    if TEST_FILE.text:
        return None
    for name, named_setup in NAMED_SETUPS.items():
        if named_setup.split == split_name and named_setup.protocol == protocol_name:
            return name
    return None


def _custom_setup_title(data: Dataset) -> str:
    """Return what the popover's button says where the set-up is none of the named ones."""
    return "Test file" if TEST_FILE.text else _split_spec(data).method.title


def popover(data: Dataset, *more_rules: str) -> Any:
    """Show the popover with the controls of the set-up, and return it so that a page can add more.

    `more_rules` names the fields of `Rules` to show beside the usual ones.
    """
    name = _matching_setup_name(data)
    title = NAMED_SETUPS[name].title if name else _custom_setup_title(data)
    place = widgets.popover(title, "setup", "content_cut")
    if place.open:
        with place, st.container(width=_POPOVER_WIDTH):
            _show_controls(data, more_rules)
    return place


def _show_controls(data: Dataset, more_rules: Sequence[str]) -> None:
    """Show the named set-ups, and under them the controls for the split and for the rules."""
    _show_named_setups(data)
    left, right = st.columns(2)
    with left:
        _show_split_controls(data)
        forms.settings_form(rules(data), data, _rules_that_depend_on_split(data))
    with right:
        forms.settings_form(rules(data), data, [*_COMMON_RULES, *more_rules])
        widgets.take_files(TEST_FILE.label, TEST_FILE.name, _use_test_file, TEST_FILE.help)
    with st.expander("Advanced test settings"):
        left, right = st.columns(2)
        with left:
            forms.settings_form(rules(data), data, _ADVANCED_RULES)
        with right:
            _show_sample_size_slider(data)
            _show_split_settings(data, seeds=True)


def _show_named_setups(data: Dataset) -> None:
    """Show a button for each named set-up that suits the data, with the one in use pressed."""
    suitable_splits = forms.suitable(SPLITS, data)
    titles = {
        name: named_setup.title
        for name, named_setup in NAMED_SETUPS.items()
        if named_setup.split in suitable_splits
    }
    summaries = [f"{named.title}: {named.summary}" for named in NAMED_SETUPS.values()]
    name_in_use = _matching_setup_name(data)

    def keep(name: str | None) -> None:
        if name:  # A click on the pressed button reports None.
            _use_named_setup(name)

    st.segmented_control(
        "Set-up",
        list(titles),
        format_func=titles.__getitem__,
        default=name_in_use,
        help=" ".join(summaries),
        **widgets.bound("named setup", name_in_use, keep),
    )


def _show_split_controls(data: Dataset) -> None:
    """Show the way to split with its settings, or else name the test file that replaces it."""
    if TEST_FILE.text:
        status = f"Testing on {TEST_FILE.text}." if _test_file() else "Waiting for the test file."
        notices.caption(status)
        st.button("Use a split instead", on_click=TEST_FILE.set, args=(None,))
        return
    spec = _split_spec(data)
    forms.method_select(SPLIT, spec, forms.suitable(SPLITS, data))
    notices.caption(spec.method.summary)
    _show_split_settings(data, seeds=False)


def _show_split_settings(data: Dataset, seeds: bool) -> None:
    """Show the controls for the split's seeds if `seeds` is true, and else for all the rest."""
    if TEST_FILE.text:
        return
    spec = _split_spec(data)
    names = [name for name, param in spec.settings.params().items() if param.is_seed == seeds]
    forms.spec_form(spec, SPLIT.name, None, SPLIT.set, names)


def _rules_that_depend_on_split(data: Dataset) -> list[str]:
    """Return the names of the rules that have a control only for some splits or test files."""
    names = []
    if is_in_time(data) and data.events.has_repeats:
        names.append("repeats")
    if TEST_SCALE.text != TEST_SCALE.default:
        names.append("test_scale")
    return names


def _show_sample_size_slider(data: Dataset) -> None:
    """Show the slider for the number of users to test, which runs from "auto" to "all"."""
    user_count = len(data.users)
    chosen_size = rules(data).users
    sizes = {*Rules.params()["users"].steps, chosen_size or user_count}
    size_options = [f"{size:.0f}" for size in sorted(sizes) if size < user_count]
    if chosen_size is None:
        selected = _AUTO
    elif chosen_size < user_count:
        selected = str(chosen_size)
    else:
        selected = _ALL

    def keep(option: str) -> None:
        if option == _AUTO:
            TEST_USERS.set(None)
        elif option == _ALL:
            TEST_USERS.set(str(user_count))
        else:
            TEST_USERS.set(option)

    st.select_slider(
        TEST_USERS.label,
        [_AUTO, *size_options, _ALL],
        selected,
        help=f"{TEST_USERS.help} Auto tests as many as it can in about half a minute.",
        **widgets.bound(TEST_USERS.name, selected, keep),
    )


def current(lab: Lab) -> Setup:
    """Split the data as the controls say, and return that split with the chosen rules.

    Raises:
        HaltedError: If the visitor must first upload the test file, or answer a question about it.
    """
    test_file = _test_file()
    if TEST_FILE.text and not test_file:
        notices.info(
            f"This view needs an upload: the test file {TEST_FILE.text}. "
            "Add it on Evaluate, under Test file."
        )
        raise jobs.HaltedError
    chosen_rules = rules(lab.data)
    split_text = _split_spec(lab.data).text
    # The other rules are applied afterwards, so that a change to them does not split again.
    split_rules = Rules(test_scale=chosen_rules.test_scale)
    try:
        setup = jobs.result("split", Setup.of, lab.loaded, split_text, test_file, split_rules)
    except AmbiguityError as question:
        _ask_about_test_file(question)
        raise jobs.HaltedError from None
    is_test_later = setup.study.split.splitter.in_time
    if is_test_later != is_in_time(lab.data):
        # The page's controls were drawn before the test file was read.
        workspace().is_test_file_later = is_test_later
        st.rerun()
    return setup.with_rules(chosen_rules)


def _ask_about_test_file(question: AmbiguityError) -> None:
    """Show what is unclear about the test file, with buttons that answer or discard the file."""
    notices.warning(str(question))
    with st.container(horizontal=True):
        if question.option == TEST_SCALE.name:
            for answer, caption in question.choices.items():
                st.button(caption, type="primary", on_click=TEST_SCALE.set, args=(answer,))
        st.button("Discard the test file", on_click=TEST_FILE.set, args=(None,))


def use_papers_setup(implicit: bool) -> None:
    """Choose the test and the models of Cremonesi, Koren and Turrin (2010).

    They hold out 1.4% of the ratings, and rank each top rating among them against 1000 unrated
    items. `implicit` says whether the data has no stars, which rules out some of their models.
    """
    state.set_settings(Rules())
    _use_named_setup("paper")
    SPLIT.set("holdout:fraction=0.014")
    choices.MEASURE.set(None)
    choices.LINEUP.set(" ".join(spec.text for spec in paper_lineup(implicit)))
