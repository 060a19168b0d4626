"""`affect classify train`, `predict` and `export`, and the `affect_classifier` component."""

import io
import re
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
import spacy
from fixtures import EMOTION_WORDS, FRENCH_TEXT, generate_labelled_sentences

from spacy_affect.classify.classifier import Classifier
from spacy_affect.classify.method_names import METHOD_NAMES

TRAIN_ROWS = generate_labelled_sentences(90)
TEST_ROWS = generate_labelled_sentences(30, seed=1)


def write_csv(path, rows):
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(path, index=False)
    return path


def generate_multilabel_rows(row_count, seed):
    """Return (text, labels) rows. Every second row joins two sentences with different labels."""
    rows = generate_labelled_sentences(row_count, seed)
    extra_rows = generate_labelled_sentences(row_count + 1, seed + 1)[1:]
    pairs = enumerate(zip(rows, extra_rows, strict=True))
    return [
        (f"{text} {extra_text}", [label, extra_label]) if index % 2 else (text, [label])
        for index, ((text, label), (extra_text, extra_label)) in pairs
    ]


@pytest.fixture(scope="module")
def workspace(run_cli, tmp_path_factory):
    """A directory with train.csv, test.csv and `model`, a classifier of the default method."""
    directory = tmp_path_factory.mktemp("classify")
    write_csv(directory / "test.csv", TEST_ROWS)
    training_path = write_csv(directory / "train.csv", TRAIN_ROWS)
    run_cli("classify", "train", training_path, "-o", directory / "model")
    return directory


def run_predict(run_cli, model_directory, input_path):
    result = run_cli("classify", "predict", model_directory, input_path)
    return pd.read_csv(io.BytesIO(result.stdout_bytes))


def test_default_method_predicts_and_explains_unseen_words(run_cli, workspace, tmp_path):
    rows = [
        ("Anglers were livid about the weir.", "anger"),
        ("We are petrified.", "fear"),
        ("", "joy"),
    ]
    table = run_predict(run_cli, workspace / "model", write_csv(tmp_path / "new.csv", rows))
    assert list(table["predicted"][:2]) == ["anger", "fear"]
    assert [words.split(",")[0] for words in table["evidence"][:2]] == ["livid", "petrified"]
    np.testing.assert_allclose(table.filter(like="confidence_")[:2].sum(axis=1), 1, atol=1e-5)
    assert table["status"][2] == "blank" and pd.isna(table["predicted"][2])


@pytest.mark.parametrize("method", METHOD_NAMES[1:])
def test_method_learns_single_label_and_multilabel_tasks(run_cli, workspace, tmp_path, method):
    run_cli("classify", "train", workspace / "train.csv", "-o", tmp_path, "--method", method)
    table = run_predict(run_cli, tmp_path, workspace / "test.csv")
    assert (table["predicted"] == table["label"]).mean() >= (0.6 if "knn" in method else 0.8)
    assert table["evidence"].notna().all() == (method in ("linear-svm", "logistic", "naive-bayes"))
    path = write_csv(tmp_path / "multilabel.csv", generate_multilabel_rows(150, 0))
    run_cli("classify", "train", path, "-o", tmp_path, "--method", method)
    table = run_predict(run_cli, tmp_path, path)
    has_fear, confidences = table["label"].str.contains("fear"), table["confidence_fear"]
    assert confidences[has_fear].mean() > confidences[~has_fear].mean() + 0.15


def test_label_layouts_train_identical_classifiers(run_cli, tmp_path):
    rows = generate_multilabel_rows(60, 0)
    texts = [text for text, _ in rows]
    indicators = {label: [int(label in labels) for _, labels in rows] for label in EMOTION_WORDS}
    pd.DataFrame({"Text": texts, **indicators}).to_excel(tmp_path / "indicators.xlsx", index=False)
    pd.DataFrame(rows, columns=["text", "labels"]).to_json(
        tmp_path / "lists.jsonl", orient="records", lines=True
    )
    (tmp_path / "lines.txt").write_text(
        "".join(f"{text};{','.join(labels)}\n" for text, labels in rows)
    )
    predictions = []
    for name in ("indicators.xlsx", "lists.jsonl", "lines.txt"):
        run_cli("classify", "train", tmp_path / name, "-o", tmp_path / "model")
        table = run_predict(run_cli, tmp_path / "model", tmp_path / name)
        predictions.append(table["predicted"].tolist())
    assert predictions[0] == predictions[1] == predictions[2]
    expected = [", ".join(sorted(labels)) for _, labels in rows]
    assert (pd.Series(predictions[0]) == expected).mean() > 0.8


@pytest.mark.parametrize("method", ["affect", "linear-svm"])
@pytest.mark.parametrize("strategy", ["under", "over", "smote"])
def test_resampling_handles_imbalanced_labels(run_cli, workspace, tmp_path, strategy, method):
    imbalanced_rows = [row for index, row in enumerate(TRAIN_ROWS) if row[1] != "joy" or index < 45]
    path = write_csv(tmp_path / "imbalanced.csv", imbalanced_rows)
    run_cli("classify", "train", path, "-o", tmp_path, "--resample", strategy, "--method", method)
    table = run_predict(run_cli, tmp_path, workspace / "test.csv")
    assert (table["predicted"] == table["label"]).mean() >= 0.8


def test_resampling_does_not_leak_across_folds(run_cli, tmp_path):
    noise_rows = [
        (f"token{index} filler", "rare" if index % 6 == 0 else "usual") for index in range(120)
    ]
    options = ["--method=linear-svm", "--resample=over", "--folds=4"]
    path = write_csv(tmp_path / "noise.csv", noise_rows)
    stdout = run_cli("classify", "train", path, "-o", tmp_path, *options).stdout
    assert float(re.search(r"macro F1 +([\d.]+)", stdout)[1]) < 0.6


def test_component_sets_cats_after_pipeline_round_trip(run_cli, workspace, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("affect_classifier", config={"model": str(workspace / "model")})
    nlp.to_disk(tmp_path / "pipeline")
    table = run_predict(run_cli, workspace / "model", workspace / "test.csv")
    docs = spacy.load(tmp_path / "pipeline").pipe(text for text, _ in TEST_ROWS)
    actual = [[doc.cats[label] for label in EMOTION_WORDS] for doc in docs]
    np.testing.assert_allclose(actual, table.filter(like="confidence_"), atol=1e-5)


@pytest.mark.parametrize("check_language", [True, False])
def test_component_skips_blank_and_non_english_texts(workspace, check_language):
    nlp = spacy.blank("en")
    config = {"model": str(workspace / "model"), "check_language": check_language}
    nlp.add_pipe("affect_classifier", config=config)
    docs = nlp.pipe([" ", FRENCH_TEXT, TEST_ROWS[0][0]])
    assert [bool(doc.cats) for doc in docs] == [False, not check_language, True]
    assert nlp("").cats == {}


def test_invalid_input_reports_specific_error(run_cli, workspace, tmp_path):
    rare_path = write_csv(tmp_path / "rare.csv", [*TRAIN_ROWS, ("Well I never.", "surprise")])
    train_command = ["classify", "train", rare_path, "-o", tmp_path / "model"]
    run_cli(*train_command, expected_error="'surprise' has 1")
    run_cli(*train_command, "--label-column=mood", expected_error="'mood'")
    run_cli(
        "classify", "evaluate", workspace / "model", rare_path, expected_error="label 'surprise'"
    )
    run_cli("classify", "predict", tmp_path, rare_path, expected_error="classifier.npz is missing")
    archive = (workspace / "model/classifier.npz").read_bytes()
    (tmp_path / "classifier.npz").write_bytes(archive[:5000])
    run_cli("classify", "predict", tmp_path, rare_path, expected_error="damaged")
    np.savez(tmp_path / "classifier.npz", header=np.array([print], dtype=object))
    run_cli("classify", "predict", tmp_path, rare_path, expected_error="damaged")
    export_command = ["classify", "export", workspace / "model", "--coreml", tmp_path / "a.mlmodel"]
    run_cli(*export_command, expected_error="--features bow")


def test_missing_extra_error_names_install_command(workspace):
    program = (
        "import sys; sys.modules['sklearn'] = None; from spacy_affect.cli.main import main; main()"
    )
    arguments = ["classify", "predict", workspace / "model", workspace / "test.csv"]
    result = subprocess.run(
        [sys.executable, "-c", program, *arguments], capture_output=True, text=True
    )
    assert result.returncode == 1 and 'pip install ".[classify]"' in result.stderr


@pytest.mark.parametrize(
    "rows", [TRAIN_ROWS, [row for row in TRAIN_ROWS if row[1] != "joy"]], ids=["three", "two"]
)
def test_coreml_specification_matches_classifier_predictions(run_cli, tmp_path, rows):
    from coremltools.proto import Model_pb2

    path = write_csv(tmp_path / "a.csv", rows)
    run_cli("classify", "train", path, "-o", tmp_path, "--method=linear-svm", "--features=bow")
    run_cli("classify", "export", tmp_path, "--coreml", tmp_path / "a.mlmodel")
    specification = Model_pb2.Model.FromString((tmp_path / "a.mlmodel").read_bytes())
    vectorizer, _, linear_model = specification.pipelineClassifier.pipeline.models
    glm, classifier = linear_model.glmClassifier, Classifier.from_disk(tmp_path)
    for text, _ in TEST_ROWS:
        counts = Counter(re.findall(r"\b\w\w+\b", text.lower()))
        vector = [counts[word] for word in vectorizer.dictVectorizer.stringToIndex.vector]
        scores = np.array([row.value for row in glm.weights]) @ vector + glm.offset
        label_index = int(scores[0] > 0) if len(scores) == 1 else scores.argmax()
        expected = classifier.get_label_names(classifier.predict([text]).label_mask[0])
        assert [glm.stringClassLabels.vector[label_index]] == expected
