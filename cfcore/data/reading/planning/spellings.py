"""Noticing ids that differ only in case and spaces, as typed names do, and merging them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.build import Entries, Plan
from cfcore.data.reading.column import Column
from cfcore.runtime.arrays import Ints
from cfcore.text import plural


def plan_spellings(entries: Entries, plan: Plan) -> tuple[Entries, Plan]:
    """Return the entries, with their spellings merged if the options say so, and a note on them.

    They are not merged unasked, since upper and lower case tell some codes apart.
    """
    is_merged = plan.given.spellings == "merged"
    for noun, role, ids in ("user", "users", entries.users), ("item", "items", entries.items):
        if not ids.sample.is_words:
            continue
        usual = _usual_spellings(ids)
        variants = np.flatnonzero(usual != np.arange(ids.distinct))
        if not len(variants):
            continue
        count = plural(len(variants), f"{noun} id")
        example = f"such as '{ids.ids[variants[0]]}' and '{ids.ids[usual[variants[0]]]}'"
        finding = f"{count} would equal another but for case and spaces, {example}."
        if is_merged:
            merged = Column(pa.chunked_array([pa.array(ids.texts, pa.string())]), ids.name, ids.label)
            entries = entries._replace(**{role: merged.take(usual[ids.codes])})
            plan = plan.noting(f"{finding} They are merged.")
        else:
            plan = plan.settle(spellings="apart")
            plan = plan.noting(f"{finding} They stay apart, unless spellings is set to merged.")
    return entries, plan


def _usual_spellings(ids: Column) -> Ints:
    """Return, for each distinct id, the index of the most frequent id that is spelled like it."""
    folded = pc.replace_substring_regex(pc.utf8_lower(pa.array(ids.texts)), r"[\s\pZ]+", "")
    groups = np.asarray(folded.dictionary_encode().indices)
    if groups.max(initial=-1) + 1 == ids.distinct:
        return np.arange(ids.distinct)
    by_frequency = np.lexsort((ids.texts.to_numpy(), -ids.counts))
    _, firsts = np.unique(groups[by_frequency], return_index=True)
    return np.asarray(by_frequency[firsts][groups])
