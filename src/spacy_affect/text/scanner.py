"""Split a batch of texts into tokens and sentences."""

from collections.abc import Sequence

import numpy as np

from spacy_affect.affects import IntArray
from spacy_affect.batching import check_text_length
from spacy_affect.cache import CACHE_LOCK
from spacy_affect.text.boundaries import find_sentences
from spacy_affect.text.flags import WORD
from spacy_affect.text.patterns import INNER_WHITESPACE_MARKERS, mask_inner_whitespace
from spacy_affect.text.placeholders import PLACEHOLDER_MARKERS, mask_placeholders
from spacy_affect.text.prefilter import SubstringFilter
from spacy_affect.text.repair import CORRUPTION_MARKERS, repair_text, restore_original_offsets
from spacy_affect.text.token_cache import TokenCache
from spacy_affect.text.tokens import Tokens

_MAX_CACHE_BYTES = 80_000_000
_PREFILTER = SubstringFilter(CORRUPTION_MARKERS + INNER_WHITESPACE_MARKERS + PLACEHOLDER_MARKERS)
# Holds the shared cache between calls, and is empty while that cache is in use.
_idle_caches: list[TokenCache] = []


def compute_text_starts(texts: Sequence[str]) -> IntArray:
    """Return the offset of each of `texts`, and of the end, when one space follows each."""
    return np.add.accumulate(np.array([-1, *map(len, texts)], dtype=np.int64) + 1)


def _preprocess_texts(
    texts: Sequence[str], joined: str, text_starts: IntArray
) -> tuple[str, list[tuple[int, int, int]]]:
    """Return `joined` repaired and masked for tokenization, and the repairs that were made."""
    if not (indices := _PREFILTER.find_matching_texts(joined, text_starts)):
        return joined, []
    parts, repairs, removed_count = list(texts), [], 0
    for index in indices:
        repaired, offset = repair_text(texts[index]), int(text_starts[index]) - removed_count
        repairs += [(offset + start, offset + end, size) for start, end, size in repaired.repairs]
        parts[index] = mask_inner_whitespace(mask_placeholders(repaired.text))
        removed_count += len(texts[index]) - len(repaired.text)
    return " ".join(parts), repairs


def scan_texts(
    texts: Sequence[str], sentence_offsets: IntArray | None = None, use_cache: bool = True
) -> Tokens:
    """Return the tokens and sentences of `texts`.

    Args:
        texts: The batch.
        sentence_offsets: Existing sentence starts, as for `find_sentences`.
        use_cache: Whether to use the size-limited token cache that all calls share.

    Raises:
        InputError: A text is longer than `MAX_CHARACTERS`.
    """
    check_text_length(max(texts, key=len, default=""))
    joined, text_starts = " ".join(texts), compute_text_starts(texts)
    preprocessed, repairs = _preprocess_texts(texts, joined, text_starts)
    with CACHE_LOCK:
        # An interrupt can leave the cache half written, so it is put back only after success.
        cache = _idle_caches.pop() if use_cache and _idle_caches else TokenCache()
        table = cache.tokenize_text(preprocessed)
        if use_cache and cache.estimated_bytes < _MAX_CACHE_BYTES:
            _idle_caches.append(cache)
    starts, ends, flags, spelling = table[0], table[1], table[2], table[3]
    if repairs:
        restore_original_offsets(np.array(repairs, dtype=np.int64), starts, ends)
    token_columns = starts, ends, spelling, flags, (flags & WORD).astype(bool)
    sentences = find_sentences(flags, starts, text_starts, sentence_offsets)
    return Tokens(joined, text_starts, cache.spellings, *token_columns, *sentences)
