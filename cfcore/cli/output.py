"""Printing. Results go to standard output; progress, notes and errors to standard error."""

import json
import math
import os
import re
import shlex
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any

import click

from cfcore.errors import AmbiguityError, InputError, message_of
from cfcore.runtime.progress import Progress, watched

if TYPE_CHECKING:
    import pandas as pd


@contextmanager
def running() -> Iterator[None]:
    """Shows progress on a terminal, and turns bad input into a message and exit status 2."""
    from rich.console import Console
    from rich.live import Live
    from rich.text import Text

    progress, console = Progress(), Console(stderr=True)
    line = Live(
        console=console,
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
        get_renderable=lambda: Text(f"{progress.text} {progress.fraction:.0%}", style="dim"),
    )
    try:
        with watched(progress), line if console.is_terminal else nullcontext():
            yield
            sys.stdout.flush()  # A full disk may show only now.
    except (InputError, MemoryError) as error:
        note(
            [
                f"Error: {message_of(error)}{_option_hint(error) if isinstance(error, AmbiguityError) else ''}"
            ]
        )
        sys.exit(2)
    except BrokenPipeError:  # The reader has had enough, as `head` does. Click ends quietly.
        raise
    except OSError as error:
        note(
            [f"Error: {error.filename or 'The output'} cannot be used: {error.strerror or error}."]
        )
        os.dup2(
            os.open(os.devnull, os.O_WRONLY), 1
        )  # Else Python would try to write the rest once more as it exits.
        sys.exit(2)


def _option_hint(error: AmbiguityError) -> str:
    if not error.option:
        return ""
    is_column = error.option in ("user", "item", "rating", "time", "title")
    flag = f"--{error.option}-column" if is_column else f"--{error.option.replace('_', '-')}"
    switches = (
        {"true": flag, "false": flag.replace("--", "--no-")} if error.option == "header" else {}
    )
    ways = [
        switches.get(choice.lower(), f"{flag} {shlex.quote(choice)}") for choice in error.choices
    ]
    return f" Pass {' or '.join(ways) or flag}."


def _printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)


def say(lines: Iterable[str]) -> None:
    for line in lines:
        print(_printable(line))


def print_exactly(texts: Iterable[str]) -> None:
    """Print texts with their own line ends. On Windows, `print` would turn CSV's CRLF into CRCRLF."""
    for text in texts:
        click.echo(text.encode(), nl=False)


def note(lines: Iterable[str]) -> None:
    for line in lines:
        print(_printable(line), file=sys.stderr)


def print_json(document: dict[str, Any]) -> None:
    click.echo(json.dumps(document, allow_nan=False))


def records(frame: "pd.DataFrame") -> Any:
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def print_table(frame: "pd.DataFrame", missing: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    def cell(value: object) -> Text:
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return Text(missing)
        return Text(f"{value:.4f}" if isinstance(value, float) else _printable(str(value)))

    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for name in frame.columns:
        table.add_column(
            Text(name),
            justify="right" if frame[name].dtype.kind in "if" else "left",
            overflow="fold",
        )
    for row in frame.itertuples(index=False):
        table.add_row(*map(cell, row))
    Console(width=None if sys.stdout.isatty() else 240).print(table)
