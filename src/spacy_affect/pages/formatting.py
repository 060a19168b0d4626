"""Format numbers and labels for display, and validate URLs.

Numbers use the Unicode minus sign, zero has no sign, and a missing or non-finite value is a dash.
Each key of `FORMATTERS` is a Jinja filter, and a valid value in a table's `formats`.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable
from numbers import Integral

from spacy_affect.errors import escape_control_characters

MAX_LABEL_LENGTH = 44
MISSING_PLACEHOLDER = "–"
_HTTP_URL_PATTERN = re.compile(r"https?://[^\s/\\]\S*", re.IGNORECASE)


def parse_http_url(value: object) -> str | None:
    """Return `value`, stripped, if it is an http or https URL. No other value may become a link."""
    match = _HTTP_URL_PATTERN.fullmatch(value.strip()) if isinstance(value, str) else None
    return match[0] if match else None


def _truncate_text(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1].rstrip() + "…"


def _measure_common_prefix(left: str, right: str) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((offset for offset, (a, b) in pairs if a != b), min(len(left), len(right)))


def _shorten_name(name: str, prefix_length: int) -> str:
    """Truncate `name`, keeping its start and the text at offset `prefix_length`.

    That offset is where `name` first differs from the most similar other name.
    """
    if len(name) <= MAX_LABEL_LENGTH or prefix_length < MAX_LABEL_LENGTH - 6:
        return _truncate_text(name, MAX_LABEL_LENGTH)
    head = _truncate_text(name, MAX_LABEL_LENGTH // 2)
    tail_length = MAX_LABEL_LENGTH - len(head)
    start = name.rfind(" ", 0, prefix_length) + 1
    if prefix_length - start >= tail_length // 2:
        start = prefix_length - tail_length // 3
    return head + _truncate_text(name[start:], tail_length)


def shorten_labels(labels: Iterable[object]) -> list[str]:
    """Return `labels` truncated to `MAX_LABEL_LENGTH`. Distinct labels stay distinct.

    If two would become equal, one gets a suffix such as " (2)", which may exceed the limit.
    """
    originals = list(map(str, labels))
    names = {label: " ".join(escape_control_characters(label).split()) for label in originals}
    sorted_names = sorted(set(names.values()))
    short_names = {}
    for index, name in enumerate(sorted_names):
        # The name with the longest common prefix is adjacent in sorted order.
        neighbours = sorted_names[max(index - 1, 0) : index + 2]
        lengths = [_measure_common_prefix(name, other) for other in neighbours if other != name]
        short_names[name] = _shorten_name(name, max(lengths, default=0))
    unique_names = {}
    use_counts: Counter[str] = Counter()
    for label in sorted(names):
        name = stem = short_names[names[label]]
        while use_counts[name]:
            use_counts[stem] += 1
            name = f"{stem} ({use_counts[stem]})"
        use_counts[name] += 1
        unique_names[label] = name
    return [unique_names[label] for label in originals]


def format_number(value: float | None, digits: int | None = None) -> str:
    """Format `value` with `digits` decimals, such as "1,234" or "−0.123".

    The default is no decimals for an integer, three for a magnitude below 1, and otherwise two.
    """
    if value is None or not math.isfinite(value):
        return MISSING_PLACEHOLDER
    if digits is None:
        digits = 0 if isinstance(value, Integral) else 3 if abs(value) < 1 else 2
    return f"{float(value):z,.{digits}f}".replace("-", "−")


def format_signed(value: float | None, digits: int = 2) -> str:
    """Format `value` with `digits` decimals and its sign: "+0.12", "−0.12" or "0.00"."""
    text = format_number(value, digits)
    return f"+{text}" if text[0].isdigit() and text.strip("0.") else text


def format_count(value: float | None) -> str:
    """Format `value` without decimals, such as "1,200"."""
    return format_number(value, 0)


def format_percent(fraction: float | None, digits: int = 0) -> str:
    """Format `fraction` as a percentage with `digits` decimals: 0.25 is "25%"."""
    text = format_number(None if fraction is None else 100 * fraction, digits)
    return text if text == MISSING_PLACEHOLDER else f"{text}%"


def format_p_value(value: float | None) -> str:
    """Format `value` with three decimals, or as "< 0.001"."""
    return "< 0.001" if value is not None and value < 0.001 else format_number(value, 3)


def format_quantity(count: float, singular: str, plural: str | None = None) -> str:
    """Format `count` with a noun, such as "1,200 articles". `plural` defaults to `singular` + s."""
    return f"{format_count(count)} {singular if count == 1 else plural or singular + 's'}"


FORMATTERS: dict[str, Callable[..., str]] = {
    "number": format_number,
    "signed": format_signed,
    "count": format_count,
    "percent": format_percent,
    "p_value": format_p_value,
    "counted": format_quantity,
}
