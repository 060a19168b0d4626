"""A complete model, whose scores a test can calculate exactly."""

import numpy as np

from spacy_affect import AFFECTS, EMOTIONS
from spacy_affect.models.protocol import WordRatings

WORD_VALENCES = {"sweet": 0.8, "sour": -0.4}
TARGET_TONES = {"ada": 0.5, "quill": 0.1, "bram": -0.6}


class ToyModel:
    """Every word weighs the same. "sweet" is joy and "sour" is anger; "very" doubles a tone."""

    is_slow = False

    def __init__(self):
        self.rated_words = []

    def rate(self, tokens):
        words = [word.lower().removesuffix("'s") for word in tokens.words()]
        self.rated_words += words
        value = np.array([WORD_VALENCES.get(word, 0) for word in words], dtype=np.float32)
        affects = np.zeros((len(AFFECTS), len(words)), dtype=bool)
        affects[AFFECTS.index("joy")], affects[AFFECTS.index("anger")] = value > 0, value < 0
        logits = np.where(affects[: len(EMOTIONS)], 20, -4).astype(np.float32)
        is_intensified = np.isin(tokens.sentence, tokens.sentence[np.array(words) == "very"])
        tone = np.array([TARGET_TONES.get(word, 0) for word in words]) * (1 + is_intensified)
        weight = np.ones(len(words), dtype=np.float32)
        return WordRatings(affects, value, weight, logits, weight.copy(), tone.clip(-1, 1))

    def to_files(self):
        return {}
