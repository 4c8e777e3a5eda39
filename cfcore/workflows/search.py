"""Finding a user or an item: by a few words of its name, or by its id."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.axis import Kind
from cfcore.data.dataset import Dataset
from cfcore.data.recipe import Loaded
from cfcore.data.statistics import most_active
from cfcore.errors import InputError
from cfcore.runtime.arrays import Ints
from cfcore.runtime.cache import cached

# These two are in the syntax of Arrow, which knows the letters, marks and digits of every script.
_PUNCTUATION = r"[^\pL\pM\pN\s]+"
_BETWEEN_WORDS = r"[^\pL\pM\pN]+"
_APOSTROPHES = "['’]"
_LEADING_ARTICLE = r"^(the|an?) "
# A year or another title in brackets, and an article at either end: "Matrix, The (1999)" is
# called "Matrix".
_AROUND_TITLE = _LEADING_ARTICLE + r"|(, (the|an?))?( \(.*\))?$"
_COMBINING_ACCENTS = "[\u0300-\u036f]"


def _replaced(texts: "pd.Series[str]", pattern: str, replacement: str) -> "pd.Series[str]":
    """Return texts in which Arrow has replaced each match of a regular expression."""
    replaced = pc.replace_substring_regex(pa.array(texts), pattern, replacement)
    return pd.Series(replaced, index=texts.index, dtype="str")


def _folded(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Return texts in lower case, and without accents or apostrophes."""
    decomposed = texts.str.normalize("NFKD")
    return _replaced(decomposed, f"{_COMBINING_ACCENTS}|{_APOSTROPHES}", "").str.lower()


def _spaced(texts: "pd.Series[str]") -> "pd.Series[str]":
    """Return texts without punctuation, and with one space before and after each word."""
    return _replaced(" " + texts + " ", _BETWEEN_WORDS, " ")


def _bare_titles(labels: "pd.Series[str]") -> "pd.Series[str]":
    """Return only the letters and digits of each title: "spider-man (2002)" becomes "spiderman"."""
    return _replaced(_replaced(labels, _AROUND_TITLE, ""), _BETWEEN_WORDS, "")


@cached
def _labels_by_activity(data: Dataset, kind: Kind) -> "pd.Series[str]":
    """Return all labels without case or accents, indexed by position, the most active first."""
    labels = pd.Series(data.axis(kind).labels)
    return _folded(labels).iloc[most_active(data, kind)]


@cached
def _labels_without_punctuation(data: Dataset, kind: Kind) -> "pd.Series[str]":
    """Return `_labels_by_activity` with the parts of words joined, as in "spiderman 2002"."""
    return _replaced(_labels_by_activity(data, kind), _PUNCTUATION, "")


@cached
def search(data: Dataset, kind: Kind, text: str) -> Ints:
    """Return the positions of the users or items that match a text, the best match first.

    Those whose label has every word of the text lead, whatever the case, accents and punctuation.
    Last comes the one whose id is the text, which may be written as in "User 17". An empty text
    finds everyone, the most active first.
    """
    text = text.strip()
    if not text:
        return most_active(data, kind)
    by_label = _search_labels(data, kind, text)
    bare_id = re.sub(rf"^{kind}\s+", "", text, flags=re.IGNORECASE)
    by_id = data.axis(kind).ids.get_indexer(pd.Index([text, bare_id]))
    return pd.unique(np.append(by_label, by_id[by_id >= 0]))


def _search_labels(data: Dataset, kind: Kind, text: str) -> Ints:
    """Return the positions of the users or items whose label has every word of `text`.

    The exact label comes first, then exact titles, then matches of whole words, then the rest.
    Within each of these the most active lead.
    """
    wanted = _folded(pd.Series([text]))
    words = _spaced(wanted)[0].split()
    labels = _labels_by_activity(data, kind)
    # A text without any word, such as "!!!", is looked for as it is.
    matches = _labels_without_punctuation(data, kind) if words else labels
    for word in words or [wanted[0]]:
        matches = matches[matches.str.contains(word, regex=False)]
    labels = labels.loc[matches.index]

    is_exact_label = labels == wanted[0]
    is_exact_title = _bare_titles(labels) == _bare_titles(wanted)[0]
    spaced_labels = _spaced(labels)
    whole_word_counts = np.zeros(len(labels))
    for word in words:
        whole_word_counts += spaced_labels.str.contains(f" {word} ", regex=False).to_numpy(bool)
    order = np.lexsort((-whole_word_counts, ~is_exact_title, ~is_exact_label))
    return labels.index.to_numpy()[order]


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
