"""The table of word vectors, and the look-up of a spelling's rows in it."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from spacy_affect.affects import EMOTIONS, FloatArray, IntArray
from spacy_affect.archive import deserialize_archive, serialize_archive
from spacy_affect.errors import InputError
from spacy_affect.text.identity import IDENTITY_ALIASES

BUNDLED_DIRECTORY = Path(__file__).parent / "shipped"
VECTORS_FILE = "vectors.npz"
FORMAT_VERSION = 1

# The first entries of every table. All names share one row.
RESERVED_WORDS = ("<name>", "<unknown>", "<number>")
NAME_ROW, UNKNOWN_ROW, NUMBER_ROW = range(3)
# The first columns hold the teacher model's valence and emotions for the word without context.
RATING_COLUMN_COUNT = 1 + len(EMOTIONS)

_MIN_SUBWORD = 3
_MAX_SUBWORD = 16
_MAX_WORD_LENGTH = 40
_REPEATED_LETTERS = re.compile(r"(.)\1{2,}")


class WordVectors:
    """Lower-case `words` with a vector each, quantized as int8 `codes` times column `scales`.

    `names` all map to `NAME_ROW`. `names_if_capitalised` are names only when they have a capital.
    """

    def __init__(
        self,
        words: Sequence[str],
        codes: NDArray[np.int8],
        scales: FloatArray,
        names: Iterable[str] = (),
        names_if_capitalised: Iterable[str] = (),
    ) -> None:
        if codes.shape != (len(words), len(scales)) or len(words) < len(RESERVED_WORDS):
            expected = max(len(words), len(RESERVED_WORDS)), len(scales)
            raise InputError(f"The word vectors have shape {codes.shape}; expected {expected}.")
        self.words, self.codes = list(words), np.ascontiguousarray(codes, np.int8)
        self.scales = np.array(scales, np.float32)
        self.names = list(names)
        self.names_if_capitalised = frozenset(names_if_capitalised)
        self.rows = dict.fromkeys(self.names, NAME_ROW)
        self.rows.update(zip(self.words, range(len(self.words)), strict=True))
        aliases = IDENTITY_ALIASES.items()
        self.rows |= {word: self.rows[alias] for word, alias in aliases if alias in self.rows}
        # These small tables save most look-ups in the large one.
        self._short_rows = {key: row for key, row in self.rows.items() if len(key) == _MIN_SUBWORD}
        self._prefixes = {word[: _MIN_SUBWORD + 1] for word in [*self.words, *IDENTITY_ALIASES]}

    @property
    def width(self) -> int:
        """The number of dimensions."""
        return len(self.scales)

    def get_vectors(self, rows: IntArray | Sequence[int]) -> FloatArray:
        """Return the float32 vectors in `rows`."""
        return self.codes.take(rows, axis=0) * self.scales

    def find_row(self, word: str) -> int | None:
        """Return the row of the lower-case `word`, or None if it is out of vocabulary.

        A clitic and repeated letters are removed if necessary, and a leading digit gives
        `NUMBER_ROW`.
        """
        if (row := self.rows.get(word)) is not None:
            return row
        if word[0].isdigit():
            return NUMBER_ROW
        stem = word.partition("'")[0].removesuffix(".")
        row = None if stem == word else self.rows.get(stem)
        if row is None and _REPEATED_LETTERS.search(stem):
            doubled, single = (
                _REPEATED_LETTERS.sub(r"\1\1", stem),
                _REPEATED_LETTERS.sub(r"\1", stem),
            )
            return self.rows.get(doubled, self.rows.get(single))
        return row

    def find_subword_rows(self, word: str) -> tuple[int, ...]:
        """Return the rows of the known words inside `word`, by greedy longest match."""
        size, start, rows = len(word), 0, []
        while (end := start + _MIN_SUBWORD) <= size <= _MAX_WORD_LENGTH:
            row = self._short_rows.get(word[start:end])
            if word[start : end + 1] in self._prefixes:
                for long_end in range(min(size, start + _MAX_SUBWORD), end, -1):
                    if long_row := self.rows.get(word[start:long_end]):
                        row, end = long_row, long_end
                        break
            if row:
                rows.append(row)
            start = end if row else start + 1
        return tuple(rows) or (UNKNOWN_ROW,)

    def to_bytes(self) -> bytes:
        """Return the contents of `VECTORS_FILE`."""
        header = {"words": self.words, "names": self.names}
        header["names_if_capitalised"] = sorted(self.names_if_capitalised)
        arrays = {"codes": self.codes, "scales": self.scales}
        return serialize_archive(FORMAT_VERSION, header, arrays)

    @classmethod
    def from_bytes(cls, data: bytes, name: str = VECTORS_FILE) -> WordVectors:
        """Load the `data` that `to_bytes` returned. An InputError for damage mentions `name`."""
        header, arrays = deserialize_archive(data, FORMAT_VERSION, name)
        # The header's keys are the other parameters of __init__.
        return cls(codes=arrays["codes"], scales=arrays["scales"], **header)


@cache
def _load_bundled_vectors() -> WordVectors:
    return load_vectors(BUNDLED_DIRECTORY / VECTORS_FILE)


def load_vectors(path: str | Path | None = None) -> WordVectors:
    """Return the vectors in the file `path`, or the bundled ones if it is None."""
    if not path:
        return _load_bundled_vectors()
    return WordVectors.from_bytes(Path(path).read_bytes(), str(path))
