"""Split articles into training and validation sentences."""

import re

import numpy as np
import pandas as pd

from spacy_affect.errors import InputError
from spacy_affect.text.markup import replace_surrogates
from spacy_affect.text.sentences import split_sentences

TRAINING_FRACTION = 0.6
_WORD_PATTERN = re.compile(r"[^\W\d_]+")


def split_articles(texts: list[str], seed: int) -> pd.DataFrame:
    """Return the distinct sentences of the articles `texts`, shuffled with `seed`.

    The columns are `article` (an index), `text` and `training`, which is the same for all sentences
    of an article. Raises InputError if there are fewer than two distinct articles.
    """
    rng = np.random.default_rng(seed)
    sentence_keys = {""}  # The empty key drops the sentences that have no word.
    articles = []
    for sentences in split_sentences(texts[index] for index in rng.permutation(len(texts))):
        new_sentences = []
        for sentence in sentences:
            if (key := " ".join(_WORD_PATTERN.findall(sentence.casefold()))) not in sentence_keys:
                sentence_keys.add(key)
                new_sentences.append(replace_surrogates(" ".join(sentence.split())))
        if new_sentences:
            articles.append(new_sentences)
    if len(articles) < 2:
        raise InputError(f"Training needs at least 2 distinct articles, and found {len(articles)}.")
    rows = [(index, text) for index, sentences in enumerate(articles) for text in sentences]
    table = pd.DataFrame(rows, columns=["article", "text"])
    # This needs a new permutation: earlier articles keep the repeated sentences, so are longer.
    ranks = rng.permutation(len(articles))
    table["training"] = ranks[table["article"]] < round(TRAINING_FRACTION * len(articles))
    return table.sample(frac=1, random_state=seed, ignore_index=True)
