"""Two of the processor's instructions that numba does not find by itself."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def add_at(typing: Any, sums: Any, first: Any, terms: Any) -> Any:
    """In a kernel, `sums[first : first + len(terms)] += terms`, for contiguous float64 and a tuple of floats."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        array, index, values = arguments
        vector = ir.VectorType(ir.DoubleType(), terms.count)
        addend = ir.Constant(vector, ir.Undefined)
        for lane in range(terms.count):
            addend = builder.insert_element(
                addend, builder.extract_value(values, lane), ir.IntType(32)(lane)
            )
        start = builder.gep(context.make_array(sums)(context, builder, array).data, [index])
        place = builder.bitcast(start, vector.as_pointer())
        builder.store(builder.fadd(builder.load(place, align=8), addend), place, align=8)

    return types.void(sums, types.intp, terms), generate


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(typing: Any, values: Any, place: Any) -> Any:
    """In a kernel, have `values[place]` brought into the cache for a later read. Any place is allowed."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.gep(
            context.make_array(values)(context, builder, arguments[0]).data, [arguments[1]]
        )
        address, flags = (
            builder.bitcast(address, ir.IntType(8).as_pointer()),
            list(map(ir.IntType(32), (0, 3, 1))),
        )
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(flag.type for flag in flags)])
        builder.call(
            builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind),
            [address, *flags],
        )

    return types.void(values, types.intp), generate
