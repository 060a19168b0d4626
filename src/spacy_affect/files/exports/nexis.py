"""Read Nexis exports, in the current (Nexis Uni) layout and in the legacy (LexisNexis) one."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from spacy_affect.errors import InputError
from spacy_affect.files.exports.document import COPYRIGHT, TextDocument, build_record, format_date
from spacy_affect.files.records import Record, RecordIterator
from spacy_affect.files.source import Source

# The legacy layout starts each article with its number, and the current one ends it with a marker.
_ARTICLE_NUMBER = re.compile(r"(?m)^[ \t]*(?:FOCUS - )?(\d+) of (\d+) DOCUMENTS?\s*?$")
_END_MARKER = "End of Document"
_LEGACY_COVER = re.compile(r"Download Request:[^:]*: *([\d, -]+)")
_CURRENT_COVER = re.compile(r"(?m)^Job Number:.*+\s++Documents? \((\d+)\)")
_CURRENT_HEADER_FIELD = re.compile(r"(?:Length|Byline|Section|Highlight|Dateline):\s")
_BODY_HEADINGS = ("Body", "Text")
_BODY_START = re.compile(
    rf"(?m)^{_CURRENT_HEADER_FIELD.pattern}.*+\s++(?:{'|'.join(_BODY_HEADINGS)})\s*?$"
)
_ARTICLE_END = re.compile(rf"(?m)^Load-Date:.*+\s++{_END_MARKER}$")
# The length field in German, French, Dutch, Spanish and Italian.
_NON_ENGLISH_FIELD = re.compile(
    r"(?im)^(?:Länge|Longueur|Lengte|Longitud|Extensión|Lunghezza)\s?:\s*\d+ \w+$"
)
# A download that stops before the last search result stops at a multiple of this.
_DOWNLOAD_STEP = 50

_FIELD_PATTERN = re.compile(r"([A-Z][A-Za-z -]{1,24}):\s*(.*)", re.DOTALL)
# A body has paragraphs such as "LONDON: …" too, so only these labels start or end one.
_HEADER_FIELD = re.compile("(?:BYLINE|SECTION|LENGTH|DATELINE|HIGHLIGHT|HEADLINE|SOURCE|SERIES):")
_FOOTER_FIELD = re.compile(
    "(?:LOAD-DATE|Load-Date|LANGUAGE|PUBLICATION-TYPE|JOURNAL-CODE|GRAPHIC|URL|CORRECTION-DATE):"
    "|(?:Classification|Graphic)$"
)
_FULL_DATE = re.compile(r"(?:[A-Z]\w+,? )?([A-Z]\w+\.? \d\d?,? \d{4}|\d\d?\.? [A-Z]\w+ \d{4})")
_MONTH_AND_YEAR = re.compile(r"[A-Z][\w/-]+,? (?:19|20)\d\d\b")


def is_export(document: TextDocument) -> bool:
    """Return True if `document` is a Nexis export, even one with non-English labels."""
    patterns = _ARTICLE_NUMBER, _CURRENT_COVER, _BODY_START, _ARTICLE_END, _NON_ENGLISH_FIELD
    return any(pattern.search(document.text) for pattern in patterns)


def _find_indices(predicate: Callable[[str], object], paragraphs: list[str]) -> list[int]:
    return [index for index, paragraph in enumerate(paragraphs) if predicate(paragraph)]


def _split_paragraphs(document: TextDocument) -> list[str]:
    """Return the non-blank paragraphs. Only the legacy layout wraps them over several lines."""
    if not (document.is_wrapped and _ARTICLE_NUMBER.search(document.text)):
        return list(filter(None, document.lines))
    blocks = _ARTICLE_NUMBER.sub("\n\\g<0>\n", document.text).split("\n\n")
    return [" ".join(block.split()) for block in blocks if block.strip()]


def _parse_fields(paragraphs: list[str], name: str) -> Record:
    """Parse "Label: value" paragraphs. An unlabelled one joins the previous field, or `name`."""
    fields: Record = {}
    for paragraph in paragraphs:
        if COPYRIGHT.match(paragraph):
            name = "copyright"
        elif paragraph in ("Classification", "Graphic"):
            name, paragraph = paragraph.lower(), ""
        elif match := _FIELD_PATTERN.fullmatch(paragraph):
            name, paragraph = re.sub("[ -]", "_", match[1].lower()), match[2]
        if paragraph:
            fields[name] = f"{fields[name]}\n\n{paragraph}" if name in fields else paragraph
    return fields


def _is_month(line: str) -> bool:
    return bool(_MONTH_AND_YEAR.match(line)) and not COPYRIGHT.match(line)


def _find_date_indices(header: list[str], location: str) -> list[int]:
    """Return the indices of the full dates in `header`, or else of lines such as "May 2026".

    Raises InputError, naming `location`, if there are neither.
    """
    # The date follows the source, so it is never first.
    candidates = {index: line for index, line in enumerate(header) if index and len(line) < 150}
    for is_date in _FULL_DATE.match, _is_month:
        if indices := [index for index, line in candidates.items() if is_date(line)]:
            return indices
    raise InputError(f"{location} has no source and date. Download the export again.")


def _build_article(
    title: list[str], outlet: str, date_line: str, header_fields: Record, body: list[str]
) -> Record:
    """Return an article's record. `title` and `body` are paragraphs; `body` includes the footer."""
    body_end = min(_find_indices(_FOOTER_FIELD.match, body), default=len(body))
    if body and body_end == len(body) and COPYRIGHT.match(body[-1]):
        body_end -= 1
    date_match = _FULL_DATE.match(date_line)
    fields = header_fields | _parse_fields(body[body_end:], "notes")
    article = {
        "title": "\n\n".join(title) or fields.pop("headline", None),
        "source": outlet,
        "date": format_date(date_match[1]) if date_match else date_line,
        "text": "\n\n".join(body[:body_end]).removeprefix("BODY:").lstrip(),
        "date_line": date_line,
    }
    return build_record(article, fields | ({} if article["text"] else {"snippet": True}), "nexis")


def _parse_legacy(paragraphs: list[str], location: str) -> Record:
    """Parse one article: source, date, title, header fields, body and footer fields."""
    title_end = min(_find_indices(_HEADER_FIELD.match, paragraphs), default=0)
    date_index = _find_date_indices(paragraphs[: title_end or 4], location)[0]
    body_start = title_end = title_end or date_index + 2
    while body_start < len(paragraphs) and _HEADER_FIELD.match(paragraphs[body_start]):
        body_start += 1
    *notes, outlet, date_line = paragraphs[: date_index + 1]
    fields = _parse_fields(notes + paragraphs[title_end:body_start], "notes")
    title = paragraphs[date_index + 1 : title_end]
    return _build_article(title, outlet, date_line, fields, paragraphs[body_start:])


def _find_body(paragraphs: list[str]) -> tuple[int, int]:
    """Return the indices at which the header ends and the body starts. The body may be empty."""
    for index, paragraph in enumerate(paragraphs):
        if index > 1 and paragraph in _BODY_HEADINGS:
            return index, index + 1
    # Without a heading, the body follows the first run of header fields.
    footer_start = min(_find_indices(_FOOTER_FIELD.match, paragraphs), default=len(paragraphs))
    indices = _find_indices(_CURRENT_HEADER_FIELD.match, paragraphs[:footer_start])
    header_end = next((index + 1 for index in indices if index + 1 not in indices), footer_start)
    return header_end, header_end


def _parse_current(paragraphs: list[str], location: str) -> Record:
    """Parse one article: title, source, date, header fields, body and footer fields."""
    header_end, body_start = _find_body(paragraphs)
    date_index = _find_date_indices(paragraphs[:header_end], location)[-1]
    *title, outlet, date_line = paragraphs[: date_index + 1]
    # The cover page precedes the first article's title.
    if _CURRENT_COVER.search("\n".join(paragraphs[:date_index])):
        title = title[-1:]
    fields = _parse_fields(paragraphs[date_index + 1 : header_end], "edition")
    return _build_article(title, outlet, date_line, fields, paragraphs[body_start:])


def _count_expected_legacy(text: str) -> int:
    """Return the article count on the cover page, or else the one that the numbering implies."""
    if requests := _LEGACY_COVER.findall(text):
        ranges = re.findall(r"(\d+)(?: ?- ?(\d+))?", ",".join(requests))
        return sum(int(last or first) - int(first) + 1 for first, last in ranges)
    numbers, totals = zip(*(map(int, pair) for pair in _ARTICLE_NUMBER.findall(text)), strict=True)
    last = Counter(totals).most_common(1)[0][0] if numbers[-1] % _DOWNLOAD_STEP else numbers[-1]
    return last - (numbers[0] - 1) // _DOWNLOAD_STEP * _DOWNLOAD_STEP


def _count_expected_current(text: str) -> int:
    """Return the article count on the cover pages, or else the one that the bodies imply."""
    # An article has at most one body, so each further one belongs to a truncated article.
    *counts, trailing = (len(_BODY_START.findall(part)) for part in text.split(f"\n{_END_MARKER}"))
    cover_count = sum(map(int, _CURRENT_COVER.findall(text)))
    return cover_count or trailing + sum(max(1, count) for count in counts)


def read_articles(source: Source, document: TextDocument) -> RecordIterator:
    """Yield each article's location and record.

    Raises InputError if `document` has non-English labels, or an article is missing or truncated.
    """
    if match := _NON_ENGLISH_FIELD.search(document.text):
        raise InputError(
            f"{source.name} is a Nexis export whose labels are not English ({match[0]!r}). Set "
            "Nexis to English and download it again, or export it as a spreadsheet."
        )
    paragraphs = _split_paragraphs(document)
    text = "\n".join(paragraphs)
    if legacy_starts := _find_indices(_ARTICLE_NUMBER.fullmatch, paragraphs):
        parse_article, expected_count = _parse_legacy, _count_expected_legacy(text)
        boundaries = [*legacy_starts, len(paragraphs)]
    else:
        parse_article, expected_count = _parse_current, _count_expected_current(text)
        boundaries = [-1, *_find_indices(lambda paragraph: paragraph == _END_MARKER, paragraphs)]
    articles = [paragraphs[start + 1 : end] for start, end in pairwise(boundaries)]
    if not articles and source.path.stem.lower().endswith("doclist"):
        source.notify(f"Left out {source.name}, which only lists the articles of a Nexis export.")
        return
    complete_count = len(articles)
    # The legacy layout has no end marker. If only the last article lacks a footer, it is truncated.
    if len(legacy_starts) > 1:
        has_footer = [any(map(_FOOTER_FIELD.match, article)) for article in articles]
        complete_count -= all(has_footer[:-1]) and not has_footer[-1]
    if complete_count != expected_count:
        raise InputError(
            f"{source.name} is a Nexis export of {expected_count:,} articles, but holds "
            f"{complete_count:,} complete ones. Download it again, with its cover page."
        )
    for number, article in enumerate(articles, start=1):
        location = f"{source.name}, article {number}"
        yield location, parse_article(article, location)
