"""Labels for the baseline, the original recipe: exact lexicon matches, with no cleaning."""

from collections.abc import Iterable
from pathlib import Path

import spacy
from spacy.tokens import Doc, DocBin, Span

from spacy_affect.files.atomic import write_atomically
from workflow.labelling.lexicon import LexiconEntries


def find_lexicon_matches(doc: Doc, entries: LexiconEntries, *, single_label: bool) -> list[Span]:
    """Return a span for each affect of each token in `entries`; the first if `single_label`."""
    return [
        Span(doc, token.i, token.i + 1, affect.upper())
        for token in doc
        for affect in entries.get(token.lower_, [])[: 1 if single_label else None]
    ]


def write_baseline_docbin(sentences: Iterable[str], entries: LexiconEntries, path: Path) -> None:
    """Write the `sentences` that have a match in `entries` to `path`, with one entity per match."""
    docs = DocBin(attrs=["ORTH", "ENT_IOB", "ENT_TYPE"])
    for doc in spacy.blank("en").pipe(sentences):
        if matches := find_lexicon_matches(doc, entries, single_label=True):
            doc.set_ents(matches)
            docs.add(doc)
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        docs.to_disk(temporary_path)
