"""The results and the errors that come out of reading."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.reading.options import ReadOptions
from cfcore.errors import AmbiguityError
from cfcore.runtime.arrays import Ints
from cfcore.text import plural


@dataclass(frozen=True, eq=False)
class Join:
    """The account of how one table got the columns of another.

    Attributes:
        lines: What messages call the table that got the columns, such as that of order lines.
        partner: What they call the other table, such as that of orders.
        keys: The names of the columns by which rows were matched.
        lone_lines: The indices of the lines that have no row in the partner.
        lone_partner_count: How many of the partner's keys have no line.
    """

    lines: str
    partner: str
    keys: tuple[str, ...]
    lone_lines: Ints
    lone_partner_count: int

    @property
    def summary(self) -> str:
        """The join in a sentence or two, with the numbers of rows that have no partner."""
        keys = " and ".join(f"'{key}'" for key in self.keys)
        lone = []
        if len(self.lone_lines):
            lone.append(f"{plural(len(self.lone_lines), 'row')} of {self.lines}")
        if self.lone_partner_count:
            lone.append(f"{plural(self.lone_partner_count, 'row')} of {self.partner}")
        outcome = (
            f"Without a partner: {' and '.join(lone)}." if lone else "Every row has a partner."
        )
        return f"Joined {self.lines} to {self.partner} by {keys}. {outcome}"


@dataclass(frozen=True, eq=False)
class Preview:
    """What the user is shown of a table, in order to check or correct how it is read.

    Attributes:
        table: The first rows, as text.
        options: The options as they were really used.
        sheets: The names of the workbook's sheets.
        reasons: For each role, why its column was taken.
        categories: The values of each column that has only a few.
        joins: The summary of each join that made the table.
        title_choices: The columns of tables of details that the option `title` can name.
    """

    table: pd.DataFrame
    options: ReadOptions
    sheets: tuple[str, ...] = ()
    reasons: Mapping[str, str] = field(default_factory=dict)
    categories: Mapping[str, list[str]] = field(default_factory=dict)
    joins: tuple[str, ...] = ()
    title_choices: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Reading:
    """Data, with the account of how it was read.

    Attributes:
        data: The ratings.
        preview: The table's first rows, and the options that were used.
        notes: Sentences that tell the user about the guesses.
        rows: The number of pairs in the data, plus all the entries that were dropped.
        dropped: The number of entries that were left out for each reason.
        left_out: The file, line, reason and content of each of those entries.
        unread: The files of a folder or an archive that were passed over.
        total_count: The number of entries that only sum up others, such as a row of totals.
    """

    data: Dataset
    preview: Preview
    notes: tuple[str, ...]
    rows: int
    dropped: dict[str, int]
    left_out: pd.DataFrame
    unread: tuple[str, ...] = ()
    total_count: int = 0

    @property
    def stray_count(self) -> int:
        """The number of stray ratings that were left out."""
        return self.dropped.get("stray", 0)


class UnclearError(AmbiguityError):
    """Raised when a file does not tell how to read it. `preview` shows how far reading came."""

    preview: Preview | None = None


class NoUsersError(UnclearError):
    """Raised when a table does not say who chose what.

    If the error names no reading `option` that could mend that, the table is one person's profile.
    """


class CatalogueError(NoUsersError):
    """Raised when a table lists each item or user once, and so can only describe other data."""
