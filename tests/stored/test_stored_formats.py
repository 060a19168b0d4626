"""Files written by earlier releases, opened through public interfaces only.

Each directory `stored/v0_N` holds the output of release 0.N.0, and its `expected` files hold the
results of that release. Never regenerate them with later code. To keep the files small, the models
have random word vectors and weights, so their scores have no meaning.
"""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.tokens import DocBin

import spacy_affect

STORED = Path(__file__).parent
PIPELINES = STORED / "v0_2" / "pipelines"
CLASSIFIERS = STORED / "v0_2" / "classifiers"
TOLERANCE = 1e-5


def read_json(path):
    return json.loads(path.read_text(encoding="utf-8"))


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def read_arrays(path):
    """Return each array in an .npz file as nested lists, and its JSON header as a dict."""
    with np.load(path) as archive:
        arrays = {name: array.tolist() for name, array in archive.items()}
    return arrays | {"header": json.loads(bytes(arrays["header"]))}


EXPECTED_PIPELINES = read_json(PIPELINES / "expected.json")
EXPECTED_CLASSIFIERS = read_json(CLASSIFIERS / "expected.json")
TEXTS = EXPECTED_PIPELINES["texts"]
EXPECTED_DOCS = EXPECTED_PIPELINES["pipelines"]


def assert_scores_match(scores, expected):
    for name, value in expected.items():
        assert getattr(scores, name) == pytest.approx(value, abs=TOLERANCE), name


def assert_docs_match(docs, expected_docs):
    for doc, expected in zip(docs, expected_docs, strict=True):
        assert_scores_match(doc._.affect, expected["doc"])
        for sentence, scores in zip(doc.sents, expected["sentences"], strict=True):
            assert_scores_match(sentence._.affect, scores)
        if len(doc):
            assert_scores_match(doc[2:3]._.affect, {"tone": expected["span_tone"]})
        assert [
            [word.text, word.start, word.end, list(word.affects), word.contribution, word.quoted]
            for word in doc._.affect.evidence
        ] == [
            [*fields, pytest.approx(contribution, abs=TOLERANCE), quoted]
            for *fields, contribution, quoted in expected["evidence"]
        ]
        for name, spans in (("spans", doc.spans["affect"]), ("ents", doc.ents)):
            assert [[span.start, span.end, span.label_] for span in spans] == expected[name]


@pytest.mark.parametrize("name", EXPECTED_DOCS)
def test_pipeline_gives_released_scores(name):
    for load_pipeline in (spacy.load, spacy_affect.load):
        docs = list(load_pipeline(PIPELINES / name).pipe(TEXTS))
        expected_docs = EXPECTED_DOCS[name]
        if load_pipeline is spacy_affect.load and name == "narration":
            # load() always sets doc.ents, and this pipeline was saved with set_entities=False.
            for doc in docs:
                doc.ents = []
        assert_docs_match(docs, expected_docs)


@pytest.mark.parametrize("name", EXPECTED_DOCS)
def test_saving_pipeline_again_preserves_weights_and_settings(name, tmp_path):
    nlp = spacy.load(PIPELINES / name)
    nlp.to_disk(tmp_path)
    assert_docs_match(spacy.load(tmp_path).pipe(TEXTS), EXPECTED_DOCS[name])
    (component,) = nlp.pipe_names
    original, saved = PIPELINES / name / component, tmp_path / component
    for file_name in ("network.npz", "vectors.npz"):
        assert read_arrays(saved / file_name) == read_arrays(original / file_name)
    if name != "recognizer":
        assert read_json(saved / "lexicon.json") == read_json(original / "lexicon.json")


def test_score_uses_lexicon_of_saved_pipeline():
    text, model = TEXTS[1], PIPELINES / "lexicon"
    expected = pytest.approx(EXPECTED_DOCS["lexicon"][1]["doc"]["valence"], abs=TOLERANCE)
    assert spacy_affect.score([text], model=model)["valence"][0] == expected
    assert spacy_affect.score([text], model=model, lexicon={})["valence"][0] != expected


def test_docbin_preserves_scores_across_serialization():
    vocab = spacy.blank("en").vocab
    docs = list(DocBin().from_disk(PIPELINES / "docs.spacy").get_docs(vocab))
    assert [doc.text for doc in docs] == TEXTS
    assert_docs_match(docs, EXPECTED_DOCS["lexicon"])
    restored = DocBin().from_bytes(DocBin(docs=docs).to_bytes()).get_docs(vocab)
    assert_docs_match(restored, EXPECTED_DOCS["lexicon"])


@pytest.mark.parametrize("name", EXPECTED_CLASSIFIERS["classifiers"])
def test_classifier_gives_released_predictions(name, run_cli, tmp_path):
    input_path, output_path = tmp_path / "texts.json", tmp_path / "predictions.jsonl"
    input_path.write_text(json.dumps([{"text": text} for text in EXPECTED_CLASSIFIERS["texts"]]))
    run_cli("classify", "predict", CLASSIFIERS / name, input_path, "-o", output_path)
    expected_rows = EXPECTED_CLASSIFIERS["classifiers"][name]
    assert read_json_lines(output_path) == [
        pytest.approx(row, abs=TOLERANCE) for row in expected_rows
    ]


@pytest.mark.parametrize("name", EXPECTED_CLASSIFIERS["classifiers"])
def test_saving_classifier_again_preserves_arrays_and_header(name, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("affect_classifier", config={"model": str(CLASSIFIERS / name)})
    nlp.to_disk(tmp_path)
    saved = read_arrays(tmp_path / "affect_classifier" / "classifier.npz")
    assert saved == read_arrays(CLASSIFIERS / name / "classifier.npz")


def copy_store(release, output_directory):
    """Copy the fetch output of `release`, and return the path of its articles.jsonl."""
    shutil.copytree(STORED / release / "fetch", output_directory, dirs_exist_ok=True)
    return output_directory / "articles.jsonl"


def fetch_again(store, query, run_cli, server, monkeypatch):
    """Fetch into `store` the same feed and NewsAPI response that it was created from."""
    feed, response = (store.with_name(name).read_bytes() for name in ("feed.xml", "newsapi.json"))
    server.handle_query = lambda parameters: (200, response if parameters else feed)
    monkeypatch.setenv("NEWSAPI_KEY", "test-key")
    monkeypatch.setenv("NEWSAPI_URL", server.url)
    run_cli("fetch", query, "--feed", f"{server.url}/feed", "-o", store)


@pytest.mark.parametrize("release", ["v0_1", "v0_2"])
def test_score_preserves_fields_of_fetched_articles(release, run_cli, tmp_path):
    store, output_path = copy_store(release, tmp_path), tmp_path / "scored.jsonl"
    run_cli("score", store, "-o", output_path)
    for article, row in zip(read_json_lines(store), read_json_lines(output_path), strict=True):
        assert {name: row[name] for name in article} == article
        assert (row["status"], row["is_snippet"]) == ("ok", article["snippet"])


def test_fetch_adds_query_to_version_1_articles(run_cli, mock_server, monkeypatch, tmp_path):
    store = copy_store("v0_1", tmp_path)
    changes = {"query": ["crews", "tolls"], "article_format": 2}
    expected = [
        article | changes if article.get("query") else article for article in read_json_lines(store)
    ]
    fetch_again(store, "crews", run_cli, mock_server, monkeypatch)
    assert read_json_lines(store) == expected


@pytest.mark.parametrize("index_is_current", [True, False])
def test_fetch_applies_pending_changes_without_duplicates(
    index_is_current, run_cli, mock_server, monkeypatch, tmp_path
):
    """The fetch of the query "crews" was killed, so only the SQLite index records that query."""
    store = copy_store("v0_2", tmp_path)
    assert "crews" not in read_json_lines(store)[-1]["query"]
    if index_is_current:
        # Git does not preserve the mtime, and the index is rebuilt if it recorded a different one.
        mtime_ns = read_json(tmp_path / "mtime.json")["mtime_ns"]
        os.utime(store, ns=(mtime_ns, mtime_ns))
    fetch_again(store, "tolls", run_cli, mock_server, monkeypatch)
    assert read_json_lines(store) == read_json_lines(tmp_path / "expected.jsonl")


@pytest.mark.parametrize(
    ("has_index", "expected_error"), [(True, "HTTP 404"), (False, "private address")]
)
def test_index_preserves_allowed_hosts(has_index, expected_error, run_cli, mock_server, tmp_path):
    store = copy_store("v0_2", tmp_path)
    if not has_index:
        (tmp_path / ".articles.jsonl.index").unlink()
    store.write_text(json.dumps({"url": f"{mock_server.url}/article", "snippet": True}) + "\n")
    mock_server.handle_query = lambda parameters: (404, b"")
    run_cli("fetch", "--full-text", "-o", store)
    assert read_json_lines(store)[0]["full_text_error"] == expected_error
