"""Finding a user or an item: by a few words of its name, or by its id."""

import numpy as np
import pandas as pd

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.data.recipe import Loaded
from cfcore.data.statistics import most_active
from cfcore.errors import InputError
from cfcore.runtime.arrays import Ints
from cfcore.runtime.cache import cached

_PUNCTUATION = r"[!-/:-@\[-`{-~\s]+"
_LEADING_ARTICLE = r"^(the|an?) "
# A year or another title in brackets, and an article at either end: "Matrix, The (1999)" is
# called "Matrix".
_AROUND_TITLE = _LEADING_ARTICLE + r"|(, (the|an?))?( \(.*\))?$"
_COMBINING_ACCENTS = "[\u0300-\u036f]"


def _folded(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Return texts in lower case and without accents."""
    decomposed = texts.str.normalize("NFKD")
    return decomposed.str.replace(_COMBINING_ACCENTS, "", regex=True).str.lower()


def _spaced(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Return texts without punctuation, and with one space before and after each word."""
    return (" " + texts + " ").str.replace(_PUNCTUATION, " ", regex=True)


@cached
def _labels_by_activity(data: Dataset, kind: Kind) -> "pd.Series[str]":
    """Return all labels without case or accents, indexed by position, the most active first."""
    labels = pd.Series(data.axis(kind).labels)
    return _folded(labels).iloc[most_active(data, kind)]


def search(data: Dataset, kind: Kind, text: str) -> Ints:
    """Return the positions of the users or items whose label has every word of `text`.

    An exact title comes first, then matches of whole words, then the rest. Within each of these
    the most active lead. Last comes the one whose id is `text`. An empty text finds everyone.
    """
    text = text.strip()
    labels = _labels_by_activity(data, kind)
    if not text:
        return labels.index.to_numpy()
    wanted = _folded(pd.Series([text]))
    for word in wanted[0].split():
        labels = labels[labels.str.contains(word, regex=False)]

    wanted_title = wanted.str.replace(_LEADING_ARTICLE, "", regex=True)[0]
    titles = labels.str.replace(_AROUND_TITLE, "", regex=True)
    is_exact = (labels == wanted[0]) | (titles == wanted_title)
    spaced_labels = _spaced(labels)
    whole_word_counts = np.zeros(len(labels))
    for word in _spaced(wanted)[0].split():
        whole_word_counts += spaced_labels.str.contains(f" {word} ", regex=False).to_numpy(bool)
    order = np.lexsort((-whole_word_counts, ~is_exact))
    by_label = labels.index.to_numpy()[order]

    by_id = data.axis(kind).ids.get_indexer(pd.Index([text]))
    is_further_match = (by_id >= 0) & ~np.isin(by_id, by_label)
    return np.append(by_label, by_id[is_further_match])


def position_of(loaded: Loaded, kind: Kind, id: object) -> int:
    """Return the position of a user's or an item's id in the filtered data.

    If the filters have dropped that id, the error names the filters that are on.
    """
    unfiltered = loaded.unfiltered.axis(kind)
    filtered = loaded.data.axis(kind)
    unfiltered_position = unfiltered.position(id)
    if unfiltered.ids[unfiltered_position] in filtered.ids:
        return filtered.position(id)
    active_filters = [
        declared.label
        for name, declared in loaded.filters.params().items()
        if getattr(loaded.filters, name) != declared.default
    ]
    dropped_name = unfiltered.names[unfiltered_position]
    raise InputError(f"{dropped_name} is left out by the filters ({', '.join(active_filters)}).")
