"""Read files of running text: one record for the file, or one for each article of an export.

Such files keep their authors' line breaks. `mark_sentence_breaks` finds those that end sentences.
"""

import re
from itertools import pairwise

from spacy_affect.batching import MAX_CHARACTERS
from spacy_affect.errors import InputError
from spacy_affect.files.exports.document import TextDocument
from spacy_affect.files.exports.layouts import find_layout
from spacy_affect.files.records import RecordIterator
from spacy_affect.files.source import Source

MAX_EXPORT_BYTES = 200_000_000

# It ends a sentence, and is as long as the line feed that it replaces, so offsets stay valid.
_PARAGRAPH_SEPARATOR = "\u2029"
# Consecutive lines, none of which is blank.
_BLOCK_PATTERN = re.compile(r"(?:[^\r\n]*?\S[^\r\n]*+(?:\r\n?|\n|\Z))++|[^\r\n]++")
_LINE_PATTERN = re.compile(r"[^\r\n]++(?:\r\n?|\n)?")
_FINAL_PUNCTUATION = re.compile(r"[.!?…:][\"'”’)\]]*\s*$")
_MIN_WRAP_WIDTH = 30
_MAX_WRAP_WIDTH = 80
_FULL_LINE_FRACTION = 0.85


class DocumentRecord(dict[str, str]):
    """A record whose text is an entire file, with the line breaks that its author typed."""


def check_file_size(source: Source, size: int, limit: int) -> None:
    """Raise InputError, naming `source`, if `size` exceeds `limit`. Both are in bytes."""
    if size > limit:
        raise InputError(f"{source.name} is over the limit of {limit // 10**6} MB for its format.")


def read_bytes(source: Source) -> bytes:
    """Return the content of `source`. Raise InputError if it exceeds `MAX_EXPORT_BYTES`."""
    with source.open_binary() as stream:
        data = stream.read(MAX_EXPORT_BYTES + 1)
    check_file_size(source, len(data), MAX_EXPORT_BYTES)
    return data


def read_content(source: Source, max_length: int = MAX_EXPORT_BYTES) -> str:
    """Return the first `max_length + 1` characters of `source`, so that truncation is detectable.

    Raises InputError if there are more than `MAX_EXPORT_BYTES` of them.
    """
    with source.open_text() as stream:
        text = stream.read(max_length + 1)
    check_file_size(source, len(text), MAX_EXPORT_BYTES)
    return text


def read_single_text(source: Source) -> RecordIterator:
    """Yield all of `source` as one record, without checking for an export layout."""
    yield source.name, DocumentRecord(file=source.name, text=read_content(source, MAX_CHARACTERS))


def _split_lines(text: str) -> TextDocument:
    return TextDocument([line.strip() for line in text.splitlines()], is_wrapped=True)


def read_text_or_export(source: Source) -> RecordIterator:
    """Yield a record for each article if `source` is an export, or else one for the file.

    Only an export may exceed `MAX_CHARACTERS`, so the layout is detected from that prefix.
    """
    text = read_content(source, MAX_CHARACTERS)
    document = _split_lines(text)
    if layout := find_layout(source, document):
        if len(text) > MAX_CHARACTERS:
            document = _split_lines(read_content(source))
        yield from layout.read_articles(source, document)
    else:
        yield source.name, DocumentRecord(file=source.name, text=text)


def read_lines(source: Source) -> RecordIterator:
    """Yield a record for each non-blank line of `source`."""
    for number, line in enumerate(source.iter_lines(), start=1):
        if not line.isspace():
            yield f"{source.name}, line {number}", {"text": line.rstrip("\r\n")}


def read_paragraphs(source: Source, paragraphs: list[str]) -> RecordIterator:
    """Yield the records of a Word or RTF file whose stripped `paragraphs` include blank ones."""
    document = TextDocument(paragraphs, is_wrapped=False)
    nonblank = filter(None, paragraphs)
    if source.options.lines:
        for number, paragraph in enumerate(nonblank, start=1):
            yield f"{source.name}, paragraph {number}", {"text": paragraph}
    elif layout := find_layout(source, document):
        yield from layout.read_articles(source, document)
    else:
        yield source.name, DocumentRecord(file=source.name, text="\n\n".join(nonblank))


def _mark_block(block: re.Match[str]) -> str:
    """Return the text of a `_BLOCK_PATTERN` match, with its sentence-ending line breaks marked."""
    lines = _LINE_PATTERN.findall(block[0])
    if len(lines) < 2:
        return block[0]
    texts = [line.strip() for line in lines]
    wrap_width = min(max(_MIN_WRAP_WIDTH, *map(len, texts)), _MAX_WRAP_WIDTH)
    # A wrapped line is full: with the next word, it would approach or exceed the wrap width.
    is_full = [
        len(text) + 1 + len(next_text.split(maxsplit=1)[0]) > _FULL_LINE_FRACTION * wrap_width
        for text, next_text in pairwise(texts)
    ]
    is_continued = [next_text[0].islower() for next_text in texts[1:]]
    is_prose = _FINAL_PUNCTUATION.search(texts[-1][-10:]) or (all(is_full) and any(is_continued))
    for index, line in enumerate(lines[:-1]):
        is_wrapped = is_prose and (is_full[index] or is_continued[index])
        if not is_wrapped and not texts[index].endswith(","):
            lines[index] = line[:-1] + _PARAGRAPH_SEPARATOR
    return "".join(lines)


def mark_sentence_breaks(text: str) -> str:
    """Return `text` with U+2029 for each line break that does not just wrap prose.

    The length is unchanged. Blank lines already end sentences, and are left as they are.
    """
    return _BLOCK_PATTERN.sub(_mark_block, text)
