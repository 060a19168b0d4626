"""The class of `doc.spans["affect"]`, which stays aligned when the Doc is retokenized."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from spacy.tokens import Span, SpanGroup

from spacy_affect.affects import LABELS
from spacy_affect.errors import InputError
from spacy_affect.scores import pooling
from spacy_affect.scores.word_records import WORD_DTYPE, extract_token_scores


class AffectSpanGroup(SpanGroup):
    """spaCy does not update span groups on retokenization, so this one realigns when accessed."""

    __slots__ = ("token_count",)
    # The length of the Doc for which the spans were made.
    token_count: int

    def _realign(self) -> None:
        """Make the spans again from the stored character offsets, if the tokens have changed."""
        if not len(self) or len(doc := self.doc) == self.token_count:
            return
        words = np.frombuffer(self.attrs["words"], WORD_DTYPE)
        tags = np.argwhere(extract_token_scores(words)[:, pooling.TAGS] > 0).tolist()
        if len(tags) != len(self):
            raise InputError(
                'doc.spans["affect"] was edited and the Doc was then retokenized, which moves its '
                "spans. Retokenize before affect_scorer."
            )
        # Replaced in place, because SpanGroup.__delitem__ erases the wrong element.
        for index, (word, label) in enumerate(tags):
            start, end = int(words["start"][word]), int(words["end"][word])
            span = doc.char_span(start, end, LABELS[label], alignment_mode="expand")
            self[index] = span  # type: ignore[index]
        self.token_count = len(doc)

    def __getitem__(self, index: int) -> Span:
        self._realign()
        return super().__getitem__(index)

    def __iter__(self) -> Iterator[Span]:
        self._realign()
        return super().__iter__()

    def copy(self, *arguments: Any, **options: Any) -> SpanGroup:
        """Return a copy with realigned spans. The arguments are those of `SpanGroup.copy`."""
        self._realign()
        return super().copy(*arguments, **options)

    def to_bytes(self) -> bytes:
        """Return the serialized group, with realigned spans."""
        self._realign()
        return super().to_bytes()
