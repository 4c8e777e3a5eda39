"""The leading singular vectors of a sparse matrix, by block Lanczos with restarts.

Multiplying the ratings by a block of vectors costs little more than by a single one, which is why this
is faster than ARPACK. Small matrices are decomposed whole, in float64.
"""

from collections.abc import Callable

import numpy as np

from cfcore.errors import InputError
from cfcore.models.linalg.products import gram_matrix, matrix_product, parallel_product
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.progress import checkpoint

_BLOCK = 16
_TOLERANCE = 1e-4  # Each residual, as a share of its eigenvalue.
_NOISE = 1e-6  # What float32 cannot tell from 0, as a share of the largest eigenvalue.
_MAX_RESTARTS = 200
_VECTORS_PER_FACTOR = 8  # About as many as it takes to converge.


def right_singular_vectors(rows: Rows, columns: Rows, count: int) -> Floats:
    """Up to `count` of them as columns, largest first. `columns` is the transpose of `rows`."""
    # Scaling changes no vector, and keeps the squares of any ratings within float32.
    unit = np.abs(rows.values).max() or 1.0
    short, long = (
        side.with_values(side.values / unit)
        for side in sorted((columns, rows), key=lambda side: side.height)
    )
    if short.height <= max(800, 5 * count):
        values, vectors = np.linalg.eigh(gram_matrix(short, long, np.float64))
        values, vectors, noise = values[::-1][:count], vectors[:, ::-1][:, :count], 1e-12
    else:
        values, vectors = _leading_eigenpairs(
            lambda block: parallel_product(short, parallel_product(long, block)),
            short.height,
            count,
        )
        noise = _NOISE
    real = values > noise * values[0]
    if rows.height < columns.height:  # These are the left vectors U, and Q = Rᵀ U / σ.
        return parallel_product(long, vectors[:, real] / np.sqrt(values[real]))
    # An empty column's entries are 0 but for rounding, which would otherwise rank it.
    return np.asarray(vectors[:, real] * (columns.lengths > 0)[:, None], np.float32)


def decomposition_bytes(rows: Rows, count: int) -> int:
    return 4 * count * (8 * min(rows.height, rows.width) + 3 * rows.width) + 16 * len(rows.values)


def decomposition_nanoseconds(rows: Rows, count: int) -> float:
    """On one core. Each vector that the basis takes in costs two sparse products, and is set against all the others."""
    vectors = _VECTORS_PER_FACTOR * count + 200 * (count > 0)
    return vectors * (
        0.7 * len(rows.values) + 0.4 * (2 * count + 100) * min(rows.height, rows.width)
    )


def _leading_eigenpairs(
    apply: Callable[[Floats], Floats], size: int, count: int
) -> tuple[Floats, Floats]:
    """Of the symmetric matrix A that `apply` multiplies by."""
    keep = count + count // 4 + _BLOCK
    capacity = keep + _BLOCK * max(12, count // 10)
    random = np.random.default_rng(0)
    basis = np.empty((capacity, size), np.float32)  # Orthonormal rows V.
    projected = np.zeros((capacity, capacity))  # The lower triangle of V A Vᵀ.
    noise = random.standard_normal((size, _BLOCK), np.float32)
    block, used, linked = _orthonormal(noise), 0, 0
    for _ in range(_MAX_RESTARTS):
        while used + _BLOCK <= capacity:
            basis[used : used + _BLOCK] = block.T
            used += _BLOCK
            image, known = apply(block), basis[:used]
            overlaps = matrix_product(known[linked:], image)
            projected[used - _BLOCK : used, linked:used] = overlaps.T
            outside, sizes = (
                image - matrix_product(known[linked:].T, overlaps),
                projected.diagonal(),
            )
            # In exact arithmetic the next image overlaps only the last two blocks. Beside a huge eigenvalue,
            # rounding breaks that, and the whole basis is used.
            linked = used - _BLOCK if sizes[used - _BLOCK : used].min() > 1e-3 * sizes.max() else 0
            # If the image lies wholly within the basis, a little noise gives the next block a direction.
            noise = np.roll(noise, used, axis=0)
            block = _orthonormal(outside + 3e-7 * (np.abs(image).max() or 1) * noise)
            for _ in range(
                3
            ):  # Rounding makes it lean on the rest too. Once is enough, unless it was mostly noise.
                leaning = matrix_product(known, block)
                block = _orthonormal(block - matrix_product(known.T, leaning))
                if np.abs(leaning).max() < 0.01:
                    break
        values, mix = np.linalg.eigh(projected[:used, :used])
        values, mix = values[::-1][:keep], mix[:, ::-1][:, :keep].astype(np.float32)
        residuals = np.linalg.norm(block.T @ outside @ mix[-_BLOCK:, :count], axis=0)
        basis[:keep] = matrix_product(mix.T, basis[:used])
        converged = residuals <= _TOLERANCE * values[:count] + 1e-7 * values[0]
        checkpoint("Finding factors", float(converged.mean()))
        if converged.all():
            return values[:count], basis[:count].T
        projected[:] = 0
        projected[:keep, :keep], used, linked = np.diag(values), keep, 0
    raise InputError(
        "The factors did not settle on this data. Use fewer factors, or another model."
    )


def _orthonormal(block: Floats) -> Floats:
    """Orthonormal columns with the same span, through the small Gram matrix: much faster than a tall QR."""
    wide = block.astype(float)
    values, vectors = np.linalg.eigh(wide.T @ wide)
    return np.asarray(
        wide @ (vectors / np.sqrt(np.maximum(values, 1e-15 * values[-1]))), np.float32
    )
