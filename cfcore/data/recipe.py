"""Where data came from and how it was prepared: enough to load it again."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from cfcore.data.catalog import DATA_SETS, is_built_in, load_built_in
from cfcore.data.dataset import Dataset
from cfcore.data.file_split import align_test_scale, check_ids, split_by_test_file
from cfcore.data.filters import Filters
from cfcore.data.folds import Split
from cfcore.data.reading import Reading, ReadOptions, Source, read, read_test
from cfcore.data.reading.formats.files import data_files_in
from cfcore.data.splits import SPLITS
from cfcore.data.words import Words
from cfcore.errors import InputError
from cfcore.params import Method, Settings

_ROWS_SHOWN = 5  # A notebook shows this many of the first ratings.


@dataclass(frozen=True, eq=False, repr=False)
class Loaded:
    """Data that has been loaded, with where it came from and how it was filtered.

    Attributes:
        unfiltered: The ratings as they were read.
        filters: The filters that make `data` from them.
        reading: The account of how a table was read, or None for a built-in data set.
        recipe: What it takes to load the data again, if that is known.
        data: The ratings to work on, after the filters.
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
        """The data's name for people: a built-in set's title, the paths, or "A DataFrame".

        `recipe.method` is a built-in set's entry in the registry, and None for other data.
        """
        if self.recipe is None or not self.recipe.sources:
            return "A DataFrame"
        return self.recipe.method.title if self.recipe.method else ", ".join(self.recipe.sources)

    @property
    def terms(self) -> str:
        """The source and the terms of use of a built-in data set.

        For other data this is empty. `recipe.method` is a built-in set's entry in the registry.
        """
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
        if self.recipe is None or not self.recipe.paths:
            return []
        paths = self.recipe.paths
        unread: set[Path] = set()
        if self.reading:
            # A folder's files that were not read may be replaced. With several sources the reader
            # names those files differently, so none matches here, and all stay protected.
            unread = {paths[0] / name for name in self.reading.unread} - set(paths)
        files = [file for path in paths for file in data_files_in(path)]
        return [file for file in files if file not in unread]

    @property
    def left_out(self) -> pd.DataFrame:
        """The rows that the reader left out or merged. A built-in data set has none."""
        if self.reading is None:
            return pd.DataFrame(columns=["file", "line", "reason", "content"])
        return self.reading.left_out

    @property
    def words(self) -> Words:
        """The nouns that suit this data's users, items and events, such as "customer"."""
        return Words.of(self.data, self.reading)

    def read_test(self, source: Source) -> Reading:
        """Read a file of test ratings, guided by how the data itself was read."""
        return read_test(source, self.reading)

    def split(self, spec: str, test: Dataset | None = None, test_scale: str = "ask") -> Split:
        """Return the split of the data into training and test ratings.

        Args:
            spec: A split's SPEC, such as "holdout:fraction=0.2". A `test` overrides it.
            test: Test ratings from a file of their own.
            test_scale: Whether to "convert" those to the data's scale, to "keep" them as they are,
                or to "ask" with an error if their scale seems to differ.
        """
        if test is None:
            return SPLITS.parse(spec).settings.split(self.data)
        check_ids(self.data, test)
        test = align_test_scale(self.unfiltered, test, test_scale)
        # Where only likes are data, a held-out dislike is no test case.
        test = Filters(liked_from=self.filters.liked_from).apply(test)
        return split_by_test_file(self.data, test)


@dataclass(frozen=True)
class Recipe:
    """Everything that it takes to load some data again.

    Attributes:
        sources: One data set's name, or the paths of files. It is empty for a DataFrame.
        items: The path of a file that describes the items.
        options: How to read the files.
        filters: The filters to apply after reading.
        users_file: The path of a file that describes the users.
    """

    sources: tuple[str, ...]
    items: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    filters: Filters = field(default_factory=Filters)
    users_file: str | None = None

    @property
    def method(self) -> Method[Settings] | None:
        """The registry's entry for the built-in data set that is named, or None for other data."""
        if len(self.sources) == 1 and is_built_in(self.sources[0]):
            return DATA_SETS.parse(self.sources[0]).method
        return None

    @property
    def paths(self) -> list[Path]:
        """Every file and folder that the recipe names. A built-in data set has none.

        `self.method` is a built-in set's entry in the registry, and None for other data.
        """
        names = [] if self.method else [*self.sources, self.items, self.users_file]
        return [Path(name).expanduser() for name in names if name]

    def with_paths(self, change: Callable[[str], str]) -> "Recipe":
        """Return the recipe with `change` applied to each of its paths.

        A built-in data set, whose entry in the registry is `self.method`, has no paths.
        """
        if self.method:
            return self
        return replace(
            self,
            sources=tuple(source_text(Path(change(source))) for source in self.sources),
            items=self.items and change(self.items),
            users_file=self.users_file and change(self.users_file),
        )

    def load(self) -> Loaded:
        """Load the built-in data set or read the files, and apply the filters.

        `self.method` is the built-in set's entry in the registry, and None for files.
        """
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
                f"There is no file or folder {missing[0]}. "
                f"Give a path, or one of: {', '.join(DATA_SETS)}."
            )
        reading = read(paths, self.options, self.items, self.users_file)
        return Loaded(reading.data, self.filters, reading, self)


def source_text(source: str | Path) -> str:
    """Return a data set's name or a path as the text that a recipe holds.

    A `Path` always means a file, so it gets "./" in front if a built-in data set has its name.
    """
    if not isinstance(source, Path):
        return source
    return f"./{source}" if is_built_in(str(source)) else source.as_posix()
