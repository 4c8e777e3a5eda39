"""A table's cells once it is known which is what, and the record of those decisions."""

from dataclasses import dataclass, field, replace
from typing import Any

from cfcore.data.reading.column import Column
from cfcore.data.reading.table import Table
from cfcore.data.reading.types import ReadOptions
from cfcore.runtime.arrays import Ints

# The column of each role that is settled so far; None where there is none.
Found = dict[str, int | None]


def ids_of(table: Table, found: Found) -> list[Column]:
    return [table.columns[at] for role in ("user", "item") if (at := found.get(role)) is not None]


@dataclass(frozen=True, eq=False)
class Entries:
    """One would-be rating each. `rows` says where in a wide table they stand; a long one has one a row."""

    users: Column
    items: Column
    values: Column | None
    times: Column | None = None
    titles: Column | None = None
    values_name: str = ""
    rows: Ints | None = None


@dataclass
class Decisions:
    """The options, filled in as they are worked out, and what is worth telling about that."""

    options: ReadOptions
    notes: list[str] = field(default_factory=list)

    def settle(self, **options: Any) -> None:
        self.options = replace(self.options, **options)

    def note(self, sentence: str) -> None:
        self.notes.append(sentence)
