"""Convert the rows of a CSV file or a worksheet to records keyed by column name."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat
from typing import Any

from spacy_affect.errors import InputError
from spacy_affect.files import headers
from spacy_affect.files.columns import format_default_name
from spacy_affect.files.headers import Row, list_nonblank_cells
from spacy_affect.files.source import NO_HEADER, Source

Record = dict[str, Any]
# (location, record) pairs. A location, such as "a.csv, line 3", identifies the record in messages.
RecordIterator = Iterator[tuple[str, Record]]
NumberedRow = tuple[int, Row]

# The location of a record that only lists the columns, so that a table without rows keeps them.
HEADER_LOCATION = ""


def _build_column_names(header: Row) -> list[str]:
    """Return `header` without trailing blanks. Duplicates become "a.1", "a.2", as in pandas."""
    cells = ["" if cell is None else str(cell) for cell in header]
    while cells and not cells[-1].strip():
        cells.pop()
    names: dict[str, None] = {}
    duplicate_counts: Counter[str] = Counter()
    for cell in cells:
        name = cell
        while name in names:
            duplicate_counts[cell] += 1
            name = f"{cell}.{duplicate_counts[cell]}"
        names[name] = None
    return list(names)


def _select_header_index(source: Source, prefix: str, top_rows: list[NumberedRow]) -> int:
    """Return the header's index in `top_rows`, and report the nonblank rows above it."""
    row_cells = [list_nonblank_cells(row) for _, row in top_rows]
    if source.options.header is not None:
        return next((index for index, cells in enumerate(row_cells) if cells), 0)
    candidates = headers.find_header_indices([row for _, row in top_rows], source.options.text_keys)
    if len(candidates) > 1:
        first, second = (top_rows[index][0] for index in candidates)
        hint = f"Pass --header {first} or --header {second}."
        raise InputError(f"{prefix} {first} or {second} could be the header. {hint}")
    multicell_indices = (index for index, cells in enumerate(row_cells) if len(cells) > 1)
    index = candidates[0] if candidates else next(multicell_indices, 0)
    # A numeric name usually means a position, and a data cell can equal it by chance. The
    # exception is a header that starts with 0, which pandas writes for unnamed columns.
    if any(map(str.isdecimal, source.options.text_columns)) and row_cells[index][:1] != ["0"]:
        raise InputError(
            f"{source.name}: to select --text-column by position, add --no-header. "
            "If the number is a column name, pass its row number with --header."
        )
    if candidates and (skipped_rows := list(filter(None, row_cells[:index]))):
        source.notify(
            f"{prefix} {top_rows[index][0]} is the header. Left out {len(skipped_rows)} above it, "
            f"from {' '.join(skipped_rows[0])[:60]!r}. --header names another row."
        )
    return index


def iter_table_records(
    source: Source, prefix: str, rows: Iterable[NumberedRow], delimiter: str | None = None
) -> RecordIterator:
    """Yield the header at `HEADER_LOCATION`, then a record for each nonblank row below it.

    Args:
        source: The file that contains the table.
        prefix: The start of each location, such as "a.csv, line". The row number is appended.
        rows: The table, without the rows above the one that --header specifies.
        delimiter: The CSV delimiter, or None for a worksheet, whose rows may exceed the header.

    Raises:
        InputError: The header is ambiguous or out of range, or a CSV row is wider than it.
    """
    rows = iter(rows)
    top_rows = list(islice(rows, headers.HEADER_SEARCH_ROWS))
    if skipped_count := source.options.skipped_row_count:
        location = f"{prefix} {source.options.header}"
        if not top_rows:
            raise InputError(f"{location} does not exist. Check --header.")
        source.notify(f"{location} is the header. Left out {skipped_count} above it.")
    if not top_rows:
        return
    header_index = _select_header_index(source, prefix, top_rows)
    header = top_rows[header_index][1]
    if source.options.header == NO_HEADER:
        header = [format_default_name(index + 1) for index in range(len(header))]
        header_index -= 1
    names = _build_column_names(header)
    yield HEADER_LOCATION, dict.fromkeys(names)
    for number, row in chain(top_rows[header_index + 1 :], rows):
        # Testing the first cell alone is a fast path.
        is_blank = not list_nonblank_cells(row[:1]) and not list_nonblank_cells(row)
        # In a single-column table, a quoted empty cell is a blank text and not a blank row.
        if is_blank and not (len(header) == 1 and row == [""]):
            continue
        # Skip the closing fence of a Markdown code block that the table was pasted from.
        if row == ["```"] and (len(header) > 1 or header_index > 0):
            continue
        if len(row) > len(names) and list_nonblank_cells(row[len(names) :]):
            if delimiter and list_nonblank_cells(row[len(header) :]):
                raise InputError(
                    f"{prefix} {number}: {len(row)} cells under {len(header)} headings. Quote any "
                    f"text that contains {delimiter!r}, or pass --delimiter or --header."
                )
            extra_names = map(format_default_name, range(len(names) + 1, len(row) + 1))
            names = _build_column_names([*names, *extra_names])
        yield f"{prefix} {number}", dict(zip(names, chain(row, repeat(None)), strict=False))
