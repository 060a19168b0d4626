"""Balances the classes of a training set, and splits a dataset into stratified folds."""

import warnings
from typing import Any

import numpy as np
lazy from scipy import sparse

from spacy_affect.affects import BoolArray, IntArray
from spacy_affect.errors import require_extra

with require_extra("classify"):
    from sklearn.model_selection import StratifiedKFold


def find_rarest_labels(targets: BoolArray) -> IntArray:
    """Return a class for each row of `targets`: its rarest label's index, or -1 if it has none."""
    rarity = np.where(targets, 1 / (targets.sum(axis=0) + 1), 0)
    return np.where(targets.any(axis=1), rarity.argmax(axis=1), -1)


def resample_rows(matrix: Any, targets: BoolArray, strategy: str | None) -> tuple[Any, BoolArray]:
    """Return `matrix` and `targets` with balanced classes, or unchanged if `strategy` is None.

    The strategy "under" drops rows, "over" repeats them, and "smote" interpolates new ones.
    """
    if strategy is None:
        return matrix, targets
    with require_extra("classify"):
        from imblearn.over_sampling import SMOTE, RandomOverSampler
        from imblearn.under_sampling import RandomUnderSampler
    classes = find_rarest_labels(targets)
    if strategy != "smote":
        sampler = (RandomUnderSampler if strategy == "under" else RandomOverSampler)(random_state=0)
        sampler.fit_resample(np.zeros((len(classes), 1)), classes)
        return matrix[sampler.sample_indices_], targets[sampler.sample_indices_]

    class_ids, sizes = np.unique(classes, return_counts=True)
    target_sizes = dict.fromkeys(class_ids[sizes > 1], sizes.max())
    neighbour_count = min(5, sizes[sizes > 1].min() - 1)
    sampler = SMOTE(sampling_strategy=target_sizes, k_neighbors=neighbour_count, random_state=0)
    # Labels are appended as tiny feature columns, so that a new row takes its nearer parent's.
    resampled, _ = sampler.fit_resample(sparse.hstack([matrix, targets * 1e-6], "csr"), classes)
    term_count = matrix.shape[1]
    return resampled[:, :term_count], resampled[:, term_count:].toarray() > 0.5e-6


def split_folds(targets: BoolArray, fold_count: int) -> list[tuple[IntArray, IntArray]]:
    """Return seeded (train, test) row indices, stratified by each row's rarest label in `targets`.

    There are `fold_count` folds, or as many as the largest class has rows if that is fewer.
    """
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        classes = find_rarest_labels(targets)
        fold_count = min(fold_count, int(np.unique_counts(classes).counts.max()))
        splitter = StratifiedKFold(fold_count, shuffle=True, random_state=0)
        return list(splitter.split(targets, classes))
