"""The accurate model's arithmetic, which needs no PyTorch."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from spacy_affect.models.accurate.attribution import compute_values_and_weights

unit_floats = st.floats(-1, 1, allow_subnormal=False)


@given(
    st.lists(
        st.tuples(unit_floats, st.lists(unit_floats, min_size=1, max_size=9)),
        min_size=1,
        max_size=4,
    )
)
def test_weighted_mean_of_values_equals_valence(sentences):
    valences = np.array([valence for valence, _ in sentences])
    effects = np.concatenate([word_effects for _, word_effects in sentences])
    sentence = np.repeat(
        range(len(sentences)), [len(word_effects) for _, word_effects in sentences]
    )
    values, weights = compute_values_and_weights(
        effects, valences, sentence, np.ones(len(effects), bool)
    )
    assert (weights > 0).all() and (np.abs(values) <= 1).all()
    means = np.bincount(sentence, values * weights) / np.bincount(sentence, weights)
    np.testing.assert_allclose(means, valences, atol=1e-4)
