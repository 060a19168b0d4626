"""`ScoredBatch`, the result of scoring a batch of texts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from spacy_affect import affects
from spacy_affect.affects import AFFECTS, BoolArray, Evidence, FloatArray, IntArray
from spacy_affect.scores import pooling
from spacy_affect.scores import word_records as records
from spacy_affect.scores.aggregation import aggregate_scores
from spacy_affect.text.quotations import compute_quotation_mask
from spacy_affect.text.targets import Mentions
from spacy_affect.text.tokens import Tokens

# Indexed by has_words + 2 * is_unsupported.
_STATUSES = np.array([affects.BLANK, affects.OK, affects.NOT_ENGLISH, affects.NOT_ENGLISH], object)


@dataclass
class ScoredBatch:
    """A batch of texts with the scores of its tokens.

    Attributes:
        tokens: The tokens of all the texts.
        token_scores: A row for each token, as `pooling` defines. It is zero for punctuation, and
            for a token that was not scored.
        tone: The tone toward each token, or None if the model does not predict it.
        is_unsupported: True for each text in a language that the model does not support.
        mentions: The mentions of the targets, or None if there are no targets.
    """

    tokens: Tokens
    token_scores: FloatArray
    tone: FloatArray | None
    is_unsupported: BoolArray
    mentions: Mentions | None = None

    @classmethod
    def from_tags(cls, tokens: Tokens, tags: BoolArray) -> ScoredBatch:
        """Return a batch without valence or emotions. `tags` has a row for each affect."""
        token_scores = np.zeros((len(tokens), pooling.COLUMN_COUNT), dtype=np.float32)
        token_scores[:, pooling.WORDS], token_scores[:, pooling.TAGS] = tokens.is_word, tags.T
        return cls(tokens, token_scores, None, np.zeros(len(tokens.text_starts) - 1, dtype=bool))

    def __len__(self) -> int:
        return len(self.is_unsupported)

    @cached_property
    def sentence_sums(self) -> FloatArray:
        """The sum of the token scores in each sentence."""
        return pooling.sum_by_sentence(self.token_scores, self.tokens.sentence)

    @cached_property
    def sentence_has_words(self) -> BoolArray:
        """True for each sentence that has a word, whether or not it was scored."""
        return np.logical_or.reduceat(self.tokens.is_word, self.tokens.sentence_starts)

    @cached_property
    def is_quoted(self) -> BoolArray:
        """True for each token inside a quotation."""
        return compute_quotation_mask(self.tokens)

    @cached_property
    def statuses(self) -> NDArray[np.object_]:
        """The status of each text: "ok", "blank" or "not_english"."""
        bounds = self.sentence_has_words.nonzero()[0].searchsorted(self.tokens.sentence_bounds())
        return _STATUSES.take((bounds[1:] > bounds[:-1]) + 2 * self.is_unsupported)

    @cached_property
    def word_records(self) -> list[records.WordRecords]:
        """The records of the scored words of each text."""
        return records.build_word_records(self.tokens, self.token_scores, self.tone, self.is_quoted)

    def compute_totals(self) -> FloatArray:
        """Return a row of totals for each text, as `aggregation` defines."""
        return aggregate_scores(self.sentence_sums, self.tokens.sentence_bounds())

    def compute_contributions(self) -> FloatArray:
        """Return each token's contribution to its sentence's valence, as the evidence shows it."""
        sentence, flags = self.tokens.sentence, self.tokens.traits
        return pooling.compute_contributions(self.token_scores, self.sentence_sums, sentence, flags)

    def compute_raw_contributions(self) -> FloatArray:
        """Return each token's contribution before those of function words move to the next word."""
        sentence = self.tokens.sentence
        return pooling.divide_by_weights(self.token_scores, self.sentence_sums, sentence)

    def find_tags(self) -> tuple[IntArray, IntArray]:
        """Return the token index and the index into `AFFECTS` of each tag, in token order."""
        flat_indices = (self.token_scores[:, pooling.TAGS] > 0).ravel().nonzero()[0]
        return np.divmod(flat_indices, len(AFFECTS))

    def build_evidence(self, text_index: int) -> list[Evidence]:
        """Return each scored word of text `text_index`. The contributions sum to its valence."""
        text_offset = -int(self.tokens.text_starts[text_index])
        words = self.word_records[text_index]
        return records.build_evidence(words, self.tokens.joined, text_offset)

    def list_leading_affects(self, text_index: int) -> list[str | None]:
        """Return the leading affect, or None, of each word that `build_evidence` returns."""
        token_scores = records.extract_token_scores(self.word_records[text_index])
        indices = pooling.find_leading_affects(token_scores).tolist()
        return [AFFECTS[index] if index >= 0 else None for index in indices]
