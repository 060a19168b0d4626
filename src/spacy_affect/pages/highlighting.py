"""Split a text at its affect words, for the `marked` macro."""

from collections.abc import Iterable
from dataclasses import dataclass

from spacy_affect.affects import Evidence


@dataclass(frozen=True)
class Segment:
    """An affect word with its `evidence` and `leading_affect`, or the `text` between two."""

    text: str
    evidence: Evidence | None = None
    leading_affect: str | None = None


def split_segments(
    text: str, words: Iterable[tuple[Evidence, str | None]], start: int = 0, end: int | None = None
) -> list[Segment]:
    """Split `text[start:end]` at those of `words` that have a leading affect.

    `words` are pairs from `ScoredBatch.build_evidence` and `list_leading_affects`, in text order.
    """
    end = len(text) if end is None else end
    segments = []
    for word, leading_affect in words:
        if leading_affect and start <= word.start and word.end <= end:
            segments.append(Segment(text[start : word.start]))
            segments.append(Segment(text[word.start : word.end], word, leading_affect))
            start = word.end
    return [segment for segment in [*segments, Segment(text[start:end])] if segment.text]
