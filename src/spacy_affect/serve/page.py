"""Render the page of `affect serve`: the form, followed by the analysis or an error message."""

from typing import Any

from markupsafe import Markup

from spacy_affect.analyzer import Analyzer
from spacy_affect.explanation.html import render_page_html
from spacy_affect.pages.rendering import render_template
from spacy_affect.serve.responses import MAX_TEXT_BYTES, AnalysisResponse
from spacy_affect.serve.submissions import Submission
lazy from spacy_affect.classify.classifier import Classifier

TEXT_TOO_LONG_MESSAGE = (
    f"The text is over the limit of {MAX_TEXT_BYTES:,} bytes. It is still in the box: shorten it, "
    "or give the whole of it to the command `affect explain`."
)


def _rank_labels(classification: dict[str, Any]) -> list[dict[str, Any]]:
    """Return a row for each label, by descending ratio of confidence to threshold.

    The classifier selects labels by that ratio, so the predicted ones come first.
    """
    thresholds = classification["thresholds"]
    rows = [
        {"name": name, "confidence": confidence, "ratio": confidence / thresholds[name]}
        for name, confidence in classification["confidence"].items()
    ]
    return sorted(rows, key=lambda row: -row["ratio"])


def render_page(
    analyzer: Analyzer,
    classifier: Classifier | None,
    submission: Submission | None = None,
    response: AnalysisResponse | None = None,
    error_message: str | None = None,
) -> str:
    """Return the HTML of the form, filled with `submission`, above `response` or `error_message`.

    `analyzer` supplies the form's defaults. `classifier` is the one that `response` was built with.
    """
    classification = response and response.classification
    predicted = (", ".join(classification["predicted"]) or "no label") if classification else None
    return render_template(
        "serve/page.html",
        title="spacy-affect",
        submission=submission or Submission(voice=analyzer.config.voice),
        default_targets=list(analyzer.targets),
        max_text_bytes=MAX_TEXT_BYTES,
        too_long_message=TEXT_TOO_LONG_MESSAGE,
        error_message=error_message,
        explanation=response and Markup(render_page_html(response.explanation, predicted)),
        classifier=classifier,
        classification=classification,
        predicted=predicted,
        labels=classification and _rank_labels(classification),
    )
