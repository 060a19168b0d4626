"""Score one text, and collect the sentences, words and mentions behind its scores."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
lazy import pandas as pd
lazy from rich.console import Console, ConsoleOptions, RenderResult

from spacy_affect.affects import EMOTIONS
from spacy_affect.analyzer import Analyzer, AnalyzerConfig
from spacy_affect.batching import check_text_length
from spacy_affect.errors import InputError
from spacy_affect.explanation.result import ExplanationData, Mention, Sentence, Target
from spacy_affect.lexicon.entries import LexiconSource
from spacy_affect.models.registry import ModelChoice
from spacy_affect.scores.batch import ScoredBatch
from spacy_affect.scores.columns import Columns, build_columns
from spacy_affect.text.targets import TargetSpec
lazy from spacy_affect.explanation.html import render_notebook_html
lazy from spacy_affect.explanation.terminal import render_terminal_output


@dataclass(frozen=True)
class Explanation(ExplanationData):
    """The scores of one text, with the sentences, words and mentions behind them.

    Display it with `rich.print`, or as the last value of a notebook cell. A notebook shows only the
    first 300 sentences.

    A text has no scores if it is blank, is not in English, or has no words in the chosen voice.
    Then `valence`, `valence_label` and `top_emotion` are None, and `emotions` and every list of
    sentences, mentions, words or offsets are empty.

    Attributes:
        text: The input text. All offsets count its characters.
        status: "ok", "blank" or "not_english".
        voice: Which words were scored: "all", "narration" or "quoted".
        valence: The mean valence of the sentences, from -1 to 1.
        valence_label: "negative", "positive", or "neutral" within 0.1 of zero.
        top_emotion: The emotion that most exceeds its level in ordinary news, or "none".
        emotions: The probability that readers perceive each emotion, in descending order.
        targets: A `Target` for each name in `about`.
        sentences: Each `Sentence`, in text order.
        mentions: Each `Mention` of a target, in text order.
        evidence: An `Evidence` for each scored word. Their contributions add up to `valence`.
        leading_affects: For each item of `evidence`, the affect that sets its highlight colour: its
            most probable emotion, or else "positive" or "negative". None if it has no affect.
        quotation_edges: The start offset and then the end offset of each quotation, in one list.
        largest: Up to eight items of `evidence`, by descending absolute contribution.
        why_unscored: The reason why the text has no scores, or None if it has scores.
        voice_note: A statement of which words are scored, or None if `voice` is "all".
        notes: The caveats that are displayed with the scores.
    """

    def _repr_html_(self) -> str:
        return render_notebook_html(self)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        return render_terminal_output(self, options)


def _to_rows(columns: Columns) -> list[dict[str, Any]]:
    """Return `columns` as rows of Python values, with None for NaN."""
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return [
        {name: value if value == value else None for name, value in zip(columns, row, strict=True)}
        for row in rows
    ]


def _build_record(record_class: Any, row: dict[str, Any]) -> Any:
    return record_class(*(row[field.name] for field in fields(record_class)))


def _rank_emotions(row: dict[str, Any]) -> dict[str, float]:
    return {name: row[name] for name in sorted(EMOTIONS, key=row.__getitem__, reverse=True)}


def _find_quotation_edges(batch: ScoredBatch) -> list[int]:
    changes = np.flatnonzero(np.diff(batch.is_quoted, prepend=False, append=False))
    starts, ends = batch.tokens.starts[changes[::2]], batch.tokens.ends[changes[1::2] - 1]
    return list(np.column_stack([starts, ends]).ravel().tolist())


def build_explanation(text: str, analyzer: Analyzer) -> Explanation:
    """Score `text` with `analyzer`, and explain it. Raises InputError if `text` is too long."""
    check_text_length(text)
    batch = analyzer.score_batch([text])
    (row,) = _to_rows(build_columns(batch, "document"))
    row |= {"text": text, "voice": analyzer.config.voice}
    row["targets"] = [
        Target(name, row[f"mentions_{name}"], row[f"tone_{name}"]) for name in analyzer.targets
    ]
    if row["valence"] is None:
        return Explanation(text, row["status"], row["voice"], targets=row["targets"])
    # Each target adds two columns that `Sentence` does not use, so those are not converted.
    columns = build_columns(batch, "sentence")
    names = [*EMOTIONS, *(field.name for field in fields(Sentence) if field.name in columns)]
    row["sentences"] = [
        _build_record(Sentence, sentence | {"emotions": _rank_emotions(sentence)})
        for sentence in _to_rows({name: columns[name] for name in names})
    ]
    mentions = _to_rows(build_columns(batch, "mention")) if analyzer.targets else []
    row["mentions"] = [_build_record(Mention, mention) for mention in mentions]
    row["emotions"] = _rank_emotions(row)
    row["evidence"] = batch.build_evidence(0)
    row["leading_affects"] = batch.list_leading_affects(0)
    row["quotation_edges"] = _find_quotation_edges(batch)
    return _build_record(Explanation, row)


def explain(
    text: str | None,
    model: ModelChoice = None,
    *,
    about: TargetSpec | None = None,
    lexicon: LexiconSource = None,
    voice: str = "all",
    check_language: bool = True,
) -> Explanation:
    """Score one text, and return the scores with the sentences, words and mentions behind them.

    The options and the resulting scores are the same as those of `score()`.

    Args:
        text: The text. None, NaN and `pd.NA` count as a blank text.
        model: "fast" (the default), "accurate", a trained pipeline's directory, or a model object.
        about: The targets whose mentions and tone to report: a term, a list of terms, or a mapping
            from each target's name to its terms.
        lexicon: Custom terms with their valences: a mapping, a DataFrame or the path of a file.
        voice: Which words to score: "all", "narration" (outside quotations) or "quoted".
        check_language: Whether to leave a text unscored, with the status "not_english", if it is
            clearly not in a language that the model supports.

    Returns:
        The explanation. Display it with `rich.print`, or as the last value of a notebook cell.

    Raises:
        InputError: `text` is not a string or a missing value, or has over 5,000,000 characters;
            or `model`, `about`, `lexicon` or `voice` is invalid.
    """
    if not isinstance(text, str):
        if pd.isna(text) is not True:
            raise InputError(f"text is of type {type(text).__name__}; explain() takes one string.")
        text = ""
    config = AnalyzerConfig(model, lexicon, voice, about, check_language)
    return build_explanation(text, Analyzer(config))
