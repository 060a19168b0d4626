"""Read training Docs, and convert them to arrays. `workflow.schema` describes their format."""

from collections.abc import Callable, Iterator

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.util import registry

from spacy_affect.affects import EMOTIONS, LABELS, IntArray
from spacy_affect.models.fast.features import NAME_ID, PLAIN, STYLE_COUNT, FeatureIndex
from spacy_affect.models.tone import convert_tones_to_margins
from spacy_affect.pipeline.annotation import DocBatch
from spacy_affect.pipeline.extension import SPANS_KEY
from spacy_affect.text.scanner import scan_texts
from spacy_affect.text.tokens import Tokens
from workflow.schema import PASSAGES_KEY, UNLABELLED, UNLABELLED_KEY
from workflow.training.loss import TrainingBatch

_PRONOUNS = frozenset("he she him her his they them".split())
# The teacher was trained on the tone toward names, so its tones for other words get a low weight.
_NON_TARGET_TONE_WEIGHT = 0.06


def _extract_affect_masks(doc: Doc, tokens: Tokens) -> IntArray:
    """Return the affect bit mask, or `UNLABELLED`, that `doc` gives each of `tokens`."""
    masks = np.zeros(len(tokens), dtype=np.int16)
    for key in (SPANS_KEY, UNLABELLED_KEY):
        spans = list(doc.spans.get(key, ()))
        indices = tokens.ends.searchsorted([span.start_char for span in spans], side="right")
        bits = [
            1 << LABELS.index(span.label_) if key == SPANS_KEY else UNLABELLED for span in spans
        ]
        np.bitwise_or.at(masks, indices, np.array(bits, dtype=np.int16))
    return masks


def build_training_batch(doc: Doc, feature_index: FeatureIndex) -> TrainingBatch:
    """Convert `doc` to arrays. If it has no `passages` span group, only its tags are targets."""
    docs = DocBatch([doc])
    tokens = scan_texts(docs.texts, docs.sentence_offsets)
    passages = doc.spans.get(PASSAGES_KEY)
    passage_offsets = [span.start_char for span in passages] if passages else [0]
    first_sentences = tokens.starts[tokens.sentence_starts].searchsorted(passage_offsets)
    attrs = passages.attrs if passages else {}
    missing = np.full(len(tokens), np.nan, dtype=np.float32)
    feature_ids = feature_index.look_up_ids(tokens)
    is_capitalised = tokens.capital_counts & (feature_ids % STYLE_COUNT != PLAIN)
    is_pronoun = np.array([word.lower() in _PRONOUNS for word in tokens.words()], dtype=bool)
    is_tone_target = (feature_ids == NAME_ID) | is_capitalised | is_pronoun
    tone_weights = np.where(is_tone_target, 1, _NON_TARGET_TONE_WEIGHT) * tokens.is_word
    return TrainingBatch(
        feature_ids=feature_ids,
        is_word=tokens.is_word,
        affect_masks=_extract_affect_masks(doc, tokens),
        contributions=attrs.get("shares", missing),
        tone_margins=convert_tones_to_margins(attrs.get("token_tones", missing)),
        tone_weights=tone_weights.astype(np.float32),
        sentence_sizes=np.diff(tokens.sentence_starts, append=len(tokens)),
        passage_sizes=np.diff(first_sentences, append=len(tokens.sentence_starts)),
        targets=attrs.get("targets", np.full((1, 1 + len(EMOTIONS)), np.nan, dtype=np.float32)),
        reliability=attrs.get("reliability", np.ones(1, dtype=np.float32)),
    )


@registry.readers("spacy_affect.Corpora.v2")
def read_corpora(path: str, extra: str | None = None) -> Callable[[Language], Iterator[Example]]:
    """Return a spaCy corpus reader for the DocBin at `path`, followed by the one at `extra`."""

    def iter_examples(nlp: Language) -> Iterator[Example]:
        docs = (*DocBin().from_disk(file).get_docs(nlp.vocab) for file in (path, extra) if file)
        # The learner uses only `Example.reference`, and spaCy copies `predicted` at every step.
        empty_doc = Doc(nlp.vocab)
        return (Example(empty_doc, doc) for doc in docs)

    return iter_examples
