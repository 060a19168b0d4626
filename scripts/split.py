"""Split the sentences of the JSON Lines file `articles` 60/40 into training and validation.

Writes them to `output` as Parquet.
"""

import json
from pathlib import Path

from workflow.labelling.splits import split_articles
from workflow.step import run_step


def main(articles: Path, output: Path, seed: int = 0) -> None:
    texts = [json.loads(line)["text"] for line in articles.read_bytes().splitlines()]
    sentences = split_articles(texts, seed)
    sentences.to_parquet(output)
    for is_training, split in sentences.groupby("training"):
        name = "Training" if is_training else "Validation"
        print(f"{name}: {split['article'].nunique():,} articles, {len(split):,} sentences.")


if __name__ == "__main__":
    run_step(main)
