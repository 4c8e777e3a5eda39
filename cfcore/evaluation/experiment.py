"""An experiment as one readable file, and as a few lines of Python."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

from cfcore.arguments import as_path
from cfcore.data.catalog import DATA_SETS
from cfcore.data.filters import Filters
from cfcore.data.folds import Split
from cfcore.data.reading import ReadOptions
from cfcore.data.reading.formats.files import data_files_in
from cfcore.data.recipe import Recipe
from cfcore.data.splits import SPLITS
from cfcore.errors import InputError
from cfcore.evaluation import migrations
from cfcore.evaluation.metrics.registry import RECALLS, metric_named
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Study
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.runtime.outputs import write_outputs

FORMAT = "cf-lab-experiment"  # Every experiment file names this as its format.
VERSION = 3  # The version of the format that is written.
DATA_DIFFERS = (
    "The data differs from what this experiment was saved with, so the figures may differ too."
)


@dataclass(frozen=True)
class Experiment:
    """Everything that decides an evaluation's figures, and how they were being viewed.

    Attributes:
        recipe: Where the data comes from, and how it is read and filtered.
        split: The SPEC of the split into training and test data.
        test: The path of a file of test ratings, which replaces `split`, or None.
        rules: The rules of the test.
        models: The models to test.
        implicit: Whether the data has no ratings, which changes some of the models' defaults.
        digest: A fingerprint of the split data, which shows whether that has changed.
        metric: The name of the metric to show.
        n: The list length to show.
        version: The version of the format that the experiment was read from.
        lists: The paths of the files of lists that were made elsewhere, by the lists' names.
        chart: The choices of the dashboard's chart, by their names in links.
        sidebar_model: The model in the dashboard's sidebar, if it was saved from there.
    """

    recipe: Recipe
    split: str
    test: str | None
    rules: Rules
    models: tuple[ModelSpec, ...]
    implicit: bool
    digest: str
    metric: str = "recall"
    n: int = 10
    version: int = VERSION
    lists: Mapping[str, str] = field(default_factory=dict)
    chart: Mapping[str, str] = field(default_factory=dict)
    sidebar_model: ModelSpec | None = None

    def notes(self, study: Study, strays: int = 0) -> list[str]:
        """Return sentences that say why a new run's figures may differ from the saved ones.

        Either the data has changed, or the release that saved it had methods that were corrected.

        Args:
            study: The split and the rules of the new run.
            strays: How many ratings the reader left out because they are far off the scale.
        """
        split_corrections = list(migrations.corrections_to_the_split(self.version, study, strays))
        score_corrections = list(
            migrations.corrections_to_the_scores(self.version, study, self.models, bool(self.lists))
        )
        has_other_digest = not self.matches(study.split)
        notes = []
        if has_other_digest and not split_corrections:
            files = [path for path in (*self.recipe.sources, self.test) if path]
            notes.append(f"{DATA_DIFFERS} It was saved with {' and '.join(files)}.")
        if corrections := split_corrections + score_corrections:
            release = migrations.RELEASES[self.version]
            notes.append(
                f"This experiment was saved by CF Lab {release}. "
                f"Its settings are kept, but {'; '.join(corrections)}."
            )
        if has_other_digest and split_corrections:
            notes.append(
                "Because of that, there is no way to check that the data is still the same."
            )
        return notes

    def matches(self, split: Split) -> bool:
        """Return whether a split has the same training and test data as this was saved with."""
        return split.digest == self.digest

    @property
    def input_files(self) -> list[Path]:
        """The files on disk that a run of this experiment reads."""
        paths = list(self.recipe.paths)
        for path_text in (self.test, *self.lists.values()):
            if path_text:
                paths.append(Path(path_text).expanduser())
        return [file for path in paths for file in data_files_in(path)]

    def with_paths(self, change: Callable[[str], str]) -> "Experiment":
        """Return the experiment with `change` applied to the path of each of its input files."""
        lists = {name: change(path) for name, path in self.lists.items()}
        recipe = self.recipe.with_paths(change)
        test = change(self.test) if self.test else self.test
        return replace(self, recipe=recipe, test=test, lists=lists)

    def for_file(self, file: Path) -> "Experiment":
        """Return the experiment as it is saved in `file`, with relative paths from that folder."""
        folder = file.absolute().parent.resolve()
        return self.with_paths(partial(_relative_to, folder))

    def save(self, file: str | Path) -> None:
        """Write the experiment file, so that it runs from any working folder.

        It refuses to overwrite one of the experiment's own input files.
        """
        path = as_path(file)
        content = self.for_file(path).to_json().encode()
        write_outputs({path: content}, self.input_files)

    def to_json(self) -> str:
        """Return the text of the experiment's file.

        Defaults are spelled out, so that a later change of defaults cannot change the figures.
        """
        sources = list(self.recipe.sources)
        if self.recipe.method:  # The data is a named set, which may have settings of its own.
            sources = [DATA_SETS.parse(sources[0]).full_text]
        document = {
            "format": FORMAT,
            "version": VERSION,
            "data": asdict(self.recipe) | {"sources": sources, "implicit": self.implicit},
            "split": SPLITS.parse(self.split).full_text,
            "test": self.test,
            "digest": self.digest,
            "rules": asdict(self.rules),
            "models": [_model_entry(spec) for spec in self.models],
            "lists": dict(self.lists),
            "view": {
                "metric": self.metric,
                "n": self.n,
                "chart": dict(self.chart),
                "sidebar_model": _model_entry(self.sidebar_model) if self.sidebar_model else None,
            },
        }
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"

    @staticmethod
    def from_json(content: bytes) -> "Experiment":
        """Read an experiment file of any format so far, or raise an InputError with the cause."""
        try:
            return _read_experiment(json.loads(content))
        except InputError:
            raise
        except KeyError as error:
            cause = f"{error} is missing or wrong"
        except TypeError as error:
            cause = str(error)
        except (json.JSONDecodeError, UnicodeDecodeError):
            cause = "it is not JSON"
        except (AttributeError, RecursionError, ValueError):
            cause = "a part has the wrong form"
        raise InputError(
            f"This is no CF Lab experiment file ({cause}). Save one on the Evaluate page."
        )

    def to_python(self) -> str:
        """Return a Python script that runs this experiment and prints its table."""
        lines = [
            "from cfcore import api",
            "",
            f"ratings = api.load({', '.join(self._load_arguments())})",
            "models = [",
            *(f"    {spec.text!r}," for spec in self.models),
            "]",
            f"evaluation = api.evaluate(ratings, models, {', '.join(self._evaluate_arguments())})",
            f"print(evaluation.{self._table_call()}.to_string())",
        ]
        return "\n".join(lines) + "\n"

    def _load_arguments(self) -> list[str]:
        """Return the arguments, as Python code, with which `api.load` reads this data."""
        recipe = self.recipe
        source = recipe.sources[0] if len(recipe.sources) == 1 else list(recipe.sources)
        arguments = [repr(source)]
        if recipe.items:
            arguments.append(f"items={recipe.items!r}")
        if recipe.users_file:
            arguments.append(f"users_file={recipe.users_file!r}")
        arguments += _changed_arguments(recipe.options)
        arguments += _changed_arguments(recipe.filters)
        return arguments

    def _evaluate_arguments(self) -> list[str]:
        """Return the keyword arguments, as Python code, with which `api.evaluate` runs this."""
        arguments = [f"test={self.test!r}" if self.test else f"split={self.split!r}"]
        if self.lists:
            arguments.append(f"lists={dict(self.lists)!r}")
        return arguments + _changed_arguments(self.rules)

    def _table_call(self) -> str:
        """Return the call of an evaluation's method, as Python code, that gives the shown table."""
        for protocol, recall in RECALLS.items():
            if recall.name == self.metric:
                return f"table({protocol!r}, n={self.n})"
        return f"metric_table({self.metric!r}, n={self.n})"


def _relative_to(folder: Path, path_text: str) -> str:
    """Return a path that starts at the working folder as one that starts at `folder`.

    An absolute path stays as it is. So does one that does not exist, as for a DataFrame whose file
    is yet to be written. A path on another drive becomes absolute.
    """
    path = Path(path_text).expanduser()
    if path.is_absolute() or not path.exists():
        return path_text
    path = path.parent.resolve() / path.name
    if path.drive != folder.drive:
        return path.as_posix()
    return Path(os.path.relpath(path, folder)).as_posix()


def _read_experiment(document: migrations.Document) -> Experiment:
    """Return the experiment in a file's parsed JSON, which may be of an earlier format.

    A part that is missing or wrong raises a KeyError or a TypeError.
    """
    if document["format"] != FORMAT:
        raise KeyError("format")
    version = document["version"]
    if version not in (*migrations.RELEASES, VERSION):
        raise InputError(f"This experiment has format version {version}. Update CF Lab to open it.")
    if not isinstance(document["split"], str):
        raise KeyError("split")
    document = migrations.migrated(document)
    if not document["models"] and not document["lists"]:
        raise KeyError("models")
    recipe = _read_recipe(document["data"])
    implicit = bool(document["data"]["implicit"])
    view = document["view"]
    sidebar_entry = view["sidebar_model"]
    return Experiment(
        recipe=recipe,
        split=SPLITS.parse(document["split"]).shortened().text,
        test=_text_or_none(document["test"]),
        rules=Rules(**document["rules"]),
        models=tuple(_read_model(entry, implicit) for entry in document["models"]),
        implicit=implicit,
        digest=str(document["digest"]),
        metric=metric_named(view["metric"]).name,
        n=int(view["n"]),
        version=version,
        lists={str(name): str(path) for name, path in document["lists"].items()},
        chart={str(name): str(text) for name, text in view["chart"].items()},
        sidebar_model=_read_model(sidebar_entry, implicit) if sidebar_entry else None,
    )


def _read_recipe(data: dict[str, Any]) -> Recipe:
    """Return how to load the data, from the "data" part of an experiment file."""
    if not isinstance(data["sources"], list) or not data["sources"]:
        raise TypeError("sources must list the data")
    return Recipe(
        sources=tuple(map(str, data["sources"])),
        items=_text_or_none(data["items"]),
        options=ReadOptions(**data["options"]),
        filters=Filters(**data["filters"]),
        users_file=_text_or_none(data.get("users_file")),
    )


def _model_entry(spec: ModelSpec) -> dict[str, Any]:
    """Return a model as an experiment file has it: its short SPEC, and all of its settings.

    A setting of `auto` is saved as the value that it came to.
    """
    return {"model": spec.text, "settings": spec.settings.by_name() | dict(spec.auto)}


def _text_or_none(value: object) -> str | None:
    return None if value is None else str(value)


def _read_model(entry: dict[str, Any], implicit: bool) -> ModelSpec:
    """Return the model of an entry in an experiment file, which has a short SPEC and all settings.

    The settings decide. The short SPEC stays the model's name if it still means those settings,
    which it may not after a change of defaults. `implicit` says whether the data has no ratings.
    """
    as_named = MODELS.parse(entry["model"], implicit)
    as_saved = as_named.with_values(entry["settings"])
    if as_named.settings == as_saved.settings:
        return as_named
    return as_saved.shortened()


def _changed_arguments(settings: ReadOptions | Filters | Rules) -> list[str]:
    """Return `name=value`, as Python code, for each setting that differs from its default."""
    arguments = []
    for setting in fields(settings):
        value = getattr(settings, setting.name)
        if value != setting.default:
            arguments.append(f"{setting.name}={value!r}")
    return arguments
