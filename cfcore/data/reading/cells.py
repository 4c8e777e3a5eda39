"""Operations on the Arrow arrays that hold the cells of a column."""

import unicodedata
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.limits import check_memory
from cfcore.runtime.arrays import Ints
from cfcore.runtime.threads import in_blocks

TEXT_LISTS = pa.list_(pa.string())
WHOLE_FLOAT = r"(-?[0-9]+)\.0+"  # A whole number that was saved as a float, such as 17.0.

# Text is slow to hash, so it is cut into this many blocks, which the cores share.
_TEXT_BLOCKS = 4
_SMALLEST_BLOCK = 2**16  # Fewer cells are not worth a thread.
# The memory for each distinct value: in a hash table, and then in the facts about it.
_HASH_TABLE_BYTES = 130
_FACT_BYTES = 180
_TEXT_COPIES = 6  # Tidying and parsing copy the distinct values about this often.
_INT64_END = 2.0**63
_WHOLE_NUMBER = r"^-?[0-9]+(\.0+)?$"
_FRACTION = r"[0-9]\.0*[1-9]"
_ROUND_THOUSANDS = r"^-?[1-9][0-9]{0,2}\.000$"  # German exports write 2000 as 2.000.


def as_text(cells: Any) -> Any:
    """Convert an Arrow array to text, with whole floats as integers. Text is returned as it is."""
    if pa.types.is_string(cells.type):
        return cells
    text = cells.cast(pa.string())
    if pa.types.is_floating(cells.type):
        # Arrow writes 1e+10, which is no way to write an id.
        is_whole = pc.equal(pc.floor(cells), cells)
        fits_int64 = pc.less(pc.abs(cells), _INT64_END)
        integers = cells.cast(pa.int64(), safe=False).cast(pa.string())
        text = pc.if_else(pc.and_(is_whole, fits_int64), integers, text)
    return text.fill_null("")


def lists_like(lists: Any, entries: Any) -> Any:
    """Return Arrow lists of the same lengths as `lists`, filled with other `entries` in order.

    Both arguments are arrays of one chunk. A null list stays null.
    """
    offsets = pa.array(np.concatenate([[0], np.cumsum(lengths_of(lists))]), pa.int32())
    return pa.ListArray.from_arrays(offsets, entries, mask=lists.is_null())


def encoded(cells: Any) -> tuple[Ints, Any]:
    """Return each cell's index among the distinct values, and those values.

    Texts that differ only in their padding, or in how their accents are stored, are one value. So
    are 17 and 17.0, as far as `_merge_whole_floats` allows.
    """
    is_text = cells.type == pa.string()
    block_size = len(cells)
    if is_text:
        cells = cells.fill_null("")
        block_size = len(cells) // _TEXT_BLOCKS + 1

    def encode_block(start: int, stop: int) -> Any:
        """Return some of the cells as a dictionary array, in which null is a value."""
        return cells[start:stop].dictionary_encode("encode").combine_chunks()

    blocks = in_blocks(encode_block, len(cells) or 1, max(block_size, _SMALLEST_BLOCK))
    most_values = sum(len(block.dictionary) for block in blocks)
    check_memory("so many different values", _HASH_TABLE_BYTES * most_values)
    whole = pa.concat_arrays(blocks)
    values = whole.dictionary
    needed = _FACT_BYTES * len(values) + _TEXT_COPIES * values.nbytes
    check_memory("so many different values", needed)
    if not is_text:
        return whole.indices.to_numpy(), values
    tidied = _merge_whole_floats(_tidied(values)).dictionary_encode()
    return tidied.indices.take(whole.indices).to_numpy(), tidied.dictionary


def _tidied(texts: Any) -> Any:
    """Strip Arrow texts and compose their accents, since a Mac may write é as two characters."""
    texts = pc.utf8_trim_whitespace(texts)
    is_accented = pc.invert(pc.string_is_ascii(texts))
    accented = texts.filter(is_accented).to_pylist()
    composed = [unicodedata.normalize("NFC", text.strip("\ufeff")) for text in accented]
    return pc.replace_with_mask(texts, is_accented, pa.array(composed, pa.string()))


def without_zero_decimals(texts: Any) -> Any:
    """Rewrite each Arrow text such as 17.0 as 17. Unlike a cast, this keeps a long id's digits."""
    return pc.replace_substring_regex(texts, f"^{WHOLE_FLOAT}$", r"\1")


def _merge_whole_floats(texts: Any) -> Any:
    """Rewrite 17.0 as 17 throughout some Arrow texts, if any number is there in both forms.

    That happens where only a part of a column was saved as floats. Beside a text such as 1.1 or
    E11.9 they may be codes, and among mostly words they may be titles. Then they stay as they are,
    and so they do if every dot may mark thousands, since 1.000 is then no form of 1.

    This decides which cells are equal. How a column that is all floats spells its ids is left to
    `Column.ids`.
    """
    dotted = texts.filter(pc.match_substring(texts, "."))
    if len(dotted) == 0 or pc.any(pc.match_substring_regex(dotted, _FRACTION)).as_py():
        return texts
    if pc.all(pc.match_substring_regex(dotted, _ROUND_THOUSANDS)).as_py():
        return texts
    floats = dotted.filter(pc.match_substring_regex(dotted, f"^{WHOLE_FLOAT}$"))
    integers = without_zero_decimals(floats)
    if len(floats) == 0 or not pc.any(pc.is_in(texts, integers)).as_py():
        return texts
    number_count = pc.sum(pc.match_substring_regex(texts, _WHOLE_NUMBER)).as_py()
    if number_count <= len(texts) / 2:
        return texts
    return without_zero_decimals(texts)


def lengths_of(lists: Any) -> Ints:
    """Return the number of entries in each of some Arrow lists, with 0 for a null list."""
    return np.asarray(pc.list_value_length(lists).fill_null(0))


def zone_offset(times: Any) -> int:
    """Return the seconds by which zoned time stamps are ahead of UTC, or 0 unless all agree."""
    on_the_clock = pc.local_timestamp(times)
    in_utc = times.cast(on_the_clock.type)
    offsets = pc.unique(pc.seconds_between(in_utc, on_the_clock)).drop_null()
    return int(offsets[0].as_py()) if len(offsets) == 1 else 0
