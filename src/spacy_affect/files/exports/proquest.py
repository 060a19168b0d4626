"""Read ProQuest text exports.

Lines of underscores separate the articles. Each has a title, then "Label: value" paragraphs.
"""

import re
from itertools import filterfalse

from spacy_affect.errors import InputError
from spacy_affect.files.exports.document import TextDocument, build_record, format_date
from spacy_affect.files.records import Record, RecordIterator
from spacy_affect.files.source import Source

_SEPARATOR_LINE = re.compile(r"(?m)^_{50,}$")
# Fields that only an article has, unlike the export's other sections.
_SIGNATURE = re.compile(r"(?m)^(?:ProQuest document ID|Publication (?:info|title)|Full [Tt]ext):")
_DOCUMENT_NUMBER = re.compile(r"\ADocument \d+ of \d+\s*")
_LABEL = re.compile(r"([A-Z][A-Za-z/ -]{1,40}):(?:\s|\Z)")
# A body has paragraphs such as "LONDON: …" too, so only one of these labels ends it.
_LABEL_AFTER_BODY = re.compile(
    "(?:Subject|Business indexing term|Location|People|Company / organization|Classification|Title"
    "|Identifier / keyword|Ethnicity|Product name|Publication (?:title|year|date|info|subject)"
    "|Author|Section|Pages?|First page|Volume|Issue|Publisher|Source type|Document (?:type|URL)"
    "|Language of publication|ProQuest document ID|Copyright|Last updated|Database|URL|Links):"
)
_CREDIT_LABEL = re.compile(r"(?i:Credit): ")
_PLACEHOLDERS = ("None available.", "Not available.")


def is_export(document: TextDocument) -> bool:
    """Return True if `document` is a ProQuest text export."""
    return bool(_SEPARATOR_LINE.search(document.text) and _SIGNATURE.search(document.text))


def _parse_fields(block: str) -> Record:
    """Return the labelled paragraphs of `block`. Its unlabelled first paragraph is `heading`."""
    # Blank lines separate the fields, unless a program has removed them.
    delimiter = r"\n\n+" if "\n\n" in block else r"\n"
    paragraphs = re.split(delimiter, _DOCUMENT_NUMBER.sub("", block))
    labels = [(match := _LABEL.match(paragraph)) and match[1] for paragraph in paragraphs]
    last_indices = {label: index for index, label in enumerate(labels)}
    values: dict[str, list[str]] = {}
    name = "heading"
    for index, (label, paragraph) in enumerate(zip(labels, paragraphs, strict=True)):
        if name == "full_text":
            is_field = bool(_LABEL_AFTER_BODY.match(paragraph)) and last_indices[label] == index
        else:
            is_field = index > 0 or bool(_SIGNATURE.match(paragraph))
        if label and is_field:
            name = re.sub(r"\W+", "_", label.lower())
            paragraph = paragraph[len(label) + 1 :].lstrip()
        elif paragraph.startswith(("http://", "https://")) and name != "full_text":
            values.setdefault("link", [paragraph])
            continue
        values.setdefault(name, []).extend(filter(None, paragraph.split("\n")))
    fields = {name: "\n\n".join(lines) for name, lines in values.items()}
    return {name: value for name, value in fields.items() if value and value not in _PLACEHOLDERS}


def _build_article(fields: Record) -> Record:
    """Return the record for `fields`. Without a full text, the abstract is used as a snippet."""
    heading, link = fields.pop("heading", None), fields.pop("link", None)
    paragraphs = fields.pop("full_text", "").split("\n\n")
    if credits := list(filter(_CREDIT_LABEL.match, paragraphs)):
        fields["credit"] = " ".join(_CREDIT_LABEL.sub("", credit) for credit in credits)
    body = "\n\n".join(filterfalse(_CREDIT_LABEL.match, paragraphs))
    # The abstract is usually the database's summary and not the outlet's text.
    abstract = fields.pop("abstract", None) or fields.pop("abstract_summary", None)
    if abstract and body:
        fields["proquest_abstract"] = abstract
    # As in "Vale Courier; Ellery" or "Vale Courier , Late Edition; Ellery [Ellery]2 Mar 2026: 3."
    publication = fields.get("publication_title") or fields.get("publication_info", "")
    outlet = re.match(r"(.+?) ?(?:;| , |\[)", publication)
    article = {
        "title": fields.pop("title", None) or heading,
        "source": outlet[1] if outlet else fields.get("publication_title"),
        "date": format_date(fields.get("publication_date")),
        "text": body or abstract,
        "url": fields.pop("document_url", None) or link,
        "snippet": not body,
    }
    return build_record(article, fields, "proquest")


def read_articles(source: Source, document: TextDocument) -> RecordIterator:
    """Yield each article's location and record. Raise InputError if `document` is truncated.

    The search strategy, the table of contents, the bibliography and the footer are skipped.
    """
    blocks = [block.strip() for block in _SEPARATOR_LINE.split(document.text)]
    articles = list(map(_parse_fields, filter(_SIGNATURE.search, blocks)))
    # A complete export ends in a separator and a footer. The ID is one of an article's last fields.
    if _SIGNATURE.search(blocks[-1]) and "proquest_document_id" not in articles[-1]:
        raise InputError(
            f"{source.name} is a ProQuest export that stops inside article {len(articles):,}. "
            "Download it again."
        )
    for number, fields in enumerate(articles, start=1):
        yield f"{source.name}, article {number}", _build_article(fields)
