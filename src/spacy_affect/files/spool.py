"""Buffer results in a temporary file until every column is known.

An output's header is written first, but a column can first appear in the last input record.
"""

import pickle
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

import numpy as np

from spacy_affect.affects import BoolArray, IntArray
from spacy_affect.files.cells import LargeInt
from spacy_affect.files.columns import COLLISION_PREFIX
from spacy_affect.files.rows import RowBatch
from spacy_affect.files.writers import ColumnBatch

# Repeating a long text in the row of each of its words would make the output size quadratic.
_MAX_REPEATED_LENGTH = 1000
_MAX_BATCH_ROWS = 20_000
_PYTHON_TYPES_BY_DTYPE = {"f": float, "i": int, "b": bool, "O": str, "U": str}


@dataclass
class SerializedBatch:
    """One pickled batch of results, and the Python types that occur in each of its columns."""

    input_column_types: dict[str, set[type]]
    score_column_types: dict[str, set[type]]
    data: bytes


def _collect_types(values: list[Any]) -> set[type]:
    types = set(map(type, values)) - {type(None)}
    if int in types:
        max_magnitude = max([abs(value) for value in values if type(value) is int])
        # An integer that overflows int64 counts as text, which preserves every digit.
        if max_magnitude > 2**53:
            types.add(str if max_magnitude >= 2**63 else LargeInt)
    return types


def serialize_batch(
    rows: RowBatch, score_columns: Mapping[str, Any], parent_indices: IntArray | None = None
) -> SerializedBatch:
    """Return the input columns of `rows` and the arrays in `score_columns`, serialized.

    `parent_indices` has the record index of each score row. None means one row for each record.
    """
    names = dict.fromkeys(chain(rows.header, *rows.records))
    input_columns = {name: [record.get(name) for record in rows.records] for name in names}
    return SerializedBatch(
        {name: _collect_types(values) for name, values in input_columns.items()},
        {name: {_PYTHON_TYPES_BY_DTYPE[array.dtype.kind]} for name, array in score_columns.items()},
        pickle.dumps((input_columns, dict(score_columns), parent_indices), pickle.HIGHEST_PROTOCOL),
    )


def _repeat_values(values: list[Any], parent_indices: IntArray, is_first: BoolArray) -> list[Any]:
    """Return `values` at `parent_indices`, with None for a long text except where `is_first`."""
    is_long = [isinstance(value, str) and len(value) > _MAX_REPEATED_LENGTH for value in values]
    indices = np.where(np.array(is_long)[parent_indices] & ~is_first, len(values), parent_indices)
    return list(map([*values, None].__getitem__, indices.tolist()))


class Spool:
    """A buffer of results in `temporary_file`. Iterating over it yields them as column batches."""

    def __init__(self, temporary_file: IO[bytes]) -> None:
        self._file = temporary_file
        self._batch_count = 0
        self._input_types: dict[str, set[type]] = {}
        self._score_types: dict[str, set[type]] = {}

    def add_batch(self, batch: SerializedBatch) -> None:
        """Append `batch` to the file, and record its column types."""
        for name, types in batch.input_column_types.items():
            self._input_types.setdefault(name, set()).update(types)
        self._score_types |= batch.score_column_types
        self._file.write(batch.data)
        self._batch_count += 1

    def resolve_column_types(self, arrow_types: Mapping[str, Any]) -> dict[str, Any]:
        """Return the type of each output column: the input columns, then the score columns.

        A type is a set of Python types, unless `arrow_types` has one for that input column. A
        score column whose name is already in use gets `COLLISION_PREFIX`.
        """
        result = {name: arrow_types.get(name, types) for name, types in self._input_types.items()}
        used_names = {name.strip().casefold() for name in result}
        for name, types in self._score_types.items():
            while name.casefold() in used_names:
                name = COLLISION_PREFIX + name
            used_names.add(name.casefold())
            result[name] = types
        return result

    def __iter__(self) -> Iterator[ColumnBatch]:
        self._file.seek(0)
        for _ in range(self._batch_count):
            # Unpickling is safe: the file is anonymous, and contains only what this process wrote.
            inputs, scores, parent_indices = pickle.load(self._file)
            row_count = len(next(iter(scores.values())))
            is_first = None if parent_indices is None else np.diff(parent_indices, prepend=-1) != 0
            for start in range(0, row_count, _MAX_BATCH_ROWS):
                rows = slice(start, min(row_count, start + _MAX_BATCH_ROWS))
                batch: list[Any] = []
                for name in self._input_types:
                    if (values := inputs.get(name)) is None:
                        batch.append([None] * (rows.stop - start))
                    elif is_first is None:
                        batch.append(values[rows])
                    else:
                        batch.append(_repeat_values(values, parent_indices[rows], is_first[rows]))
                yield batch + [scores[name][rows] for name in self._score_types]
