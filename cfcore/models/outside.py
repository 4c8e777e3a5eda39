"""Recommendations that another system has made, which are evaluated in place of a model's."""

from collections.abc import Hashable
from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False)
class ListsFile:
    """One system's lists, as read from a file.

    Attributes:
        name: The name of the file.
        system: The system's name in a file that holds several, and otherwise empty.
        entries: A row for each listed item, with `user`, `item` and `place`. Places count from 1,
            and items of equal score share one.
        cache_key: A digest of the entries.
    """

    name: str
    system: str
    entries: pd.DataFrame
    cache_key: Hashable
