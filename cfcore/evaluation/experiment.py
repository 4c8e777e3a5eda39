"""An experiment as one readable file, and as a few lines of Python."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

from cfcore.data.catalog import DATA_SETS
from cfcore.data.filters import Filters
from cfcore.data.reading import ReadOptions
from cfcore.data.recipe import Recipe
from cfcore.data.splits import SPLITS, Split
from cfcore.errors import InputError
from cfcore.evaluation.study import Rules
from cfcore.models.registry import MODELS, ModelSpec

FORMAT, VERSION = "cf-lab-experiment", 1
DATA_DIFFERS = "The data differs from what this experiment was saved with, so the figures may differ too."


@dataclass(frozen=True)
class Experiment:
    """Everything that decides an evaluation's figures. `test` names a test file, which replaces `split`."""

    recipe: Recipe
    split: str
    test: str | None
    rules: Rules
    models: tuple[ModelSpec, ...]
    implicit: bool
    digest: str

    def matches(self, split: Split) -> bool:
        return split.digest == self.digest

    def to_json(self) -> str:
        """Defaults are spelled out, so that a later change of defaults cannot change the figures."""
        recipe = self.recipe
        sources = [DATA_SETS.parse(recipe.sources[0]).full_text] if recipe.is_named else recipe.sources
        document = {
            "format": FORMAT,
            "version": VERSION,
            "data": asdict(recipe) | {"sources": sources, "implicit": self.implicit},
            "split": SPLITS.parse(self.split).full_text,
            "test": self.test,
            "digest": self.digest,
            "rules": asdict(self.rules),
            "models": [{"model": spec.text, "settings": asdict(spec.settings)} for spec in self.models],
        }
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"

    @staticmethod
    def from_json(content: bytes) -> "Experiment":
        try:
            document = json.loads(content)
            if document["format"] != FORMAT:
                raise KeyError("format")
            if document["version"] != VERSION:
                raise InputError(f"This experiment has format version {document['version']}. Update CF Lab to open it.")
            data = document["data"]
            if not isinstance(data["sources"], list) or not data["sources"]:
                raise TypeError("sources must list the data")
            recipe = Recipe(
                tuple(map(str, data["sources"])),
                _text(data["items"]),
                ReadOptions(**data["options"]),
                Filters(**data["filters"]),
            )
            if not document["models"]:
                raise KeyError("models")
            implicit = bool(data["implicit"])
            models = tuple(_model(entry, implicit) for entry in document["models"])
            split = SPLITS.parse(document["split"]).shortened().text
            return Experiment(
                recipe,
                split,
                _text(document["test"]),
                Rules(**document["rules"]),
                models,
                implicit,
                str(document["digest"]),
            )
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            cause = (
                f"{error} is missing or wrong"
                if isinstance(error, KeyError)
                else "it is not JSON"
                if isinstance(error, ValueError)
                else error
            )
            raise InputError(f"This is no CF Lab experiment file ({cause}). Save one on the Evaluate page.") from None

    def to_python(self, protocol: str, n: int) -> str:
        """A script that prints the table of this experiment."""
        recipe = self.recipe
        source = recipe.sources[0] if len(recipe.sources) == 1 else list(recipe.sources)
        items = [f"items={recipe.items!r}"] if recipe.items else []
        loading = ", ".join([repr(source), *items, *_changed(recipe.options), *_changed(recipe.filters)])
        splitting = f"test={self.test!r}" if self.test else f"split={self.split!r}"
        lines = [
            "from cfcore import api",
            "",
            f"ratings = api.load({loading})",
            "models = [",
            *(f"    {spec.text!r}," for spec in self.models),
            "]",
            f"evaluation = api.evaluate({', '.join(['ratings', 'models', splitting, *_changed(self.rules)])})",
            f"print(evaluation.table({protocol!r}, n={n}).to_string())",
        ]
        return "\n".join(lines) + "\n"


def _text(value: object) -> str | None:
    return None if value is None else str(value)


def _model(entry: dict[str, Any], implicit: bool) -> ModelSpec:
    """The spelled-out settings decide. The short text is kept as the name while it still means the same."""
    named = MODELS.parse(entry["model"], implicit)
    spelled = named.with_values(entry["settings"])
    return named if named.settings == spelled.settings else spelled.shortened()


def _changed(settings: ReadOptions | Filters | Rules) -> Sequence[str]:
    values = ((field, getattr(settings, field.name)) for field in fields(settings))
    return [f"{field.name}={value!r}" for field, value in values if value != field.default]
