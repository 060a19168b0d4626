"""Read HTML files: a database export, or a saved web page with one article."""

import re
from html.parser import HTMLParser

lazy from bs4.dammit import UnicodeDammit

from spacy_affect.files.documents import check_file_size, read_bytes
from spacy_affect.files.exports.document import TextDocument
from spacy_affect.files.exports.layouts import find_layout
from spacy_affect.files.extraction import MAX_PAGE_BYTES, extract_article
from spacy_affect.files.records import RecordIterator
from spacy_affect.files.source import Source

_PARAGRAPH_TAGS = frozenset({"p", "pre", "blockquote", "hr", "h1", "h2", "h3", "h4", "h5", "h6"})
_LINE_TAGS = frozenset({"div", "li", "tr", "td", "th", "dt", "dd", "table", "section", "article"})
_INVISIBLE_TAGS = frozenset({"script", "style", "title", "template"})
_SAMPLE_BYTES = 1_000_000


class _TextRenderer(HTMLParser):
    """A parser that mimics `innerText`: one line per block, and blank lines around paragraphs."""

    def __init__(self) -> None:
        super().__init__()
        self.fragments: list[str] = []
        self._pending_breaks = 0
        self._enclosing_tag = self._headline_tag = ""

    def _add_breaks(self, tag: str) -> None:
        break_count = 2 if tag in _PARAGRAPH_TAGS else tag in _LINE_TAGS
        self._pending_breaks = max(self._pending_breaks, break_count)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._add_breaks(tag)
        self._pending_breaks += tag == "br"
        if tag in _INVISIBLE_TAGS or tag == "pre":
            self._enclosing_tag = tag
        # Factiva marks a headline with a class. The enclosing div then ends like a paragraph.
        if tag == "span" and (dict(attrs).get("class") or "").endswith("Headline"):
            self._headline_tag = "div"

    def handle_endtag(self, tag: str) -> None:
        self._add_breaks("p" if tag == self._headline_tag else tag)
        self._headline_tag = "" if tag == self._headline_tag else self._headline_tag
        self._enclosing_tag = "" if tag == self._enclosing_tag else self._enclosing_tag

    def handle_data(self, data: str) -> None:
        if self._enclosing_tag in _INVISIBLE_TAGS or (self._pending_breaks and data.isspace()):
            return
        text = data if self._enclosing_tag == "pre" else re.sub(r"\s+", " ", data)
        self.fragments += "\n" * self._pending_breaks, text
        self._pending_breaks = 0


def _render_text(data: bytes, encoding: str | None) -> TextDocument:
    """Return the visible text of the HTML `data`. If `encoding` is None, it is detected."""
    renderer = _TextRenderer()
    forced_encodings = [encoding] if encoding else []
    decoded = UnicodeDammit(data, forced_encodings, is_html=True, user_encodings=["utf-8"])
    renderer.feed(decoded.unicode_markup or "")
    renderer.close()
    lines = "".join(renderer.fragments).split("\n")
    return TextDocument([" ".join(line.split()) for line in lines], is_wrapped=True)


def read_html(source: Source) -> RecordIterator:
    """Yield a record for each article if `source` is an export, or else one for the web page.

    Only an export may exceed `MAX_PAGE_BYTES`. A larger web page raises InputError.
    """
    data, encoding = read_bytes(source), source.options.encoding
    # A large file is rendered in full only if its prefix has an export's layout.
    prefix = data[:_SAMPLE_BYTES]
    if len(data) <= MAX_PAGE_BYTES or find_layout(source, _render_text(prefix, encoding)):
        document = _render_text(data, encoding)
        if layout := find_layout(source, document):
            yield from layout.read_articles(source, document)
            return
    check_file_size(source, len(data), MAX_PAGE_BYTES)
    article = extract_article(data.decode(encoding) if encoding else data)
    if not article["content"]:
        source.notify(f"{source.name}: found no article in the page.")
    yield source.name, {"file": source.name, **article, "snippet": not article["content"]}
