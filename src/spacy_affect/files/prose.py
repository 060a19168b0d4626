"""Detect columns that contain prose, so that none is skipped silently."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from spacy_affect.errors import InputError
from spacy_affect.files import columns
from spacy_affect.files.articles import INPUT_COLUMNS_KEY
from spacy_affect.files.records import Record
from spacy_affect.files.source import Source

_SAMPLE_RECORDS = 30
_SAMPLE_CHARACTERS = 300
_MIN_MEAN_WORDS = 3
# A word in a sentence, as opposed to a list item, a number or a part of a URL.
_WORD_PATTERN = re.compile(r"(?<!\S)[\"“(]?[^\W\d_]++(?:['’][a-z]++)?[.!?…\"”)]*+(?!\S)")


def _iter_texts(path: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yield (path, text) for each text in `value`. A nested one has a path such as fields.body."""
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _iter_texts(f"{path}.{key}", child)
    elif isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        yield path, "; ".join(value)
    elif isinstance(value, str) and value.strip():
        yield path, value


def _count_prose_words(text: str) -> float:
    """Return the word count of the start of `text`.

    Names, dates and subject lists have no lower-case word. They count half, or 0 with a semicolon.
    """
    words = _WORD_PATTERN.findall(text[:_SAMPLE_CHARACTERS])
    return len(words) if any(map(str.islower, words)) else len(words) / 2 * (";" not in text)


def find_prose_columns(records: Sequence[Record]) -> dict[str, float]:
    """Return the mean text length of each column that contains prose, in a sample of `records`."""
    texts_by_path = defaultdict(list)
    for record in records[:: len(records) // _SAMPLE_RECORDS + 1]:
        for column, value in record.items():
            for path, text in _iter_texts(column, value):
                texts_by_path[path].append(text)
    return {
        path: fmean(map(len, texts))
        for path, texts in texts_by_path.items()
        if columns.normalize_name(path.partition(".")[0]) not in columns.METADATA_KEYS
        and fmean(map(_count_prose_words, texts)) >= _MIN_MEAN_WORDS
    }


def find_unread_prose_columns(
    source: Source, records: Sequence[Record], text_columns: Sequence[str]
) -> list[str]:
    """Return the prose columns of `records` that are not among `text_columns`.

    Raises InputError, naming `source`, if one of them is likely to be the real body.
    """
    if columns.match_columns(text_columns, columns.API_TITLE_KEYS):
        return []
    prose_lengths = find_prose_columns(records)
    unread = [name for name in prose_lengths if name not in text_columns]
    if not unread or not text_columns or any(INPUT_COLUMNS_KEY in record for record in records):
        return unread
    bodies = columns.match_columns(text_columns, columns.BODY_KEYS)
    if any(name in prose_lengths or columns.normalize_name(name) == "text" for name in bodies):
        return unread
    candidate = max(unread, key=prose_lengths.__getitem__)
    values = (record.get(name) for record in records for name in text_columns)
    lengths = [len(value) for value in values if isinstance(value, str) and value]
    if prose_lengths[candidate] > fmean(lengths or [0]):
        suggested = [*text_columns, candidate] if lengths else [candidate]
        options = " ".join(f"--text-column {name!r}" for name in suggested)
        raise InputError(
            f"{source.name}: column {candidate!r} has longer prose than "
            f"{', '.join(map(repr, text_columns))}. Select the columns to read, as in {options}."
        )
    return unread
