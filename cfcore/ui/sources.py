"""Which data a visitor works on. A name in the browser only ever selects among what the server offers."""

import json
import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import streamlit as st

from cfcore.data.catalog import DATA_SETS, load_built_in
from cfcore.data.downloads import DOWNLOADS, is_downloaded
from cfcore.data.filters import Filters
from cfcore.data.reading import File, Reading, ReadOptions, read
from cfcore.data.recipe import Loaded, Recipe
from cfcore.errors import InputError
from cfcore.runtime.cache import cached
from cfcore.runtime.paths import SERVED_VARIABLE
from cfcore.ui import jobs, notices, state
from cfcore.ui.choices import DATA, DIGEST, READ

UPLOAD = "upload"
_DEPENDING_ON = dict.fromkeys(
    ["header", "separator", "sheet", "layout", "encoding"], ("user", "item", "rating", "time", "title")
) | {"rating": ("values", "zeros", "not_rated")}


@dataclass(frozen=True, eq=False)
class Attempt:
    """Files, and how to read them. `name` is their name in the picker."""

    name: str
    files: tuple[File, ...] | Path
    items: File | None = None
    options: ReadOptions = field(default_factory=ReadOptions)

    @property
    def recipe(self) -> Recipe:
        """With bare file names: no path of the server leaves it."""
        files = [self.files] if isinstance(self.files, Path) else self.files
        return Recipe(tuple(file.name for file in files), self.items.name if self.items else None, self.options)

    def read(self) -> Reading:
        if isinstance(self.files, Path) and not self.items:
            return _read_served(self.files, self.options)
        return read(self.files, self.options, self.items)


@cached
def _read_served(path: Path, options: ReadOptions) -> Reading:
    return read(path, options)


@dataclass
class Files:
    """A tab's files. `trying` replaces what was read only once it has been read itself, so a bad file costs nothing."""

    read: dict[str, tuple[Attempt, Reading]] = field(default_factory=dict)
    trying: Attempt | None = None
    downloading: str = ""


def served() -> dict[str, Path]:
    """What `cfcore serve --data` offers, by picker name."""
    offers: dict[str, Path] = {}
    for path in map(Path, filter(None, os.environ.get(SERVED_VARIABLE, "").split(os.pathsep))):
        name = f"file:{path.name}"
        offers[f"{name} ({len(offers) + 1})" if name in offers else name] = path
    return offers


def offers() -> dict[str, str]:
    """Picker names with their captions."""
    captions = {name: method.title for name, method in DATA_SETS.items()}
    captions |= {name: f"{name.removeprefix('file:')} (on the server)" for name in served()}
    if upload := state.own(Files).read.get(UPLOAD):
        captions[UPLOAD] = f"{', '.join(upload[0].recipe.sources)} (uploaded)"
    elif DATA.text == UPLOAD:
        captions[UPLOAD] = "An upload"
    return captions


def chosen() -> str:
    """A named data set's SPEC, a served file's name, or UPLOAD."""
    return DATA.parsed(lambda text: text if text == UPLOAD or text in served() else DATA_SETS.parse(text).text)


def choose(name: str) -> None:
    state.leave_data_set()
    DATA.set(name)
    state.own(Files).trying = None
    link_options()


def upload(files: list[File]) -> None:
    # A link that waits for its upload may say how to read it.
    options = _linked_options() if _awaits(UPLOAD) else ReadOptions()
    state.own(Files).trying = Attempt(UPLOAD, tuple(files), options=options)


def retry(attempt: Attempt, **changes: Any) -> None:
    """Read the files again. Earlier answers that a change makes meaningless are worked out anew."""
    stale: dict[str, Any] = {later: None for name in changes for later in _DEPENDING_ON.get(name, ())}
    state.own(Files).trying = replace(attempt, options=replace(attempt.options, **stale | changes))


def _awaits(name: str) -> bool:
    return DATA.text == name and name not in state.own(Files).read


def _linked_options() -> ReadOptions:
    def parse(text: str) -> ReadOptions:
        try:
            return ReadOptions(**json.loads(text))
        except (ValueError, TypeError, RecursionError):
            raise InputError("The reading options cannot be understood.") from None

    return READ.parsed(parse, ReadOptions)


def link_options(options: ReadOptions | None = None) -> None:
    """Put reading options into the link: by default, those that the chosen files were read with."""
    known = state.own(Files).read.get(DATA.text)
    options = options or (known[0].options if known else ReadOptions())
    given = {name: value for name, value in asdict(options).items() if value != getattr(ReadOptions(), name)}
    READ.set(json.dumps(given) if given else None)


def read_pending() -> None:
    """Read what is waiting to be read, and switch to it. An `InputError` leaves everything as it was."""
    files, name = state.own(Files), chosen()
    if files.trying is None and name in served() and _awaits(name):
        files.trying = Attempt(name, served()[name], options=_linked_options())
    if files.trying is None and name in files.read and (linked := _linked_options()) != files.read[name][0].options:
        files.trying = replace(files.read[name][0], options=linked)  # The Back button, or an opened experiment.
    if attempt := files.trying:
        reading = jobs.result("reading", attempt.read)
        is_reread = name == attempt.name and name in files.read and files.read[name][0].files is attempt.files
        if not is_reread and not _awaits(attempt.name):
            choose(attempt.name)
        elif not is_reread and DIGEST.text not in ("", reading.data.digest[:12]):
            notices.post("This is not the data that the link was made with, so the view may differ.")
        files.read = {name: pair for name, pair in files.read.items() if name == UPLOAD} | {
            attempt.name: (attempt, reading)
        }
        files.trying = None
        link_options()


def current() -> tuple[Loaded, Attempt | None]:
    """The chosen data, unfiltered. Raises `Halted` where the visitor must act first."""
    files, name = state.own(Files), chosen()
    if name in files.read:
        attempt, reading = files.read[name]
        DIGEST.set(reading.data.digest[:12])
        return Loaded(reading.data, Filters(), reading, attempt.recipe), attempt
    if name == UPLOAD:
        notices.info(
            "This view needs an upload. Upload the ratings in the sidebar to restore it, or pick another data set."
        )
    if name == UPLOAD or name in served():
        raise jobs.Halted
    spec = DATA_SETS.parse(name)
    if name in DOWNLOADS and files.downloading != name and not is_downloaded(name):
        _offer_download(name)
        raise jobs.Halted
    try:
        data = jobs.result("data", load_built_in, spec)
    except InputError:
        st.button("Try again", on_click=jobs.forget, args=("data",))
        raise
    return Loaded(data, Filters(), recipe=Recipe((spec.text,))), None


def _offer_download(name: str) -> None:
    offer = DOWNLOADS[name]
    st.header(offer.title, anchor=False)
    st.markdown(f"Its {offer.ratings:,} ratings are not on this computer yet. GroupLens offers them on these terms:")
    notices.info(offer.terms)
    st.button("Download from GroupLens", type="primary", on_click=setattr, args=(state.own(Files), "downloading", name))
