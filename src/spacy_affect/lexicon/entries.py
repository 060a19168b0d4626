"""Load and validate lexicon entries from a mapping, a table or a file, and serialize them."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from spacy_affect.affects import AFFECTS
from spacy_affect.errors import InputError
from spacy_affect.text.terms import check_term, tokenize_terms
lazy from spacy_affect.files.readers import open_sources
lazy from spacy_affect.files.rows import read_rows
lazy from spacy_affect.files.source import InputOptions

LEXICON_FILE = "lexicon.json"
FORMAT_VERSION = 1
_AFFECT_COLUMNS = ("affects", "affect", "emotions", "emotion")
_FORMAT_HINT = "Save it as UTF-8 CSV with the columns term, valence and optionally affects."
# A mapping from terms, a pandas table, a list of records, or a file path.
LexiconSource = Any


class Entry(NamedTuple):
    """A validated term, with its valence from -1 to 1 and its affects in the order of `AFFECTS`."""

    term: str
    valence: float
    affects: tuple[str, ...]


class _Row(NamedTuple):
    """An unvalidated entry, with its location for error messages."""

    location: str
    term: Any
    valence: Any
    affects: Any = None


def _parse_record(location: str, record: Any) -> _Row:
    """Return the row for `record`, which is a mapping from column names or a sequence of fields."""
    if isinstance(record, Mapping):
        cells = {str(name).strip().casefold(): value for name, value in record.items()}
        if missing := [name for name in ("term", "valence") if name not in cells]:
            raise InputError(f"{location} has no {missing[0]!r}. A lexicon needs term and valence.")
        affects = next((cells[name] for name in _AFFECT_COLUMNS if name in cells), None)
        return _Row(location, cells["term"], cells["valence"], affects)
    if not isinstance(record, tuple | list) or len(record) not in (2, 3):
        raise InputError(f"{location}: expected (term, valence[, affects]), not {record!r}.")
    return _Row(location, *record)


def _parse_items(items: Iterable[tuple[Any, Any]], label: str) -> Iterator[_Row]:
    """Yield a row for each (term, value) in `items`. `label` names the lexicon in errors."""
    for number, (term, value) in enumerate(items, start=1):
        fields = value if isinstance(value, tuple | list) else [value]
        record = {"term": term, **value} if isinstance(value, Mapping) else (term, *fields)
        yield _parse_record(f"{label}, entry {number}", record)


def _parse_records(records: Iterable[Any], label: str) -> Iterator[_Row]:
    for number, record in enumerate(records, start=1):
        yield _parse_record(f"{label}, row {number}", record)


def _parse_mapping(mapping: Mapping[Any, Any], label: str) -> Iterator[_Row]:
    """Return the rows of `mapping`, which maps terms to values, or column names to columns."""
    if "valence" not in mapping or not isinstance(mapping.get("term"), list | tuple):
        return _parse_items(mapping.items(), label)
    rows = zip_longest(*mapping.values())
    return _parse_records((dict(zip(mapping, row, strict=True)) for row in rows), label)


def _build_json_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return `pairs` as a dict. Raise ValueError if a key is repeated with a different value."""
    result: dict[str, Any] = {}
    for key, value in pairs:
        if result.setdefault(key, value) is not value and result[key] != value:
            raise ValueError(f"{key!r} has two values")
    return result


def _remove_option_hints(message: str) -> str:
    """Return `message` without the sentences that name options, which do not apply to a lexicon."""
    return " ".join(part for part in re.split(r"(?<=\.) (?=[A-Z-])", message) if "--" not in part)


def _print_note(note: str) -> None:
    print(_remove_option_hints(note), file=sys.stderr)


def _read_file(path: Path) -> Iterable[_Row]:
    if path.suffix.lower() == ".json" and path.is_file():
        try:
            content = json.loads(path.read_bytes(), object_pairs_hook=_build_json_object)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path} is not valid JSON ({error}). Correct the file.") from None
        if isinstance(content, dict) and not isinstance(content.get("term"), str):
            return _parse_mapping(content, str(path))
    try:
        with open_sources([path], _print_note, InputOptions(text_columns=("term",))) as sources:
            batches = list(read_rows(sources))
    except InputError as error:
        if (cause := _remove_option_hints(str(error))) == str(error):
            raise
        raise InputError(f"{cause or f'{path} cannot be read.'} {_FORMAT_HINT}") from None
    rows = [*map(_parse_record, batch.locations, batch.records, strict=True) for batch in batches]
    if not rows:
        raise InputError(f"{path} contains no terms. {_FORMAT_HINT}")
    return rows


def _read_source(source: LexiconSource) -> Iterable[_Row]:
    if isinstance(source, str | Path):
        return _read_file(Path(source))
    if hasattr(source, "columns") and hasattr(source, "reset_index"):
        is_indexed = source.index.name is not None and source.index.name not in source.columns
        source = source.reset_index(drop=not is_indexed).to_dict("records")
    if isinstance(source, Mapping):
        return _parse_mapping(source, "The lexicon")
    if hasattr(source, "items"):
        return _parse_items(source.items(), "The lexicon")
    if not isinstance(source, Iterable):
        raise InputError(f"lexicon must be a mapping, a table or a file, not {source!r}.")
    return _parse_records(source, "The lexicon")


def _validate_row(row: _Row) -> Entry:
    prefix = f"{row.location} ({row.term!r}):"
    # A spreadsheet stores a term such as 911 as a number.
    if not isinstance(row.term, str) and type(row.term) is not int:
        raise InputError(f"{prefix} the term must be a string.")
    try:
        valence = float(str(row.valence).replace(",", ".").replace("−", "-"))
    except ValueError:
        valence = float("nan")
    if not -1 <= valence <= 1:
        raise InputError(f"{prefix} the valence must be a number in [-1, 1], not {row.valence!r}.")
    is_missing = row.affects is None or str(row.affects).strip() in ("nan", "<NA>")
    names = [] if is_missing else re.findall(r"\w+", str(row.affects).lower())
    if unknown := [name for name in names if name not in AFFECTS]:
        raise InputError(f"{prefix} {unknown[0]!r} is not one of {', '.join(AFFECTS)}.")
    return Entry(str(row.term), valence, tuple(name for name in AFFECTS if name in names))


def load_entries(source: LexiconSource) -> dict[tuple[str, ...], Entry]:
    """Return the entries of `source`, keyed by the lower-case words of their terms.

    Raises:
        InputError: `source` cannot be read, or an entry is invalid or contradicts an earlier one.
            The message gives the entry's location.
    """
    rows = list(_read_source(source))
    entries = list(map(_validate_row, rows))
    entry_by_words: dict[tuple[str, ...], Entry] = {}
    # With a capital, "Crypto.com" is tokenized as a name and not as a link.
    term_words = tokenize_terms([entry.term.strip().capitalize() for entry in entries])
    for row, entry, words in zip(rows, entries, term_words, strict=True):
        location = f"{row.location} ({entry.term!r})"
        check_term(entry.term, words, location)
        earlier = entry_by_words.setdefault(tuple(map(str.lower, words)), entry)
        if earlier[1:] != entry[1:]:
            raise InputError(f"{location} contradicts the earlier {earlier.term!r}. Keep one.")
    return entry_by_words


def serialize_entries(entries: Iterable[Entry]) -> bytes:
    """Return the contents of `LEXICON_FILE` for `entries`."""
    return json.dumps({"version": FORMAT_VERSION, "entries": list(entries)}).encode()


def deserialize_entries(data: bytes) -> list[Any]:
    """Return the rows in `data`, which `serialize_entries` produced.

    Raises:
        InputError: `data` is corrupt, or its version is not `FORMAT_VERSION`.
    """
    try:
        content = json.loads(data)
        version, rows = content["version"], list(content["entries"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{LEXICON_FILE} is corrupt. Save the pipeline again.") from error
    if version != FORMAT_VERSION:
        raise InputError(f"{LEXICON_FILE} has format version {version}. Upgrade spacy-affect.")
    return rows


def load_saved_entries(directory: Path | None) -> list[Any] | None:
    """Return the rows of the `LEXICON_FILE` in a model's `directory`, or None if there is none."""
    path = directory / LEXICON_FILE if directory else None
    return deserialize_entries(path.read_bytes()) if path and path.is_file() else None
