"""One vector operation that numba does not find by itself."""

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
            addend = builder.insert_element(addend, builder.extract_value(values, lane), ir.IntType(32)(lane))
        start = builder.gep(context.make_array(sums)(context, builder, array).data, [index])
        place = builder.bitcast(start, vector.as_pointer())
        builder.store(builder.fadd(builder.load(place, align=8), addend), place, align=8)

    return types.void(sums, types.intp, terms), generate
