"""Totals: the scores of a range of sentences, computed from their sums of token scores.

A row of totals holds the word count, the affect counts, polarity, valence, the emotion
probabilities and the affect frequencies. Docs store such a row, so that order is a stored format.
"""

import numpy as np

from spacy_affect.affects import AFFECTS, EMOTIONS, PLEASANT_AFFECTS, FloatArray, IntArray
from spacy_affect.kernels.decorator import DoubleMatrix, IntVector, kernel
from spacy_affect.scores import pooling

_AFFECT_COUNT, _EMOTION_COUNT = len(AFFECTS), len(EMOTIONS)
WORDS, FIRST_COUNT = 0, 1
POLARITY, VALENCE, FIRST_EMOTION = range(1 + _AFFECT_COUNT, 4 + _AFFECT_COUNT)
FIRST_FREQUENCY = FIRST_EMOTION + _EMOTION_COUNT
COLUMN_COUNT = FIRST_FREQUENCY + _AFFECT_COUNT

_SIGNS = np.array([1.0 if affect in PLEASANT_AFFECTS else -1.0 for affect in AFFECTS])


@kernel
def _fill_totals(sentence_sums: DoubleMatrix, bounds: IntVector, totals: DoubleMatrix) -> None:
    for index in range(len(totals)):
        total, scored_count = totals[index], 0
        for sentence in range(bounds[index], bounds[index + 1]):
            row = sentence_sums[sentence]
            total[WORDS] += row[pooling.WORDS]
            for affect in range(_AFFECT_COUNT):
                total[FIRST_COUNT + affect] += row[affect]
            if row[pooling.VALENCE_WEIGHT] > 0:
                scored_count += 1
                valence_weight = row[pooling.VALENCE_WEIGHT] + pooling.EPSILON
                total[VALENCE] += row[pooling.VALUE] / valence_weight
                emotion_weight = row[pooling.EMOTION_WEIGHT] + pooling.EPSILON
                for emotion in range(_EMOTION_COUNT):
                    logit = row[pooling.FIRST_LOGIT + emotion] / emotion_weight
                    total[FIRST_EMOTION + emotion] += 1 / (1 + np.exp(-logit))
        for column in range(VALENCE, FIRST_FREQUENCY):
            total[column] = total[column] / scored_count if scored_count else np.nan
        tag_count, signed_count = 0.0, 0.0
        for affect in range(_AFFECT_COUNT):
            tag_count += total[FIRST_COUNT + affect]
            signed_count += total[FIRST_COUNT + affect] * _SIGNS[affect]
        total[POLARITY] = signed_count / max(tag_count, 1) if total[WORDS] > 0 else np.nan
        for affect in range(_AFFECT_COUNT):
            total[FIRST_FREQUENCY + affect] = total[FIRST_COUNT + affect] / max(tag_count, 1)


def aggregate_scores(sentence_sums: FloatArray, bounds: IntArray | None = None) -> FloatArray:
    """Return a row of totals for each range of sentences in `bounds`, or else for each sentence.

    Counts are summed. Valence and emotions are averaged over the sentences that have them.
    Polarity is the frequencies of the five pleasant affects minus those of the other five.
    """
    bounds = np.arange(len(sentence_sums) + 1) if bounds is None else bounds
    totals = np.zeros((len(bounds) - 1, COLUMN_COUNT))
    _fill_totals(sentence_sums, bounds, totals)
    return totals


def compute_polarity(word_counts: FloatArray, affect_counts: FloatArray) -> FloatArray:
    """Return the polarity of each row of `affect_counts`, or NaN where `word_counts` is 0."""
    sums = np.zeros((len(affect_counts), pooling.COLUMN_COUNT))
    sums[:, pooling.WORDS], sums[:, pooling.TAGS] = word_counts, affect_counts
    return aggregate_scores(sums)[:, POLARITY]
