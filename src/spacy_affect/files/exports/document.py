"""The input of an export's reader, and the helpers that the readers share."""

import re
from dataclasses import dataclass
from functools import cached_property

from spacy_affect.files.records import Record
lazy from spacy_affect.files.dates import AmbiguousDateError, parse_dates

COPYRIGHT = re.compile(r"(?:Copyright|©|\([cC]\))\W.{0,40}\d{4}")


@dataclass
class TextDocument:
    """The stripped `lines` of a text, Word, RTF or HTML file, blank ones included.

    If `is_wrapped`, a paragraph may span several lines. Otherwise each line is a paragraph.
    """

    lines: list[str]
    is_wrapped: bool

    @cached_property
    def text(self) -> str:
        """The joined lines, with each no-break space replaced by a space."""
        return "\n".join(self.lines).replace("\xa0", " ")


def format_date(text: str | None) -> str | None:
    """Return the day in `text` as YYYY-MM-DD, or `text` itself if it is invalid or ambiguous."""
    try:
        (timestamp,) = parse_dates([text or ""], "")
    except AmbiguousDateError:
        return text
    return timestamp.date().isoformat() if timestamp else text


def build_record(article: Record, fields: Record, prefix: str) -> Record:
    """Return `article` and then the export's other `fields`, with `prefix` where names collide."""
    return article | {
        f"{prefix}_{name}" if name in article else name: value for name, value in fields.items()
    }
