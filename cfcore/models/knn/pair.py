"""The similarity of one pair of users or items, as a formula with its numbers, for display."""

import numpy as np

from cfcore.models.explanation import WorkedSimilarity
from cfcore.models.knn import weighing
from cfcore.models.knn.similarity import ComparedRows, SimilarityMatrix
from cfcore.runtime.arrays import Floats
from cfcore.text import number

_DIGITS = 5  # The precision that the sums are shown with.
_NOISE_DECIMALS = 10  # Sums are rounded to this many decimals, so that rounding error shows as 0.
# The LaTeX for two profiles' centered values, by what the measure subtracts.
_CENTERED_SYMBOLS = {
    "nothing": ("a", "b"),
    "own mean": (r"(a - \bar a)", r"(b - \bar b)"),
    "entry mean": (r"(a - \bar r_c)", r"(b - \bar r_c)"),
    "baseline": (r"(a - \text{base})", r"(b - \text{base})"),
}


def work_out(
    comparison: SimilarityMatrix, profile: ComparedRows, first: int | None, second: int
) -> WorkedSimilarity:
    """Return the similarity of two users or two items, with its formula and the numbers in it.

    `profile` is that of `first`, which is None for a visitor. The result comes from the search for
    neighbors, so it is what the model uses. Only the sums on the way to it are made here.
    """
    columns_a, whole_a = profile.rows.row(0)
    columns_b, whole_b = comparison.known.rows.row(second)
    common, in_a, in_b = np.intersect1d(
        columns_a, columns_b, assume_unique=True, return_indices=True
    )
    a = whole_a[in_a]
    b = whole_b[in_b]
    if comparison.measure.form == weighing.PEARSON and len(common):
        a = a - a.mean()
        b = b - b.mean()
    formula, numbers = _formula_and_numbers(comparison, a, b, whole_a, whole_b)
    signed = comparison.settings.matrix(comparison.data, comparison.kind, signed=True)
    others, weights = signed.ranked(profile, first, signed.known.rows.height)
    weight = float(weights[others == second].sum())  # This is 0 if `second` is no neighbor.
    overlap = len(common)
    shrinkage = comparison.shrinkage
    similarity = weight * (overlap + shrinkage) / overlap if overlap else 0.0
    centered = None if comparison.measure.subtract == "nothing" else (a, b)
    return WorkedSimilarity(
        formula,
        numbers,
        comparison.measure.summary,
        common,
        centered,
        similarity,
        shrinkage,
        weight,
    )


def _formula_and_numbers(
    comparison: SimilarityMatrix, a: Floats, b: Floats, whole_a: Floats, whole_b: Floats
) -> tuple[str, str]:
    """Return a measure's formula in LaTeX, and the same with two profiles' numbers put in.

    `whole_a` and `whole_b` are the profiles' centered values, and `a` and `b` those of their common
    entries. In the formula, A and B are the profiles' entries and C the common ones.
    """
    form = comparison.measure.form
    overlap = len(a)
    if form == weighing.JACCARD:
        union = len(whole_a) + len(whole_b) - overlap
        return r"\frac{|A \cap B|}{|A \cup B|}", rf"\frac{{{overlap}}}{{{union}}}"
    if form == weighing.MSD:
        squares = number(((a - b) ** 2).sum(), _DIGITS)
        return r"\frac{1}{1 + \sum_C (a - b)^2 / n}", rf"\frac{{1}}{{1 + {squares} / {overlap}}}"
    term_a, term_b = _CENTERED_SYMBOLS[comparison.measure.subtract]
    products = rf"\sum_C {term_a}{term_b}"
    if form == weighing.COSINE:  # Its norms cover the whole profiles.
        formula = _cosine(products, rf"\sum_A {term_a}^2", rf"\sum_B {term_b}^2")
        return formula, _cosine(_sum_text(a * b), _sum_text(whole_a**2), _sum_text(whole_b**2))
    formula = _cosine(products, rf"\sum_C {term_a}^2", rf"\sum_C {term_b}^2")
    return formula, _cosine(_sum_text(a * b), _sum_text(a**2), _sum_text(b**2))


def _cosine(products: str, squares_a: str, squares_b: str) -> str:
    """Return the LaTeX for products / (√squares_a √squares_b)."""
    return rf"\frac{{{products}}}{{\sqrt{{{squares_a}}}\sqrt{{{squares_b}}}}}"


def _sum_text(terms: Floats) -> str:
    """Return the sum of some terms as text, without its rounding error."""
    total = round(float(terms.sum()), _NOISE_DECIMALS)
    return number(total, _DIGITS)
