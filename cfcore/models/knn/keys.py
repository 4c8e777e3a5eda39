"""Choosing the best few. A weight and its owner are packed into one integer key, and small keys win.

    bits 63..32   the complement of |weight| as float32, so that a larger weight sorts first
    bits 31..1    the owner's position, so that ties go to the earlier id
    bit  0        the weight's sign

Rounding to float32 also makes weights equal that differ by float64 rounding alone.
"""

import numpy as np

from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.kernels import subroutine

_ONE, _HALF, _LOW = np.uint64(1), np.uint64(32), np.uint64(0xFFFFFFFF)


@subroutine
def pack(weight: float, owner: int | np.uint64) -> np.uint64:
    bits = np.uint64(np.float32(abs(weight)).view(np.uint32))
    return (_LOW - bits) << _HALF | np.uint64(owner) << _ONE | np.uint64(weight < 0)


@subroutine
def owner_of(key: np.uint64) -> np.uint64:
    return (key & _LOW) >> _ONE


@subroutine
def weight_of(key: np.uint64) -> float:
    size = np.float64(np.uint32(_LOW - (key >> _HALF)).view(np.float32))
    return -size if key & _ONE else size


@subroutine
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


@subroutine
def select_best(keys: Ints, count: int, k: int) -> int:
    """Move the best k of the first `count` keys to the front, in any order, and say how many there are."""
    first, last = 0, count
    while first < k < last:
        pivot = _partition(keys, first, last)
        if pivot < k:
            first = pivot + 1
        else:
            last = pivot
    return count if count < k else k


def unpack(keys: Ints) -> tuple[Ints, Floats]:
    """`owner_of` and `weight_of` for a whole array."""
    sizes = (_LOW - (keys >> _HALF)).astype(np.uint32).view(np.float32).astype(float)
    return ((keys & _LOW) >> _ONE).astype(np.int64), np.where(keys & _ONE, -sizes, sizes)
