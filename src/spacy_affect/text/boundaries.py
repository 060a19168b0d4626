"""Find sentence boundaries and significant capitals from the flags of adjacent tokens."""

import numpy as np

from spacy_affect.affects import BoolArray, IntArray
from spacy_affect.kernels.decorator import BoolVector, IntVector, kernel
from spacy_affect.text import flags as bits

# Text without punctuation is split at this length, which bounds the network's working memory.
MAX_SENTENCE_TOKENS = 2000
_NO_BREAKS = np.zeros(0, dtype=np.int64)


@kernel
def _compute_links(
    flags: IntVector, starts: IntVector, text_starts: IntVector, breaks: IntVector, links: IntVector
) -> int:
    """Fill `links` and return the sentence count. `breaks` are the offsets of existing sentences.

    A token's link is the AND of its incoming flags and the previous token's outgoing flags.
    """
    text, next_break, sentence_start, sentence_count = -1, 0, 0, 0
    for token in range(len(flags)):
        link, must_break = flags[token - 1] >> bits.OUTGOING_SHIFT & flags[token], False
        while text_starts[text + 1] <= starts[token]:
            text, must_break = text + 1, True
        while next_break < len(breaks) and breaks[next_break] <= starts[token]:
            next_break, must_break = next_break + 1, True
        if next_break and breaks[next_break - 1] >= text_starts[text]:
            link &= ~bits.BREAK_MASK
        is_too_long = token - sentence_start == MAX_SENTENCE_TOKENS
        if must_break or (is_too_long and not link & bits.BREAK_MASK):
            link = bits.PARAGRAPH_BREAK
        if link & bits.BREAK_MASK:
            sentence_start, sentence_count = token, sentence_count + 1
        links[token] = link
    return sentence_count


@kernel
def _fill_sentence_fields(
    flags: IntVector,
    links: IntVector,
    capital_counts: BoolVector,
    sentence: IntVector,
    sentence_starts: IntVector,
    in_ordinary_case: BoolVector,
) -> None:
    """Fill the last four arguments, which are the `Tokens` fields of the same names."""
    start = 0
    for index in range(len(sentence_starts)):
        end, votes = start + 1, flags[start] >> bits.CASE_VOTE_SHIFT
        while end < len(flags) and not links[end] & bits.BREAK_MASK:
            end, votes = end + 1, votes + (flags[end] >> bits.CASE_VOTE_SHIFT)
        sentence_starts[index], in_ordinary_case[index] = start, votes > 0
        for token in range(start, end):
            # A capital is significant in mid-sentence, or at the start of a full name.
            mid_sentence = links[token] & bits.MID_SENTENCE * (token > start)
            is_significant = (mid_sentence | links[token + 1] & bits.FULL_NAME) != 0
            has_capital = flags[token] & bits.HAS_CAPITAL != 0
            capital_counts[token] = (votes > 0) & is_significant & has_capital
            sentence[token] = index
        start = end


def find_sentences(
    flags: IntArray, starts: IntArray, text_starts: IntArray, sentence_offsets: IntArray | None
) -> tuple[BoolArray, IntArray, IntArray, BoolArray]:
    """Return `capital_counts`, `sentence`, `sentence_starts` and `in_ordinary_case` for `Tokens`.

    Args:
        flags: Each token's bit flags.
        starts: Each token's start offset in the joined texts.
        text_starts: The offset of each text, followed by the offset of the end.
        sentence_offsets: For texts that already have sentences, the ascending offsets of those
            sentences, including that of each such text itself. Those texts keep their sentences.
    """
    breaks = _NO_BREAKS if sentence_offsets is None else sentence_offsets
    links = np.zeros(len(flags) + 1, dtype=np.int64)
    sentence_count = _compute_links(flags, starts, text_starts, breaks, links)
    token_fields = np.empty(len(flags), bool), np.empty(len(flags), np.int64)
    sentence_fields = np.empty(sentence_count, np.int64), np.empty(sentence_count, bool)
    _fill_sentence_fields(flags, links, *token_fields, *sentence_fields)
    return *token_fields, *sentence_fields
