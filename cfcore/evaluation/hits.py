"""The chance that a case is a hit at N, over all draws of negatives and all orders of ties.

Take a case with g of its m negatives above it and t tied, ranked among n drawn ones. Given G negatives truly above,
the number drawn of those is hypergeometric. Ties make G uniform on g..g+t, and that sum has a closed form:

    P(rank = r + 1) = (m + 1) / (n + 1) / (t + 1) × [F(r; g) − F(r; g + t + 1)]

where F(r; K) is the chance of at most r of K marked among n + 1 drawn from m + 1.
"""

from math import exp, lgamma, log, log1p

import numpy as np

from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.kernels import kernel, subroutine
from cfcore.runtime.threads import in_blocks


def hit_chances(places: Ints, negatives: int, depth: int) -> Floats:
    """Cases × N = 1..depth, against `negatives` random negatives, or all where there are no more."""
    places = np.array(places)
    chances = np.empty((len(places), depth), np.float32)

    def fill(first: int, last: int) -> None:
        _fill(places[first:last], negatives, np.empty(depth), np.empty(depth), chances[first:last])

    in_blocks(fill, len(places), 4096)
    return chances


@subroutine
def _log_choose(n: int, k: int) -> float:
    k = min(k, n - k)
    rest = n - k
    if rest < 5000:
        return lgamma(n + 1) - lgamma(rest + 1) - lgamma(k + 1)
    # Stirling's series for log(n! / rest!), since the difference of two huge lgammas keeps too few digits.
    return (
        (rest + 0.5) * log1p(k / rest) + k * (log(n) - 1) + (1 / n - 1 / rest) / 12 - lgamma(k + 1)
    )


@subroutine
def _hypergeometric_cdf(population: int, marked: int, drawn: int, out: Floats) -> None:
    low, high = max(0, drawn + marked - population), min(drawn, marked)
    log_mass = (
        _log_choose(marked, low)
        + _log_choose(population - marked, drawn - low)
        - _log_choose(population, drawn)
    )
    total = 0.0
    for r in range(len(out)):
        if r >= high:
            total = 1.0
        elif r >= low:
            total += exp(log_mass)
            log_mass += log(
                (marked - r) * (drawn - r) / ((r + 1) * (population - marked - drawn + r + 1))
            )
        out[r] = total


@kernel
def _fill(places: Ints, negatives: int, before: Floats, after: Floats, chances: Floats) -> None:
    """`before` and `after` take the two F of a case."""
    for case in range(len(places)):
        above, tied, available = places[case]
        drawn = min(negatives, available)
        _hypergeometric_cdf(available + 1, above, drawn + 1, before)
        _hypergeometric_cdf(available + 1, above + tied + 1, drawn + 1, after)
        total = 0.0
        for r in range(len(before)):
            total += max(before[r] - after[r], 0.0) * (available + 1) / (drawn + 1) / (tied + 1)
            chances[case, r] = 1.0 if r >= min(drawn, above + tied) else min(total, 1.0)
