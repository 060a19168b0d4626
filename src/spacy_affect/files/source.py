"""Input options, and `Source`, which opens an input file as bytes or as decoded text."""

import codecs
import io
import logging
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO

lazy from bs4.dammit import UnicodeDammit

from spacy_affect.errors import InputError
from spacy_affect.files.columns import build_text_keys
from spacy_affect.files.decompression import COMPRESSION_SUFFIXES, decompress

NO_HEADER = 0
STANDARD_INPUT_NAME = "standard input"
# Enough for a text of `MAX_CHARACTERS` with every character written as a JSON escape.
MAX_LINE_LENGTH = 40_000_000
# The byte-order marks of UTF-16 and UTF-32. That of UTF-32-LE starts with that of UTF-16-LE.
WIDE_BYTE_ORDER_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)

_SAMPLE_SIZE = 1 << 16
_NON_ASCII_BYTES = bytes(range(128, 256))
# Bytes that rule out Windows-1252: accents, quotes and emoji in UTF-8, and those of Mac Roman.
_MOJIBAKE_PATTERN = re.compile(
    rb"\xc3[\x80-\xbf]|\xe2\x80|\xf0\x9f|[a-z][\x8e\xd0-\xd5]|[A-Z]\xd5[a-z]|\B\xd2[A-Za-z]"
)


@dataclass(frozen=True)
class InputOptions:
    """The options for reading input files, as listed in docs/files.md.

    An unset option is inferred from the file. If that is ambiguous, an InputError names the option.
    """

    text_columns: tuple[str, ...] = ()
    lines: bool = False
    single_text: bool = False
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool | None = None
    header: int | None = None  # A 1-based row number, or NO_HEADER.
    sheets: tuple[str, ...] = ()

    @property
    def skipped_row_count(self) -> int:
        """The number of rows above the one that `header` specifies."""
        return (self.header or 1) - 1

    @property
    def text_keys(self) -> frozenset[str]:
        """The normalized names that identify a text column."""
        return build_text_keys(self.text_columns)


@dataclass(frozen=True)
class Source:
    """An input file, which may be compressed.

    Attributes:
        path: The file to open. For a pipe, this is a temporary copy.
        name: The file's name in messages.
        options: How to read the file.
        notify: Called with a message about any content that is skipped.
        partition: The (column, value) pairs in its path, as in outlet=Gazette/part-0.parquet.
    """

    path: Path
    name: str
    options: InputOptions = field(default_factory=InputOptions)
    notify: Callable[[str], None] = logging.getLogger(__name__).warning
    partition: tuple[tuple[str, str | None], ...] = ()

    @property
    def is_compressed(self) -> bool:
        """Whether `path` has a compression suffix."""
        return self.path.suffix.lower() in COMPRESSION_SUFFIXES

    @property
    def suffix(self) -> str:
        """The lower-case suffix of `path`, ignoring any compression suffix."""
        return (Path(self.path.stem) if self.is_compressed else self.path).suffix.lower()

    @cached_property
    def encoding(self) -> str:
        """The codec name, from `options` or else detected. Raises InputError if detection fails."""
        if self.options.encoding or not (sample := self._read_encoding_sample()):
            return codecs.lookup(self.options.encoding or "utf-8").name
        detector = UnicodeDammit(sample, user_encodings=["utf-8", "cp1252", "latin-1"])
        encoding = codecs.lookup(detector.original_encoding or "utf-8").name
        if not encoding.startswith("utf") and _MOJIBAKE_PATTERN.search(sample):
            raise InputError(
                f"{self.name} is not valid UTF-8, and decodes incorrectly as Windows-1252. Save it "
                "as UTF-8, or pass its encoding, as in --encoding mac-roman or --encoding cp1252."
            )
        # Without the endianness suffix, a codec follows the byte-order mark and strips it.
        return re.sub("-[bl]e$", "", encoding)

    def _read_encoding_sample(self) -> bytes:
        """Return the bytes from the first non-ASCII block on, since ASCII fits every candidate."""
        with self.open_binary() as stream:
            while (block := stream.read(_SAMPLE_SIZE)) and block.isascii():
                pass
            if block.startswith(WIDE_BYTE_ORDER_MARKS):
                return block[:4]
            sample = block + stream.read(_SAMPLE_SIZE)
            # If the file continues, the sample can end inside a multibyte character.
            return sample.rstrip(_NON_ASCII_BYTES) if stream.read(1) else sample

    @contextmanager
    def open_binary(self) -> Iterator[IO[bytes]]:
        """Yield a stream of the decompressed bytes."""
        with self.path.open("rb") as file, decompress(file) as stream:
            yield stream

    @contextmanager
    def open_text(self) -> Iterator[IO[str]]:
        """Yield a stream of the decoded text, with no byte-order mark or newline translation."""
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with self.open_binary() as stream:
            yield io.TextIOWrapper(stream, encoding, newline="")

    def read_sample(self) -> str:
        """Return the start of the text, for detecting its format."""
        with self.open_text() as stream:
            return stream.read(_SAMPLE_SIZE)

    def iter_lines(self) -> Iterator[str]:
        """Yield each line with its line ending. Raise InputError at `MAX_LINE_LENGTH`."""
        with self.open_text() as stream:
            lines = iter(lambda: stream.readline(MAX_LINE_LENGTH), "")
            for number, line in enumerate(lines, start=1):
                if len(line) == MAX_LINE_LENGTH:
                    limit = f"the limit of {MAX_LINE_LENGTH:,} characters"
                    raise InputError(f"{self.name}, line {number} is over {limit}.")
                yield line
