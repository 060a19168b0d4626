"""Generate the regular inflections of an English word."""

import re

_MIN_WORD_LENGTH = 3
_CONSONANT_Y_ENDING = re.compile(r"[^aeiou]y$")
_SIBILANT_ENDING = re.compile(r"(?:[sxzo]|[cs]h)$")
_DOUBLING_ENDING = re.compile(r"(?:[^aeiou]|qu)[aeiou][^aeiouwxy]$")
_SYLLABLE_PATTERN = re.compile(r"[aeiouy]+")


def list_inflections(word: str) -> list[str]:
    """Return the plural or third-person, past and -ing forms of the lower-case `word`."""
    if len(word) < _MIN_WORD_LENGTH or not word.isalpha():
        return []
    if _CONSONANT_Y_ENDING.search(word):
        return [word[:-1] + "ies", word[:-1] + "ied", word + "ing"]
    if word.endswith("sis"):
        return [word[:-2] + "es"]
    if word.endswith("e"):
        stem = word if word.endswith("ee") else re.sub("ie$", "y", word).removesuffix("e")
        return [word + "s", word + "d", stem + "ing"]
    stems = [word]
    if _DOUBLING_ENDING.search(word):
        # One syllable always doubles ("hopped", not "hoped"). In longer words it depends on stress.
        stems = [word + word[-1], *stems[: len(_SYLLABLE_PATTERN.findall(word)) > 1]]
    plurals = [word + "s", *[word + "es"] * bool(_SIBILANT_ENDING.search(word))]
    return [*plurals, *(stem + ending for stem in stems for ending in ("ed", "ing"))]
