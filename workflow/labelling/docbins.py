"""Write weakly labelled passages as training Docs, in the format of `workflow.schema`."""

from itertools import accumulate
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
from spacy.language import Language
from spacy.tokens import Doc, DocBin, SpanGroup
from tqdm import trange

from spacy_affect.affects import LABELS
from spacy_affect.files.atomic import write_atomically
from spacy_affect.pipeline.annotation import DocBatch
from spacy_affect.pipeline.extension import SPANS_KEY
from spacy_affect.pipeline.loading import create_blank_pipeline
from spacy_affect.text.markup import to_plain_text
from spacy_affect.text.scanner import scan_texts
from workflow.labelling.candidates import concatenate_token_values
from workflow.labelling.weak_labels import WeakLabeller
from workflow.schema import (
    PASSAGES_KEY,
    TARGET_COLUMNS,
    TOKEN_COLUMNS,
    UNLABELLED,
    UNLABELLED_KEY,
    decode_affect_masks,
)

# With one Doc per sentence, training would spend more time in spaCy than in the network.
PASSAGES_PER_DOC = 16
_SEPARATOR = "\n\n"


def _build_doc(nlp: Language, passages: dict[str, Any], labels: dict[str, Any]) -> Doc | None:
    """Return the training Doc for `passages` and `labels`, which map column names to arrays.

    Returns None if markup spans two passages, since joining them then changes their tokens.
    """
    texts = list(passages["text"])
    joined_text = _SEPARATOR.join(texts)
    offsets = np.array([0, *accumulate(len(text) + len(_SEPARATOR) for text in texts)])
    tokens = scan_texts([joined_text])
    passage_bounds = tokens.starts.searchsorted(offsets)
    if not np.array_equal(passage_bounds, scan_texts(texts).text_bounds()):
        return None
    masks = np.zeros(len(tokens), dtype=np.int16)
    masks[passage_bounds[labels["passage"] % PASSAGES_PER_DOC] + labels["token"]] = labels["mask"]

    doc = nlp.make_doc(joined_text)
    batch = DocBatch([doc])
    # The range of spaCy token indices that covers each of `tokens`.
    starts, ends = batch.find_covering_tokens(tokens.starts, tokens.ends)
    tag_indices, affects = decode_affect_masks(masks).T.nonzero()
    doc.spans[SPANS_KEY] = next(batch.iter_spans(starts[tag_indices], ends[tag_indices], affects))
    unlabelled_ranges = zip(starts[masks == UNLABELLED], ends[masks == UNLABELLED], strict=True)
    doc.spans[UNLABELLED_KEY] = [doc[start:end] for start, end in unlabelled_ranges]

    attrs = {name: np.ascontiguousarray(passages[name]) for name in ("targets", "reliability")}
    for name in TOKEN_COLUMNS:
        attrs[name] = concatenate_token_values(passages[name], np.diff(passage_bounds))
    passage_ranges = batch.find_covering_tokens(offsets[:-1], offsets[1:] - len(_SEPARATOR))
    spans = [doc[start:end] for start, end in zip(*passage_ranges, strict=True)]
    doc.spans[PASSAGES_KEY] = SpanGroup(doc, name=PASSAGES_KEY, attrs=attrs, spans=spans)

    # SENT_START is 1 for the first token of a sentence, and -1 for every other token.
    sentence_flags = np.full(len(doc), -1)
    sentence_flags[[0, *starts[tokens.sentence_starts[1:]]]] = 1
    return doc.from_array("SENT_START", cast(Any, sentence_flags.astype(np.uint64)))


def write_docbin(passages: pd.DataFrame, labeller: WeakLabeller, path: Path) -> None:
    """Label `passages` with `labeller`, and write those that have a word to the DocBin `path`.

    `passages` has `text`, and optionally `TARGET_COLUMNS`, `TOKEN_COLUMNS`, `reliability` (default
    1) and `name_at` (see `find_candidates`).
    """
    nlp = create_blank_pipeline()
    for label in LABELS:
        nlp.vocab.strings.add(label)
    table = passages.reindex(
        columns=["text", "reliability", "name_at", *TARGET_COLUMNS, *TOKEN_COLUMNS]
    )
    table = table[table["text"].map(lambda text: any(map(str.isalnum, to_plain_text(text))))]
    columns = {name: table[name].to_numpy(object) for name in ("text", *TOKEN_COLUMNS)}
    columns["targets"] = table[TARGET_COLUMNS].to_numpy(np.float32)
    columns["reliability"] = table["reliability"].fillna(1).to_numpy(np.float32)
    labels = {name: column.to_numpy() for name, column in labeller.label_passages(table).items()}
    docs = DocBin(attrs=["ORTH", "SENT_START"])
    for start_row in trange(0, len(table), PASSAGES_PER_DOC, desc=path.name, mininterval=5):
        rows = slice(start_row, start_row + PASSAGES_PER_DOC)
        label_rows = slice(*labels["passage"].searchsorted([rows.start, rows.stop]))
        doc = _build_doc(
            nlp,
            {name: column[rows] for name, column in columns.items()},
            {name: column[label_rows] for name, column in labels.items()},
        )
        if doc is not None:
            docs.add(doc)
    path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as temporary_path:
        docs.to_disk(temporary_path)
