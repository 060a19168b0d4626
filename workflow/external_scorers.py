"""VADER and NRCLex scorers, each called as its documentation shows.

This module imports no project code, so that the benchmark measures only their time and memory.
"""

from collections.abc import Callable
from functools import cache


def create_vader_scorer() -> Callable[[str], dict[str, float]]:
    """Return a function from a text to VADER's `neg`, `neu`, `pos` and `compound` scores."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    return SentimentIntensityAnalyzer().polarity_scores


def create_nrclex_scorer() -> Callable[[str], dict[str, float]]:
    """Return a function from a text to NRCLex's frequency of each affect.

    `NRCLex.load_raw_text` lemmatizes Treebank tokens, but needs NLTK downloads. This does the same
    with simplemma, and in lower case, since NRCLex misses capitalised words.
    """
    import simplemma
    from nltk.tokenize import NLTKWordTokenizer
    from nrclex import NRCLex

    analyzer, tokenize = NRCLex(), NLTKWordTokenizer().tokenize
    lemmatize = cache(lambda word: simplemma.lemmatize(word.rstrip(".") or word, "en").lower())
    lemmatize("loading")  # The first call loads simplemma's dictionary, which must not be timed.

    def compute_frequencies(text: str) -> dict[str, float]:
        words = tokenize(text.lower().replace("’", "'"))
        analyzer.load_token_list(list(map(lemmatize, words)))
        return dict(analyzer.affect_frequencies)

    return compute_frequencies
