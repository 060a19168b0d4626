"""Text classification with copies of the fast network, which `fine_tuning` trains."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from spacy_affect.affects import BoolArray, FloatArray, IntArray
from spacy_affect.batching import iter_text_batches
from spacy_affect.models.fast.encoder_cache import EncoderCache
from spacy_affect.models.fast.features import FeatureIndex
from spacy_affect.models.fast.model import load_bundled_model
from spacy_affect.models.fast.network import EMOTION_WEIGHT, Network, compute_clipped_exp
from spacy_affect.models.fast.vectors import WordVectors
from spacy_affect.text.scanner import scan_texts
from spacy_affect.text.tokens import SpellingTableCache, Tokens


@dataclass(frozen=True)
class TextBatch:
    """The network's input for each token. A text is one sequence, so context crosses sentences."""

    feature_ids: IntArray
    is_word: BoolArray
    text_indices: IntArray
    text_count: int

    @classmethod
    def from_tokens(cls, tokens: Tokens, feature_index: FeatureIndex) -> TextBatch:
        """Return the input for `tokens`, with ids from `feature_index`."""
        texts, text_count = tokens.text_of(np.arange(len(tokens))), len(tokens.text_starts) - 1
        return cls(feature_index.look_up_ids(tokens), tokens.is_word, texts, text_count)

    def sum_by_text(self, values: FloatArray) -> FloatArray:
        """Return the sum of each row of `values` within each text."""
        sums = [np.bincount(self.text_indices, row, self.text_count) for row in values]
        return np.array(sums, np.float32)

    def compute_attention(self, log_weights: FloatArray) -> FloatArray:
        """Return the softmax of `log_weights` over the words of each text."""
        weights = compute_clipped_exp(log_weights) * self.is_word
        totals = self.sum_by_text(weights[None])[0].clip(1e-30)
        return np.asarray(weights / totals[self.text_indices])

    def compute_outputs(self, cache: EncoderCache) -> FloatArray:
        """Return an (output_count, token_count) array. The ids must be from `cache`'s index."""
        sequences = (np.diff(self.text_indices, prepend=0) > 0).cumsum()
        outputs = cache.compute_outputs(cache.look_up_features(self.feature_ids), sequences)
        return outputs[:, : cache.forward_pass.output_count].T


class NetworkEnsemble:
    """The fine-tuned networks in the `arrays` that `fine_tune` returns. Their logits are summed."""

    def __init__(self, arrays: Mapping[str, FloatArray]) -> None:
        self._vectors = WordVectors.from_bytes(arrays["vectors"].tobytes())
        members: dict[str, dict[str, FloatArray]] = {}
        for key, array in arrays.items():
            if "/" in key:
                member, name = key.split("/")
                members.setdefault(member, {})[name] = array
        dilations = arrays["dilations"].tolist()
        self._networks = [Network(dilations, members[member]) for member in sorted(members)]
        self._caches = SpellingTableCache[list[EncoderCache]]()

    def _create_caches(self) -> list[EncoderCache]:
        feature_index = FeatureIndex(self._vectors)
        return [EncoderCache(network, feature_index) for network in self._networks]

    def compute_contributions(self, tokens: Tokens) -> FloatArray:
        """Return what each of `tokens` adds to its text's logits, with a row for each label."""
        contributions = np.zeros((self._networks[0].output_count - 1, len(tokens)), np.float32)
        caches = self._caches.get(tokens.spellings, self._create_caches)
        batch = TextBatch.from_tokens(tokens, caches[0].feature_index)
        for cache in caches if len(tokens) else ():
            outputs = batch.compute_outputs(cache)
            contributions += outputs[:-1] * batch.compute_attention(outputs[-1])
        return contributions


def compute_text_vectors(texts: Sequence[str]) -> FloatArray:
    """Return a row for each of `texts`: its word features, averaged with their emotion weights."""
    model, rows = load_bundled_model(), []
    feature_index = FeatureIndex(model.vectors)
    cache = EncoderCache(model.network, feature_index, model.common_words)
    for tokens in map(scan_texts, iter_text_batches(texts)):
        batch = TextBatch.from_tokens(tokens, feature_index)
        attention = batch.compute_attention(batch.compute_outputs(cache)[EMOTION_WEIGHT])
        features = feature_index.build_features(batch.feature_ids)
        rows.append(batch.sum_by_text(features.T * attention).T)
    return np.vstack(rows)
