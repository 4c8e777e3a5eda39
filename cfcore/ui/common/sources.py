"""Loading the data that a visitor has chosen: a named data set, a served file or an upload.

A name from the browser only ever selects among what the server offers. It is never used as a path.
"""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Concatenate, ParamSpec
from weakref import WeakValueDictionary

import streamlit as st

from cfcore.data.catalog import DATA_SETS, load_built_in
from cfcore.data.downloads import DOWNLOADS, is_downloaded
from cfcore.data.filters import Filters
from cfcore.data.reading import File, Reading, ReadOptions, read
from cfcore.data.recipe import Loaded, Recipe
from cfcore.errors import InputError, detached
from cfcore.runtime.cache import cached, size_of
from cfcore.runtime.memory import reserved
from cfcore.runtime.paths import SERVED_VARIABLE, paths_in
from cfcore.text import for_markdown
from cfcore.ui.framework import jobs, notices, state, uploads
from cfcore.ui.framework.choices import DATA, DIGEST, READ
from cfcore.ui.framework.tabs import workspace
from cfcore.ui.framework.uploads import SET_ASIDE, UPLOAD, Attempt, Link, UploadState

P = ParamSpec("P")

# Reading an upload reserves this many times its size. The reader checks its memory step by step,
# and the reservation keeps several uploads from counting on the same.
_MEMORY_PER_UPLOADED_BYTE = 4
# The readings of served files that some tab still holds.
_READINGS_IN_USE: WeakValueDictionary[Hashable, Reading] = WeakValueDictionary()


def files() -> UploadState:
    """Return the state of this tab's rating files."""
    return workspace().files


def step(
    transition: Callable[Concatenate[UploadState, P], UploadState],
    *args: P.args,
    **kwargs: P.kwargs,
) -> None:
    """Replace this tab's upload state with `transition(state, ...)`, a function of `uploads`."""
    workspace().files = transition(files(), *args, **kwargs)


def served() -> dict[str, Path]:
    """Return {name in the picker: path} for the files that `cfcore serve --data` offers."""
    paths: dict[str, Path] = {}
    for path in paths_in(SERVED_VARIABLE):
        name = f"file:{path.name}"
        if name in paths:
            name = f"{name} ({len(paths) + 1})"
        paths[name] = path
    return paths


def offers() -> dict[str, str]:
    """Return {stored name: shown label} for each entry in the picker of data sets."""
    captions = {name: method.title for name, method in DATA_SETS.items()}
    for name in served():
        captions[name] = f"{name.removeprefix('file:')} (on the server)"
    if upload := files().loaded_attempt(UPLOAD):
        captions[UPLOAD] = f"{', '.join(upload.recipe.sources)} (uploaded)"
    elif DATA.text == UPLOAD:
        captions[UPLOAD] = "An upload"
    return captions


def chosen() -> str:
    """Return the name of the chosen data: a data set's SPEC, a served file's name, or `UPLOAD`."""

    def parse(text: str) -> str:
        is_file = text == UPLOAD or text in served()
        return text if is_file else DATA_SETS.parse(text).text

    return DATA.parsed(parse)


def choose(name: str) -> None:
    """Switch to the data with this name, and reset the choices made for the earlier data."""
    state.leave_data_set()
    DATA.set(name)
    _bring_back_upload()


def _bring_back_upload() -> None:
    """Stop waiting for other files, and go on with the upload that was loaded before, if any."""
    step(uploads.brought_back)
    discard()


def expect(name: str, recipe: Recipe) -> bool:
    """Switch to the data of an opened experiment, and return whether its files are here already."""
    choose(name)
    is_here = True
    if name == UPLOAD:
        paths = (*recipe.sources, recipe.items, recipe.users_file)
        wanted_names = {Path(path).name for path in paths if path}
        upload = files().loaded_attempt(UPLOAD)
        is_here = upload is not None and set(upload.recipe.sources) == wanted_names
    if not is_here:
        # The experiment's choices are for the upload to come, and may not suit the present one.
        step(uploads.set_aside)
    _link_options(recipe.options)
    return is_here


def upload(new_files: list[File]) -> None:
    """Queue the visitor's uploaded files, to be read when the page is next drawn."""
    step(uploads.uploaded, tuple(new_files), _link())


def discard() -> None:
    """Give up the files that are waiting to be read, and go on with the loaded data."""
    step(uploads.discarded)
    _link_loaded_options()


def _link() -> Link:
    """Return the data's name, reading options and digest, as the page's URL gives them."""

    def parse_options(text: str) -> ReadOptions:
        try:
            return ReadOptions(**json.loads(text))
        except (ValueError, TypeError, RecursionError):
            raise InputError("The reading options cannot be understood.") from None

    return Link(chosen(), READ.parsed(parse_options, ReadOptions), DIGEST.text)


def _link_options(options: ReadOptions) -> None:
    """Put those reading options into the page's URL that differ from the defaults."""
    defaults = asdict(ReadOptions())
    given = {name: value for name, value in asdict(options).items() if value != defaults[name]}
    READ.set(json.dumps(given) if given else None)


def _link_loaded_options() -> None:
    """Put the options that the chosen files were read with into the page's URL."""
    attempt = files().loaded_attempt(DATA.text)
    _link_options(attempt.options if attempt else ReadOptions())


def link_digest() -> None:
    """Put the chosen files' digest into the page's URL, and warn if it had that of other data."""
    loaded = files().loaded.get(chosen())
    if loaded is None:
        return
    digest = uploads.digest_of(loaded.reading)
    if DIGEST.text and DIGEST.text != digest:
        notices.post(
            "This is not the data that the link was made with, so the view may differ. "
            "Check the filters and the other choices that came with the link."
        )
    DIGEST.set(digest)


def read_pending() -> None:
    """Read what is waiting to be read, until it is loaded, raises a question or is cancelled."""
    link = _link()
    _follow_link(link)
    attempt = files().to_read
    if attempt is None:
        return
    shown_before = files().loaded_attempt(link.name)
    try:
        outcome: Reading | InputError | None = _reading_or_error(attempt)
    except jobs.HaltedError:
        outcome = None
    if files().trying is not attempt:  # Another run has moved on meanwhile.
        st.rerun()
    if outcome is None:
        # A job ends with its session, but the files would be read again after a reload.
        step(uploads.cancelled)
        jobs.forget("reading")
        st.rerun()
    step(uploads.settled, outcome, link.name)
    if files().trying is None:
        _switch_to_loaded(attempt, link, shown_before)
    elif files().to_read:
        st.rerun()  # One run of the page can show a job's Cancel button only once.


def _follow_link(link: Link) -> None:
    """Queue the files that the URL asks for to be read, unless they are loaded and unchanged."""
    served_attempt = None
    if path := served().get(link.name):
        stamp = _stamp([path])
        step(uploads.refreshed, link.name, stamp)
        served_attempt = Attempt(link.name, (path,), link.options, stamp=stamp)
    step(uploads.linked, link, served_attempt)


def _stamp(paths: Iterable[Path]) -> Hashable:
    """Return a value that changes with any of these files, or any file in these folders."""
    stamps = []
    for path in paths:
        for file in (path, *sorted(path.rglob("*"))):
            if file.is_file():
                status = file.stat()
                stamps.append((file, status.st_mtime_ns, status.st_size))
    return tuple(stamps)


def _reading_or_error(attempt: Attempt) -> Reading | InputError:
    """Wait for the files of `attempt` to be read, and return what was read or the error.

    Raises:
        HaltedError: If the visitor has cancelled the reading.
    """
    try:
        return jobs.result("reading", _read, attempt)
    except InputError as error:
        return detached(error)


def _read(attempt: Attempt) -> Reading:
    """Read an attempt's files. Served ones are read once for all tabs, and uploads for this one."""
    if not attempt.uploads:
        paths = tuple(file for file in attempt.files if isinstance(file, Path))
        return _read_served(paths, attempt.options, _stamp(paths))
    needed_bytes = _MEMORY_PER_UPLOADED_BYTE * size_of(attempt.uploads)
    with reserved(needed_bytes, "Reading this upload", "Use a part of it."):
        return read(attempt.files, attempt.options)


@cached
def _read_served(paths: tuple[Path, ...], options: ReadOptions, stamp: Hashable) -> Reading:
    """Read served files, unless a tab still holds a reading that the cache has dropped."""
    reading = _READINGS_IN_USE.get((paths, options, stamp))
    if reading is None:
        reading = read(paths, options)
        _READINGS_IN_USE[paths, options, stamp] = reading
    return reading


def _switch_to_loaded(attempt: Attempt, link: Link, shown_before: Attempt | None) -> None:
    """Make the pages show the data that `attempt` has just loaded.

    The other choices stay if the link was waiting for this data, or if it comes from the files that
    were shown before. For any other data they are reset.
    """
    is_awaited = attempt.name == link.name and shown_before is None
    is_read_again = shown_before is not None and shown_before.shares_a_file_with(attempt)
    if shown_before is not None and is_read_again:
        is_asked_by_link = attempt.options == link.options and attempt.files == shown_before.files
        if not is_asked_by_link:
            DIGEST.set(None)  # The visitor has changed the data, so no warning is due.
    elif not is_awaited:
        choose(attempt.name)
    _link_loaded_options()


def current() -> tuple[Loaded, Attempt | None]:
    """Return the chosen data, unfiltered, and its files and options (None for a named set).

    Raises:
        HaltedError: If the visitor must first upload the data, answer a question or accept terms.
    """
    name = chosen()
    if name in files().loaded:
        attempt, reading = files().loaded[name]
        return Loaded(reading.data, Filters(), reading, attempt.recipe), attempt
    if name == UPLOAD and not files().trying:
        notices.info(
            "This view needs an upload. "
            "Upload the ratings in the sidebar to restore it, or pick another data set."
        )
        if earlier := files().loaded_attempt(SET_ASIDE):
            label = for_markdown(f"Use {', '.join(earlier.recipe.sources)} instead")
            st.button(label, on_click=_bring_back_upload)
    if name == UPLOAD or name in served():
        raise jobs.HaltedError
    return _load_named(name), None


def _load_named(name: str) -> Loaded:
    """Load a bundled, generated or downloadable data set. A download first asks for consent."""
    spec = DATA_SETS.parse(name)
    if name in DOWNLOADS and workspace().accepted_download != name and not is_downloaded(name):
        _offer_download(name)
        raise jobs.HaltedError
    try:
        data = jobs.result("data", load_built_in, spec)
    except InputError:
        st.button("Try again", on_click=jobs.forget, args=("data",))
        raise
    return Loaded(data, Filters(), recipe=Recipe((spec.text,)))


def _offer_download(name: str) -> None:
    """Show the terms of a data set that is not on this computer, and a button that accepts them."""
    offer = DOWNLOADS[name]

    def accept() -> None:
        workspace().accepted_download = name

    st.header(offer.title, anchor=False)
    st.markdown(
        f"Its {offer.ratings:,} ratings are not on this computer yet. "
        "GroupLens offers them on these terms:"
    )
    notices.info(offer.terms)
    st.button("Download from GroupLens", type="primary", on_click=accept)


def served_identity(loaded: Loaded, attempt: Attempt | None) -> str | None:
    """Return a name for a served file's items that outlasts changes to the file, or else None.

    It differs for another path or another column of items, and reveals neither.
    """
    path = served().get(attempt.name) if attempt else None
    if path is None or loaded.reading is None:
        return None
    options = loaded.reading.preview.options
    item_column = options.user if options.swap else options.item
    identity = (str(path.absolute()), options.layout, options.swap, item_column)
    return hashlib.sha256(ascii(identity).encode()).hexdigest()
