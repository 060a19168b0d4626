"""Generate typos, so that a model learns to be robust to them."""

import random
import re

_LONG_WORD_PATTERN = re.compile(r"\b[a-z]{5,}\b")


def insert_typo(text: str, rng: random.Random) -> str:
    """Return `text` with a typo in one long word: a swap, omission, doubling or wrong vowel."""
    if not (matches := list(_LONG_WORD_PATTERN.finditer(text))):
        return text
    word = rng.choices(matches, [len(match[0]) ** 2 for match in matches])[0]
    offset = rng.randrange(word.start() + 1, word.end() - 1)
    first, second = text[offset], text[offset + 1]
    typos = [second + first, second, first + first + second]
    if first in "aeiou":
        typos.append(rng.choice("aeiou") + second)
    return text[:offset] + rng.choice(typos) + text[offset + 2 :]
