"""Evaluate the recognizer `model` on the validation DocBin `corpus`, and on probe words.

Uses up to `limit` Docs. Writes the results to `output` as JSON, and a .png beside it.
"""

from pathlib import Path

import pandas as pd

from spacy_affect.pipeline.loading import load
from workflow.evaluation import recognition
from workflow.evaluation.accuracy_page import summarize_recognizer_metrics
from workflow.evaluation.doc_tables import format_markdown_table
from workflow.evaluation.plots import plot_tag_scores
from workflow.evaluation.results import save_results
from workflow.step import run_step


def main(model: Path, corpus: Path, output: Path, limit: int | None = None) -> None:
    nlp = load(model)
    pairs = recognition.predict_corpus(nlp, corpus, limit)
    results = recognition.compute_validation_scores(pairs, single_label="ner" in nlp.pipe_names)
    results["new_words"] = recognition.compute_probe_word_scores(nlp)
    results["look_up"] = recognition.compute_lookup_table_f1(corpus.with_name("train.spacy"), pairs)
    save_results(results, output)
    output.with_suffix(".png").write_bytes(plot_tag_scores({"weak labels": results["weak_labels"]}))
    print(format_markdown_table(pd.DataFrame(results["weak_labels"]).T.reset_index(names="affect")))
    summary = pd.Series(summarize_recognizer_metrics(results), name="value")
    print(format_markdown_table(summary.rename_axis("measure").reset_index()))


if __name__ == "__main__":
    run_step(main)
