"""The training logic of the `affect_ner` component.

Importing this module registers the learner and the corpus reader that configs/affect.cfg uses.
"""

from collections.abc import Iterable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from spacy_affect.affects import LABELS
from spacy_affect.models.fast.backward import Gradients, apply_gradients, forward
from spacy_affect.models.fast.features import STYLE_COUNT, FeatureIndex
from spacy_affect.models.fast.model import FastModel
from spacy_affect.models.fast.network import Network, NetworkConfig
from spacy_affect.models.fast.vectors import WordVectors, load_vectors
from workflow.metrics import compute_tag_scores
from workflow.training.examples import build_training_batch
from workflow.training.loss import LossWeights, TrainingBatch, compute_loss_and_gradient

_MAX_CORRECTABLE_RANK = 25_000
_MIN_CORRECTABLE_VALENCE = 0.25
_NOISE_OFFSET_COUNT = 8192


def _select_correctable_words(vectors: WordVectors) -> list[str]:
    """Return the frequent affect words. A typo in any other word has little effect on a score."""
    valences = vectors.get_vectors(range(min(_MAX_CORRECTABLE_RANK, len(vectors.words))))[:, 0]
    rows = np.flatnonzero(np.abs(valences) > _MIN_CORRECTABLE_VALENCE)
    affect_words = [vectors.words[row] for row in rows]
    return [word for word in affect_words if len(word) > 4 and word.isalpha()]


class NetworkLearner:
    """The `Learner` that trains the fast model's network. See `make_learner`."""

    def __init__(
        self, vectors_path: str | None, contribution_weight: float, tone_weight: float
    ) -> None:
        self._vectors = load_vectors(vectors_path)
        self._token_loss_weights = contribution_weight, tone_weight
        self._correctable_words = _select_correctable_words(self._vectors)
        self._feature_count = self._vectors.width + STYLE_COUNT
        # Cached batches hold ids from this index, so unlike a model's index it is never discarded.
        self.feature_index = FeatureIndex(self._vectors, self._correctable_words)
        self._batches: WeakKeyDictionary[Doc, TrainingBatch] = WeakKeyDictionary()
        self._gradients: Gradients = {}
        # spaCy has already seeded NumPy's global generator from the config.
        self._rng = np.random.default_rng(np.random.randint(2**31))
        self._noise = self._rng.random((2 * _NOISE_OFFSET_COUNT, self._feature_count), np.float32)

    def initialize(self, config: NetworkConfig, tag_weight: float, emotion_weight: float) -> None:
        """Create a random network from `config`, and set the weights of the loss terms."""
        self.network = Network.create_random(config, self._feature_count, self._rng)
        self.loss_weights = LossWeights(tag_weight, emotion_weight, *self._token_loss_weights)

    def accumulate_gradients(self, examples: Sequence[Example], dropout: float) -> float:
        """Add the gradients for `examples`, with input `dropout`, and return the mean loss."""
        docs = [example.reference for example in examples]
        for doc in docs:
            if doc not in self._batches:
                self._batches[doc] = build_training_batch(doc, self.feature_index)
        batch = TrainingBatch.concatenate([self._batches[doc] for doc in docs])
        unique_ids, rows = np.unique(batch.feature_ids, return_inverse=True)
        features = self.feature_index.build_features(unique_ids)
        if dropout:
            # The noise is reused at a random offset: drawing it would take as long as the encoder.
            offset = self._rng.integers(_NOISE_OFFSET_COUNT)
            noise = self._noise.take(range(offset, offset + len(features)), axis=0, mode="wrap")
            features *= (noise > dropout) * np.float32(1 / (1 - dropout))
        outputs, backward = forward(self.network, features, rows, batch.sentence_indices)
        loss, output_gradient = compute_loss_and_gradient(outputs, batch, self.loss_weights)
        for name, gradient in backward(output_gradient).items():
            self._gradients[name] = self._gradients.get(name, 0) + gradient
        return loss

    def apply_gradients(self, optimizer: Any) -> None:
        """Update the network with `optimizer`, and clear the accumulated gradients."""
        apply_gradients(self.network, self._gradients, optimizer)
        self._gradients = {}

    def build_model(self) -> FastModel:
        """Return a model that uses the network's current weights."""
        return FastModel(self._vectors, self.network, self._correctable_words)

    def score(self, examples: Iterable[Example]) -> dict[str, Any]:
        """Return the micro-averaged and per-label tag metrics of `examples`."""
        scores = compute_tag_scores((example.predicted, example.reference) for example in examples)
        micro = {f"affects_{name}": value for name, value in scores.pop("micro").items()}
        return {**micro, "affects_per_type": {label: scores[label] for label in LABELS}}


@registry.misc("spacy_affect.Learner.v1")
def make_learner(vectors: str | None, share_weight: float, tone_weight: float) -> Any:
    """Return a learner that starts from random weights.

    Args:
        vectors: The path of the word vectors, or None for the bundled ones.
        share_weight: The loss weight of the words' contributions to the valence.
        tone_weight: The loss weight of the tone toward each word.
    """
    return NetworkLearner(vectors, share_weight, tone_weight)
