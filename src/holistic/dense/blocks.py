"""A block of sums that stays in the processor's vector registers, for use inside kernels.

numba's own vectoriser would keep them in memory, and BLAS is slow on matrices as narrow as the
head's. Arrays are flat float32, and no position is checked.
"""

from typing import Any

from llvmlite import binding, ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

LANES = 16
"""The block's columns. LLVM splits a row among as many registers as it needs."""
ROWS = 8 if binding.get_host_cpu_features().get("avx512f") else 4
"""As many as fit in the registers. It changes no sum's order, and so no result."""

_ROW = ir.VectorType(ir.FloatType(), LANES)
_BLOCK = ir.ArrayType(_ROW, ROWS)


class _BlockType(types.Type):
    def __init__(self) -> None:
        super().__init__("Block")


@register_model(_BlockType)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _BLOCK)


_block = _BlockType()
intrinsic: Any = extending.intrinsic
"""Its stubs do not know that kernels leave out the first argument."""


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [at])


def _row_start(builder: Any, at: Any, stride: Any, row: int) -> Any:
    return builder.add(at, builder.mul(stride, stride.type(row)))


@intrinsic
def zeros(typing: Any) -> Any:
    """A block of zeros."""
    return _block(), lambda *_: _BLOCK(None)


@intrinsic
def add_outer(
    typing: Any, block: Any, column: Any, at: Any, stride: Any, row: Any, row_at: Any
) -> Any:
    """The block with `column[at + i * stride] * row[row_at + j]` added to each sum (i, j)."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, columns, first, step, rows, start = values
        pointer = _address(context, builder, row, rows, start)
        lanes = builder.load(builder.bitcast(pointer, _ROW.as_pointer()), align=4)
        multiply_add = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_ROW, [_ROW] * 3), f"llvm.fmuladd.v{LANES}f32"
        )
        lane_zero = ir.VectorType(ir.IntType(32), LANES)(None)
        for i in range(ROWS):
            place = _row_start(builder, first, step, i)
            factor = builder.load(_address(context, builder, column, columns, place))
            single = builder.insert_element(_ROW(None), factor, ir.IntType(32)(0))
            spread = builder.shuffle_vector(single, single, lane_zero)
            total = builder.call(multiply_add, [spread, lanes, builder.extract_value(sums, i)])
            sums = builder.insert_value(sums, total, i)
        return sums

    return _block(block, column, types.intp, types.intp, row, types.intp), generate


@intrinsic
def store(typing: Any, block: Any, out: Any, at: Any, stride: Any) -> Any:
    """Write each sum (i, j) to `out[at + i * stride + j]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums, array, first, step = values
        for i in range(ROWS):
            pointer = _address(context, builder, out, array, _row_start(builder, first, step, i))
            row = builder.bitcast(pointer, _ROW.as_pointer())
            builder.store(builder.extract_value(sums, i), row, align=4)
        return context.get_dummy_value()

    return types.none(block, out, types.intp, types.intp), generate
