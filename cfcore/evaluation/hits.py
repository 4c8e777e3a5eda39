"""The chance that a case is a hit at N, over all draws of negatives and all orders of ties.

A case is a held-out item that a user liked, and its negatives are the items that it is ranked
against. Take a case with g of its m negatives above it and t tied, ranked among n drawn ones.
Given G negatives truly above, the number drawn of those is hypergeometric. Ties make G uniform on
g..g+t, and that sum has a closed form:

    P(rank = r + 1) = (m + 1) / (n + 1) / (t + 1) × [F(r; g) − F(r; g + t + 1)]

where F(r; K) is the chance of at most r of K marked among n + 1 drawn from m + 1.
"""

from math import exp, lgamma, log, log1p

import numpy as np

from cfcore.runtime.arrays import Floats, Ints
from cfcore.runtime.kernels import kernel, subroutine
from cfcore.runtime.threads import in_blocks

_CASES_PER_BLOCK = 4096  # A thread takes this many cases at a time.
# From this size on, the difference of two log-factorials keeps too few digits.
_STIRLING_FROM = 5000


def hit_chances(places: Ints, negatives: int, depth: int) -> Floats:
    """Return each case's chance of being in the top N among randomly drawn negatives.

    Args:
        places: Cases × 3: how many of the case's negatives rank above it, how many tie with it,
            and how many it has in all.
        negatives: How many negatives are drawn. A case that has fewer meets all of its own.
        depth: The largest N.

    Returns:
        Cases × depth, with a column for each N from 1.
    """
    places = np.array(places)
    chances = np.empty((len(places), depth), np.float32)

    def fill_block(first: int, last: int) -> None:
        """Fill in the chances of the cases from `first` up to `last`."""
        ties_below = np.empty(depth)
        ties_above = np.empty(depth)
        _fill_chances(places[first:last], negatives, ties_below, ties_above, chances[first:last])

    in_blocks(fill_block, len(places), _CASES_PER_BLOCK)
    return chances


@subroutine
def _log_choose(n: int, k: int) -> float:
    """Return the natural logarithm of the binomial coefficient "n choose k"."""
    k = min(k, n - k)
    rest = n - k
    if rest < _STIRLING_FROM:
        log_ratio = lgamma(n + 1) - lgamma(rest + 1)
    else:
        # This is Stirling's series for log(n! / rest!).
        log_ratio = (rest + 0.5) * log1p(k / rest) + k * (log(n) - 1) + (1 / n - 1 / rest) / 12
    return log_ratio - lgamma(k + 1)


@subroutine
def _hypergeometric_cdf(population: int, marked: int, drawn: int, out: Floats) -> None:
    """Set each `out[r]` to the chance that a draw without replacement has at most r marked things.

    The draw takes `drawn` things from a `population`, of which `marked` are marked.
    """
    fewest = max(0, drawn + marked - population)
    most = min(drawn, marked)
    # The chance of exactly r marked things starts at r = fewest, and each follows from the last.
    log_mass = (
        _log_choose(marked, fewest)
        + _log_choose(population - marked, drawn - fewest)
        - _log_choose(population, drawn)
    )
    total = 0.0
    for r in range(len(out)):
        if r >= most:
            total = 1.0
        elif r >= fewest:
            total += exp(log_mass)
            numerator = (marked - r) * (drawn - r)
            denominator = (r + 1) * (population - marked - drawn + r + 1)
            log_mass += log(numerator / denominator)
        out[r] = total


@kernel
def _fill_chances(
    places: Ints, negatives: int, ties_below: Floats, ties_above: Floats, chances: Floats
) -> None:
    """Set `chances[case, r]` to the chance that the case ranks r + 1 or better among drawn items.

    A row of `places` counts the negatives above a case, those tied with it, and all of them. Of
    these, `negatives` are drawn at random. `ties_below` and `ties_above` are scratch space, as
    long as a row of `chances`, for F(r; g) and F(r; g + t + 1) of the module's formula.
    """
    for case in range(len(places)):
        above, tied, available = places[case]
        drawn = min(negatives, available)
        _hypergeometric_cdf(available + 1, above, drawn + 1, ties_below)
        _hypergeometric_cdf(available + 1, above + tied + 1, drawn + 1, ties_above)
        most_above = min(drawn, above + tied)
        total = 0.0
        for r in range(len(ties_below)):
            difference = max(ties_below[r] - ties_above[r], 0.0)
            total += difference * (available + 1) / (drawn + 1) / (tied + 1)
            chances[case, r] = 1.0 if r >= most_above else min(total, 1.0)
