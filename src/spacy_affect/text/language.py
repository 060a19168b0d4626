"""Detect texts in unsupported languages, which a model would otherwise score as neutral."""

import re
from collections.abc import Collection

import numpy as np
lazy import pycld2

from spacy_affect.affects import BoolArray
from spacy_affect.kernels.decorator import IntVector, kernel
from spacy_affect.text import function_words
from spacy_affect.text.flags import FREQUENT_WORDS, HAS_CAPITAL, IS_FREQUENT, IS_INFREQUENT
from spacy_affect.text.markup import to_plain_text
from spacy_affect.text.tokens import Tokens

# A long text is sampled in evenly spaced windows.
_WINDOW_COUNT, _WINDOW_TOKENS, _MAX_WINDOW_CHARACTERS = 20, 20, 1000
_MAX_HEADLINE_WORDS, _MIN_UNCASED_WORDS = 12, 6
# CLD2 is trusted if the distinct word count times the infrequent word count reaches this value.
_MIN_EVIDENCE = 6
# For a short text only these results count: CLD2 assigns rare English words to rare languages.
_COMMON_LANGUAGES = frozenset(
    "ca cs da de es fi fr gl hr hu id it ms nl no pl pt ro sk sv tr vi".split()
)
# Suffixes that are rare in English, and frequent in Romance and Germanic verbs.
_NON_ENGLISH_SUFFIX = re.compile(r"(?<=\w{3})(?:[aoiáéó]|[ae][mn]|[ck]ht|[gkz]t|tet|ert|ent)$")
# CLD2 uses two withdrawn codes.
_ISO_CODES = {"iw": "he", "jw": "jv"}
_WORD_PATTERN = re.compile(r"[^\W\d_]+")
# Handles, hashtags, English clitics, phrases that English has borrowed, and words with digits.
_IGNORED_PATTERN = re.compile(
    r"[@#]\w+|['’](?:s|t|d|m|re|ve|ll|em)\b|\bw/|\b(?:en (?:masse|route|suite|bloc)|per se|op-ed"
    r"|de (?:facto|jure)|cul-de-sac|d['’][ée]tat|[àa] la|de-(?=[a-z])|[a-z]*+\d[A-Za-z\d]*)"
)


@kernel
def _find_candidates(flags: IntVector, text_bounds: IntVector, candidates: IntVector) -> int:
    """Fill `candidates` with the indices of texts that may not be English, and return their count.

    In such a text, at least a fifth of the words are infrequent, or most are unknown capitalised
    words.
    """
    count = 0
    for text in range(len(text_bounds) - 1):
        frequent, infrequent, capitalised = 0, 0, 0
        for token_flags in flags[text_bounds[text] : text_bounds[text + 1]]:
            frequent += token_flags & IS_FREQUENT != 0
            infrequent += token_flags & IS_INFREQUENT != 0
            capitalised += token_flags & (IS_FREQUENT | HAS_CAPITAL) == HAS_CAPITAL
        is_uncased = capitalised > 2 * frequent and capitalised + frequent >= _MIN_UNCASED_WORDS
        # Both counts are 0 for a Chinese headline that starts with a digit, which is one token.
        if text_bounds[text + 1] > text_bounds[text] and (4 * infrequent >= frequent or is_uncased):
            candidates[count] = text
            count += 1
    return count


def _sample_words(tokens: Tokens, start: int, stop: int) -> list[str]:
    """Return the words of the tokens from `start` up to `stop`, or of a sample if they are many."""
    windows = [(start, stop - 1)]
    if stop - start > _WINDOW_COUNT * _WINDOW_TOKENS:
        starts = np.linspace(start, stop - _WINDOW_TOKENS, _WINDOW_COUNT, dtype=int)
        windows = [(first, first + _WINDOW_TOKENS - 1) for first in starts]
    max_length = _MAX_WINDOW_CHARACTERS * _WINDOW_COUNT // len(windows)
    parts = [tokens.joined[tokens.starts[i] : tokens.ends[j]][:max_length] for i, j in windows]
    return _WORD_PATTERN.findall(_IGNORED_PATTERN.sub(" ", to_plain_text(" ".join(parts))))


def detect_language(text: str, best_effort: bool = False) -> str | None:
    """Return the ISO 639-1 code of `text`, which holds only letters and spaces, or None if unsure.

    With `best_effort`, the likeliest language is returned even for a few words.
    """
    is_reliable, _, languages = pycld2.detect(text, isPlainText=True, bestEffort=best_effort)
    code: str = languages[0][1].partition("-")[0]
    return _ISO_CODES.get(code, code) if code != "un" and (is_reliable or best_effort) else None


def _collect_lower_case_words(words: list[str]) -> set[str]:
    """Return the lower-case `words`, excluding the particles of names."""
    lower_case, precedes_name = set(), False
    for word in reversed(words):
        if not (precedes_name and word in function_words.NAME_PARTICLES):
            precedes_name = not word.islower()
            if not precedes_name:
                lower_case.add(word)
    return lower_case


def _is_non_english(words: list[str]) -> bool:
    """Return whether `words` are clearly not English.

    Each distinct word counts once, and a name is evidence for no language.
    """
    letters = "".join(words)
    if len(letters.encode()) > 1.5 * len(letters):
        # A non-Latin script. Up to two such characters can be part of an emoticon.
        return len(letters) > 2
    distinct = set(map(str.lower, words))
    english = (distinct & FREQUENT_WORDS) - function_words.AMBIGUOUS
    lower_case = _collect_lower_case_words(words)
    infrequent = lower_case - FREQUENT_WORDS
    text = " ".join(words).lower()
    if not lower_case and len(words) >= _MIN_UNCASED_WORDS:
        # In Title Case or upper case, any word may be a name.
        return 2 * len(english) < len(distinct) and detect_language(text) in _COMMON_LANGUAGES
    if len(words) < 3 or not infrequent:
        return False
    is_headline = len(words) <= _MAX_HEADLINE_WORDS and distinct.isdisjoint(function_words.ENGLISH)
    has_function_word = is_headline and not infrequent.isdisjoint(function_words.NON_ENGLISH)
    if has_function_word and len(english) <= len(infrequent):
        return True
    has_accent = is_headline and not all(map(str.isascii, infrequent))
    if has_function_word or len(english) < len(infrequent) + has_accent:
        # Names can bias the result either way, so the language is also detected without them.
        text_without_names = " ".join(filter(lower_case.__contains__, words))
        is_english = detect_language(text_without_names, best_effort=True) == "en"
        if not is_english and detect_language(text, best_effort=True) in _COMMON_LANGUAGES:
            return True
        if is_headline and not english and all(map(_NON_ENGLISH_SUFFIX.search, infrequent)):
            return True
    has_evidence = len(words) > 3 and len(infrequent) * len(distinct) >= _MIN_EVIDENCE
    is_suspect = has_evidence and 2 * len(infrequent) > len(english)
    return is_suspect and detect_language(text) not in ("en", None)


def detect_unsupported_texts(tokens: Tokens, languages: Collection[str] | None) -> BoolArray:
    """Return True for each text of `tokens` that is clearly in none of `languages`.

    `languages` are ISO 639-1 codes that include "en", or None to accept every text. A text counts
    as English unless many of its words are infrequent, and its function words or the CLD2 language
    identifier agree. CLD2 alone misclassifies headlines, and is slower than scoring.
    """
    is_unsupported = np.zeros(len(tokens.text_starts) - 1, dtype=bool)
    if languages is None:
        return is_unsupported
    bounds = tokens.text_bounds()
    candidates = np.empty(len(bounds), np.int64)
    for index in candidates[: _find_candidates(tokens.traits, bounds, candidates)].tolist():
        if _is_non_english(words := _sample_words(tokens, bounds[index], bounds[index + 1])):
            is_multilingual = len(languages) > 1
            code = detect_language(" ".join(words), best_effort=True) if is_multilingual else "en"
            is_unsupported[index] = code == "en" or code not in languages
    return is_unsupported
