"""The limits on how much is read. Each check comes before the memory is spent."""

from cfcore.errors import InputError
from cfcore.runtime.memory import require_memory

MAX_UNPACKED_MB = 2500
MAX_ROWS = 110_000_000
MAX_COLUMNS = 50_000
MAX_FILES = 20_000

MEGABYTE = 2**20
# Building the data takes this much for each row, in codes, times and the order of the rows.
_BYTES_TO_SORT_A_ROW = 80


def check_memory(name: str, needed: float) -> None:
    """Raise an `InputError` if the `needed` bytes for reading `name` cannot be made free."""
    remedy = "Use a part of the data, or a machine with more memory."
    require_memory(needed, f"Reading {name}", remedy)


def check_size(name: str, size: int, copies: int = 3) -> None:
    """Raise an `InputError` if `size` bytes of content exceed the limit or the free memory.

    `copies` is how many times its size the content takes up while it is parsed.
    """
    if size > MAX_UNPACKED_MB * MEGABYTE:
        raise InputError(
            f"Unpacked, {name} is over the limit of {MAX_UNPACKED_MB:,} MB. Use a part of it."
        )
    check_memory(name, size * copies)


def check_shape(name: str, rows: int, columns: int, cell_bytes: int = 12) -> None:
    """Raise an `InputError` if a table of this shape exceeds the limits or the free memory.

    `cell_bytes` is the memory that each cell is expected to take.
    """
    if rows > MAX_ROWS:
        raise InputError(
            f"With {rows:,} rows, {name} is over the limit of {MAX_ROWS:,} rows. Use a part of it."
        )
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{name} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save one rating a row."
        )
    row_bytes = columns * cell_bytes + _BYTES_TO_SORT_A_ROW
    check_memory(f"{rows:,} rows of {name}", rows * row_bytes)
