"""Backpropagation through the network, for the recognizer and for users' classifiers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from thinc.api import NumpyOps

from spacy_affect.affects import FloatArray, IntArray
from spacy_affect.models.fast.forward import Activations, ForwardPass
from spacy_affect.models.fast.network import Network

Gradients = dict[str, FloatArray]


def forward(
    network: Network, features: FloatArray, rows: IntArray, sentence: IntArray
) -> tuple[FloatArray, Callable[[FloatArray], Gradients]]:
    """Return the (output_count, token_count) outputs, and a backpropagation callback.

    `features` has a row for each distinct word, and `rows` gives each token's row. The callback
    maps the gradient of the outputs to the gradients of the weights.
    """
    forward_pass = ForwardPass(network)
    encoded = forward_pass.allocate_encoded(len(features))
    hidden = forward_pass.encode(features, *encoded)[:, : len(network.weights["hidden"])]
    outputs, buffers = forward_pass.apply_context(encoded, rows, sentence, keep_activations=True)

    def backward(d_outputs: FloatArray) -> Gradients:
        gradients, d_states = _backpropagate_context(network, buffers, d_outputs, sentence)
        d_encoded = np.zeros((len(features), network.width + network.output_count), np.float32)
        d_tokens = np.ascontiguousarray(np.hstack([d_states, d_outputs.T]))
        NumpyOps().scatter_add(d_encoded, rows.astype(np.int32), d_tokens)
        d_hidden = d_encoded @ network.weights["words"] * (hidden > 0)
        return gradients | {
            "words": d_encoded.T @ hidden,
            "words_bias": d_encoded.sum(axis=0),
            "hidden": d_hidden.T @ features,
            "hidden_bias": d_hidden.sum(axis=0),
        }

    return outputs[:, : network.output_count].T.copy(), backward


def _backpropagate_context(
    network: Network, buffers: Activations, d_outputs: FloatArray, sentence: IntArray
) -> tuple[Gradients, FloatArray]:
    """Return the gradients of the context layers' weights, and of the initial states."""
    weights, width, count = network.weights, network.width, len(sentence)
    gradients = {key: np.empty_like(weights[key]) for key in weights.keys() & {"filters", "gates"}}
    gradients["heads"] = d_outputs @ buffers.states[-1, :count, :width]
    d_states = d_outputs.T @ weights["heads"]
    d_windows = np.zeros((count + 1, 3 * width), dtype=np.float32)
    for layer in range(-1, -len(network.dilations) - 1, -1):
        inputs, residual = buffers.states[layer - 1, :, :width], buffers.residuals[layer, :, :width]
        neighbours = buffers.neighbours[layer]
        if -layer > len(weights.get("gates", ())):
            d_parts = {"filters": d_states * (residual > 0)}
        else:
            gate = buffers.gates[layer, :, :width]
            d_parts = {"filters": d_states * gate, "gates": d_states * residual * (1 - gate * gate)}
        windows = inputs.take(neighbours.T, axis=0).reshape(count, -1)
        d_windows.fill(0)
        for name, d_part in d_parts.items():
            gradients[name][layer] = windows.T @ d_part
            d_windows[:count] += d_part @ weights[name][layer].T
        if layer == -1 and "sentence" in weights:
            attention, means = buffers.attention, buffers.means[0, :, :width]
            sentence = sentence - sentence[0]
            starts = sentence.searchsorted(np.arange(len(means)))
            d_projected = np.array([np.add.reduceat(d_part, starts) for d_part in d_parts.values()])
            gradients["sentence"] = means.T @ d_projected
            d_means = (d_projected @ weights["sentence"].transpose(0, 2, 1)).sum(axis=0)
            d_pooled = d_means[sentence] * attention[:, None]
            d_states += d_pooled
            d_states[:, 0] += np.einsum("ij,ij->i", d_pooled, inputs[:count] - means[sentence])
        # A token is the left input of its right neighbour, and the reverse.
        d_taps = d_windows.reshape(-1, width)
        for tap in range(3):
            d_states += d_taps.take(neighbours[2 - tap] * 3 + tap, axis=0)
    return gradients, d_states


def apply_gradients(network: Network, gradients: Gradients, optimizer: Any) -> None:
    """Update the weights of `network` with `gradients`, by one step of a Thinc `optimizer`."""
    for name, gradient in gradients.items():
        network.weights[name], _ = optimizer((id(network), name), network.weights[name], gradient)
