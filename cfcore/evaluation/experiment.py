"""An experiment as one readable file, and as a few lines of Python."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from typing import Any

import numpy as np

from cfcore.data.catalog import DATA_SETS
from cfcore.data.filters import Filters
from cfcore.data.reading import ReadOptions
from cfcore.data.recipe import Recipe
from cfcore.data.splits import SPLITS, Split
from cfcore.errors import InputError
from cfcore.evaluation.metrics.registry import RECALLS, metric_named
from cfcore.evaluation.rules import Rules
from cfcore.evaluation.study import Study
from cfcore.models.registry import MODELS, ModelSpec

FORMAT, VERSION = "cf-lab-experiment", 2
DATA_DIFFERS = "The data differs from what this experiment was saved with, so the figures may differ too."


@dataclass(frozen=True)
class Experiment:
    """Everything that decides an evaluation's figures. `test` names a test file, which replaces `split`.

    `lists` has the files of lists made elsewhere, by their names. `metric` and `n` are the view.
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

    def notes(self, study: Study) -> list[str]:
        """Why the figures of this run may not be those that were saved."""
        split = study.split
        recut = self.version == 1 and split.splitter.in_time and split.data.events.has_repeats
        saved_with = " and ".join(filter(None, [*self.recipe.sources, self.test]))
        notes = [] if recut or self.matches(split) else [f"{DATA_DIFFERS} It was saved with {saved_with}."]
        if self.version > 1:
            return notes
        corrections = ["equal scores now go to the more-rated item, which can move figures slightly"]
        if new_users := np.count_nonzero(study.cases.activity == 0):
            corrections.append(f"new users ({new_users:,} cases) now get the popular items, which moves recall")
        if recut:
            corrections.append("a split in time now comes before repeats are merged, which moves every figure")
        return [
            *notes,
            f"This experiment was saved by CF Lab 0.1. Its settings are kept, but {'; '.join(corrections)}.",
        ]

    def matches(self, split: Split) -> bool:
        return split.digest == self.digest

    def to_json(self) -> str:
        """Defaults are spelled out, so that a later change of defaults cannot change the figures."""
        recipe = self.recipe
        sources = [DATA_SETS.parse(recipe.sources[0]).full_text] if recipe.method else recipe.sources
        document = {
            "format": FORMAT,
            "version": VERSION,
            "data": asdict(recipe) | {"sources": sources, "implicit": self.implicit},
            "split": SPLITS.parse(self.split).full_text,
            "test": self.test,
            "digest": self.digest,
            "rules": asdict(self.rules),
            "models": [
                {"model": spec.text, "settings": asdict(spec.settings) | dict(spec.auto)} for spec in self.models
            ],
            "lists": dict(self.lists),
            "view": {"metric": self.metric, "n": self.n},
        }
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"

    @staticmethod
    def from_json(content: bytes) -> "Experiment":
        try:
            document = json.loads(content)
            if document["format"] != FORMAT:
                raise KeyError("format")
            version = document["version"]
            if version not in (1, VERSION):
                raise InputError(f"This experiment has format version {version}. Update CF Lab to open it.")
            document = _from_version_1(document) if version == 1 else document
            data = document["data"]
            if not isinstance(document["split"], str):
                raise KeyError("split")
            if not isinstance(data["sources"], list) or not data["sources"]:
                raise TypeError("sources must list the data")
            recipe = Recipe(
                tuple(map(str, data["sources"])),
                _text(data["items"]),
                ReadOptions(**data["options"]),
                Filters(**data["filters"]),
                _text(data.get("users_file")),
            )
            if not document["models"] and not document["lists"]:
                raise KeyError("models")
            implicit = bool(data["implicit"])
            models = tuple(_model(entry, implicit) for entry in document["models"])
            split = SPLITS.parse(document["split"]).shortened().text
            test, rules, view = _text(document["test"]), Rules(**document["rules"]), document["view"]
            lists = {str(name): str(path) for name, path in document["lists"].items()}
            saved = str(document["digest"]), metric_named(view["metric"]).name, int(view["n"]), version, lists
            return Experiment(recipe, split, test, rules, models, implicit, *saved)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            causes = {KeyError: f"{error} is missing or wrong", TypeError: str(error), ValueError: "it is not JSON"}
            cause = next(
                (text for kind, text in causes.items() if isinstance(error, kind)), "a part has the wrong form"
            )
            raise InputError(f"This is no CF Lab experiment file ({cause}). Save one on the Evaluate page.") from None

    def to_python(self) -> str:
        """A script that prints the table of this experiment."""
        recipe = self.recipe
        source = recipe.sources[0] if len(recipe.sources) == 1 else list(recipe.sources)
        files = [f"{name}={path!r}" for name in ("items", "users_file") if (path := getattr(recipe, name))]
        loading = ", ".join([repr(source), *files, *_changed(recipe.options), *_changed(recipe.filters)])
        splitting = f"test={self.test!r}" if self.test else f"split={self.split!r}"
        testing = ", ".join([splitting, *[f"lists={dict(self.lists)!r}"] * bool(self.lists), *_changed(self.rules)])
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


def _from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has no view. Its kNN models ranked by their score, and its test files were taken as they are."""
    for entry in document["models"]:
        if "rank_by" in MODELS.parse(entry["model"]).settings.params():
            entry["settings"]["rank_by"] = "score"
    if document["test"]:
        document["rules"]["test_scale"] = "keep"
    return document | {"lists": {}, "view": {"metric": "recall", "n": min(10, Rules(**document["rules"]).max_n)}}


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
