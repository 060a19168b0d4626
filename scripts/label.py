"""Weakly label `sentences`, and write the training DocBins to the directory `corpus`.

`rules` gets each rule's coverage as JSON. The bundled fast model is the teacher, so this step does
not need PyTorch.
"""

from pathlib import Path

import pandas as pd

from spacy_affect.models.fast.model import load_bundled_model
from workflow.evaluation.doc_tables import format_markdown_table
from workflow.evaluation.results import save_results
from workflow.labelling.docbins import write_docbin
from workflow.labelling.lexicon import Lexicon, load_nrc_entries
from workflow.labelling.weak_labels import WeakLabeller
from workflow.step import run_step
from workflow.training.model_ratings import rate_passages
from workflow.training.training_data import build_augmented_passages


def main(sentences: Path, corpus: Path, rules: Path, seed: int = 0) -> None:
    table, teacher = pd.read_parquet(sentences), load_bundled_model()
    rated = rate_passages(teacher, list(table["text"]))
    training, validation = rated[table["training"]], rated[~table["training"]]
    lexicon = Lexicon(load_nrc_entries(), teacher.vectors)
    labeller = WeakLabeller(lexicon, training)
    augmented = build_augmented_passages(training, lexicon, teacher, seed)
    augmented = augmented[~augmented["text"].isin(table["text"])]
    write_docbin(training, labeller, corpus / "train.spacy")
    write_docbin(augmented, labeller, corpus / "extra.spacy")
    write_docbin(validation, labeller, corpus / "dev.spacy")
    coverage = labeller.compute_rule_coverage(validation)
    save_results(coverage.to_dict("records"), rules)
    print(format_markdown_table(coverage))


if __name__ == "__main__":
    run_step(main)
