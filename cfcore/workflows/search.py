"""Finding a user or an item: by a few words of its name, or by its id."""

import numpy as np
import pandas as pd

from cfcore.data.dataset import Dataset, Kind
from cfcore.data.recipe import Loaded
from cfcore.data.statistics import most_active
from cfcore.errors import InputError
from cfcore.runtime.arrays import Ints
from cfcore.runtime.cache import cached

_PUNCTUATION = r"[!-/:-@\[-`{-~\s]+"
# A year or another title in brackets, and an article at either end: "Matrix, The (1999)" is called "Matrix".
_AROUND_TITLE = r"^(the|an?) |(, (the|an?))?( \(.*\))?$"


def _folded(texts: "pd.Series[str]") -> "pd.Series[str]":
    return texts.str.normalize("NFKD").str.replace("[\u0300-\u036f]", "", regex=True).str.lower()


def _spaced(texts: "pd.Series[str]") -> "pd.Series[str]":
    """With one space before and after each word."""
    return (" " + texts + " ").str.replace(_PUNCTUATION, " ", regex=True)


@cached
def _by_activity(data: Dataset, kind: Kind) -> "pd.Series[str]":
    """Labels without case or accents, indexed by position, the most active first."""
    return _folded(pd.Series(data.axis(kind).labels)).iloc[most_active(data, kind)]


def search(data: Dataset, kind: Kind, text: str) -> Ints:
    """The positions of those whose label has every word of `text`, and last of the one with that id.

    An exact title comes first, then matches of whole words, then the rest. Within each, the most active lead.
    """
    labels, wanted = _by_activity(data, kind), _folded(pd.Series([text.strip()]))
    if not text.strip():
        return labels.index.to_numpy()
    for word in wanted[0].split():
        labels = labels[labels.str.contains(word, regex=False)]
    title, spaced = wanted.str.replace(r"^(the|an?) ", "", regex=True)[0], _spaced(labels)
    is_exact = (labels == wanted[0]) | (labels.str.replace(_AROUND_TITLE, "", regex=True) == title)
    whole_words = sum(
        (spaced.str.contains(f" {word} ", regex=False) for word in _spaced(wanted)[0].split()),
        np.zeros(len(labels)),
    )
    found = labels.index.to_numpy()[np.lexsort((-np.asarray(whole_words), ~is_exact))]
    by_id = data.axis(kind).ids.get_indexer(pd.Index([text.strip()]))
    return np.append(found, by_id[(by_id >= 0) & ~np.isin(by_id, found)])


def position_of(loaded: Loaded, kind: Kind, id: object) -> int:
    """In the filtered data. Where a filter has dropped this id, the error says so."""
    everyone, kept = loaded.unfiltered.axis(kind), loaded.data.axis(kind)
    known = everyone.position(id)
    if everyone.ids[known] not in kept.ids:
        filters = loaded.filters
        active = [
            each.label
            for name, each in filters.params().items()
            if getattr(filters, name) != each.default
        ]
        raise InputError(
            f"{everyone.names[known]} is left out by the filters ({', '.join(active)})."
        )
    return kept.position(id)
