"""The reader, which turns people's files into a `Dataset`, in whatever form they come.

`formats` turns bytes into tables, `planning` decides what the tables mean, and `build` follows that
plan.
"""

from cfcore.data.reading.formats.files import File, Source
from cfcore.data.reading.held_out import read_test
from cfcore.data.reading.options import ReadOptions
from cfcore.data.reading.reader import read, read_frame
from cfcore.data.reading.types import Reading, UnclearError

__all__ = [
    "File",
    "ReadOptions",
    "Reading",
    "Source",
    "UnclearError",
    "read",
    "read_frame",
    "read_test",
]
