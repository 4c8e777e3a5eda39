"""The report on loaded files: how they were read, and what became of their rows."""

from pathlib import Path

import streamlit as st

from cfcore.data.dataset import Dataset
from cfcore.data.reading import File, Reading, ReadOptions
from cfcore.data.reading.options import LIST_LAYOUTS
from cfcore.data.words import Words, marked_entries
from cfcore.text import for_markdown
from cfcore.ui.common import sources
from cfcore.ui.data import read_options
from cfcore.ui.framework import notices, uploads, widgets
from cfcore.ui.framework.uploads import Attempt

# The wording for those of the reader's reasons to drop an entry whose own name does not say enough.
_DROP_REASONS = {
    "repeated": "merged as repeats",
    "filtered": "filtered out",
    "stray": "off the rating scale",
    "unmatched": "without a partner in the join",
}
# The page lists this many of the dropped entries. The download has them all.
_MOST_LISTED_ENTRIES = 1000


def show_summary(attempt: Attempt, reading: Reading) -> None:
    """Say which columns of the files were used, above the controls that change that."""
    words = Words.of(reading.data, reading)
    notices.notes([*reading.preview.joins, _describe_layout(reading.preview.options, words)])
    with st.expander("Change how it is read", icon=":material/edit:", key="change reading"):
        read_options.show_first_rows(reading.preview)
        read_options.show_controls(attempt, reading.preview, "loaded")


def _describe_layout(used: ReadOptions, words: Words) -> str:
    """Return a sentence that says where in a file the reader found the users and the items."""
    if used.layout == "baskets":
        return "Each line is one basket."
    if used.layout in LIST_LAYOUTS:
        return "Each line is a user and then their items."
    if used.layout == "wide":
        return _describe_wide_layout(used, words)
    return _describe_long_layout(used, words)


def _describe_wide_layout(used: ReadOptions, words: Words) -> str:
    """Return a sentence on what the rows and the columns of a matrix of ratings stand for."""
    rows_are_users = bool(used.user) != used.swap
    row_noun = words.user if rows_are_users else words.item
    column_noun = words.item if rows_are_users else words.user
    label_columns = read_options.columns_by_role(used).values()
    named_in = "".join(f", named in “{column}”" for column in label_columns)
    return f"Each row is one {row_noun}{named_in}, and each column one {column_noun}."


def _describe_long_layout(used: ReadOptions, words: Words) -> str:
    """Return a sentence on what was taken from each column of a file with a rating a line."""
    contents = {
        "user": f"{words.user}s",
        "item": f"{words.item}s",
        "rating": used.values,
        "time": "times",
    }
    parts = [
        f"{contents.get(role, 'titles')} from “{column}”"
        for role, column in read_options.columns_by_role(used).items()
    ]
    return f"CF Lab took {', '.join(parts)}."


def show_details(attempt: Attempt, reading: Reading) -> None:
    """Show how many entries were kept, which were dropped, and the controls that add more files."""
    counts = [f"{len(reading.data):,} kept"]
    for reason, count in reading.dropped.items():
        if reason == "marked":
            counts.append(f"{marked_entries(reading)} left out")
        else:
            counts.append(f"{count:,} {_DROP_REASONS.get(reason, reason)}")
    st.markdown(f"**Of {reading.rows:,} entries: {', '.join(counts)}.**")
    notes = [note for note in reading.notes if note not in reading.preview.joins]
    notices.caption(" ".join([*notes, _describe_kept_details(reading.data)]))
    if reading.dropped:
        with st.expander("Merged and left-out entries", type="compact"):
            widgets.table(reading.left_out.head(_MOST_LISTED_ENTRIES), rows=5)
            widgets.download_csv("Download all", "left-out.csv", lambda: reading.left_out)
    with st.expander("Add titles, genres or details of users", type="compact", key="more files"):
        _show_file_controls(attempt)


def _describe_kept_details(data: Dataset) -> str:
    """Return a sentence such as "Kept the users' country.", or "" if the data has no details."""
    parts = [
        f"{axis.kind}s' {', '.join(axis.details.columns)}"
        for axis in (data.users, data.items)
        if axis.details.size
    ]
    return f"Kept the {' and the '.join(parts)}." if parts else ""


def _show_file_controls(attempt: Attempt) -> None:
    """Show an uploader that adds files to an attempt, and a button to remove each of several."""

    def read_with(*files: File | Path) -> None:
        sources.step(uploads.with_files, attempt, files)

    def add(new_files: list[File]) -> None:
        read_with(*attempt.files, *new_files)

    removable_files = attempt.files if len(attempt.files) > 1 else ()
    with st.container(horizontal=True):
        for index, file in enumerate(removable_files):
            st.button(
                for_markdown(f"Remove {file.name}"),
                key=f"remove {index}",
                icon=":material/close:",
                on_click=read_with,
                args=[other for other in attempt.files if other is not file],
            )
    tooltip = (
        "A file has an id in one column, and titles, genres or other details in the others. "
        "Several files are merged."
    )
    widgets.take_files("Titles or users", "titles", add, tooltip, several=True)
