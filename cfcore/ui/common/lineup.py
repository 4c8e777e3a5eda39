"""Who takes part in a test: models, and lists that were made elsewhere."""

import json
from collections.abc import Sequence
from functools import partial
from pathlib import PurePath

import streamlit as st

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

_MOST_MODELS = 30


def _parsed(texts: Sequence[str], implicit: bool) -> list[ModelSpec]:
    if len(texts) > _MOST_MODELS:
        raise InputError(f"A line-up takes at most {_MOST_MODELS} models.")
    return list(dict.fromkeys(MODELS.parse(text, implicit) for text in texts))


def suggested(lab: Lab) -> list[ModelSpec]:
    return opening_lineup(
        lab.data, setup.is_in_time(lab.data), setup.rules(lab.data).repeats == "include"
    )


def use(specs: Sequence[ModelSpec] | None, with_own: bool = False) -> None:
    """None goes back to the suggested line-up."""
    LINEUP.set(None if specs is None else " ".join(spec.text for spec in specs))
    WITH_OWN.set(None if with_own else "no")
    WITH_BUY_AGAIN.set(None)


def note_if_buy_again_is_left_out(specs: Sequence[ModelSpec], repeats: bool) -> None:
    """Keep Buy again out of a line-up that was chosen without it while repeats counted."""
    is_left_out = repeats and not any(spec.method.needs_repeats for spec in specs)
    WITH_BUY_AGAIN.set("no" if is_left_out else None)


def presets(lab: Lab) -> None:
    with st.container(horizontal=True, gap="xsmall"):
        st.button("Suggested", on_click=use, args=(None, True))
        st.button("The paper's line-up", on_click=use, args=(paper_lineup(lab.data.implicit),))
        st.button("kNN under every similarity", on_click=use, args=(every_similarity(lab.model),))


def _listed(lab: Lab, choice: Choice, default: list[ModelSpec]) -> list[ModelSpec]:
    """Return the models that a choice lists. Buy again joins Evaluate's while repeats count, and only then."""
    specs = choice.parsed(
        lambda text: _parsed(split_specs(text), lab.data.implicit), lambda: default
    )
    if setup.rules(lab.data).repeats != "include":
        return [spec for spec in specs if not spec.method.needs_repeats]
    has_buy_again = any(spec.method.needs_repeats for spec in specs)
    if choice is LINEUP and not has_buy_again and WITH_BUY_AGAIN.among(["no", "yes"]) == "yes":
        return [*specs, MODELS["buy_again"].spec(lab.data.implicit)]
    return specs


def models(lab: Lab, choice: Choice, default: list[ModelSpec]) -> list[ModelSpec]:
    """Those of the line-up, and the sidebar's."""
    specs = _listed(lab, choice, default)
    is_new = all(spec.settings != lab.model.settings for spec in specs)
    return [*specs, lab.model] if is_new and WITH_OWN.among(["no", "yes"]) == "yes" else specs


def model_controls(lab: Lab, choice: Choice, default: list[ModelSpec]) -> None:
    specs, implicit, held = (
        _listed(lab, choice, default),
        lab.data.implicit,
        workspace(),
    )
    texts = [spec.text for spec in specs]
    repeats = setup.rules(lab.data).repeats == "include"

    def keep(picked: list[str]) -> None:
        kept = _parsed(picked, implicit)
        choice.set(" ".join(spec.text for spec in kept))
        if choice is LINEUP:
            note_if_buy_again_is_left_out(kept, repeats)

    offered = list(dict.fromkeys([*texts, *forms.suitable(MODELS, lab.data, repeats)]))
    binding = widgets.bound(choice.name, texts, keep)
    st.multiselect(
        choice.label,
        offered,
        texts,
        accept_new_options=True,
        select_all=False,
        help=choice.help,
        **binding,
    )
    widgets.toggle(WITH_OWN)
    adjustable = {at: spec.text for at, spec in enumerate(specs) if spec.settings.params()}
    at, help = (
        held.adjusted_model if held.adjusted_model in adjustable else None,
        "Only that model is computed again.",
    )
    widgets.dropdown(
        "Change the settings of",
        "adjusted",
        adjustable,
        at,
        partial(setattr, held, "adjusted_model"),
        help=help,
    )
    if at is not None:
        forms.spec_form(
            specs[at],
            "adjusted",
            lab.data,
            lambda text: keep([*texts[:at], text, *texts[at + 1 :]]),
        )


def list_files() -> dict[str, str]:
    """The file name of each set of lists, by its name as a contestant."""

    def parse(text: str) -> dict[str, str]:
        try:
            return {str(name): str(file) for name, file in json.loads(text).items()}
        except (ValueError, AttributeError, RecursionError):
            raise InputError("They cannot be understood.") from None

    return OUTSIDE_LISTS.parsed(parse)


def set_list_files(files: dict[str, str]) -> None:
    held = workspace()
    held.list_files = {
        name: file for name, file in held.list_files.items() if name in files.values()
    }
    OUTSIDE_LISTS.set(json.dumps(files) if files else None)


def _take_lists(files: list[File]) -> None:
    named = list_files()
    for file in files:
        stem = PurePath(file.name).stem
        if file.name not in named.values():
            named[file.name if stem.lower() in MODELS or stem in named else stem] = file.name
        workspace().list_files[file.name] = file
    set_list_files(named)


def list_controls() -> None:
    widgets.take_files(
        OUTSIDE_LISTS.label, OUTSIDE_LISTS.name, _take_lists, OUTSIDE_LISTS.help, several=True
    )
    for name in list_files():
        rest = {other: file for other, file in list_files().items() if other != name}
        st.button(
            for_markdown(f"Remove {name}"),
            icon=":material/close:",
            on_click=set_list_files,
            args=(rest,),
        )


def uploaded_lists() -> list[ModelSpec]:
    """Those that are missing or cannot be read are a message, and the rest go on."""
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
