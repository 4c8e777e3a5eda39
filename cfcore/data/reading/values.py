"""What the numbers mean: ratings or counts, and which of them say "not rated"."""

import numpy as np

from cfcore.data.reading.column import Column
from cfcore.data.reading.entries import Decisions
from cfcore.data.reading.names import is_named
from cfcore.data.reading.types import NONE, Unclear
from cfcore.runtime.arrays import Bools, Floats, Ints

USUAL_MARKERS = (-1, 99, 999, 9999, -99, -999, -9999)
_HANDFUL = 5


def is_scale(column: Column, largest: float = 10) -> bool:
    """Whether a column's numbers are as small as ratings are, markers and a few slips aside."""
    if not column.is_numeric:
        return False
    fits = (np.abs(column.numbers) <= largest) | np.isin(column.numbers, USUAL_MARKERS)
    return column.share(fits) >= 0.9 * column.share(np.isfinite(column.numbers))


def markers_beside(numbers: Floats) -> list[int]:
    """The usual markers that would stand apart from these distinct ratings."""
    scale = numbers[~np.isin(numbers, USUAL_MARKERS)]
    if len(scale) < 3:
        return []
    largest = np.abs(scale).max()
    # Beside ratings up to 1, a −1 is the other end of the scale.
    below = [-1] if scale.min() > 0 and largest > 1 else []
    return below + [marker for marker in USUAL_MARKERS[1:] if abs(marker) > 4.9 * largest]


def not_rated(column: Column, name: str, decisions: Decisions) -> Bools:
    """Settle what the values are, and tell which of the column's distinct ones stand for no rating."""
    options = decisions.options
    is_number = np.isfinite(column.numbers)
    numbers, spelling = np.unique(column.numbers[is_number], return_inverse=True)
    counts = np.bincount(spelling, column.counts[is_number]).astype(np.int64)
    markers = options.markers if options.not_rated else [n for n in markers_beside(numbers) if n in numbers]
    rated = ~np.isin(numbers, [marker for marker in markers if not isinstance(marker, str)])
    numbers, counts = numbers[rated], counts[rated]

    only_ticks = options.zeros == "unrated" and numbers.tolist() == [0, 1]
    values = options.values or ("counts" if only_ticks or _are_counts(name, numbers, counts) else "ratings")
    if values == "counts" and not options.not_rated:
        markers = ()
    written = ",".join(marker if isinstance(marker, str) else f"{marker:.15g}" for marker in markers)
    decisions.settle(values=values, not_rated=written or NONE)
    marked = column.texts.str.lower().isin([marker for marker in markers if isinstance(marker, str)]).to_numpy()
    marked = marked | np.isin(column.numbers, [marker for marker in markers if not isinstance(marker, str)])
    if marked.any():
        decisions.note(f"Took {written.replace(',', ' and ')} to mean 'not rated', and left those out.")

    if values == "counts":
        decisions.settle(zeros=None)
        decisions.note("The values are counts, not ratings, so the data is implicit: each pair counts once.")
        if (column.numbers <= 0).any():
            decisions.note("Counts of zero or less are no interaction, and are left out as marked.")
        return np.asarray(marked | (column.numbers <= 0))
    if not options.not_rated and numbers[:2].tolist() == [-1, 0] and numbers[-1] >= 4 and len(numbers) > 4:
        decisions.settle(not_rated=None)
        raise Unclear(
            f"Beside values from 0 to {numbers[-1]:g} there is -1. It may be a rating or mean 'not rated'.",
            "not_rated",
            {
                ",".join(filter(None, ["-1", written])): "-1 means not rated",
                written or NONE: "-1 is a rating",
            },
        )
    decisions.settle(zeros=options.zeros or _zeros(numbers, counts))
    _note_oddities(numbers, counts, decisions)
    return np.asarray(marked | ((column.numbers == 0) & (options.zeros == "unrated")))


def _are_counts(name: str, numbers: Floats, counts: Ints) -> bool:
    """Counts are mostly small and trail off, where ratings fill a scale."""
    if is_named(name, "rating", "count"):
        return not is_named(name, "rating")
    if len(numbers) == 0 or counts[numbers < 0].sum() > 0.05 * counts.sum():
        return False
    has_zeros = numbers[0] <= 0
    numbers, counts = numbers[numbers > 0], counts[numbers > 0]
    total = counts.sum()
    if len(numbers) < 3:
        return numbers.tolist() == [1] and total > _HANDFUL and not has_zeros
    # One slip of the pen, such as 444 for 4, must not turn ratings into counts, so the largest value says little.
    median, high = numbers[np.searchsorted(np.cumsum(counts), [total / 2, min(0.98 * total, total - 1)])]
    ones, is_large = counts[numbers == 1].sum() / total, numbers > 10
    has_tail = is_large.sum() >= 3 and counts[is_large].sum() > 0.02 * total
    near_the_top = counts[numbers > 0.7 * high].sum()
    trails_off = median - numbers[0] <= (high - numbers[0]) / 3 and near_the_top <= 2 + 0.1 * total
    if (
        (is_large.any() and ones >= 0.4)
        or (is_large.sum() >= 3 and median <= 2 and counts[0] == counts.max())
        or (has_tail and (numbers[-1] > max(100, 3 * median) or (trails_off and total >= 100)))
    ):
        return True
    if trails_off and ((high > 10 and total > 10) or (ones >= 0.3 and total >= 20)):
        raise Unclear(
            f"The values run from {numbers[0]:g} to {numbers[-1]:g}, and most are small. "
            "They could be counts, such as plays or quantities, or ratings.",
            "values",
            {"counts": "They are counts", "ratings": "They are ratings"},
        )
    return False


def _zeros(numbers: Floats, counts: Ints) -> str:
    zeros = counts[numbers == 0].sum()
    if zeros > _HANDFUL and 10 * zeros >= counts.sum() and numbers[0] == 0 and (numbers >= 1).sum() >= 3:
        raise Unclear(
            f"{zeros:,} of the values ({zeros / counts.sum():.0%}) are 0, beside ratings from "
            f"{numbers[1]:g} to {numbers[-1]:g}. Some files write 0 for 'not rated', "
            "and in others it is the lowest rating.",
            "zeros",
            {"ratings": "Zeros are ratings", "unrated": "Zeros mean not rated"},
        )
    return "ratings"


def _note_oddities(numbers: Floats, counts: Ints, decisions: Decisions) -> None:
    if numbers.tolist() == [0, 1] and decisions.options.zeros == "ratings":
        decisions.note("The values 0 and 1 are read as ratings. If 1 only means 'has it', read them as counts.")
    elif len(numbers) > 3 and numbers[-1] > 3 * np.abs(numbers[:-1]).max():
        decisions.note(
            f"The rating {numbers[-1]:g} ({counts[-1]:,} of them) lies far above all others, and is kept. "
            "If it is no rating, list it as 'not rated'."
        )
