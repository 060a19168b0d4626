"""Article texts: on-disk storage, duplicate fingerprints, excerpts and reassembly from rows."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from typing import IO, NamedTuple

from spacy_affect.files.rows import PART_SEPARATOR, TextParts
from spacy_affect.text.markup import to_plain_text

_MAX_EXCERPT_LENGTH = 420
_ASCII_MARKS = {**dict.fromkeys("‘’‚`", "'"), **dict.fromkeys("“”„", '"'), "–": "-", "—": "-"}


class TextStore:
    """An append-only list of texts in a binary file, so memory does not grow with their length."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets = [0]

    def add(self, text: str) -> int:
        """Append `text` and return its index."""
        self._file.seek(self._offsets[-1])
        byte_count = self._file.write(text.encode(errors="surrogatepass"))
        self._offsets.append(self._offsets[-1] + byte_count)
        return len(self._offsets) - 2

    def __getitem__(self, index: int) -> str:
        start, end = self._offsets[index : index + 2]
        self._file.seek(start)
        return self._file.read(end - start).decode(errors="surrogatepass")


class Fragment(NamedTuple):
    """One of the input rows that share a `doc`. A missing `sentence`, `start` or `end` is -1."""

    sentence: float
    start: float
    end: float
    parts: TextParts
    field: str


def compute_digest(text: str) -> str:
    """Return a hash of the exact `text`, in hexadecimal."""
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).hexdigest()


def compute_fingerprint(text: str) -> str:
    """Return a hash of `text` that ignores case, spacing, markup, typography and a final ".".

    Other punctuation is significant, since ":)" is not ":(" and "+5%" is not "-5%".
    """
    normalized = unicodedata.normalize("NFKC", to_plain_text(text)).lower()
    for mark, replacement in _ASCII_MARKS.items():
        normalized = normalized.replace(mark, replacement)
    return compute_digest("".join(normalized.split()).removesuffix("."))


def build_excerpt(text: str, max_length: int = _MAX_EXCERPT_LENGTH) -> str:
    """Return `text` on one line without markup, truncated at a word if over `max_length`."""
    line = " ".join(to_plain_text(text[: 20 * max_length]).split())
    return line if len(line) <= max_length else line[:max_length].rsplit(" ", 1)[0] + "…"


def join_fragments(fragments: Sequence[Fragment]) -> TextParts:
    """Reassemble an article from `fragments`. A constant column, such as a title, is used once."""
    cells_by_column: defaultdict[str, list[tuple[Fragment, str]]] = defaultdict(list)
    for fragment in sorted(fragments):
        for column, text in fragment.parts:
            cells_by_column[column].append((fragment, text))
    constants = {
        column: cells[0][1]
        for column, cells in cells_by_column.items()
        if len({text for _, text in cells}) == 1
    }
    parts = list(constants.items())
    for column in [column for column in cells_by_column if column not in constants]:
        strings, end = [], -2.0
        for fragment, text in cells_by_column[column]:
            if fragment.field not in constants and text not in constants.values():
                # Adjacent sentences stay in one paragraph, since a quotation can span them.
                strings += [" " if fragment.start == end + 1 and end > 0 else PART_SEPARATOR, text]
                end = fragment.end
        parts.append((column, "".join(strings[1:])))
    return parts
