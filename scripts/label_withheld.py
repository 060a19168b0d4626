"""Label `sentences` without a tenth of the word families, for our recognizer and the baseline.

Writes the DocBins to the directory `corpus`.
"""

from pathlib import Path

import pandas as pd

from workflow.labelling.baseline import write_baseline_docbin
from workflow.labelling.docbins import write_docbin
from workflow.labelling.lexicon import Lexicon, load_nrc_entries
from workflow.labelling.weak_labels import WeakLabeller
from workflow.labelling.withheld_words import exclude_withheld_entries, has_withheld_word
from workflow.step import run_step
from workflow.training.training_data import build_withheld_passages


def main(sentences: Path, corpus: Path, seed: int = 0) -> None:
    table = pd.read_parquet(sentences)
    has_withheld = table["text"].map(has_withheld_word)
    training = table[~has_withheld & table["training"]]
    validation = table[~has_withheld & ~table["training"]]
    lexicon = Lexicon.from_vectors_file(exclude_withheld_entries(load_nrc_entries()))
    labeller = WeakLabeller(lexicon, training)
    write_docbin(build_withheld_passages(training, lexicon, seed), labeller, corpus / "train.spacy")
    write_docbin(validation, labeller, corpus / "dev.spacy")
    write_baseline_docbin(training["text"], lexicon.entries, corpus / "baseline-train.spacy")
    write_baseline_docbin(validation["text"], lexicon.entries, corpus / "baseline-dev.spacy")
    # Only test.spacy contains the withheld words, and training never reads it.
    test_labeller = WeakLabeller(Lexicon(load_nrc_entries(), lexicon.vectors), training)
    write_docbin(table[has_withheld & ~table["training"]], test_labeller, corpus / "test.spacy")


if __name__ == "__main__":
    run_step(main)
