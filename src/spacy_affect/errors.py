"""The errors that a user can correct, and the escaping of text for a terminal."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

_CONTROL_CHARACTERS = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


class InputError(ValueError):
    """An invalid argument or input file. The one-line message names it and says what to do."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed. The message has the install command."""


def escape_control_characters(text: str) -> str:
    """Return `text` with backslash escapes for the characters that could control a terminal."""
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Raise MissingExtraError, naming `extra`, if an import in the block finds no module."""
    try:
        yield
    except ModuleNotFoundError as error:
        hint = f'In a clone of spacy-affect, run: pip install ".[{extra}]"'
        raise MissingExtraError(f"{error.name} is not installed. {hint}") from error
