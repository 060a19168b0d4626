"""Detect the placeholders of Reddit and NewsAPI, such as "[removed]", which are not scored."""

import re

# Only a whole line is a placeholder: inside a sentence, "[removed]" is an editorial note.
_PLACEHOLDER = re.compile(
    r"(?m)^[ \t]*+\[ ?(?:[Dd]eleted|[Rr]emoved)(?: by \w{1,12})? ?\][ \t]*+\r?$"
)
PLACEHOLDER_MARKERS = ("[del", "[Del", "[rem", "[Rem", "[ R", "[ r", "[ D", "[ d")


def is_placeholder(text: str) -> bool:
    """Return whether `text` is only a placeholder, apart from surrounding whitespace."""
    return len(text) < 50 and bool(_PLACEHOLDER.fullmatch(text.strip()))


def mask_placeholders(text: str) -> str:
    """Return `text` with spaces for each line that is a placeholder, which preserves offsets."""
    return _PLACEHOLDER.sub(lambda match: " " * len(match[0]), text) if "[" in text else text
