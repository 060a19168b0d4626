"""Train the accurate model's adapter on human ratings, then its evidence head.

Writes the weights to `output`. If the adapter is already trained, a rerun skips that stage.
"""

from pathlib import Path

from workflow.datasets.human_ratings import load_training_ratings
from workflow.step import run_step
from workflow.training.evidence_head import add_evidence_head, select_ablation_texts
from workflow.training.teacher import train_adapter


def main(output: Path, share: float = 1.0) -> None:
    """--share scales the number of ratings that it learns from."""
    ratings, adapter_path = load_training_ratings(), output.with_suffix(".unfinished")
    if not adapter_path.exists():
        train_adapter(ratings, adapter_path, share)
    add_evidence_head(adapter_path, select_ablation_texts(ratings, share), output)
    adapter_path.unlink()


if __name__ == "__main__":
    run_step(main)
