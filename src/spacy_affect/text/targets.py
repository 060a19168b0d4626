"""Normalize the targets of the `about` setting, and find their mentions in texts."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from spacy_affect.affects import BoolArray, IntArray
from spacy_affect.errors import InputError
from spacy_affect.text.repair import repair_text, restore_original_offsets
from spacy_affect.text.terms import TermMatcher, TermMatches, check_term, tokenize_terms
from spacy_affect.text.tokens import Tokens

# One term, several terms, or the terms of each target by name.
TargetSpec = str | Iterable[str] | Mapping[str, str | Iterable[str]]
# (name, terms) pairs, which are hashable and so can key a cache.
TargetTerms = tuple[tuple[str, tuple[str, ...]], ...]
_CLITIC_PATTERN = re.compile(r"(?:&[\w#;]{1,12};|['’‘ʼ`´])(?:s|ll|d|re|ve)$", re.IGNORECASE)


def _find_clitic_start(word: str) -> int:
    """Return the offset of a clitic such as "'s", even a corrupted one, or `len(word)`."""
    repaired = repair_text(word)
    if not (clitic := _CLITIC_PATTERN.search(repaired.text, 1)):
        return len(word)
    start, end = np.array([[0], [clitic.start()]], dtype=np.int64)
    if repaired.repairs:
        restore_original_offsets(np.array(repaired.repairs, dtype=np.int64), start, end)
    return int(end[0])


def _normalize_terms(value: object) -> tuple[str, ...]:
    terms = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not terms or not all(isinstance(term, str) for term in terms):
        raise InputError(f"A target needs one or more terms as strings, not {value!r}.")
    return terms


def normalize_targets(about: TargetSpec | None) -> TargetTerms:
    """Return the name and terms of each target in `about`. An unnamed term is its own name.

    Raises:
        InputError: A target has no terms, or a term is not a string.
    """
    if isinstance(about, Mapping):
        return tuple((str(name), _normalize_terms(terms)) for name, terms in about.items())
    terms = about if isinstance(about, str) or not isinstance(about, Iterable) else list(about)
    if terms is None or terms == []:
        return ()
    return tuple((term, (term,)) for term in dict.fromkeys(_normalize_terms(terms)))


@dataclass(slots=True)
class Mentions:
    """The mentions of targets in a batch.

    Attributes:
        names: Each target's name.
        matches: The token range of each mention. Its `term_indices` index `names`.
        has_clitic: True for each target that has a term ending in a clitic such as "'s".
    """

    names: list[str]
    matches: TermMatches
    has_clitic: list[bool]

    def compute_offsets(self, tokens: Tokens) -> tuple[IntArray, IntArray]:
        """Return the start offsets and the end offsets of the mentions in `tokens.joined`.

        A clitic is excluded unless the target `has_clitic`, so "Okafor's" mentions "Okafor".
        """
        last_tokens = self.matches.end_indices - 1
        ends = tokens.ends[last_tokens]
        pairs = zip(last_tokens.tolist(), self.matches.term_indices.tolist(), strict=True)
        for row, (token, target) in enumerate(pairs):
            if "'" in tokens.spellings[tokens.spelling[token]] and not self.has_clitic[target]:
                start = tokens.starts[token]
                ends[row] = start + _find_clitic_start(tokens.joined[start : ends[row]])
        return tokens.starts[self.matches.start_indices], ends


class TargetMatcher:
    """A matcher for the mentions of `targets`.

    Raises:
        InputError: A term contains no word, or has a wildcard before its end.
    """

    def __init__(self, targets: TargetTerms) -> None:
        self.names = [name for name, _ in targets]
        all_terms = [*terms for _, terms in targets]
        term_words = tokenize_terms(all_terms)
        for term, words in zip(all_terms, term_words, strict=True):
            check_term(term, words, f"Target term {term!r}")
        self._matcher = TermMatcher(term_words)
        self._target_by_term = np.repeat(range(len(targets)), [len(terms) for _, terms in targets])
        self._has_clitic = [any(map(_CLITIC_PATTERN.search, terms)) for _, terms in targets]

    def find_mentions(self, tokens: Tokens, token_mask: BoolArray | None = None) -> Mentions:
        """Return the mentions in `tokens` that are entirely within `token_mask`, if there is one.

        The mentions of one target never overlap.
        """
        matches = self._matcher.find_matches(tokens)
        if token_mask is not None:
            token_indices, rows = matches.expand_ranges()
            matches = matches.take(np.setdiff1d(rows, rows[~token_mask[token_indices]]))
        matches.term_indices = self._target_by_term[matches.term_indices]
        return Mentions(self.names, matches.drop_overlaps(matches.term_indices), self._has_clitic)
