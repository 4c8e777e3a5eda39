"""The steps that a tab's files go through. Each is a function from one `UploadState` to the next, and none needs a page.

    uploaded, changed, linked → `trying` → read → `settled` → loaded, or a `question`, or the next attempt

What is loaded stays until something else has been read, so a bad file costs nothing.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from cfcore.data.reading import File, Reading, ReadOptions
from cfcore.data.reading.types import ROLES, NoUsersError
from cfcore.data.recipe import Recipe
from cfcore.errors import InputError

UPLOAD = "upload"
_OF_THE_FORM = *ROLES, "keep", "drop"
# For each option, the answers that a change of it makes meaningless.
_DEPENDING_ON: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(["header", "separator", "sheet", "layout", "encoding"], _OF_THE_FORM),
    "rating": ("values", "zeros", "not_rated", "scale"),
}


class Link(NamedTuple):
    """What the address says: the data's name in the picker, how to read it, and the start of its digest."""

    name: str
    options: ReadOptions
    digest: str


@dataclass(frozen=True, eq=False)
class Attempt:
    """UploadState, and how to read them. Options from a link hold only if they give the data that it `expects`."""

    name: str
    files: tuple[File | Path, ...]
    options: ReadOptions = field(default_factory=ReadOptions)
    expects: str = ""

    @property
    def uploads(self) -> list[File]:
        """Return the files that came from the visitor."""
        return [file for file in self.files if isinstance(file, File)]

    @property
    def recipe(self) -> Recipe:
        """With bare file names: no path of the server leaves it."""
        return Recipe(tuple(file.name for file in self.files), options=self.options)


@dataclass(frozen=True)
class UploadState:
    """A tab's files.

    loaded        what has been read, by name in the picker
    trying        what is to be read next
    question      why `trying` could not be read
    is_cancelled  whether the visitor stopped the reading of `trying`
    """

    loaded: Mapping[str, tuple[Attempt, Reading]] = field(default_factory=dict)
    trying: Attempt | None = None
    question: InputError | None = None
    is_cancelled: bool = False

    @property
    def to_read(self) -> Attempt | None:
        """Return the attempt that can be read now, without waiting for the visitor."""
        return None if self.question or self.is_cancelled else self.trying


def digest_of(reading: Reading) -> str:
    return reading.data.digest[:12]


def uploaded(files: UploadState, new: tuple[File, ...], link: Link) -> UploadState:
    """A link that waits for its upload says how to read it."""
    is_awaited = link.name == UPLOAD and UPLOAD not in files.loaded
    return UploadState(
        files.loaded,
        Attempt(UPLOAD, new, link.options, link.digest) if is_awaited else Attempt(UPLOAD, new),
    )


def changed(files: UploadState, /, attempt: Attempt, **options: Any) -> UploadState:
    stale: dict[str, Any] = {
        later: None for name in options for later in _DEPENDING_ON.get(name, ())
    }
    return UploadState(
        files.loaded,
        replace(attempt, options=replace(attempt.options, **stale | options), expects=""),
    )


def with_files(files: UploadState, attempt: Attempt, kept: tuple[File | Path, ...]) -> UploadState:
    """Files of details are added and removed, and the options stay."""
    return UploadState(files.loaded, replace(attempt, files=kept, expects=""))


def cancelled(files: UploadState) -> UploadState:
    """Stop reading. The attempt stays, so that the visitor can start it again."""
    return replace(files, is_cancelled=True)


def resumed(files: UploadState) -> UploadState:
    """Start a cancelled attempt again."""
    return replace(files, is_cancelled=False)


def discarded(files: UploadState) -> UploadState:
    """Give up the attempt, and keep what is loaded."""
    return UploadState(files.loaded)


def own_only(files: UploadState) -> UploadState:
    """Forget what was read from the server's files alone."""
    loaded = {name: pair for name, pair in files.loaded.items() if pair[0].uploads}
    return replace(files, loaded=loaded)


def without(files: UploadState, name: str) -> UploadState:
    """A served file has changed, so what came of reading it no longer holds."""
    loaded = {other: pair for other, pair in files.loaded.items() if other != name}
    return (
        UploadState(loaded)
        if files.trying and files.trying.name == name
        else replace(files, loaded=loaded)
    )


def linked(files: UploadState, link: Link, served: Mapping[str, Path]) -> UploadState:
    """The address may ask for a served file, or for other options: after the Back button, or an opened experiment."""
    if files.trying:
        return files
    if link.name not in files.loaded:
        path = served.get(link.name)
        return (
            UploadState(files.loaded, Attempt(link.name, (path,), link.options)) if path else files
        )
    attempt, _ = files.loaded[link.name]
    if attempt.options == link.options:
        return files
    expects = link.digest if link.name == UPLOAD else ""  # A served file is known by its name.
    return UploadState(files.loaded, replace(attempt, options=link.options, expects=expects))


def settled(files: UploadState, outcome: Reading | InputError, shown: str) -> UploadState:
    """After `trying` was read. `shown` names the data that the pages show."""
    attempt = files.trying
    assert attempt is not None
    held, _ = files.loaded.get(shown, (None, None))
    if attempt.expects and (
        isinstance(outcome, InputError) or digest_of(outcome) != attempt.expects
    ):
        # The options were chosen for another file.
        if held and held.files == attempt.files:
            return UploadState(files.loaded)
        if attempt.options != ReadOptions():
            return UploadState(files.loaded, Attempt(attempt.name, attempt.files))
    if isinstance(outcome, Reading):
        upload = {name: pair for name, pair in files.loaded.items() if name == UPLOAD}
        return UploadState(upload | {attempt.name: (attempt, outcome)})
    if (
        isinstance(outcome, NoUsersError)
        and outcome.option
        and held
        and not set(held.files) & set(attempt.files)
    ):
        return with_files(
            files, held, (*held.files, *attempt.files)
        )  # A catalogue describes the data on show.
    return replace(files, question=outcome)
