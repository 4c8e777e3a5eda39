"""Downloads that may take long to make. The browser gives up on one that takes three minutes after the click."""

import io
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping

import pandas as pd
import streamlit as st

from cfcore.runtime.cache import key_of
from cfcore.text import csv_chunks
from cfcore.ui.framework import jobs, state, widgets

_QUICK_SECONDS = 20
Content = (
    Mapping[str, bytes] | Iterable[pd.DataFrame]
)  # The files of a zip, or the parts of a CSV file.


class _Requested(dict[str, object]):
    """For each file name, the key of the content that the visitor asked for."""


def offer(
    label: str,
    name: str,
    seconds: float,
    make: Callable[..., Content],
    *args: object,
    help: str | None = None,
) -> None:
    """A quick file is made on the click. A slow one is first prepared, as a job with progress that can be stopped."""
    if seconds <= _QUICK_SECONDS:
        widgets.download(label, name, lambda: _packed(make(*args)), help)
        return
    requested, request = state.own(_Requested), (make, args)

    def prepare() -> None:
        requested[name] = key_of(request)
        jobs.approve(name)

    if requested.get(name) != key_of(request):
        jobs.forget(name)
        st.button(f"Prepare: {label}", icon=":material/play_arrow:", on_click=prepare, help=help)
    elif made := jobs.stream(name, 1, _made, *request)[0]:
        widgets.download(label, name, lambda: made[0], help)


def _made(make: Callable[..., Content], arguments: tuple[object, ...]) -> Iterator[bytes]:
    yield _packed(make(*arguments))


def _packed(content: Content) -> bytes:
    if not isinstance(content, Mapping):
        # With the byte-order mark, Excel reads accents right.
        return "".join(csv_chunks(content)).encode("utf-8-sig")
    with zipfile.ZipFile(
        packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1
    ) as archive:
        for member, data in content.items():
            archive.writestr(member, data)
    return packed.getvalue()
