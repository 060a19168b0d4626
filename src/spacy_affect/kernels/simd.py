"""Intrinsics for kernels that keep a tile of a matrix product in vector registers.

Numba does not derive this register blocking from a plain loop. LLVM maps the vectors to any CPU.
Each intrinsic receives Numba types, and returns a signature and a function that generates LLVM IR.
"""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core.cgutils import get_item_pointer, pack_array, unpack_tuple
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
# A tile takes 12 registers, which leaves enough of AVX2's 16 for the operands.
TILE_ROWS = 6
TILE_COLUMNS = 32 if "+avx512f" in _FEATURES else 16

_VECTOR = ir.VectorType(ir.FloatType(), TILE_COLUMNS)
_INDEX = ir.IntType(32)


class _RowType(types.Type):
    """The Numba type of one row of a tile."""


@register_model(_RowType)
class _RowModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _get_pointers(
    context: Any, builder: Any, array_type: Any, table: Any, rows: Any, column: Any
) -> list[Any]:
    """Return a pointer to `table[row, column]` for each of `rows`."""
    array = context.make_array(array_type)(context, builder, table)
    return [get_item_pointer(context, builder, array_type, array, [row, column]) for row in rows]


def _load_vector(builder: Any, pointer: Any) -> Any:
    return builder.load(builder.bitcast(pointer, _VECTOR.as_pointer()), align=4)


@intrinsic
def load_tile(_context: Any, table: Any, rows: Any, column: Any) -> Any:
    """Return the tile `table[rows, column : column + TILE_COLUMNS]`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        indices = unpack_tuple(builder, values[1])
        pointers = _get_pointers(context, builder, table, values[0], indices, values[2])
        return pack_array(builder, [_load_vector(builder, pointer) for pointer in pointers])

    return types.UniTuple(_RowType("TileRow"), len(rows))(table, rows, column), generate_code


@intrinsic
def store_tile(_context: Any, table: Any, rows: Any, column: Any, tile: Any) -> Any:
    """Assign `table[rows, column : column + TILE_COLUMNS] = tile`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> None:
        indices = unpack_tuple(builder, values[1])
        pointers = _get_pointers(context, builder, table, values[0], indices, values[2])
        for pointer, vector in zip(pointers, unpack_tuple(builder, values[3]), strict=True):
            builder.store(vector, builder.bitcast(pointer, _VECTOR.as_pointer()), align=4)

    return types.void(table, rows, column, tile), generate_code


@intrinsic
def add_outer_product(
    _context: Any, tile: Any, left: Any, rows: Any, inner: Any, right: Any, row: Any, column: Any
) -> Any:
    """Return `tile + np.outer(left[rows, inner], right[row, column : column + TILE_COLUMNS])`."""

    def generate_code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        totals, indices = unpack_tuple(builder, values[0]), unpack_tuple(builder, values[2])
        left_pointers = _get_pointers(context, builder, left, values[1], indices, values[3])
        (right_pointer,) = _get_pointers(context, builder, right, values[4], [values[5]], values[6])
        weights = _load_vector(builder, right_pointer)
        broadcast_mask = ir.VectorType(_INDEX, TILE_COLUMNS)(None)
        sums = []
        for total, pointer in zip(totals, left_pointers, strict=True):
            factor = builder.insert_element(_VECTOR(None), builder.load(pointer), _INDEX(0))
            broadcast = builder.shuffle_vector(factor, factor, broadcast_mask)
            product = builder.fmul(broadcast, weights, flags=["contract"])
            sums.append(builder.fadd(total, product, flags=["contract"]))
        return pack_array(builder, sums)

    return tile(tile, left, rows, inner, right, row, column), generate_code
