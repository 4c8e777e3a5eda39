"""The commands that write files for other systems."""

from pathlib import Path

import click

from cfcore.cli import options
from cfcore.cli.loading import load
from cfcore.cli.options import Options
from cfcore.cli.output import print_lines, running


@click.command()
@options.data
@click.option("--split", "spec", metavar="SPEC", help="As for evaluate.")
@options.folder
@options.reading
@running()
def split(data: tuple[str, ...], spec: str | None, out: Path, reading: Options) -> None:
    """Write train.csv and test.csv, so that another system can train on the same data."""
    from cfcore.evaluation.rules import Rules
    from cfcore.workflows.export import write_split
    from cfcore.workflows.setup import Setup

    loaded = load(data, reading)
    setup = Setup.of(loaded, spec, None, Rules())
    written_paths = write_split(setup, out)
    print_lines(str(path) for path in written_paths)


@click.command()
@options.data
@options.model
@options.folder
@options.reading
@running()
def export(data: tuple[str, ...], model: str, out: Path, reading: Options) -> None:
    """Write a model's item weights or vectors as Parquet, and its settings as JSON."""
    from cfcore import api

    loaded = load(data, reading)
    written_paths = api.export(loaded, model, out)
    print_lines(str(path) for path in written_paths)


ALL = (split, export)
