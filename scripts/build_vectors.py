"""Build vectors for `words` words without using a lexicon, and write them to `output`.

`encoder` names a sentence encoder, and `adapter` is the teacher's weights file.
"""

from pathlib import Path

from workflow.datasets.allsides import load_unlabelled_news
from workflow.datasets.human_ratings import load_training_ratings
from workflow.step import run_step
from workflow.training.vocabulary import select_vocabulary
from workflow.training.word_vectors import build_vectors


def main(encoder: str, adapter: Path, output: Path, words: int = 70_000) -> None:
    ratings = load_training_ratings()
    rated_texts = ratings["text"][~ratings["reserved"]]
    vocabulary = select_vocabulary(load_unlabelled_news()["content"], rated_texts, words)
    vectors = build_vectors(vocabulary, encoder, adapter, output.with_name("encodings"))
    output.write_bytes(vectors.to_bytes())


if __name__ == "__main__":
    run_step(main)
