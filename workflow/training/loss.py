"""The fast model's training loss, and its gradient with respect to the network's outputs.

Each `_compute_*_loss` function is one term. It returns the term's sum over the batch, and writes
the term's rows of `gradient` in place. The prefix `d_` means "the gradient with respect to".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spacy_affect.affects import BoolArray, FloatArray, IntArray
from spacy_affect.models.fast.network import (
    EMOTION_LOGITS,
    EMOTION_WEIGHT,
    TAGS,
    TONE,
    VALENCE_WEIGHT,
    VALUE,
    compute_clipped_exp,
)
from workflow.schema import UNLABELLED, decode_affect_masks

_MIN_PROBABILITY = 1e-4


@dataclass(frozen=True)
class LossWeights:
    """The weight of each loss term, relative to the squared error of a passage's valence."""

    tags: float
    emotions: float
    contributions: float
    tone: float
    # The lexicon omits affects more often than it lists wrong ones, so a missed tag costs more.
    false_negative_weight: float = 1.5


@dataclass(slots=True)
class TrainingBatch:
    """Passages of one or more sentences, with their training targets. NaN is an unknown target.

    Attributes:
        feature_ids: Each token's id in the learner's `FeatureIndex`.
        is_word: False for each token that is punctuation.
        affect_masks: Each token's affects as a bit mask, or `UNLABELLED`.
        contributions: Each token's contribution to its sentence's valence.
        tone_margins: The tone toward each token, before `convert_margins_to_tones`.
        tone_weights: Each token's weight in the tone loss.
        sentence_sizes: The number of tokens in each sentence.
        passage_sizes: The number of sentences in each passage.
        targets: A row of valence and emotions for each passage.
        reliability: Each passage's weight in the valence loss.
    """

    feature_ids: IntArray
    is_word: BoolArray
    affect_masks: IntArray
    contributions: FloatArray
    tone_margins: FloatArray
    tone_weights: FloatArray
    sentence_sizes: IntArray
    passage_sizes: IntArray
    targets: FloatArray
    reliability: FloatArray

    @classmethod
    def concatenate(cls, batches: Sequence[TrainingBatch]) -> TrainingBatch:
        """Return one batch with the passages of all `batches`."""
        arrays = ([getattr(batch, name) for batch in batches] for name in cls.__dataclass_fields__)
        return cls(*map(np.concatenate, arrays))

    @property
    def sentence_indices(self) -> IntArray:
        """Each token's sentence index."""
        return np.repeat(np.arange(len(self.sentence_sizes)), self.sentence_sizes)


class _Pooling:
    """Weighted means of words within sentences, and unweighted means of those within passages.

    `weights` are the softmax of `log_weights` over the words of each sentence.
    """

    def __init__(self, batch: TrainingBatch, log_weights: FloatArray) -> None:
        self._batch = batch
        weights = compute_clipped_exp(log_weights) * batch.is_word
        totals = self.sum_by_sentence(weights)
        self.weights = weights / self.expand_to_tokens(totals.clip(1e-30))
        self._has_words = totals > 0
        self._passage_starts = batch.passage_sizes.cumsum() - batch.passage_sizes
        counts = np.add.reduceat(self._has_words, self._passage_starts, dtype=np.float32)
        self._sentence_counts = counts.clip(1)

    def sum_by_sentence(self, token_values: FloatArray) -> FloatArray:
        sizes = self._batch.sentence_sizes
        return np.add.reduceat(token_values, sizes.cumsum() - sizes, axis=-1)

    def expand_to_tokens(self, sentence_values: FloatArray) -> FloatArray:
        return sentence_values.repeat(self._batch.sentence_sizes, axis=-1)

    def average_by_passage(self, sentence_values: FloatArray) -> FloatArray:
        """Return each passage's mean over its sentences that have words."""
        sums = np.add.reduceat(sentence_values * self._has_words, self._passage_starts, axis=-1)
        return np.asarray(sums / self._sentence_counts)

    def compute_sentence_gradient(self, d_passages: FloatArray) -> FloatArray:
        """Backpropagate `d_passages` through `average_by_passage`."""
        d_sums = np.asarray(d_passages / self._sentence_counts)
        return d_sums.repeat(self._batch.passage_sizes, axis=-1)

    def compute_log_weight_gradient(self, products: FloatArray) -> FloatArray:
        """Backpropagate through the softmax, from each weighted value times its gradient."""
        sums = self.expand_to_tokens(self.sum_by_sentence(products))
        return np.asarray(products - self.weights * sums)


def _compute_sigmoid(logits: FloatArray) -> FloatArray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def _compute_tag_loss(
    outputs: FloatArray, batch: TrainingBatch, loss_weights: LossWeights, gradient: FloatArray
) -> float:
    """Compute the weighted binary cross-entropy of the tags of the labelled words."""
    tags = decode_affect_masks(batch.affect_masks)
    weights = np.where(tags, np.float32(loss_weights.false_negative_weight), np.float32(1))
    weights *= batch.is_word * (batch.affect_masks != UNLABELLED) * np.float32(loss_weights.tags)
    gradient[TAGS] = (_compute_sigmoid(outputs[TAGS]) - tags) * weights
    error_logits = np.where(tags, -outputs[TAGS], outputs[TAGS])
    # This is log(1 + e^x), in a form that NumPy computes faster than logaddexp.
    losses = np.maximum(error_logits, 0) + np.log1p(np.exp(-np.abs(error_logits)))
    return float(np.vdot(losses, weights))


def _compute_valence_loss(
    outputs: FloatArray, batch: TrainingBatch, loss_weights: LossWeights, gradient: FloatArray
) -> float:
    """Compute the squared errors of each passage's valence and of each word's contribution."""
    pooling, values = _Pooling(batch, outputs[VALENCE_WEIGHT]), np.tanh(outputs[VALUE])
    contributions = values * pooling.weights
    valences = pooling.average_by_passage(pooling.sum_by_sentence(contributions))
    errors = np.nan_to_num(valences - batch.targets[:, 0])
    contribution_errors = np.nan_to_num(contributions - batch.contributions)
    d_sentences = 2 * pooling.compute_sentence_gradient(errors * batch.reliability)
    d_contributions = pooling.expand_to_tokens(d_sentences)
    d_contributions += 2 * loss_weights.contributions * contribution_errors
    gradient[VALUE] = d_contributions * pooling.weights * (1 - values**2)
    gradient[VALENCE_WEIGHT] = pooling.compute_log_weight_gradient(d_contributions * contributions)
    contribution_loss = loss_weights.contributions * contribution_errors @ contribution_errors
    return float(batch.reliability @ errors**2 + contribution_loss)


def _compute_emotion_loss(
    outputs: FloatArray, batch: TrainingBatch, loss_weights: LossWeights, gradient: FloatArray
) -> float:
    """Compute the binary cross-entropy of each passage's emotion probabilities."""
    pooling, targets = _Pooling(batch, outputs[EMOTION_WEIGHT]), batch.targets[:, 1:].T
    weighted_logits = outputs[EMOTION_LOGITS] * pooling.weights
    probabilities = _compute_sigmoid(pooling.sum_by_sentence(weighted_logits))
    means = pooling.average_by_passage(probabilities).clip(_MIN_PROBABILITY, 1 - _MIN_PROBABILITY)
    d_means = loss_weights.emotions * np.nan_to_num(means - targets) / (means * (1 - means))
    d_probabilities = pooling.compute_sentence_gradient(d_means)
    d_weighted = pooling.expand_to_tokens(d_probabilities * probabilities * (1 - probabilities))
    gradient[EMOTION_LOGITS] = d_weighted * pooling.weights
    products = (d_weighted * weighted_logits).sum(axis=0)
    gradient[EMOTION_WEIGHT] = pooling.compute_log_weight_gradient(products)
    cross_entropy = -np.nansum(targets * np.log(means) + (1 - targets) * np.log(1 - means))
    return float(loss_weights.emotions * cross_entropy)


def _compute_tone_loss(
    outputs: FloatArray, batch: TrainingBatch, loss_weights: LossWeights, gradient: FloatArray
) -> float:
    """Compute the weighted squared error of each token's tone margin."""
    margins = np.tanh(outputs[TONE])
    errors = np.nan_to_num(margins - batch.tone_margins)
    weights = loss_weights.tone * batch.tone_weights
    gradient[TONE] = 2 * weights * errors * (1 - margins**2)
    return float(weights @ errors**2)


def compute_loss_and_gradient(
    outputs: FloatArray, batch: TrainingBatch, loss_weights: LossWeights
) -> tuple[float, FloatArray]:
    """Return the mean loss per passage of `batch`, and its gradient with respect to `outputs`."""
    gradient, passage_count = np.empty_like(outputs), len(batch.passage_sizes)
    terms = _compute_tag_loss, _compute_valence_loss, _compute_emotion_loss, _compute_tone_loss
    loss = sum(compute_term(outputs, batch, loss_weights, gradient) for compute_term in terms)
    return loss / passage_count, gradient / np.float32(passage_count)
