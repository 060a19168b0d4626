"""The transformer's input: the text without markup, and with names and identities masked.

A pretrained transformer is biased about famous names and social groups. So names are replaced by
placeholders, and identity terms by neutral aliases, in both training and inference.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spacy_affect.affects import BoolArray
from spacy_affect.text.flags import ATTACHES_TO_NEXT
from spacy_affect.text.identity import IDENTITY_ALIASES, IDENTITY_TERMS, UNMASKED_PROPER_NOUNS
from spacy_affect.text.tokens import Tokens

# Each can name a person, a location or a company. They are assigned in order of appearance.
PLACEHOLDER_NAMES = (
    "Morgan",
    "Preston",
    "Clayton",
    "Milton",
    "Warren",
    "Weston",
    "Dalton",
    "Benton",
)

_COMMON_NOUNS = frozenset(
    """president vice senator sen rep representative gov governor mayor minister prime secretary
    general gen attorney judge speaker chief leader chancellor director officer prof professor
    police court supreme department ministry state house committee council party army navy
    university hospital war day hurricane storm typhoon cyclone massacre rs""".split()
)
_NEVER_MASKED = _COMMON_NOUNS | IDENTITY_TERMS | UNMASKED_PROPER_NOUNS
# After these, a capital is emphasis: "a Great day".
_BEFORE_EMPHASIS = frozenset("a an so very really too #".split())
_NAME_PARTICLES = frozenset("- & al el bin ibn van von der de da del di la le".split())
_POSSESSIVES = frozenset({"his", "her", "him", "hers"})
_MAX_CAPITALISED_FRACTION = 0.6
# A longer token is a code or a hash, whose many subwords would dominate its sentence's mean.
_MAX_WORD_LENGTH = 80


@dataclass(slots=True)
class MaskedPassage:
    """The `units` of text, each with its leading space, and the index of each token's unit."""

    units: list[str]
    unit_indices: list[int]


def _get_stem(word: str) -> str:
    return word.partition("'")[0].rstrip(".").lower()


def _detect_names(
    words: list[str], is_known_name: list[bool], capital_counts: list[bool]
) -> list[bool]:
    """Return True for known names, capitalised words used as names, and particles between them."""
    is_capitalised = [word[0].isupper() and (len(word) < 3 or not word.isupper()) for word in words]
    # One lower-case word can make a Title Case headline count as ordinary case, so check again.
    is_sentence_case = sum(is_capitalised) <= _MAX_CAPITALISED_FRACTION * len(words)
    names = [
        is_name and _get_stem(word) not in UNMASKED_PROPER_NOUNS
        for word, is_name in zip(words, is_known_name, strict=True)
    ]
    for index, word in enumerate(words):
        if is_capitalised[index] and capital_counts[index] and _get_stem(word) not in _NEVER_MASKED:
            adjoins_name = any(is_known_name[max(index - 1, 0) : index + 2])
            names[index] |= adjoins_name or (
                is_sentence_case and words[index - 1] not in _BEFORE_EMPHASIS
            )
    for index in range(1, len(words) - 1):
        if words[index] in _NAME_PARTICLES and names[index - 1]:
            names[index] = any(names[index + 1 : index + 3]) and (
                names[index + 1] or words[index + 1] in _NAME_PARTICLES
            )
    return names


def _mask_identity(word: str, precedes_noun: bool) -> str:
    """Return the alias of `word` if it is an identity term, or else `word`."""
    lower = word.lower()
    stem, apostrophe, clitic = lower.partition("'")
    if lower in _POSSESSIVES:
        alias = "his" if precedes_noun else "him"
    elif lower in IDENTITY_ALIASES or stem.rstrip(".") not in IDENTITY_ALIASES:
        alias = IDENTITY_ALIASES.get(lower, lower)
    else:
        alias = IDENTITY_ALIASES[stem.rstrip(".")] + (
            apostrophe + clitic or "." * stem.endswith(".")
        )
    if alias == lower and _get_stem(lower) not in IDENTITY_TERMS:
        return word
    return alias.capitalize() if alias.rstrip(".") == "mr" else alias


def mask_passage(
    tokens: Tokens,
    is_name: BoolArray,
    start: int,
    stop: int,
    placeholders: Sequence[str] = PLACEHOLDER_NAMES,
) -> MaskedPassage:
    """Return the masked text of the `tokens` from index `start` up to `stop`.

    `is_name` marks the known names. Each distinct name becomes the next of `placeholders`.
    """
    span = slice(start, stop)
    words = [tokens.spellings[index] for index in tokens.spelling[span].tolist()]
    is_word = tokens.is_word[span]
    has_space = [True, *(tokens.starts[span][1:] > tokens.ends[span][:-1]).tolist()]
    is_content_word = [*(is_word & (tokens.traits[span] & ATTACHES_TO_NEXT == 0)).tolist(), False]
    is_sentence_start = np.diff(tokens.sentence[span], prepend=-1).astype(bool).tolist()
    is_ordinary_case = tokens.in_ordinary_case[tokens.sentence[span]].tolist()
    is_upper_case = not any(map(str.islower, words)) and sum(map(str.isupper, words)) > 1
    names = _detect_names(words, is_name[span].tolist(), tokens.capital_counts[span].tolist())

    passage = MaskedPassage([], [])
    placeholder_by_name: dict[str, str] = {}
    for index, word in enumerate(words):
        if names[index]:
            end = index
            while end + 1 < len(words) and names[end + 1] and "'" not in words[end]:
                end += 1
            if index and names[index - 1] and "'" not in words[index - 1]:
                passage.unit_indices.append(len(passage.units) - 1)
                continue
            # Keyed by the last word, so that "Ann Lee" and a later "Lee" are one person.
            word = placeholder_by_name.setdefault(
                _get_stem(words[end]), placeholders[len(placeholder_by_name) % len(placeholders)]
            )
            word += "".join(words[end].partition("'")[1:]).lower()
        else:
            if is_upper_case or (
                not is_ordinary_case[index] and word.istitle() and word[:2] not in ("I", "I'")
            ):
                word = word.lower()
            word = (
                _mask_identity(word, is_content_word[index + 1])
                if len(word) <= _MAX_WORD_LENGTH
                else "something"
            )
            if is_sentence_start[index]:
                word = word[0].upper() + word[1:]
        passage.unit_indices.append(len(passage.units))
        passage.units.append(" " * has_space[index] + word)
    return passage
