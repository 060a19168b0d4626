"""Add a file of links to an article store: one link per line, or a table with a link column."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import batched, chain, count
from typing import Any

from spacy_affect.errors import InputError
from spacy_affect.fetch.address_policy import is_loopback, parse_host, resolve_private_hosts
from spacy_affect.fetch.store import ArticleStore
from spacy_affect.files.articles import FORMAT_KEY, INPUT_COLUMNS_KEY, Article
from spacy_affect.files.columns import LINK_KEYS, OUTLET_KEYS, TITLE_KEYS, match_columns
from spacy_affect.files.documents import read_lines
from spacy_affect.files.readers import read_records
from spacy_affect.files.source import Source

_EMPTY_ARTICLE = dict.fromkeys(("source", "title", "url", "publishedAt", "content"))
# The columns that each article field is copied from. The columns themselves are stored too.
_COLUMNS_BY_FIELD = {"url": LINK_KEYS, "title": TITLE_KEYS, "source": OUTLET_KEYS}
# Fetching writes these fields, so input columns with the same names are stored with a prefix.
_RESERVED_FIELDS = ("content", "snippet", "full_text_error", FORMAT_KEY)
_TABLE_SUFFIXES = (".xlsx", ".xlsm", ".json", ".jsonl", ".ndjson", ".parquet", ".pq")
_BATCH_SIZE = 5000


def _find_free_name(article: Article, name: str, value: Any, is_reserved: bool = False) -> str:
    """Return the first of NAME, input_NAME, input_NAME_2... that is empty or equals `value`.

    NAME itself is skipped if `is_reserved`.
    """
    numbered_names = (f"input_{name}_{number}" for number in count(2))
    candidates = chain([] if is_reserved else [name], [f"input_{name}"], numbered_names)
    return next(field for field in candidates if article.get(field) in (None, "", value))


def _merge_row(stored: Article, row: Article) -> Article:
    """Return the fields that add each cell of `row` to `stored` and replace none of its values."""
    updates: Article = {}
    for name, value in row.items():
        if name not in _RESERVED_FIELDS and value not in (None, ""):
            updates[_find_free_name(stored | updates, name, value)] = value
    return {name: value for name, value in updates.items() if stored.get(name) != value}


def _iter_line_rows(source: Source) -> Iterator[tuple[str, Article]]:
    for location, record in read_records(source, read_lines):
        if not (line := record["text"].strip()).startswith("#"):
            yield location, {"url": line.strip('"')}


def _iter_table_rows(source: Source) -> Iterator[tuple[str, Article]]:
    options = replace(source.options, text_columns=LINK_KEYS)
    for location, record in read_records(replace(source, options=options)):
        # The JSON round trip converts dates to strings, and NaN to None.
        row = json.loads(json.dumps(record, default=str), parse_constant=lambda _: None)
        for field, column_names in _COLUMNS_BY_FIELD.items():
            if field not in row and (matches := match_columns(row, column_names)):
                row[field] = row[matches[0]]
        for name in _RESERVED_FIELDS:
            if name in row:
                value = row.pop(name)
                row[_find_free_name(row, name, value, is_reserved=True)] = value
        if any(row.values()):
            yield location, row


def _is_table(source: Source) -> bool:
    if source.suffix not in (".csv", ".tsv"):
        return source.suffix in _TABLE_SUFFIXES
    # A single column of links needs no header.
    first_line = source.read_sample().strip().partition("\n")[0].strip()
    return not re.fullmatch(r'(?i)"https?://[^"]+"|https?://[^\s,;]+', first_line)


def add_links(store: ArticleStore, source: Source, notify: Callable[[str], None]) -> None:
    """Add each link in `source` to `store` as a snippet, with the other columns of its row.

    Rows without an http or https link are reported to `notify`. Raises InputError if no row has
    such a link.
    """
    articles: list[Article] = []
    skipped = []
    for location, row in _iter_table_rows(source) if _is_table(source) else _iter_line_rows(source):
        link = str(row.get("url") or "").strip()
        if len(link.split()) == 1 and parse_host(link) is not None:
            marker = {} if row.keys() <= _EMPTY_ARTICLE.keys() else {INPUT_COLUMNS_KEY: True}
            articles.append(_EMPTY_ARTICLE | row | marker | {"url": link, "snippet": True})
        else:
            skipped.append(location)
    if not articles:
        hint = "Expected one link per line, or a table with a column named url."
        raise InputError(f"--links {source.name} contains no http or https link. {hint}")
    if skipped:
        notify(f"Left out {len(skipped):,} without an http or https link, first {skipped[0]}.")
    # The file is local, so its loopback links are trusted. Its other private hosts are not.
    hosts = {parse_host(article["url"]) for article in articles}
    store.add_trusted_hosts(resolve_private_hosts(filter(is_loopback, hosts)))
    for batch in batched(articles, _BATCH_SIZE, strict=False):
        store.add_articles(batch, merge=_merge_row)
