"""Models' names for legends and sentences, with settings only where they tell two models apart."""

import re
from collections.abc import Collection, Sequence

from cfcore.evaluation.study import Result
from cfcore.models.registry import ModelSpec
from cfcore.params import Param

# A label such as "Neighbors (k)" ends in the parameter's usual symbol.
_SYMBOL = re.compile(r"\((\w)\)$")


def model_names(specs: Sequence[ModelSpec]) -> list[str]:
    """Return a name for each of the models that are shown together."""
    return [name_among(spec, specs) for spec in specs]


def name_among(spec: ModelSpec, shown: Sequence[ModelSpec]) -> str:
    """Return a model's name, with the settings that tell it from other `shown` variants of it.

    So there is "PureSVD" alone, but "PureSVD (factors = 50)" beside another PureSVD.
    """
    variants = [other for other in shown if other.method == spec.method and other != spec]
    differing = differing_settings([spec, *variants])
    name = name_with(spec, differing)
    is_ambiguous = any(name_with(other, differing) == name for other in variants)
    return f"{spec.method.title} ({spec.text})" if is_ambiguous else name


def result_name(result: Result, results: Sequence[Result]) -> str:
    """Return a tested model's name, with the settings that tell it from the other `results`."""
    return name_among(result.spec, [other.spec for other in results])


def differing_settings(specs: Sequence[ModelSpec]) -> list[str]:
    """Return the names of the parameters in which some variants of one model differ."""
    all_settings = [spec.settings for spec in specs]
    return [
        name
        for name in all_settings[0].params()
        if len({getattr(settings, name) for settings in all_settings}) > 1
    ]


def name_with(spec: ModelSpec, setting_names: Collection[str]) -> str:
    """Return a model's name with the named settings, as in "Item-based kNN (Cosine, k = 20)"."""
    settings = settings_in_words(spec, setting_names)
    return f"{spec.method.title} ({settings})" if settings else spec.method.title


def settings_in_words(spec: ModelSpec, setting_names: Collection[str]) -> str:
    """Return those of a model's named settings that have an effect, as in "Cosine, k = 20"."""
    params = [param for param in spec.settings.active_params() if param.name in setting_names]
    return ", ".join(_in_words(spec, param) for param in params)


def _in_words(spec: ModelSpec, param: Param) -> str:
    """Return one setting of a model, such as "Cosine", "k = 20" or "centering: z-score"."""
    value = getattr(spec.settings, param.name)
    symbol = _SYMBOL.search(param.label)
    label = symbol[1] if symbol else param.label.lower()
    if param.groups:  # Its choices have names that speak for themselves.
        return param.caption(value)
    if param.choices:
        return f"{label}: {param.caption(value).lower()}"
    if isinstance(value, bool):
        return f"{label}: {'on' if value else 'off'}"
    return f"{label} = {param.rounded(value, spec.auto.get(param.name))}"
