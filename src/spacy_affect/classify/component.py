"""The `affect_classifier` spaCy component.

spaCy imports this module at start-up through an entry point, so `Classifier` is imported lazily.
"""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from spacy_affect.affects import OK
from spacy_affect.analyzer import detect_statuses
from spacy_affect.errors import InputError
from spacy_affect.pipeline.error_handling import BatchComponent
lazy from spacy_affect.classify.classifier import Classifier


class AffectClassifier(BatchComponent):
    """A component that sets `doc.cats` to each label's confidence. See `make_affect_classifier`."""

    def __init__(self, name: str, path: str | Path | None, check_language: bool) -> None:
        self.name, self._path, self._check_language = name, path, check_language
        self._classifier: Classifier | None = None

    @property
    def classifier(self) -> Classifier:
        """The classifier, loaded on first use: a saved pipeline has a copy, and may lack `path`."""
        if self._classifier is None:
            if self._path is None:
                raise InputError('affect_classifier needs config={"model": DIRECTORY}.')
            self._classifier = Classifier.from_disk(self._path)
        return self._classifier

    def pipe(self, stream: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        """Yield the annotated Docs of `stream`, classified in batches of `batch_size`."""
        return self._annotate_batches(minibatch(stream, batch_size))

    def _annotate(self, docs: Sequence[Doc]) -> None:
        texts = [doc.text for doc in docs]
        indices = (detect_statuses(texts, self._check_language) == OK).nonzero()[0].tolist()
        confidences = self.classifier.predict([texts[index] for index in indices]).confidences
        for index, row in zip(indices, confidences.tolist(), strict=True):
            docs[index].cats.update(zip(self.classifier.labels, row, strict=True))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save the classifier in the directory `path`."""
        self.classifier.to_disk(Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """Load the classifier from the directory `path`, and return the component."""
        self._classifier = Classifier.from_disk(path)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Serialize the classifier as an .npz archive."""
        return self.classifier.to_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load the classifier from the archive `data`, and return the component."""
        self._classifier = Classifier.from_bytes(data)
        return self


@Language.factory(
    "affect_classifier",
    default_config={"model": None, "check_language": True},
    assigns=["doc.cats"],
)
def make_affect_classifier(
    nlp: Language, name: str, model: str | None, check_language: bool
) -> AffectClassifier:
    """Create the `affect_classifier` component, which applies a classifier that you trained.

    Add it with `nlp.add_pipe("affect_classifier", config={"model": "model/"})`. It needs the
    `classify` extra. It adds each label to `doc.cats` with a confidence from 0 to 1, without
    applying the classifier's thresholds. The confidences of a single-label classifier sum to 1.
    Blank texts get no `cats`. `nlp.to_disk` saves a copy of the classifier with the pipeline.

    Args:
        nlp: The pipeline, which spaCy passes.
        name: The name of the component in the pipeline, which spaCy passes.
        model: The directory that `affect classify train` wrote. It is read on first use, and not
            at all if the component is loaded from a saved pipeline. The default is None.
        check_language: If True, which is the default, non-English texts get no `cats` either.

    Returns:
        The component.

    Raises:
        InputError: When the component is first used or saved, if `model` is None, or its
            `classifier.npz` is missing, invalid or from a newer release.
        ImportError: At the same point, if the `classify` extra is not installed.
    """
    return AffectClassifier(name, model, check_language)
