"""Downloads that may take long to make.

The browser gives up on a download that has not begun three minutes after the click. So a slow file
is made first, as a job with progress and a button that stops it.
"""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping

import pandas as pd
import streamlit as st

from cfcore.csv_writing import csv_chunks
from cfcore.ui.framework import jobs, widgets

# A file that should take no longer than this is made on the click, without a progress bar.
_QUICK_SECONDS = 20
# A text, the files of a zip by their names, or the parts of one CSV file.
Content = str | Mapping[str, bytes] | Iterable[pd.DataFrame]


def offer(
    label: str,
    file_name: str,
    seconds: float,
    make: Callable[..., Content],
    *arguments: object,
    help: str | None = None,
) -> None:
    """Show a button that downloads `make(*arguments)`, which should take about `seconds`.

    A slow file first gets a button that prepares it.
    """
    if seconds <= _QUICK_SECONDS:
        widgets.download(label, file_name, lambda: _as_file(make(*arguments)), help)
        return
    request = (make, arguments)
    if jobs.started(file_name, request) is None:
        jobs.forget(file_name)
        st.button(
            f"Prepare: {label}",
            icon=":material/play_arrow:",
            on_click=jobs.start,
            args=(file_name, request),
            help=help,
        )
        return
    prepared, _ = jobs.stream(file_name, jobs.UNCOUNTED, _prepare, make, arguments)
    if prepared:
        widgets.download(label, file_name, lambda: prepared[0], help)


def _prepare(make: Callable[..., Content], arguments: tuple[object, ...]) -> Iterator[bytes]:
    """Yield the finished file as the one item of a job, for which the page need not wait."""
    yield _as_file(make(*arguments))


def _as_file(content: Content) -> bytes:
    """Return the bytes of a text, of a zip of named files, or of a CSV file of several tables."""
    if isinstance(content, str):
        return content.encode()
    if not isinstance(content, Mapping):
        return "".join(csv_chunks(content)).encode(widgets.CSV_ENCODING)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in content.items():
            archive.writestr(name, data)
    return buffer.getvalue()
