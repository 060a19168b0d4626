"""The network's forward pass, for both scoring and training. Importing this imports Numba.

States are padded with columns of zeros, as `kernels.matmul` requires.
"""

from typing import NamedTuple

import numpy as np

from spacy_affect.affects import FloatArray, IntArray
from spacy_affect.errors import InputError
from spacy_affect.kernels.compiler import inline_in_kernels
from spacy_affect.kernels.decorator import (
    FloatMatrix,
    FloatTensor,
    FloatVector,
    IntMatrix,
    IntTensor,
    IntVector,
    kernel,
)
from spacy_affect.kernels.matmul import add_product, fill_zeros, gather_rows, pad_columns, tanh
from spacy_affect.models.fast.network import MAX_LOG_WEIGHT, Network


class _ContextWeights(NamedTuple):
    dilations: IntVector
    filters: FloatTensor
    gates: FloatTensor  # only the last layers are gated
    sentence: FloatTensor  # projects the sentence mean into the last filter and gate
    heads: FloatMatrix


class Activations(NamedTuple):
    """The buffers of a forward pass. For backpropagation, each tensor has a slot for each layer."""

    neighbours: IntTensor  # the indices of each token's three inputs
    states: FloatTensor  # the last row is the zero padding outside a sentence
    residuals: FloatTensor
    gates: FloatTensor
    attention: FloatVector  # each token's weight in its sentence's mean
    means: FloatTensor  # each sentence's mean state, and its projection into the last layer


@inline_in_kernels
def _apply_dense(
    inputs: FloatArray, row_order: IntArray, weights: FloatArray, results: FloatArray
) -> None:
    """The last row of `weights` is the bias."""
    for row in range(len(results)):
        gather_rows(results[row : row + 1], weights, (len(weights) - 1,))
    add_product(results, inputs, row_order, weights[:-1])


@kernel
def _encode(
    hidden_weights: FloatMatrix,
    state_weights: FloatMatrix,
    output_weights: FloatMatrix,
    features: FloatMatrix,
    row_order: IntMatrix,
    hidden: FloatMatrix,
    states: FloatMatrix,
    outputs: FloatMatrix,
) -> None:
    _apply_dense(features, row_order, hidden_weights, hidden)
    for index in range(hidden.size):
        hidden.flat[index] = max(hidden.flat[index], np.float32(0))
    _apply_dense(hidden, row_order, state_weights, states)
    _apply_dense(hidden, row_order, output_weights, outputs)


@inline_in_kernels
def _find_neighbours(sentence: IntArray, dilation: int, neighbours: IntArray) -> None:
    """Fill in each token's left, own and right index. `len(sentence)` is the padding row."""
    count = len(sentence)
    for token in range(count):
        neighbours[0, token], neighbours[1, token], neighbours[2, token] = count, token, count
    for left in range(count - dilation):
        if sentence[left] == sentence[left + dilation]:
            neighbours[0, left + dilation], neighbours[2, left] = left, left + dilation


@inline_in_kernels
def _pool_sentences(
    states: FloatArray, sentence: IntArray, attention: FloatArray, means: FloatArray
) -> None:
    """Fill `means` with each sentence's mean state. Column 0 of a state is its attention logit."""
    fill_zeros(means)
    start, total = 0, 0.0
    for end in range(len(sentence)):
        logit = max(min(states[end, 0], MAX_LOG_WEIGHT), -MAX_LOG_WEIGHT)
        attention[end] = np.exp(np.float32(logit))
        total += attention[end]
        if end + 1 == len(sentence) or sentence[end + 1] != sentence[end]:
            mean = means[sentence[end]]
            for token in range(start, end + 1):
                weight, state = np.float32(attention[token] / total), states[token]
                attention[token] = weight
                for column in range(len(mean)):
                    mean[column] += weight * state[column]
            start, total = end + 1, 0.0


@inline_in_kernels
def _add_residuals(
    before: FloatArray, residuals: FloatArray, gates: FloatArray, after: FloatArray
) -> None:
    """Add `residuals` to `before`, scaled by the tanh of `gates`, or rectified if it is empty."""
    if len(gates):
        for index in range(residuals.size):
            gates.flat[index] = tanh(gates.flat[index])
            after.flat[index] = before.flat[index] + residuals.flat[index] * gates.flat[index]
    else:
        for index in range(residuals.size):
            after.flat[index] = before.flat[index] + max(residuals.flat[index], np.float32(0))


@kernel
def _apply_convolutions(
    weights: _ContextWeights,
    initial_states: FloatMatrix,
    word_outputs: FloatMatrix,
    rows: IntVector,
    sentence: IntVector,
    buffers: Activations,
    outputs: FloatMatrix,
) -> None:
    """Fill `outputs`. If `buffers` has fewer slots than there are layers, the slots are reused.

    Each token is its own middle neighbour, so that row of `neighbours` is the identity order.
    """
    count, depth = len(rows), len(weights.filters)
    states, means, projected = buffers.states[0], buffers.means[0], buffers.means[1]
    gather_rows(states[:count], initial_states, rows)
    for layer in range(depth):
        fill_zeros(states[count:])
        neighbours = buffers.neighbours[layer % len(buffers.neighbours)]
        _find_neighbours(sentence, weights.dilations[layer], neighbours)
        uses_mean = layer == depth - 1 and len(weights.sentence) > 0
        if uses_mean:
            _pool_sentences(states, sentence, buffers.attention, means)
        is_gated = depth - layer <= len(weights.gates)
        residuals = buffers.residuals[layer % len(buffers.residuals)]
        gates = buffers.gates[layer % len(buffers.gates), : count * is_gated]
        for part in range(1 + is_gated):  # the filter, then any gate
            sums = gates if part else residuals
            if uses_mean:
                fill_zeros(projected)
                add_product(projected, means, neighbours[1:2], weights.sentence[part])
                gather_rows(sums, projected, sentence)
            else:
                fill_zeros(sums)
            filters = weights.gates[layer - depth] if part else weights.filters[layer]
            add_product(sums, states, neighbours, filters, count)
        before, states = states, buffers.states[(layer + 1) % len(buffers.states)]
        _add_residuals(before, residuals, gates, states)
    gather_rows(outputs, word_outputs, rows)
    add_product(outputs, states, buffers.neighbours[0, 1:2], weights.heads)


class ForwardPass:
    """A snapshot of the weights of `network`, in the layout that the kernels require."""

    def __init__(self, network: Network) -> None:
        weights, width = network.weights, network.width
        self.output_count = network.output_count
        hidden = np.vstack([weights["hidden"].T, weights["hidden_bias"]])
        words = np.vstack([weights["words"].T, weights["words_bias"]])
        states, outputs = words[:, :width], words[:, width:]
        self._encoder = pad_columns(hidden), pad_columns(states), pad_columns(outputs)
        empty = np.zeros((0, 0, width))
        self._context = _ContextWeights(
            np.array(network.dilations, dtype=np.int64),
            pad_columns(weights["filters"]),
            pad_columns(weights.get("gates", empty)),
            pad_columns(weights.get("sentence", empty)),
            pad_columns(weights["heads"].T),
        )

    def allocate_encoded(self, word_count: int) -> tuple[FloatArray, FloatArray]:
        """Return uninitialized, padded arrays of states and of outputs for `encode` to fill."""
        states = np.empty((word_count, self._context.filters.shape[2]), np.float32)
        return states, np.empty((word_count, self._context.heads.shape[1]), np.float32)

    def encode(self, features: FloatArray, states: FloatArray, outputs: FloatArray) -> FloatArray:
        """Fill the initial `states` and context-free `outputs`, and return the hidden layer."""
        if features.shape[1] != len(self._encoder[0]) - 1:
            raise InputError("The network was not trained with these word vectors. Retrain it.")
        hidden = np.empty((len(features), self._encoder[0].shape[1]), dtype=np.float32)
        _encode(*self._encoder, features, np.arange(len(features))[None], hidden, states, outputs)
        return hidden

    def apply_context(
        self,
        encoded: tuple[FloatArray, FloatArray],
        rows: IntArray,
        sentence: IntArray,
        keep_activations: bool = False,
    ) -> tuple[FloatArray, Activations]:
        """Return a padded row of outputs for each token, and the activations.

        `rows` index the `encoded` states and outputs. `sentence` indices ascend without gaps. With
        `keep_activations`, the activations of every layer are retained.
        """
        weights, count = self._context, len(rows)
        sentence = np.subtract(sentence, sentence[0], dtype=np.int64)
        depth, _, width = weights.filters.shape
        slot_count = depth if keep_activations else 1
        buffers = Activations(
            np.empty((slot_count, 3, count), np.int64),
            np.empty((slot_count + 1, count + 1, width), np.float32),
            np.empty((slot_count, count, width), np.float32),
            np.empty((slot_count, count, width), np.float32),
            np.empty(count, np.float32),
            np.empty((2, sentence[-1] + 1, width), np.float32),
        )
        outputs = np.empty((count, weights.heads.shape[1]), np.float32)
        _apply_convolutions(weights, *encoded, rows, sentence, buffers, outputs)
        return outputs, buffers
