"""Which data a visitor works on. A name in the browser only ever selects among what the server offers."""

import hashlib
import json
from collections.abc import Callable, Hashable, Iterable
from dataclasses import asdict, dataclass, field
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
from cfcore.ui.framework import jobs, notices, state, uploads
from cfcore.ui.framework.choices import DATA, DIGEST, READ
from cfcore.ui.framework.uploads import UPLOAD, Attempt, Link, UploadState
from cfcore.ui.framework.workspace import Kept

P = ParamSpec("P")

_IN_USE: WeakValueDictionary[Hashable, Reading] = WeakValueDictionary()


@dataclass
class TabFiles(Kept):
    files: UploadState = field(default_factory=UploadState)
    downloading: str = ""
    stamps: dict[str, Hashable] = field(
        default_factory=dict
    )  # Of the served files, when they were read.

    @property
    def nbytes(self) -> int:
        """Return the size of the uploads and of what was read from them."""
        own = uploads.own_only(self.files)
        attempts = [attempt for attempt, _ in own.loaded.values()]
        if own.trying:
            attempts.append(own.trying)
        uploaded = {file for attempt in attempts for file in attempt.uploads}
        return size_of(uploaded) + sum(reading.data.nbytes for _, reading in own.loaded.values())

    def shed(self) -> None:
        """Let go of the served files, which can be read again."""
        self.files = uploads.own_only(self.files)


def files() -> UploadState:
    return state.own(TabFiles).files


def step(
    transition: Callable[Concatenate[UploadState, P], UploadState],
    *args: P.args,
    **kwargs: P.kwargs,
) -> None:
    """Move this tab's files on by one of the functions in `uploads`."""
    state.own(TabFiles).files = transition(files(), *args, **kwargs)


def served() -> dict[str, Path]:
    """What `cfcore serve --data` offers, by picker name."""
    offers: dict[str, Path] = {}
    for path in paths_in(SERVED_VARIABLE):
        name = f"file:{path.name}"
        offers[f"{name} ({len(offers) + 1})" if name in offers else name] = path
    return offers


def offers() -> dict[str, str]:
    """Picker names with their captions."""
    captions = {name: method.title for name, method in DATA_SETS.items()}
    captions |= {name: f"{name.removeprefix('file:')} (on the server)" for name in served()}
    if upload := files().loaded.get(UPLOAD):
        captions[UPLOAD] = f"{', '.join(upload[0].recipe.sources)} (uploaded)"
    elif DATA.text == UPLOAD:
        captions[UPLOAD] = "An upload"
    return captions


def chosen() -> str:
    """A named data set's SPEC, a served file's name, or UPLOAD."""
    return DATA.parsed(
        lambda text: text if text == UPLOAD or text in served() else DATA_SETS.parse(text).text
    )


def choose(name: str) -> None:
    state.leave_data_set()
    DATA.set(name)
    discard()


def expect(name: str, recipe: Recipe) -> bool:
    """Turn to the data of an opened experiment. Says whether its files are here."""
    held, _ = files().loaded.get(name, (None, None))
    wanted = {
        Path(each).name for each in (*recipe.sources, recipe.items, recipe.users_file) if each
    }
    is_here = name != UPLOAD or (held is not None and set(held.recipe.sources) == wanted)
    if (
        not is_here and recipe.options != ReadOptions()
    ):  # They are for the upload to come, and not for this one.
        step(lambda _: UploadState())
    choose(name)
    _link_options(recipe.options)
    return is_here


def upload(new: list[File]) -> None:
    step(uploads.uploaded, tuple(new), _link())


def discard() -> None:
    """Give up the attempt that is under way."""
    step(uploads.discarded)
    _link_options()


def _link() -> Link:
    def parse(text: str) -> ReadOptions:
        try:
            return ReadOptions(**json.loads(text))
        except (ValueError, TypeError, RecursionError):
            raise InputError("The reading options cannot be understood.") from None

    return Link(chosen(), READ.parsed(parse, ReadOptions), DIGEST.text)


def _link_options(options: ReadOptions | None = None) -> None:
    """Put reading options into the link: by default, those that the chosen files were read with."""
    known = files().loaded.get(DATA.text)
    options = options or (known[0].options if known else ReadOptions())
    given = {
        name: value
        for name, value in asdict(options).items()
        if value != getattr(ReadOptions(), name)
    }
    READ.set(json.dumps(given) if given else None)


def read_pending() -> None:
    """Read what is waiting to be read, until it is loaded, raises a question or is cancelled."""
    link = _link()
    _forget_if_changed(link.name)
    step(uploads.linked, link, served())
    attempt = files().to_read
    if attempt is None:
        return
    before = files().loaded.get(link.name)
    try:
        outcome = _outcome(attempt)
    except jobs.HaltedError:
        # A job ends with its session, but the files would be read again after a reload.
        step(uploads.cancelled)
        jobs.forget("reading")
        st.rerun()
    step(uploads.settled, outcome, link.name)
    if files().trying is None:
        _show(attempt, link, before[0] if before else None)
    elif files().to_read:
        st.rerun()  # One run can show a slot's Cancel button only once.


def _stamp(paths: Iterable[Path]) -> Hashable:
    """Changes whenever one of the files does, or a file in one of the folders."""
    found = (file for path in paths for file in (path, *sorted(path.rglob("*"))) if file.is_file())
    return tuple((file, file.stat().st_mtime_ns, file.stat().st_size) for file in found)


def _forget_if_changed(name: str) -> None:
    held = state.own(TabFiles)
    if name in served() and held.stamps.get(name) != (stamp := _stamp([served()[name]])):
        held.stamps[name] = stamp
        step(uploads.without, name)


def _outcome(attempt: Attempt) -> Reading | InputError:
    """Wait for an attempt to be read. Raises `HaltedError` if the visitor has cancelled it."""
    try:
        return jobs.result("reading", _read, attempt)
    except InputError as error:
        return detached(error)


def _read(attempt: Attempt) -> Reading:
    """What the server offers is read once for all tabs. An upload is this tab's alone."""
    if not attempt.uploads:
        paths = tuple(file for file in attempt.files if isinstance(file, Path))
        return _read_served(paths, attempt.options, _stamp(paths))
    # Reading checks its memory step by step. This keeps several uploads from counting on the same.
    with reserved(4 * size_of(attempt.uploads), "Reading this upload", "Use a part of it."):
        return read(attempt.files, attempt.options)


@cached
def _read_served(paths: tuple[Path, ...], options: ReadOptions, stamp: Hashable) -> Reading:
    """Read served files, unless a tab still holds a reading that the cache has dropped."""
    reading = _IN_USE.get((paths, options, stamp))
    if reading is None:
        reading = read(paths, options)
        _IN_USE[paths, options, stamp] = reading
    return reading


def _show(attempt: Attempt, link: Link, before: Attempt | None) -> None:
    """Turn to what was just read. The view stays if it was made for these files."""
    is_awaited = attempt.name == link.name and before is None
    if is_awaited and link.digest not in ("", uploads.digest_of(files().loaded[link.name][1])):
        notices.post("This is not the data that the link was made with, so the view may differ.")
    if not is_awaited and not (before and set(before.files) & set(attempt.files)):
        choose(attempt.name)
    _link_options()


def current() -> tuple[Loaded, Attempt | None]:
    """The chosen data, unfiltered. Raises `HaltedError` where the visitor must act first."""
    name = chosen()
    if name in files().loaded:
        attempt, reading = files().loaded[name]
        DIGEST.set(uploads.digest_of(reading))
        return Loaded(reading.data, Filters(), reading, attempt.recipe), attempt
    if name == UPLOAD and not files().trying:
        notices.info(
            "This view needs an upload. Upload the ratings in the sidebar to restore it, or pick another data set."
        )
    if name == UPLOAD or name in served():
        raise jobs.HaltedError
    spec = DATA_SETS.parse(name)
    if name in DOWNLOADS and state.own(TabFiles).downloading != name and not is_downloaded(name):
        _offer_download(name)
        raise jobs.HaltedError
    try:
        data = jobs.result("data", load_built_in, spec)
    except InputError:
        st.button("Try again", on_click=jobs.forget, args=("data",))
        raise
    return Loaded(data, Filters(), recipe=Recipe((spec.text,))), None


def served_identity(loaded: Loaded, attempt: Attempt | None) -> str | None:
    """Return a name for a served file's items that outlasts changes to the file, or else None.

    It differs for another path or another column of items, and reveals neither.
    """
    path = served().get(attempt.name) if attempt else None
    if path is None or loaded.reading is None:
        return None
    used = loaded.reading.preview.options
    meaning = str(path.absolute()), used.layout, used.swap, used.user if used.swap else used.item
    return hashlib.sha256(ascii(meaning).encode()).hexdigest()


def _offer_download(name: str) -> None:
    offer = DOWNLOADS[name]
    st.header(offer.title, anchor=False)
    st.markdown(
        f"Its {offer.ratings:,} ratings are not on this computer yet. GroupLens offers them on these terms:"
    )
    notices.info(offer.terms)
    st.button(
        "Download from GroupLens",
        type="primary",
        on_click=setattr,
        args=(state.own(TabFiles), "downloading", name),
    )
