"""Split texts into sentence strings, and group sentences into passages."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np

from spacy_affect.affects import IntArray
from spacy_affect.batching import iter_text_batches
from spacy_affect.text.scanner import scan_texts
from spacy_affect.text.tokens import Tokens

_MAX_ANSWER_SIZE = 8  # tokens


def split_sentences(texts: Iterable[str]) -> Iterator[list[str]]:
    """Yield the list of sentences for each of `texts`."""
    for tokens in map(scan_texts, iter_text_batches(texts)):
        offsets = zip(*(column.tolist() for column in tokens.sentence_offsets()), strict=True)
        sentences = [tokens.joined[start:end] for start, end in offsets]
        yield from (sentences[start:end] for start, end in pairwise(tokens.sentence_bounds()))


def compute_passage_indices(tokens: Tokens) -> IntArray:
    """Return the passage index of each sentence in `tokens`.

    A passage is one sentence, or a question and its short answer, such as "Is it safe? No."
    """
    starts = tokens.sentence_starts
    sizes = np.diff(starts, append=len(tokens))
    question_mark = tokens.spellings.index_by_spelling.get("?", -1)
    is_question = tokens.spelling[starts + sizes - 1] == question_mark
    gaps = tokens.starts[starts] - tokens.ends[starts - 1]
    is_adjacent = (gaps <= 2) & ~np.isin(starts, tokens.text_bounds())
    is_answer = np.roll(is_question, 1) & ~is_question & is_adjacent & (sizes <= _MAX_ANSWER_SIZE)
    return np.cumsum(~is_answer) - 1
