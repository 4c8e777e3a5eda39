"""Uploaded lists that were made elsewhere, which take part in a test like models."""

import json
from pathlib import PurePath

import streamlit as st

from cfcore.data.reading import File
from cfcore.errors import InputError
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.text import for_markdown
from cfcore.ui.framework import jobs, notices, widgets
from cfcore.ui.framework.choices import OUTSIDE_LISTS
from cfcore.ui.framework.tabs import workspace
from cfcore.workflows.setup import outside_lists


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
                f"This view needs an upload: the lists {file_name}. Add them under Line-up."
            )
            continue
        try:
            specs += jobs.result(f"lists {name}", outside_lists, name, files[file_name])
        except InputError as error:
            notices.error(error)
    return specs
