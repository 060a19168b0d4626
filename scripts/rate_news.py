"""Rate `count` news and everyday texts with the teacher, whose weights file is `adapter`.

Writes the ratings to `output` as Parquet. Shards are saved beside it, so the step can resume.
"""

import hashlib
import json
from functools import partial
from pathlib import Path

from spacy_affect.models.accurate.model import AccurateModel
from spacy_affect.models.fast.model import load_bundled_model
from workflow.datasets.allsides import load_unlabelled_news
from workflow.datasets.human_ratings import load_test_ratings, load_training_ratings
from workflow.step import run_step
from workflow.training.distillation import (
    rate_in_shards,
    read_teacher_ratings,
    select_distillation_texts,
)
from workflow.training.model_ratings import rate_passages


def main(adapter: Path, output: Path, count: int = 200_000, keep_out: Path | None = None) -> None:
    """--keep-out names JSON Lines whose `text`s must not be trained on."""
    excluded_texts = list(load_test_ratings()["text"])
    if keep_out:
        excluded_texts += [json.loads(line)["text"] for line in keep_out.read_bytes().splitlines()]
    passages = select_distillation_texts(
        load_unlabelled_news(), load_training_ratings(), excluded_texts, count
    )
    weights = adapter.read_bytes()
    shard_directory = output.with_name(f"ratings-{hashlib.sha256(weights).hexdigest()[:8]}")
    teacher = AccurateModel(load_bundled_model(), weights)
    rate_in_shards(list(passages["text"]), partial(rate_passages, teacher), shard_directory)
    passages.merge(read_teacher_ratings(shard_directory)).to_parquet(output)


if __name__ == "__main__":
    run_step(main)
