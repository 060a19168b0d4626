"""The Flask application behind `affect serve`: a form at / and a JSON API at /api."""

import json
from functools import partial
from typing import Any

from flask import Flask, abort, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from spacy_affect.analyzer import Analyzer
from spacy_affect.errors import InputError
from spacy_affect.serve.page import TEXT_TOO_LONG_MESSAGE, render_page
from spacy_affect.serve.responses import MAX_TEXT_BYTES, build_response
from spacy_affect.serve.submissions import MAX_SUBMISSIONS, Submission, SubmissionCache
lazy from spacy_affect.classify.classifier import Classifier

# This is well above MAX_TEXT_BYTES, so that a rejected text can be returned in the form.
_MAX_FORM_BYTES = 5_000_000
_MAX_OPTION_CHARACTERS = 2_000
_EVICTED_MESSAGE = (
    f"That text is no longer held. The server keeps the last {MAX_SUBMISSIONS}, until it stops."
)


def _check_body_size(max_bytes: int) -> None:
    """Read the request's body. Raise RequestEntityTooLarge if it exceeds `max_bytes`."""
    # A body without Content-Length is silently truncated. The extra byte makes that detectable.
    request.max_content_length = request.max_form_memory_size = max_bytes + 1
    if len(request.get_data()) > max_bytes:
        raise RequestEntityTooLarge


def _read_payload() -> dict[str, Any]:
    """Return the request's JSON object. Abort with status 400 unless its "text" is a string."""
    _check_body_size(MAX_TEXT_BYTES)
    try:
        payload = json.loads(request.get_data())
    except ValueError, RecursionError:
        payload = None
    if not isinstance(payload, dict) or not isinstance(payload.get("text"), str):
        abort(400, 'Send JSON such as {"text": "Some words."}.')
    return payload


def create_app(analyzer: Analyzer, classifier: Classifier | None, hosts: list[str] | None) -> Flask:
    """Return an application that scores text with `analyzer`, and with `classifier` if any.

    `hosts` are the accepted values of the Host header, or None for any. They keep pages of other
    sites from using the server through DNS rebinding.
    """
    app = Flask(__name__, static_folder=None)
    app.config["TRUSTED_HOSTS"] = hosts
    app.json.sort_keys = False  # type: ignore[attr-defined]
    submissions = SubmissionCache()
    render = partial(render_page, analyzer, classifier)
    analyze = partial(build_response, analyzer, classifier)
    # A model that cannot be loaded fails at start-up, and not at the first request.
    analyze("A trial.")

    @app.post("/")
    def submit_form() -> ResponseReturnValue:
        """Store the form and redirect to a GET URL, which Back and reload can request again."""
        _check_body_size(_MAX_FORM_BYTES)
        submission = Submission(
            request.form.get("text", "").replace("\r\n", "\n"),
            request.form.get("about", ""),
            request.form.get("voice", analyzer.config.voice),
        )
        if len(submission.text.encode()) > MAX_TEXT_BYTES:
            return render(submission, error_message=TEXT_TOO_LONG_MESSAGE), 413
        if len(submission.about + submission.voice) > _MAX_OPTION_CHARACTERS:
            message = f"The names may have {_MAX_OPTION_CHARACTERS:,} characters in all."
            return render(submission, error_message=message), 413
        return redirect(f"/?result={submissions.add(submission)}", 303)

    @app.get("/")
    def show_page() -> ResponseReturnValue:
        """Render the empty form, or the stored submission that `?result=` identifies."""
        if "result" not in request.args:
            return render()
        submission = submissions.get(request.args["result"]) or abort(404, _EVICTED_MESSAGE)
        targets = [name.strip() for name in submission.about.split(",") if name.strip()]
        try:
            response = analyze(submission.text, about=targets or None, voice=submission.voice)
        except InputError as error:
            return render(submission, error_message=str(error)), 400
        return render(submission, response)

    @app.post("/api")
    def handle_api_request() -> ResponseReturnValue:
        """Return the analysis of the payload's "text", with its optional "about" and "voice"."""
        payload = _read_payload()
        overrides = {name: payload.get(name) for name in ("about", "voice")}
        try:
            return analyze(payload["text"], **overrides).to_dict()
        except InputError as error:
            abort(400, str(error))

    @app.errorhandler(HTTPException)
    def handle_http_error(error: HTTPException) -> ResponseReturnValue:
        """Return `error` as JSON for /api, and otherwise as a message on the page."""
        message = error.description
        if isinstance(error, RequestEntityTooLarge):
            message = f"The request is over the limit of {MAX_TEXT_BYTES:,} bytes."
        body = {"error": message} if request.path == "/api" else render(error_message=message)
        return body, error.code or 400

    return app
