"""Two processor instructions that numba does not find by itself, for use inside kernels.

Each is a numba intrinsic. Kernels call it without the first argument, `typing`. numba runs it while
compiling, with the types of the arguments, and it returns its signature and a function that emits
its LLVM instructions.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_INT32 = ir.IntType(32)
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
