"""Render an explanation as HTML for a notebook or a page, without scripts or a chart library."""

from typing import Any

from spacy_affect.affects import EMOTION_BASELINES
from spacy_affect.explanation.result import ExplanationData, compute_valence_arc
from spacy_affect.pages.rendering import render_template

_MAX_ARC_BINS = 60
# A notebook file stores its outputs, so the HTML of a book would make it permanently slow.
_MAX_NOTEBOOK_SENTENCES = 300


def _render_html(template_name: str, explanation: ExplanationData, **context: Any) -> str:
    arc = compute_valence_arc(explanation.sentences, _MAX_ARC_BINS)
    context |= {"explanation": explanation, "arc": arc, "baselines": EMOTION_BASELINES}
    return render_template(template_name, **context)


def render_notebook_html(explanation: ExplanationData) -> str:
    """Render `explanation` with its CSS. It has no element ids, as a notebook can show several."""
    sentences = explanation.sentences[:_MAX_NOTEBOOK_SENTENCES]
    return _render_html(
        "explanation/notebook.html", explanation, sentences=sentences, is_page=False
    )


def render_page_html(explanation: ExplanationData, prediction: str | None) -> str:
    """Render `explanation` for a page that includes `explanation/explanation.css`.

    `prediction` is the text of a classifier's predicted labels, or None without a classifier.
    """
    context = {"sentences": explanation.sentences, "is_page": True, "prediction": prediction}
    return _render_html("explanation/explanation.html", explanation, **context)
