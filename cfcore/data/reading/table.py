"""The table that every format is read into, which remembers the file and line of each row."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.cells import as_text
from cfcore.data.reading.column import Column, Sample
from cfcore.data.reading.names import rank
from cfcore.data.reading.options import NONE, ReadOptions
from cfcore.data.reading.types import UnclearError
from cfcore.runtime.arrays import Bools, Ints, starts_of

# Only this many columns are judged. Any further ones can only be the items of a wide table.
_JUDGED_COLUMNS = 100
_LONGEST_LISTED_NAME = 60  # This many characters are enough to recognize a name by.


@dataclass(eq=False)
class Table:
    """The columns of a file, or of several that were stacked, with the origin of each row.

    Attributes:
        columns: The columns, which are all of one length.
        lines: Each row's line in its file, counted from 1.
        broken: Whether each row has too many fields.
        files: The name and the number of rows of each file, in order.
        form: The options that were used to get this far, such as the separator.
        header_is_open: Whether it is still undecided if the first row is a header.
        sheets: The names of the sheets that were read from its workbook.
        notes: Sentences that tell the user how the table was read.
        unread: The files beside it that hold neither ratings nor details.
        name: The name of the first file.
        names: The names of the columns.
        labels: The labels of the columns.
        has_header: Whether any column has a name.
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

    def __post_init__(self) -> None:
        self.name = self.files[0][0]
        self.names = [column.name for column in self.columns]
        self.labels = [column.label for column in self.columns]
        self.has_header = any(self.names)
        self._combined: dict[tuple[Column, Column], Column] = {}

    def __len__(self) -> int:
        return len(self.lines)

    @staticmethod
    def of(name: str, columns: Sequence[Column], lines: Ints) -> "Table":
        """Return a table of columns from the file `name`, whose rows stand on the given `lines`."""
        broken = np.zeros(len(lines), np.bool_)
        return Table([], lines, broken, [(name, len(lines))]).with_columns(columns)

    @staticmethod
    def stacked(parts: Sequence["Table"]) -> "Table":
        """Return one table of several that have the same columns, one below the other."""
        pieces_of_columns = zip(*(part.columns for part in parts), strict=True)
        notes = [note for part in parts for note in part.notes]
        return Table(
            columns=[Column.stacked(pieces) for pieces in pieces_of_columns],
            lines=np.concatenate([part.lines for part in parts]),
            broken=np.concatenate([part.broken for part in parts]),
            files=[file for part in parts for file in part.files],
            form=parts[0].form,
            sheets=parts[0].sheets,
            notes=tuple(dict.fromkeys(notes)),
        )

    def with_columns(
        self, columns: Sequence[Column], names: Iterable[str] | None = None
    ) -> "Table":
        """Return the table with other columns, renamed to any `names` and given unique labels."""
        if names is None:
            names = [column.name for column in columns]
        else:
            names = [name.strip() for name in names]
        renamed = [
            Column(column.cells, name, label, column.arrays)
            for column, name, label in zip(columns, names, _labels_for(names), strict=False)
        ]
        return replace(self, columns=renamed)

    @cached_property
    def samples(self) -> list[Sample]:
        """The samples of the first hundred columns. Any further columns can only be items."""
        return [column.sample for column in self.columns[:_JUDGED_COLUMNS]]

    def named(self, *kinds: str) -> list[Sample]:
        """Return the samples of the columns whose names fit these kinds, the best fit first.

        An earlier kind wins over a later one. The order of the header does not decide.
        """
        found: list[Column] = []
        for kind in kinds:
            fitting = [each for each in self.columns[:_JUDGED_COLUMNS] if each.is_named(kind)]
            found += sorted(fitting, key=lambda each: (rank(each.name, kind), each.name))
        return [column.sample for column in dict.fromkeys(found)]

    def find(self, wanted: str | None, option: str | None = None) -> Column | None:
        """Return the column that has the label or the number `wanted`, or None for "none" or None.

        Two labels with a plus between them, as in "track + artist", give both columns as one.
        An unknown column raises an `UnclearError` about the reading `option` that named it.
        """
        if wanted is None or wanted == NONE:
            return None
        if wanted in self.labels:
            return self.columns[self.labels.index(wanted)]
        for column in self.columns:
            if column.label.lower() == wanted.lower():
                return column
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return self.columns[int(wanted) - 1]
        first, _, second = (part.strip() for part in wanted.partition("+"))
        by_label = dict(zip(self.labels, self.columns, strict=True))
        if first in by_label and second in by_label:
            return self.combined(by_label[first], by_label[second])
        message = f"There is no column '{wanted}'. The columns are: {listed(self.labels)}."
        raise UnclearError(message, option)

    def has(self, wanted: str | None) -> bool:
        """Return whether `find` gives a column for a label or a number."""
        try:
            return self.find(wanted) is not None
        except UnclearError:
            return False

    def combined(self, first: Column, second: Column) -> Column:
        """Return a column with the cells of two, such as "Intro - Muse". It is made only once."""
        if (first, second) not in self._combined:
            cells = Column.joined([first, second], " - ").cells
            # A row without the first part has no id.
            is_blank = pa.array(first.like("")[first.codes])
            label = f"{first.label} + {second.label}"
            self._combined[first, second] = Column(
                pc.if_else(is_blank, "", cells), first.name, label
            )
        return self._combined[first, second]

    def top(self, count: int) -> list[list[str]]:
        """Return the first `count` rows as lists of text, without padding."""
        columns = [as_text(column.cells[:count]).to_pylist() for column in self.columns]
        rows = zip(*columns, strict=True)
        return [[(cell or "").strip() for cell in row] for row in rows]

    def take(self, rows: Ints, columns: Sequence[Column]) -> "Table":
        """Return a table of other `columns`, whose cells come from these ascending `rows`."""
        names, counts = zip(*self.files, strict=True)
        new_starts = np.searchsorted(rows, starts_of(counts))
        files = list(zip(names, np.diff(new_starts).tolist(), strict=True))
        return replace(
            self, columns=columns, lines=self.lines[rows], broken=self.broken[rows], files=files
        )

    def noting(self, *notes: str) -> "Table":
        """Return the table with further notes for the user."""
        return replace(self, notes=(*self.notes, *notes))


def _labels_for(names: Sequence[str]) -> list[str]:
    """Return a unique label for each column: its name, with its number if that is not enough."""
    # "none" says that there is no such column, so it is no label.
    uses = Counter([*names, NONE])
    labels = []
    for number, name in enumerate(names, 1):
        if not name:
            labels.append(f"column {number}")
        elif uses[name] > 1:
            labels.append(f"{name} (column {number})")
        else:
            labels.append(name)
    return labels


def listed(names: Iterable[str], most: int = 8) -> str:
    """Join names with commas for a message, cutting long ones and counting those beyond `most`."""
    names = list(names)
    shown = ", ".join(name[:_LONGEST_LISTED_NAME] for name in names[:most])
    if len(names) > most:
        return f"{shown} and {len(names) - most:,} more"
    return shown
