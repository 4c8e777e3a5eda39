"""One similarity, worked out by hand for display."""

import numpy as np

from cfcore.models.explanation import WorkedSimilarity
from cfcore.models.knn import weighing
from cfcore.models.knn.similarity import ComparedRows, SimilarityMatrix
from cfcore.runtime.arrays import Floats
from cfcore.text import number


def work_out(
    comparison: SimilarityMatrix, profile: ComparedRows, first: int | None, second: int
) -> WorkedSimilarity:
    """`profile` is that of `first`. The result is the kernel's own; only the sums on the way to it are made here."""
    (columns_a, whole_a), (columns_b, whole_b) = (
        profile.rows.row(0),
        comparison.known.rows.row(second),
    )
    counted, in_a, in_b = np.intersect1d(
        columns_a, columns_b, assume_unique=True, return_indices=True
    )
    formula, numbers = _worked(comparison, whole_a[in_a], whole_b[in_b], whole_a, whole_b)
    signed = comparison.settings.comparison(comparison.data, comparison.kind, signed=True)
    others, weights = signed.ranked(profile, first, signed.known.rows.height)
    weight, n, shrinkage = (
        float(weights[others == second].sum()),
        len(counted),
        comparison.shrinkage,
    )
    similarity = weight * (n + shrinkage) / n if n else 0.0
    return WorkedSimilarity(
        formula, numbers, comparison.measure.summary, counted, similarity, shrinkage, weight
    )


def _worked(
    comparison: SimilarityMatrix, a: Floats, b: Floats, whole_a: Floats, whole_b: Floats
) -> tuple[str, str]:
    form, n = comparison.measure.form, len(a)
    if form == weighing.JACCARD:
        return (
            r"\frac{|A \cap B|}{|A \cup B|}",
            rf"\frac{{{n}}}{{{len(whole_a) + len(whole_b) - n}}}",
        )
    if form == weighing.MSD:
        return (
            r"\frac{1}{1 + \sum_C (a - b)^2 / n}",
            rf"\frac{{1}}{{1 + {number(((a - b) ** 2).sum(), 5)} / {n}}}",
        )
    if form == weighing.PEARSON and n:
        a, b = a - a.mean(), b - b.mean()
    x, y = {
        "nothing": ("a", "b"),
        "own mean": (r"(a - \bar a)", r"(b - \bar b)"),
        "entry mean": (r"(a - \bar r_c)", r"(b - \bar r_c)"),
        "baseline": (r"(a - \text{base})", r"(b - \text{base})"),
    }[comparison.measure.subtract]
    over_a, over_b, for_a, for_b = (
        ("A", "B", whole_a, whole_b) if form == weighing.COSINE else ("C", "C", a, b)
    )
    products, squares_a, squares_b = (
        round(float(terms.sum()), 10) + 0 for terms in (a * b, for_a**2, for_b**2)
    )
    return (
        rf"\frac{{\sum_C {x}{y}}}{{\sqrt{{\sum_{over_a} {x}^2}}\sqrt{{\sum_{over_b} {y}^2}}}}",
        rf"\frac{{{number(products, 5)}}}{{\sqrt{{{number(squares_a, 5)}}}\sqrt{{{number(squares_b, 5)}}}}}",
    )
