"""Parse RSS and Atom feeds into articles."""

import io
import re
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urljoin

lazy import feedparser
lazy from feedparser.encodings import convert_to_utf8

from spacy_affect.errors import InputError
from spacy_affect.files.articles import Article
from spacy_affect.files.records import RecordIterator
from spacy_affect.files.source import Source
lazy from spacy_affect.files.dates import AmbiguousDateError, parse_dates

MAX_FEED_BYTES = 50_000_000
GOOGLE_NEWS_HOST = "news.google.com"

# feedparser treats an item's second description, such as an image caption, as its content. These
# elements are renamed to <sparesummary>, which is used only if the item has no summary.
_EXTRA_SUMMARY = re.compile(rb"<(/?)(?:[\w.-]+:description|itunes:summary)(?:\s[^<>]*?)?(/?)>")
_TEASER_END = re.compile(
    r"(?:…|\.\.\.|&#8230;|&hellip;|\b(?:read more|continue reading))(?:[\s\]»→]|</\w+>)*$", re.I
)
_ROOT_END = re.compile(rb"(?is).*</(?:[\w.-]+:)?(?:rss|feed|rdf)\s*>")
_ITEM_START = re.compile(rb"(?i)<(?:item|entry)[\s>]")
# Google News describes an item by a link with its headline, or by a list of related headlines.
_HEADLINE_LINKS = re.compile(r"(?s)(?:<ol><li>)?<a\s[^<>]*>[^<>]*</a>(?:&nbsp;|\s)*<font\b")


def _format_dates(entries: Sequence[Any], name: str) -> list[str | None]:
    """Return each entry's time in UTC, or without a Z if its zone is ambiguous (IST).

    If the order of day and month is ambiguous, the dates are returned as written.
    """
    # dict.get bypasses feedparser's deprecated fallback from "updated" to "published".
    texts = [dict.get(entry, "published") or dict.get(entry, "updated") or "" for entry in entries]
    try:
        timestamps = parse_dates(texts, name, allow_local_times=True)
    except AmbiguousDateError:
        return [text or None for text in texts]
    return [
        timestamp.isoformat("T", "seconds").replace("+00:00", "Z") if timestamp else None
        for timestamp in timestamps
    ]


def _resolve_link(entry: Any, base_url: str) -> str | None:
    """Return the link of `entry`, resolved against `base_url` if possible, or None."""
    link = entry.get("link", "").strip()
    # feedparser reports any guid as the link of an item that has none.
    if not link or (entry.get("guidislink") and not entry.get("links") and "/" not in link):
        return None
    try:
        return str(urljoin(base_url, link))
    except ValueError:
        return str(link)


def _build_article(entry: Any, date: str | None, feed_title: str | None, base_url: str) -> Article:
    content = max((part.get("value", "") for part in entry.get("content", ())), key=len, default="")
    summary = entry.get("summary") or entry.get("sparesummary")
    # An aggregator names each item's outlet, and may append it to the headline.
    outlet, title = entry.get("source", {}).get("title"), entry.get("title")
    if outlet and title:
        title = title.removesuffix(f" - {outlet}")
    is_redundant = summary in (content, title) or (outlet and _HEADLINE_LINKS.match(summary or ""))
    return {
        "source": outlet or feed_title,
        "author": entry.get("author"),
        "title": title,
        "description": None if is_redundant else summary,
        "url": _resolve_link(entry, base_url),
        "guid": entry.get("id") or None,
        "publishedAt": date,
        "content": content or None,
        "snippet": not content or bool(_TEASER_END.search(content[-100:])),
    }


def parse_feed(
    data: bytes,
    name: str,
    notify: Callable[[str], None],
    content_type: str | None = None,
    url: str | None = None,
) -> list[Article]:
    """Return an article for each item of a feed.

    Args:
        data: The feed's XML.
        name: The feed's name in messages.
        notify: Called with a warning if the feed is from Google News.
        content_type: The HTTP header, which may name the encoding.
        url: The base for relative links. The default is the feed's own link element.

    Raises:
        InputError: `data` exceeds `MAX_FEED_BYTES`, is truncated, or is not a feed.
    """
    if len(data) > MAX_FEED_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_FEED_BYTES // 10**6} MB for a feed.")
    data = convert_to_utf8({"content-type": content_type} if content_type else {}, data, {})
    # Caches and hosts append scripts and comments after the root element.
    root = _ROOT_END.match(data)
    is_complete = root is not None and not _ITEM_START.search(data, root.end())
    data = root[0] if root and is_complete else data
    # Given bytes or a string, feedparser would open them as a path or a URL.
    feed = feedparser.parse(io.BytesIO(_EXTRA_SUMMARY.sub(rb"<\1sparesummary\2>", data)))
    if not feed.get("version"):
        raise InputError(f"{name} is not an RSS or Atom feed. Check that it is not a web page.")
    if feed.bozo and not is_complete:
        raise InputError(f"{name} stops before the end of the feed. Download it again.")
    title, site_url = feed.feed.get("title"), feed.feed.get("link", "")
    if (title or "").endswith("Google News") or GOOGLE_NEWS_HOST in site_url:
        notify(
            f"{name} is from Google News, which gives only headlines. Its links lead to Google and "
            "give no full text; for that, use the outlets' own feeds."
        )
    dated_entries = zip(feed.entries, _format_dates(feed.entries, name), strict=True)
    return [_build_article(entry, date, title, url or site_url) for entry, date in dated_entries]


def read_feed(source: Source) -> RecordIterator:
    """Return the location and article of each item in the feed file `source`."""
    with source.open_binary() as stream:
        articles = parse_feed(stream.read(MAX_FEED_BYTES + 1), source.name, source.notify)
    return ((f"{source.name}, item {number}", item) for number, item in enumerate(articles, 1))
