"""The `cfcore` command.

The engine is imported only once a command runs, so that `--help` is instant.
"""

import io
import signal
import sys

import click

from cfcore.cli import exporting, inspecting, options, serve, studying

_HELP = """\
CF Lab: inspect and compare collaborative filtering models. With no command, it opens the dashboard.

DATA is a file, a folder, an archive, or a name such as movielens-small or toy.
A SPEC is NAME or NAME:KEY=VALUE,KEY=VALUE, as in item_knn:similarity=cosine,k=40.
"""
_HELP_FLAGS = ["-h", "--help"]
_HELP_WIDTH = 110  # Help is wrapped at this many columns, however wide the terminal is.


@click.group(
    help=_HELP,
    context_settings={"help_option_names": _HELP_FLAGS, "max_content_width": _HELP_WIDTH},
)
@click.version_option(package_name="cfcore")
def cfcore() -> None:
    """Group the commands under one name. The group itself has nothing to do."""


for command in (serve.serve, *inspecting.ALL, *studying.ALL, *exporting.ALL):
    cfcore.add_command(options.plugins(command))


def main() -> None:
    """Run the command that the process's arguments name, or `serve` if they name none."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Ending as on Ctrl-C lets a command delete its temporary files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    arguments = sys.argv[1:]
    if _means_serve(arguments):
        arguments = ["serve", *arguments]
    cfcore(arguments, prog_name="cfcore")


def _means_serve(arguments: list[str]) -> bool:
    """Return whether a command line names no command, and asks for neither help nor the version."""
    if not arguments:
        return True
    first = arguments[0]
    return first.startswith("-") and first not in (*_HELP_FLAGS, "--version")
