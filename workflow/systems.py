"""The scoring systems under comparison, each as a function from texts to a table of scores."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from spacy_affect.affects import AFFECTS, EMOTIONS, PLEASANT_AFFECTS
from spacy_affect.analyzer import Analyzer, AnalyzerConfig
from spacy_affect.batching import iter_text_batches
from spacy_affect.errors import require_extra
from spacy_affect.models.registry import ModelChoice
from spacy_affect.pipeline.loading import load
from spacy_affect.scores.columns import build_columns
from spacy_affect.scores.word_records import WordRecords
from workflow import external_scorers

# The input has `text`, and optionally `tones`: a list of (start, end, rating) targets per text.
# The output has `polarity`, `valence`, the emotions if the system scores them, and, if the input
# has targets, `tones`: an array per text with the tone toward each target.
ScoringSystem = Callable[[pd.DataFrame], pd.DataFrame]


def _has_targets(rows: pd.DataFrame) -> bool:
    return "tones" in rows and any(rows["tones"])


def _assign_valence_as_tone(scores: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Add `tones` for a system that has no target tone: each target gets its text's valence."""
    if not _has_targets(rows):
        return scores
    target_counts = map(len, rows["tones"])
    return scores.assign(tones=list(map(np.full, target_counts, scores["valence"], strict=True)))


def _compute_span_tone(words: WordRecords, start: int, end: int) -> float:
    """Return the tone as `span._.affect.tone` does, or 0 for the few targets that have no word."""
    tones = words["tone"][(words["end"] > start) & (words["start"] < end)]
    return float(tones.mean()) if len(tones) else 0.0


def _convert_frequencies(records: list[dict[str, float]], rows: pd.DataFrame) -> pd.DataFrame:
    """Return scores from affect frequencies: they are the emotions, and polarity is the valence."""
    frequencies = pd.DataFrame(records)
    polarity = sum(frequencies[name] * (1 if name in PLEASANT_AFFECTS else -1) for name in AFFECTS)
    scores = frequencies[list(EMOTIONS)].assign(polarity=polarity, valence=polarity)
    return _assign_valence_as_tone(scores, rows)


def create_model_system(model: ModelChoice = None) -> ScoringSystem:
    """Return the system that scores with the spacy-affect `model`."""
    # Every text has a human rating, so none may be skipped as an unsupported language.
    analyzer = Analyzer(AnalyzerConfig(model, check_language=False))

    def score_rows(rows: pd.DataFrame) -> pd.DataFrame:
        batches = list(map(analyzer.score_batch, iter_text_batches(rows["text"])))
        tables = [pd.DataFrame(build_columns(batch)) for batch in batches]
        scores = pd.concat(tables, ignore_index=True)
        if not _has_targets(rows):
            return scores
        word_records = (*batch.word_records for batch in batches)
        tones = [
            np.array([_compute_span_tone(words, start, end) for start, end, _ in targets])
            for words, targets in zip(word_records, rows["tones"], strict=True)
        ]
        return scores.assign(tones=tones)

    return score_rows


def score_with_vader(rows: pd.DataFrame) -> pd.DataFrame:
    """Score `rows` with VADER: valence is `compound`, and polarity is `pos` minus `neg`."""
    with require_extra("train"):
        vader = pd.DataFrame(map(external_scorers.create_vader_scorer(), rows["text"]))
    scores = pd.DataFrame({"polarity": vader["pos"] - vader["neg"], "valence": vader["compound"]})
    return _assign_valence_as_tone(scores, rows)


def score_with_nrclex(rows: pd.DataFrame) -> pd.DataFrame:
    """Score `rows` with NRCLex's affect frequencies."""
    with require_extra("train"):
        frequencies = list(map(external_scorers.create_nrclex_scorer(), rows["text"]))
    return _convert_frequencies(frequencies, rows)


def load_baseline_system(directory: Path) -> ScoringSystem:
    """Return the system that scores with the affect frequencies of the pipeline in `directory`."""
    nlp = load(directory)
    return lambda rows: _convert_frequencies(
        [doc._.affect.frequencies for doc in nlp.pipe(rows["text"])], rows
    )


def find_trained_pipeline(directory: Path | None) -> Path | None:
    """Return `directory` if it holds a spaCy pipeline, or else None."""
    return directory if directory and (directory / "config.cfg").exists() else None
