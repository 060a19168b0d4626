"""Read the worksheets of an xlsx workbook as records."""

import re
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO, Any

lazy import openpyxl

from spacy_affect.batching import MAX_CHARACTERS
from spacy_affect.errors import InputError
from spacy_affect.files import columns
from spacy_affect.files.headers import HEADER_SEARCH_ROWS, find_header, list_nonblank_cells
from spacy_affect.files.records import NumberedRow, RecordIterator, iter_table_records
from spacy_affect.files.source import MAX_LINE_LENGTH, Source

# A typical ratio is about 10. The limit applies only above `_RATIO_MIN_BYTES`, uncompressed.
_MAX_COMPRESSION_RATIO = 200
_RATIO_MIN_BYTES = 100_000_000
_BLOCK_BYTES = 1 << 20
# Consecutive search windows overlap, so that a match can span two blocks.
_OVERLAP_BYTES = 32
_FORMULA_TAG_PATTERN = re.compile(rb"</(?:\w{1,10}:)?f>")
_CALCULATE_ON_LOAD_PATTERN = re.compile(rb'fullCalcOnLoad="(?:1|true)"')
# Only control characters and the underscore are ever escaped. Any other _xHHHH_ is literal text.
_ESCAPE_PATTERN = re.compile("_x(00[01][0-9A-F]|005F)_")
_TEXT_KEYS_BY_PRIORITY = (columns.BODY_KEYS, columns.TITLE_KEYS, columns.SUMMARY_KEYS)


class _UnsavedFormula(str):
    """The coordinate of a formula cell whose result is not saved in the file."""


def _scan_workbook(source: Source, stream: IO[bytes]) -> tuple[bool, bool]:
    """Return (has_formulas, is_uncalculated) from one fast pass over the raw XML in `stream`.

    This runs before openpyxl parses anything. Raises InputError if the workbook is over the limit
    on the compression ratio, or has a cell over the limit on length.
    """
    archive = zipfile.ZipFile(stream)
    members = [info for info in archive.infolist() if info.filename.endswith((".xml", ".rels"))]
    uncompressed_size = sum(member.file_size for member in members)
    compressed_size = sum(member.compress_size for member in members)
    if uncompressed_size > max(_RATIO_MIN_BYTES, _MAX_COMPRESSION_RATIO * compressed_size):
        raise InputError(
            f"{source.name} decompresses to {uncompressed_size // 10**6:,} MB, which is over the "
            f"limit of {_MAX_COMPRESSION_RATIO} times its size. Save it as CSV."
        )
    has_formulas = is_uncalculated = False
    for member in members:
        text_length, window = 0, b""
        with archive.open(member) as file:
            while block := file.read(_BLOCK_BYTES):
                text_length = 0 if b"<" in block else text_length + len(block)
                if text_length > MAX_LINE_LENGTH:
                    limit = f"the limit of {MAX_CHARACTERS:,} characters"
                    raise InputError(f"{source.name} has a cell over {limit}. Split it.")
                window = window[-_OVERLAP_BYTES:] + block
                has_formulas = has_formulas or bool(_FORMULA_TAG_PATTERN.search(window))
                is_uncalculated = is_uncalculated or bool(_CALCULATE_ON_LOAD_PATTERN.search(window))
    return has_formulas, is_uncalculated


def _read_cell(cell: Any) -> Any:
    """Return the unescaped value of `cell`. An integer with a format such as 000 is zero-padded."""
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):
        return f"{cell.value:0{len(cell.number_format)}}"
    if isinstance(cell.value, str):
        return _ESCAPE_PATTERN.sub(lambda match: chr(int(match[1], 16)), cell.value)
    return cell.value


def _read_formula_result(cell: Any, formula_cell: Any, is_uncalculated: bool) -> Any:
    """Return the value of `cell`, or an _UnsavedFormula if `formula_cell` has no saved result.

    A saved empty string has the type "str". XlsxWriter saves 0, and flags the workbook as
    uncalculated.
    """
    is_missing = cell.value is None and cell.data_type != "str"
    if formula_cell.data_type == "f" and (is_missing or (is_uncalculated and cell.value == 0)):
        return _UnsavedFormula(cell.coordinate)
    return _read_cell(cell)


def _iter_cell_rows(sheet: Any) -> Any:
    # Some programs record wrong dimensions, which would truncate the sheet.
    sheet.reset_dimensions()
    return sheet.iter_rows()


def _read_sheet(
    source: Source, sheet: Any, formula_sheet: Any = None, is_uncalculated: bool = False
) -> Iterator[NumberedRow]:
    """Return the rows of `sheet`. `formula_sheet` is the same sheet with formulas, not results."""
    if formula_sheet is None:
        rows = (list(map(_read_cell, cells)) for cells in _iter_cell_rows(sheet))
    else:
        read_result = partial(_read_formula_result, is_uncalculated=is_uncalculated)
        row_pairs = zip(_iter_cell_rows(sheet), _iter_cell_rows(formula_sheet), strict=True)
        rows = (list(map(read_result, *pair, strict=True)) for pair in row_pairs)
    return islice(enumerate(rows, start=1), source.options.skipped_row_count, None)


def _check_formulas(source: Source, records: RecordIterator) -> RecordIterator:
    """Raise InputError for an unsaved formula in a text column. Report and clear the others."""
    reported_columns: set[str] = set()
    for location, record in records:
        for name in [name for name, value in record.items() if type(value) is _UnsavedFormula]:
            problem = f"{location}: column {name!r} has formulas without saved values"
            hint = "Open the workbook in Excel or LibreOffice, and save it."
            if name in columns.select_text_columns(record, source.options.text_columns):
                raise InputError(f"{problem}. {hint}")
            if name not in reported_columns:
                reported_columns.add(name)
                source.notify(f"{problem}, which are read as blank. {hint}")
            record[name] = None
        yield location, record


def _find_text_sheets(source: Source, sheets: list[Any]) -> list[Any]:
    """Return the `sheets` with a body column, or else a title, or else a summary.

    If none has a text column, return the first sheet.
    """
    text_keys = source.options.text_keys
    headers = {}
    for sheet in sheets:
        top_rows = [row for _, row in islice(_read_sheet(source, sheet), HEADER_SEARCH_ROWS)]
        header = list_nonblank_cells(find_header(top_rows, text_keys))
        headers[sheet] = set(map(columns.normalize_name, header))
    for group in [sorted(text_keys)] if source.options.text_columns else _TEXT_KEYS_BY_PRIORITY:
        matches = (keys for key in group for keys in headers.values() if key in keys)
        if primary := next(matches, None):
            # A codebook can have a column named Comment, but shares no column with the data.
            return [sheet for sheet, keys in headers.items() if keys & {*group} and keys & primary]
    return sheets[:1]


def _select_sheets(source: Source, sheets: list[Any]) -> list[Any]:
    """Return the `sheets` that --sheet names, or else the visible ones with text."""
    if source.options.sheets:
        titles = [sheet.title for sheet in sheets]
        matches = {name: columns.find_column(titles, name) for name in source.options.sheets}
        if missing := [name for name, title in matches.items() if title is None]:
            hint = f"Its sheets: {', '.join(titles)}."
            raise InputError(f"{source.name} has no sheet {missing[0]!r}. {hint}")
        return [sheet for sheet in sheets if sheet.title in matches.values()]
    visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    selected = _find_text_sheets(source, visible)
    if skipped := [
        sheet.title if sheet in visible else f"{sheet.title} (hidden)"
        for sheet in sheets
        if sheet not in selected
        and any(list_nonblank_cells(row) for _, row in _read_sheet(source, sheet))
    ]:
        source.notify(f"{source.name}: left out the sheets {', '.join(skipped)}. See --sheet.")
    return selected


def read_xlsx(source: Source) -> RecordIterator:
    """Yield the records of the selected sheets of `source`, with a `sheet` column if several.

    Raises InputError if the workbook is over a limit, lacks a requested sheet, or has formulas
    without saved values in a text column.
    """
    with source.open_binary() as stream, source.open_binary() as formula_stream:
        has_formulas, is_uncalculated = _scan_workbook(source, stream)
        workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        # openpyxl loads either formulas or their results, so finding unsaved results takes both.
        formulas = openpyxl.load_workbook(formula_stream, read_only=True) if has_formulas else None
        sheets = _select_sheets(source, workbook.worksheets)
        for sheet in sheets:
            rows = _read_sheet(source, sheet, formulas and formulas[sheet.title], is_uncalculated)
            records = iter_table_records(source, f"{source.name}, sheet {sheet.title}, row", rows)
            for location, record in _check_formulas(source, records) if formulas else records:
                if len(sheets) > 1:
                    record["affect_sheet" if "sheet" in record else "sheet"] = sheet.title
                yield location, record
