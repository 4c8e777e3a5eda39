"""The ways to name a model: by SPEC, or as a class of your own."""

from collections.abc import Callable, Sequence
from pathlib import Path

from cfcore.arguments import as_list, as_path, checks_keywords
from cfcore.data.recipe import Loaded
from cfcore.errors import InputError
from cfcore.models import plugins
from cfcore.models.plugins import Class
from cfcore.models.registry import MODELS, ModelSpec
from cfcore.params import Spec, Value

ModelLike = str | type | ModelSpec  # A SPEC, a plug-in's class, or what `model` returns.


@checks_keywords
def register(name: str) -> Callable[[Class], Class]:
    """Offer a class of your own as a model, wherever a SPEC is taken.

    Args:
        name: The model's name in SPECs. It is one word that no built-in model has.

    Returns:
        A decorator for a class with the methods `fit` and `scores`.

    Example:
        >>> @api.register("flat")
        ... class Flat:
        ...     def fit(self, ratings): ...
        ...     def scores(self, history):
        ...         return 0 * history.toarray()
        >>> api.predict(api.load("toy"), "flat", user="Ann", item="Dune").score
        0.0
    """
    return plugins.register(name)


def model(plugin: type, **settings: Value) -> ModelSpec:
    """Set some arguments of a class of your own, without registering it.

    Args:
        plugin: A class with the methods `fit` and `scores`.
        **settings: Values for arguments of the class's constructor.

    Returns:
        A model to pass wherever a SPEC is taken.

    Example:
        >>> class Constant:
        ...     def __init__(self, value=1.0):
        ...         self.value = value
        ...     def fit(self, ratings): ...
        ...     def scores(self, history):
        ...         return 0 * history.toarray() + self.value
        >>> api.model(Constant, value=3).text
        'Constant:value=3'
    """
    by_spec_name = {name.lower(): value for name, value in settings.items()}
    return plugins.method_of(plugin).spec().with_values(by_spec_name)


@checks_keywords
def load_plugin(file: str | Path) -> None:
    """Run a Python file, once, for the models that it registers.

    Args:
        file: The path of a file with one or more classes under `@api.register`.

    Example:
        >>> api.load_plugin("examples/nmf.py")  # doctest: +SKIP
    """
    plugins.load_plugins(as_path(file))


def spec_of(loaded: Loaded, given: ModelLike) -> ModelSpec:
    """Return the SPEC of a model in any of its forms, with the defaults that suit the data."""
    if isinstance(given, str):
        return MODELS.parse(given, loaded.data.implicit)
    spec = model(given) if isinstance(given, type) else given
    if not isinstance(spec, Spec):
        raise InputError(
            "Give a model as a SPEC or as a class. "
            "For a class with settings, use api.model(Class, …)."
        )
    return spec.method.spec(loaded.data.implicit).with_values(dict(spec.given))


def specs_of(loaded: Loaded, given: ModelLike | Sequence[ModelLike]) -> list[ModelSpec]:
    """Return the SPECs of one model or of several."""
    return [spec_of(loaded, one_model) for one_model in as_list(given)]
