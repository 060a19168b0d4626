"""The record format of fetched articles, and detection of truncated or duplicated text."""

import html
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from spacy_affect.files import columns
from spacy_affect.files.records import Record

Article = dict[str, Any]

FORMAT_KEY = "article_format"
# In version 1, `query` is never a list.
FORMAT_VERSION = 2
TEXT_FIELDS = ("title", "description", "content")
# Marks an article that has extra columns from a table of links. Those are never its text.
INPUT_COLUMNS_KEY = "has_input_columns"
TRUNCATION_PATTERN = re.compile(r"\[\+\d+ chars\]\s*$")

_TRUE_VALUES = (True, "True", "true", "TRUE")
_ELLIPSIS = re.compile(r"(?:…|\[(?:…|\.\.\.|&#8230;|&hellip;)\])(?: https?://t\.co/\w+)?\s*$")
# In a shorter text, a final ellipsis is punctuation and does not indicate truncation.
_MIN_TRUNCATED_LENGTH = 60
_COMPARED_CHARACTERS = 600
_PREFIX_LETTERS = 40
_MIN_LETTERS = 20
_NON_LETTER_PATTERN = re.compile(r"<[^<>]*+>|[^a-z0-9<]++|<")


def get_index_path(store_path: Path) -> Path:
    """Return the path of the hidden index that `affect fetch` keeps next to `store_path`."""
    return store_path.with_name(f".{store_path.name}.index")


def is_incomplete_line(line: str, store_path: Path) -> bool:
    """Return True if the invalid JSON `line` is a partial write by a running or killed fetch."""
    is_unterminated = line.startswith("{") and not line.endswith("\n")
    return is_unterminated and get_index_path(store_path.resolve()).exists()


def from_newsapi(item: Mapping[str, Any]) -> Article:
    """Return the NewsAPI article `item` with its `source` flattened. Any field may be null."""
    article = dict(item)
    if isinstance(source := article.get("source"), dict):
        article |= {"source": source.get("name"), "source_id": source.get("id")}
    return article


def is_removed(article: Article) -> bool:
    """Return True if `article` is NewsAPI's placeholder for a removed article."""
    return article.get("title") == "[Removed]" or article.get("url") == "https://removed.com"


def has_truncation_marker(text: str) -> bool:
    """Return True if `text` ends with a NewsAPI marker such as "[+120 chars]"."""
    return bool(TRUNCATION_PATTERN.search(text[-40:]))


def is_snippet(record: Record, text_columns: Sequence[str]) -> bool:
    """Return True if `record` is flagged as a snippet, or its last text is an excerpt.

    The last text is that of the last nonempty one of `text_columns`.
    """
    if record.get("snippet") in _TRUE_VALUES or record.get("truncated") in _TRUE_VALUES:
        return True
    text = last_column = ""
    for column in text_columns:
        if type(value := columns.get_value(record, column)) is str and value:
            text, last_column = value, column
    if columns.normalize_name(last_column) in columns.PARTIAL_BODY_KEYS:
        return True
    tail = text[-50:]
    if "…" not in tail and "]" not in tail and "..." not in tail:
        return False
    if text.startswith("RT @") and tail.rstrip().endswith(("…", "...")):
        return True
    has_ellipsis = len(text) >= _MIN_TRUNCATED_LENGTH and bool(_ELLIPSIS.search(tail))
    return has_ellipsis or has_truncation_marker(tail)


def _extract_letters(text: str) -> str:
    """Return the lower-case ASCII letters and digits at the start of `text`, without markup.

    NewsAPI drops apostrophes, accents and dashes from a body, but not from its summary.
    """
    prefix = TRUNCATION_PATTERN.sub("", text[:_COMPARED_CHARACTERS])
    return _NON_LETTER_PATTERN.sub("", html.unescape(prefix).lower())


def deduplicate_text_parts(parts: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return the (column, text) `parts` without the shorter of a summary and body that overlap."""
    *title_parts, (column, summary), (_, body) = parts
    if columns.normalize_name(column) not in columns.SUMMARY_KEYS:
        return parts
    summary_letters, body_letters = _extract_letters(summary), _extract_letters(body)
    shorter, longer = sorted([summary_letters, body_letters], key=len)
    has_overlap = shorter[:_PREFIX_LETTERS] in longer or longer[:_PREFIX_LETTERS] in shorter
    if not has_overlap or len(shorter) < _MIN_LETTERS:
        return parts
    if len(body) <= _COMPARED_CHARACTERS:
        summary, body = summary_letters, body_letters
    return [*title_parts, parts[-2] if len(summary) > len(body) else parts[-1]]
