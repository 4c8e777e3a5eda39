"""Noticing ids that differ only in case and spaces, as typed names do, and merging them."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cfcore.data.reading.build import Entries, Plan
from cfcore.data.reading.column import Column
from cfcore.runtime.arrays import Ints
from cfcore.text import plural


def plan_spellings(entries: Entries, plan: Plan) -> tuple[Entries, Plan]:
    """Note ids that differ only in case and spaces, such as "Ann Lee" and "annlee".

    They are merged in the returned entries only with the option `spellings=merged`, since case does
    tell some codes apart.
    """
    users, plan = _plan_spellings_of("user", entries.users, plan)
    items, plan = _plan_spellings_of("item", entries.items, plan)
    return entries._replace(users=users, items=items), plan


def _plan_spellings_of(role: str, ids: Column, plan: Plan) -> tuple[Column, Plan]:
    """Return the `ids` of one role, merged if the options say so, and the plan with a note."""
    if not ids.sample.is_words:
        return ids, plan
    usual = _usual_spellings(ids)
    variants = np.flatnonzero(usual != np.arange(ids.distinct))
    if not len(variants):
        return ids, plan
    finding = (
        f"Case and spaces alone set {plural(len(variants), role)} apart from another, "
        f"such as '{ids.ids[variants[0]]}' from '{ids.ids[usual[variants[0]]]}'."
    )
    if plan.given.spellings != "merged":
        note = f"{finding} They stay apart, unless spellings is set to merged."
        return ids, plan.settle(spellings="apart").noting(note)
    spellings = Column(pa.chunked_array([pa.array(ids.texts, pa.string())]), ids.name, ids.label)
    return spellings.take(usual[ids.codes]), plan.noting(f"{finding} They are merged.")


def _usual_spellings(ids: Column) -> Ints:
    """Return, for each distinct id, the index of the most frequent id that is spelled like it."""
    folded = pc.replace_substring_regex(pc.utf8_lower(pa.array(ids.texts)), r"[\s\pZ]+", "")
    groups = np.asarray(folded.dictionary_encode().indices)
    if groups.max(initial=-1) + 1 == ids.distinct:
        return np.arange(ids.distinct)
    by_frequency = np.lexsort((ids.texts.to_numpy(), -ids.counts))
    _, firsts = np.unique(groups[by_frequency], return_index=True)
    return np.asarray(by_frequency[firsts][groups])
