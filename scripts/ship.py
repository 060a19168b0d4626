"""Calibrate the pipeline `trained` on reserved ratings, and make it the bundled fast model.

The teacher's weights, `adapter`, become the bundled accurate model.
"""

import textwrap
from pathlib import Path
from typing import cast

from spacy_affect.affects import EMOTIONS
from spacy_affect.dataframe import score
from spacy_affect.models.accurate import model as accurate
from spacy_affect.models.fast.encoder_cache import COMMON_WORDS_FILE, CommonWords
from spacy_affect.models.fast.model import BUNDLED_DIRECTORY, FastModel
from spacy_affect.models.registry import load_model
from spacy_affect.text.flags import FREQUENT_WORDS_PATH
from spacy_affect.text.identity import IDENTITY_ALIASES
from workflow.datasets.human_ratings import load_training_ratings
from workflow.datasets.news import load_default_corpus
from workflow.step import run_step
from workflow.training.calibration import calibrate_model, split_calibration_ratings

_FREQUENT_WORD_COUNT = 12_000


def format_frequent_words(words_by_frequency: list[str]) -> str:
    """Return the text of the word list that the language check uses to recognize English."""
    words = {*words_by_frequency[:_FREQUENT_WORD_COUNT], *IDENTITY_ALIASES}
    return textwrap.fill(" ".join(sorted(filter(str.isalpha, words))), 100) + "\n"


def main(trained: Path, adapter: Path) -> None:
    ratings = load_training_ratings()
    tone_ratings = ratings[ratings["reserved"] & ratings["dataset"].str.startswith("newsmtsc")]
    uncalibrated = cast(FastModel, load_model(trained))
    model = calibrate_model(uncalibrated, split_calibration_ratings(ratings)[0], tone_ratings)
    for name, data in model.to_files().items():
        (BUNDLED_DIRECTORY / name).write_bytes(data)
    common_words = CommonWords.from_network(model.network, model.vectors)
    (BUNDLED_DIRECTORY / COMMON_WORDS_FILE).write_bytes(common_words.to_bytes())
    scores = score(load_default_corpus(Path("assets/NewsArticles.zip"))["content"], model=model)
    print("For EMOTION_BASELINES in affects.py:", scores[list(EMOTIONS)].mean().round(3).tolist())
    FREQUENT_WORDS_PATH.write_text(format_frequent_words(model.vectors.words), encoding="utf-8")
    (accurate.BUNDLED_DIRECTORY / accurate.ADAPTER_FILE).write_bytes(adapter.read_bytes())


if __name__ == "__main__":
    run_step(main)
