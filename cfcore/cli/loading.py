"""Loading DATA, and saying how it was read."""

from typing import TYPE_CHECKING

from cfcore.cli.options import Options
from cfcore.cli.output import note

if TYPE_CHECKING:
    from cfcore.data.recipe import Loaded


def load(sources: tuple[str, ...], reading: Options) -> "Loaded":
    from cfcore import api
    from cfcore.data.downloads import DOWNLOADS

    note(DOWNLOADS[source].terms for source in sources if source in DOWNLOADS)
    loaded = api.load(sources, **reading)
    if account := loaded.reading:
        note(account.notes)
        for reason, rows in account.left_out.groupby("reason", observed=True):
            lines = ", ".join(map(str, rows["line"].unique()[:10])) + (
                ", …" if len(rows) > 10 else ""
            )
            note(
                [
                    f"{'Merged' if reason == 'repeated' else 'Left out'} {len(rows):,} as {reason} (line {lines})."
                ]
            )
    return loaded
