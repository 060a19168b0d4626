"""Convert columns of Python values or NumPy numbers to Arrow arrays.

Booleans, numbers and strings are built from buffers, because `pa.array` imports pandas (as of
pyarrow 27). That adds 0.3 s, or about 40%, to `affect score -o x.parquet` on a small file.
"""

import datetime as dt
from typing import Any

import numpy as np
import pyarrow as pa

from spacy_affect.files.cells import LargeInt, format_cell_value
from spacy_affect.text.markup import replace_surrogates

# The Python types that each Arrow type can hold without loss, in order of preference.
_PYTHON_TYPES: dict[Any, set[type]] = {
    pa.bool_(): {bool},
    pa.int64(): {int, LargeInt},
    pa.float64(): {int, float},
    pa.timestamp("us"): {dt.datetime},
}
_NUMPY_DTYPES = {pa.bool_(): np.bool_, pa.int64(): np.int64, pa.float64(): np.float64}


def infer_arrow_type(column_type: Any) -> Any:
    """Return the Arrow type for `column_type`, which is an Arrow type or a set of Python types.

    A column of mixed, nested or only null values becomes a string column.
    """
    if not isinstance(column_type, set):
        return column_type
    matches = (match for match, types in _PYTHON_TYPES.items() if column_type <= types)
    return next(matches, pa.string()) if column_type else pa.string()


def _pack_bits(mask: Any) -> Any:
    return np.packbits(np.asarray(mask, bool), bitorder="little")


def _encode_strings(values: Any) -> list[Any]:
    """Return the offsets buffer and the data buffer of a string array."""
    try:
        cells = [b"" if value is None else str.encode(value) for value in values]
    except TypeError, UnicodeError:
        cells = [replace_surrogates(format_cell_value(value)).encode() for value in values]
    return [np.fromiter((0, *map(len, cells)), np.int32).cumsum(dtype=np.int32), b"".join(cells)]


def build_arrow_array(column: Any, arrow_type: Any) -> Any:
    """Return `column` as an array of `arrow_type`. None, and NaN in a NumPy array, become null."""
    is_numeric = isinstance(column, np.ndarray) and column.dtype.kind in "fiub"
    values: Any = column if is_numeric else list(column)
    if arrow_type == pa.string():
        buffers = _encode_strings(values)
    elif arrow_type in _NUMPY_DTYPES:
        numbers = values if is_numeric else [0 if value is None else value for value in values]
        data: Any = np.ascontiguousarray(numbers, _NUMPY_DTYPES[arrow_type])
        buffers = [_pack_bits(data) if arrow_type == pa.bool_() else data]
    else:
        return pa.array(column, arrow_type)
    bitmap = _pack_bits(values == values if is_numeric else [cell is not None for cell in values])
    return pa.Array.from_buffers(arrow_type, len(column), [*map(pa.py_buffer, [bitmap, *buffers])])
