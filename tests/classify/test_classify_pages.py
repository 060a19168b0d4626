"""`affect classify evaluate` and `explore`: their metrics, and their pages in a browser."""

import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from browser import (
    DESKTOP_VIEWPORT,
    INJECTION_MARKUP,
    PHONE_VIEWPORT,
    check_markup_escaped,
    check_page_rendering,
    download_table,
    open_page,
    wait_for_charts,
)
from fixtures import FRENCH_TEXT, INJECTION_TEXT, generate_labelled_sentences
from sklearn import metrics

from spacy_affect.classify.classifier import Classifier
from spacy_affect.classify.dataset import LabelledDataset
from spacy_affect.classify.evaluation import evaluate_classifier
from spacy_affect.classify.exploration import explore_dataset
from spacy_affect.classify.training import TrainingConfig, train_classifier

ROWS = generate_labelled_sentences(90)
# Each keyword determines one label.
LABELS_BY_KEYWORD = {"kettle": "home", "ferry": "travel", "violin": "music", "comet": "space"}
EVALUATION_ROWS = [
    ("kettle", ["home"]),
    ("kettle ferry", ["home", "travel"]),
    ("ferry lantern", ["home"]),
    ("ferry lantern", ["home"]),
    ("kettle orchard", ["home", "music"]),
    ("violin", []),
]


def write_csv(path, rows):
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(path, index=False)
    return path


def find_overlaps(page, selector):
    """Return the text of each pair of elements matching `selector` that overlap by over 2 px."""
    boxes = page.eval_on_selector_all(
        selector, "nodes => nodes.map(node => [node.textContent, node.getBoundingClientRect()])"
    )
    assert boxes
    return [
        (text, other_text)
        for (text, box), (other_text, other_box) in combinations(boxes, 2)
        if min(box["right"], other_box["right"]) - max(box["left"], other_box["left"]) > 2
        and min(box["bottom"], other_box["bottom"]) - max(box["top"], other_box["top"]) > 2
    ]


@pytest.fixture(scope="module")
def classifier():
    """A multi-label classifier that is trained on single keywords and pairs of keywords."""
    groups = [group for size in (1, 2) for group in combinations(LABELS_BY_KEYWORD, size)] * 5
    label_lists = [[LABELS_BY_KEYWORD[word] for word in group] for group in groups]
    return train_classifier(
        LabelledDataset.from_label_lists(list(map(" ".join, groups)), label_lists, True),
        TrainingConfig("logistic", "bow"),
    )


@pytest.fixture(scope="module")
def dataset(classifier):
    texts, label_lists = map(list, zip(*EVALUATION_ROWS, strict=True))
    unaligned = LabelledDataset.from_label_lists(texts, label_lists, True)
    return unaligned.align_labels(classifier, "rows")


def test_metrics_match_scikit_learn(classifier, dataset):
    result = evaluate_classifier(classifier, dataset)
    predicted = classifier.predict(dataset.texts).label_mask
    expected_accuracy = metrics.accuracy_score(dataset.targets, predicted)
    assert result.overall_metrics["accuracy"] == expected_accuracy == 2 / 6
    assert result.overall_metrics["Jaccard"] == pytest.approx(2.5 / 6)
    assert result.overall_metrics["Hamming loss"] == pytest.approx(6 / 24)
    label_metrics = result.label_metrics.set_index("label")
    assert label_metrics.loc["home"].tolist() == pytest.approx([1, 0.6, 0.75, 5])
    assert label_metrics.loc["space", ["precision", "recall", "F1"]].isna().all()


def test_multilabel_errors_are_attributed_per_label(classifier, dataset):
    result = evaluate_classifier(classifier, dataset)
    assert result.top_confusions.to_numpy().tolist() == [["home", "travel", 2, 5]]
    assert result.confusion_matrix.loc["home"].tolist() == [3, 0, 0, 2, 0]
    assert result.confusion_matrix.loc["music", "(no label)"] == 1
    assert result.confusion_matrix.loc["(no label)", "music"] == 1
    clouds = {
        cloud.label: (cloud.row_count, set(cloud.word_weights))
        for cloud in result.false_negative_clouds
    }
    assert clouds == {"home": (2, {"ferry", "lantern"}), "music": (1, {"kettle", "orchard"})}
    error = result.worst_errors.set_index("text").loc["kettle orchard"]
    confidences = classifier.predict(["kettle orchard"]).confidences
    expected = confidences[0, classifier.labels.index("music")]
    assert (error["error"], error["confidence"]) == ("missed “music”", pytest.approx(expected))
    assert (result.top_words["gain"] > 0).all()
    assert result.top_words.groupby("label")["word"].first()["music"] == "violin"


def test_evaluate_prints_metrics_and_writes_page(run_cli, tmp_path, page):
    path = write_csv(tmp_path / "train.csv", ROWS)
    run_cli("classify", "train", path, "-o", tmp_path, "--method=logistic", "--search")
    rows = [
        *generate_labelled_sentences(9, seed=1),
        (f"They were furious {INJECTION_TEXT} {INJECTION_MARKUP}", "JOY"),
    ]
    path = write_csv(tmp_path / "a.csv", rows)
    stdout = run_cli("classify", "evaluate", tmp_path, path, "-o", tmp_path / "a.html").stdout
    assert re.search(r"accuracy +0\.900", stdout)
    assert re.search(r"anger +0\.750 +1\.000 +0\.857 +3", stdout)
    open_page(page, tmp_path / "a.html")
    assert "take “joy” for “anger”, in 1 of 4 rows" in page.inner_text("#findings")
    assert "labels from 'label'" in page.inner_text("main")
    assert "<script>alert(1)" in page.inner_text("#worst-errors")
    assert "furious" in page.inner_text("#missed-clouds")
    assert page.locator("#chart-search .plot svg").count() > 0
    assert download_table(page, "confusion")["anger"].tolist() == [3, 0, 1]
    check_markup_escaped(page)
    check_page_rendering(page)


def test_evaluate_counts_only_predicted_rows(run_cli, tmp_path):
    path = write_csv(tmp_path / "a.csv", ROWS)
    run_cli("classify", "train", path, "-o", tmp_path, "--method=logistic")
    path = write_csv(tmp_path / "b.csv", [*ROWS[:6], (FRENCH_TEXT, "joy"), ("<br>", "fear")])
    scored_count = run_cli("classify", "predict", tmp_path, path).stdout.count(",ok,")
    result = run_cli("classify", "evaluate", tmp_path, path)
    assert scored_count == 6 and "100.0% of 6 rows" in result.stdout
    assert "no prediction: 1 blank, 1 not_english" in result.stderr
    result = run_cli("classify", "evaluate", tmp_path, path, "--no-language-check")
    assert "of 7 rows" in result.stdout
    french_path = write_csv(tmp_path / "c.csv", [(FRENCH_TEXT, "joy")])
    run_cli("classify", "evaluate", tmp_path, french_path, expected_error="--no-language-check")


def test_long_labels_do_not_overlap_and_markup_is_escaped(run_cli, classifier, tmp_path, page):
    prefix = "Questions that readers sent in about the running of the "
    new_labels = [prefix + "home", INJECTION_MARKUP, "true label", prefix + "ferry"]
    label_map = dict(zip(classifier.labels, new_labels, strict=True))
    renamed = Classifier.from_bytes(classifier.to_bytes())
    renamed.labels = new_labels
    renamed.to_disk(tmp_path)
    rows = [
        {"text": text, "labels": [label_map[label] for label in labels]}
        for text, labels in EVALUATION_ROWS
    ]
    pd.DataFrame(rows).to_json(tmp_path / "a.json", orient="records")
    run_cli("classify", "evaluate", tmp_path, tmp_path / "a.json", "-o", tmp_path / "a.html")
    open_page(page, tmp_path / "a.html")
    for viewport in (PHONE_VIEWPORT, DESKTOP_VIEWPORT):
        page.set_viewport_size(viewport)
        wait_for_charts(page)
        assert find_overlaps(page, "#chart-confusion :is(.xtick, .ytick) text") == []
    assert len(set(page.locator("#chart-confusion .ytick text").all_text_contents())) == 5
    assert download_table(page, "confusion").shape == (5, 6)
    check_markup_escaped(page)
    check_page_rendering(page)


def test_exploration_reports_whether_labels_cluster():
    texts, label_lists = [text for text, _ in ROWS], [[label] for _, label in ROWS]
    result = explore_dataset(LabelledDataset.from_label_lists(texts, label_lists, False))
    assert result.list_findings()[0].startswith("The labels form clusters:")
    assert "on spacy-affect" in result.list_findings()[0]
    assert set(result.clustering_metrics["grouping"].str[:6]) == {"K-Mean", "DBSCAN"}
    shuffled = np.random.default_rng(0).permutation(label_lists).tolist()
    result = explore_dataset(LabelledDataset.from_label_lists(texts, shuffled, False))
    assert result.list_findings()[0].startswith("The labels do not form clusters")


def test_exploration_page_gives_each_label_distinct_marker(run_cli, tmp_path, page):
    labels = [f"desk {number}" for number in range(23)] + ['<img id="planted" src=x>']
    rows = [
        (f"{text} {INJECTION_MARKUP}", [labels[row % 24]])
        for row, (text, _) in enumerate(ROWS[:48])
    ]
    path = write_csv(tmp_path / "a.csv", [*rows, (ROWS[50][0], labels[:2])])
    stdout = run_cli("classify", "explore", path, "-o", tmp_path / "a.html").stdout
    open_page(page, tmp_path / "a.html")
    for output in (stdout, page.inner_text("#findings")):
        assert "1 of 49 rows have several labels" in output and "under its rarest" in output
    markers = page.eval_on_selector_all(
        "#chart-t-sne-1 .legendpoints path",
        "nodes => nodes.map(node => node.getAttribute('d') + node.style.fill)",
    )
    assert len(markers) == len(set(markers)) == 24
    assert page.locator("#clusters tbody tr").count() == 18
    assert page.eval_on_selector_all(
        ".scroll", "nodes => nodes.every(node => node.scrollHeight <= node.clientHeight + 1)"
    )
    check_markup_escaped(page)
    check_page_rendering(page)
