"""A visitor's own ratings, by data set and item id. They stay in the tab, and out of every link."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import pandas as pd

from cfcore.data.dataset import Dataset
from cfcore.data.recipe import Loaded
from cfcore.ui.common import sources
from cfcore.ui.framework.tabs import workspace
from cfcore.ui.framework.uploads import Attempt
from cfcore.ui.framework.workspace import AllRatings, Rating, RatingEditor


@dataclass(frozen=True)
class OwnRatings:
    """The visitor's ratings for one data set.

    Attributes:
        all_ratings: The visitor's ratings for all data sets, which this object reads and changes.
        data: The data set, unfiltered.
        key: The name under which `all_ratings` has the ratings for this data set.
        may_change: Whether the data can change while its key stays, as a served file can. Each
            rating then keeps its item's title, to notice if the id comes to mean another item.
    """

    all_ratings: AllRatings
    data: Dataset
    key: str
    may_change: bool

    def __len__(self) -> int:
        """Count the ratings, those that are not usable included."""
        return len(self._stored)

    @property
    def _stored(self) -> Mapping[str, Rating]:
        """All of the visitor's ratings for this data set by item id, usable or not."""
        return self.all_ratings.by_data.get(self.key, {})

    def editor_state(self) -> RatingEditor:
        """Return what the editor of these ratings shows. It starts out empty for each data set."""
        return workspace().rating_editors.setdefault(self.data.digest, RatingEditor())

    def disliked(self) -> tuple[str, ...]:
        """Return the ids of the items that an import into implicit data found rated too low."""
        return tuple(self._dislikes._stored)

    def dislike(self, items: Iterable[str]) -> None:
        """Remember items that are no part of the history, but must never be recommended."""
        self._dislikes.change(dict.fromkeys(items, 0.0))

    def clear(self) -> None:
        """Remove the visitor's ratings and dislikes for this data set, and reset the cards."""
        for ratings in self, self._dislikes:
            ratings.change(dict.fromkeys(ratings._stored))
        workspace().rating_editors.pop(self.data.digest, None)

    @property
    def _dislikes(self) -> "OwnRatings":
        """The disliked items, which are stored as ratings under a key of their own."""
        return replace(self, key=f"dislikes among the {self.key}")

    def usable(self) -> dict[str, float]:
        """Return the ratings by item id, within the data's scale.

        An id that is gone, or that has got another title, is left out until it is back.
        """
        stored = self._stored
        if not stored:
            return {}
        items = self.data.items
        low, high = self.data.scale
        positions = items.ids.get_indexer(pd.Index(list(stored), dtype="str"))
        titles = items.titles[positions]
        usable = {}
        for (item, rating), position, title in zip(stored.items(), positions, titles, strict=True):
            is_renamed = title != "" and rating.title not in ("", title)
            if position >= 0 and not is_renamed:
                usable[item] = min(max(rating.value, low), high)
        return usable

    def times(self) -> dict[str, float]:
        """Return when each item was rated, by its id, for those where that is known."""
        return {
            item: rating.time for item, rating in self._stored.items() if rating.time is not None
        }

    def change(
        self, changes: Mapping[str, float | None], times: Mapping[str, float] | None = None
    ) -> None:
        """Set some of the visitor's ratings from {item id: rating}. None removes a rating.

        An import gives the `times` of those that have one. Without it, they are rated just now.
        """
        if times is None:
            times = dict.fromkeys(changes, time.time())
        items = self.data.items
        ratings = dict(self._stored)
        for item, value in changes.items():
            if value is None:
                ratings.pop(item, None)
            else:
                title = items.titles[items.position(item)] if self.may_change else ""
                ratings[item] = Rating(float(value), title, times.get(item))
        # An earlier run of the page may still be reading the old dictionaries.
        self.all_ratings.by_data = self.all_ratings.by_data | {self.key: ratings}
        self.all_ratings.revision += 1


def for_data(loaded: Loaded, attempt: Attempt | None) -> OwnRatings:
    """Return this tab's ratings for the loaded data. In other data, the same ids are other items.

    A served file is known by its path, so that the ratings outlast a change to it. All other data
    is known by its content.
    """
    data = loaded.unfiltered
    served_name = sources.served_identity(loaded, attempt)
    kind = "likes" if data.implicit else "ratings"  # A like must never be read as one star.
    key = f"{kind} {served_name or data.digest}"
    return OwnRatings(workspace().ratings, data, key, may_change=served_name is not None)
