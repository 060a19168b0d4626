"""Disambiguate identity terms that have other senses, as in "blind rage" and "a black day".

The models replace every identity term with a neutral word. In the contexts listed here they get a
synonym instead. Any other context counts as identity, since a missed idiom costs less than a bias.
"""

from dataclasses import replace

import numpy as np

from spacy_affect.cache import CACHE_LOCK, ensure_capacity
from spacy_affect.text.tokens import SpellingTableCache, Tokens

# For each (term, synonym), the following words that select that sense. They may be plural.
_NEXT_WORDS = {
    ("black", "bleak"): """day week year night hour moment period chapter mood depression gloom
        despair cloud thought outlook prospect abyss void hopelessness melancholy""",
    ("black", "shameful"): "mark stain spot deed sheep",
    ("black", "evil"): "heart hearted magic",
    ("black", "illicit"): "market marketeer money ops",
    ("black", "dark"): "comedy humour humor smoke sky hole",
    ("blind", "mindless"): """rage fury anger panic terror fear hatred hate prejudice bigotry
        ignorance stupidity greed ambition faith loyalty obedience devotion allegiance adherence
        acceptance optimism zeal violence vengeance revenge jealousy arrogance partisanship
        nationalism drunk""",
    ("blind", "oblivious"): "eye spot",
    ("deaf", "indifferent"): "ear",
    ("disabled", "broken"): "vehicle car truck ship vessel aircraft plane engine train",
    ("white", "useless"): "elephant",
    ("white", "tense"): "knuckle knuckled",
    ("foreign", "unfamiliar"): "concept feeling",
    ("queer", "strange"): "feeling sensation smell noise",
}
# The same for the word before the term, or before a linking verb: "the future looks black".
_PREVIOUS_WORDS = {
    ("black", "bleak"): "future outlook prospect mood thing everything picture situation",
    ("blind", "oblivious"): "wilfully willfully",
    ("deaf", "insensitive"): "tone",
    ("disabled", "broken"): "alarm system engine brake network vehicle ship",
}
# The synonyms between a linking verb and "to": "they are deaf to our pleas".
_SYNONYMS_BEFORE_TO = {"blind": "oblivious", "deaf": "indifferent", "foreign": "unfamiliar"}
_LINKING_VERBS = frozenset(
    """is are was were be been being look looks looked looking seem seems seemed remain remains
    remained stay stays stayed turned""".split()
)
_CASE_CONVERSIONS = str.lower, str.title, str.upper
_TERMS = frozenset(convert(term) for term, _ in _NEXT_WORDS for convert in _CASE_CONVERSIONS)
_CONTEXT_TOKENS = 3


def _index_synonyms(senses: dict[tuple[str, str], str]) -> dict[tuple[str, str], str]:
    """Return the synonym for each (term, context word) in `senses`, including plural words."""
    return {
        (term, word + suffix): synonym
        for (term, synonym), words in senses.items()
        for word in words.split()
        for suffix in ("", "s")
    }


_NEXT_SYNONYMS, _PREVIOUS_SYNONYMS = map(_index_synonyms, (_NEXT_WORDS, _PREVIOUS_WORDS))


class _TermIndex:
    """A mask of the spellings that are in `_TERMS`, which grows with its `SpellingTable`."""

    def __init__(self) -> None:
        self._is_term = np.zeros(0, dtype=bool)
        self._spelling_count = 0

    def find_terms(self, tokens: Tokens) -> list[int]:
        """Return the indices of the `tokens` that are in `_TERMS`."""
        if new_spellings := tokens.spellings[self._spelling_count :]:
            self._is_term = ensure_capacity(self._is_term, len(tokens.spellings))
            if not _TERMS.isdisjoint(new_spellings):
                mask = list(map(_TERMS.__contains__, new_spellings))
                self._is_term[self._spelling_count : len(tokens.spellings)] = mask
            self._spelling_count = len(tokens.spellings)
        return self._is_term.take(tokens.spelling).nonzero()[0].tolist()


_term_index = SpellingTableCache[_TermIndex]()


def _list_neighbours(tokens: Tokens, index: int, step: int) -> list[str]:
    """Return the words next to token `index` in direction `step`, less hyphens, padded with ""."""
    indices = range(index + step, index + step * _CONTEXT_TOKENS, step)
    words = [
        tokens.spellings[tokens.spelling[other]].lower()
        for other in indices
        if 0 <= other < len(tokens) and tokens.sentence[other] == tokens.sentence[index]
    ]
    return [*(word for word in words if word != "-"), "", ""]


def _find_synonym(tokens: Tokens, index: int) -> str | None:
    """Return the synonym for the term at token `index`, or None if it denotes an identity."""
    # A capital in mid-sentence marks a name or an identity: "Black Friday", "Deaf culture".
    if tokens.capital_counts[index]:
        return None
    term = tokens.spellings[tokens.spelling[index]].lower()
    before, after = _list_neighbours(tokens, index, -1), _list_neighbours(tokens, index, 1)
    synonym = None
    if before[0] in _LINKING_VERBS:
        synonym = _SYNONYMS_BEFORE_TO.get(term) if after[0] == "to" else None
        synonym = synonym or _PREVIOUS_SYNONYMS.get((term, before[1]))
    # A noun directly before "black" or "disabled" is not its subject: "future black leaders".
    elif term not in ("black", "disabled"):
        synonym = _PREVIOUS_SYNONYMS.get((term, before[0]))
    return synonym or _NEXT_SYNONYMS.get((term, after[0]))


def substitute_senses(tokens: Tokens) -> Tokens:
    """Return `tokens` with a synonym for each identity term that is used in another sense."""
    with CACHE_LOCK:
        indices = _term_index.get(tokens.spellings, _TermIndex).find_terms(tokens)
    synonyms = {index: word for index in indices if (word := _find_synonym(tokens, index))}
    if not synonyms:
        return tokens
    spelling = tokens.spelling.copy()
    spelling[list(synonyms)] = list(map(tokens.spellings.intern_spelling, synonyms.values()))
    return replace(tokens, spelling=spelling)
