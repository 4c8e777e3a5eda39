"""What the shell hands to every page."""

from dataclasses import dataclass

from cfcore.data.dataset import Dataset
from cfcore.data.recipe import Loaded
from cfcore.models.registry import ModelSpec
from cfcore.ui.framework.uploads import Attempt


@dataclass(frozen=True)
class Lab:
    """The sidebar's choices, loaded. `attempt` has the files, unless the data is built in."""

    loaded: Loaded
    model: ModelSpec
    attempt: Attempt | None

    @property
    def data(self) -> Dataset:
        return self.loaded.data
