"""The interface between a model and the rest of the library."""

from dataclasses import dataclass
from typing import Protocol

from spacy_affect.affects import BoolArray, FloatArray
from spacy_affect.text.tokens import Tokens

ENGLISH_ONLY = ("en",)


@dataclass(slots=True)
class WordRatings:
    """A model's output for each token in its context. Outputs for punctuation are ignored.

    The valence of any part of a sentence is the weighted mean of its words' values, and its emotion
    logits are the weighted mean of theirs. That is why the words' contributions sum to the valence.

    Attributes:
        affects: Tags of shape (len(AFFECTS), token_count).
        value: Each token's valence, from -1 to 1.
        weight: Each token's positive weight in the mean of `value`.
        emotion_logits: Logits of shape (len(EMOTIONS), token_count).
        emotion_weight: Each token's positive weight in the mean of `emotion_logits`.
        tone: How the text presents what each token refers to, from -1 to 1, or None if the model
            does not predict tone.
    """

    affects: BoolArray
    value: FloatArray
    weight: FloatArray
    emotion_logits: FloatArray
    emotion_weight: FloatArray
    tone: FloatArray | None = None


class Model(Protocol):
    """Any object with these members is a model.

    A model may also have the attribute `languages`: the ISO 639-1 codes of the languages that it
    supports, which must include "en", or None for every language. The default is `("en",)`.

    Attributes:
        is_slow: Whether to use small batches and a progress bar.
    """

    is_slow: bool

    def rate(self, tokens: Tokens) -> WordRatings:
        """Return the ratings of `tokens`, of which there is at least one.

        A text's ratings must not depend on the other texts in the batch. If the caller scores in
        several threads, this method is called concurrently.
        """

    def to_files(self) -> dict[str, bytes]:
        """Return the contents of the files that a saved pipeline stores, by file name.

        A model whose files can change also needs `from_files(files)`, which returns the model that
        they hold. Loading a pipeline calls it on the model that the config creates.
        """
