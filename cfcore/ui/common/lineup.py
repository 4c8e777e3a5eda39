"""The line-up of a test: the models to compare, and uploaded lists that were made elsewhere."""

import json
from collections.abc import Callable, Sequence
from pathlib import PurePath

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.reading import File
from cfcore.errors import InputError
from cfcore.models.registry import MODELS, ModelSpec, paper_lineup
from cfcore.params import split_specs
from cfcore.text import for_markdown
from cfcore.ui.common import setup
from cfcore.ui.common.lab import Lab
from cfcore.ui.framework import forms, jobs, notices, widgets
from cfcore.ui.framework.choices import LINEUP, OUTSIDE_LISTS, WITH_BUY_AGAIN, WITH_OWN
from cfcore.ui.framework.state import Choice
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows.setup import every_similarity, opening_lineup, outside_lists

# A longer line-up is refused, whether it comes from the controls or from a link.
_MOST_MODELS = 30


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


def _is_on(choice: Choice) -> bool:
    """Return whether a dashboard setting that takes "yes" or "no" stands at "yes"."""
    return choice.among(["no", "yes"]) == "yes"


def suggested(lab: Lab) -> list[ModelSpec]:
    """Return the default line-up for the data and the chosen set-up of the test."""
    return opening_lineup(lab.data, setup.is_in_time(lab.data), _counts_repeats(lab.data))


def use(specs: Sequence[ModelSpec] | None, with_own: bool = False) -> None:
    """Make these models the line-up, or with None go back to the suggested one.

    `with_own` says whether the sidebar's model is added to them.
    """
    LINEUP.set(None if specs is None else " ".join(spec.text for spec in specs))
    WITH_OWN.set(None if with_own else "no")
    WITH_BUY_AGAIN.set(None)


def remember_if_buy_again_is_left_out(specs: Sequence[ModelSpec], repeats: bool) -> None:
    """Record whether the visitor has left the model Buy again out of a line-up on purpose.

    While the test counts `repeats`, that model would otherwise be added again by itself.
    """
    is_left_out = repeats and not _has_buy_again(specs)
    WITH_BUY_AGAIN.set("no" if is_left_out else None)


def show_presets(lab: Lab) -> None:
    """Show a row of buttons that each replace the line-up with a ready-made one."""
    with st.container(horizontal=True, gap="xsmall"):
        st.button("Suggested", on_click=use, args=(None, True))
        st.button("The paper's line-up", on_click=use, args=(paper_lineup(lab.data.implicit),))
        st.button("kNN under every similarity", on_click=use, args=(every_similarity(lab.model),))


def _listed_models(lab: Lab, choice: Choice, default: list[ModelSpec]) -> list[ModelSpec]:
    """Return the models stored in the dashboard setting `choice`, or `default` if it is unset.

    The model Buy again is dropped unless the test counts repeats. If repeats count, Buy again is
    added to Evaluate's line-up, unless the visitor has removed it.
    """
    implicit = lab.data.implicit

    def parse(text: str) -> list[ModelSpec]:
        return _parse_models(split_specs(text), implicit)

    specs = choice.parsed(parse, lambda: default)
    if not _counts_repeats(lab.data):
        return [spec for spec in specs if not spec.method.needs_repeats]
    if choice is LINEUP and not _has_buy_again(specs) and _is_on(WITH_BUY_AGAIN):
        return [*specs, MODELS["buy_again"].spec(implicit)]
    return specs


def models(lab: Lab, choice: Choice, default: list[ModelSpec]) -> list[ModelSpec]:
    """Return the models to test: those in the dashboard setting `choice`, or else `default`.

    The sidebar's model comes last, unless it is listed already or the visitor has left it out.
    """
    specs = _listed_models(lab, choice, default)
    is_listed = any(spec.settings == lab.model.settings for spec in specs)
    if not is_listed and _is_on(WITH_OWN):
        return [*specs, lab.model]
    return specs


def show_model_controls(lab: Lab, choice: Choice, default: list[ModelSpec]) -> None:
    """Show the controls that add, remove and adjust the models that `choice` lists."""
    specs = _listed_models(lab, choice, default)
    texts = [spec.text for spec in specs]
    counts_repeats = _counts_repeats(lab.data)

    def keep(new_texts: list[str]) -> None:
        new_specs = _parse_models(new_texts, lab.data.implicit)
        choice.set(" ".join(spec.text for spec in new_specs))
        if choice is LINEUP:
            remember_if_buy_again_is_left_out(new_specs, counts_repeats)

    suitable_names = forms.suitable(MODELS, lab.data, counts_repeats)
    options = list(dict.fromkeys([*texts, *suitable_names]))
    st.multiselect(
        choice.label,
        options,
        texts,
        accept_new_options=True,
        select_all=False,
        help=choice.help,
        **widgets.bound(choice.name, texts, keep),
    )
    widgets.toggle(WITH_OWN)
    _show_settings_of_one_model(lab.data, specs, keep)


def _show_settings_of_one_model(
    data: Dataset, specs: Sequence[ModelSpec], keep: Callable[[list[str]], None]
) -> None:
    """Show a drop-down of the models that have settings, and the settings of the selected one.

    After a change, `keep` gets the SPECs of the whole line-up.
    """
    tab = workspace()
    captions = {index: spec.text for index, spec in enumerate(specs) if spec.settings.params()}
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


def list_files() -> dict[str, str]:
    """Return {name of a line-up entry: name of its uploaded file of recommendations}."""

    def parse(text: str) -> dict[str, str]:
        try:
            return {str(name): str(file_name) for name, file_name in json.loads(text).items()}
        except (ValueError, AttributeError, RecursionError):
            raise InputError("They cannot be understood.") from None

    return OUTSIDE_LISTS.parsed(parse)


def set_list_files(file_names: dict[str, str]) -> None:
    """Set which uploaded files of recommendations are compared, and drop all other such files.

    `file_names` maps the name of an entry in the line-up to the name of its uploaded file.
    """
    tab = workspace()
    tab.list_files = {
        file_name: file
        for file_name, file in tab.list_files.items()
        if file_name in file_names.values()
    }
    OUTSIDE_LISTS.set(json.dumps(file_names) if file_names else None)


def _add_list_files(files: list[File]) -> None:
    """Store uploaded files of recommendations, and add the new ones to the compared models.

    Each new entry is named after its file, without the extension unless that name is taken.
    """
    file_names = list_files()
    for file in files:
        if file.name not in file_names.values():
            stem = PurePath(file.name).stem
            is_taken = stem.lower() in MODELS or stem in file_names
            name = file.name if is_taken else stem
            file_names[name] = file.name
        workspace().list_files[file.name] = file
    set_list_files(file_names)


def show_list_controls() -> None:
    """Show the uploader for other systems' recommendations, and a button to remove each file."""
    widgets.take_files(
        OUTSIDE_LISTS.label, OUTSIDE_LISTS.name, _add_list_files, OUTSIDE_LISTS.help, several=True
    )
    file_names = list_files()
    for name in file_names:
        remaining = dict(file_names)
        del remaining[name]
        st.button(
            for_markdown(f"Remove {name}"),
            icon=":material/close:",
            on_click=set_list_files,
            args=(remaining,),
        )


def uploaded_lists() -> list[ModelSpec]:
    """Return the uploaded recommendations of other systems, as models that can be tested.

    A file that is missing or cannot be read gets a message on the page, and is skipped.
    """
    specs: list[ModelSpec] = []
    files = workspace().list_files
    for name, file_name in list_files().items():
        if file_name not in files:
            notices.info(
                f"This view needs an upload: the lists {file_name}. Add them under Models."
            )
            continue
        try:
            specs += jobs.result(f"lists {name}", outside_lists, name, files[file_name])
        except InputError as error:
            notices.error(error)
    return specs
