"""The `affect_scorer` component."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import dropwhile
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_affect.affects import LABELS
from spacy_affect.analyzer import Analyzer, AnalyzerConfig
from spacy_affect.batching import iter_batches
from spacy_affect.errors import InputError
from spacy_affect.lexicon import entries
from spacy_affect.lexicon.entries import LEXICON_FILE, LexiconSource
from spacy_affect.lexicon.substitution import Lexicon
from spacy_affect.models.custom import MANIFEST_FILE, export_model, is_custom_model, restore_model
from spacy_affect.models.registry import (
    ModelChoice,
    is_model_directory,
    list_model_files,
    read_model_files,
)
from spacy_affect.pipeline.annotation import DocBatch, annotate_docs, score_entities
from spacy_affect.pipeline.error_handling import BatchComponent
from spacy_affect.pipeline.extension import register_extensions

# Larger batches exceed the CPU cache, and give the garbage collector more to traverse.
_BATCH_TOKENS, _BATCH_DOCS = 16_000, 80


class AffectScorer(BatchComponent):
    """Sets `doc.spans["affect"]`, and with it `doc._.affect` and `span._.affect`."""

    # The pipeline whose factory call made this component.
    host: Language | None = None

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        analyzer: Analyzer,
        source: str = "model",
        set_entities: bool = False,
        deferred_paths: Mapping[str, str] | None = None,
        on_added: Callable[[], None] | None = None,
    ) -> None:
        if source not in ("model", "ents"):
            raise InputError(f'source must be "model" or "ents", not {source!r}.')
        register_extensions()
        self.vocab, self._name, self.source = vocab, name, source
        self.set_entities = set_entities and source == "model"
        self._analyzer = analyzer
        # Loaded on first use: a saved pipeline has its own copies, and these paths may be gone.
        self._deferred_paths = dict(deferred_paths or {})
        self._on_added = on_added
        for label in LABELS:
            vocab.strings.add(label)

    @property
    def labels(self) -> tuple[str, ...]:
        """The span labels: the ten affects in upper case."""
        return LABELS

    @property
    def name(self) -> str:
        """The component's name in its pipeline."""
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        """spaCy sets the name at the end of `add_pipe`, after it has stored the config."""
        self._name, callback, self._on_added = name, self._on_added, None
        if callback:
            callback()

    @property
    def analyzer(self) -> Analyzer:
        """The analyzer, with any deferred model or lexicon path applied."""
        if self._deferred_paths:
            self.use(**self._deferred_paths)
        return self._analyzer

    def use(self, *, model: ModelChoice = None, lexicon: LexiconSource = None) -> None:
        """Replace the model, the lexicon or both. Saving the pipeline stores them.

        Args:
            model: A model, as for `score`. None keeps the current one.
            lexicon: A lexicon, as for `score`. None keeps the current one.

        Raises:
            InputError: `lexicon` is invalid.
        """
        arguments = {"model": model, "lexicon": lexicon}
        changes = {name: value for name, value in arguments.items() if value is not None}
        self._analyzer = self._analyzer.replace(**changes)
        self._deferred_paths = {
            name: path for name, path in self._deferred_paths.items() if name not in changes
        }

    def __getstate__(self) -> dict[str, Any]:
        """Pickle a model from a directory by value, as a saved pipeline stores it."""
        analyzer = self.analyzer
        if is_model_directory(analyzer.config.model):
            analyzer = analyzer.replace(model=analyzer.model)
        return self.__dict__ | {"_analyzer": analyzer}

    def pipe(self, stream: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        """Yield the Docs of `stream` annotated, in batches of at most `batch_size`."""
        max_docs = min(batch_size, _BATCH_DOCS)
        return self._annotate_batches(iter_batches(stream, len, _BATCH_TOKENS, max_docs))

    def _precedes_segmenter(self) -> bool:
        """Return True if a later component sets sentences. A parser would keep ours instead."""
        if self.host is None or (pipeline := self.host.pipeline)[-1:] == [(self.name, self)]:
            return False
        later = dropwhile(lambda entry: entry[1] is not self, pipeline)
        return any(
            "token.is_sent_start" in self.host.get_pipe_meta(name).assigns
            for name, component in later
            if not isinstance(component, AffectScorer)
        )

    def _annotate(self, docs: Sequence[Doc]) -> None:
        batch = DocBatch(docs)
        if self.source == "ents":
            scored = score_entities(batch)
        else:
            scored = self.analyzer.score_batch(batch.texts, sentence_offsets=batch.sentence_offsets)
        set_sentences = not self._precedes_segmenter()
        annotate_docs(batch, scored, set_entities=self.set_entities, set_sentences=set_sentences)

    def _export_files(self) -> dict[str, bytes]:
        if self.source == "ents":
            return {}
        lexicon = self.analyzer.lexicon
        lexicon_files = (
            {LEXICON_FILE: entries.serialize_entries(lexicon.entries)} if lexicon else {}
        )
        return export_model(self.analyzer.model) | lexicon_files

    def _restore(self, files: Mapping[str, bytes], location: str) -> None:
        model_files = {name: data for name, data in files.items() if name != LEXICON_FILE}
        self.use(
            model=restore_model(self._analyzer.config.model, model_files, location),
            lexicon=entries.deserialize_entries(files[LEXICON_FILE])
            if LEXICON_FILE in files
            else None,
        )

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Save the model and the lexicon in the directory `path`."""
        files = self._export_files()
        # A file left by an earlier save would change what is loaded.
        for name in {*list_model_files(), LEXICON_FILE, MANIFEST_FILE} - files.keys():
            Path(path, name).unlink(missing_ok=True)
        for name, data in files.items():
            Path(path, name).parent.mkdir(parents=True, exist_ok=True)
            Path(path, name).write_bytes(data)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        """Load the model and the lexicon from `path`. Raise InputError if a file is invalid."""
        if self.source == "model":
            names = [*list_model_files(), LEXICON_FILE, MANIFEST_FILE]
            if is_custom_model(self._analyzer.config.model):
                names = [file.relative_to(path).as_posix() for file in Path(path).rglob("[!.]*")]
            self._restore(read_model_files(Path(path), names), str(path))
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """Return the model and the lexicon as msgpack."""
        return srsly.msgpack_dumps(self._export_files())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        """Load the `data` that `to_bytes` returned. Raise InputError if it is invalid."""
        if self.source == "model":
            self._restore(srsly.msgpack_loads(data), "The saved pipeline")
        return self


def _store_lexicon_rows(nlp: Language, name: str, lexicon: Lexicon) -> None:
    """Store `lexicon` as a list. In a config.cfg section, "a=b" or "#ad" is not a valid key."""
    nlp.get_pipe_config(name)["lexicon"] = [
        # The space does not change the tokens, and prevents config interpolation.
        [term.replace("${", "$ {"), valence, list(affects)]
        for term, valence, affects in lexicon.entries
    ]


@Language.factory(
    "affect_scorer",
    default_config={
        "model": None,
        "lexicon": None,
        "voice": "all",
        "check_language": True,
        "source": "model",
        "set_entities": False,
    },
    assigns=["doc.spans", "doc._.affect", "span._.affect", "token.is_sent_start"],
)
def make_affect_scorer(
    nlp: Language,
    name: str,
    model: Any,
    lexicon: Any,
    voice: str,
    check_language: bool,
    source: str,
    set_entities: bool,
) -> AffectScorer:
    """Create the component for `nlp.add_pipe("affect_scorer", config={...})`.

    Args:
        nlp: The host pipeline.
        name: The component's name.
        model: A model, as for `score`.
        lexicon: Your own terms, as for `score`.
        voice: The words to score: "all", "narration" or "quoted".
        check_language: Whether to leave unsupported languages unscored.
        source: "model", or "ents" to count an earlier recognizer's entities instead.
        set_entities: Whether to replace `doc.ents` with the affect words.

    Returns:
        The component.

    Raises:
        InputError: A setting is invalid, or `source` is "ents" with a `lexicon` or a `voice`.
    """
    if source == "ents" and (lexicon is not None or voice != "all"):
        raise InputError('source="ents" only counts entities. Leave out lexicon and voice.')
    arguments = {"model": model, "lexicon": lexicon} if source == "model" else {}
    deferred_paths = {key: value for key, value in arguments.items() if isinstance(value, str)}
    objects = {key: value for key, value in arguments.items() if key not in deferred_paths}
    analyzer = Analyzer(AnalyzerConfig(**objects, voice=voice, check_language=check_language))
    on_added = None
    if analyzer.lexicon and isinstance(lexicon, Mapping):
        on_added = partial(_store_lexicon_rows, nlp, name, analyzer.lexicon)
    scorer = AffectScorer(nlp.vocab, name, analyzer, source, set_entities, deferred_paths, on_added)
    scorer.host = nlp
    return scorer
