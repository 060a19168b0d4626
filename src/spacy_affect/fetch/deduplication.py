"""Detect records that describe the same article, and merge them."""

import hashlib
import re
from collections.abc import Sequence
from typing import NamedTuple

from spacy_affect.files.articles import TEXT_FIELDS, Article, has_truncation_marker


class ArticleKeys(NamedTuple):
    """The hashes that identify an article, most reliable first, or None where fields are missing.

    Attributes:
        record_hash: Of the source, date, text fields, link and guid.
        guid_link_hash: Of the guid, and unless that is a URI, of the link or else the source.
        guid_title_hash: Of the guid, site and title.
        content_hash: Of the source, date and text fields.
        link_hash: Of the link.
    """

    record_hash: bytes
    guid_link_hash: bytes | None
    guid_title_hash: bytes | None
    content_hash: bytes | None
    link_hash: bytes | None


def _hash_values(*values: object) -> bytes:
    return hashlib.blake2b(ascii(values).encode(), digest_size=12).digest()


def compute_article_keys(article: Article) -> ArticleKeys:
    """Return the keys of `article`. Indexes store them, so the hashed values must not change."""
    link, guid, date, source = map(article.get, ("url", "guid", "publishedAt", "source"))
    title, description, content = map(article.get, TEXT_FIELDS)
    content_hash = _hash_values(source, date, title, description, content)
    site = origin[0] if (origin := re.match(r"\w+://[^/]*", str(link))) else source
    return ArticleKeys(
        _hash_values("whole", content_hash, link, guid),
        # A guid that is a URI is globally unique. One such as "17" recurs in other feeds.
        _hash_values("guid", guid, None if ":" in str(guid) else link or site) if guid else None,
        _hash_values("title", guid, site, title) if guid and title else None,
        content_hash if date and (description or content) else None,
        _hash_values("link", link) if link else None,
    )


def drop_shared_keys(item_keys: Sequence[ArticleKeys]) -> list[ArticleKeys]:
    """Return the `item_keys` of one feed, with None for each key that different items share."""
    records_by_key: dict[bytes | None, set[bytes]] = {}
    for keys in item_keys:
        for key in keys:
            records_by_key.setdefault(key, set()).add(keys.record_hash)
    return [
        ArticleKeys(record_hash, *(key if len(records_by_key[key]) == 1 else None for key in keys))
        for record_hash, *keys in item_keys
    ]


def is_link_collision(stored: Article, new: Article) -> bool:
    """Return True if `stored` and `new`, which share a link, are different articles.

    Both must have a guid, and differ in it and in title or date. This occurs in feeds whose items
    all link to the front page.
    """
    guids = {stored.get("guid"), new.get("guid")}
    is_same_item = all(stored.get(name) == new.get(name) for name in ("title", "publishedAt"))
    return len(guids) == 2 and all(guids) and not is_same_item


def is_snippet(article: Article) -> bool:
    """Return the `snippet` field of `article`. If unset, test for empty or truncated `content`."""
    if (snippet_flag := article.get("snippet")) is not None:
        return bool(snippet_flag)
    return not article.get("content") or has_truncation_marker(str(article["content"]))


def _get_queries(article: Article) -> set[str]:
    query = article.get("query") or []
    return set(map(str, query if isinstance(query, list) else [query]))


def compute_field_updates(stored: Article, new: Article) -> Article:
    """Return the fields to change in `stored`, from a `new` record of the same article."""
    updates: Article = {}
    # A record that has only a link takes its missing fields from a feed or NewsAPI.
    if not any(map(stored.get, TEXT_FIELDS)):
        updates = {name: value for name, value in new.items() if value and not stored.get(name)}
    if is_snippet(stored) and not is_snippet(new):
        updates |= {"content": new["content"], "snippet": False}
        updates |= {"full_text_error": None} if stored.get("full_text_error") else {}
    if (queries := _get_queries(stored) | _get_queries(new)) != _get_queries(stored):
        updates["query"] = sorted(queries) if len(queries) > 1 else queries.pop()
    return updates
