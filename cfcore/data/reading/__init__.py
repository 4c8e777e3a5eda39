"""People's files, as they come, to a `Dataset`.

bytes (`files`) → a table of text (`delimited`, `workbooks`, `records`, `header`) → which column is what
(`layout`, `wide`, `long`) → what the values mean (`values`, `times`) → every row accounted for (`cleaning`).
"""

from cfcore.data.reading.held_out import read_test
from cfcore.data.reading.limits import MAX_COLUMNS, MAX_ROWS, MAX_UNPACKED_MB, MAX_UPLOAD_MB
from cfcore.data.reading.reader import read
from cfcore.data.reading.types import File, Preview, Reading, ReadOptions, Source, Unclear

__all__ = [
    "MAX_COLUMNS",
    "MAX_ROWS",
    "MAX_UNPACKED_MB",
    "MAX_UPLOAD_MB",
    "File",
    "Preview",
    "ReadOptions",
    "Reading",
    "Source",
    "Unclear",
    "read",
    "read_test",
]
