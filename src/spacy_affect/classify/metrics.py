"""Classification metrics, as scikit-learn defines and names them.

In every function, `predicted` is a (text, label) mask with the same shape as the true targets.
"""

import numpy as np
import pandas as pd

from spacy_affect.affects import BoolArray, FloatArray
from spacy_affect.classify.dataset import LabelledDataset
from spacy_affect.errors import require_extra

with require_extra("classify"):
    from sklearn import metrics

NO_LABEL = "(no label)"


def compute_f1(targets: BoolArray, predicted: BoolArray, average: str = "macro") -> float:
    """Return the F1 score. The "macro" `average` covers the labels that occur or are predicted."""
    return float(metrics.f1_score(targets, predicted, average=average, zero_division=np.nan))


def compute_overall_metrics(
    data: LabelledDataset, predicted: BoolArray, confidences: FloatArray
) -> dict[str, float]:
    """Return the dataset-level metrics of `predicted` on `data`, by display name.

    ROC-AUC uses `confidences`, and covers the labels that some rows have and others lack.
    """
    targets = data.targets
    scores = {"accuracy": metrics.accuracy_score(targets, predicted)}
    for average in ("macro", "micro", "weighted"):
        scores[f"{average} F1"] = compute_f1(targets, predicted, average)
    scores["ROC-AUC"] = np.nan
    if (is_mixed := targets.any(axis=0) & ~targets.all(axis=0)).any():
        scores["ROC-AUC"] = metrics.roc_auc_score(targets[:, is_mixed], confidences[:, is_mixed])
    if data.multilabel:
        jaccard = metrics.jaccard_score(targets, predicted, average="samples", zero_division=1)
        scores |= {"Jaccard": jaccard, "Hamming loss": metrics.hamming_loss(targets, predicted)}
    else:
        scores["Hamming loss"] = metrics.hamming_loss(targets.argmax(1), predicted.argmax(1))
    scores["exact match"] = scores["accuracy"]
    return {name: float(score) for name, score in scores.items()}


def compute_label_metrics(data: LabelledDataset, predicted: BoolArray) -> pd.DataFrame:
    """Return the precision, recall, F1 and support of each label of `data`.

    Precision is NaN for a label that is never predicted. All three are NaN without support.
    """
    *scores, support = metrics.precision_recall_fscore_support(
        data.targets, predicted, zero_division=np.nan
    )
    columns = zip(("precision", "recall", "F1"), np.where(support, scores, np.nan), strict=True)
    return pd.DataFrame({"label": data.labels, **dict(columns), "support": support.astype(int)})


def count_outcomes(data: LabelledDataset, predicted: BoolArray) -> pd.DataFrame:
    """Return the true and false positives and negatives, in a row for each label of `data`."""
    counts = metrics.multilabel_confusion_matrix(data.targets, predicted).reshape(-1, 4)
    table = pd.DataFrame(counts, data.labels, ["rightly absent", "false alarm", "missed", "found"])
    return table.iloc[:, ::-1].reset_index(names="label")


def compute_confusion_matrix(data: LabelledDataset, predicted: BoolArray) -> pd.DataFrame:
    """Return counts with the true labels of `data` as rows and the `predicted` ones as columns.

    In a multi-label task, the diagonal counts true positives. Each false negative of a text is
    paired with each of its false positives, or either with `NO_LABEL` if the other is absent.
    """
    targets, labels = data.targets, data.labels
    if not data.multilabel:
        classes = range(len(labels))
        counts = metrics.confusion_matrix(targets.argmax(1), predicted.argmax(1), labels=classes)
        return pd.DataFrame(counts, labels, labels)
    false_negatives, false_positives = (
        np.column_stack([is_error, ~is_error.any(axis=1)]).astype(int)
        for is_error in (targets & ~predicted, predicted & ~targets)
    )
    counts = false_negatives.T @ false_positives
    np.fill_diagonal(counts, [*(targets & predicted).sum(axis=0), 0])
    return pd.DataFrame(counts, [*labels, NO_LABEL], [*labels, NO_LABEL])


def compute_f1_by_length(data: LabelledDataset, predicted: BoolArray) -> pd.DataFrame:
    """Return macro and micro F1 for each non-empty quintile of the word counts of `data`."""
    lengths = np.array([len(text.split()) for text in data.texts])
    quintiles = np.digitize(lengths, np.quantile(lengths, [0.2, 0.4, 0.6, 0.8]), right=True)
    return pd.DataFrame(
        {
            "words": f"{lengths[mask].min()}–{lengths[mask].max()}",
            "rows": int(mask.sum()),
            "macro F1": compute_f1(data.targets[mask], predicted[mask]),
            "micro F1": compute_f1(data.targets[mask], predicted[mask], "micro"),
        }
        for mask in (quintiles == quintile for quintile in np.unique(quintiles))
    )
