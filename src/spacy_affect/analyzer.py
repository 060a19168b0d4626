"""A model with its configuration: the object behind every scoring interface."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spacy_affect.affects import BoolArray, FloatArray, IntArray
from spacy_affect.errors import InputError
from spacy_affect.lexicon.entries import LexiconSource, load_saved_entries
from spacy_affect.lexicon.substitution import Lexicon
from spacy_affect.models import registry
from spacy_affect.models.protocol import ENGLISH_ONLY, Model
from spacy_affect.scores import pooling
from spacy_affect.scores.batch import ScoredBatch
from spacy_affect.scores.columns import Level
from spacy_affect.text.language import detect_unsupported_texts
from spacy_affect.text.quotations import compute_quotation_mask
from spacy_affect.text.scanner import scan_texts
from spacy_affect.text.sentences import compute_passage_indices
from spacy_affect.text.targets import TargetMatcher, TargetSpec, normalize_targets
from spacy_affect.text.tokens import Tokens
from spacy_affect.version import __version__
lazy from spacy_affect.files.readers import list_files
lazy from spacy_affect.files.source import Source

_get_target_matcher = lru_cache(maxsize=8)(TargetMatcher)


@dataclass(frozen=True, slots=True)
class AnalyzerConfig:
    """The settings that every interface accepts. `spacy_affect.score` documents each one."""

    model: registry.ModelChoice = None
    lexicon: LexiconSource = None
    voice: str = "all"
    about: TargetSpec | None = None
    check_language: bool = True

    def __post_init__(self) -> None:
        if self.voice not in ("all", "narration", "quoted"):
            raise InputError(f"voice must be all, narration or quoted, not {self.voice!r}.")


class Analyzer:
    """Scores batches of texts. It is thread-safe, picklable, and loads its model on first use.

    Attributes:
        config: The settings, as the caller passed them.
        lexicon: The loaded `config.lexicon`, or else the one that was saved with the model.
        targets: The terms of each target in `config.about`, by name.
    """

    def __init__(self, config: AnalyzerConfig = AnalyzerConfig()) -> None:
        self.config, lexicon = config, config.lexicon
        if lexicon is None and registry.is_model_directory(config.model):
            lexicon = load_saved_entries(registry.find_weights_directory(config.model))
        self.lexicon: Lexicon | None = (
            lexicon if lexicon is None or isinstance(lexicon, Lexicon) else Lexicon(lexicon)
        )
        self.targets = dict(target_terms := normalize_targets(config.about))
        self._matcher = _get_target_matcher(target_terms) if target_terms else None

    @cached_property
    def model(self) -> Model:
        """The model that `config.model` identifies."""
        return registry.load_model(self.config.model)

    def _resolve_config(self) -> AnalyzerConfig:
        """Return `config` with the loaded lexicon and targets, so that neither is read again."""
        return replace(self.config, lexicon=self.lexicon, about=self.targets)

    def replace(self, **changes: Any) -> Analyzer:
        """Return a copy with `changes` applied to its config."""
        return Analyzer(replace(self._resolve_config(), **changes))

    def __reduce__(self) -> tuple[Any, ...]:
        # A model that is chosen by name or directory is loaded again instead of being pickled.
        return Analyzer, (self._resolve_config(),)

    def list_sources(self) -> list[Source]:
        """Return the files of the lexicon, which no output may replace."""
        if not (path := self.lexicon and self.lexicon.path):
            return []
        return [Source(file, str(file)) for file in (list_files(path) if path.is_dir() else [path])]

    def compute_fingerprint(self) -> str:
        """Return a SHA-256 digest of the package version, the settings and the model's files."""
        config, entries = self.config, self.lexicon and self.lexicon.entries
        settings = repr((__version__, entries, config.voice, self.targets, config.check_language))
        files = self.model.to_files().values()
        return hashlib.sha256(b"".join([settings.encode(), *files])).hexdigest()

    def score_batch(
        self,
        texts: Sequence[str],
        level: Level = "document",
        sentence_offsets: IntArray | None = None,
    ) -> ScoredBatch:
        """Score `texts`. At `level` "mention", only passages that contain a mention are scored.

        `sentence_offsets` are existing sentence starts, as offsets into the joined texts.
        """
        tokens, voice = scan_texts(texts, sentence_offsets), self.config.voice
        languages = getattr(self.model, "languages", ENGLISH_ONLY)
        is_unsupported = detect_unsupported_texts(
            tokens, languages if self.config.check_language else None
        )
        is_quoted = None if voice == "all" else compute_quotation_mask(tokens)
        mask = None if is_quoted is None else is_quoted == (voice == "quoted")
        if np.count_nonzero(is_unsupported):
            is_supported = ~is_unsupported.repeat(np.diff(tokens.text_bounds()))
            mask = is_supported if mask is None else mask & is_supported
        mentions = self._matcher.find_mentions(tokens, mask) if self._matcher else None
        if mentions and level == "mention":
            passages = compute_passage_indices(tokens)[tokens.sentence]
            has_mention = np.isin(passages, passages[mentions.matches.start_indices])
            mask = has_mention if mask is None else mask & has_mention
        batch = ScoredBatch(tokens, *self._score_tokens(tokens, mask), is_unsupported, mentions)
        if is_quoted is not None:
            batch.is_quoted = is_quoted
        return batch

    def rescore_tokens(self, batch: ScoredBatch, token_mask: BoolArray) -> ScoredBatch:
        """Score only the tokens of `batch` in `token_mask`, without the others as context."""
        tokens = batch.tokens.select(token_mask.nonzero()[0])
        return ScoredBatch(tokens, *self._score_tokens(tokens, None), batch.is_unsupported)

    def _score_tokens(
        self, tokens: Tokens, token_mask: BoolArray | None
    ) -> tuple[FloatArray, FloatArray | None]:
        """Return (token_scores, tones). Tokens outside `token_mask` are hidden from the model."""
        visible = tokens if token_mask is None else tokens.select(token_mask.nonzero()[0])
        if not len(visible):
            return np.zeros((len(tokens), pooling.COLUMN_COUNT), dtype=np.float32), None
        model = self.model
        ratings = self.lexicon.rate_tokens(model, visible) if self.lexicon else model.rate(visible)
        token_scores, tones = pooling.compute_token_scores(ratings, visible.is_word), ratings.tone
        if token_mask is None:
            return token_scores, tones
        visible_indices = token_mask.cumsum() - 1
        token_scores = token_scores.take(visible_indices, axis=0, mode="clip")
        token_scores[~token_mask] = 0
        return token_scores, None if tones is None else tones.take(visible_indices)


def detect_statuses(texts: Sequence[str], check_language: bool) -> NDArray[np.object_]:
    """Return the status that an English-only model gives each of `texts`, without running it."""
    tokens = scan_texts(texts)
    is_unsupported = detect_unsupported_texts(tokens, ENGLISH_ONLY if check_language else None)
    return ScoredBatch(tokens, np.empty(0), None, is_unsupported).statuses
