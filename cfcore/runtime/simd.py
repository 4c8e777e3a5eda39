"""Processor instructions that numba does not find by itself, for use inside kernels.

Each is a numba intrinsic. Kernels call it without the first argument, `typing`. numba runs it while
compiling, with the types of the arguments, and it returns its signature and a function that emits
its LLVM instructions.

Most of them work on `Lanes`: sixteen float32 numbers that stay in the processor's registers. A loop
that numba vectorizes by itself keeps its sums in memory, and has a start and an end that cost more
than the few dozen numbers of a factor vector. LLVM splits lanes into as many registers as the
processor needs, so the same code runs on any.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

LANE_COUNT = 16  # This many float32 numbers fill a cache line, and the widest register.

_INT32 = ir.IntType(32)
_LLVM_LANES = ir.VectorType(ir.FloatType(), LANE_COUNT)
_FLOAT32_BYTES = 4
_FLOAT64_BYTES = 8

# These are the flags of LLVM's prefetch instruction, in their order.
_FOR_READING = 0
_KEEP_IN_NEAREST_CACHE = 3
_DATA_CACHE = 1


@intrinsic  # type: ignore[untyped-decorator]
def add_at(typing: Any, sums: Any, first: Any, terms: Any) -> Any:
    """Do `sums[first : first + len(terms)] += terms` in a kernel, as one vector addition.

    `sums` must be a contiguous array of float64, and `terms` a tuple of floats. Bounds are not
    checked.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        """Emit LLVM code that packs the terms into a vector, and adds it to the array in place."""
        array, index, values = arguments
        vector_type = ir.VectorType(ir.DoubleType(), terms.count)
        addend = ir.Constant(vector_type, ir.Undefined)
        for lane in range(terms.count):
            term = builder.extract_value(values, lane)
            addend = builder.insert_element(addend, term, _INT32(lane))
        data = context.make_array(sums)(context, builder, array).data
        address = builder.bitcast(builder.gep(data, [index]), vector_type.as_pointer())
        before = builder.load(address, align=_FLOAT64_BYTES)
        builder.store(builder.fadd(before, addend), address, align=_FLOAT64_BYTES)

    return types.void(sums, types.intp, terms), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, values: Any, index: Any) -> Any:
    """Ask the processor, from a kernel, to bring `values[index]` into its cache for a later read.

    This is only a hint, so the index may lie outside the array.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        """Emit LLVM code that calls `llvm.prefetch` with the address of the array's element."""
        array, offset = arguments
        data = context.make_array(values)(context, builder, array).data
        address = builder.bitcast(builder.gep(data, [offset]), ir.IntType(8).as_pointer())
        flags = [_INT32(_FOR_READING), _INT32(_KEEP_IN_NEAREST_CACHE), _INT32(_DATA_CACHE)]
        function_type = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], function_type)
        builder.call(function, [address, *flags])

    return types.void(values, types.intp), generate


class Lanes(types.Type):  # type: ignore[misc]
    """numba's type for `LANE_COUNT` float32 numbers that are computed with as one value."""

    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    """Tells numba that `Lanes` are an LLVM vector."""

    def __init__(self, manager: Any, numba_type: Lanes) -> None:
        super().__init__(manager, numba_type, _LLVM_LANES)


_LANES = Lanes()


def _holds_lanes(array: Any) -> bool:
    """Return whether numba's type `array` is that of a contiguous vector of float32."""
    return bool(array.dtype == types.float32 and array.ndim == 1 and array.layout == "C")


def _lanes_address(context: Any, builder: Any, array_type: Any, array: Any, first: Any) -> Any:
    """Emit LLVM code for the address of the lanes that start at `array[first]`, and return it."""
    data = context.make_array(array_type)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [first]), _LLVM_LANES.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(typing: Any, values: Any, first: Any) -> Any:
    """Return `values[first : first + LANE_COUNT]` as lanes. Bounds are not checked."""
    if not _holds_lanes(values):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Emit LLVM code that reads one vector."""
        address = _lanes_address(context, builder, values, *arguments)
        return builder.load(address, align=_FLOAT32_BYTES)

    return _LANES(values, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(typing: Any, values: Any, first: Any, lanes: Any) -> Any:
    """Do `values[first : first + LANE_COUNT] = lanes`. Bounds are not checked."""
    if not _holds_lanes(values):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        """Emit LLVM code that writes one vector."""
        array, index, vector = arguments
        address = _lanes_address(context, builder, values, array, index)
        builder.store(vector, address, align=_FLOAT32_BYTES)

    return types.void(values, types.intp, _LANES), generate


@intrinsic  # type: ignore[untyped-decorator]
def broadcast(typing: Any, number: Any) -> Any:
    """Return lanes that all hold this number, rounded to float32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Emit LLVM code that puts the number into the first lane, and copies it to all."""
        empty = ir.Constant(_LLVM_LANES, ir.Undefined)
        in_first = builder.insert_element(empty, arguments[0], _INT32(0))
        sources = ir.Constant(ir.VectorType(_INT32, LANE_COUNT), [0] * LANE_COUNT)
        return builder.shuffle_vector(in_first, empty, sources)

    return _LANES(types.float32), generate


@intrinsic  # type: ignore[untyped-decorator]
def add(typing: Any, left: Any, right: Any) -> Any:
    """Return `left + right`, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Emit LLVM code that adds two vectors."""
        return builder.fadd(*arguments)

    return _LANES(_LANES, _LANES), generate


@intrinsic  # type: ignore[untyped-decorator]
def multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    """Return `left * right + addend`, lane by lane, in one instruction where there is one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        """Emit a multiplication and an addition that LLVM may contract."""
        product = builder.fmul(arguments[0], arguments[1], flags=["contract"])
        return builder.fadd(product, arguments[2], flags=["contract"])

    return _LANES(_LANES, _LANES, _LANES), generate


@intrinsic  # type: ignore[untyped-decorator]
def store_sums(typing: Any, values: Any, first: Any, terms: Any) -> Any:
    """Do `values[first + i] = sum(terms[i])` for each of a tuple of lanes, with unchecked bounds.

    The tuple's length must be a power of two, up to `LANE_COUNT`. Summing several lanes together
    takes far fewer instructions than summing each alone.
    """
    if not _holds_lanes(values):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        """Emit LLVM code that halves the numbers of each sum until one is left, and stores it."""
        array, index, packed = arguments
        vectors = [builder.extract_value(packed, place) for place in range(terms.count)]
        run = LANE_COUNT  # Each sum is still spread over a run of this many lanes.
        while run > 1:
            if len(vectors) > 1:
                pairs = zip(vectors[::2], vectors[1::2], strict=True)
                vectors = [_fold(builder, pair, run) for pair in pairs]
            else:
                vectors = [_fold(builder, vectors, run)]
            run //= 2
        sums = vectors[0]
        data = context.make_array(values)(context, builder, array).data
        address = builder.bitcast(builder.gep(data, [index]), sums.type.as_pointer())
        builder.store(sums, address, align=_FLOAT32_BYTES)

    return types.void(values, types.intp, terms), generate


def _fold(builder: Any, vectors: Sequence[Any], run: int) -> Any:
    """Emit LLVM code that adds the second half of each run of lanes to its first half.

    The one or two `vectors` are laid end to end, and the result has half as many lanes as they.
    """
    lane_count = len(vectors) * vectors[0].type.count
    half = run // 2
    first_halves = [lane for lane in range(lane_count) if lane % run < half]
    second_halves = [lane + half for lane in first_halves]
    mask_type = ir.VectorType(_INT32, len(first_halves))
    halves = [
        builder.shuffle_vector(vectors[0], vectors[-1], ir.Constant(mask_type, lanes))
        for lanes in (first_halves, second_halves)
    ]
    return builder.fadd(*halves)
