"""An experiment as one readable file, and as a few lines of Python."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from cfcore.data.catalog import DATA_SETS
from cfcore.data.filters import Filters
from cfcore.data.reading import ReadOptions
from cfcore.data.reading.formats.files import data_files_in
from cfcore.data.recipe import Recipe
from cfcore.data.splits import SPLITS, Split
from cfcore.errors import InputError
from cfcore.evaluation import migrations
from cfcore.evaluation.metrics.registry import RECALLS, metric_named
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Study
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.runtime.outputs import write_outputs

FORMAT, VERSION = "cf-lab-experiment", 3
DATA_DIFFERS = (
    "The data differs from what this experiment was saved with, so the figures may differ too."
)


@dataclass(frozen=True)
class Experiment:
    """Everything that decides an evaluation's figures. `test` names a test file, which replaces `split`.

    `lists` has the files of lists made elsewhere, by their names. The rest is the view: `metric` and
    `n` and, from the dashboard, the `chart`'s choices by their names in links and the `sidebar_model`.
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
        """Say why this run's figures may not be the saved ones. The reader left out `strays` ratings."""
        to_split = list(migrations.corrections_to_the_split(self.version, study, strays))
        to_scores = list(
            migrations.corrections_to_the_scores(self.version, study, self.models, bool(self.lists))
        )
        notes = []
        if not to_split and not self.matches(study.split):
            saved_with = " and ".join(filter(None, [*self.recipe.sources, self.test]))
            notes.append(f"{DATA_DIFFERS} It was saved with {saved_with}.")
        if to_split or to_scores:
            release = migrations.RELEASES[self.version]
            corrections = "; ".join(to_split + to_scores)
            notes.append(
                f"This experiment was saved by CF Lab {release}. Its settings are kept, but {corrections}."
            )
        if to_split and not self.matches(study.split):
            notes.append(
                "Because of that, there is no way to check that the data is still the same."
            )
        return notes

    def matches(self, split: Split) -> bool:
        return split.digest == self.digest

    @property
    def input_files(self) -> list[Path]:
        """The files on disk that running it reads."""
        others = [Path(path).expanduser() for path in (self.test, *self.lists.values()) if path]
        return [file for path in (*self.recipe.paths, *others) for file in data_files_in(path)]

    def with_paths(self, change: Callable[[str], str]) -> "Experiment":
        """Return the experiment with `change` applied to each of its paths."""
        lists = {name: change(path) for name, path in self.lists.items()}
        return replace(
            self,
            recipe=self.recipe.with_paths(change),
            test=self.test and change(self.test),
            lists=lists,
        )

    def for_file(self, file: Path) -> "Experiment":
        """Return the experiment with paths that start at the folder of the file that it goes into."""
        folder = file.absolute().parent.resolve()

        def from_folder(text: str) -> str:
            path = Path(text).expanduser()
            if path.is_absolute() or not path.exists():  # A DataFrame's file is yet to be written.
                return text
            path = path.parent.resolve() / path.name
            is_on_same_drive = path.drive == folder.drive
            return Path(os.path.relpath(path, folder) if is_on_same_drive else path).as_posix()

        return self.with_paths(from_folder)

    def save(self, file: str | Path) -> None:
        """Write the experiment file, so that it runs from any working folder."""
        path = Path(file).expanduser()
        write_outputs({path: self.for_file(path).to_json().encode()}, self.input_files)

    def to_json(self) -> str:
        """Defaults are spelled out, so that a later change of defaults cannot change the figures."""
        recipe = self.recipe
        sources = (
            [DATA_SETS.parse(recipe.sources[0]).full_text] if recipe.method else recipe.sources
        )
        document = {
            "format": FORMAT,
            "version": VERSION,
            "data": asdict(recipe) | {"sources": sources, "implicit": self.implicit},
            "split": SPLITS.parse(self.split).full_text,
            "test": self.test,
            "digest": self.digest,
            "rules": asdict(self.rules),
            "models": list(map(_model_entry, self.models)),
            "lists": dict(self.lists),
            "view": {
                "metric": self.metric,
                "n": self.n,
                "chart": dict(self.chart),
                "sidebar_model": self.sidebar_model and _model_entry(self.sidebar_model),
            },
        }
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"

    @staticmethod
    def from_json(content: bytes) -> "Experiment":
        """Read an experiment file of any format so far."""
        try:
            return _experiment_of(json.loads(content))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            causes = {
                KeyError: f"{error} is missing or wrong",
                TypeError: str(error),
                ValueError: "it is not JSON",
            }
            cause = next(
                (text for kind, text in causes.items() if isinstance(error, kind)),
                "a part has the wrong form",
            )
            raise InputError(
                f"This is no CF Lab experiment file ({cause}). Save one on the Evaluate page."
            ) from None

    def to_python(self) -> str:
        """A script that prints the table of this experiment."""
        recipe = self.recipe
        source = recipe.sources[0] if len(recipe.sources) == 1 else list(recipe.sources)
        files = [
            f"{name}={path!r}"
            for name in ("items", "users_file")
            if (path := getattr(recipe, name))
        ]
        loading = ", ".join(
            [repr(source), *files, *_changed(recipe.options), *_changed(recipe.filters)]
        )
        splitting = f"test={self.test!r}" if self.test else f"split={self.split!r}"
        testing = ", ".join(
            [splitting, *[f"lists={dict(self.lists)!r}"] * bool(self.lists), *_changed(self.rules)]
        )
        recalls = {metric.name: f"table({protocol!r}" for protocol, metric in RECALLS.items()}
        lines = [
            "from cfcore import api",
            "",
            f"ratings = api.load({loading})",
            "models = [",
            *(f"    {spec.text!r}," for spec in self.models),
            "]",
            f"evaluation = api.evaluate(ratings, models, {testing})",
            f"print(evaluation.{recalls.get(self.metric, f'metric_table({self.metric!r}')}, n={self.n}).to_string())",
        ]
        return "\n".join(lines) + "\n"


def _experiment_of(document: migrations.Document) -> Experiment:
    """Return the experiment in a file's content. A missing or wrong part raises KeyError or TypeError."""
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
    recipe = _recipe(document["data"])
    implicit = bool(document["data"]["implicit"])
    view = document["view"]
    return Experiment(
        recipe=recipe,
        split=SPLITS.parse(document["split"]).shortened().text,
        test=_text(document["test"]),
        rules=Rules(**document["rules"]),
        models=tuple(_model(entry, implicit) for entry in document["models"]),
        implicit=implicit,
        digest=str(document["digest"]),
        metric=metric_named(view["metric"]).name,
        n=int(view["n"]),
        version=version,
        lists={str(name): str(path) for name, path in document["lists"].items()},
        chart={str(name): str(text) for name, text in view["chart"].items()},
        sidebar_model=_model(view["sidebar_model"], implicit) if view["sidebar_model"] else None,
    )


def _recipe(data: dict[str, Any]) -> Recipe:
    if not isinstance(data["sources"], list) or not data["sources"]:
        raise TypeError("sources must list the data")
    return Recipe(
        sources=tuple(map(str, data["sources"])),
        items=_text(data["items"]),
        options=ReadOptions(**data["options"]),
        filters=Filters(**data["filters"]),
        users_file=_text(data.get("users_file")),
    )


def _model_entry(spec: ModelSpec) -> dict[str, Any]:
    """Return a model's short SPEC and all its settings, with what `auto` came to."""
    return {"model": spec.text, "settings": asdict(spec.settings) | dict(spec.auto)}


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _model(entry: dict[str, Any], implicit: bool) -> ModelSpec:
    """The spelled-out settings decide. The short text is kept as the name while it still means the same."""
    named = MODELS.parse(entry["model"], implicit)
    spelled = named.with_values(entry["settings"])
    return named if named.settings == spelled.settings else spelled.shortened()


def _changed(settings: ReadOptions | Filters | Rules) -> Sequence[str]:
    values = ((each, getattr(settings, each.name)) for each in fields(settings))
    return [f"{each.name}={value!r}" for each, value in values if value != each.default]
