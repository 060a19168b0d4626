"""The trained classifier: prediction and serialization."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from spacy_affect.affects import BoolArray, FloatArray
from spacy_affect.archive import deserialize_archive, serialize_archive
from spacy_affect.batching import BATCH_CHARACTERS, iter_batches
from spacy_affect.classify.ensemble import EnsembleModel
from spacy_affect.classify.estimators import ESTIMATORS, ModelArrays
from spacy_affect.classify.features import BagOfWords, WordContributions
from spacy_affect.classify.method_names import AFFECT_METHOD
from spacy_affect.classify.thresholds import select_labels
from spacy_affect.errors import InputError
from spacy_affect.files.atomic import write_atomically

CLASSIFIER_FILE_NAME = "classifier.npz"
FORMAT_VERSION = 2
_HEADER_FIELDS = ("method", "labels", "multilabel", "settings", "search")
_MAX_EVIDENCE_WORDS = 5
# Limits the memory of the kernel and k-NN methods, which compare each row with every training row.
_MAX_BATCH_ROWS = 1000


@dataclass(frozen=True)
class Predictions:
    """The result of `Classifier.predict`, with a row for each text.

    Attributes:
        confidences: The confidence in each label, from 0 to 1.
        label_mask: Whether each label is predicted.
        evidence: The (word, contribution) pairs that most raised the top label, largest first.
            They are empty without `explain`, and for the kernel, MLP and k-NN methods.
    """

    confidences: FloatArray
    label_mask: BoolArray
    evidence: list[list[tuple[str, float]]]


@dataclass
class Classifier:
    """A trained classifier of any method. It is saved as arrays and JSON, without code.

    Attributes:
        method: One of `METHOD_NAMES`.
        labels: The label names, in column order.
        multilabel: Whether a text may have any number of labels instead of exactly one.
        settings: The hyperparameters that it was trained with.
        vectorizer: The bag-of-words feature extractor.
        arrays: The fitted parameters, whose keys depend on `method`.
        thresholds: The decision threshold of each label.
        search: The hyperparameters and macro F1 of each grid point, if a search was run.
    """

    method: str
    labels: list[str]
    multilabel: bool
    settings: dict[str, Any]
    vectorizer: BagOfWords
    arrays: ModelArrays
    thresholds: FloatArray
    search: list[dict[str, Any]] = field(default_factory=list)

    @cached_property
    def _ensemble(self) -> EnsembleModel:
        return EnsembleModel(self.vectorizer, self.arrays)

    def _score_batch(self, texts: list[str], explain: bool) -> tuple[FloatArray, WordContributions]:
        """Return the confidences of `texts` and, if `explain`, what raised each top label."""
        if self.method == AFFECT_METHOD:
            logits, explain_labels = self._ensemble.compute_logits(texts)
        else:
            matrix = self.vectorizer.transform(texts)
            logits = ESTIMATORS[self.method].compute_logits(self.arrays, matrix)
            weights: Any = self.arrays.get("weights")  # Only the linear methods have them.
            explain_labels = partial(self.vectorizer.compute_word_contributions, matrix, weights)
        confidences = np.asarray(expit(logits) if self.multilabel else softmax(logits, axis=1))
        if not explain or "weights" not in self.arrays:
            return confidences, [{}] * len(texts)
        return confidences, explain_labels((confidences / self.thresholds).argmax(axis=1).tolist())

    def predict(self, texts: Sequence[str], *, explain: bool = False) -> Predictions:
        """Classify `texts`. With `explain`, also find the words that raised each top label."""
        confidence_batches: list[FloatArray] = [np.empty((0, len(self.labels)))]
        evidence = []
        for batch in iter_batches(texts, len, BATCH_CHARACTERS, _MAX_BATCH_ROWS):
            confidences, contributions = self._score_batch(batch, explain)
            confidence_batches.append(confidences)
            for by_word in contributions:
                ranked = heapq.nlargest(_MAX_EVIDENCE_WORDS, by_word.items(), key=itemgetter(1))
                evidence.append([pair for pair in ranked if pair[1] > 0])
        confidences = np.vstack(confidence_batches)
        label_mask = select_labels(confidences, self.thresholds, self.multilabel, self.method)
        return Predictions(confidences, label_mask, evidence)

    def get_label_names(self, label_mask: BoolArray) -> list[str]:
        """Return the labels that are True in `label_mask`, which is one row of a mask."""
        return [label for label, is_set in zip(self.labels, label_mask, strict=True) if is_set]

    def format_labels(self, label_mask: BoolArray) -> str:
        """Join the labels in `label_mask` with "," or ";" if no label contains it, or else "|"."""
        separators = (text for text in (", ", "; ") if text[0] not in "".join(self.labels))
        return next(separators, " | ").join(self.get_label_names(label_mask))

    def to_bytes(self) -> bytes:
        """Serialize the classifier as an .npz archive."""
        header = {name: getattr(self, name) for name in _HEADER_FIELDS}
        header["terms"] = self.vectorizer.vocabulary
        idf_arrays = {} if self.vectorizer.idf is None else {"idf": self.vectorizer.idf}
        arrays = self.arrays | idf_arrays | {"thresholds": self.thresholds}
        return serialize_archive(FORMAT_VERSION, header, arrays)

    @classmethod
    def from_bytes(cls, data: bytes, file_name: str = CLASSIFIER_FILE_NAME) -> Classifier:
        """Load the archive `data`. Raises InputError, naming `file_name`, if it is invalid."""
        header, arrays = deserialize_archive(data, FORMAT_VERSION, file_name)
        try:
            vectorizer = BagOfWords(header.pop("terms"), arrays.pop("idf", None))
            thresholds = arrays.pop("thresholds")
            classifier = cls(vectorizer=vectorizer, thresholds=thresholds, arrays=arrays, **header)
            classifier.predict(["a trial"])  # Fails if an array is missing or has the wrong shape.
        except (KeyError, ValueError, TypeError, IndexError) as error:
            raise InputError(f"{file_name} is damaged ({error!r}). Restore or retrain.") from error
        return classifier

    def to_disk(self, directory: Path) -> None:
        """Write `CLASSIFIER_FILE_NAME` atomically in `directory`, which is created if necessary."""
        directory.mkdir(parents=True, exist_ok=True)
        with write_atomically(directory / CLASSIFIER_FILE_NAME) as temporary_file:
            temporary_file.write_bytes(self.to_bytes())

    @classmethod
    def from_disk(cls, directory: str | Path) -> Classifier:
        """Load the classifier in `directory`. Raises InputError if it is missing or invalid."""
        path = Path(directory, CLASSIFIER_FILE_NAME)
        if not path.is_file():
            raise InputError(f"{path} is missing. Pass a directory from `affect classify train`.")
        return cls.from_bytes(path.read_bytes(), str(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return Classifier.from_bytes, (self.to_bytes(),)
