"""Each optimized implementation, compared with a simple reference implementation."""

import random
import re

import numpy as np
import pandas as pd
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st

from spacy_affect import load, score
from spacy_affect.analyzer import Analyzer
from spacy_affect.models.fast import network as layout
from spacy_affect.models.fast.encoder_cache import CommonWords
from spacy_affect.models.fast.features import STYLE_COUNT, FeatureIndex
from spacy_affect.models.fast.model import FastModel, load_bundled_model
from spacy_affect.models.fast.network import Network, NetworkConfig
from spacy_affect.models.fast.vectors import UNKNOWN_ROW, load_vectors
from spacy_affect.models.tone import convert_margins_to_tones
from spacy_affect.pipeline.annotation import DocBatch
from spacy_affect.scores.columns import build_columns
from spacy_affect.text import flags
from spacy_affect.text.patterns import INNER_WHITESPACE_MARKERS, TOKEN_REGEX, mask_inner_whitespace
from spacy_affect.text.prefilter import SubstringFilter
from spacy_affect.text.repair import CORRUPTION_MARKERS
from spacy_affect.text.scanner import compute_text_starts, scan_texts
from spacy_affect.text.token_cache import ChunkIndex, TokenCache

WORDS = """the The a of joy fear Grief LOSS dont café naïve Москва 東京 ǅ x said, said. “We won!”
    it's Mr. U.S. No. 1 3.5 :) @ada #GoodNews www.example.org <p> </p> <a href="x"> &amp; b'
    donâ€™t \\n — ... 😡 counterrevolutionaries counterrevolutionary zzqx""".split()
EDGE_CASES = ["", "\n", "\n\n", "\t", "a\0", "a\0\0", "\ud800", "\xa0", "end.\n\nNext"]


def generate_text(rng, words):
    return " ".join(rng.choices(WORDS + EDGE_CASES, k=words))


def test_chunk_ids_match_dictionary():
    rng, table, numbers = random.Random(0), ChunkIndex(), {}
    for count in (1, 5, 900, 900, 5, 9000):
        # Few letters and many lengths, so that chunks often differ in one character.
        ends = ["", "b", "\0", "é", "😡", "\ud800", ",", "\n", "\n\nc", str(rng.random())]
        text = " ".join("a" * rng.randrange(19) + rng.choice(ends) for _ in range(count))
        chunks = re.findall(r"[^ ]*?(?: |\n(?=[!-~])|[^ ](?=, ))", text + " ")
        new = [item for item in dict.fromkeys(c.rstrip(" ") for c in chunks) if item not in numbers]
        numbers.update({chunk: len(numbers) + index for index, chunk in enumerate(new)})
        actual, actual_ends, actual_new = table.look_up(text)
        assert actual.tolist() == [numbers[chunk.rstrip(" ")] for chunk in chunks]
        assert actual_ends[: len(actual)].tolist() == np.cumsum(list(map(len, chunks))).tolist()
        assert actual_new == new


def tokenize_reference(text):
    """Apply the token pattern and the flag rules to the whole of `text`, without a cache."""
    tokens = []
    for match in re.finditer(rf"({TOKEN_REGEX})(\s*)", text + " ", re.VERBOSE):
        spelling, token_flags = flags.classify_token_by_rules(match[1])
        token_flags |= flags.compute_whitespace_flags(match[2], token_flags) if match[2] else 0
        if not token_flags & flags.SKIP:
            tokens.append([*match.span(1), token_flags, spelling])
        elif tokens:
            tokens[-1][2] |= token_flags & flags.PARAGRAPH_BREAK << flags.OUTGOING_SHIFT
        if (
            token_flags & flags.LINE_END
            and tokens
            and tokens[-1][2] & flags.MEDIUM_BREAK << flags.OUTGOING_SHIFT
        ):
            tokens[-1][2] |= flags.PARAGRAPH_BREAK << flags.OUTGOING_SHIFT
    return tokens


def normalize_breaks(token):
    """Clear the flags that a paragraph break makes redundant."""
    start, end, token_flags, spelling = token
    ends_paragraph = bool(token_flags & flags.PARAGRAPH_BREAK << flags.OUTGOING_SHIFT)
    redundant = flags.LINE_END | ends_paragraph * flags.STRONG_BREAK << flags.OUTGOING_SHIFT
    return start, end, token_flags & ~redundant, spelling


@pytest.mark.parametrize("seed", range(4))
def test_token_cache_matches_regex_tokenizer(seed):
    rng, table = random.Random(seed), TokenCache()
    marks = [*',,..:;!?()"“”', "http://", "\u0301", "<b\nid='x'>", *" " * 12]
    for size in (0, 1, 30, 3000, 3000):
        text = "".join(rng.choices(WORDS + EDGE_CASES + marks * 2, k=size))
        rows = table.tokenize_text(mask_inner_whitespace(text)).T.tolist()
        actual = [normalize_breaks([*row[:-1], table.spellings[row[-1]]]) for row in rows]
        assert actual == list(map(normalize_breaks, tokenize_reference(text)))


def test_fast_token_flags_match_rules():
    words = [*load_vectors().words[3:20_000], "dont", "thats", "zzqx"]
    for cased in (str.lower, str.capitalize, str.upper, lambda word: word.capitalize().swapcase()):
        spellings = list(map(cased, words))
        assert list(map(flags.classify_token, spellings)) == list(
            map(flags.classify_token_by_rules, spellings)
        )


MARKERS = CORRUPTION_MARKERS + INNER_WHITESPACE_MARKERS


@given(st.lists(st.text("".join(MARKERS) + "x\0ļ", max_size=4) | st.sampled_from(MARKERS)))
def test_substring_filter_matches_naive_search(texts):
    actual = SubstringFilter(MARKERS).find_matching_texts(
        " ".join(texts), compute_text_starts(texts)
    )
    assert actual == [
        index for index, text in enumerate(texts) if any(marker in text for marker in MARKERS)
    ]


def test_batch_scan_matches_individual_scans():
    rng = random.Random(0)
    texts = [generate_text(rng, 12) if rng.random() < 0.3 else "All is well." for _ in range(200)]

    def describe_tokens(tokens):
        text_starts = tokens.text_starts[tokens.text_of(np.arange(len(tokens)))]
        is_sentence_start = np.diff(tokens.sentence, prepend=-1)
        columns = (
            tokens.starts - text_starts,
            tokens.ends - text_starts,
            is_sentence_start,
            tokens.capital_counts,
        )
        return list(zip(tokens.words(), *(column.tolist() for column in columns), strict=True))

    expected = [token for text in texts for token in describe_tokens(scan_texts([text]))]
    assert describe_tokens(scan_texts(texts, use_cache=False)) == expected


def compute_reference_outputs(network, features):
    """The network's mathematics for one sentence, in double precision."""
    weights = {name: array.astype(float) for name, array in network.weights.items()}
    hidden = np.maximum(features @ weights["hidden"].T + weights["hidden_bias"], 0)
    states, word_outputs = np.hsplit(
        hidden @ weights["words"].T + weights["words_bias"], [network.width]
    )
    for layer, dilation in enumerate(network.dilations, start=-len(network.dilations)):
        padded = np.pad(states, [(dilation, dilation), (0, 0)])
        windows = np.hstack([padded[: len(states)], states, padded[2 * dilation :]])
        parts = [windows @ weights["filters"][layer]]
        if -layer <= len(weights.get("gates", ())):
            parts.append(windows @ weights["gates"][layer])
        if layer == -1 and "sentence" in weights:
            mean = np.average(states, axis=0, weights=np.exp(states[:, 0]))
            parts = [
                part + mean @ projection
                for part, projection in zip(parts, weights["sentence"], strict=True)
            ]
        states = states + (parts[0] * np.tanh(parts[1]) if parts[1:] else np.maximum(parts[0], 0))
    return states @ weights["heads"].T + word_outputs


@pytest.mark.parametrize(
    "config",
    [
        NetworkConfig(8, 16, [1, 3, 9]),
        NetworkConfig(8, 16, [1, 3], 0, True),
        NetworkConfig(40, 50, [1, 3, 9], 2, True),
    ],
)
def test_blocked_forward_pass_matches_reference(config):
    rng, vectors = random.Random(0), load_vectors()
    network = Network.create_random(config, vectors.width + STYLE_COUNT, np.random.default_rng(0))
    model = FastModel(vectors, network)
    # The second batch outgrows the first's table of encoded words.
    for texts in (["A joy."], [generate_text(rng, 1500), " ".join(vectors.words[100:1300])]):
        tokens, feature_index = scan_texts(texts), FeatureIndex(model.vectors, model.correctable)
        sentences = np.split(
            feature_index.build_features(feature_index.look_up_ids(tokens)),
            tokens.sentence_starts[1:],
        )
        reference = np.vstack([compute_reference_outputs(network, item) for item in sentences]).T
        expected = {
            "value": np.tanh(reference[layout.VALUE]),
            "weight": np.exp(reference[layout.VALENCE_WEIGHT]),
            "emotion_logits": reference[layout.EMOTION_LOGITS],
            "emotion_weight": np.exp(reference[layout.EMOTION_WEIGHT]),
            "tone": convert_margins_to_tones(np.tanh(reference[layout.TONE])),
        }
        actual = model.rate(tokens)
        for name, values in expected.items():
            np.testing.assert_allclose(getattr(actual, name), values, 1e-4, 2e-5, err_msg=name)
        is_clear = np.abs(reference[layout.TAGS]) > 1e-4
        assert (actual.affects == (reference[layout.TAGS] > 0))[is_clear].all()


def test_bundled_common_words_match_bundled_network():
    model = load_bundled_model()
    for name, array in vars(CommonWords.from_network(model.network, model.vectors)).items():
        np.testing.assert_allclose(getattr(model.common_words, name), array, atol=1e-5)
    texts = [generate_text(random.Random(0), 300)]
    uncached = score(texts, "word", FastModel.from_files(model.to_files()), check_language=False)
    pd.testing.assert_frame_equal(score(texts, "word", check_language=False), uncached, atol=1e-5)


def test_composed_word_has_mean_subword_vector():
    vectors = load_vectors()
    feature_index = FeatureIndex(vectors)
    composed, known = feature_index.build_features(
        feature_index.look_up_ids(scan_texts(["griefchair grief"]))
    )
    parts = vectors.get_vectors([vectors.rows["grief"], vectors.rows["chair"]])
    np.testing.assert_allclose(composed, [*parts.mean(axis=0), 0, 0, 0, 1], atol=1e-6)
    np.testing.assert_array_equal(known, [*parts[0], 1, 0, 0, 0])


def test_subword_search_matches_exhaustive_search():
    rng, vectors = random.Random(0), load_vectors()

    def split_subwords(word):
        for end in range(min(len(word), 16), 2, -1):
            if row := vectors.rows.get(word[:end]):
                return (row, *split_subwords(word[end:]))
        return split_subwords(word[1:]) if word else ()

    for _ in range(500):
        word = "".join(rng.choice(vectors.words)[: rng.randrange(1, 14)] for _ in range(3))
        assert vectors.find_subword_rows(word) == (split_subwords(word) or (UNKNOWN_ROW,))


@pytest.mark.parametrize("level", ["document", "sentence", "word"])
def test_block_dataframe_matches_pandas_constructor(level):
    texts = ["What a joy. They fear a loss.", "", "It is a chair."]
    expected = pd.DataFrame(build_columns(Analyzer().score_batch(texts, level), level))
    pd.testing.assert_frame_equal(score(texts, level), expected)


def test_doc_batch_reconstructs_texts():
    rng = random.Random(0)
    texts = [generate_text(rng, words).replace("\ud800", "") for words in (0, 1, 40, 40)]
    for nlp in (spacy.blank("en"), load()):
        docs = [nlp.make_doc(text) for text in texts]
        assert DocBatch(docs).texts == [doc.text for doc in docs] == texts
