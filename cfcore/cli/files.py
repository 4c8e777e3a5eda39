"""The files that a command's options ask for. Nothing is written until the work has succeeded."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import click

from cfcore.cli.output import print_exactly
from cfcore.runtime.outputs import check_outputs, write_outputs

PLUGIN_FILES = "cfcore.plugin_files"  # Where Click's context keeps the files of --plugin.


class OutputFiles:
    """The paths that a command should write, by the names of their options.

    Creating this refuses a path that is also one of the command's `inputs`.
    """

    def __init__(self, paths: Mapping[str, Path | None], inputs: Iterable[Path]) -> None:
        from cfcore.data.reading.formats.files import data_files_in

        self.paths = {option: path for option, path in paths.items() if path is not None}
        self._inputs = [file for path in inputs for file in data_files_in(path)]
        self._inputs += click.get_current_context().meta.get(PLUGIN_FILES, [])
        check_outputs(
            (path for path in self.paths.values() if not _is_standard_output(path)), self._inputs
        )

    def write(self, texts: Mapping[str, str]) -> None:
        """Write each option's text to its path."""
        files = {}
        for option, path in self.paths.items():
            if _is_standard_output(path):
                print_exactly([texts[option]])
            else:
                files[path] = texts[option].encode()
        write_outputs(files, self._inputs)


def _is_standard_output(path: Path) -> bool:
    """Return whether the path names standard output, whose text must stay in order with the rest."""
    return path in (Path("-"), Path("/dev/stdout"))
