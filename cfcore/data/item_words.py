"""The words that describe each item: those of its title, its genres and its kept details."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.axis import Axis
from cfcore.runtime.arrays import Ints, Rows, starts_of

_IN_A_WORD = r"[\pL\pN\pM]"  # A letter, a number or one of their marks.
_BETWEEN_WORDS = r"[^\pL\pN\pM]+"
# These scripts put no spaces between words, or attach endings to them as Korean does. A run of
# their characters is cut into overlapping pairs, which is how search engines index them.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]+"
_PAIR_LENGTH = 2
_MAJORITY = 0.5
_SAMPLED_IDS = 1000  # This many ids are enough to tell names from codes.


def _descriptions(items: Axis) -> "list[pd.Index[str]]":
    """Return the items' titles, their genres and each of their details.

    Where the items have no titles, and most ids read like names, the ids serve as titles.
    """
    titles = items.titles
    if (titles == "").all() and _are_names(items.ids):
        titles = items.ids
    return [titles, items.genres, *(pd.Index(column) for _, column in items.details.items())]


def _item_texts(items: Axis) -> "pd.Index[str]":
    """Return all that is known of each item as one text, which is blank if that is nothing."""
    texts, *others = _descriptions(items)
    for other in others:
        texts = texts + " " + other
    return texts


def has_texts(items: Axis) -> bool:
    """Return whether any item has a word in its title, its genres or its details."""
    return any(texts.str.contains(_IN_A_WORD).any() for texts in _descriptions(items))


def _are_names(ids: "pd.Index[str]") -> bool:
    """Return whether most ids have a space or no digit, unlike codes such as 85123A."""
    sample = ids[:: len(ids) // _SAMPLED_IDS + 1]
    is_code = sample.str.contains(r"\d") & ~sample.str.contains(" ")
    return bool(np.mean(is_code) < _MAJORITY)


def word_counts(items: Axis) -> Rows:
    """Return items × words, with how often each word is in each item's text, whatever its case."""
    # A run is a stretch of letters and digits. Items × runs, times runs × words, gives the result,
    # so that each distinct run is cut into words only once.
    texts = pc.utf8_lower(pc.utf8_normalize(pa.array(_item_texts(items)), "NFKC"))
    texts = pc.replace_substring_regex(texts, f"({_UNSPACED})", r" \1 ")
    runs_by_item = pc.split_pattern_regex(texts, _BETWEEN_WORDS)
    run_codes, runs = pd.factorize(pc.list_flatten(runs_by_item).to_pandas())
    item_runs = _rows_of_ones(pc.list_value_length(runs_by_item).to_numpy(), run_codes, len(runs))

    is_unspaced = runs.str.fullmatch(_UNSPACED)
    words_by_run = list(map(_words_in, runs.tolist(), is_unspaced))
    all_words = pd.Series([word for words in words_by_run for word in words], dtype="str")
    word_codes, words = pd.factorize(all_words)
    run_words = _rows_of_ones(np.array(list(map(len, words_by_run))), word_codes, len(words))
    return item_runs.times(run_words)


def _words_in(run: str, is_unspaced: bool) -> list[str]:
    """Return a run of characters as one word or, if its script is unspaced, as pairs of them."""
    if is_unspaced and len(run) > _PAIR_LENGTH:
        return [run[first : first + _PAIR_LENGTH] for first in range(len(run) - 1)]
    return [run] if run else []


def _rows_of_ones(lengths: Ints, columns: Ints, width: int) -> Rows:
    """Return sparse rows of these lengths, with 1 in each of the `columns`, which may repeat."""
    return Rows.of(starts_of(lengths), columns, np.ones(len(columns)), width)
