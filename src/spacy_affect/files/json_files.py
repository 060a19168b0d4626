"""Read JSON and JSON Lines as records, including saved NewsAPI responses and JSON Feeds.

An "envelope" is an object that only wraps a list of records, such as one page of API results.
docs/files.md lists the layouts that are unwrapped.
"""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any

lazy import ijson

from spacy_affect.errors import InputError
from spacy_affect.files import columns
from spacy_affect.files.articles import from_newsapi, is_incomplete_line
from spacy_affect.files.columns import normalize_name
from spacy_affect.files.prose import find_prose_columns
from spacy_affect.files.records import Record, RecordIterator
from spacy_affect.files.source import MAX_LINE_LENGTH, Source

# (location, JSON value) pairs.
type _ValueIterator = Iterator[tuple[str, Any]]

_MAX_DEPTH = 100
# The keys under which an envelope has its records.
_LIST_KEYS = frozenset({"articles", "items", "data", "records", "results", "docs", "posts"})
# The keys under which an envelope can be nested, as in Guardian and New York Times responses.
_WRAPPER_KEYS = frozenset({"response", "data", "result", "results", "articles"})
# The keys that can describe a file's only object without making it a record.
_DOCUMENT_KEYS = frozenset({*columns.TITLE_KEYS, *columns.SUMMARY_KEYS, "id", "message"})
_CONTAINER_TYPES = frozenset({dict, list})
_SAMPLE_VALUES = 20
_BLOCK_CHARACTERS = 1 << 20


def _build_depth_error(location: str) -> InputError:
    return InputError(f"{location} is nested deeper than the limit of {_MAX_DEPTH} levels.")


def _check_depth(value: Any, location: str) -> None:
    level = [value]
    for _ in range(_MAX_DEPTH + 1):
        children = [*(node.values() if type(node) is dict else node) for node in level]
        if not (level := [child for child in children if type(child) in _CONTAINER_TYPES]):
            return
    raise _build_depth_error(location)


def _convert_value(value: Any, location: str) -> RecordIterator:
    """Yield `value` as one record, or the articles in it if it is a NewsAPI response."""
    if value is None or isinstance(value, str):
        yield location, {"text": value}
    elif not isinstance(value, dict):
        raise InputError(f"{location}: expected an object or a string, got {type(value).__name__}.")
    elif value.get("status") == "error" and value.keys() == {"status", "code", "message"}:
        raise InputError(f"{location} is a NewsAPI error ({value['code']}). Fetch it again.")
    elif "totalResults" in value and isinstance(value.get("articles"), list):
        for article_location, article in _convert_items(value["articles"], f"{location}, article"):
            yield article_location, from_newsapi(article) | {"snippet": True}
    else:
        yield location, value


def _convert_items(items: Iterable[Any], prefix: str) -> RecordIterator:
    for number, item in enumerate(items, start=1):
        yield from _convert_value(item, f"{prefix} {number}")


def _has_text_column(value: Any, text_keys: frozenset[str]) -> bool:
    names = {*value, *columns.list_columns(value)} if type(value) is dict else ()
    return not text_keys.isdisjoint(map(normalize_name, names))


def _unwrap_envelope(value: Any, text_keys: frozenset[str], is_sole: bool) -> list[Any] | None:
    """Return the records in `value`, or None if it is not an envelope.

    An object with an id or a text is itself a record. A file's only value (`is_sole`) may have
    `_DOCUMENT_KEYS`; and if it has no text, its records may be under any key.
    """
    if not isinstance(value, dict) or "totalResults" in value:
        return None
    lists = {name: child for name, child in value.items() if isinstance(child, list)}
    field_keys = {normalize_name(name) for name in value if name not in lists}
    ignored_keys = _DOCUMENT_KEYS if is_sole else frozenset()
    if field_keys & {*text_keys, "id"} - ignored_keys:
        return None
    record_lists = [
        items
        for name, items in lists.items()
        if (name in _LIST_KEYS or (is_sole and not field_keys & text_keys))
        and any(_has_text_column(item, text_keys) for item in items)
    ]
    if record_lists:
        return record_lists[0] if len(record_lists) == 1 else None
    for name in _WRAPPER_KEYS.intersection(value):
        if (records := _unwrap_envelope(value[name], text_keys, is_sole=False)) is not None:
            return records
    is_empty = any(lists.get(name) == [] for name in _LIST_KEYS)
    has_text = {*map(normalize_name, value)} & text_keys - ignored_keys
    return [] if is_empty and not has_text else None


def _reject_nested_records(value: Any, location: str) -> None:
    """Raise InputError if `value` has no body, but contains a list of records with prose."""
    if not isinstance(value, dict) or "totalResults" in value:
        return
    body_keys = set(columns.BODY_KEYS) - {"message"}
    if not body_keys.isdisjoint(map(normalize_name, columns.list_columns(value))):
        return
    queue = list(value.items())
    for path, node in queue:
        if isinstance(node, dict):
            queue += [(f"{path}.{key}", child) for key, child in node.items()]
        elif isinstance(node, list) and path not in columns.METADATA_KEYS:
            # The extra level makes `find_prose_columns` consider fields with metadata names too.
            records = [{"record": item} for item in node if isinstance(item, dict)]
            if len(records) > 1 and find_prose_columns(records):
                raise InputError(
                    f"{location} has {len(records):,} records under {path!r}, in an unknown "
                    "layout. Save them as a JSON array or as JSON Lines, and pass --text-column."
                )


def _transpose_columns(value: Any) -> list[Record] | None:
    """Return the rows of a column-oriented table, as pandas and R can write one, or else None."""
    if not isinstance(value, dict) or not value:
        return None
    children = list(value.values())
    if all(isinstance(child, list) and len(child) == len(children[0]) for child in children):
        return [dict(zip(value, row, strict=True)) for row in zip(*children, strict=True)]
    if all(isinstance(child, dict) and child.keys() == children[0].keys() for child in children):
        return [{name: value[name][index] for name in value} for index in children[0]]
    return None


def _extract_records(source: Source, values: _ValueIterator, is_document: bool) -> RecordIterator:
    """Yield the records in `values`. `is_document` is False for JSON Lines and array items."""
    requested = source.options.text_columns
    # For a requested path such as fields.body, the record's key is the first component.
    parents = [name.partition(".")[0] for name in requested]
    text_keys = columns.build_text_keys([*requested, *parents])
    sample = list(islice(values, _SAMPLE_VALUES))
    is_sole = is_document and len(sample) == 1
    is_wrapped = all(_unwrap_envelope(value, text_keys, is_sole) is not None for _, value in sample)
    for location, value in chain(sample, values):
        is_plain = type(value) is dict and "status" not in value and "totalResults" not in value
        if is_plain and not (is_wrapped or is_sole):
            yield location, value
            continue
        items = _unwrap_envelope(value, text_keys, is_sole) if is_wrapped else None
        if items is None and is_sole:
            items = _transpose_columns(value)
        if items is not None:
            yield from _convert_items(items, f"{location}, record")
            continue
        if is_sole and not requested:
            _reject_nested_records(value, location)
        yield from _convert_value(value, location)


def _parse_lines(source: Source) -> _ValueIterator:
    decode = json.JSONDecoder().decode
    for number, line in enumerate(source.iter_lines(), start=1):
        if line.isspace():
            continue
        location = f"{source.name}, line {number}"
        try:
            value = decode(line.lstrip("\ufeff"))
        except RecursionError:
            raise _build_depth_error(location) from None
        except ValueError as error:
            if is_incomplete_line(line, source.path):
                source.notify(f"Left out {location}, which a fetch has not finished writing.")
                return
            reason = getattr(error, "msg", "a number is too long")
            raise InputError(f"{location} is not JSON ({reason}). Fix or remove it.") from None
        if type(value) is dict and not _CONTAINER_TYPES.isdisjoint(map(type, value.values())):
            _check_depth(value, location)
        yield location, value


def read_json_lines(source: Source) -> RecordIterator:
    """Return the records of the JSON Lines file `source`. An invalid line raises InputError."""
    return _extract_records(source, _parse_lines(source), is_document=False)


def _iter_events(source: Source) -> Iterator[tuple[str, Any]]:
    """Yield ijson's (event, value) pairs, including those that precede a syntax error.

    Raises InputError if a single value is longer than `MAX_LINE_LENGTH`.
    """
    events = ijson.sendable_list()
    # The compiled backend rejects large numbers and alters lone surrogates.
    backend = ijson.get_backend("python")
    parser = backend.basic_parse_coro(events, use_float=True, multiple_values=True)
    pending_length = 0
    try:
        with source.open_text() as stream:
            while block := stream.read(_BLOCK_CHARACTERS):
                parser.send(block.encode())
                pending_length = 0 if events else pending_length + len(block)
                if pending_length > MAX_LINE_LENGTH:
                    limit = f"the limit of {MAX_LINE_LENGTH:,} characters"
                    raise InputError(f"{source.name} has a value over {limit}.")
                yield from events
                events.clear()
        parser.close()
    except ijson.JSONError, json.JSONDecodeError:
        yield from events
        raise
    finally:
        # A parser that is abandoned inside a string would raise when it is garbage-collected.
        with suppress(ijson.JSONError):
            parser.close()
    yield from events


def _limit_depth(events: Iterable[tuple[str, Any]], location: str) -> Iterator[tuple[str, Any]]:
    depth = 0
    for event, value in events:
        if (depth := depth + event.startswith("start") - event.startswith("end")) > _MAX_DEPTH:
            raise _build_depth_error(location)
        yield event, value


def _parse_values(source: Source, is_array: bool) -> _ValueIterator:
    """Yield the array's items if `is_array`, or else the top-level values."""
    backend = ijson.get_backend("python")
    events = backend.parse(_limit_depth(_iter_events(source), source.name))
    number = 0
    try:
        for number, value in enumerate(backend.items(events, "item" if is_array else ""), start=1):
            is_numbered = is_array or number > 1
            yield f"{source.name}, record {number}" if is_numbered else source.name, value
    except (ijson.JSONError, json.JSONDecodeError) as error:
        location = f"{source.name}, record {number + 1}"
        raise InputError(f"{location} is not JSON ({str(error)[:80]}). Fix it.") from None


def read_json(source: Source) -> RecordIterator:
    """Return the records of `source`: a JSON array, which is streamed, or one or more objects.

    Invalid JSON raises InputError.
    """
    is_array = source.read_sample().lstrip().startswith("[")
    return _extract_records(source, _parse_values(source, is_array), is_document=not is_array)
