"""The format of training Docs, and the columns of the passage tables that they are built from.

A training Doc holds several passages, separated by blank lines, and three span groups:

- `affect` has one span for each affect of each word.
- `unlabelled` has one span for each word whose affects are unknown.
- `passages` has one span for each passage. Its `attrs` hold the regression targets: `targets` (a
  row of `TARGET_COLUMNS` per passage), `reliability` (the loss weight of each passage's valence),
  and one array for each of `TOKEN_COLUMNS`. An unknown target is NaN.

In arrays, a token's affects are an affect mask: bit i is set if the token has `AFFECTS[i]`.
"""

import numpy as np

from spacy_affect.affects import AFFECTS, EMOTIONS, BoolArray, IntArray

UNLABELLED_KEY = "unlabelled"
PASSAGES_KEY = "passages"

# Columns with one number per passage.
TARGET_COLUMNS = ["valence", *EMOTIONS]
# Columns with one array per passage: each token's contribution to the valence of its sentence, and
# the tone toward each token. The arrays follow the scanner's tokens, not spaCy's.
TOKEN_COLUMNS = ["shares", "token_tones"]

# The affect mask of a token whose affects are unknown.
UNLABELLED = -1
_BIT_INDICES = np.arange(len(AFFECTS))[:, None]


def decode_affect_masks(masks: IntArray) -> BoolArray:
    """Return the bits of `masks` as an (affect, token) array. `UNLABELLED` has no bit set."""
    return (masks >> _BIT_INDICES & 1).astype(bool) & (masks != UNLABELLED)
