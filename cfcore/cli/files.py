"""The files that a command's options ask for, which are written only if its work succeeds."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from cfcore.cli.output import print_exactly
from cfcore.runtime.outputs import check_outputs, write_outputs

PLUGIN_FILES = "cfcore.plugin_files"  # Where Click's context keeps the files of --plugin.


class OutputFiles:
    """The files that a command is asked to write.

    Create this before the work starts. It refuses a path that the command also reads.

    Args:
        paths: Each output's path by the name of its option, or None if the option was not given.
        inputs: The files and folders that the command reads. Its plug-ins are added to them.
    """

    def __init__(self, paths: Mapping[str, Path | None], inputs: Iterable[Path]) -> None:
        from cfcore.data.reading.formats.files import data_files_in

        self.paths = {option: path for option, path in paths.items() if path is not None}
        self._inputs = [file for path in inputs for file in data_files_in(path)]
        self._inputs += click.get_current_context().meta.get(PLUGIN_FILES, [])
        paths_on_disk = [path for path in self.paths.values() if not _is_standard_output(path)]
        check_outputs(paths_on_disk, self._inputs)

    def write(self, texts: Mapping[str, str]) -> None:
        """Write each of {option name: text} to its file, or print it if that is standard output."""
        files = {}
        for option, path in self.paths.items():
            if _is_standard_output(path):
                print_exactly([texts[option]])
            else:
                files[path] = texts[option].encode()
        write_outputs(files, self._inputs)


def _is_standard_output(path: Path) -> bool:
    """Return whether a path stands for standard output.

    Such text must be printed, and not written as a file, to stay in order with the other output.
    """
    return path in (Path("-"), Path("/dev/stdout"))
