"""Read Factiva exports: the display layout, and the indexed layout with its field codes."""

import re
from itertools import batched

from spacy_affect.errors import InputError
from spacy_affect.files.exports.document import COPYRIGHT, TextDocument, build_record, format_date
from spacy_affect.files.records import Record, RecordIterator
from spacy_affect.files.source import Source

# Every article ends in "Document" and its accession number, which holds a source code and a date.
_ACCESSION_NUMBER = re.compile(
    r"(?m)^(?:AN[\s|]+)?[^\W\d]{2,10}\s(?=\w{0,12}(?:19|20)\d{6})([A-Za-z0-9]{22,28})[ |]*$"
)
# The word count and the date, in any interface language.
_HEADER = re.compile(r"(?m)^(\d[\d,. ]{0,8}[^\W\d]{1,10})\n+(.{0,25}\b\d{4}\b.{0,15})$")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d\b")
_LANGUAGE_NAME = re.compile(
    "English|Englisch|Anglais|Inglés|Inglese|German|Deutsch|French|Français|Spanish|Español|Italian"
    "|Italiano|Portuguese|Português|Dutch|Russian|Japanese|Arabic|Chinese.*"
)
_MAX_DETAIL_LINES = 10
_COLUMNS_BY_CODE = {
    "HD": "title", "SN": "source", "PD": "date", "LP": "text", "TD": "text", "BY": "byline",
    "WC": "length", "ET": "time", "SE": "section", "CLM": "column", "CR": "credit", "PG": "page",
    "SC": "source_code", "ED": "edition", "VOL": "volume", "LA": "language", "CY": "copyright",
    "CT": "contact", "RF": "reference", "ART": "graphic", "CO": "companies", "IN": "industries",
    "NS": "subjects", "RE": "regions", "IPC": "provider_codes", "IPD": "provider_descriptors",
    "PUB": "publisher", "NGC": "source_group", "GC": "source_group_code", "CX": "correction",
    "AN": "accession_number",
}  # fmt: skip
# A code is a table cell: a line of its own, or followed by a tab or by RTF's cell mark.
_FIELD_CODE = re.compile(rf"(?m)^({'|'.join(_COLUMNS_BY_CODE)}) *(?:[|\t]|$)")


def _is_indexed(text: str) -> bool:
    return {"HD", "PD"} <= set(_FIELD_CODE.findall(text))


def is_export(document: TextDocument) -> bool:
    """Return True if `document` is a Factiva export, in either layout."""
    text = document.text
    return bool(_ACCESSION_NUMBER.search(text) and (_HEADER.search(text) or _is_indexed(text)))


def _parse_indexed(text: str) -> Record:
    """Parse one article of the indexed layout. Fields that share a column are concatenated."""
    _, *parts = _FIELD_CODE.split(text)
    values: dict[str, list[str]] = {}
    for code, content in batched(parts, 2, strict=True):
        lines = (line.strip("| \t") for line in content.split("\n"))
        values.setdefault(_COLUMNS_BY_CODE[code], []).extend(filter(None, lines))
    return {name: "\n\n".join(lines) for name, lines in values.items() if lines}


def _parse_heading(text: str) -> Record:
    """Parse the lines before the word count: section, headline, a blank line, and byline."""
    heading, blank_line, byline = text.lstrip().rpartition("\n\n")
    if not blank_line:
        heading, _, byline = byline.partition("\n")
    *preceding, title = heading.rstrip().split("\n")
    fields = {"title": title, "byline": byline.strip(), "section": "".join(preceding[-1:])}
    return {name: value for name, value in fields.items() if value}


def _parse_display(text: str, header: re.Match[str]) -> Record:
    """Parse one article of the display layout, where `header` matches its word count and date.

    They are followed by the time, source, source code, edition, page, language, copyright and body.
    """
    lines = text[header.end() :].strip().split("\n")
    fields: Record = {"length": header[1], "date": header[2]}
    if _TIME_OF_DAY.match(lines[0]):
        fields["time"] = lines.pop(0)
    details = lines[:_MAX_DETAIL_LINES]
    if language := next(filter(_LANGUAGE_NAME.fullmatch, details), None):
        fields["language"] = language
        body_start = details.index(language) + 1
        notice, next_line, *_ = [*lines[body_start:], "", ""]
        if notice and (not next_line or COPYRIGHT.match(notice)):
            fields["copyright"] = notice
            body_start += 1
    else:
        body_start = [*details, ""].index("")
    body = list(filter(None, lines[body_start:]))
    # The publisher's name, which the copyright notice also holds, can follow the body.
    if body and body[-1] in fields.get("copyright", ""):
        fields["publisher"] = body.pop()
    fields |= {"source": next(filter(None, details), None), "text": "\n\n".join(body)}
    return _parse_heading(text[: header.start()]) | fields


def read_articles(source: Source, document: TextDocument) -> RecordIterator:
    """Yield each article's location and record.

    Raises InputError if `document` is truncated, or an article has no word count and date.
    """
    # The split alternates between an article's content and its accession number.
    *parts, remainder = _ACCESSION_NUMBER.split(document.text)
    articles = list(batched(parts, 2, strict=True))
    if _HEADER.search(remainder) or "HD" in _FIELD_CODE.findall(remainder):
        raise InputError(
            f"{source.name} is a Factiva export that stops inside article {len(articles) + 1:,}. "
            "Download it again."
        )
    for number, (content, accession_number) in enumerate(articles, start=1):
        location = f"{source.name}, article {number}"
        if _is_indexed(content):
            fields = _parse_indexed(content)
        elif header := _HEADER.search(content):
            fields = _parse_display(content, header)
        else:
            raise InputError(
                f"{location} has no word count and date. Export it from Factiva again, as "
                "Full Article/Report."
            )
        article = {name: fields.pop(name, None) for name in ("title", "source", "date", "text")}
        article |= {"date": format_date(article["date"]), "snippet": not article["text"]}
        fields["accession_number"] = accession_number
        yield location, build_record(article, fields, "factiva")
