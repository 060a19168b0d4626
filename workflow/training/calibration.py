"""Calibrate a trained fast model.

Emotion probabilities are fitted to the fraction of raters who chose each emotion, tones are scaled
to suit the neutral band, and low-confidence tags are dropped.
"""

import numpy as np
import pandas as pd

from spacy_affect.affects import EMOTIONS, FloatArray
from spacy_affect.errors import require_extra
from spacy_affect.models.fast.model import FastModel
from spacy_affect.models.fast.network import EMOTION_LOGITS, OUTPUT_COUNT, TAGS, TONE, Network
from spacy_affect.models.tone import convert_margins_to_tones, convert_tones_to_margins
from workflow import systems

with require_extra("train"):
    from scipy.special import logit

    from spacy_affect.classify.estimators import create_logistic_regression
    from workflow.metrics import compute_three_way_f1

# Low-confidence tags are wrong more often than the weak labels indicate. This offset keeps 90% of
# the correct tags, measured on development sentences with model-labelled tags.
_TAG_LOGIT_OFFSET = -0.75
_TONE_GAINS = np.geomspace(0.7, 3, 25)


def _fit_platt_scaling(logits: FloatArray, fractions: FloatArray) -> tuple[float, float]:
    """Return the slope and intercept of a logistic regression of rater `fractions` on `logits`."""
    is_known = ~np.isnan(fractions + logits)
    # A fraction p is a positive sample with weight p, and a negative one with weight 1 - p.
    regression = create_logistic_regression(C=100).fit(
        np.tile(logits[is_known], 2)[:, None],
        np.repeat([1, 0], is_known.sum()),
        sample_weight=np.append(fractions[is_known], 1 - fractions[is_known]),
    )
    return regression.coef_[0, 0], regression.intercept_[0]


def _fit_tone_gain(model: FastModel, ratings: pd.DataFrame) -> float:
    """Return the factor for the tone output that gives the best smoothed three-way F1.

    A distilled model's tones are biased toward zero, so too many fall inside the neutral band.
    """
    tones = np.concatenate(list(systems.create_model_system(model)(ratings)["tones"]))
    outputs = np.arctanh(convert_tones_to_margins(tones).clip(-0.999, 0.999))
    expected = np.array([tone for spans in ratings["tones"] for *_, tone in spans])
    f1_scores = [
        compute_three_way_f1(expected, convert_margins_to_tones(np.tanh(gain * outputs)))
        for gain in _TONE_GAINS
    ]
    return float(_TONE_GAINS[np.convolve(f1_scores, np.ones(5), "same").argmax()])


def calibrate_model(
    model: FastModel, emotion_ratings: pd.DataFrame, tone_ratings: pd.DataFrame
) -> FastModel:
    """Return a copy of `model` with a slope and offset for each output folded into its weights.

    Both tables have a `text` column. `emotion_ratings` also has a column for each emotion, and
    `tone_ratings` has `tones`, a list of (start, end, tone) for each text.
    """
    scores = systems.create_model_system(model)(emotion_ratings[["text"]])
    logits = logit(scores[list(EMOTIONS)].to_numpy().clip(1e-6, 1 - 1e-6))
    fractions = emotion_ratings[list(EMOTIONS)].to_numpy()
    coefficients = list(map(_fit_platt_scaling, logits.T, fractions.T, strict=True))
    slopes, offsets = np.ones(OUTPUT_COUNT, np.float32), np.zeros(OUTPUT_COUNT, np.float32)
    slopes[EMOTION_LOGITS], offsets[EMOTION_LOGITS] = np.transpose(coefficients)
    offsets[TAGS] = _TAG_LOGIT_OFFSET
    slopes[TONE] = _fit_tone_gain(model, tone_ratings)
    weights = {name: array.copy() for name, array in model.network.weights.items()}
    weights["words"][-OUTPUT_COUNT:] *= slopes[:, None]
    weights["words_bias"][-OUTPUT_COUNT:] = weights["words_bias"][-OUTPUT_COUNT:] * slopes + offsets
    weights["heads"] *= slopes[:, None]
    return FastModel(model.vectors, Network(model.network.dilations, weights), model.correctable)


def split_calibration_ratings(ratings: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split the reserved emotion `ratings` into one half for calibration and one for evaluation."""
    reserved = ratings[ratings["reserved"] & ratings["joy"].notna()]
    return reserved.iloc[::2], reserved.iloc[1::2]
