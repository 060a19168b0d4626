"""Extract the article from a web page, without its menus, adverts and comments."""

import warnings
from functools import cache

lazy from trafilatura import bare_extraction
lazy from trafilatura.settings import Document
lazy from w3lib.encoding import html_to_unicode

from spacy_affect.errors import require_extra
from spacy_affect.files.articles import Article

MAX_PAGE_BYTES = 10_000_000


@cache
def require_extractor() -> None:
    """Import the packages of the `fulltext` extra. Raise MissingExtraError if one is missing."""
    # trafilatura's downloader, which is unused, warns that it has no SOCKS support.
    with require_extra("fulltext"), warnings.catch_warnings(action="ignore"):
        import trafilatura  # noqa: F401
        import w3lib  # noqa: F401


def decode_page(html: bytes, content_type: str | None = None) -> str:
    """Return `html` decoded. `content_type` is the HTTP header, which may name the encoding."""
    require_extractor()
    return html_to_unicode(content_type, html)[1]


def extract_article(html: bytes | str, url: str | None = None) -> Article:
    """Return the title, content, source, date and url of the page `html`. Each may be None.

    `url` is the page's URL, if known. It takes precedence over the one in the page's metadata.
    """
    require_extractor()
    page = bare_extraction(
        decode_page(html) if isinstance(html, bytes) else html,
        url,
        include_comments=False,
        with_metadata=True,
        # A script can hold text that the page does not show, such as paywalled content.
        prune_xpath="//script",
        # The extensive search derives a date from any year, even a copyright notice's.
        date_extraction_params={"extensive_search": False, "original_date": True},
    )
    if not isinstance(page, Document):
        page = Document()
    paragraphs = [line.strip() for line in (page.text or "").splitlines() if line.strip()]
    # The title has a column of its own, and would otherwise be scored twice.
    if paragraphs and paragraphs[0] == page.title:
        del paragraphs[0]
    return {
        "title": page.title,
        # A blank line ends a sentence, so a subheading is not joined to the next sentence.
        "content": "\n\n".join(paragraphs) or None,
        "source": page.sitename,
        "date": page.date,
        "url": url or page.url,
    }
