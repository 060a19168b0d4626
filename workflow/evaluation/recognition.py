"""Evaluate a recognizer's tags against weak labels, lexicon matches and probe words."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, DocBin, Span

from spacy_affect.affects import EMOTIONS
from spacy_affect.pipeline.extension import SPANS_KEY
from spacy_affect.pipeline.loading import create_blank_pipeline
from workflow.evaluation.probe_words import EMOTION_WORDS, NEUTRAL_WORDS
from workflow.labelling.baseline import find_lexicon_matches
from workflow.labelling.lexicon import lemmatize_word, load_nrc_entries, stem_word
from workflow.labelling.withheld_words import is_withheld_test_word
from workflow.metrics import compute_tag_scores
from workflow.schema import UNLABELLED_KEY

# Pairs of (predicted, reference) Docs.
DocPairs = Sequence[tuple[Doc, Doc]]


def _read_docs(path: Path) -> Iterator[Doc]:
    return DocBin().from_disk(path).get_docs(create_blank_pipeline().vocab)


def predict_corpus(nlp: Language, corpus_path: Path, max_docs: int | None = None) -> DocPairs:
    """Run `nlp` on the raw text of the first `max_docs` Docs of the DocBin at `corpus_path`."""
    references = list(islice(_read_docs(corpus_path), max_docs))
    predictions = nlp.pipe([doc.text for doc in references], batch_size=16)
    return list(zip(predictions, references, strict=True))


def _score_against_lexicon(pairs: DocPairs, *, single_label: bool) -> dict[str, float]:
    """Return the predictions' micro scores, with exact NRC matches as the reference."""
    entries = load_nrc_entries()
    lexicon_pairs = []
    for doc, _ in pairs:
        predicted, reference = doc.copy(), doc.copy()
        if single_label:
            predicted.spans[SPANS_KEY] = list(predicted.ents)
        matches = find_lexicon_matches(reference, entries, single_label=single_label)
        reference.spans[SPANS_KEY] = matches
        lexicon_pairs.append((predicted, reference))
    return compute_tag_scores(lexicon_pairs)["micro"]


def _compute_unjudged_fraction(pairs: DocPairs) -> float:
    """Return the fraction of the tagged words that are unlabelled in the reference."""
    tagged_count = unjudged_count = 0
    for predicted, reference in pairs:
        tagged_offsets = {span.start_char for span in predicted.spans[SPANS_KEY]}
        unlabelled_offsets = {span.start_char for span in reference.spans[UNLABELLED_KEY]}
        tagged_count += len(tagged_offsets)
        unjudged_count += len(tagged_offsets & unlabelled_offsets)
    return unjudged_count / max(tagged_count, 1)


def _list_token_labels(doc: Doc) -> list[frozenset[str]]:
    labels = [frozenset[str]()] * len(doc)
    for span in doc.spans[SPANS_KEY]:
        labels[span.start] |= {span.label_}
    return labels


def compute_lookup_table_f1(training_path: Path, pairs: DocPairs) -> float:
    """Return the micro F1, on the references of `pairs`, of a baseline that ignores context.

    It gives each word its most frequent set of labels in the DocBin at `training_path`.
    """
    label_counts: defaultdict[str, Counter[frozenset[str]]] = defaultdict(Counter)
    for doc in _read_docs(training_path):
        for token, labels in zip(doc, _list_token_labels(doc), strict=True):
            label_counts[token.text.lower()][labels] += 1
    labels_by_word = {word: counts.most_common(1)[0][0] for word, counts in label_counts.items()}
    lookup_pairs = []
    for _, reference in pairs:
        predicted = reference.copy()
        predicted.spans[SPANS_KEY] = [
            Span(predicted, token.i, token.i + 1, label)
            for token in predicted
            for label in labels_by_word.get(token.text.lower(), ())
        ]
        lookup_pairs.append((predicted, reference))
    return compute_tag_scores(lookup_pairs)["micro"]["f"]


def compute_validation_scores(pairs: DocPairs, *, single_label: bool = False) -> dict[str, Any]:
    """Return the scores of `pairs` against weak labels and NRC, and the unlabelled fractions.

    With `single_label`, the NRC comparison uses `doc.ents` and only the first affect of each entry.
    """
    word_count = sum(predicted._.affect.words for predicted, _ in pairs)
    return {
        "weak_labels": compute_tag_scores(pairs),
        "unlabelled_share": sum(len(doc.spans[UNLABELLED_KEY]) for _, doc in pairs) / word_count,
        "unjudged": _compute_unjudged_fraction(pairs),
        "plain_nrc_matches": _score_against_lexicon(pairs, single_label=single_label),
    }


def compute_withheld_scores(pairs: DocPairs) -> dict[str, dict[str, float]]:
    """Return the tag scores of `pairs` on only the withheld words, neutral ones included."""
    return compute_tag_scores(pairs, lambda span: is_withheld_test_word(span.text.lower()))


def _predict_word_affects(nlp: Language, template: str, words: list[str]) -> list[set[str]]:
    """Return the affects that `nlp` gives each of `words` in the sentence `template`."""
    docs = nlp.pipe(template.format(word) for word in words)
    return [
        {span.label_.lower() for span in doc.spans[SPANS_KEY] if span.text == word}
        for word, doc in zip(words, docs, strict=True)
    ]


def compute_probe_word_scores(nlp: Language) -> dict[str, float]:
    """Evaluate `nlp` on emotion words that NRC lacks in any form, and on rare neutral words.

    Returns the two word counts, the fraction of emotion words tagged with the expected emotion,
    their mean number of other emotions, and the fraction of neutral words that are tagged.
    """
    nrc_stems = {stem_word(word) for word in load_nrc_entries()}
    expected = {
        word: emotion
        for emotion, words in EMOTION_WORDS.items()
        for word in words.split()
        if nrc_stems.isdisjoint({stem_word(word), stem_word(lemmatize_word(word))})
    }
    predicted = _predict_word_affects(nlp, "They said it was {} at the time.", list(expected))
    pairs = list(zip(expected.values(), predicted, strict=True))
    other_counts = [len(affects & {*EMOTIONS} - {emotion}) for emotion, affects in pairs]
    neutral = _predict_word_affects(nlp, "They described the {} at the time.", NEUTRAL_WORDS)
    return {
        "emotion_words": len(expected),
        "right_emotion": float(np.mean([emotion in affects for emotion, affects in pairs])),
        "other_emotions_each": float(np.mean(other_counts)),
        "neutral_words": len(neutral),
        "neutral_tagged": float(np.mean([bool(affects) for affects in neutral])),
    }
