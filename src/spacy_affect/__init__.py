"""Mark the words that carry affect, and score valence and emotions as readers do."""

# The imports are lazy because spaCy loads this package at start-up, and so does `affect --help`.
from spacy_affect.version import __version__
lazy from spacy_affect.affects import AFFECTS, EMOTIONS, Affect, Evidence
lazy from spacy_affect.dataframe import score
lazy from spacy_affect.errors import InputError
lazy from spacy_affect.explanation.explain import explain
lazy from spacy_affect.pipeline.loading import load
lazy from spacy_affect.statistics.comparison import compare

__all__ = [
    "AFFECTS",
    "EMOTIONS",
    "Affect",
    "Evidence",
    "InputError",
    "__version__",
    "compare",
    "explain",
    "load",
    "score",
]
