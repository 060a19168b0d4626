"""The table of export layouts. Each is recognized in text, Word, RTF and HTML files alike.

To add one, write a module with `is_export` and `read_articles`, and list it in `LAYOUTS`.
"""

from typing import Protocol

from spacy_affect.files.exports import factiva, nexis, proquest, unknown
from spacy_affect.files.exports.document import TextDocument
from spacy_affect.files.records import RecordIterator
from spacy_affect.files.source import Source


class Layout(Protocol):
    """The interface of a module that reads one database's exports."""

    def is_export(self, document: TextDocument) -> bool:
        """Return True if `document` has this layout."""

    def read_articles(self, source: Source, document: TextDocument) -> RecordIterator:
        """Yield each article's location and record, or raise InputError."""


# The first match is used. `unknown` rejects the exports that no other layout reads.
LAYOUTS: tuple[Layout, ...] = (proquest, factiva, nexis, unknown)


def find_layout(source: Source, document: TextDocument) -> Layout | None:
    """Return the layout of `document`, or None if it has none or --single-text is set."""
    if source.options.single_text:
        return None
    return next((layout for layout in LAYOUTS if layout.is_export(document)), None)
