"""Conversion between a tone margin, which is P(positive) - P(negative), and a tone."""

import numpy as np

from spacy_affect.affects import FloatArray

# With this exponent, the neutral band holds the targets whose most probable class is neutral. It
# was chosen on development data.
TONE_EXPONENT = 2.5


def convert_margins_to_tones(margins: FloatArray) -> FloatArray:
    """Return `sign(margins) * abs(margins) ** TONE_EXPONENT`, without the slower power function."""
    magnitudes = np.abs(margins)
    return np.asarray(margins * magnitudes * np.sqrt(magnitudes))


def convert_tones_to_margins(tones: FloatArray) -> FloatArray:
    """Return the margins that `convert_margins_to_tones` maps to `tones`."""
    return np.asarray(np.sign(tones) * np.abs(tones) ** (1 / TONE_EXPONENT))
