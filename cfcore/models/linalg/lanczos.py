"""The leading singular vectors of a sparse matrix, by block Lanczos with restarts.

Multiplying the ratings by a block of vectors costs little more than by a single one, which is why
this is faster than ARPACK. Small matrices are decomposed whole, in float64.
"""

from collections.abc import Callable

import numpy as np

from cfcore.errors import InputError
from cfcore.models.linalg.products import gram_matrix, matrix_product, parallel_product
from cfcore.runtime.arrays import Floats, Rows
from cfcore.runtime.progress import checkpoint

_BLOCK = 16  # The vectors that are added to the basis at once.
_MAX_RESTARTS = 200
# Between restarts the basis grows by one block for each so many factors, and at least by so many.
_FACTORS_PER_BLOCK = 10
_FEWEST_BLOCKS = 12
# A restart keeps a block of spare vectors, and one more for each so many factors.
_FACTORS_PER_SPARE = 4

# A matrix is decomposed whole if its shorter side is within either of these limits.
_MOST_DENSE_ROWS = 800
_MOST_DENSE_ROWS_PER_FACTOR = 5

_TOLERANCE = 1e-4  # The largest residual that is accepted, as a share of its own eigenvalue.
# These are shares of the largest eigenvalue.
_TOLERANCE_FLOOR = 1e-7  # A residual may be larger by this much.
_FLOAT32_NOISE = 1e-6  # What float32 cannot tell from 0.
_FLOAT64_NOISE = 1e-12  # What float64 cannot tell from 0.
_SMALLEST_DIVISOR = 1e-15  # Keeps a block of dependent vectors from causing a division by 0.
_DWARFED = 1e-3  # Below this, a vector's image suffers from the rounding of the largest one's.

_NUDGE = 3e-7  # The noise that is added to a new block, as a share of its image's largest entry.
_MOST_CLEANING_PASSES = 3
_SMALL_OVERLAP = 0.01  # Once an overlap below this is removed, no further pass is needed.

# The estimate of the time: the number of vectors that it takes to converge, and the cost of each.
_VECTORS_PER_FACTOR = 8
_EXTRA_VECTORS = 200
_EXTRA_BASIS_SIZE = 100  # The basis has about two vectors for each factor, and this many more.
_RATING_NANOSECONDS = 0.7
_BASIS_CELL_NANOSECONDS = 0.4

# The estimate of the memory.
_BYTES_PER_FACTOR_AND_SHORT_ROW = 32
_BYTES_PER_FACTOR_AND_COLUMN = 12
_BYTES_PER_RATING = 16


def right_singular_vectors(rows: Rows, columns: Rows, count: int) -> Floats:
    """Return the leading right singular vectors of the matrix `rows`, as its columns × vectors.

    `columns` is its transpose. There are `count` vectors, largest first, or fewer if the rank is
    lower. They come from the eigenvectors of the Gram matrix of the shorter side.
    """
    short, long = (rows, columns) if rows.height < columns.height else (columns, rows)
    # Scaling changes no vector, and keeps the squares of any ratings within float32.
    unit = np.abs(rows.values).max() or 1.0
    short = short.with_values(short.values / unit)
    long = long.with_values(long.values / unit)

    def times_gram(block: Floats) -> Floats:
        return parallel_product(short, parallel_product(long, block))

    if short.height <= max(_MOST_DENSE_ROWS, _MOST_DENSE_ROWS_PER_FACTOR * count):
        values, vectors = _dense_eigenpairs(gram_matrix(short, long, np.float64), count)
        noise = _FLOAT64_NOISE
    else:
        values, vectors = _leading_eigenpairs(times_gram, short.height, count)
        noise = _FLOAT32_NOISE
    is_real = values > noise * values[0]
    if rows.height < columns.height:  # These are the left vectors U, and Q = Rᵀ U / σ.
        return parallel_product(long, vectors[:, is_real] / np.sqrt(values[is_real]))
    # An empty column's entries are 0 but for rounding, which would otherwise rank it.
    return np.asarray(vectors[:, is_real] * (columns.lengths > 0)[:, None], np.float32)


def decomposition_bytes(rows: Rows, count: int) -> int:
    """Return about how much memory it takes to find `count` singular vectors of a matrix."""
    for_basis = _BYTES_PER_FACTOR_AND_SHORT_ROW * min(rows.height, rows.width)
    for_result = _BYTES_PER_FACTOR_AND_COLUMN * rows.width
    return count * (for_basis + for_result) + _BYTES_PER_RATING * len(rows.values)


def decomposition_nanoseconds(rows: Rows, count: int) -> float:
    """Return about how long one core takes to find `count` singular vectors of a matrix.

    Each vector that the basis takes in costs two sparse products, and is set against all others.
    """
    if count == 0:
        return 0.0
    vector_count = _VECTORS_PER_FACTOR * count + _EXTRA_VECTORS
    basis_size = 2 * count + _EXTRA_BASIS_SIZE
    multiplying = _RATING_NANOSECONDS * len(rows.values)
    orthogonalizing = _BASIS_CELL_NANOSECONDS * basis_size * min(rows.height, rows.width)
    return vector_count * (multiplying + orthogonalizing)


def _dense_eigenpairs(matrix: Floats, count: int) -> tuple[Floats, Floats]:
    """Return a symmetric matrix's `count` largest eigenvalues, and their vectors as columns.

    Only its lower triangle is read.
    """
    values, vectors = np.linalg.eigh(matrix)
    return values[::-1][:count], vectors[:, ::-1][:, :count]


def _leading_eigenpairs(
    apply: Callable[[Floats], Floats], size: int, count: int
) -> tuple[Floats, Floats]:
    """Return the `count` largest eigenvalues of a symmetric matrix A, and their vectors as columns.

    A is size × size, and `apply` multiplies a block of columns by it. An orthonormal basis V grows
    by the image of its last block. When it is full, it is replaced by its best approximations to
    the eigenvectors, and grows again until those have converged.
    """
    restart_size = count + count // _FACTORS_PER_SPARE + _BLOCK
    capacity = restart_size + _BLOCK * max(_FEWEST_BLOCKS, count // _FACTORS_PER_BLOCK)
    basis = np.empty((capacity, size), np.float32)  # The rows of V.
    projected = np.zeros((capacity, capacity))  # The lower triangle of V A Vᵀ.
    noise = np.random.default_rng(0).standard_normal((size, _BLOCK), np.float32)
    block = _orthonormal(noise)
    used = 0  # The rows of the basis that are filled.
    for _ in range(_MAX_RESTARTS):
        first_linked = 0  # The first row of the basis that the next image may overlap.
        while used + _BLOCK <= capacity:
            newest = slice(used, used + _BLOCK)
            basis[newest] = block.T
            used += _BLOCK
            image = apply(block)
            linked = basis[first_linked:used]
            overlaps = matrix_product(linked, image)
            projected[newest, first_linked:used] = overlaps.T
            remainder = image - matrix_product(linked.T, overlaps)
            # In exact arithmetic the next image overlaps only the last two blocks. Beside a huge
            # eigenvalue, rounding breaks that, and the whole basis is used.
            diagonal = projected.diagonal()
            is_accurate = diagonal[newest].min() > _DWARFED * diagonal.max()
            first_linked = newest.start if is_accurate else 0
            # If the image lies within the basis, a little noise gives the next block a direction.
            noise = np.roll(noise, used, axis=0)
            block = _orthonormal(remainder + _NUDGE * (np.abs(image).max() or 1) * noise)
            block = _orthogonal_to(basis[:used], block)

        values, combinations = _dense_eigenpairs(projected[:used, :used], restart_size)
        combinations = combinations.astype(np.float32)
        residuals = np.linalg.norm(block.T @ remainder @ combinations[-_BLOCK:, :count], axis=0)
        basis[:restart_size] = matrix_product(combinations.T, basis[:used])
        has_converged = residuals <= _TOLERANCE * values[:count] + _TOLERANCE_FLOOR * values[0]
        checkpoint("Finding factors", float(has_converged.mean()))
        if has_converged.all():
            return values[:count], basis[:count].T
        projected[:] = 0
        projected[:restart_size, :restart_size] = np.diag(values)
        used = restart_size
    raise InputError(
        "The factors did not settle on this data. Use fewer factors, or another model."
    )


def _orthogonal_to(basis: Floats, block: Floats) -> Floats:
    """Return a block of orthonormal columns, less the overlap that rounding left with a basis.

    The basis has orthonormal rows. One pass is enough, unless the block was mostly noise.
    """
    for _ in range(_MOST_CLEANING_PASSES):
        overlaps = matrix_product(basis, block)
        block = _orthonormal(block - matrix_product(basis.T, overlaps))
        if np.abs(overlaps).max() < _SMALL_OVERLAP:
            break
    return block


def _orthonormal(block: Floats) -> Floats:
    """Return orthonormal columns with the same span as those of `block`.

    They come from its small Gram matrix, which is much faster than the QR of a tall matrix.
    """
    precise = block.astype(float)
    values, vectors = np.linalg.eigh(precise.T @ precise)
    lengths = np.sqrt(np.maximum(values, _SMALLEST_DIVISOR * values[-1]))
    return np.asarray(precise @ (vectors / lengths), np.float32)
