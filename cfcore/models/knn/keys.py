"""Choosing the best few neighbors.

A weight and the position of its owner are packed into one integer key, and small keys win.

    bits 63..32   the complement of |weight| as float32, so that a larger weight sorts first
    bits 31..1    the owner's position, so that ties go to the earlier id
    bit  0        the weight's sign

Rounding to float32 also makes weights equal that differ by float64 rounding alone.
"""

import numpy as np

from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.kernels import subroutine

_ONE = np.uint64(1)
_HALF_WIDTH = np.uint64(32)  # The bits in each half of a key.
_LOW_HALF = np.uint64(0xFFFFFFFF)  # The mask of the lower half.


@subroutine
def pack(weight: float, owner: int | np.uint64) -> np.uint64:
    """Return a key that sorts by the largest |weight| first, and then by the owner's position.

    The owner is the user or item that has this weight as a neighbor.
    """
    magnitude_bits = np.uint64(np.float32(abs(weight)).view(np.uint32))
    high_half = (_LOW_HALF - magnitude_bits) << _HALF_WIDTH
    return high_half | np.uint64(owner) << _ONE | np.uint64(weight < 0)


@subroutine
def owner_of(key: np.uint64) -> np.uint64:
    """Return the position that was packed into a key."""
    return (key & _LOW_HALF) >> _ONE


@subroutine
def weight_of(key: np.uint64) -> float:
    """Return the weight that was packed into a key, with its sign and rounded to float32."""
    magnitude = np.float64(np.uint32(_LOW_HALF - (key >> _HALF_WIDTH)).view(np.float32))
    return -magnitude if key & _ONE else magnitude


@subroutine
def _partition(keys: Ints, first: int, last: int) -> int:
    """Reorder `keys[first:last]` so that those below its middle key come before that pivot.

    Return the index at which the pivot lands. No branch depends on a key, so none is mispredicted.
    """
    middle = (first + last) // 2
    pivot = keys[middle]
    keys[middle] = keys[last - 1]
    boundary = np.uint64(first)  # The keys before it are below the pivot.
    for index in range(np.uint64(first), np.uint64(last - 1)):
        key = keys[index]
        keys[index] = keys[boundary]
        keys[boundary] = key
        boundary += np.uint64(key < pivot)
    keys[last - 1] = keys[boundary]
    keys[boundary] = pivot
    return np.int64(boundary)  # type: ignore[return-value]


@subroutine
def select_best(keys: Ints, count: int, k: int) -> int:
    """Move the k smallest of the first `count` keys to the front, in any order, by quickselect.

    Return how many those are, which is fewer than k if `count` is.
    """
    first = 0
    last = count
    while first < k < last:
        pivot_index = _partition(keys, first, last)
        if pivot_index < k:
            first = pivot_index + 1
        else:
            last = pivot_index
    return count if count < k else k


def unpack(keys: Ints) -> tuple[Ints, Floats]:
    """Return the positions and the weights that were packed into an array of keys."""
    magnitudes = (
        (_LOW_HALF - (keys >> _HALF_WIDTH)).astype(np.uint32).view(np.float32).astype(float)
    )
    owners = ((keys & _LOW_HALF) >> _ONE).astype(np.int64)
    return owners, np.where(keys & _ONE, -magnitudes, magnitudes)
