"""Write columns as CSV, JSON Lines, xlsx or Parquet. Text is never written as a formula."""

import csv
import datetime as dt
import gzip
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from math import isfinite
from pathlib import Path
from typing import IO, Any, cast

import numpy as np
lazy import pyarrow as pa
lazy import pyarrow.parquet as pq
lazy import xlsxwriter

from spacy_affect.errors import InputError
from spacy_affect.files.cells import format_cell_value, replace_non_finite
from spacy_affect.text.markup import replace_surrogates
lazy from spacy_affect.files.arrow import build_arrow_array, infer_arrow_type

# Maps each column name to its Arrow type if it has one, or else to its set of Python types.
ColumnTypes = Mapping[str, Any]
# One list or NumPy array for each column, in the order of `ColumnTypes`.
ColumnBatch = Sequence[Any]
Writer = Callable[[IO[bytes], ColumnTypes, Iterable[ColumnBatch]], None]

_NUMBER_PATTERN = re.compile(r"[+-]?(?:\d+(?:[.,]\d+)*\.?|\.\d+)(?:[eE][+-]?\d+)?%?", re.ASCII)
_FORMULA_PREFIXES = ("=", "+", "-", "@")
_XLSX_MAX_CELL_LENGTH = 32_767
_XLSX_MAX_ROWS = 1_048_576
# XlsxWriter copies <r>…</r> into the sheet's XML unescaped, and readers disagree about _x0041_.
# Split into rich-text runs, of which XlsxWriter requires three, both are read as literal text.
_XLSX_MARKUP_PATTERN = re.compile(r"\A<r>.*</r>\Z|_x[0-9A-Fa-f]{4}_", re.DOTALL)
_XLSX_SPLIT_PATTERN = re.compile(r"(\A<|r(?=>)|x(?=[0-9A-Fa-f]{4}_))")
_ROW_GROUP_BYTES = 16_000_000


def _to_list(column: Any) -> list[Any]:
    """Return the Python values of `column`, with None for NaN (and, in a list, infinities)."""
    if not isinstance(column, np.ndarray):
        return [None if type(cell) is float and not isfinite(cell) else cell for cell in column]
    if column.dtype.kind == "f" and np.isnan(column).any():
        column = np.where(np.isnan(column), np.array(None), column)
    return list(column.tolist())


def iter_rows(batches: Iterable[ColumnBatch]) -> Iterator[tuple[Any, ...]]:
    """Yield each row of `batches` as a tuple of Python values, with None for NaN."""
    for batch in batches:
        yield from zip(*map(_to_list, batch), strict=True)


def escape_formula(value: Any) -> Any:
    """Return `value` as a CSV cell, prefixed with an apostrophe if a spreadsheet would run it."""
    if value is None or type(value) in (int, float):
        return value
    text = format_cell_value(value)
    has_formula_prefix = text[:20].lstrip("\t\r\n").startswith(_FORMULA_PREFIXES)
    return f"'{text}" if has_formula_prefix and not _NUMBER_PATTERN.fullmatch(text) else text


def _to_csv_cells(column: Any) -> Iterable[Any]:
    is_numeric = isinstance(column, np.ndarray) and column.dtype.kind in "fiu"
    return _to_list(column) if is_numeric else map(escape_formula, _to_list(column))


def write_csv(
    stream: IO[bytes], types: ColumnTypes, batches: Iterable[ColumnBatch], delimiter: str = ","
) -> None:
    """Write the names in `types`, then `batches`, to `stream` as UTF-8 with formulas escaped."""
    text_stream = io.TextIOWrapper(stream, "utf-8", errors="replace", newline="")
    writer = csv.writer(text_stream, delimiter=delimiter)
    writer.writerow(map(escape_formula, types))
    for batch in batches:
        writer.writerows(zip(*map(_to_csv_cells, batch), strict=True))
    text_stream.detach()


def _to_json_string(value: Any) -> str:
    return value.isoformat() if isinstance(value, dt.date | dt.time) else format_cell_value(value)


def write_json_lines(stream: IO[bytes], types: ColumnTypes, batches: Iterable[ColumnBatch]) -> None:
    """Write each row of `batches` to `stream` as a JSON object with the keys of `types`."""
    encode = json.JSONEncoder(default=_to_json_string, allow_nan=False).encode
    for row in iter_rows(batches):
        record = dict(zip(types, row, strict=True))
        try:
            line = encode(record)
        except ValueError:
            line = encode(replace_non_finite(record))
        stream.write(line.encode() + b"\n")


def _is_excel_date(value: Any) -> bool:
    """Return True for a naive date from March 1900 on. Excel represents no others correctly."""
    is_naive = isinstance(value, dt.date) and getattr(value, "tzinfo", None) is None
    return is_naive and (value.year, value.month) >= (1900, 3)


def _write_cell(sheet: Any, row: int, column: int, value: Any, column_name: str) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(row, column, value)
    elif isinstance(value, float) or (isinstance(value, int) and abs(value) < 10**15):
        sheet.write_number(row, column, value)
    elif _is_excel_date(value):
        sheet.write_datetime(row, column, value)
    elif text := replace_surrogates(format_cell_value(value)):
        if len(text) > _XLSX_MAX_CELL_LENGTH:
            raise InputError(
                f"Row {row}, column {column_name!r} has {len(text):,} characters, and an xlsx cell "
                f"holds {_XLSX_MAX_CELL_LENGTH:,}. Write .csv or .parquet instead."
            )
        if _XLSX_MARKUP_PATTERN.search(text):
            sheet.write_rich_string(row, column, *filter(None, _XLSX_SPLIT_PATTERN.split(text)))
        else:
            sheet.write_string(row, column, text)


def write_xlsx(stream: IO[bytes], types: ColumnTypes, batches: Iterable[ColumnBatch]) -> None:
    """Write the names in `types`, then `batches`, to `stream` as a workbook with one sheet.

    Raises InputError if the row count or a cell's length is over the format's limit.
    """
    date_format = "yyyy-mm-dd hh:mm:ss"
    options = {"constant_memory": True, "default_date_format": date_format, "use_zip64": True}
    names = list(types)
    with xlsxwriter.Workbook(stream, options) as workbook:
        sheet = workbook.add_worksheet("affect")
        sheet.freeze_panes(1, 0)
        for row_index, row in enumerate(chain([names], iter_rows(batches))):
            if row_index == _XLSX_MAX_ROWS:
                raise InputError(f"xlsx holds {row_index:,} rows. Write .csv or .parquet instead.")
            for column_index, value in enumerate(row):
                _write_cell(sheet, row_index, column_index, value, names[column_index])


def write_parquet(
    stream: IO[bytes],
    types: ColumnTypes,
    batches: Iterable[ColumnBatch],
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Write `batches` to `stream` as Parquet, with a schema built from `types` and `metadata`."""
    fields = [(replace_surrogates(name), infer_arrow_type(types[name])) for name in types]
    schema = pa.schema(fields, metadata)
    with pq.ParquetWriter(stream, schema, use_dictionary=False) as writer:
        row_group: list[Any] = []
        byte_count = 0
        for batch in batches:
            arrays = list(map(build_arrow_array, batch, schema.types, strict=True))
            row_group.append(pa.record_batch(arrays, schema=schema))
            byte_count += row_group[-1].nbytes
            if byte_count > _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(row_group))
                row_group, byte_count = [], 0
        if row_group:
            writer.write_table(pa.Table.from_batches(row_group))


def _write_gzip(
    writer: Writer, stream: IO[bytes], types: ColumnTypes, batches: Iterable[ColumnBatch]
) -> None:
    with gzip.GzipFile("", "wb", compresslevel=6, fileobj=stream) as gzip_stream:
        writer(cast(IO[bytes], gzip_stream), types, batches)


_WRITERS_BY_SUFFIX: dict[str, Writer] = {
    ".csv": write_csv,
    ".tsv": partial(write_csv, delimiter="\t"),
    ".jsonl": write_json_lines,
    ".ndjson": write_json_lines,
    ".xlsx": write_xlsx,
    ".parquet": write_parquet,
}


def select_writer(path: Path) -> Writer:
    """Return the writer for the suffix of `path`, with gzip compression if it ends in .gz.

    Raises InputError if the suffix is unsupported or `path` is a directory.
    """
    name = path.name.lower()
    writer = _WRITERS_BY_SUFFIX.get(Path(name.removesuffix(".gz")).suffix)
    if writer is None or path.is_dir():
        raise InputError(f"Output {path} must be a .csv, .tsv, .jsonl, .xlsx or .parquet file.")
    return partial(_write_gzip, writer) if name.endswith(".gz") else writer
