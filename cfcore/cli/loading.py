"""Loading DATA, and saying how it was read."""

from typing import TYPE_CHECKING

from cfcore.cli.options import Options
from cfcore.cli.output import print_notes

if TYPE_CHECKING:
    import pandas as pd

    from cfcore.data.reading import Reading
    from cfcore.data.recipe import Loaded

_MOST_LINES_NAMED = 10  # A note on rows that were left out names at most this many lines.


def load(sources: tuple[str, ...], reading: Options) -> "Loaded":
    """Load a command's DATA, and print to standard error how it was read and what was left out.

    Args:
        sources: The paths or the name given as DATA. A download's terms are printed first.
        reading: The options for reading and filtering, as `api.load` takes them.
    """
    from cfcore import api
    from cfcore.data.downloads import DOWNLOADS

    print_notes(DOWNLOADS[source].terms for source in sources if source in DOWNLOADS)
    loaded = api.load(sources, **reading)
    if loaded.reading:
        print_notes(loaded.reading.notes)
        for reason, rows in loaded.reading.left_out.groupby("reason", observed=True):
            print_notes([_left_out_note(loaded.reading, str(reason), rows)])
    return loaded


def _left_out_note(reading: "Reading", reason: str, rows: "pd.DataFrame") -> str:
    """Return a sentence that counts the rows left out for one reason, with their first lines."""
    from cfcore.data.words import marked_entries

    line_numbers = rows["line"].unique()
    named_lines = [str(number) for number in line_numbers[:_MOST_LINES_NAMED]]
    if len(line_numbers) > _MOST_LINES_NAMED:
        named_lines.append("…")
    action = "Merged" if reason == "repeated" else "Left out"
    entries = marked_entries(reading) if reason == "marked" else f"{len(rows):,} as {reason}"
    return f"{action} {entries} (line {', '.join(named_lines)})."
