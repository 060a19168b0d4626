"""Evaluate `model` and `baseline` on the withheld word families in the DocBin `corpus`.

Writes the results to `output` as JSON, and a .png beside it.
"""

from pathlib import Path

import pandas as pd

from spacy_affect.pipeline.loading import load
from workflow.evaluation.doc_tables import format_markdown_table
from workflow.evaluation.plots import plot_tag_scores
from workflow.evaluation.recognition import compute_withheld_scores, predict_corpus
from workflow.evaluation.results import save_results
from workflow.step import run_step


def main(model: Path, baseline: Path, corpus: Path, output: Path) -> None:
    results = {
        name: compute_withheld_scores(predict_corpus(load(directory), corpus))
        for name, directory in (("ours", model), ("baseline", baseline))
    }
    save_results(results, output)
    output.with_suffix(".png").write_bytes(plot_tag_scores(results))
    tables = [pd.DataFrame(scores).T.add_prefix(f"{name} ") for name, scores in results.items()]
    print(format_markdown_table(pd.concat(tables, axis=1).reset_index(names="affect")))


if __name__ == "__main__":
    run_step(main)
