"""Token scores: a model's weighted outputs for each token, and their sums in each sentence.

A row of token scores has `COLUMN_COUNT` values: the tags as 0 or 1, the valence weight, the emotion
weight, the weighted value, the weighted emotion logits, and 1 if the token is a word. Any span is
scored by summing its rows, which is why the words' contributions sum to the valence.
"""

import numpy as np

from spacy_affect.affects import AFFECTS, EMOTIONS, BoolArray, FloatArray, IntArray
from spacy_affect.errors import InputError
from spacy_affect.kernels.decorator import (
    BoolMatrixView,
    BoolVector,
    DoubleMatrix,
    DoubleVector,
    FloatMatrix,
    FloatMatrixView,
    IntVector,
    kernel,
)
from spacy_affect.models.protocol import WordRatings
from spacy_affect.text.flags import ATTACHES_TO_NEXT

_AFFECT_COUNT, _EMOTION_COUNT = len(AFFECTS), len(EMOTIONS)
TAGS = slice(0, _AFFECT_COUNT)
VALENCE_WEIGHT, EMOTION_WEIGHT, VALUE, FIRST_LOGIT = range(_AFFECT_COUNT, _AFFECT_COUNT + 4)
WORDS = FIRST_LOGIT + _EMOTION_COUNT
COLUMN_COUNT = WORDS + 1
# Added to a sum of weights, to avoid a division by zero.
EPSILON = 1e-30

_AFFECT_BITS = np.float32(2) ** np.arange(len(AFFECTS), dtype=np.float32)
AFFECTS_BY_MASK = [
    tuple(affect for bit, affect in enumerate(AFFECTS) if mask >> bit & 1)
    for mask in range(1 << len(AFFECTS))
]


@kernel
def _fill_token_scores(
    affects: BoolMatrixView,
    emotion_logits: FloatMatrixView,
    scalars: FloatMatrix,
    is_word: BoolVector,
    token_scores: FloatMatrix,
) -> None:
    """The rows of `scalars` are the tokens' values, valence weights and emotion weights."""
    for token in range(len(token_scores)):
        row, word_count = token_scores[token], np.float32(is_word[token])
        weight, emotion_weight = scalars[1, token] * word_count, scalars[2, token] * word_count
        for affect in range(_AFFECT_COUNT):
            row[affect] = word_count if affects[affect, token] else 0
        row[VALENCE_WEIGHT], row[EMOTION_WEIGHT] = weight, emotion_weight
        row[VALUE], row[WORDS] = scalars[0, token] * weight, word_count
        for emotion in range(_EMOTION_COUNT):
            row[FIRST_LOGIT + emotion] = emotion_logits[emotion, token] * emotion_weight


def compute_token_scores(ratings: WordRatings, is_word: BoolArray) -> FloatArray:
    """Return a float32 (token_count, COLUMN_COUNT) array, zero where `is_word` is False.

    Raises InputError if an array of `ratings` has the wrong shape.
    """
    count = len(is_word)
    affects = np.asarray(ratings.affects, bool)
    logits = np.asarray(ratings.emotion_logits, np.float32)
    scalars = np.array([ratings.value, ratings.weight, ratings.emotion_weight], np.float32)
    shapes = affects.shape, logits.shape, scalars.shape[1:]
    if shapes != (expected := ((_AFFECT_COUNT, count), (_EMOTION_COUNT, count), (count,))):
        fields = "WordRatings.affects, .emotion_logits and .value"
        raise InputError(f"{fields} have the shapes {shapes}; expected {expected}.")
    token_scores = np.empty((count, COLUMN_COUNT), dtype=np.float32)
    _fill_token_scores(affects, logits, scalars, is_word, token_scores)
    return token_scores


@kernel
def _add_rows(token_scores: FloatMatrix, sentence: IntVector, sums: DoubleMatrix) -> None:
    for token in range(len(token_scores)):
        total, row = sums[sentence[token]], token_scores[token]
        for column in range(len(row)):
            total[column] += row[column]


def sum_by_sentence(token_scores: FloatArray, sentence: IntArray) -> FloatArray:
    """Return the sum of `token_scores` for each index in `sentence`, which ascends from 0."""
    sums = np.zeros((sentence[-1] + 1 if len(sentence) else 0, COLUMN_COUNT))
    _add_rows(token_scores, sentence, sums)
    return sums


def divide_by_weights(scores: FloatArray, sums: FloatArray, sentence: IntArray) -> FloatArray:
    """Return each token's raw contribution: its weighted value over its sentence's total weight."""
    return np.asarray(scores[:, VALUE] / (sums[:, VALENCE_WEIGHT] + EPSILON)[sentence])


@kernel
def _move_to_next_word(contributions: DoubleVector, sentence: IntVector, flags: IntVector) -> None:
    receiver = -1
    for token in range(len(contributions) - 1, -1, -1):
        if contributions[token] and not flags[token] & ATTACHES_TO_NEXT:
            receiver = token
        elif receiver >= 0 and sentence[receiver] == sentence[token]:
            contributions[receiver] += contributions[token]
            contributions[token] = 0


def compute_contributions(
    token_scores: FloatArray, sentence_sums: FloatArray, sentence: IntArray, flags: IntArray
) -> FloatArray:
    """Return each token's contribution to its sentence's valence.

    A model often scores a phrase at the function word that introduces it ("is" in "nobody is
    happy"). So the contribution of a token with `ATTACHES_TO_NEXT` in its `flags` moves to the next
    word of its sentence that has a non-zero contribution.
    """
    # Adding zero turns -0.0 into 0.0.
    contributions = divide_by_weights(token_scores, sentence_sums, sentence) + 0.0
    _move_to_next_word(contributions, sentence, flags)
    return contributions


def compute_tag_masks(token_scores: FloatArray) -> IntArray:
    """Return each token's tags as a bit mask, which indexes `AFFECTS_BY_MASK`."""
    return (token_scores[:, TAGS] @ _AFFECT_BITS).astype(np.intp)


@kernel
def _fill_leading_affects(token_scores: FloatMatrix, affect_indices: IntVector) -> None:
    for token in range(len(token_scores)):
        row, best = token_scores[token], -1
        for emotion in range(_EMOTION_COUNT):
            if row[emotion] and (best < 0 or row[FIRST_LOGIT + emotion] > row[FIRST_LOGIT + best]):
                best = emotion
        for affect in range(_EMOTION_COUNT, _AFFECT_COUNT):
            if row[affect] and best < 0:
                best = affect
        affect_indices[token] = best


def find_leading_affects(token_scores: FloatArray) -> IntArray:
    """Return an index into `AFFECTS` for each token, or -1 if it has no tag.

    That is the tagged emotion with the highest logit, or else "positive" or "negative".
    """
    affect_indices = np.empty(len(token_scores), dtype=np.int64)
    _fill_leading_affects(token_scores, affect_indices)
    return affect_indices
