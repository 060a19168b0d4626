"""Correction of a misspelt word to an affect word that is one edit away."""

from collections.abc import Iterable

_MIN_WORD_LENGTH = 5


def _compute_keys(word: str) -> tuple[str, str]:
    """Return two keys, of which one survives any edit. The first letter is rarely wrong."""
    return word[:3], f"{word[0]} {word[-2:]}"


def _is_one_edit_apart(typo: str, word: str) -> bool:
    """Return True for one insertion, deletion, transposition or vowel substitution."""
    prefix_length = [*map(str.__eq__, typo, word, strict=False), False].index(False)
    typo, word = typo[prefix_length:], word[prefix_length:]
    is_transposition = typo[1::-1] + typo[2:] == word
    is_vowel_change = typo[1:] == word[1:] and {typo[:1], word[:1]} <= set("aeiouy")
    return is_transposition or is_vowel_change or typo[1:] == word or typo == word[1:]


class SpellingCorrector:
    """Corrects to `words`, which are in descending order of frequency. The first match is used."""

    def __init__(self, words: Iterable[str]) -> None:
        # Indexed by key, and then by length.
        self._candidates: dict[str, dict[int, list[str]]] = {}
        for word in words:
            for key in _compute_keys(word):
                self._candidates.setdefault(key, {}).setdefault(len(word), []).append(word)

    def correct_word(self, typo: str) -> str | None:
        """Return the word that is one edit from `typo`, or None if there is none."""
        if (length := len(typo)) < _MIN_WORD_LENGTH:
            return None
        for key in _compute_keys(typo):
            if words_by_length := self._candidates.get(key):
                for size in (length, length + 1, length - 1):
                    for word in words_by_length.get(size, ()):
                        if _is_one_edit_apart(typo, word):
                            return word
        return None
