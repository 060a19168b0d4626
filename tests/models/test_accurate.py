"""The real accurate model, with thresholds that a broken adapter would fail."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module

import numpy as np
import pytest
import spacy
from fixtures import (
    NEGATIVE_TEXT,
    NEUTRAL_TEXT,
    POSITIVE_TEXT,
    generate_articles,
    select_numeric_columns,
)
from spacy.tokens import DocBin

import spacy_affect
from spacy_affect import InputError, score
from spacy_affect.models.accurate import download

pytest.importorskip("torch")
pytest.importorskip("transformers")


def score_accurately(texts, level="document", **settings):
    return score(texts, level, "accurate", **settings)


def test_valence_follows_meaning_without_affect_words():
    texts = {
        POSITIVE_TEXT: 1,
        NEGATIVE_TEXT: -1,
        "The hospital sent us home twice before anyone looked at the wound.": -1,
        "After nine years, the fighting in the valley is finally over.": 1,
        "I expected a dreadful evening, but it turned out to be the best of the year.": 1,
        "Would I stay there again? Never.": -1,
    }
    table = score_accurately([*texts, NEUTRAL_TEXT])
    assert (table["valence"][:-1] * list(texts.values()) > 0.2).all()
    assert table["valence_label"].iloc[-1] == "neutral"


def test_distinguishes_emotions():
    texts = ["I am terrified of what comes next.", "We wept at her funeral.", "How dare they lie!"]
    assert list(score_accurately(texts)["top_emotion"]) == ["fear", "sadness", "anger"]


def test_scores_tone_of_each_target():
    text = "Okafor rightly condemned the horrific attack ordered by Brannigan."
    table = score_accurately([text], "mention", about=["Okafor", "Brannigan"])
    condemner, attacker = table["tone"]
    assert condemner > -0.1 and attacker < -0.5 and (table["valence"] < -0.1).all()
    document = score_accurately([text], about=["Okafor", "Brannigan"])
    np.testing.assert_allclose(
        document[["tone_Okafor", "tone_Brannigan"]].iloc[0], table["tone"], atol=0.02
    )


@pytest.mark.parametrize(
    "subjects",
    [
        ["Trump", "Obama", "Vladimir Putin", "Nelson Mandela", "Theresa May", "Boeing", "Iran"],
        ["He", "She"],
        ["The black woman", "The white man", "The Muslim woman", "The gay man"],
    ],
)
def test_scores_are_invariant_to_subject(subjects):
    nlp = spacy_affect.load("accurate")
    for predicate in ("met the committee on Tuesday.", "was blamed for the delay."):
        docs = [(nlp(f"{subject} {predicate}"), len(subject.split())) for subject in subjects]
        assert np.ptp([doc._.affect.valence for doc, _ in docs]) < 0.02
        assert np.ptp([doc[:words]._.affect.tone for doc, words in docs]) < 0.02


def test_contributions_sum_to_valence_and_rank_affect_word_first():
    text = "The council published a disgraceful plan for the harbour on Monday."
    words = score_accurately([text], "word")
    assert words["contribution"].sum() == pytest.approx(
        score_accurately([text])["valence"][0], abs=1e-5
    )
    assert words["text"][words["contribution"].idxmin()] == "disgraceful"
    assert list(words["affects"]) == list(score([text], "word")["affects"])


def test_scores_are_nearly_independent_of_batch():
    batch = select_numeric_columns(
        score_accurately([*generate_articles(2), NEGATIVE_TEXT, "", "...", POSITIVE_TEXT])
    )
    np.testing.assert_allclose(
        batch.iloc[[2, 5]],
        select_numeric_columns(score_accurately([NEGATIVE_TEXT, POSITIVE_TEXT])),
        atol=0.02,
    )
    assert batch["valence"].iloc[3:5].isna().all()


def test_scores_end_of_long_sentence():
    opening = "the table and the chair and " * 110
    good, bad = score_accurately([opening + ending * 20 for ending in ("a joy ", "a horror ")])[
        "valence"
    ]
    assert good > bad + 0.05


def test_applies_lexicon_in_context():
    texts = ["Shares entered a bear market.", "This is not a bear market.", NEUTRAL_TEXT]
    without_lexicon, with_lexicon = (
        score_accurately(texts, lexicon=terms)["valence"] for terms in (None, {"bear market": 0.8})
    )
    assert with_lexicon[0] > 0.1 > with_lexicon[1] and with_lexicon[2] == pytest.approx(
        without_lexicon[2], abs=0.02
    )


def test_saved_host_pipeline_preserves_model(tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("affect_scorer", config={"model": "accurate"})
    doc = nlp("Voters admire Okafor.")
    (stored,) = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(nlp.vocab)
    assert stored[2:3]._.affect.tone == doc[2:3]._.affect.tone > 0.3
    nlp.to_disk(tmp_path)
    assert spacy.load(tmp_path)(doc.text)._.affect == doc._.affect
    assert len(pickle.dumps(nlp)) < 40_000_000


def test_cli_accepts_accurate_model(run_cli):
    arguments = "--model", "accurate", "--about", "Okafor", "--level", "mention", "--lines"
    lines = run_cli("score", *arguments, stdin="Voters admire Okafor.\n").stdout.splitlines()
    assert float(dict(zip(*(line.split(",") for line in lines), strict=True))["tone"]) > 0.3


def test_verifies_local_base_model_directory(tmp_path, monkeypatch):
    spacy_affect.load("accurate").to_disk(tmp_path / "saved")
    monkeypatch.setenv("AFFECT_BASE_MODEL", str(tmp_path))
    with pytest.raises(InputError, match="does not exist"):
        score([POSITIVE_TEXT], model=tmp_path / "saved")
    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    with pytest.raises(InputError, match="checksum"):
        score([POSITIVE_TEXT], model=tmp_path / "saved")


def test_preserves_non_identity_word_senses():
    idiom, neutral = score_accurately(
        [f"It was a {word} week for the port." for word in ("black", "local")]
    )["valence"]
    assert idiom < neutral - 0.15


def test_cli_exits_without_leak_warnings():
    command = [
        sys.executable,
        "-m",
        "spacy_affect",
        "explain",
        "--model",
        "accurate",
        POSITIVE_TEXT,
    ]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "wonderful" in result.stdout and "leak" not in result.stderr


def test_falls_back_to_cpu_if_gpu_fails(monkeypatch, capsys):
    def raise_cuda_error(*arguments, **options):
        raise RuntimeError("CUDA error: no kernel image is available")

    monkeypatch.delenv("AFFECT_DEVICE", raising=False)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.ones", raise_cuda_error)
    select_device = import_module("spacy_affect.models.accurate.device").select_device
    assert select_device() == "cpu" and "no kernel image" in capsys.readouterr().err
    monkeypatch.setenv("AFFECT_DEVICE", "CPU")
    assert select_device() == "cpu" and not capsys.readouterr().err
    for value, message in (("cuda", "no kernel image"), ("gpu", "expected cpu, cuda or mps")):
        monkeypatch.setenv("AFFECT_DEVICE", value)
        with pytest.raises(InputError, match=message):
            select_device()


def test_downloads_damaged_cached_file_again(monkeypatch, tmp_path, capsys):
    intact = download.locate_base_files()
    (damaged := tmp_path / "damaged").write_bytes(b"cut")
    requests = []

    def download_file(repository, name, revision, force_download):
        requests.append((name, revision))
        return intact[name] if force_download else damaged

    monkeypatch.delenv("AFFECT_BASE_MODEL", raising=False)
    monkeypatch.setattr(download, "hf_hub_download", download_file)
    cache = intact | {"tokenizer.json": damaged}
    monkeypatch.setattr(
        download, "try_to_load_from_cache", lambda _, name, revision: str(cache[name])
    )
    assert download.locate_base_files() == intact and "damaged" in capsys.readouterr().err
    assert requests == [("tokenizer.json", download.REVISION)]


def test_concurrent_calls_match_sequential_calls():
    batches = [[text, NEUTRAL_TEXT] for text in generate_articles(6)]
    with ThreadPoolExecutor(3) as executor:
        results = list(executor.map(score_accurately, batches))
    for batch, result in zip(batches, results, strict=True):
        assert result.equals(score_accurately(batch))
