"""What the shell hands to every page."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import TypeVar

from cfcore.data.dataset import Dataset
from cfcore.data.recipe import Loaded, Recipe
from cfcore.models.registry import ModelSpec
from cfcore.ui import jobs
from cfcore.ui.sources import Source

T = TypeVar("T")


@dataclass(frozen=True)
class Lab:
    """The sidebar's choices, loaded."""

    source: Source
    loaded: Loaded
    model: ModelSpec

    @property
    def data(self) -> Dataset:
        return self.loaded.data

    @property
    def recipe(self) -> Recipe:
        return replace(self.source.recipe, filters=self.loaded.filters)

    @property
    def entries(self) -> str:
        """The word for what the data holds."""
        return "interactions" if self.data.implicit else "ratings"

    def compute(self, slot: str, key: Hashable, work: Callable[[], T]) -> T:
        """Wait for background work on this data. `key` covers what else it depends on."""
        return jobs.result(slot, (self.data.cache_key, key), work)
