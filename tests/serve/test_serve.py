"""Tests of `affect serve`: its JSON API, and its page in a browser."""

import json
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import browser
import numpy as np
import pandas as pd
import pytest
import requests
from browser import INJECTION_MARKUP
from fixtures import (
    FRENCH_TEXT,
    INJECTION_TEXT,
    NEGATIVE_TEXT,
    POSITIVE_TEXT,
    generate_labelled_sentences,
)
from toy_model import WORD_VALENCES, ToyModel

from spacy_affect import score
from spacy_affect.analyzer import Analyzer, AnalyzerConfig
from spacy_affect.classify.classifier import Classifier
from spacy_affect.serve.app import create_app

TEXT_WITH_QUOTATION = 'Okafor opened a wonderful park. "It is a horrible disaster," a rival said.'
LONG_TEXT = " ".join([TEXT_WITH_QUOTATION] + [POSITIVE_TEXT] * 4 + [NEGATIVE_TEXT] * 4)


@pytest.fixture(scope="module")
def classifier_directory(run_cli, tmp_path_factory):
    directory = tmp_path_factory.mktemp("serve")
    rows = pd.DataFrame(generate_labelled_sentences(90), columns=["text", "label"])
    rows.to_csv(directory / "labelled.csv", index=False)
    run_cli("classify", "train", directory / "labelled.csv", "-o", directory / "classifier")
    return directory / "classifier"


@pytest.fixture(scope="module")
def server_url(classifier_directory):
    arguments = ["serve", "--port=0", "--classifier", classifier_directory]
    command = [sys.executable, "-m", "spacy_affect", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        yield re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0]
        process.terminate()


@pytest.fixture
def client():
    return create_app(Analyzer(AnalyzerConfig(about={"Mayor": "Okafor"})), None, None).test_client()


def submit_text(page, text):
    page.fill("textarea", text)
    with page.expect_navigation():
        page.click("form button")


def test_api_returns_scores_and_rejects_invalid_requests(server_url):
    def post_request(data, **options):
        return requests.post(f"{server_url}/api", data, timeout=30, **options)

    response = post_request(json.dumps({"text": "We are terrified."})).json()
    assert response["classifier"]["predicted"] == ["fear"]
    assert set(response["classifier"]["thresholds"]) == set(response["classifier"]["confidence"])
    total_contribution = sum(word["contribution"] for word in response["words"])
    assert total_contribution == pytest.approx(response["valence"], abs=1e-5)
    for text, status in (("", "blank"), (FRENCH_TEXT, "not_english")):
        unscored = post_request(json.dumps({"text": text})).json()
        assert list(unscored) == list(response) and unscored["status"] == status
        assert unscored["valence"] is unscored["emotions"] is unscored["classifier"] is None
    assert [post_request(body).status_code for body in ("{", "[]", '{"text": 1}')] == [400] * 3
    oversized_body = json.dumps({"text": "a" * 200_001}).encode()
    assert post_request(oversized_body).status_code == 413
    assert post_request(iter([oversized_body])).status_code == 413
    rejection = post_request("{}", headers={"Host": "elsewhere.invalid"}).json()
    assert rejection["error"].startswith("Host")


def test_api_scores_sentences_and_accepts_options(client):
    def post_request(**options):
        return client.post("/api", json={"text": TEXT_WITH_QUOTATION, **options}).json

    response = post_request()
    np.testing.assert_allclose(
        [sentence["valence"] for sentence in response["sentences"]],
        score(TEXT_WITH_QUOTATION, "sentence")["valence"],
    )
    assert [target["target"] for target in response["targets"]] == ["Mayor"]
    mentions = post_request(about={"Foe": ["riv*"]})["mentions"]
    assert [mention["text"] for mention in mentions] == ["rival"]
    assert post_request(about=[])["targets"] == []
    assert post_request(voice="quoted")["valence"] < 0 < post_request(voice="narration")["valence"]
    assert all(word["quoted"] for word in post_request(voice="quoted")["words"])


@pytest.mark.parametrize(
    "options",
    [{"voice": "loud"}, {"voice": []}, {"about": 3}, {"about": [["a"]]}, {"about": {"a": []}},
     {"about": "a*b"}, {"about": list("abcdefghijklmnopqrstu")}],
)  # fmt: skip
def test_api_rejects_invalid_options(client, options):
    response = client.post("/api", json={"text": POSITIVE_TEXT, **options})
    assert response.status_code == 400 and list(response.json) == ["error"]


def test_request_blocked_in_model_does_not_block_other_requests():
    has_entered, is_released = threading.Event(), threading.Event()

    class BlockingModel(ToyModel):
        def rate(self, tokens):
            if "sour" in tokens.words():
                has_entered.set()
                is_released.wait()
            return super().rate(tokens)

    app = create_app(Analyzer(AnalyzerConfig(BlockingModel())), None, None)

    def request_valence(text):
        return app.test_client().post("/api", json={"text": text}).json["valence"]

    # The events order the requests. The timeouts only turn a deadlock into a failure.
    with ThreadPoolExecutor(2) as executor:
        try:
            blocked = executor.submit(request_valence, "sour")
            assert has_entered.wait(timeout=60)
            valence = executor.submit(request_valence, "sweet").result(timeout=60)
            assert not blocked.done()
        finally:
            is_released.set()
    assert valence == pytest.approx(WORD_VALENCES["sweet"])
    assert blocked.result() == pytest.approx(WORD_VALENCES["sour"])


def test_rejected_form_retains_text(client):
    for form, status in (
        ({"text": "é" * 100_001}, 413),
        ({"text": POSITIVE_TEXT[:8], "about": "a*b"}, 400),
        ({"text": POSITIVE_TEXT[:8], "about": "a" * 3000}, 413),
    ):
        response = client.post("/", data=form, follow_redirects=True)
        assert response.status_code == status and f"{form['text']}</textarea>" in response.text
    assert "no longer held" in client.get("/?result=gone").text


def test_predicted_label_has_widest_bar(classifier_directory, page):
    classifier = Classifier.from_disk(classifier_directory)
    confidences = classifier.predict(["We are terrified."]).confidences[0]
    # Thresholds under which the least confident label wins.
    classifier.thresholds = np.where(confidences == confidences.min(), confidences / 3, 0.9)
    client = create_app(Analyzer(), classifier, None).test_client()
    response = client.post("/", data={"text": "We are terrified."}, follow_redirects=True)
    page.set_content(response.text)
    expected = classifier.labels[confidences.argmin()]
    assert page.inner_text("#predicted") == page.inner_text("#labels tbody td") == expected
    widths = [bar.bounding_box()["width"] for bar in page.locator("#labels i:first-child").all()]
    assert widths[0] > max(widths[1:])
    assert page.locator("#labels tbody td:nth-child(3)").all_inner_texts()[1:] == ["0.90"] * 2


def test_page_shows_valence_above_sentence_scores(server_url, page):
    browser.open_page(page, server_url)
    page.fill("[name=about]", "Okafor, Bell")
    submit_text(page, f"{LONG_TEXT} {'long' * 60}.")
    valence_top = page.locator("#valence").bounding_box()["y"]
    assert valence_top < page.locator("#marked").bounding_box()["y"]
    scores = page.locator("#marked td:nth-child(2) .score").all_inner_texts()
    np.testing.assert_allclose(
        [float(text.replace("−", "-")) for text in scores[:-1]],
        score(LONG_TEXT, "sentence")["valence"],
        atol=0.0051,
    )
    okafor, bell = page.locator(".target").all_inner_texts()
    assert "Okafor: 1 mention" in okafor and "Bell: 0 mentions" in bell
    assert page.locator("#marked .quoted").first.inner_text() == '"It is a horrible disaster,"'
    tagged_word = page.locator(".named", has_text="terrified").first
    assert "fear" in tagged_word.evaluate("word => getComputedStyle(word, '::after').content")
    with page.expect_download() as download:
        page.click("a[download='arc.svg']")
    assert len(ElementTree.parse(download.value.path()).findall(".//{*}path")) == len(scores)
    browser.check_page_rendering(page)
    assert len(page.content()) < 50_000


def test_history_navigation_restores_text_with_scores(server_url, page):
    def get_page_state():
        return page.input_value("textarea"), page.inner_text("#marked"), page.inner_text("#valence")

    page.goto(server_url)
    submit_text(page, POSITIVE_TEXT)
    first = get_page_state()
    page.fill("textarea", "We are")
    assert page.is_visible("#outdated")
    # Simulate a restore from the back/forward cache.
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    assert get_page_state() == first and not page.is_visible("#outdated")
    submit_text(page, NEGATIVE_TEXT)
    second = get_page_state()
    assert first[:2] == (POSITIVE_TEXT, POSITIVE_TEXT)
    assert second[:2] == (NEGATIVE_TEXT, NEGATIVE_TEXT)
    for navigate, expected in (
        (page.reload, second),
        (page.go_back, first),
        (page.reload, first),
        (page.go_forward, second),
    ):
        navigate()
        assert get_page_state() == expected


def test_oversized_text_stays_in_textarea(server_url, page):
    page.goto(server_url)
    oversized_text = "Très long. " * 17_000
    page.fill("textarea", oversized_text)
    page.click("form button")
    assert "200,000 bytes" in page.inner_text("[role=alert]")
    assert page.input_value("textarea") == oversized_text


def test_page_escapes_submitted_markup(server_url, page):
    page.goto(server_url)
    page.fill("[name=about]", f'"{INJECTION_MARKUP}')
    submit_text(page, text := f"\nWe are terrified. </textarea>{INJECTION_MARKUP}{INJECTION_TEXT}")
    assert page.locator("#marked mark").first.inner_text() == "terrified"
    assert page.inner_text("#predicted") == "fear"
    assert page.input_value("textarea") == text
    browser.check_markup_escaped(page)
