"""Label the release model's training data, and write its DocBins to the directory `corpus`.

The data is the human ratings and the teacher's `ratings`. `vectors` is the word vectors file.
"""

from pathlib import Path

import pandas as pd

from workflow.datasets.human_ratings import load_training_ratings
from workflow.labelling.docbins import write_docbin
from workflow.labelling.lexicon import Lexicon, load_nrc_entries
from workflow.labelling.weak_labels import WeakLabeller
from workflow.step import run_step
from workflow.training.training_data import build_release_passages


def main(ratings: Path, vectors: Path, corpus: Path, seed: int = 0) -> None:
    lexicon = Lexicon.from_vectors_file(load_nrc_entries(), vectors)
    human_ratings, teacher_ratings = load_training_ratings(), pd.read_parquet(ratings)
    labeller = WeakLabeller(lexicon, teacher_ratings)
    passages = build_release_passages(human_ratings, teacher_ratings, lexicon, seed)
    write_docbin(passages, labeller, corpus / "train.spacy")
    reserved = human_ratings[human_ratings["reserved"]].sample(3200, random_state=seed)
    write_docbin(reserved, labeller, corpus / "dev.spacy")


if __name__ == "__main__":
    run_step(main)
