"""Where data came from and how it was prepared: enough to load it again."""

from dataclasses import dataclass, field
from pathlib import Path

from cfcore.data.catalog import DATA_SETS, is_named, load_named
from cfcore.data.dataset import Dataset
from cfcore.data.file_split import check_ids, on_scale_of, split_by_test_file
from cfcore.data.filters import Filters
from cfcore.data.reading import Reading, ReadOptions, Source, read, read_test
from cfcore.data.splits import SPLITS, Split
from cfcore.errors import InputError


@dataclass(frozen=True, eq=False)
class Loaded:
    """Ratings as they were read, and the `filters` that make them the `data` to work on.

    `reading` is the account of reading them, where they came from a file.
    """

    unfiltered: Dataset = field(repr=False)
    filters: Filters
    reading: Reading | None = field(default=None, repr=False)
    data: Dataset = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "data", self.filters.apply(self.unfiltered))

    @staticmethod
    def of(reading: Reading, filters: Filters) -> "Loaded":
        return Loaded(reading.data, filters, reading)

    def read_test(self, source: Source) -> Dataset:
        return read_test(source, self.reading)

    def split(self, spec: str, test: Dataset | None = None, test_scale: str = "ask") -> Split:
        """By a split's SPEC, unless there are `test` ratings."""
        if test is None:
            return SPLITS.parse(spec).settings.split(self.data)
        check_ids(self.data, test)
        test = on_scale_of(self.unfiltered, test, test_scale)
        # Where only likes are data, a held-out dislike is no case.
        return split_by_test_file(self.data, Filters(liked_from=self.filters.liked_from).apply(test))


@dataclass(frozen=True)
class Recipe:
    """`sources` is one data set's name, or the paths of the files of one table."""

    sources: tuple[str, ...]
    items: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    filters: Filters = field(default_factory=Filters)

    @property
    def is_named(self) -> bool:
        return len(self.sources) == 1 and is_named(self.sources[0])

    def load(self, folder: Path = Path()) -> Loaded:
        """Relative paths start at `folder`."""
        if self.is_named:
            name = self.sources[0]
            if self.items or self.options != ReadOptions():
                raise InputError(f"{name} is built in and takes no reading options. For a file, write ./{name}.")
            return Loaded(load_named(DATA_SETS.parse(name)), self.filters)
        paths = [folder / Path(source).expanduser() for source in self.sources]
        if missing := [path for path in paths if not path.exists()]:
            raise InputError(
                f"There is no file or folder {missing[0]}. Give a path, or one of: {', '.join(DATA_SETS)}."
            )
        return Loaded.of(read(paths, self.options, folder / self.items if self.items else None), self.filters)
