"""Attribution of a sentence's valence to its words, from each word's estimated effect."""

import numpy as np

from spacy_affect.affects import BoolArray, FloatArray, IntArray

_EPSILON = 1e-6


def compute_values_and_weights(
    effects: FloatArray, valences: FloatArray, sentence: IntArray, is_word: BoolArray
) -> tuple[FloatArray, FloatArray]:
    """Return values from -1 to 1, and weights, whose mean in each sentence is its valence.

    `effects` estimate the change in `valences` if each word were removed. They do not sum to the
    valence, since either of two synonyms can be removed with little change. The remainder is
    distributed mainly to the words whose effect has its sign.
    """

    def sum_words(values: FloatArray | BoolArray) -> FloatArray:
        return np.bincount(sentence, values * is_word)[sentence].astype(np.float64)

    valence = valences[sentence].astype(np.float64)
    remainder = valence - sum_words(effects)
    priority = np.maximum(effects * np.sign(remainder), 0) + 0.1 * np.abs(effects) + _EPSILON
    contributions = effects + remainder * priority / sum_words(priority).clip(_EPSILON)
    # Shrink both signs equally, until the absolute contributions sum to at most 1.
    positive, negative = np.maximum(contributions, 0), np.maximum(-contributions, 0)
    excess = np.maximum(sum_words(positive + negative) - 1, 0) / 2
    contributions -= excess * (
        positive / sum_words(positive).clip(_EPSILON)
        - negative / sum_words(negative).clip(_EPSILON)
    )
    slack = np.maximum(1 - sum_words(np.abs(contributions)), 0) / sum_words(is_word).clip(1)
    weights = np.abs(contributions) + slack + _EPSILON**2
    return (contributions / weights).astype(np.float32), weights.astype(np.float32)
