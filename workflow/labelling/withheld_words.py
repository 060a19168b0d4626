"""Word families (words with one stem) withheld from training, to test generalization to them."""

import re
import zlib
from functools import cache

from spacy.lang.en.stop_words import STOP_WORDS

from workflow.labelling.lexicon import LexiconEntries, lemmatize_word, stem_word

# Stems are hashed into this many buckets, and one bucket is withheld.
_BUCKET_COUNT = 10
_WORD_PATTERN = re.compile(r"[^\W\d_]+")


def _has_withheld_stem(word: str) -> bool:
    return (
        len(word) > 2
        and word not in STOP_WORDS
        and zlib.crc32(stem_word(word).encode()) % _BUCKET_COUNT == 0
    )


@cache
def is_withheld(word: str) -> bool:
    """Return True if no training input may contain the lower-case `word`."""
    return _has_withheld_stem(word) or _has_withheld_stem(lemmatize_word(word))


@cache
def is_withheld_test_word(word: str) -> bool:
    """Return True if both `word` and its lemma are withheld.

    For example, "fought" is not a new word for a model that was trained on "fight".
    """
    return _has_withheld_stem(word) and _has_withheld_stem(lemmatize_word(word))


def has_withheld_word(text: str) -> bool:
    """Return True if any word of `text` is withheld."""
    return any(map(is_withheld, _WORD_PATTERN.findall(text.lower())))


def exclude_withheld_entries(entries: LexiconEntries) -> LexiconEntries:
    """Return `entries` without the withheld words."""
    return {word: affects for word, affects in entries.items() if not is_withheld(word)}
