"""The default method: fine-tuned copies of the fast network, blended with a logistic regression.

Both components are sums over words, so each word's contribution to a label's logit is exact.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit, log_softmax

from spacy_affect.affects import FloatArray
from spacy_affect.batching import iter_text_batches
from spacy_affect.classify import estimators
from spacy_affect.classify.dataset import LabelledDataset
from spacy_affect.classify.estimators import ModelArrays, compute_linear_logits
from spacy_affect.classify.features import BagOfWords, WordContributions
from spacy_affect.classify.progress import Progress
from spacy_affect.classify.resampling import resample_rows
from spacy_affect.models.fast.classifier import NetworkEnsemble
from spacy_affect.models.fast.fine_tuning import TrainingExamples, fine_tune
from spacy_affect.text.scanner import scan_texts

type LabelExplainer = Callable[[list[int]], WordContributions]

DEFAULT_SETTINGS: dict[str, Any] = {"passes": 4, "C": 10}
SEARCH_GRID: estimators.SearchGrid = {"passes": [2, 4, 8], "C": [3, 10, 30]}

_NETWORK_COUNT = 3
_LINEAR_WEIGHT = 0.35
# Keeps a small validation set from moving the blend far from `_LINEAR_WEIGHT`.
_BLEND_PENALTY = 4
_LINEAR_TRAINING_TIME_FRACTION = 0.25


def fit_ensemble(
    dataset: LabelledDataset, resample: str | None, progress: Progress, passes: int, C: float
) -> tuple[BagOfWords, ModelArrays]:
    """Train both components on `dataset`, and return (vectorizer, arrays).

    `resample` is a strategy of `resample_rows`. `passes` is the networks' epoch count and `C` is
    the regression's inverse penalty. Both names are stored in saved classifiers.
    """
    texts, targets, multilabel = dataset.texts, dataset.targets, dataset.multilabel
    vectorizer, matrix = BagOfWords.fit_transform(texts, use_tfidf=True, max_ngram_length=2)
    estimator = estimators.create_logistic_regression(C, max_iter=200)
    matrix, resampled_targets = resample_rows(matrix, targets, resample)
    linear_arrays = estimators.fit_linear_model(estimator, matrix, resampled_targets, multilabel)
    progress.advance(_LINEAR_TRAINING_TIME_FRACTION)
    arrays = {name: array * _LINEAR_WEIGHT for name, array in linear_arrays.items()}
    # SMOTE cannot interpolate token sequences, so the networks get oversampled rows instead.
    strategy = "over" if resample == "smote" else resample
    rows, _ = resample_rows(np.arange(len(texts)), targets, strategy)
    advance = progress.create_subtask(1 - _LINEAR_TRAINING_TIME_FRACTION).advance
    examples = TrainingExamples(texts, targets, multilabel, rows)
    arrays |= fine_tune(examples, passes, _NETWORK_COUNT, advance)
    return vectorizer, arrays | {"network_share": np.array((1 - _LINEAR_WEIGHT) / _NETWORK_COUNT)}


class EnsembleModel:
    """The inference model for the `vectorizer` and `arrays` that `fit_ensemble` returns."""

    def __init__(self, vectorizer: BagOfWords, arrays: ModelArrays) -> None:
        self._vectorizer, self._arrays, self._networks = vectorizer, arrays, NetworkEnsemble(arrays)

    def compute_logits(self, texts: list[str]) -> tuple[FloatArray, LabelExplainer]:
        """Return the (text, label) logits of `texts`, and a function that explains them.

        That function takes a label index for each text, and returns each word's contribution to it.
        """
        tokens = scan_texts(texts)
        token_indices = np.arange(len(tokens))
        text_indices = tokens.text_of(token_indices)
        token_logits = self._networks.compute_contributions(tokens) * self._arrays["network_share"]
        matrix, weights = self._vectorizer.transform(texts), self._arrays["weights"]

        def explain_labels(label_indices: list[int]) -> WordContributions:
            result = self._vectorizer.compute_word_contributions(matrix, weights, label_indices)
            # Centred across labels: what a word adds to every label is not evidence for one.
            token_labels = np.array(label_indices)[text_indices]
            centred = token_logits[token_labels, token_indices] - token_logits.mean(axis=0)
            keys = (text_indices * 2**32 + tokens.spelling)[tokens.is_word]
            unique_keys, key_indices = np.unique(keys, return_inverse=True)
            rows, spelling_ids = np.divmod(unique_keys, 2**32)
            words = map(str.lower, tokens.spellings.get_spellings(spelling_ids))
            sums = np.bincount(key_indices, centred[tokens.is_word]).tolist()
            for row, word, contribution in zip(rows.tolist(), words, sums, strict=True):
                result[row][word] = result[row].get(word, 0) + contribution
            return result

        text_logits = np.array([np.bincount(text_indices, row, len(texts)) for row in token_logits])
        return compute_linear_logits(self._arrays, matrix) + text_logits.T, explain_labels


def fit_blend_factors(
    vectorizer: BagOfWords, arrays: ModelArrays, validation: LabelledDataset
) -> FloatArray:
    """Return the (linear, network) scale factors with the best penalized fit to `validation`.

    Labels that depend on names or topics favour the linear model, and emotions the networks.
    """
    model, targets = EnsembleModel(vectorizer, arrays), validation.targets
    linear_logits = compute_linear_logits(arrays, vectorizer.transform(validation.texts))
    batch_logits = [model.compute_logits(batch)[0] for batch in iter_text_batches(validation.texts)]
    network_logits = np.vstack(batch_logits) - linear_logits

    def compute_loss(factors: FloatArray) -> float:
        logits = factors[0] * linear_logits + factors[1] * network_logits
        if validation.multilabel:
            log_likelihood = log_expit(np.where(targets, logits, -logits)).sum()
        else:
            log_likelihood = log_softmax(logits, axis=1)[targets].sum()
        return float(_BLEND_PENALTY * (np.log(factors) ** 2).sum() - log_likelihood)

    return np.asarray(minimize(compute_loss, np.ones(2), bounds=[(0.05, 10)] * 2).x)


def apply_blend_factors(arrays: ModelArrays, factors: FloatArray) -> ModelArrays:
    """Return a copy of `arrays`, scaled by the `factors` from `fit_blend_factors`."""
    array_factors = {"weights": factors[0], "biases": factors[0], "network_share": factors[1]}
    return arrays | {name: arrays[name] * factor for name, factor in array_factors.items()}
