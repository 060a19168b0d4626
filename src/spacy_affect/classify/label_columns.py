"""Finds the label columns of a table, and parses indicator (0/1) columns.

An ambiguous table raises InputError, which names the option that resolves the ambiguity.
"""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

from spacy_affect.affects import AFFECTS
from spacy_affect.classify.label_parsing import RowLabels, compute_label_key, is_missing
from spacy_affect.errors import InputError
from spacy_affect.files import columns
from spacy_affect.files.columns import normalize_name

type CellsByColumn = Mapping[str, Sequence[Any]]

_OPTION = "--label-column"
_EXPLICIT_NAMES = ("label", "labels")
_DEFAULT_NAMES = (*_EXPLICIT_NAMES, *"emotion emotions class category sentiment target".split())
# The added suffixes are never a default, but are as likely to be meant as "category" is.
_LABEL_SUFFIXES = (*_DEFAULT_NAMES, *"topic tone polarity stance mood feeling tag tags".split())
_EMOTION_NAMES = frozenset(AFFECTS).union(
    """
    admiration afraid amusement angry annoyance anxiety anxious approval awe boredom calm caring
    confusion contempt curiosity desire despair disappointment disapproval disgusted embarrassment
    enthusiasm envy excitement fearful frustration fun gratitude grief guilt happiness happy hate
    hope interest joyful love nervousness neutral optimism pessimism pride realization relief
    remorse sad scared shame surprised worry
    """.split()
)


def _parse_boolean(cell: Any) -> bool | None:
    """Return the truth value of an indicator `cell`, or None if it is missing or invalid."""
    if (key := compute_label_key(cell)) in ("1", "true", "yes", "y", "x"):
        return True
    return False if key in ("0", "false", "no", "n") else None


def _is_indicator(cells: Sequence[Any]) -> bool:
    """Return whether some but not all `cells` are true, and at most a tenth are invalid."""
    values = [_parse_boolean(cell) for cell in cells if not is_missing(cell)]
    return 0 < values.count(True) < len(cells) and values.count(None) <= len(values) // 10


def _is_distinct_labelling(cells: Sequence[Any], reference_cells: Sequence[Any]) -> bool:
    """Return whether `cells` vary, and do not map one-to-one onto `reference_cells`.

    A column of label names and the column of their numbers are one-to-one, for example.
    """
    keys, reference_keys = (list(map(compute_label_key, side)) for side in (cells, reference_cells))
    pair_count = len(set(zip(keys, reference_keys, strict=True)))
    is_one_to_one = pair_count == len(set(keys)) == len(set(reference_keys))
    return len(set(keys)) > 1 and not is_one_to_one


def _find_alternative_columns(table: CellsByColumn, best: str) -> list[str]:
    """Return the other columns that are as likely to hold the labels as the column `best`."""
    names = columns.match_columns(table, _DEFAULT_NAMES)
    names += [name for name in table if normalize_name(name).rstrip("0123456789") == "label"]
    if normalize_name(best) not in _EXPLICIT_NAMES:
        names += [name for name in table if normalize_name(name).endswith(_LABEL_SUFFIXES)]
        emotions = [name for name in table if normalize_name(name) in _EMOTION_NAMES]
        names += [name for name in emotions if _is_indicator(table[name])]
    names = list(dict.fromkeys(names))
    return [name for name in names if _is_distinct_labelling(table[name], table[best])]


def _find_indicator_columns(table: CellsByColumn, location: str) -> list[str]:
    """Return the indicator columns, provided that they are one-hot or all named for emotions."""
    names = [name for name in table if _is_indicator(table[name])]
    if len(names) < 2:
        raise columns.build_missing_column_error(location, "column of labels", table, _OPTION)
    rows = zip(*(table[name] for name in names), strict=True)
    labelled_rows = (row for row in rows if not all(map(is_missing, row)))
    true_counts = {list(map(_parse_boolean, row)).count(True) for row in labelled_rows}
    if true_counts == {1} or _EMOTION_NAMES.issuperset(map(normalize_name, names)):
        return names
    raise InputError(
        f"{location} has 0/1 columns that may not all be labels. Select the label columns from: "
        f'{_OPTION} "{",".join(names)}"'
    )


def _resolve_columns(table: CellsByColumn, values: Sequence[str], location: str) -> list[str]:
    """Return the columns that `values` name. Any other value is a comma-separated list."""
    names = [*([name] if columns.find_column(table, name) else name.split(",")) for name in values]
    matches = {name: columns.find_column(table, name) for name in names}
    if missing := [name for name in matches if matches[name] is None]:
        raise columns.build_missing_column_error(location, f"column {missing[0]!r}", table, _OPTION)
    return list(dict.fromkeys(filter(None, matches.values())))


def find_label_columns(
    table: CellsByColumn, requested: Sequence[str], location: str, known_labels: Sequence[str]
) -> list[str]:
    """Return one column of label names, or several indicator columns.

    Args:
        table: The cells of each column.
        requested: The values of `--label-column`. If empty, the columns are inferred.
        location: The name of the input, for error messages.
        known_labels: A trained classifier's labels, which may be the names of indicator columns.

    Raises:
        InputError: If the columns are missing or ambiguous.
    """
    if requested:
        return _resolve_columns(table, requested, location)
    if candidates := columns.match_columns(table, _DEFAULT_NAMES):
        if alternatives := _find_alternative_columns(table, candidates[0]):
            names = ", ".join(map(repr, [candidates[0], *alternatives]))
            raise InputError(
                f"{location} has several possible label columns: {names}. Pass {_OPTION}."
            )
        return candidates[:1]
    if known_labels and all(columns.find_column(table, label) for label in known_labels):
        return _resolve_columns(table, known_labels, location)
    return _find_indicator_columns(table, location)


def parse_indicator_columns(table: CellsByColumn, locations: Sequence[str]) -> list[RowLabels]:
    """Return each row's labels from `table`, which has an indicator column for each label.

    If `table` has explicit zeros, a row with a blank cell is unlabelled. Otherwise a row with no
    true cell is. Raises InputError, naming the row's entry in `locations`, for an invalid cell.
    """
    rows = []
    for location, *cells in zip(locations, *table.values(), strict=True):
        values = list(map(_parse_boolean, cells))
        for name, cell, value in zip(table, cells, values, strict=True):
            if value is None and not is_missing(cell):
                raise InputError(
                    f"{location}: column {name!r} must be 0 or 1, not {str(cell)[:40]!r}, "
                    "because there are several label columns."
                )
        rows.append(values)
    names = [name.strip() for name in table]
    if any(False in values for values in rows):
        return [None if None in values else list(compress(names, values)) for values in rows]
    return [list(compress(names, values)) or None for values in rows]
