"""The similarity measures that the lecture offers on its small table."""

from typing import NamedTuple

from cfcore.data.dataset import Dataset
from cfcore.ui.framework import choices, widgets

# An item is liked from this share of the way up the scale: from 4, on a scale of 1 to 5.
_LIKED_FROM = 0.75


class Measure(NamedTuple):
    """A similarity measure.

    Attributes:
        title: Its name for people.
        settings: The part of a kNN model's SPEC that chooses it.
        summary: What sets it apart from the others, and what the letters in its formula mean.
    """

    title: str
    settings: str
    summary: str


def offered(data: Dataset) -> dict[str, Measure]:
    """Return the measures by their names in links. What counts as liked depends on the scale."""
    low, high = data.scale
    liked = f"{low + _LIKED_FROM * (high - low):g}"
    return {
        "msd": Measure(
            "MSD",
            "similarity=msd",
            "MSD, the mean squared difference, is taken over the n items C that both rated. "
            "It makes a harsh rater look unlike a generous one.",
        ),
        "cosine": Measure(
            "Cosine",
            "similarity=cosine",
            "Cosine counts a missing rating as 0, so rating the same items matters most. "
            "A and B are the items that each rated, and C those that both did.",
        ),
        "pearson": Measure(
            "Pearson",
            "similarity=pearson",
            "Pearson first subtracts each person's mean over the items C that both rated. "
            "It is negative for opposite tastes.",
        ),
        "jaccard": Measure(
            "Jaccard",
            "similarity=jaccard",
            "Jaccard ignores the stars. A and B are the items that each person rated.",
        ),
        "liked": Measure(
            "Jaccard on likes",
            f"similarity=jaccard,like={liked}",
            f"Here A and B are only the items that each person liked: those rated {liked} or more.",
        ),
    }


def choose(measures: dict[str, Measure]) -> Measure:
    """Show a drop-down of these measures, and return the chosen one."""
    titles = {name: measure.title for name, measure in measures.items()}
    return measures[widgets.select(choices.SMALL_SIMILARITY, titles)]
