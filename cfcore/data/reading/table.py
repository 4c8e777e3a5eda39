"""The table that every format is read into, which remembers the file and line of each row."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cfcore.data.reading.column import Column, Sample, as_text
from cfcore.data.reading.names import rank
from cfcore.data.reading.types import NONE, ReadOptions, UnclearError
from cfcore.runtime.arrays import Bools, Ints, starts_of


@dataclass(eq=False)
class Table:
    """The columns of a file, or of several that were stacked, with the origin of each row.

    Attributes:
        columns: The columns, which are all of one length.
        lines: Each row's line in its file, counted from 1.
        broken: Whether each row has too many fields.
        files: The name and the number of rows of each file, in order.
        form: The options that were used to get this far, such as the separator.
        header_is_open: Whether nothing tells if the first row holds names.
        sheets: The names of the sheets that were read from its workbook.
        notes: Sentences that tell the user how the table was read.
        unread: The files beside it that hold neither ratings nor details.
    """

    columns: Sequence[Column]
    lines: Ints
    broken: Bools
    files: Sequence[tuple[str, int]]
    form: ReadOptions = field(default_factory=ReadOptions)
    header_is_open: bool = False
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    unread: tuple[str, ...] = ()

    @staticmethod
    def of(name: str, columns: Sequence[Column], lines: Ints) -> "Table":
        """Return a table of columns from the file `name`, whose rows stand on the given `lines`."""
        return Table([], lines, np.zeros(len(lines), np.bool_), [(name, len(lines))]).with_columns(
            columns
        )

    def with_columns(
        self, columns: Sequence[Column], names: Iterable[str] | None = None
    ) -> "Table":
        """Return the table with other columns, renamed to any `names` and given unique labels."""
        names = (
            [column.name for column in columns]
            if names is None
            else [name.strip() for name in names]
        )
        uses = Counter([*names, NONE])
        places = (
            f"{name} (column {at})" if name else f"column {at}" for at, name in enumerate(names, 1)
        )
        labels = (
            name if name and uses[name] == 1 else place
            for name, place in zip(names, places, strict=True)
        )
        return replace(
            self, columns=list(map(Column, (column.cells for column in columns), names, labels))
        )

    def __post_init__(self) -> None:
        self.name, self.names = self.files[0][0], [column.name for column in self.columns]
        self.labels, self.has_header = [column.label for column in self.columns], any(self.names)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def samples(self) -> list[Sample]:
        """The samples of the first hundred columns. Any further columns can only be items."""
        return [column.sample for column in self.columns[:100]]

    def named(self, *kinds: str) -> list[Sample]:
        """Return the samples of the columns whose names fit these kinds, the best fit first.

        An earlier kind wins over a later one. The order of the header does not decide.
        """
        ranks = [
            (at, rank(each.name, kind), each)
            for at, kind in enumerate(kinds)
            for each in self.columns[:100]
        ]
        found = sorted(
            (each for each in ranks if each[1] is not None),
            key=lambda each: (*each[:2], each[2].name),
        )
        return list(dict.fromkeys(column.sample for _, _, column in found))

    def find(self, wanted: str | None, option: str | None = None) -> Column | None:
        """Return the column that has the label or the number `wanted`, or None for "none" or None.

        An unknown column raises an `UnclearError` about the reading `option` that named it.
        """
        if wanted is None or wanted == NONE:
            return None
        for labels, label in (
            (self.labels, wanted),
            ([each.lower() for each in self.labels], wanted.lower()),
        ):
            if label in labels:
                return self.columns[labels.index(label)]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return self.columns[int(wanted) - 1]
        raise UnclearError(
            f"There is no column '{wanted}'. The columns are: {listed(self.labels)}.", option
        )

    def top(self, count: int) -> list[list[str]]:
        """Return the first `count` rows as lists of text, without padding."""
        columns = (as_text(column.cells[:count]).to_pylist() for column in self.columns)
        return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]

    def take(self, rows: Ints, columns: Sequence[Column]) -> "Table":
        """Return a table of other `columns`, whose cells come from these ascending `rows`."""
        names, counts = zip(*self.files, strict=True)
        files = list(
            zip(names, np.diff(np.searchsorted(rows, starts_of(counts))).tolist(), strict=True)
        )
        return replace(
            self, columns=columns, lines=self.lines[rows], broken=self.broken[rows], files=files
        )

    @staticmethod
    def stacked(parts: Sequence["Table"]) -> "Table":
        """Return one table of several that have the same columns, one below the other."""
        columns = [
            Column.stacked(columns)
            for columns in zip(*(part.columns for part in parts), strict=True)
        ]
        lines, broken = (
            np.concatenate([part.lines for part in parts]),
            np.concatenate([part.broken for part in parts]),
        )
        files, notes = (
            [file for part in parts for file in part.files],
            [note for part in parts for note in part.notes],
        )
        return Table(columns, lines, broken, files, parts[0].form, sheets=parts[0].sheets).noting(
            *dict.fromkeys(notes)
        )

    def noting(self, *notes: str) -> "Table":
        """Return the table with further notes for the user."""
        return replace(self, notes=(*self.notes, *notes))


def listed(names: Iterable[str], most: int = 8) -> str:
    """Join names with commas for a message, cutting long ones and counting those beyond `most`."""
    names = list(names)
    shown = ", ".join(name[:60] for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
