"""Tests of the parts of the release workflow that do not need PyTorch."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest
from fixtures import generate_labelled_sentences

from spacy_affect import EMOTIONS, InputError, score
from spacy_affect.models.fast.model import load_bundled_model
from workflow import systems
from workflow.datasets import human_ratings, public
from workflow.evaluation.agreement import compute_agreement
from workflow.evaluation.behaviour import compute_pass_rates, read_cases
from workflow.evaluation.doc_tables import write_table
from workflow.evaluation.recognition import compute_probe_word_scores
from workflow.training.calibration import calibrate_model
from workflow.training.distillation import rate_in_shards, read_teacher_ratings

TEXTS = [text for text, _ in generate_labelled_sentences(90)]


def test_public_file_is_downloaded_once_and_verified(mock_server, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    checksums = dict.fromkeys(["a.txt", "b.txt"], hashlib.sha256(b"ratings").hexdigest())
    manifest = {"set": {"address": f"{mock_server.url}/", "sha256": checksums}}
    monkeypatch.setattr(public, "load_manifest", lambda: manifest)
    mock_server.handle_query = lambda query: (200, b"ratings")
    for _ in range(2):
        assert public.fetch_public_file("set/a.txt").read_bytes() == b"ratings"
    mock_server.handle_query = lambda query: (200, b"altered")
    with pytest.raises(InputError, match="checksum"):
        public.fetch_public_file("set/b.txt")
    monkeypatch.setenv("AFFECT_DATA", "local")
    with pytest.raises(InputError, match="does not exist"):
        public.fetch_public_file("set/a.txt")
    assert len(mock_server.requests) == 2


def test_rating_resumes_after_interrupt(tmp_path):
    all_texts = [f"Sentence {index}." for index in range(9000)]
    rated_texts = []

    def rate_texts(texts):
        if len(rated_texts) == 4000 and not (tmp_path / "stopped").exists():
            (tmp_path / "stopped").touch()
            raise KeyboardInterrupt
        rated_texts.extend(texts)
        return pd.DataFrame({"text": texts})

    with pytest.raises(KeyboardInterrupt):
        rate_in_shards(all_texts, rate_texts, tmp_path)
    rate_in_shards(all_texts, rate_texts, tmp_path)
    assert rated_texts == all_texts
    assert sorted(read_teacher_ratings(tmp_path)["text"]) == sorted(rated_texts)


def test_calibration_changes_emotions_and_preserves_valence():
    before = score(TEXTS)[["valence", *EMOTIONS]].to_numpy()
    expected = before[:, 1:] ** 2 / (before[:, 1:] ** 2 + (1 - before[:, 1:]) ** 2)
    tones = pd.DataFrame({"text": TEXTS, "tones": [[(0, 5, row % 3 - 1)] for row in range(90)]})
    ratings = pd.DataFrame(expected, columns=EMOTIONS).assign(text=TEXTS)
    model = calibrate_model(load_bundled_model(), ratings, tones)
    after = score(TEXTS, model=model)[["valence", *EMOTIONS]].to_numpy()
    np.testing.assert_allclose(after[:, 0], before[:, 0], atol=1e-6)
    np.testing.assert_allclose(after[:, 1:], expected, atol=0.03)


def test_agreement_has_confidence_interval():
    valence = score(TEXTS)["valence"] + np.random.default_rng(0).normal(0, 0.3, len(TEXTS))
    ratings = pd.DataFrame({"dataset": "set", "text": TEXTS, "valence": valence})
    ratings = ratings.assign(**dict.fromkeys(EMOTIONS, np.nan))
    row = compute_agreement(ratings, {"ours": systems.create_model_system()}).iloc[0]
    assert row["value"] == pytest.approx(valence.corr(score(TEXTS)["valence"]))
    assert row["low"] < row["value"] < row["high"]


def test_manifest_resolves_url_overrides():
    manifest = public.load_manifest()
    assert public.get_file_url("newsmtsc/rw_test.jsonl").endswith("/newsmtsc-rw/test.jsonl")
    for name in manifest["semeval2017_4a"]["sha256"]:
        directory = "test" if name.startswith("SemEval2017") else "train"
        assert public.get_file_url(f"semeval2017_4a/{name}").endswith(f"_4A/{directory}/{name}")
    for entry in manifest.values():
        assert entry.get("elsewhere", {}).keys() <= entry["sha256"].keys()


def test_training_ratings_exclude_test_texts(monkeypatch):
    def create_reader(*texts):
        return lambda: ({"text": text, "valence": 0.5} for text in texts)

    training_reader = create_reader("Thanks, Morgan!", "a fine  DAY &amp; night", "Something else.")
    test_reader = create_reader("Thanks [NAME]", "A fine day & night.")
    monkeypatch.setattr(human_ratings, "_TRAINING_READERS", {"set": training_reader})
    monkeypatch.setattr(human_ratings, "_TEST_READERS", {"test": test_reader})
    assert list(human_ratings.load_training_ratings()["text"]) == ["Something else."]


def test_newsmtsc_keeps_target_offsets_and_excludes_test_texts(monkeypatch, tmp_path):
    def format_record(text, polarity):
        target = {"from": 2, "to": 7, "polarity": polarity}
        return json.dumps({"sentence_normalized": text, "targets": [target]}) + "\n"

    files = {
        "train": format_record("A  Orrin lied.", 2.0) + format_record("A Orrin won.", 6.0),
        "rw_dev": format_record("A Orrin sat.", 4.0),
        "rw_test": format_record("A Orrin won!", 6.0),
    }
    for name, lines in files.items():
        (tmp_path / f"{name}.jsonl").write_text(lines)
    monkeypatch.setattr(
        human_ratings, "fetch_public_file", lambda name: tmp_path / name.partition("/")[2]
    )
    for attribute, names in (
        ("_TRAINING_READERS", ["newsmtsc", "newsmtsc_rw_dev"]),
        ("_TEST_READERS", ["newsmtsc_rw"]),
    ):
        readers = getattr(human_ratings, attribute)
        monkeypatch.setattr(human_ratings, attribute, {name: readers[name] for name in names})
    ratings = human_ratings.load_training_ratings()
    assert ratings[["text", "tones", "reserved"]].to_numpy().tolist() == [
        ["A  Orrin lied.", [(2, 7, -1)], False],
        ["A Orrin sat.", [(2, 7, 0)], True],
    ]


def test_nrclex_receives_lemmas_and_unsplit_contractions():
    rows = pd.DataFrame({"text": ["They don't.", "Three were KILLED."]})
    scores = systems.score_with_nrclex(rows)
    assert scores["valence"][0] == 0 > scores["valence"][1]


def test_write_table_replaces_only_named_table(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("<!-- table: a -->\n<!-- end -->\n<!-- table: b -->\nkept\n<!-- end -->\n")
    write_table(page, "a", pd.DataFrame({"r": [0.12345, np.nan]}))
    assert "0.123 " in page.read_text() and "kept" in page.read_text()
    with pytest.raises(InputError, match="no marker <!-- table: c -->"):
        write_table(page, "c", pd.DataFrame())


def test_bundled_model_passes_behaviour_cases(nlp):
    scores = compute_pass_rates(nlp, read_cases())
    assert scores["all"] >= 0.85
    assert scores["tags"] >= 0.8


def test_bundled_model_tags_words_missing_from_lexicon(nlp):
    scores = compute_probe_word_scores(nlp)
    assert scores["right_emotion"] >= 0.6
    assert scores["other_emotions_each"] <= 2
    assert scores["neutral_tagged"] <= 0.1


@pytest.mark.parametrize(
    "text",
    [
        "The special counsel heard testimony on real estate.",
        "We believe that it is possible.",
        "Nobody was happy.",
        "Love spoke to reporters.",
        "Moody's published a report.",
    ],
)
def test_bundled_model_does_not_tag_neutral_usage(nlp, text):
    assert list(nlp(text).spans["affect"]) == []
