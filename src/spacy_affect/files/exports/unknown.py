"""Reject a document that holds many records in a layout that has no reader."""

import re
from collections import Counter

from spacy_affect.errors import InputError
from spacy_affect.files.exports.document import TextDocument
from spacy_affect.files.records import RecordIterator
from spacy_affect.files.source import Source

# Lines that occur once in each record, and that a single article would not repeat.
_RECORD_MARKERS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        r"^\W{0,10}(?:do[ck]ument[oe]?|record|result|article|story) \d+ (?:of|von|van|de|sur|di) "
        r"\d+\W{0,10}$",
        r"^\d+ (?:of|von|van|de|sur|di) \d+ do[ck]ument\w*$|^record:? \d+$",
        r"^\W{0,10}(?:end of|ende des|fin d[ue]l?|einde van(?: het)?|fine del) "
        r"(?:do[ck]ument|record|article)\w?\W{0,10}$",
        r"^(?:TY +- \w+|PMID- \d+|PT [JBSP]|@(?:article|misc|book)\{.*|From \S+@.* \d{4})$",
    )
]
_DATE_LABELS = "date|datum|fecha|data|published|publication date|pub date|load-date|date published"
_BODY_LABELS = (
    "text|body|full text|content|abstract|volltext|texte|length|word count|länge|longueur"
)
_OTHER_LABELS = (
    "title|headline|source|publication|publication title|outlet|newspaper|author|byline|section|url"
    "|subject|language|copyright|database|accession number|titel|titre|quelle|autor|auteur|rubrik"
)
_LABEL_PATTERN = re.compile(rf"(?im)^(?:({_DATE_LABELS}|{_BODY_LABELS})|(?:{_OTHER_LABELS})) ?:")
_SEPARATOR_LINE = re.compile(r"(?m)^([-=_*#~])\1{4,}$")
_DATE_LINE = re.compile(
    r"(?m)^[^\n]{0,50}(?:\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4}|[A-Z][a-z]{2,8}\.? \d\d?, \d{4}"
    r"|\d\d? [A-Z][a-z]{2,8} \d{4})[^\n.]{0,30}$"
)
_MAX_HEADER_LENGTH = 400
_MIN_RECORDS = 3
_MIN_TABLE_ROWS, _MAX_SAMPLE_LINES = 5, 1000
# The keys are values for --delimiter. In prose, a space follows a comma or a semicolon.
_DELIMITERS = {
    "tab": re.compile("\t"),
    "semicolon": re.compile(r";(?=\S)"),
    "comma": re.compile(r",(?=[^\s”’])(?!\d{3}\b|\"\s)"),
    "'|'": re.compile(r"\|"),
}


def _find_repeated_labels(text: str) -> str | None:
    """Return a description of the field labels that repeat in `text`, or None if too few do.

    One must be a date or body label, since a single article can list titles and sources.
    """
    counts = Counter((match[0], bool(match[1])) for match in _LABEL_PATTERN.finditer(text))
    for min_count, min_labels in ((_MIN_RECORDS, 2), (2, 3)):
        repeated = [key for key, count in counts.items() if count >= min_count]
        if len(repeated) >= min_labels and any(is_required for _, is_required in repeated):
            return f"the labels {repeated[0][0]!r} and {repeated[1][0]!r} repeat"
    return None


def _find_evidence(document: TextDocument) -> str | None:
    """Return a description of the evidence that `document` holds many records, or None."""
    text = document.text
    for marker in _RECORD_MARKERS:
        if len(matches := marker.findall(text)) > 1:
            return f"it has {len(matches):,} lines like {matches[0][:40]!r}"
    blocks = [block for block in _SEPARATOR_LINE.split(text)[::2] if block.strip()]
    dated_count = sum(bool(_DATE_LINE.search(block[:_MAX_HEADER_LENGTH])) for block in blocks)
    if dated_count >= max(_MIN_RECORDS, 0.6 * len(blocks)):
        return f"separator lines divide it into {dated_count:,} dated parts"
    return _find_repeated_labels(text)


def _find_delimiter(document: TextDocument) -> str | None:
    """Return the name of a delimiter that occurs equally often in 90% of the lines, or None."""
    if len(lines := list(filter(None, document.lines))[:_MAX_SAMPLE_LINES]) < _MIN_TABLE_ROWS:
        return None
    for name, pattern in _DELIMITERS.items():
        line_counts = Counter(len(pattern.findall(line)) for line in lines)
        delimiter_count, line_count = line_counts.most_common(1)[0]
        if delimiter_count and line_count >= 0.9 * len(lines):
            return name
    return None


def is_export(document: TextDocument) -> bool:
    """Return True if `document` is a table, or has markers or labels that repeat per record."""
    return bool(_find_delimiter(document) or _find_evidence(document))


def read_articles(source: Source, document: TextDocument) -> RecordIterator:
    """Raise InputError with the evidence that `document` holds many records."""
    if delimiter := _find_delimiter(document):
        raise InputError(
            f"{source.name} holds many records, as a table with no known text column. Read it "
            f"with --delimiter {delimiter}, --text-column and perhaps --no-header. If the file is "
            "one text, pass --single-text."
        )
    raise InputError(
        f"{source.name} holds many records in an unknown layout: {_find_evidence(document)}. "
        "Export them as CSV or xlsx, or from Nexis, Factiva or ProQuest (as text) with English "
        "labels. If the file is one text, pass --single-text."
    )
