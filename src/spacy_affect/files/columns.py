"""Identify columns by their conventional names. A "key" is a name after `normalize_name`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from spacy_affect.errors import InputError

# Each tuple is in order of preference, and ends with the keys that the Guardian, the New York
# Times, Meltwater, Bluesky, Reddit, Media Cloud and GDELT use. "fieldsbody" matches both a column
# named fields.body and the key body nested in fields.
TITLE_KEYS = ("title", "headline", "heading", "titles", "headlines", "webtitle", "headlinemain")
SUMMARY_KEYS = ("subtitle", "description", "summary", "abstract", "standfirst")
# Columns that contain only an excerpt of the article.
PARTIAL_BODY_KEYS = ("fieldstrailtext", "leadparagraph", "hitsentence")
BODY_KEYS = (
    *("text", "content", "body", "fulltext", "articletext", "bodytext", "maintext", "articlebody"),
    *("sentence", "tweet", "review", "reviewtext", "comment", "message", "article", "story"),
    *("contenttext", "contenthtml", "tweettext", "selftext", "speech", "transcript", "post"),
    *("texts", "fieldsbodytext", "fieldsbody", "recordtext", *PARTIAL_BODY_KEYS),
)
TEXT_KEYS = frozenset({*TITLE_KEYS, *SUMMARY_KEYS, *BODY_KEYS})
DATE_KEYS = ("date", "publishedat", "publishdate", "published", "pubdate", "publicationdate",
             "datepublished", "createdat", "timestamp", "datetime",
             "webpublicationdate", "recordcreatedat", "createdutc", "seendate")  # fmt: skip
OUTLET_KEYS = ("source", "outlet", "publisher", "publication", "sourcename", "newspaper",
               "fieldspublication", "subreddit", "medianame")  # fmt: skip
LINK_KEYS = ("url", "link", "articlesourcelink", "weburl")
# Common columns that never contain the text to score.
METADATA_KEYS = frozenset({
    *DATE_KEYS, *OUTLET_KEYS, *LINK_KEYS, "id", "label", "labels", "author", "authors", "byline",
    "file", "sheet", "section", "keywords", "tags", "query", "queries", "copyright", "edition",
    "dateline", "themes", "topics", "categories", "subject", "subjects", "keyphrases", "multimedia",
    "publicationtitle", "publicationinfo", "companies", "industries", "regions",
})  # fmt: skip
# API responses with one of these titles have article text only under `TEXT_KEYS`.
API_TITLE_KEYS = ("webtitle", "headlinemain")
_NESTED_PARENTS = frozenset({"fields", "headline", "record"})
MAX_COLUMNS = 16_384
# Prepended to an output column's name until no input column has that name.
COLLISION_PREFIX = "affect_"


@lru_cache(4096)
def normalize_name(name: str) -> str:
    """Return `name` case-folded without spaces or punctuation, or unchanged if nothing remains."""
    return re.sub(r"[\W_]+", "", name).casefold() or name


def format_default_name(number: int | str) -> str:
    """Return the name of the unnamed column at the 1-based position `number`."""
    return f"column_{number}"


def build_text_keys(text_columns: Sequence[str]) -> frozenset[str]:
    """Return the keys of `text_columns`, or `TEXT_KEYS` if it is empty."""
    return frozenset(map(normalize_name, text_columns)) or TEXT_KEYS


def list_columns(record: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the names in `record`, with paths such as fields.body for objects that APIs nest."""
    if _NESTED_PARENTS.isdisjoint(record):
        return tuple(record)
    names: list[str] = []
    for name, value in record.items():
        is_expanded = name in _NESTED_PARENTS and isinstance(value, dict)
        names += [f"{name}.{child}" for child in value] if is_expanded else [name]
    return tuple(names)


def get_value(record: Mapping[str, Any], column: str, default: Any = None) -> Any:
    """Return the value in `record` at `column`, a name or a dotted path, or else `default`."""
    value: Any = record
    for name in [column] if column in record else column.split("."):
        if not isinstance(value, dict) or name not in value:
            return default
        value = value[name]
    return value


def match_columns(columns: Iterable[str], keys: Sequence[str]) -> list[str]:
    """Return the `columns` whose normalized name is in `keys`, in the order of `keys`."""
    matches = [column for column in columns if normalize_name(column) in keys]
    return sorted(matches, key=lambda column: keys.index(normalize_name(column)))


def find_outlet_column(columns: Sequence[str]) -> str | None:
    """Return the outlet column in `columns`, or else the link column, whose hosts name outlets."""
    # Only in GDELT tables, which have "seendate", is "domain" the outlet. It can also be a topic.
    domain_keys = ("domain",) if match_columns(columns, ["seendate"]) else ()
    return next(iter(match_columns(columns, (*OUTLET_KEYS, *domain_keys, *LINK_KEYS))), None)


def find_column(columns: Iterable[str], name: str) -> str | None:
    """Return the one of `columns` that equals `name`, or else has the same key, or else None.

    A number also matches the unnamed column at that position.
    """
    columns = list(columns)
    keys = [normalize_name(name), normalize_name(format_default_name(name))]
    return name if name in columns else next(iter(match_columns(columns, keys)), None)


def find_prefixed_columns(columns: Iterable[str]) -> dict[str, str]:
    """Return each of `columns` that starts with `COLLISION_PREFIX`, by its unprefixed name.

    If a file was scored more than once, the column with the most prefixes is the latest and wins.
    """
    prefixed = sorted((name for name in columns if name.startswith(COLLISION_PREFIX)), key=len)
    return {re.sub(f"^(?:{COLLISION_PREFIX})+", "", name): name for name in prefixed}


def select_text_columns(columns: Iterable[str], text_columns: Sequence[str]) -> list[str]:
    """Return the `columns` that `text_columns` name; if it is empty, the title, summary and body.

    A name such as fields.body is also accepted as a path into a nested column.
    """
    columns = list(columns)
    if not text_columns:
        parts = (TITLE_KEYS, SUMMARY_KEYS, BODY_KEYS)
        return [*match_columns(columns, keys)[:1] for keys in parts]
    paths = {name: name for name in text_columns if name.partition(".")[0] in columns}
    matches = (find_column(columns, name) or paths.get(name) for name in text_columns)
    return [column for column in matches if column is not None]


def build_missing_column_error(
    location: str, description: str, columns: Iterable[str], option: str
) -> InputError:
    """Return an error that `location` has no `description`, which lists `columns` and `option`."""
    names = ", ".join(repr(column[:40]) for column in list(columns)[:20]) or "none"
    hint = f"Its columns: {names}. Name one with {option}."
    return InputError(f"{location} has no {description}. {hint}")


def build_column_limit_error(location: str) -> InputError:
    """Return an error that `location` has more than `MAX_COLUMNS` columns."""
    return InputError(f"{location} is over the limit of {MAX_COLUMNS:,} columns.")
