"""Find the texts of a batch that contain any of a set of short substrings, in one pass."""

from collections.abc import Sequence

import numpy as np

from spacy_affect.affects import IntArray
from spacy_affect.kernels.decorator import BoolMatrix, CodePoints, IntMatrix, IntVector, kernel

_LOW_BYTE = 0xFF
_TERMINATOR = -1


def to_code_points(text: str) -> IntArray:
    """Return the code points of `text` as a uint32 array."""
    return np.array([text]).view(np.uint32)


@kernel
def _search_texts(
    joined: CodePoints, starts: IntVector, markers: IntMatrix, bigrams: BoolMatrix, out: IntVector
) -> int:
    """Fill `out` with the indices of the texts that contain a marker, and return their count."""
    count = 0
    for index in range(len(starts) - 1):
        text = joined[starts[index] :]
        length = starts[index + 1] - starts[index] - 1
        for offset in range(length):
            if not bigrams[text[offset] & _LOW_BYTE, text[offset + 1] & _LOW_BYTE]:
                continue
            is_match = False
            for row in range(len(markers)):
                size = 0
                while offset + size < length and markers[row, size] == text[offset + size]:
                    size += 1
                is_match |= markers[row, size] == _TERMINATOR
            if is_match:
                out[count], count = index, count + 1
                break
    return count


class SubstringFilter:
    """A search for any of the substrings `markers` in all the texts of a batch."""

    def __init__(self, markers: Sequence[str]) -> None:
        self._markers = np.full((len(markers), max(map(len, markers)) + 1), _TERMINATOR, np.int64)
        # Indexed by the low bytes of two characters: True if a marker may start with them.
        self._bigrams = np.zeros((_LOW_BYTE + 1, _LOW_BYTE + 1), dtype=bool)
        for row, marker in zip(self._markers, markers, strict=True):
            row[: len(marker)] = code_points = to_code_points(marker)
            self._bigrams[tuple(code_points[:2] & _LOW_BYTE)] = True

    def find_matching_texts(self, joined: str, text_starts: IntArray) -> list[int]:
        """Return the indices of the texts in `joined`, at `text_starts`, that contain a marker."""
        indices = np.empty(len(text_starts), dtype=np.int64)
        code_points = to_code_points(joined + " ")
        count = _search_texts(code_points, text_starts, self._markers, self._bigrams, indices)
        return indices[:count].tolist()
