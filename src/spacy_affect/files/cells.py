"""Convert the values in records to text and to valid JSON."""

import json
from typing import Any


class LargeInt(int):
    """A marker among a column's types for integers that a float64 cannot represent exactly."""


def format_cell_value(value: Any) -> str:
    """Return `value` as text: "" for None and NaN, and JSON for a dict or a list."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, dict | list):
        return json.dumps(replace_non_finite(value), ensure_ascii=False, default=str)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def replace_non_finite(value: Any) -> Any:
    """Return `value` with None for NaN and infinities at any depth, since JSON lacks them."""
    if isinstance(value, dict):
        return {key: replace_non_finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(replace_non_finite, value))
    return None if isinstance(value, float) and value - value != 0 else value
