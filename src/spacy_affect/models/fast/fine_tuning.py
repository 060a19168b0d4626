"""Fine-tuning of copies of the fast network on a user's labelled texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.special import expit, softmax
from thinc.api import Adam

from spacy_affect.affects import BoolArray, FloatArray, IntArray
from spacy_affect.batching import iter_text_batches
from spacy_affect.models.fast.backward import Gradients, apply_gradients, forward
from spacy_affect.models.fast.classifier import TextBatch
from spacy_affect.models.fast.features import FeatureIndex
from spacy_affect.models.fast.model import load_bundled_model
from spacy_affect.models.fast.network import EMOTION_WEIGHT, Network
from spacy_affect.text.scanner import scan_texts

_LEARNING_RATE = 3e-3
_DROPOUT = 0.3
_WEIGHT_DECAY = 0.02
_MIN_STEPS = 100
_MAX_BATCH_TOKENS = 3600
# A step uses a random window of each long text. That is as accurate as using the whole text, and
# much faster.
_WINDOW_SIZE = 256
# Texts with more tokens than this on average get more epochs, so that all their words are sampled.
_LONG_TEXT_TOKENS = 4 * _WINDOW_SIZE


@dataclass(frozen=True)
class TrainingExamples:
    """Texts with a row of label indicators each. `rows` selects from them, and may repeat."""

    texts: Sequence[str]
    targets: BoolArray
    multilabel: bool
    rows: IntArray


class _TrainingCorpus:
    """The concatenated tokens of the training texts, from which batches are sampled."""

    def __init__(self, examples: TrainingExamples, feature_index: FeatureIndex) -> None:
        self._examples, self._feature_index = examples, feature_index
        batches = [
            (feature_index.look_up_ids(tokens), tokens.is_word, np.diff(tokens.text_bounds()))
            for tokens in map(scan_texts, iter_text_batches(examples.texts))
        ]
        self._ids, self._is_word, self._lengths = map(np.concatenate, zip(*batches, strict=True))
        self._starts = self._lengths.cumsum() - self._lengths

    def plan_batches(self, epoch_count: int, rng: Generator) -> list[IntArray]:
        """Return the rows of each step. Texts without tokens are left out."""
        rows = self._examples.rows[self._lengths[self._examples.rows] > 0]
        lengths = self._lengths[rows]
        max_size = _MAX_BATCH_TOKENS / np.minimum(lengths, _WINDOW_SIZE).mean()
        batch_size = int(np.clip(min(0.64 * np.sqrt(len(rows)), max_size), 8, 256))
        epoch_count = round(epoch_count * max(lengths.mean() / _LONG_TEXT_TOKENS, 1))
        epoch_count = max(epoch_count, _MIN_STEPS * batch_size // len(rows))
        order = np.concatenate([rng.permutation(rows) for _ in range(epoch_count)])
        return np.array_split(order, -(-len(order) // batch_size))

    def _sample_windows(self, rows: IntArray, rng: Generator) -> TextBatch:
        lengths = self._lengths[rows]
        sizes = np.minimum(lengths, _WINDOW_SIZE)
        # Centred on a random token, so that the start and end of a text are sampled too.
        offsets = (rng.integers(lengths) - sizes // 2).clip(0, lengths - sizes)
        text_indices = np.arange(len(rows)).repeat(sizes)
        shifts = self._starts[rows] + offsets - (sizes.cumsum() - sizes)
        indices = np.arange(len(text_indices)) + shifts[text_indices]
        return TextBatch(self._ids[indices], self._is_word[indices], text_indices, len(rows))

    def compute_gradients(self, network: Network, rows: IntArray, rng: Generator) -> Gradients:
        """Return the gradients of the cross-entropy on `rows`, with dropout on the features."""
        batch = self._sample_windows(rows, rng)
        distinct_ids, inverse = np.unique(batch.feature_ids, return_inverse=True)
        features = self._feature_index.build_features(distinct_ids)
        features *= (rng.random(features.shape, np.float32) > _DROPOUT) / np.float32(1 - _DROPOUT)
        outputs, backward = forward(network, features, inverse, batch.text_indices)
        attention = batch.compute_attention(outputs[-1])
        logits = batch.sum_by_text(outputs[:-1] * attention)
        probabilities = expit(logits) if self._examples.multilabel else softmax(logits, axis=0)
        d_logits = probabilities - self._examples.targets[rows].T
        d_labels = d_logits[:, batch.text_indices] * attention / batch.text_count
        d_attention = (d_labels * (outputs[:-1] - logits[:, batch.text_indices])).sum(axis=0)
        return backward(np.vstack([d_labels, d_attention]).astype(np.float32))


def _replace_heads(network: Network, label_count: int) -> Network:
    """Return a copy of `network` whose outputs are a zero logit for each label, and attention.

    Attention starts as the emotion weight.
    """
    weights = {name: array.copy() for name, array in network.weights.items()}
    for name, start in (("words", network.width), ("words_bias", network.width), ("heads", 0)):
        array = weights[name]
        zeros = np.zeros((label_count, *array.shape[1:]), dtype=np.float32)
        weights[name] = np.concatenate([array[:start], zeros, array[start + EMOTION_WEIGHT][None]])
    return Network(network.dilations, weights)


def fine_tune(
    examples: TrainingExamples, epochs: int, member_count: int, advance: Callable[[float], object]
) -> dict[str, FloatArray]:
    """Train `member_count` networks on `examples`, and return the arrays of a `NetworkEnsemble`.

    `advance` is called after each step, with the fraction of the work that the step did.
    """
    model = load_bundled_model()
    corpus = _TrainingCorpus(examples, FeatureIndex(model.vectors))
    arrays: dict[str, FloatArray] = {
        "dilations": np.array(model.network.dilations),
        # A saved classifier must not change when the library's vectors do.
        "vectors": np.frombuffer(model.vectors.to_bytes(), dtype=np.uint8),
    }
    for member in range(member_count):
        rng, optimizer = np.random.default_rng(member), Adam(_LEARNING_RATE, L2=_WEIGHT_DECAY)
        network = _replace_heads(model.network, examples.targets.shape[1])
        batches = corpus.plan_batches(epochs, rng)
        for step, rows in enumerate(batches):
            optimizer.learn_rate = _LEARNING_RATE * (1 - step / len(batches))
            apply_gradients(network, corpus.compute_gradients(network, rows, rng), optimizer)
            advance(1 / len(batches) / member_count)
        arrays |= {f"{member}/{name}": array for name, array in network.weights.items()}
    return arrays
