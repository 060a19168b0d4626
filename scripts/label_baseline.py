"""Label `sentences` with exact NRC matches, and write DocBins to the directory `corpus`."""

from pathlib import Path

import pandas as pd

from workflow.labelling.baseline import write_baseline_docbin
from workflow.labelling.lexicon import load_nrc_entries
from workflow.step import run_step


def main(sentences: Path, corpus: Path) -> None:
    for is_training, split in pd.read_parquet(sentences).groupby("training"):
        path = corpus / ("train.spacy" if is_training else "dev.spacy")
        write_baseline_docbin(split["text"], load_nrc_entries(), path)


if __name__ == "__main__":
    run_step(main)
