"""A tab's private data: its uploads, the visitor's own ratings, and whatever else no link holds.

This is one of a page's two kinds of state. The other is the choices, in `state.py`. A workspace
outlasts a reload and a lost connection; `tabs.py` says how.
"""

from collections.abc import Hashable
from copy import deepcopy
from dataclasses import dataclass, field, fields, replace
from typing import Any, Generic, NamedTuple, TypeVar

from cfcore.data.axis import Kind
from cfcore.data.profiles import Profile
from cfcore.data.reading import File
from cfcore.evaluation.rules import Rules
from cfcore.models.registry import ModelSpec
from cfcore.runtime.cache import size_of
from cfcore.ui.framework import uploads
from cfcore.workflows.evaluate import Experiment
from cfcore.workflows.tune import LineupStep

T = TypeVar("T")

# A trial holds a model's settings and a few figures, but nothing that was fitted.
_BYTES_PER_TRIAL = 2000


class Rating(NamedTuple):
    """One of the visitor's own ratings.

    Attributes:
        value: The rating.
        title: The title that its item had, or "" where that need not be checked.
        time: When it was given, as a `Profile` has that, or None if that is unknown.
    """

    value: float
    title: str
    time: float | None


@dataclass
class AllRatings:
    """The visitor's own ratings, by data set and item id. `revision` grows with each change."""

    by_data: dict[str, dict[str, Rating]] = field(default_factory=dict)
    revision: int = 0


@dataclass
class RatingEditor:
    """What the editor of the visitor's own ratings shows beside those ratings.

    Attributes:
        search_text: What stands in its search box.
        cards: The ids of the items on offer, from left to right.
        skipped: The ids of the items that the visitor has passed over.
        imported: The profile that was just imported, for the report on it.
    """

    search_text: str = ""
    cards: list[str] = field(default_factory=list)
    skipped: set[str] = field(default_factory=set)
    imported: Profile | None = None


@dataclass
class OpenedExperiment:
    """An experiment from a file, and the digest of the split that it was first run on here."""

    experiment: Experiment
    split_digest: str = ""


class Shown(NamedTuple, Generic[T]):
    """Something that a page showed, and the model that it came from."""

    model: ModelSpec
    value: T


class ShownTwice(NamedTuple):
    """What a page showed about one subject, before and after the model's last change."""

    subject_key: Hashable
    before: Shown[Any] | None
    now: Shown[Any]


@dataclass(frozen=True)
class SavedSearch:
    """How far a search on Tune has come.

    Attributes:
        test_key: What identifies the data, the split, the rules and the goal that it ran under.
        specs: The models that it searches.
        rules: The rules of its trials, which may test only a sample of the users.
        steps: Its trials so far, each with the model that it belongs to.
    """

    test_key: Hashable
    specs: list[ModelSpec]
    rules: Rules
    steps: list[LineupStep]

    @property
    def nbytes(self) -> int:
        """About how much memory it holds."""
        return _BYTES_PER_TRIAL * len(self.steps)


@dataclass
class Workspace:
    """Everything that belongs to one browser tab and is not in its link.

    Attributes:
        files: The uploaded and the served rating files, and how far their reading has come.
        accepted_download: The name of the data set whose terms the visitor has accepted.
        ratings: The visitor's own ratings.
        rating_editors: The editor of those ratings for each data set, by its digest.
        search_texts: The last search for a user and for an item, by the data's digest and the kind.
        test_file: The uploaded file of held-out ratings.
        is_test_file_later: Whether that file has turned out to come later than the data.
        list_files: The uploaded files of lists that were made elsewhere, by file name.
        adjusted_model: The place in the line-up of the model whose settings are on show.
        exclusions: The text that names the items to leave out of exports, by the data's digest.
        searches: The last search of each kind on Tune, by the name of its job.
        opened_experiment: The experiment that the view was restored from.
        shown: What the pages showed for the last two models, by the names in `changes.before`.
        moved_setting: The name of the model's parameter that the visitor changed last.
    """

    files: uploads.UploadState = field(default_factory=uploads.UploadState)
    accepted_download: str = ""
    ratings: AllRatings = field(default_factory=AllRatings)
    rating_editors: dict[str, RatingEditor] = field(default_factory=dict)
    search_texts: dict[tuple[str, Kind], str] = field(default_factory=dict)
    test_file: File | None = None
    is_test_file_later: bool = False
    list_files: dict[str, File] = field(default_factory=dict)
    adjusted_model: int | None = None
    exclusions: dict[str, str] = field(default_factory=dict)
    searches: dict[str, SavedSearch] = field(default_factory=dict)
    opened_experiment: OpenedExperiment | None = None
    shown: dict[str, ShownTwice] = field(default_factory=dict)
    moved_setting: str = ""

    def copy(self) -> "Workspace":
        """Return a workspace that starts as this one, and changes on its own.

        The two share the files and the results themselves, which never change.
        """
        return replace(
            self,
            ratings=replace(self.ratings),
            rating_editors=deepcopy(self.rating_editors),
            search_texts=dict(self.search_texts),
            list_files=dict(self.list_files),
            exclusions=dict(self.exclusions),
            searches=dict(self.searches),
            opened_experiment=self.opened_experiment and replace(self.opened_experiment),
            shown=dict(self.shown),
        )

    def shed(self) -> None:
        """Let go of what is not worth keeping for a tab that is away: served files and results."""
        self.files = uploads.without_served(self.files)
        self.opened_experiment = None
        self.shown = {}

    def sizes(self) -> dict[str, int]:
        """Return the bytes that each attribute holds, by its name. Call `shed` first."""
        return {part.name: size_of(getattr(self, part.name)) for part in fields(self)}

    def reset(self, attribute: str) -> None:
        """Give one attribute the value that it has in a new workspace."""
        setattr(self, attribute, getattr(Workspace(), attribute))
