"""The tokenizer of our own pipelines.

It splits text at the model's token boundaries, in linear time. spaCy's tokenizer is several times
slower, and quadratic on runs of punctuation.
"""

import re
from collections.abc import Callable
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import DummyTokenizer, registry
from spacy.vocab import Vocab

from spacy_affect.batching import MAX_CHARACTERS
from spacy_affect.text.markup import replace_surrogates
from spacy_affect.text.patterns import TOKEN_REGEX

TOKENIZER = "spacy_affect.Tokenizer.v1"
_TOKEN_PATTERN = re.compile(rf"([A-Za-z]++(?=\ )|{TOKEN_REGEX}|\s++)(\ ?)", re.VERBOSE)

# A Doc does not keep its text, and rebuilding it is slow, so the scorer takes it from here.
DOC_TEXTS: WeakKeyDictionary[Doc, str] = WeakKeyDictionary()


class Tokenizer(DummyTokenizer):
    """A regular-expression tokenizer that creates Docs in `vocab`."""

    def __init__(self, vocab: Vocab) -> None:
        self.vocab = vocab

    def __call__(self, text: str) -> Doc:
        # The split is a flat list of triples: an empty gap, a token, and its trailing space.
        parts: list[Any] = _TOKEN_PATTERN.split(text := replace_surrogates(text))
        doc = Doc(self.vocab, words=parts[1::3], spaces=parts[2::3])
        DOC_TEXTS[doc] = text
        return doc


def _create_tokenizer(nlp: Language) -> Tokenizer:
    # spaCy's default limit protects its parser's memory. It is set here, as it is never saved.
    nlp.max_length = MAX_CHARACTERS
    return Tokenizer(nlp.vocab)


@registry.tokenizers(TOKENIZER)
def configure_tokenizer() -> Callable[[Language], Tokenizer]:
    """Return the callback that spaCy calls to create the tokenizer."""
    return _create_tokenizer
