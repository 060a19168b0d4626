"""Read RTF files, without their hidden and deleted text."""

import re

lazy from striprtf.striprtf import rtf_to_text

from spacy_affect.files.documents import read_bytes, read_paragraphs
from spacy_affect.files.records import RecordIterator
from spacy_affect.files.source import Source

# striprtf keeps hidden and deleted text, which lasts until it is switched off or its group ends.
_HIDDEN_TEXT = re.compile(
    r"(\\[\\{}])|\\(?:v|deleted)1?(?![a-z\d])"
    r"(?:[^\\{}]++|\\(?!v0|deleted0|plain|par\b).|\{[^{}]*+\})*+",
    re.DOTALL,
)


def read_rtf(source: Source) -> RecordIterator:
    """Return the records of the RTF `source`. Raise EOFError if it is truncated."""
    markup = read_bytes(source).decode(source.options.encoding or "cp1252", "replace")
    unescaped = re.sub(r"\\[\\{}]", "", markup)
    if unescaped.count("{") > unescaped.count("}") and "\\bin" not in markup:
        raise EOFError(f"{source.name} ends inside an RTF group.")
    markup = _HIDDEN_TEXT.sub(lambda match: match[1] or "", markup)
    # striprtf ignores bookmarks. Renaming a hyperlink's instruction to one drops its URL.
    text = rtf_to_text(markup.replace("\\fldinst", "\\bkmkstart"), errors="replace")
    return read_paragraphs(source, [line.strip() for line in text.split("\n")])
