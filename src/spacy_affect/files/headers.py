"""Find the header row of a table. docs/files.md specifies the rules."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from spacy_affect.files import columns

Row = Sequence[Any]

HEADER_SEARCH_ROWS = 40
_NUMBER_PATTERN = re.compile(r"[+-]?\d[\d.,:/ -]*")
_COMMENT_PATTERN = re.compile("#[ #]|//|```|sep=")


def list_nonblank_cells(row: Row) -> list[str]:
    """Return the cells of `row` as stripped text, omitting the blank ones."""
    return [text for cell in row if cell is not None and (text := str(cell).strip())]


def score_header(row: Row, text_keys: frozenset[str]) -> int:
    """Return 0 if `row` has none of `text_keys`, or else 1 plus its count of metadata names."""
    keys = {columns.normalize_name(cell) for cell in list_nonblank_cells(row) if len(cell) < 1000}
    return 0 if keys.isdisjoint(text_keys) else 1 + len(keys & columns.METADATA_KEYS - text_keys)


def _measure_width(row: Row) -> int:
    """Return the number of nonblank cells in `row`, or 0 if it is a comment.

    A blank first cell counts, because a DataFrame's index column has no name.
    """
    cells = list_nonblank_cells(row)
    if not cells or _COMMENT_PATTERN.match(cells[0]):
        return 0
    return len(cells) + (not list_nonblank_cells(row[:1]))


def find_header_indices(rows: Sequence[Row], text_keys: frozenset[str]) -> list[int]:
    """Return the indices of the `rows` that could be the header.

    There is normally one, none if no header has any of `text_keys`, and two if it is ambiguous.
    """
    if not (indices := [index for index, row in enumerate(rows) if list_nonblank_cells(row)]):
        return []
    first_row, max_width = rows[indices[0]], 0
    first_score = score_header(first_row, text_keys)
    has_gaps = _measure_width(first_row) < len(first_row)
    for previous_index, index in pairwise(indices):
        max_width = max(max_width, _measure_width(rows[previous_index]))
        row = rows[index]
        cells, score = list_nonblank_cells(row), score_header(row, text_keys)
        is_data = max_width > 1 and any(map(_NUMBER_PATTERN.fullmatch, cells))
        if not score or is_data or row == first_row:
            continue
        is_wider = _measure_width(row) > max_width
        # A blank row above is no evidence if there is also one below, as in a double-spaced file.
        is_separated = index - previous_index > 1 and index + 1 in indices
        is_under_title = index == indices[1] and [*map(columns.normalize_name, cells)] == ["text"]
        if not first_score and (is_wider or is_separated or is_under_title or score > 1):
            return [index]
        outscores_first = first_score and score + has_gaps > first_score and index != indices[-1]
        if outscores_first and (is_wider or is_separated):
            return [index] if is_wider and is_separated else [indices[0], index]
    return indices[:1] if first_score else []


def find_header(rows: Sequence[Row], text_keys: frozenset[str]) -> Row:
    """Return the last of the `rows` that `find_header_indices` selects, or [] if there is none."""
    indices = find_header_indices(rows, text_keys)
    return rows[indices[-1]] if indices else []
