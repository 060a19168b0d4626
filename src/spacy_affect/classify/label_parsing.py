"""Parses the cells of a label column into lists of normalized labels."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from spacy_affect.errors import InputError
from spacy_affect.files.cells import format_cell_value
from spacy_affect.text.markup import replace_surrogates

# None if the row is unlabelled, and empty if it is known to have no label.
type RowLabels = list[str] | None

NO_SEPARATOR = "none"
# Ordered from the most likely to separate labels to the most likely to be part of one.
_SEPARATORS = "|;,"
# Missing values as R, Excel, pandas and SQL write them. "None" is too often a real label.
_MISSING_VALUES = frozenset({"", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "?"})
_DASHES = frozenset({"-", "--", "–", "—"})
# Excludes codes with leading zeros, and integers with more digits than a float preserves.
_NUMBER_PATTERN = re.compile(r"[-+−]?(?:0|[1-9]\d{0,11})(?:\.\d+)?(?:[eE][-+]\d\d?)?")
_DECIMAL_COMMA_PATTERN = re.compile(r"-?\d+,0+")
# An item of a list as Python, JSON or NumPy prints it.
_LIST_ITEM_PATTERN = re.compile(r"""'([^']*)'|"([^"]*)"|(-?[\d.]+)(?=[\s,]|$)|([^\s,][^,]*)""")


def normalize_label(value: Any) -> str:
    """Return `value` in NFC, without the spaces, quotation marks or ".0" that spreadsheets add."""
    text = replace_surrogates(format_cell_value(value)).strip("'\" \t\r\n\xa0\u200b\ufeff")
    label = " ".join(text.split())
    if _NUMBER_PATTERN.fullmatch(label) and (number := float(label.replace("−", "-"))).is_integer():
        return str(int(number))
    return unicodedata.normalize("NFC", label)


def compute_label_key(value: Any) -> str:
    """Return a key for `value` that ignores case, spacing, Unicode form and a trailing period."""
    return unicodedata.normalize("NFKC", normalize_label(value)).casefold().removesuffix(".")


def is_missing(value: Any) -> bool:
    """Return whether `value` is blank or a missing-value marker such as "N/A"."""
    return compute_label_key(value) in _MISSING_VALUES


def _clean_labels(values: Iterable[Any]) -> list[str]:
    return [normalize_label(value) for value in values if not is_missing(value)]


def _parse_list(cell: Any) -> list[Any] | None:
    """Return the items of `cell` if it is a list or the printed form of one, or else None."""
    if isinstance(cell, list):
        return cell
    text = format_cell_value(cell).strip()
    if text.startswith("[") and text.endswith("]"):
        return ["".join(groups) for groups in _LIST_ITEM_PATTERN.findall(text[1:-1])]
    return None


def _is_label_separator(separator: str, rows: list[list[str]], location: str) -> bool:
    """Return whether `separator` joins labels ("joy, fear") or is part of one ("Arts, Culture").

    Joined labels also occur alone or in other combinations in `rows`, and the parts of one label
    do not. Raises InputError if the evidence is mixed.
    """
    keys = {*map(compute_label_key, row) for row in rows}
    parts_by_key = {key: set(_clean_labels(key.split(separator))) for key in sorted(keys)}
    part_counts = Counter(*parts for parts in parts_by_key.values())
    compounds = [key for key in parts_by_key if separator in key]
    parts = {*parts_by_key[key] for key in compounds}
    unique_parts = {part for part in parts if part_counts[part] == 1}
    if unique_parts == parts:
        return False
    is_numeric = all(map(_DECIMAL_COMMA_PATTERN.fullmatch, compounds))
    if not unique_parts and parts & keys and not is_numeric:
        return True
    example = max(compounds, key=lambda key: bool(parts_by_key[key] & unique_parts))
    raise InputError(
        f"{location}: {example[:60]!r} could be one label or several. Pass "
        f'--label-separator "{separator}" if several, or --label-separator {NO_SEPARATOR} if one.'
    )


def _split_labels(labels: list[str], separator: str, known_keys: set[str]) -> list[str]:
    """Split each of `labels` at `separator`, unless its key is in `known_keys`."""
    return _clean_labels(
        *([label] if compute_label_key(label) in known_keys else label.split(separator))
        for label in labels
    )


def _reject_vectors(cells: Sequence[Any], lists: Sequence[list[Any]], location: str) -> None:
    """Raise InputError for nested values or multi-hot vectors, which would be misread as names."""
    has_nested_items = any(isinstance(item, dict | list) for items in lists for item in items)
    is_nested = has_nested_items or any(isinstance(cell, dict) for cell in cells)
    key_lists = [list(map(compute_label_key, items)) for items in lists]
    is_binary = {*keys for keys in key_lists} <= {"0", "1", "true", "false"}
    if is_nested or (is_binary and any(len(set(keys)) < len(keys) for keys in key_lists)):
        raise InputError(
            f"{location} holds {'nested values' if is_nested else 'lists of 0 and 1'}, not label "
            "names. List each row's labels by name, or give each label a 0/1 column."
        )


def parse_label_cells(
    cells: Sequence[Any],
    location: str,
    separator: str | None = None,
    known_labels: Sequence[str] = (),
) -> list[RowLabels]:
    """Return the labels in each of `cells`.

    Args:
        cells: The values of one label column.
        location: The name of the input and the column, for error messages.
        separator: The string between labels, or `NO_SEPARATOR`. If None, it is inferred.
        known_labels: A trained classifier's labels. An inferred separator does not split them.

    Raises:
        InputError: If the separator is ambiguous, or `cells` hold vectors instead of names.
    """
    # A dash is a missing value, unless "+" is a label too.
    if "+" not in [*map(compute_label_key, cells), *known_labels]:
        cells = [None if compute_label_key(cell) in _DASHES else cell for cell in cells]
    lists = [_parse_list(cell) for cell in cells]
    _reject_vectors(cells, list(filter(None, lists)), location)
    # The items of a list are complete labels, so only the other cells are split.
    pairs = zip(cells, lists, strict=True)
    rows = [_clean_labels([cell]) if items is None else [] for cell, items in pairs]
    if not separator:
        known_keys = set(map(compute_label_key, known_labels))
        for candidate in _SEPARATORS:
            if known_labels or _is_label_separator(candidate, rows, location):
                rows = [_split_labels(row, candidate, known_keys) for row in rows]
    elif separator != NO_SEPARATOR:
        rows = [_split_labels(row, separator, set()) for row in rows]
    return [
        [] if items == [] else _clean_labels(items or row) or None
        for row, items in zip(rows, lists, strict=True)
    ]
