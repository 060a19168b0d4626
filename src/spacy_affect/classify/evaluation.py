"""Evaluates a classifier on a labelled dataset: metrics, error analysis and word clouds."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from spacy_affect.affects import BoolArray, FloatArray
from spacy_affect.classify import metrics
from spacy_affect.classify.classifier import Classifier, Predictions
from spacy_affect.classify.dataset import LabelledDataset
from spacy_affect.classify.features import BagOfWords
from spacy_affect.errors import require_extra
from spacy_affect.text.links import redact_links

with require_extra("classify"):
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

_MAX_TOP_WORDS = 10
_MAX_CANDIDATE_WORDS = 3000
_MAX_CLOUD_WORDS = 30
_MAX_ERRORS = 25
_MAX_EXCERPT_LENGTH = 300


@dataclass(frozen=True)
class WordCloud:
    """The words that are characteristic of `row_count` rows of `label`, with weights up to 1."""

    label: str
    row_count: int
    word_weights: dict[str, float]


@dataclass(frozen=True)
class Evaluation:
    """The result of `evaluate_classifier`.

    Attributes:
        row_count: The number of evaluated rows.
        multilabel: Whether the task is multi-label.
        overall_metrics: Accuracy, F1 and the other dataset-level metrics, by name.
        label_metrics: The precision, recall, F1 and support of each label.
        outcome_counts: The true and false positives and negatives of each label.
        confusion_matrix: Counts, with true labels as rows and predicted labels as columns.
        top_confusions: For each label, the label that is most often predicted instead.
        f1_by_length: Macro and micro F1 by text length.
        search_results: The classifier's grid search, which is empty if none was run.
        top_words: The words that most raise each label when they are classified alone.
        label_clouds: A word cloud of the rows of each label.
        false_negative_clouds: A word cloud of the false negatives of each label.
        worst_errors: The most confident errors.
    """

    row_count: int
    multilabel: bool
    overall_metrics: dict[str, float]
    label_metrics: pd.DataFrame
    outcome_counts: pd.DataFrame
    confusion_matrix: pd.DataFrame
    top_confusions: pd.DataFrame
    f1_by_length: pd.DataFrame
    search_results: pd.DataFrame
    top_words: pd.DataFrame
    label_clouds: list[WordCloud]
    false_negative_clouds: list[WordCloud]
    worst_errors: pd.DataFrame

    def list_findings(self) -> list[str]:
        """Return sentences on the accuracy, the best and worst labels, and the top confusion."""
        outcome = "exactly the right labels" if self.multilabel else "the right label"
        accuracy = self.overall_metrics["accuracy"]
        findings = [f"The classifier gives {outcome} to {accuracy:.1%} of {self.row_count:,} rows."]
        ranked = self.label_metrics.dropna(subset="F1").sort_values("F1", kind="stable")
        if ranked["F1"].nunique() > 1:
            worst, best = ranked.iloc[0], ranked.iloc[-1]
            findings.append(
                f"It does best on “{best['label']}” (F1 {best['F1']:.2f}), "
                f"and worst on “{worst['label']}” ({worst['F1']:.2f})."
            )
        if len(self.top_confusions):
            label, predicted_label, error_count, support = self.top_confusions.iloc[0]
            findings.append(
                f"Its commonest mistake is to take “{label}” for “{predicted_label}”, "
                f"in {error_count:,} of {support:,} rows."
            )
        return findings

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the non-empty tables that the command prints, by title."""
        words = self.top_words.groupby("label", sort=False)["word"].agg(", ".join)
        tables = {
            "Overall": pd.DataFrame(self.overall_metrics.items(), columns=["measure", "value"]),
            "Each label": self.label_metrics,
            "Confusion": self.confusion_matrix.reset_index(names="true \\ predicted"),
            "Outcomes": self.outcome_counts if self.multilabel else pd.DataFrame(),
            "What each label is most mistaken for": self.top_confusions,
            "F1 by text length": self.f1_by_length,
            "Grid search": self.search_results,
            "Top words": words.reset_index(name="words"),
            "Worst errors": self.worst_errors,
        }
        return {title: table for title, table in tables.items() if len(table)}


def _to_log_odds(confidences: FloatArray) -> FloatArray:
    return np.asarray(logit(confidences.astype(np.float64).clip(1e-9, 1 - 1e-9)))


def _find_top_confusions(confusion_matrix: pd.DataFrame, data: LabelledDataset) -> pd.DataFrame:
    """Return, for each label, the label most often predicted instead, by descending row count."""
    size = len(data.labels)
    counts = confusion_matrix.to_numpy()[:size, :size] * ~np.eye(size, dtype=bool)
    table = pd.DataFrame({"label": data.labels})
    table["mistaken for"] = [data.labels[index] for index in counts.argmax(axis=1)]
    table = table.assign(rows=counts.max(axis=1), of=data.targets.sum(axis=0))
    return table[table["rows"] > 0].sort_values("rows", ascending=False, kind="stable")


def _find_top_words(classifier: Classifier, vocabulary: list[str], counts: Any) -> pd.DataFrame:
    """Return the frequent words of `vocabulary` that most raise each label when classified alone.

    A gain is in log-odds above the median word's, because a rare label's are all negative.
    """
    term_indices = np.argsort(-counts.getnnz(axis=0), kind="stable")[:_MAX_CANDIDATE_WORDS]
    words = [vocabulary[index] for index in term_indices]
    log_odds = _to_log_odds(classifier.predict(words).confidences)
    gain_matrix = log_odds - np.median(log_odds, axis=0)
    rows = [
        (label, words[index], gains[index])
        for label, gains in zip(classifier.labels, gain_matrix.T, strict=True)
        for index in np.argsort(-gains, kind="stable")[:_MAX_TOP_WORDS]
        if gains[index] > 0
    ]
    return pd.DataFrame(rows, columns=["label", "word", "gain"])


def _build_word_clouds(
    vocabulary: list[str], counts: Any, labels: list[str], row_masks: BoolArray
) -> list[WordCloud]:
    """Return a cloud for each of `labels` whose column of `row_masks` selects rows of `counts`."""
    occurrences = (counts > 0).astype(int)
    total_counts = np.asarray(occurrences.sum(axis=0))[0]
    is_content_word = np.array([term not in ENGLISH_STOP_WORDS for term in vocabulary])
    clouds = []
    for label, mask in zip(labels, row_masks.T, strict=True):
        row_counts = np.asarray(occurrences[mask].sum(axis=0))[0] * is_content_word
        # Words that occur in one row tie, and would fill a cloud in alphabetical order.
        row_counts[row_counts < min(2, row_counts.max())] = 0
        # Weighted by how specific a word is to these rows, or all clouds would be alike.
        weights = row_counts * (row_counts / total_counts - mask.sum() / (len(mask) + 1))
        word_count = min(_MAX_CLOUD_WORDS, (weights > 0).sum())
        top_indices = np.argsort(-weights, kind="stable")[:word_count]
        word_weights = {vocabulary[index]: weights[index] / weights.max() for index in top_indices}
        if mask.any():
            clouds.append(WordCloud(label, int(mask.sum()), word_weights))
    return clouds


def _format_excerpt(text: str) -> str:
    text = redact_links(text)
    return text[:_MAX_EXCERPT_LENGTH] + "…" * (len(text) > _MAX_EXCERPT_LENGTH)


def _find_worst_errors(
    classifier: Classifier, data: LabelledDataset, predictions: Predictions
) -> pd.DataFrame:
    """Return the misclassified rows, most confident first, each with its most confident error."""
    predicted, confidences = predictions.label_mask, predictions.confidences
    if data.multilabel:
        is_error = predicted != data.targets
        margins = np.abs(_to_log_odds(confidences) - _to_log_odds(classifier.thresholds))
    else:
        is_error, margins = predicted & ~data.targets, confidences
    margins = np.where(is_error, margins, -1)
    error_count = min(_MAX_ERRORS, is_error.any(axis=1).sum())
    rows = np.argsort(-margins.max(axis=1), kind="stable")[:error_count]
    return pd.DataFrame(
        {
            "text": _format_excerpt(data.texts[row]),
            "label": classifier.format_labels(data.targets[row]),
            "predicted": classifier.format_labels(predicted[row]),
            "error": f"{'missed' if data.targets[row, column] else 'gave'} “{data.labels[column]}”",
            "confidence": float(confidences[row, column]),
        }
        for row, column in zip(rows, margins[rows].argmax(axis=1), strict=True)
    )


def evaluate_classifier(classifier: Classifier, data: LabelledDataset) -> Evaluation:
    """Evaluate `classifier` on `data`, whose label columns must be aligned with its labels."""
    predictions = classifier.predict(data.texts)
    predicted = predictions.label_mask
    vectorizer, counts = BagOfWords.fit_transform(data.texts, use_tfidf=False)
    build_clouds = partial(_build_word_clouds, vectorizer.vocabulary, counts, data.labels)
    confusion_matrix = metrics.compute_confusion_matrix(data, predicted)
    return Evaluation(
        row_count=len(data.texts),
        multilabel=data.multilabel,
        overall_metrics=metrics.compute_overall_metrics(data, predicted, predictions.confidences),
        label_metrics=metrics.compute_label_metrics(data, predicted),
        outcome_counts=metrics.count_outcomes(data, predicted),
        confusion_matrix=confusion_matrix,
        top_confusions=_find_top_confusions(confusion_matrix, data),
        f1_by_length=metrics.compute_f1_by_length(data, predicted),
        search_results=pd.DataFrame(classifier.search),
        top_words=_find_top_words(classifier, vectorizer.vocabulary, counts),
        label_clouds=build_clouds(data.targets),
        false_negative_clouds=build_clouds(data.targets & ~predicted),
        worst_errors=_find_worst_errors(classifier, data, predictions),
    )
