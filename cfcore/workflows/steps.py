"""The steps of a model's sliders: which parameters have them, and where "auto" stands."""

from contextlib import suppress

from cfcore.data.recipe import Loaded
from cfcore.errors import InputError, TooLongError
from cfcore.models.registry import ModelSpec
from cfcore.params import Param
from cfcore.runtime.progress import only_fits_within

# The numbers of neighbors and of factors, which come before a model's other sliders.
MAIN_SETTINGS = "k", "factors"
# To learn where "auto" stands on a slider, a fit of at most this many seconds is worth making.
_FIT_SECONDS_FOR_AUTO = 3.0


def list_sliders(spec: ModelSpec) -> list[Param]:
    """Return a model's parameters that have steps and change its lists, with the main one first.

    The main one is the number of neighbors or of factors, or else a prominent parameter.
    """
    settings = spec.settings
    orders_lists_by_stars = settings.predicts_ratings or settings.predictor is None
    sliders = [
        param
        for param in settings.active_params()
        if param.steps and (param.affects != "stars" or orders_lists_by_stars)
    ]
    return sorted(
        sliders, key=lambda param: (param.name not in MAIN_SETTINGS, not param.is_prominent)
    )


def auto_values(loaded: Loaded, split: str | None, spec: ModelSpec) -> dict[str, float]:
    """Return what "auto" would come to for each of a model's parameters that can be set to it.

    That is on the training data of the `split` with this SPEC, or with None on all the data. The
    result is empty where it would take a long fit that has not been made yet.
    """
    params = spec.settings.params().values()
    automatic = {param.name: None for param in params if param.unset == "auto"}
    if not automatic:
        return {}
    with suppress(TooLongError, InputError), only_fits_within(_FIT_SECONDS_FOR_AUTO):
        data = loaded.split(split).fold().train if split else loaded.data
        return spec.with_values(automatic).settings.auto_values(data)
    return {}
