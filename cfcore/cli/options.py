"""The options that several commands share.

An option that is not given is not passed on, so the engine's default holds.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import click

from cfcore.arguments import EMPTY_PATH
from cfcore.cli.files import PLUGIN_FILES
from cfcore.cli.output import running

Options = dict[str, Any]  # The values of the options that were given, by the engine's names.
Command = Callable[..., None]
Decorator = Callable[[Command], Command]

_LONGEST_LIST = 10**6  # The most entries that -n may ask for.


class NamedPath(click.Path):
    """A path that must not be empty, as it is after a shell has expanded an unset variable.

    Python would take an empty path for the working folder, and read or write the files there.
    """

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        """Refuse an empty path, and check any other as `click.Path` does."""
        if value == "":
            self.fail(EMPTY_PATH, param, ctx)
        return super().convert(value, param, ctx)


# The engine opens an input, and words the error if it cannot.
input_path = NamedPath(readable=False)


class _Option(NamedTuple):
    """The declaration of one option: its flag, and the keyword arguments for `click.option`."""

    flag: str
    details: dict[str, Any]


def _option(flag: str, help: str, metavar: str | None = None, **details: Any) -> _Option:
    """Declare an option. `metavar` stands for its value in the help, and `details` go to Click."""
    return _Option(flag, {"help": help, "metavar": metavar, **details})


def _choice(flag: str, help: str, choices: list[str]) -> _Option:
    """Declare an option whose value must be one of `choices`."""
    return _Option(flag, {"help": help, "type": click.Choice(choices)})


def _bundle(name: str, *options: _Option) -> Decorator:
    """Return a decorator that adds options to a command, which gets them as one dict, `name`."""

    def collect(context: click.Context, option: click.Parameter, value: object) -> None:
        """Put an option's value into the bundle's dict if it was given, under the engine's name."""
        bundle = context.params.setdefault(name, {})
        if value is not None:
            # The engine calls --user-column just `user`, and likewise for the other columns.
            bundle[str(option.name).removesuffix("_column")] = value

    def add_options(command: Command) -> Command:
        """Add all of the bundle's options to a command."""
        # Click lists the option that was added last at the top of the help.
        for flag, details in reversed(options):
            add = click.option(flag, default=None, expose_value=False, callback=collect, **details)
            command = add(command)
        return command

    return add_options


def _load_plugins(context: click.Context, option: click.Parameter, files: tuple[str, ...]) -> None:
    """Load the models in the files of --plugin, and note the files so that no output replaces them.

    Click calls this while it parses the command line.
    """
    context.meta[PLUGIN_FILES] = [Path(file).expanduser() for file in files]
    for file in files:
        with running():
            from cfcore import api

            api.load_plugin(file)


plugins = click.option(
    "--plugin",
    multiple=True,
    metavar="FILE",
    expose_value=False,
    callback=_load_plugins,
    help="A Python file with models of your own. Repeatable.",
)
folder = click.option(
    "--out",
    required=True,
    type=NamedPath(file_okay=False, path_type=Path),
    help="The folder to write to.",
)
data = click.argument("data", nargs=-1, required=True, type=input_path)
model = click.option(
    "--model", required=True, metavar="SPEC", help="Such as item_knn:similarity=cosine,k=40."
)
count = click.option(
    "-n",
    type=click.IntRange(1, _LONGEST_LIST),
    default=10,
    show_default=True,
    help="How many to list.",
)
output_file = NamedPath(dir_okay=False, allow_dash=True, readable=False, path_type=Path)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

# How DATA is read and filtered.
reading = _bundle(
    "reading",
    _option("--items", "A file of item titles, genres and other details.", "FILE", type=input_path),
    _option(
        "--users-file",
        "A file of details about users, such as their country.",
        "FILE",
        type=input_path,
    ),
    _option("--user-column", "By name, or by number from 1.", "COLUMN"),
    _option("--item-column", "By name or number.", "COLUMN"),
    _option("--rating-column", "By name or number; 'none' makes the data implicit.", "COLUMN"),
    _option("--time-column", "By name or number, or 'none'.", "COLUMN"),
    _option("--title-column", "By name or number, or 'none'.", "COLUMN"),
    _option("--swap", "Swap users and items.", is_flag=True),
    _choice(
        "--layout",
        "A line is a rating, a matrix row, a history or a basket.",
        ["long", "wide", "lists", "baskets"],
    ),
    _option("--header/--no-header", "Whether the first row names the columns."),
    _option("--encoding", "Such as utf-8 or cp1251.", "NAME"),
    _option("--separator", "A character, or tab or space.", "TEXT"),
    _option("--sheet", "The sheet of a workbook, or 'all' to stack those that are alike.", "NAME"),
    _choice("--zeros", "What a 0 means.", ["ratings", "unrated"]),
    _option("--not-rated", "Markers for 'not rated', such as -1,99, or 'none'.", "LIST"),
    _option(
        "--scale",
        "The lowest and the highest real rating. By default, strays are left out.",
        "LOW,HIGH",
    ),
    _choice("--dates", "How to read 01/02/03.", ["day-first", "month-first", "year-first"]),
    _choice("--values", "Counts, such as plays, make the data implicit.", ["ratings", "counts"]),
    _option(
        "--keep",
        "Keep only such rows, as in country=Peru,Chile. Repeatable.",
        "COLUMN=VALUES",
        multiple=True,
    ),
    _option(
        "--drop",
        "Leave out such rows, as in status=returned. Repeatable.",
        "COLUMN=VALUES",
        multiple=True,
    ),
    _option(
        "--weights",
        "Count rows by their event type, as in event=view:1,purchase:5. Others are left out.",
        "COLUMN=VALUE:W,…",
    ),
    _option(
        "--missing-ids",
        "Ids or headings that are no user or item, such as N/A,user:0, or 'none'.",
        "LIST",
    ),
    _option("--item-lists/--no-item-lists", "Whether a cell lists several items."),
    _choice("--spellings", "For ids that differ only in case and spaces.", ["apart", "merged"]),
    _choice(
        "--join",
        "Which row to join where an order has several; 'none' joins no tables.",
        ["first", "last", "none"],
    ),
    _option("--accept", "Take the likeliest reading instead of asking.", is_flag=True),
    _option("--min-user-ratings", "Leave out users with fewer.", "N"),
    _option("--min-item-ratings", "Leave out items with fewer.", "N"),
    _option("--liked-from", "Keep ratings of at least this, as implicit data.", "R"),
)

# Which items a list of recommendations may hold.
listing = _bundle(
    "listing",
    _option("-n", "How many to list; 10 by default.", "N"),
    _choice("--repeats", "Whether to list items of the history too.", ["exclude", "include"]),
    _option("--genre", "List only items of this genre.", "NAME"),
    _option("--tail-only", "Leave out the short head.", is_flag=True),
    _option("--head-share", "The share of the ratings that the short head holds.", "S"),
    _option(
        "--exclude",
        "Never list the items in this file, which has an id or a title a line.",
        "FILE",
        type=input_path,
    ),
)

# The split and the rules of a test.
testing = _bundle(
    "testing",
    _option(
        "--split",
        "holdout, user_holdout, time, rolling, leave_last_out or kfold. "
        "A dated log defaults to time.",
        "SPEC",
    ),
    _option("--test", "A file of test ratings, instead of a split.", "FILE", type=input_path),
    _choice(
        "--test-scale", "For test ratings on another scale than the data's.", ["convert", "keep"]
    ),
    _choice(
        "--repeats", "Whether items that a user had before count as hits.", ["exclude", "include"]
    ),
    _option("--relevant", "Held-out ratings of at least this are cases.", "R"),
    _option("--head-share", "The share of the ratings that the short head holds.", "S"),
    _option(
        "--negatives", "How many unrated items a case is ranked among in the sampled protocol.", "M"
    ),
    _choice("--sampling", "Average over all draws, or take one.", ["exact", "drawn"]),
    _option("--runs", "Repeat with further seeds for the split and the models.", "R"),
    _option("--users", "Test a random sample of this many users.", "N"),
    _option("--max-n", "The longest list.", "N"),
    _option("--seed", "For draws, intervals and searches. A split has its own.", "N"),
)

# What tuning aims for.
goal = _bundle(
    "goal",
    _option(
        "--metric", "What to be best at, such as recall, full_recall, ndcg, map or rmse.", "NAME"
    ),
    _choice("--segment", "Whose cases count.", ["all", "head", "tail", "balanced"]),
    _option("-n", "The list length of the metric.", "N"),
)
