"""Find quotations in straight, curly or single marks, including those of several paragraphs."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from spacy_affect.affects import BoolArray, IntArray
from spacy_affect.kernels.decorator import IntMatrix, IntVector, kernel
from spacy_affect.text import flags as bits
from spacy_affect.text.tokens import Tokens

# Words whose leading apostrophe replaces missing letters, as in "rock 'n' roll".
_ELISIONS = frozenset("em n til till tis twas cause bout round".split())
# An unclosed quotation ends with its paragraph, or after this many sentences.
_MAX_UNCLOSED_SENTENCES = 4


class _Mark(NamedTuple):
    """A quotation mark. The boolean fields are integers, because a kernel writes them.

    `token`, `text` and `paragraph` are indices. A straight mark with whitespace on both sides has
    both `can_open` and `can_close`. `max_end` is the end token index of an unclosed quotation.
    """

    token: int
    text: int
    is_double: int
    is_single: int
    can_open: int
    can_close: int
    paragraph: int
    starts_paragraph: int
    max_end: int


@kernel
def _fill_marks(
    flags: IntVector,
    starts: IntVector,
    ends: IntVector,
    spelling: IntVector,
    punctuation: IntVector,
    text_bounds: IntVector,
    mark_indices: IntVector,
    max_ends: IntVector,
    marks: IntMatrix,
) -> None:
    """Fill a row of `marks` with the `_Mark` fields of each token in `mark_indices`.

    `punctuation` holds the spelling indices of the punctuation that can follow a closing mark.
    """
    # `start` and `end` are the token indices that bound the current paragraph.
    text, paragraph, start, end = 0, 0, 0, 0
    for index, token in enumerate(mark_indices):
        while end <= token:
            paragraph, start, end = paragraph + 1, end, end + 1
            while text_bounds[text + 1] <= start:
                text += 1
            while end < text_bounds[text + 1] and not flags[end - 1] & bits.ENDS_PARAGRAPH:
                end += 1
        next_token = min(token + 1, len(flags) - 1)
        # The mark closes in 'said,"', and opens in '("We' and 'said:"We'.
        joins_left = token > 0 and ends[token - 1] == starts[token]
        joins_right = ends[token] == starts[next_token]
        # A tag can separate a closing mark from its last word, as in '<i>no</i>", he said'.
        for spelling_index in punctuation:
            joins_left |= joins_right and spelling[next_token] == spelling_index
        can_open = not joins_left or (joins_right and flags[next_token] & bits.WORD != 0)
        can_close = not can_open or not (joins_left or joins_right)
        direction = flags[token] & (bits.OPENING_QUOTE | bits.CLOSING_QUOTE)
        if direction:
            can_open, can_close = direction == bits.OPENING_QUOTE, direction == bits.CLOSING_QUOTE
        row = marks[index]
        row[0], row[1] = token, text
        row[2], row[3] = flags[token] & bits.DOUBLE_QUOTE, flags[token] & bits.SINGLE_QUOTE
        row[4], row[5], row[6] = can_open, can_close, paragraph
        row[7], row[8] = token == start, min(end, max_ends[index])


def _iter_marks(tokens: Tokens, indices: IntArray) -> Iterator[_Mark]:
    """Return an iterator over the marks at the token `indices`."""
    punctuation = np.array([tokens.spellings.index_by_spelling.get(mark, -1) for mark in ",.;:)"])
    sentence_starts = np.concatenate([tokens.sentence_starts, [len(tokens)]])
    max_ends = sentence_starts.take(tokens.sentence[indices] + _MAX_UNCLOSED_SENTENCES, mode="clip")
    marks = np.empty((len(indices), len(_Mark._fields)), dtype=np.int64)
    columns = tokens.traits, tokens.starts, tokens.ends, tokens.spelling
    _fill_marks(*columns, punctuation, tokens.text_bounds(), indices, max_ends, marks)
    return map(_Mark._make, marks.tolist())


def _is_continuation(opener: _Mark, mark: _Mark) -> bool:
    """Return whether `mark` starts the paragraph after that of `opener`.

    A long quotation repeats its opening mark in each paragraph, and closes only the last one.
    """
    return bool(mark.starts_paragraph) and mark.paragraph == opener.paragraph + 1


def _skip_nested_pairs(opener: _Mark, marks: list[_Mark], start: int) -> int:
    """Return the index of the closing mark after the nested pairs at `start`, or else `start`.

    In “She said “no” twice”, the marks around "no" are a nested pair.
    """

    def is_closer(index: int) -> bool | None:
        """Return whether `marks[index]` can only close, or None beyond `opener`'s paragraph."""
        if index >= len(marks) or marks[index].paragraph != opener.paragraph:
            return None
        return not marks[index].can_open

    index = start
    while is_closer(index) is False and not marks[index].can_close and is_closer(index + 1):
        index += 2
    return index if is_closer(index) else start


def _find_double_end(opener: _Mark, marks: list[_Mark], start: int) -> int:
    """Return the end token index of `opener`'s quotation. `marks[start:]` are the later doubles."""
    if start == len(marks):
        return opener.max_end
    mark = marks[_skip_nested_pairs(opener, marks, start)]
    if mark.can_close and not (mark.can_open and mark.starts_paragraph):
        return mark.token + 1
    return mark.token if _is_continuation(opener, mark) else min(mark.token, opener.max_end)


def _find_single_end(opener: _Mark, marks: list[_Mark], start: int, tokens: Tokens) -> int | None:
    """Return the end token index of `opener`'s quotation, or None if `opener` is an apostrophe.

    `marks[start:]` are the later single marks.
    """

    def get_spelling(token: int) -> str:
        return tokens.spellings[tokens.spelling[min(token, len(tokens) - 1)]].lower()

    def is_possible_elision(mark: _Mark) -> bool:
        word = get_spelling(mark.token + 1)
        return word in _ELISIONS or (word[:2].isdigit() and word[2:] in ("", "s"))

    if opener.can_close:
        return None
    is_ambiguous, fallback_end = is_possible_elision(opener), None
    for index in range(start, len(marks)):
        mark = marks[index]
        if mark.paragraph != opener.paragraph:
            is_continued = mark.can_open and _is_continuation(opener, mark) and not is_ambiguous
            return mark.token if is_continued else fallback_end
        if mark.can_open:
            if is_ambiguous or not is_possible_elision(mark):
                return fallback_end
            continue
        previous = get_spelling(mark.token - 1)
        if get_spelling(mark.token) != '"' or previous == ",":
            return mark.token + 1
        # "'20 died,' she said" is a quotation, and "the '20s flappers' hats" is not.
        if is_ambiguous:
            continue
        # In "'the workers' pay is poor,' she said", the later mark is the end.
        if not previous.endswith(("s", "in")) and previous != "n":
            return mark.token + 1
        fallback_end = fallback_end or mark.token + 1
    return fallback_end


def _mask_quotations(marks: list[_Mark], tokens: Tokens, is_quoted: BoolArray) -> None:
    """Set `is_quoted` for the tokens of each quotation, given the `marks` of one text."""
    doubles = [mark for mark in marks if mark.is_double]
    singles = [mark for mark in marks if mark.is_single]
    get_token = attrgetter("token")
    previous_end = 0
    for mark in marks:
        if mark.token < previous_end or not mark.can_open:
            continue
        start = bisect_right(doubles if mark.is_double else singles, mark.token, key=get_token)
        end: int | None
        if mark.is_double:
            end = _find_double_end(mark, doubles, start)
        else:
            end = _find_single_end(mark, singles, start, tokens)
        if end is not None:
            is_quoted[mark.token : end] = True
            previous_end = end


def compute_quotation_mask(tokens: Tokens) -> BoolArray:
    """Return True for each of `tokens` that is inside a quotation or is one of its marks."""
    is_quoted = np.zeros(len(tokens), dtype=bool)
    indices = (tokens.traits & (bits.DOUBLE_QUOTE | bits.SINGLE_QUOTE)).nonzero()[0]
    if len(indices):
        for _, marks in groupby(_iter_marks(tokens, indices), attrgetter("text")):
            _mask_quotations(list(marks), tokens, is_quoted)
    return is_quoted
