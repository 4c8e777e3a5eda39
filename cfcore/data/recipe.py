"""Where data came from and how it was prepared: enough to load it again."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path

import numpy as np

from cfcore.data.catalog import DATA_SETS, is_built_in, load_built_in
from cfcore.data.dataset import Dataset
from cfcore.data.file_split import check_ids, on_scale_of, split_by_test_file
from cfcore.data.filters import Filters
from cfcore.data.reading import Reading, ReadOptions, Source, read, read_test
from cfcore.data.reading.formats.files import data_files_in
from cfcore.data.splits import SPLITS, Split
from cfcore.data.words import Words
from cfcore.errors import InputError
from cfcore.params import Method, Settings

_ROWS_SHOWN = 5  # In a notebook.


@dataclass(frozen=True, eq=False, repr=False)
class Loaded:
    """Ratings as they were read, and the `filters` that make them the `data` to work on.

    `reading` is the account of reading them, where they came from a file, and `recipe` loads them again.
    """

    unfiltered: Dataset
    filters: Filters
    reading: Reading | None = None
    recipe: "Recipe | None" = None
    data: Dataset = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", self.filters.apply(self.unfiltered))

    @property
    def title(self) -> str:
        if self.recipe is None or not self.recipe.sources:
            return "A DataFrame"
        return self.recipe.method.title if self.recipe.method else ", ".join(self.recipe.sources)

    @property
    def terms(self) -> str:
        """The source and the terms of use of a built-in data set."""
        return self.recipe.method.summary if self.recipe and self.recipe.method else ""

    @property
    def summary(self) -> str:
        """The data in one sentence, such as "671 users rated 9,066 items"."""
        return self.words.sentence(self.data)

    def __repr__(self) -> str:
        return f"<{self.title}: {self.summary}>"

    def _repr_html_(self) -> str:
        """Return what a notebook shows: the summary, the reader's notes and the first ratings."""
        notes = self.reading.notes if self.reading else ()
        paragraphs = [f"<p><b>{escape(self.title)}.</b> {escape(self.summary)}</p>"]
        paragraphs += [f"<p>{escape(note)}</p>" for note in notes]
        is_first = np.arange(len(self.data)) < _ROWS_SHOWN
        return "".join(paragraphs) + self.data.where(is_first).to_frame().to_html(index=False)

    @property
    def input_files(self) -> list[Path]:
        """The files on disk that the data came from, which no output may replace."""
        paths = self.recipe.paths if self.recipe else []
        # Among several sources, the reader names a folder's files differently, and all are protected.
        passed_over = (
            {paths[0] / name for name in self.reading.unread} if self.reading and paths else set()
        )
        return [
            file
            for path in paths
            for file in data_files_in(path)
            if file not in passed_over or file in paths
        ]

    @property
    def words(self) -> Words:
        return Words.of(self.data, self.reading)

    def read_test(self, source: Source) -> Reading:
        return read_test(source, self.reading)

    def split(self, spec: str, test: Dataset | None = None, test_scale: str = "ask") -> Split:
        """By a split's SPEC, unless there are `test` ratings."""
        if test is None:
            return SPLITS.parse(spec).settings.split(self.data)
        check_ids(self.data, test)
        test = on_scale_of(self.unfiltered, test, test_scale)
        # Where only likes are data, a held-out dislike is no case.
        return split_by_test_file(
            self.data, Filters(liked_from=self.filters.liked_from).apply(test)
        )


@dataclass(frozen=True)
class Recipe:
    """How to load some data.

    `sources` is one data set's name or the paths of files, and is empty for a DataFrame.
    `items` and `users_file` are the paths of files that describe the items and the users.
    """

    sources: tuple[str, ...]
    items: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    filters: Filters = field(default_factory=Filters)
    users_file: str | None = None

    @property
    def method(self) -> Method[Settings] | None:
        """The built-in data set that it names, if it names one."""
        return (
            DATA_SETS.parse(self.sources[0]).method
            if len(self.sources) == 1 and is_built_in(self.sources[0])
            else None
        )

    @property
    def paths(self) -> list[Path]:
        """Every file and folder that it names."""
        names = [] if self.method else [*self.sources, self.items, self.users_file]
        return [Path(name).expanduser() for name in names if name]

    def with_paths(self, change: Callable[[str], str]) -> "Recipe":
        """Return the recipe with `change` applied to each of its paths."""
        if self.method:
            return self
        return replace(
            self,
            sources=tuple(source_text(Path(change(source))) for source in self.sources),
            items=self.items and change(self.items),
            users_file=self.users_file and change(self.users_file),
        )

    def load(self) -> Loaded:
        if self.method:
            name = self.sources[0]
            if self.items or self.users_file or self.options != ReadOptions():
                raise InputError(
                    f"{name} is built in and takes no reading options. For a file, write ./{name}."
                )
            return Loaded(load_built_in(DATA_SETS.parse(name)), self.filters, recipe=self)
        paths = [Path(source).expanduser() for source in self.sources]
        if missing := [path for path in paths if not path.exists()]:
            raise InputError(
                f"There is no file or folder {missing[0]}. Give a path, or one of: {', '.join(DATA_SETS)}."
            )
        reading = read(paths, self.options, self.items, self.users_file)
        return Loaded(reading.data, self.filters, reading, self)


def source_text(source: str | Path) -> str:
    """Return a source as a recipe holds it. A Path is a file, even where a data set has its name."""
    if not isinstance(source, Path):
        return source
    return f"./{source}" if is_built_in(str(source)) else source.as_posix()
