"""The steps that a tab's rating files go through, as functions from one `UploadState` to the next.

`uploaded`, `changed` and `linked` make an attempt to read some files. After the reading, `settled`
turns it into loaded data, a question for the visitor, or another attempt. What is loaded stays
until something else has been read, so a bad file costs nothing. No step needs a page.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from cfcore.data.reading import File, Reading, ReadOptions
from cfcore.data.reading.options import CONDITIONS, ROLES
from cfcore.data.reading.types import CatalogueError
from cfcore.data.recipe import Recipe
from cfcore.errors import InputError
from cfcore.runtime.cache import size_of

# The name of a tab's uploaded data, in the picker and in links.
UPLOAD = "upload"
# The name under which that data waits while an experiment asks for other files.
SET_ASIDE = "earlier upload"
# A link holds this many characters of the data's digest, which is plenty to tell files apart.
_DIGEST_LENGTH = 12
_OPTIONS_THAT_CHANGE_THE_COLUMNS = "header", "separator", "sheet", "layout"
_OPTIONS_THAT_NAME_COLUMNS = *ROLES, *CONDITIONS, "weights", "item_lists"
# For each reading option, the other options that a change of it makes meaningless.
_DEPENDENT_OPTIONS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(_OPTIONS_THAT_CHANGE_THE_COLUMNS, _OPTIONS_THAT_NAME_COLUMNS),
    "item": ("item_lists",),
    "rating": ("values", "zeros", "not_rated", "scale", "weights"),
    "weights": ("rating", "values", "zeros", "not_rated", "scale"),
}


class Link(NamedTuple):
    """What the address says of the data: its name, how to read it, and the start of its digest."""

    name: str
    options: ReadOptions
    digest: str


@dataclass(frozen=True, eq=False)
class Attempt:
    """Some files, and how to read them.

    Attributes:
        name: The data's name in the picker.
        files: The visitor's uploads, and the paths of files on the server.
        options: How to read them.
        expects: The digest that the data must have for options from a link to hold, or "".
        stamp: For a served file, a value that changes whenever the file does.
    """

    name: str
    files: tuple[File | Path, ...]
    options: ReadOptions = field(default_factory=ReadOptions)
    expects: str = ""
    stamp: Hashable = None

    @property
    def uploads(self) -> list[File]:
        """The files that came from the visitor."""
        return [file for file in self.files if isinstance(file, File)]

    @property
    def recipe(self) -> Recipe:
        """How to load this data again. It has bare file names, so it reveals no server path."""
        return Recipe(tuple(file.name for file in self.files), options=self.options)

    def shares_a_file_with(self, other: "Attempt") -> bool:
        """Return whether any file is in both attempts."""
        return not set(self.files).isdisjoint(other.files)


class LoadedFiles(NamedTuple):
    """An attempt that succeeded, and what it read."""

    attempt: Attempt
    reading: Reading


@dataclass(frozen=True)
class UploadState:
    """A tab's rating files, and how far their reading has come.

    Attributes:
        loaded: What has been read, by its name in the picker.
        trying: What is to be read next.
        question: Why `trying` could not be read.
        is_cancelled: Whether the visitor stopped the reading of `trying`.
    """

    loaded: Mapping[str, LoadedFiles] = field(default_factory=dict)
    trying: Attempt | None = None
    question: InputError | None = None
    is_cancelled: bool = False

    @property
    def to_read(self) -> Attempt | None:
        """The attempt that can be read now, without waiting for the visitor, or else None."""
        return None if self.question or self.is_cancelled else self.trying

    @property
    def nbytes(self) -> int:
        """The size of the uploaded files and of the data that is loaded."""
        attempts = [attempt for attempt, _ in self.loaded.values()]
        if self.trying:
            attempts.append(self.trying)
        uploaded_files = {file for attempt in attempts for file in attempt.uploads}
        data_bytes = sum(reading.data.nbytes for _, reading in self.loaded.values())
        return size_of(uploaded_files) + data_bytes

    def loaded_attempt(self, name: str) -> Attempt | None:
        """Return the attempt that loaded the data with this name, or None if it is not loaded."""
        return self.loaded[name].attempt if name in self.loaded else None


def digest_of(reading: Reading) -> str:
    """Return the start of the data's digest, as links hold it."""
    return reading.data.digest[:_DIGEST_LENGTH]


def uploaded(state: UploadState, files: tuple[File, ...], link: Link) -> UploadState:
    """Return a state that queues new uploads, with the URL's options if it awaited an upload."""
    is_awaited = link.name == UPLOAD and UPLOAD not in state.loaded
    if is_awaited:
        return UploadState(state.loaded, Attempt(UPLOAD, files, link.options, link.digest))
    return UploadState(state.loaded, Attempt(UPLOAD, files))


def changed(state: UploadState, /, attempt: Attempt, **options: Any) -> UploadState:
    """Return a state that queues the files of `attempt` to be read with other `options`.

    Reading options that depend on the changed ones are unset.
    """
    unset: dict[str, Any] = {}
    for name in options:
        unset |= dict.fromkeys(_DEPENDENT_OPTIONS.get(name, ()))
    new_options = replace(attempt.options, **(unset | options))
    return UploadState(state.loaded, replace(attempt, options=new_options, expects=""))


def answered(state: UploadState, attempt: Attempt, answer: Mapping[str, Any]) -> UploadState:
    """Return a state that queues the files of `attempt` with the options of a question's answer.

    All that was chosen before stays, so a condition on rows is added to the earlier ones.
    """
    options = dict(answer)
    for name in set(answer) & set(CONDITIONS):
        options[name] = (*getattr(attempt.options, name), answer[name])
    new_options = replace(attempt.options, **options)
    return UploadState(state.loaded, replace(attempt, options=new_options, expects=""))


def with_files(state: UploadState, attempt: Attempt, files: tuple[File | Path, ...]) -> UploadState:
    """Return a state that queues `files` to be read with the options of `attempt`."""
    return UploadState(state.loaded, replace(attempt, files=files, expects=""))


def cancelled(state: UploadState) -> UploadState:
    """Return the state with reading stopped. The files stay queued, to be started again."""
    return replace(state, is_cancelled=True)


def resumed(state: UploadState) -> UploadState:
    """Return the state with the cancelled reading of its queued files started again."""
    return replace(state, is_cancelled=False)


def discarded(state: UploadState) -> UploadState:
    """Return the state without the files queued for reading. What is loaded stays."""
    return UploadState(state.loaded)


def without_served(state: UploadState) -> UploadState:
    """Forget the data that came from the server's files alone, which can be read again."""
    loaded = {name: files for name, files in state.loaded.items() if files.attempt.uploads}
    return replace(state, loaded=loaded)


def refreshed(state: UploadState, name: str, stamp: Hashable) -> UploadState:
    """Try the served file `name` again, if it had another `stamp` when it was read.

    The visitor's options, and the files of details that they have added to it, stay.
    """
    attempt = state.trying or state.loaded_attempt(name)
    if attempt is None or attempt.name != name or attempt.stamp == stamp:
        return state
    loaded = {key: files for key, files in state.loaded.items() if key != name}
    return UploadState(loaded, replace(attempt, stamp=stamp))


def set_aside(state: UploadState) -> UploadState:
    """Take the loaded upload off the pages, and keep it until another one has been read."""
    return _renamed(state, UPLOAD, SET_ASIDE)


def brought_back(state: UploadState) -> UploadState:
    """Make the upload that was set aside the loaded one again, if there is one."""
    return _renamed(state, SET_ASIDE, UPLOAD)


def _renamed(state: UploadState, old: str, new: str) -> UploadState:
    """Return the state with whatever is loaded under the name `old` moved to the name `new`."""
    loaded = {new if name == old else name: files for name, files in state.loaded.items()}
    return replace(state, loaded=loaded)


def linked(state: UploadState, link: Link, served: Attempt | None) -> UploadState:
    """Return a state that queues what the URL asks for: an unread served file, or other options.

    Back and an opened experiment can both change the options. `served` is the attempt to read the
    server's file that the address names, or None if it names none.
    """
    if state.trying:
        return state
    attempt = state.loaded_attempt(link.name)
    if attempt is None:
        return UploadState(state.loaded, served) if served else state
    if attempt.options == link.options:
        return state
    # The options may be meant for another upload. A served file is known by its name.
    expects = link.digest if link.name == UPLOAD else ""
    return UploadState(state.loaded, replace(attempt, options=link.options, expects=expects))


def settled(state: UploadState, outcome: Reading | InputError, shown_name: str) -> UploadState:
    """Return the state after `state.trying` was read with this outcome.

    `shown_name` is the name of the data that the pages show.
    """
    attempt = state.trying
    assert attempt is not None
    shown = state.loaded_attempt(shown_name)

    is_as_expected = isinstance(outcome, Reading) and digest_of(outcome) == attempt.expects
    if attempt.expects and not is_as_expected:
        # The link's options were chosen for another file.
        if shown and shown.files == attempt.files:
            return UploadState(state.loaded)
        if attempt.options != ReadOptions():
            return UploadState(state.loaded, Attempt(attempt.name, attempt.files))

    if isinstance(outcome, Reading):
        # Of the earlier data, only another upload is kept. A served file can be read again.
        loaded = {
            name: files
            for name, files in state.loaded.items()
            if files.attempt.name == UPLOAD and attempt.name != UPLOAD
        }
        loaded[attempt.name] = LoadedFiles(attempt, outcome)
        return UploadState(loaded)

    if isinstance(outcome, CatalogueError) and shown and not shown.shares_a_file_with(attempt):
        # A catalogue is taken to describe the data on show.
        return with_files(state, shown, (*shown.files, *attempt.files))
    return replace(state, question=outcome)
