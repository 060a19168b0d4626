"""Read CSV and TSV files as records. docs/files.md specifies how the delimiter is detected."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from spacy_affect.batching import MAX_CHARACTERS
from spacy_affect.errors import InputError
from spacy_affect.files import columns, headers
from spacy_affect.files.headers import list_nonblank_cells
from spacy_affect.files.records import NumberedRow, RecordIterator, iter_table_records
from spacy_affect.files.source import NO_HEADER, Source

_DELIMITERS = ",;\t|"
# A noncharacter. It occurs in no text, so with it as the delimiter every row is one cell.
_NO_DELIMITER = "\uffff"
_CELL_PATTERN = re.compile(rf"[^{_DELIMITERS}\r\n]+")
_MIN_TXT_FILE_ROWS = 2
_MAX_NAME_LENGTH = 100


def _iter_lines(source: Source) -> Iterator[str]:
    """Return the lines from the row that --header specifies."""
    return islice(source.iter_lines(), source.options.skipped_row_count, None)


def _parse_top_rows(source: Source, delimiter: str) -> list[list[str]]:
    """Return the rows that are searched for a header, split at `delimiter`."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CHARACTERS))
    sample = io.StringIO(source.read_sample(), newline="")
    lines = islice(sample, source.options.skipped_row_count, None)
    quotechar = None if source.options.quotes is False else '"'
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quotechar)
    return list(islice(reader, headers.HEADER_SEARCH_ROWS))


def _find_header(source: Source, delimiter: str) -> list[str]:
    """Return the header split at `delimiter`, or [] if no row names a text column."""
    return list(headers.find_header(_parse_top_rows(source, delimiter), source.options.text_keys))


def _score_delimiter(source: Source, delimiter: str) -> tuple[int, int]:
    """Return (rank, width) for how well `delimiter` splits the top rows; (0, 0) is the worst."""
    rows = list(filter(list_nonblank_cells, _parse_top_rows(source, delimiter)))
    width = len(rows[0]) if rows else 0
    if width > 1 and headers.score_header(rows[0], source.options.text_keys):
        return 4, width
    # The last row may be truncated by the end of the sample.
    if width > 1 and all(len(row) == width for row in rows[: max(2, len(rows) - 1)]):
        return 3, 0
    if source.options.header != NO_HEADER and len(header := _find_header(source, delimiter)) > 1:
        return 2, len(header)
    is_single_column = source.options.header == NO_HEADER or _find_header(source, _NO_DELIMITER)
    return (0, 0) if is_single_column or width < 2 else (1, width)


def _detect_delimiter(source: Source) -> str:
    suffix_delimiter = "\t" if source.suffix in (".tsv", ".tab", ".txt") else ","
    # In a tie, the first candidate wins.
    candidates = [_NO_DELIMITER, suffix_delimiter, *_DELIMITERS]
    return max(candidates, key=lambda delimiter: _score_delimiter(source, delimiter))


def is_delimited_table(source: Source) -> bool:
    """Return True if `source` has a header that names a text column, above a row of equal width.

    Prose rarely meets both conditions.
    """
    # Fast path: most documents have no text column's name between any delimiters.
    cells = _CELL_PATTERN.findall(source.read_sample())
    keys = (columns.normalize_name(cell) for cell in cells if len(cell) < _MAX_NAME_LENGTH)
    if not source.options.text_columns and columns.TEXT_KEYS.isdisjoint(keys):
        return False
    is_txt_file = source.suffix == ".txt"
    for delimiter in _DELIMITERS:
        rows = list(filter(list_nonblank_cells, _parse_top_rows(source, delimiter)))
        header = _find_header(source, delimiter)
        if header and (data_rows := rows[rows.index(header) + 1 :]):
            is_single_column = len(header) == 1 and header == rows[0] and not is_txt_file
            # A .txt file needs several such rows, unless it is tab-separated, as Excel saves it.
            row_count = _MIN_TXT_FILE_ROWS if is_txt_file and delimiter != "\t" else 1
            widths = [len(row) for row in data_rows[:row_count]]
            if (len(header) > 1 and widths == [len(header)] * row_count) or is_single_column:
                return True
    return False


def _iter_numbered_rows(source: Source, reader: Any) -> Iterator[tuple[int, list[str]]]:
    """Yield each row of the CSV `reader` with the number of its first line.

    A parsing error is raised as `csv.Error(line_number, reason)`.
    """
    first_line_number = line_number = source.options.skipped_row_count + 1
    try:
        for row in reader:
            if len(row) > columns.MAX_COLUMNS:
                raise columns.build_column_limit_error(f"{source.name}, line {line_number}")
            yield line_number, row
            line_number = first_line_number + reader.line_num
    except csv.Error as error:
        raise csv.Error(line_number, str(error)) from None


def _has_merged_rows(row: list[str]) -> bool:
    """Return True if each line of the multiline TSV `row` would be a complete row if unquoted."""
    lines = [line.split("\t") for line in "\t".join(row).splitlines() if line]
    if len(lines) < 2 or len(row) < 2 or not all(cells[0].strip() for cells in lines[1:]):
        return False
    shapes = {(len(cells), cells[0].isdigit()) for cells in lines}
    return len(shapes) == 1 and len(lines[0]) >= len(row) and len(list_nonblank_cells(lines[0])) > 1


def _detect_tsv_quoting(source: Source) -> bool:
    """Return True if quotation marks enclose cells. In many TSV files they are ordinary text.

    Raises InputError if the file is valid both ways.
    """
    rows = _iter_numbered_rows(source, csv.reader(_iter_lines(source), delimiter="\t", strict=True))
    try:
        ambiguous_line = min((number for number, row in rows if _has_merged_rows(row)), default=0)
    except csv.Error:
        return False
    if ambiguous_line:
        raise InputError(
            f"{source.name}, line {ambiguous_line}: a quotation mark could open a multiline cell "
            "or be literal text. Pass --quotes or --no-quotes."
        )
    return True


def _parse_rows(source: Source, delimiter: str) -> Iterator[NumberedRow]:
    has_quoting = source.options.quotes
    if has_quoting is None:
        is_tsv = delimiter == "\t" or (delimiter == _NO_DELIMITER and source.suffix == ".tsv")
        has_quoting = not is_tsv or _detect_tsv_quoting(source)
    # If a space follows each delimiter in the header, assume the same of the other rows.
    later_names = _find_header(source, delimiter)[1:]
    reader = csv.reader(
        _iter_lines(source),
        delimiter=delimiter,
        quotechar='"' if has_quoting else None,
        skipinitialspace=bool(later_names) and all(name.startswith(" ") for name in later_names),
        strict=True,
    )
    try:
        yield from _iter_numbered_rows(source, reader)
    except csv.Error as error:
        line_number, reason = error.args
        problem = (
            f"a cell is over the limit of {MAX_CHARACTERS:,} characters. Split it"
            if "limit" in reason
            else "a quotation mark is unclosed or misplaced. Fix it, or pass --no-quotes"
        )
        raise InputError(f"{source.name}, line {line_number}: {problem}.") from None


def read_csv(source: Source) -> RecordIterator:
    """Return the records of the delimited file `source`. Malformed rows raise InputError."""
    delimiter = source.options.delimiter or _detect_delimiter(source)
    rows = _parse_rows(source, delimiter)
    return iter_table_records(source, f"{source.name}, line", rows, delimiter)
