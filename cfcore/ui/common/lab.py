"""The data and the model that the shell hands to every page."""

from dataclasses import dataclass

from cfcore.data.dataset import Dataset
from cfcore.data.recipe import Loaded
from cfcore.models.registry import ModelSpec
from cfcore.ui.framework.uploads import Attempt


@dataclass(frozen=True)
class Lab:
    """What the visitor has chosen in the sidebar, loaded and ready for a page.

    Attributes:
        loaded: The data set before and after the filters, and how it was read.
        model: The sidebar's model with its settings.
        attempt: The files and the options that the data was read from, or None for a named set.
        auto_values: What "auto" comes to for the model's parameters, as far as that is known.
    """

    loaded: Loaded
    model: ModelSpec
    attempt: Attempt | None
    auto_values: dict[str, float]

    @property
    def data(self) -> Dataset:
        """The data set after the sidebar's filters."""
        return self.loaded.data
