"""Printing. Results go to standard output; progress, notes and errors to standard error."""

import json
import math
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import click

from cfcore.errors import AmbiguityError, InputError, message_of
from cfcore.runtime.progress import Progress, watched

if TYPE_CHECKING:
    import pandas as pd

_ERROR_STATUS = 2  # The exit status after bad input, which is also Click's for a wrong option.
_STANDARD_OUTPUT = 1  # Its file descriptor.
_PIPED_TABLE_WIDTH = 240  # Outside a terminal, a table wraps only beyond this many columns.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
# The reading options whose flags end in -column.
_COLUMN_OPTIONS = ("user", "item", "rating", "time", "title")
# The reading options that have two flags, as in --header and --no-header.
_ON_OFF_OPTIONS = "header", "item_lists"


@contextmanager
def running() -> Iterator[None]:
    """Run a command's work with a line of progress, and end the process cleanly if it fails.

    Bad input, a lack of memory and a file that cannot be used each become a message on standard
    error and exit status 2.
    """
    progress = Progress()
    progress_line = _progress_line(progress)
    try:
        with watched(progress), progress_line:
            yield
            sys.stdout.flush()  # A full disk may show only when the buffer is written.
    except (InputError, MemoryError) as error:
        advice = error.advice(_as_typed, " ") if isinstance(error, AmbiguityError) else ""
        hint = f" {advice}" if advice else ""
        print_notes([f"Error: {message_of(error)}{hint}"])
        sys.exit(_ERROR_STATUS)
    except BrokenPipeError:  # The reader has had enough, as `head` does. Click ends quietly.
        raise
    except OSError as error:
        subject = error.filename or "The output"
        print_notes([f"Error: {subject} cannot be used: {error.strerror or error}."])
        # Discard the unwritten output, which Python would try to write once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), _STANDARD_OUTPUT)
        sys.exit(_ERROR_STATUS)


def _progress_line(progress: Progress) -> AbstractContextManager[object]:
    """Return a context that shows `progress` in a live line, if standard error is a terminal."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    console = Console(stderr=True)
    if not console.is_terminal:
        return nullcontext()
    return Live(
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        get_renderable=lambda: Text(f"{progress.text} {progress.fraction:.0%}", style="dim"),
    )


def _as_typed(option: str, value: str | None) -> str:
    """Return what to type in a shell to give a reading option a value, or its flag for None."""
    name = f"{option}-column" if option in _COLUMN_OPTIONS else option.replace("_", "-")
    if option in _ON_OFF_OPTIONS and value == "false":
        return f"--no-{name}"
    if option in _ON_OFF_OPTIONS or value is None:
        return f"--{name}"
    return f"--{name} {shlex.quote(value)}"


def _printable(text: str) -> str:
    """Return text with spaces for its control characters, so that it cannot steer the terminal."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def print_lines(lines: Iterable[str]) -> None:
    """Print lines of results to standard output, without their control characters."""
    for line in lines:
        print(_printable(line))


def print_exactly(texts: Iterable[str]) -> None:
    """Print texts to standard output as UTF-8, with their own line ends and no others.

    On Windows, `print` would turn CSV's CRLF into CRCRLF.
    """
    for text in texts:
        click.echo(text.encode(), nl=False)


def print_notes(lines: Iterable[str]) -> None:
    """Print lines that are not results to standard error, without their control characters."""
    for line in lines:
        print(_printable(line), file=sys.stderr)


def note_no_effect(flag: str, reason: str) -> None:
    """Say on standard error that an option has no effect beside the others that were given."""
    print_notes([f"{flag} has no effect: {reason}."])


def print_json(document: dict[str, Any]) -> None:
    """Print a document to standard output as one line of strict JSON, which must hold no NaN."""
    click.echo(json.dumps(document, allow_nan=False))


def records(frame: "pd.DataFrame") -> Any:
    """Return a table as a list with a dict for each row, and None for missing values, for JSON."""
    with_nones = frame.astype(object).where(frame.notna(), None)
    return with_nones.to_dict("records")


def print_table(frame: "pd.DataFrame", missing: str = "") -> None:
    """Print a table to standard output in aligned columns, with `missing` for a missing value."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name in frame.columns:
        is_numeric = frame[name].dtype.kind in ("i", "f")
        table.add_column(Text(name), justify="right" if is_numeric else "left", overflow="fold")
    for row in frame.itertuples(index=False):
        # Rich would read markup in a plain string, but not in a Text.
        cells = [Text(_cell_text(value, missing)) for value in row]
        table.add_row(*cells)
    width = None if sys.stdout.isatty() else _PIPED_TABLE_WIDTH
    Console(width=width).print(table)


def _cell_text(value: object, missing: str) -> str:
    """Return a value as a table shows it: `missing` for None or NaN, four decimals for a float."""
    if value is None:
        return missing
    if isinstance(value, float):
        return missing if math.isnan(value) else f"{value:.4f}"
    return _printable(str(value))
