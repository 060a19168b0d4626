"""Build the analysis of one text, which the page and the API share."""

from dataclasses import asdict, dataclass
from typing import Any

from spacy_affect.affects import OK
from spacy_affect.analyzer import Analyzer
from spacy_affect.errors import InputError
from spacy_affect.explanation.explain import Explanation, build_explanation
lazy from spacy_affect.classify.classifier import Classifier

MAX_TEXT_BYTES = 200_000
# Every target may match every word, so the work grows with their number.
MAX_TARGETS = 20


@dataclass(frozen=True)
class AnalysisResponse:
    """A text's `explanation`, and its `classification` if it was scored by a classifier."""

    explanation: Explanation
    classification: dict[str, Any] | None

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON object that /api sends."""
        explanation = self.explanation
        return {
            "status": explanation.status,
            "valence": explanation.valence,
            "valence_label": explanation.valence_label,
            "top_emotion": explanation.top_emotion,
            "emotions": explanation.emotions or None,
            "targets": [vars(target) for target in explanation.targets],
            "sentences": [vars(sentence) for sentence in explanation.sentences],
            "mentions": [vars(mention) for mention in explanation.mentions],
            "words": [asdict(word) for word in explanation.evidence],
            "classifier": self.classification,
        }


def _classify_text(classifier: Classifier, text: str) -> dict[str, Any]:
    """Return the "classifier" object of /api for `text`."""
    result = classifier.predict([text], explain=True)
    return {
        "predicted": classifier.get_label_names(result.label_mask[0]),
        "confidence": dict(zip(classifier.labels, result.confidences[0].tolist(), strict=True)),
        "thresholds": dict(zip(classifier.labels, classifier.thresholds.tolist(), strict=True)),
        "evidence": [{"word": word, "contribution": value} for word, value in result.evidence[0]],
    }


def build_response(
    analyzer: Analyzer, classifier: Classifier | None, text: str, **changes: Any
) -> AnalysisResponse:
    """Explain `text` with `analyzer`, and classify it if there is a `classifier` and it is scored.

    `changes` replace the analyzer's `about` and `voice`, unless they are None. Raises InputError
    if one is invalid, or if `about` has more than `MAX_TARGETS` targets.
    """
    changes = {name: value for name, value in changes.items() if value is not None}
    if isinstance(about := changes.get("about"), list | dict) and len(about) > MAX_TARGETS:
        raise InputError(f"about has {len(about):,} targets; expected at most {MAX_TARGETS}.")
    explanation = build_explanation(text, analyzer.replace(**changes) if changes else analyzer)
    if classifier is None or explanation.status != OK:
        return AnalysisResponse(explanation, None)
    return AnalysisResponse(explanation, _classify_text(classifier, text))
