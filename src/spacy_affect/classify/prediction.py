"""Applies a classifier to input rows, except those that are blank or not in English."""

from collections import Counter
from collections.abc import Callable

import numpy as np

from spacy_affect.affects import NOT_ENGLISH, OK
from spacy_affect.analyzer import detect_statuses
from spacy_affect.batching import iter_text_batches
from spacy_affect.classify.classifier import Classifier
from spacy_affect.classify.dataset import LabelledDataset
from spacy_affect.errors import InputError
from spacy_affect.files.rows import RowBatch
from spacy_affect.files.spool import SerializedBatch, serialize_batch
from spacy_affect.jobs.runner import count_statuses


def filter_predictable_rows(
    data: LabelledDataset, check_language: bool, notify: Callable[[str], None]
) -> LabelledDataset:
    """Return the rows of `data` that `predict_rows` would classify, given `check_language`.

    `notify` receives a note that counts the other rows. Raises InputError if no row remains.
    """
    batches = iter_text_batches(data.texts)
    statuses = np.concatenate([detect_statuses(batch, check_language) for batch in batches])
    if skipped_counts := Counter(statuses[statuses != OK]):
        summary = ", ".join(f"{count:,} {name}" for name, count in sorted(skipped_counts.items()))
        hint = " Add --no-language-check to keep foreign text." * (NOT_ENGLISH in skipped_counts)
        if OK not in statuses:
            raise InputError(f"No row would get a prediction: {summary}.{hint}")
        notify(f"Left out the rows that get no prediction: {summary}.{hint}")
    return data.select_rows(np.flatnonzero(statuses == OK))


def predict_rows(
    classifier: Classifier, check_language: bool, rows: RowBatch, row_offset: int
) -> tuple[SerializedBatch, Counter[str]]:
    """Return `rows` with the prediction columns of `classifier`, and the count of each status.

    Blank rows, and non-English ones if `check_language`, are kept without a prediction.
    `run_job` passes `row_offset`, which is not used.
    """
    statuses = detect_statuses(rows.texts, check_language)
    indices = np.flatnonzero(statuses == OK)
    predictions = classifier.predict([rows.texts[index] for index in indices], explain=True)
    predicted, evidence = np.full((2, len(statuses)), None, dtype=object)
    predicted[indices] = [classifier.format_labels(mask) for mask in predictions.label_mask]
    evidence[indices] = [", ".join(word for word, _ in pairs) for pairs in predictions.evidence]
    confidences = np.full((len(classifier.labels), len(statuses)), np.nan)
    confidences[:, indices] = predictions.confidences.T
    columns = {"status": statuses, "predicted": predicted}
    for label, values in zip(classifier.labels, confidences, strict=True):
        columns[f"confidence_{label}"] = values
    return serialize_batch(rows, columns | {"evidence": evidence}), count_statuses(rows, statuses)
