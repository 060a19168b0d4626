"""The extensions `doc._.affect` and `span._.affect`.

Their data is stored as bytes in `doc.spans["affect"].attrs`, which a default DocBin and worker
processes both preserve.
"""

from bisect import bisect_left, bisect_right
from functools import partial
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span
from spacy.tokens.underscore import Underscore

from spacy_affect.affects import NOT_ENGLISH, OK, Affect, Evidence
from spacy_affect.errors import InputError
from spacy_affect.scores import word_records as records
from spacy_affect.scores.word_records import WORD_DTYPE, PackedTotals, WordRecords
from spacy_affect.text.scanner import scan_texts

SPANS_KEY = _EXTENSION_NAME = "affect"
FORMAT_VERSION = 2


def build_span_attrs(
    words: WordRecords, totals: PackedTotals, is_unsupported: bool
) -> dict[str, Any]:
    """Return the stored form of a Doc's `words`, `totals` and language status."""
    return {
        "version": FORMAT_VERSION,
        "words": words.tobytes(),
        "summary": totals,
        "status": NOT_ENGLISH if is_unsupported else None,
    }


def _get_attrs(doc: Doc) -> dict[str, Any]:
    return getattr(doc.spans.data.get(SPANS_KEY), "attrs", {})


def _load_attrs(doc: Doc) -> dict[str, Any]:
    """Return the stored scores of `doc`, migrated in place to the current format version."""
    attrs = _get_attrs(doc)
    if (version := attrs.get("version")) is None:
        raise InputError("This Doc has no affect scores. Run it through affect_scorer first.")
    if version == 1:
        attrs.update(build_span_attrs(*records.migrate_v1_attrs(attrs, doc.text), False))
    elif version != FORMAT_VERSION:
        raise InputError(f"This Doc's scores have format version {version}. Upgrade spacy-affect.")
    return attrs


def _build_evidence(doc_or_span: Doc | Span, data: Any) -> list[Evidence]:
    words = np.frombuffer(data, WORD_DTYPE)
    # With another tokenizer, a span can end inside a word, which its text then does not cover.
    if isinstance(doc_or_span, Span) and len(words):
        start, end = words["start"][0], words["end"][-1]
        if doc_or_span.start_char <= start and end <= doc_or_span.end_char:
            return records.build_evidence(words, doc_or_span.text, doc_or_span.start_char)
    return records.build_evidence(words, doc_or_span.doc.text)


def get_doc_affect(doc: Doc) -> Affect:
    """Return the scores of `doc`. Raise InputError if it has not been scored."""
    attrs = _load_attrs(doc)
    find_evidence = partial(_build_evidence, doc, attrs["words"])
    status = attrs["status"]
    # The Doc has words, but all of them are outside the selected voice.
    if not (status or attrs["words"]) and scan_texts([doc.text]).is_word.any():
        status = OK
    return records.build_affect(attrs["summary"], find_evidence, status)


def get_span_affect(span: Span) -> Affect:
    """Return the scores of the words that overlap `span`. Raise InputError if it is unscored."""
    attrs = _load_attrs(span.doc)
    words = np.frombuffer(attrs["words"], WORD_DTYPE)
    # bisect reads the records in place; searchsorted would copy the whole column for each span.
    start = bisect_right(words["end"], span.start_char)
    end = bisect_left(words["start"], span.end_char, start) if len(span) else start
    words = words[start:end]
    return records.build_span_affect(words, partial(_build_evidence, span, words), attrs["status"])


def register_extensions() -> None:
    """Register `_.affect` on Doc and Span. Raise InputError if another package has that name."""
    getters: dict[Any, Any] = {Doc: get_doc_affect, Span: get_span_affect}
    for owner, getter in getters.items():
        if (extension := owner.get_extension(_EXTENSION_NAME)) and extension[2] is not getter:
            raise InputError(
                f"{owner.__name__}._.affect is registered by other code, and spacy-affect needs "
                f'that name. Rename it, or call {owner.__name__}.remove_extension("affect") first.'
            )
    for owner, getter in getters.items():
        owner.set_extension(_EXTENSION_NAME, getter=getter, force=True)


def _get_extension(underscore: Underscore) -> Any:
    """Return `._.affect`, after registering ours if the name is free and the Doc has our scores."""
    if not underscore.has(_EXTENSION_NAME) and "words" in _get_attrs(underscore._doc):
        register_extensions()
    return underscore.__getattr__(_EXTENSION_NAME)


# spaCy imports this module in every program, so registering here would take the name from other
# packages. Yet a stored Doc must give its scores in a program that never makes our component.
setattr(Underscore, _EXTENSION_NAME, property(_get_extension))
