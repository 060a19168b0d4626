"""Parses table cells into group labels, and merges the spellings of one label."""

import json
import unicodedata
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
import pandas as pd

NO_GROUP = "(none)"


def normalize_label(label: Hashable) -> Hashable:
    """Return a key for `label` that ignores case, spacing, Unicode form and trailing periods."""
    if not isinstance(label, str):
        return label
    key = " ".join(unicodedata.normalize("NFKC", label).casefold().replace("’", "'").split())
    return key.rstrip(". 。") or key


def _parse_json_list(text: str) -> list[str] | None:
    """Return the strings of the JSON array `text`, or None. CSV files store lists in this form."""
    try:
        items = json.loads(text) if text.startswith("[") else None
    except ValueError, RecursionError:
        return None
    return items if items is not None and all(isinstance(item, str) for item in items) else None


def parse_labels(cell: Any) -> tuple[Hashable, ...]:
    """Return the labels in `cell`: several for a list, and `NO_GROUP` for a missing value.

    A dict with a "name", such as a NewsAPI source, is labelled by that name.
    """
    if isinstance(cell, str):
        if (items := _parse_json_list(cell.strip())) is None:
            return (" ".join(cell.split()) or NO_GROUP,)
        cell = items
    if isinstance(cell, dict):
        return parse_labels(cell["name"] if "name" in cell else json.dumps(cell, default=str))
    if isinstance(cell, list | tuple | set | np.ndarray):
        labels = (*parse_labels(item) for item in cell)
        return tuple(label for label in labels if label != NO_GROUP) or (NO_GROUP,)
    return (NO_GROUP if pd.isna(cell) else cell,)


def get_label_sort_key(label: Hashable) -> tuple[bool, Any]:
    """Return a key that sorts numbers by value, followed by every other `label` as text."""
    return (False, label) if isinstance(label, int | float | np.number) else (True, str(label))


def resolve_group_labels(cells: Iterable[Any]) -> list[tuple[Hashable, ...]]:
    """Return the sorted, distinct labels of each of `cells`, in their most frequent spelling."""
    row_labels = [parse_labels(cell) for cell in cells]
    counts = Counter(*labels for labels in row_labels)
    spellings: dict[Hashable, Hashable] = {}
    for label in sorted(counts, key=lambda label: (-counts[label], get_label_sort_key(label))):
        spellings.setdefault(normalize_label(label), label)
    resolved = {}
    for labels in set(row_labels):
        groups = {spellings[normalize_label(label)] for label in labels}
        resolved[labels] = tuple(sorted(groups, key=get_label_sort_key))
    return [resolved[labels] for labels in row_labels]
