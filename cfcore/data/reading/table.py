"""What every form of file is turned into: columns of text that remember where each row came from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from cfcore.data.reading.column import Column
from cfcore.data.reading.types import NONE, ReadOptions, Unclear
from cfcore.runtime.arrays import Bools, Ints

PREVIEW_ROWS = 8


@dataclass(frozen=True, eq=False)
class Table:
    """
    header   the column names as written, or None where there are none (or none is known yet)
    lines    each row's line in its file, from 1
    broken   the rows that could not be split into these columns; the last column holds the excess
    files    the name and the number of rows of each file, in order
    form     the options that were used to get this far
    """

    columns: Sequence[Column]
    header: Sequence[str] | None
    lines: Ints
    broken: Bools
    files: Sequence[tuple[str, int]]
    form: ReadOptions = field(default_factory=ReadOptions)
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()

    @staticmethod
    def of(name: str, columns: Sequence[Column], header: Sequence[str] | None, lines: Ints) -> "Table":
        return Table(columns, header, lines, np.zeros(len(lines), np.bool_), [(name, len(lines))])

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def name(self) -> str:
        return self.files[0][0]

    @cached_property
    def written(self) -> list[str]:
        """Each column's name in the header, or ""."""
        return [name.strip() for name in self.header] if self.header else [""] * len(self.columns)

    @cached_property
    def names(self) -> list[str]:
        """Names to show and to choose by. No two are alike."""
        uses = Counter([*self.written, NONE])
        return [
            name if name and uses[name] == 1 else f"{name} (column {at})" if name else f"column {at}"
            for at, name in enumerate(self.written, 1)
        ]

    def find(self, option: str, wanted: str) -> int | None:
        """The column that an option names."""
        if wanted == NONE:
            return None
        for names, name in (self.names, wanted), ([each.lower() for each in self.names], wanted.lower()):
            if name in names:
                return names.index(name)
        if wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns):
            return int(wanted) - 1
        raise Unclear(f"There is no column '{wanted}'. The columns are: {listed(self.names)}.", option)

    def name_of(self, column: int | None) -> str:
        return NONE if column is None else self.names[column]

    def first_row(self) -> list[str]:
        return [(column.cells[0].as_py() or "").strip() for column in self.columns]

    def without_first_row(self) -> "Table":
        columns = [Column(column.cells[1:]) for column in self.columns]
        files = [(self.name, len(self) - 1)]
        return replace(self, columns=columns, lines=self.lines[1:], broken=self.broken[1:], files=files)

    def files_of(self, rows: Ints) -> "pd.Index[str]":
        names, counts = zip(*self.files, strict=True)
        files: pd.Index[str] = pd.Index(names, dtype="str")
        return files[np.searchsorted(np.cumsum(counts), rows, side="right")]

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))

    def head(self) -> pd.DataFrame:
        cells = {
            name: column.cells[:PREVIEW_ROWS].fill_null("").to_pylist()
            for name, column in zip(self.names, self.columns, strict=True)
        }
        return pd.DataFrame(cells, dtype="str")


def listed(names: Sequence[str], most: int = 8) -> str:
    shown = ", ".join(name[:60] for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
