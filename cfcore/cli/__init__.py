"""The `cfcore` command. The engine is imported only once a command runs, so that `--help` is instant."""

import io
import signal
import sys

import click

from cfcore.cli import exporting, inspecting, options, serve, studying


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="cfcore")
def cfcore() -> None:
    """CF Lab: inspect and compare collaborative filtering models. With no command, it opens the dashboard.

    DATA is a file, a folder, an archive, or a name such as movielens-small or toy.
    A SPEC is NAME or NAME:KEY=VALUE,KEY=VALUE, as in item_knn:similarity=cosine,k=40.
    """


for command in (serve.serve, *inspecting.ALL, *studying.ALL, *exporting.ALL):
    cfcore.add_command(options.plugins(command))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # Ending as on Ctrl-C lets a command delete its temporary files.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    words = sys.argv[1:]
    is_bare = not words or (
        words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")
    )
    cfcore(["serve", *words] if is_bare else words, prog_name="cfcore")
