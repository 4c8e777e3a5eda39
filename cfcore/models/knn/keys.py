"""Choosing the best few. A weight and its owner are packed into one integer key, and small keys win.

    bits 63..32   the complement of |weight| as float32, so that a larger weight sorts first
    bits 31..1    the owner's position, so that ties go to the earlier id
    bit  0        the weight's sign

Rounding to float32 also makes weights equal that differ by float64 rounding alone.
"""

import numpy as np

from cfcore.runtime.arrays import Ints
from cfcore.runtime.kernels import kernel

_ONE, _HALF, _LOW = np.uint64(1), np.uint64(32), np.uint64(0xFFFFFFFF)


@kernel
def pack(weight: float, owner: int) -> np.uint64:
    bits = np.uint64(np.float32(abs(weight)).view(np.uint32))
    return (_LOW - bits) << _HALF | np.uint64(owner) << _ONE | np.uint64(weight < 0)


@kernel
def owner_of(key: np.uint64) -> np.uint64:
    return (key & _LOW) >> _ONE


@kernel
def weight_of(key: np.uint64) -> float:
    size = np.float64(np.uint32(_LOW - (key >> _HALF)).view(np.float32))
    return -size if key & _ONE else size


@kernel
def _partition(keys: Ints, first: int, last: int) -> int:
    """Move the keys below a pivot before it, and say where it lands. No branch depends on a key."""
    middle = (first + last) // 2
    pivot = keys[middle]
    keys[middle] = keys[last - 1]
    below = np.uint64(first)
    for at in range(np.uint64(first), np.uint64(last - 1)):
        key = keys[at]
        keys[at] = keys[below]
        keys[below] = key
        below += np.uint64(key < pivot)
    keys[last - 1] = keys[below]
    keys[below] = pivot
    return np.int64(below)  # type: ignore[return-value]


@kernel
def select_best(keys: Ints, count: int, k: int) -> int:
    """Move the best k of the first `count` keys to the front, in any order, and say how many there are."""
    first, last = 0, count
    while first < k < last:
        pivot = _partition(keys, first, last)
        if pivot < k:
            first = pivot + 1
        else:
            last = pivot
    return min(count, k)


@kernel
def sort_best(keys: Ints, count: int, k: int) -> int:
    """`select_best`, and then best first."""
    kept = select_best(keys, count, k)
    spans = [(0, kept)]
    while spans:
        first, last = spans.pop()
        while last - first > 1:
            pivot = _partition(keys, first, last)
            if last - pivot > 2:
                spans.append((pivot + 1, last))
            last = pivot
    return kept
