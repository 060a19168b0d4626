"""Repair corrupted text: mojibake, backslash escapes, and the b'…' wrapper of a bytes literal."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

lazy import ftfy

from spacy_affect.kernels.decorator import IntMatrix, IntVector, kernel

# The lead bytes of UTF-8 sequences, decoded as Windows-1252, Latin-1 or Mac Roman.
_LEADS = "ÃÂâðïÅ‚√¬"
# Windows-1252's quotation marks and dashes, decoded as Latin-1.
_CONTROLS = "\x91\x92\x93\x94\x96\x97"
# A text that contains none of these substrings needs no repair.
CORRUPTION_MARKERS = (*_LEADS, *_CONTROLS, *"ÕΓ\ufffd\\", "?t", "b'", 'b"', "n''t", "nít")
_HEX = "[0-9a-fA-F]"
_CORRUPTION_PATTERN = re.compile(
    rf"""
    (?=[\\"?'\ufffdÕíΓ{_LEADS}{_CONTROLS}]) (?:
      (?P<bytes>\\++x[c-fC-F]{_HEX}(?:\\++x[89abAB]{_HEX}){{1,3}} | \\++x{_HEX}{{2}})
    | (?P<code_units>\\++u[dD][89abAB]{_HEX}{{2}}\\++u{_HEX}{{4}} | \\++u{_HEX}{{4}})
    | \\++U(?P<code_point>000{_HEX}{{5}})
    | \\++(?P<escape>[nrt'"/])
    | \\++
    | (?P<apostrophe>(?<=n)(?:"?\?{{1,3}}|\ufffd{{1,3}}|[âÕí]|ΓÇÖ|'')(?=t\b)
                  | (?<=\w)(?:\ufffd{{1,3}}|[âÕ]|ΓÇÖ)(?=(?:s|re|ve|ll|d|m)\b))
    | (?P<mojibake>[{_LEADS}][^\x00-\x7f]{{1,200}}+|Â(?=\ )|[{_CONTROLS}])
    )""",
    re.VERBOSE,
)
# If the closing quote was truncated, a hex escape distinguishes the wrapper from "b'day".
_WRAPPER_PATTERN = re.compile(
    r"""^[ \t]*+(b(['"]))(?:.*(\2)(?=[ \t\r]*+$)|(?=.*\\x[0-9a-f]{2}))""", re.MULTILINE
)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
# A closing quotation mark's last byte is not in Windows-1252, so a wrong decoding often drops it.
_TRUNCATED_QUOTE_PATTERN = re.compile("â€(?:\ufffd|(?=[ÃÂâð])|$)")


@dataclass(slots=True)
class RepairedText:
    """The result of `repair_text`.

    Attributes:
        text: The repaired text.
        repairs: For each replacement, its start and end offsets in `text`, and the number of
            characters that it removed.
    """

    text: str
    repairs: list[tuple[int, int, int]]


@kernel
def restore_original_offsets(repairs: IntMatrix, starts: IntVector, ends: IntVector) -> None:
    """Convert the ascending `starts` and `ends` in place, from repaired to original offsets.

    `repairs` has the rows of `RepairedText.repairs`. Characters that were removed at the edge of a
    range stay outside it.
    """
    start_row, start_shift, end_row, end_shift = 0, 0, 0, 0
    for index in range(len(starts)):
        start, end = starts[index], ends[index]
        while start_row < len(repairs) and repairs[start_row, 1] <= start:
            start_row, start_shift = start_row + 1, start_shift + repairs[start_row, 2]
        while end_row < len(repairs) and repairs[end_row, 0] < end >= repairs[end_row, 1]:
            end_row, end_shift = end_row + 1, end_shift + repairs[end_row, 2]
        starts[index], ends[index] = start + start_shift, end + end_shift


@lru_cache(maxsize=4096)
def _decode_mojibake(mojibake: str) -> tuple[tuple[int, str], ...]:
    """Return (length in `mojibake`, decoded text) pairs, one for each character if possible."""
    completed = _TRUNCATED_QUOTE_PATTERN.sub("â€\x9d", mojibake)
    # ftfy's heuristics depend on the surrounding letters.
    decoded = "" if mojibake == "Â" else ftfy.fix_encoding(f"a{completed}a")[1:-1]
    lengths = [len(character.encode(errors="surrogatepass")) for character in decoded]
    if sum(lengths) == len(mojibake):
        return tuple(zip(lengths, decoded, strict=True))
    return ((len(mojibake), decoded),)


def _decode_match(corruption: re.Match[str]) -> Sequence[tuple[int, str]]:
    """Return (original length, replacement) pairs for a match of `_CORRUPTION_PATTERN`."""
    replacement = original = corruption[0]
    match corruption.lastgroup:
        case "mojibake":
            return _decode_mojibake(original)
        case "bytes":
            data = bytes.fromhex(original.replace("\\", "").replace("x", ""))
            # A single byte is Windows-1252. Several that are not UTF-8 are a truncated character.
            encoding, errors = ("utf-8", "ignore") if len(data) > 1 else ("cp1252", "replace")
            replacement = data.decode(encoding, errors)
        case "code_units":
            data = bytes.fromhex(original.replace("\\", "").replace("u", ""))
            replacement = data.decode("utf-16-be", "replace")
        case "code_point":
            replacement = chr(int(corruption["code_point"], 16))
        case "escape":
            replacement = _ESCAPES.get(original[-1], original[-1])
        case "apostrophe":
            replacement = "'"
    return [(len(original), replacement)]


def _iter_edits(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield (start, end, replacement) for each repair of `text`. They may overlap."""
    for match in _CORRUPTION_PATTERN.finditer(text):
        start = match.start()
        for length, replacement in _decode_match(match):
            if replacement != text[start : start + length]:
                yield start, start + length, replacement
            start += length
    for wrapper in _WRAPPER_PATTERN.finditer(text):
        yield from ((*wrapper.span(group), "") for group in (1, 3) if wrapper[group])


def repair_text(text: str) -> RepairedText:
    """Return `text` with its corruption repaired, and the offsets of the repairs."""
    if not any(map(text.__contains__, CORRUPTION_MARKERS)):
        return RepairedText(text, [])
    parts, repairs, offset, removed_count = [], [], 0, 0
    for start, end, replacement in sorted(_iter_edits(text)):
        if start >= offset:
            parts += [text[offset:start], replacement]
            new_start, length = start - removed_count, len(replacement)
            repairs.append((new_start, new_start + length, end - start - length))
            offset, removed_count = end, removed_count + repairs[-1][2]
    return RepairedText("".join(parts) + text[offset:], repairs)
