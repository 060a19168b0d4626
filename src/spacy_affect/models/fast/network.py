"""The network's weights: an encoder for single words, then dilated convolutions for context.

The encoder has no context, so scoring runs it once for each distinct word.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
lazy from numpy.random import Generator

from spacy_affect.affects import AFFECTS, EMOTIONS, FloatArray
from spacy_affect.errors import InputError

# The indices of the outputs for each token. Networks of format version 1 end before TONE.
TAGS = slice(0, len(AFFECTS))
# The two weights are output as logarithms.
VALENCE_WEIGHT, EMOTION_WEIGHT, VALUE = range(TAGS.stop, TAGS.stop + 3)
EMOTION_LOGITS = slice(VALUE + 1, VALUE + 1 + len(EMOTIONS))
TONE = EMOTION_LOGITS.stop
OUTPUT_COUNT = TONE + 1

MAX_LOG_WEIGHT = 20
_VERSION_1_NAMES = {
    "0.W": "hidden",
    "0.b": "hidden_bias",
    "1.W": "words",
    "1.b": "words_bias",
    "2.filters": "filters",
    "2.heads": "heads",
}


def compute_clipped_exp(log_weights: FloatArray) -> FloatArray:
    """Return the exponential of `log_weights`, clipped first to +/- `MAX_LOG_WEIGHT`."""
    return np.exp(np.maximum(np.minimum(log_weights, MAX_LOG_WEIGHT), -MAX_LOG_WEIGHT))


@dataclass(frozen=True)
class NetworkConfig:
    """The hyperparameters of a network. The names are those of `spacy_affect.Network.v1`.

    Attributes:
        width: The size of a token's state.
        hidden: The size of the encoder's hidden layer.
        dilations: The dilation of each convolution.
        gated: The number of final layers in which a gate scales the filter, and can flip its sign.
        sentence_mean: Whether the last layer also receives a weighted mean of its sentence.
    """

    width: int
    hidden: int
    dilations: Sequence[int]
    gated: int = 0
    sentence_mean: bool = False


class Network:
    """The named `weights` of a network. Inconsistent shapes raise InputError."""

    def __init__(self, dilations: Sequence[int], weights: Mapping[str, FloatArray]) -> None:
        self.dilations = sorted(dilations)
        self.weights = {
            _VERSION_1_NAMES.get(name, name): np.asarray(array, dtype=np.float32)
            for name, array in weights.items()
        }
        self.output_count, self.width = self.weights["heads"].shape
        self.feature_count = self.weights["hidden"].shape[-1]
        self._check_shapes()

    def _check_shapes(self) -> None:
        """Kernels do not check their indices, so damaged weights must not reach them."""
        width, depth, encoded = self.width, len(self.dilations), self.width + self.output_count
        hidden, gated = len(self.weights["hidden"]), len(self.weights.get("gates", ()))
        expected = {
            "hidden": (hidden, self.feature_count),
            "hidden_bias": (hidden,),
            "words": (encoded, hidden),
            "words_bias": (encoded,),
            "filters": (depth, 3 * width, width),
            "gates": (gated, 3 * width, width),
            "sentence": (1 + bool(gated), width, width),
            "heads": (self.output_count, width),
        }
        for name in {"gates", "sentence"} - self.weights.keys():
            del expected[name]
        shapes = {name: array.shape for name, array in self.weights.items()}
        if shapes != expected or min(width, *self.dilations, depth) < 1 or gated > depth:
            raise InputError(f"The network's weights have inconsistent shapes: {shapes}. Retrain.")

    @classmethod
    def create_random(cls, config: NetworkConfig, feature_count: int, rng: Generator) -> Network:
        """Return a network of `config` for `feature_count` inputs, initialized from `rng`."""
        width, depth = config.width, len(config.dilations)

        def draw_weights(scale: float, *sizes: int, fan_in_axis: int = -1) -> FloatArray:
            return rng.normal(0, scale * sizes[fan_in_axis] ** -0.5, sizes)

        weights = {
            "hidden": draw_weights(1.4, config.hidden, feature_count),
            "hidden_bias": np.zeros(config.hidden),
            "words": draw_weights(1, width + OUTPUT_COUNT, config.hidden),
            "words_bias": np.zeros(width + OUTPUT_COUNT),
            "filters": draw_weights(0.5, depth, 3 * width, width, fan_in_axis=1),
            "heads": draw_weights(0.1, OUTPUT_COUNT, width),
        }
        if config.gated:
            weights["gates"] = draw_weights(1, config.gated, 3 * width, width, fan_in_axis=1)
        if config.sentence_mean:
            weights["sentence"] = draw_weights(0.3, 1 + bool(config.gated), width, width)
        return cls(config.dilations, weights)
