"""Build the word vectors: two transformers encode each word, and PCA reduces the encodings."""

import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np
from tqdm import tqdm

from spacy_affect.affects import FloatArray
from spacy_affect.errors import require_extra
from spacy_affect.files.atomic import write_atomically
from spacy_affect.models.accurate.adapted import AdaptedTransformer
from spacy_affect.models.accurate.transformer import EMOTION_LOGITS, HIDDEN_SIZE, VALENCE
from spacy_affect.models.fast.vectors import WordVectors
from workflow.training.vocabulary import Vocabulary

with require_extra("release"):
    import torch
    from scipy.special import expit
    from sklearn.decomposition import PCA
    from transformers import AutoModel, AutoTokenizer

_SEMANTIC_COLUMN_COUNT = 224
_TEACHER_COLUMN_COUNT = 55
_CHUNK_SIZE = 5000
_BATCH_SIZE = 256
_COMPONENT_STANDARD_DEVIATION = 0.3

TextEncoder = Callable[[list[str]], FloatArray]


def _create_semantic_encoder(model_name: str) -> TextEncoder:
    """Return an encoder that sums the last hidden states of `model_name` and normalizes them."""
    tokenizer = AutoTokenizer.from_pretrained(model_name)
    model = AutoModel.from_pretrained(model_name)

    @torch.inference_mode()
    def encode_texts(texts: list[str]) -> FloatArray:
        sums = []
        for start in range(0, len(texts), _BATCH_SIZE):
            batch = tokenizer(texts[start : start + _BATCH_SIZE], padding=True, return_tensors="pt")
            states = model(**batch).last_hidden_state
            sums.append((states * batch["attention_mask"][..., None]).sum(1))
        return np.asarray(torch.nn.functional.normalize(torch.cat(sums)))

    return encode_texts


def _create_teacher_encoder(teacher: AdaptedTransformer) -> TextEncoder:
    """Return an encoder that averages the last hidden states of `teacher`."""

    def encode_texts(texts: list[str]) -> FloatArray:
        windows = list(map(teacher.encode_unit, texts))
        sizes = np.array([len(window) for window in windows])
        states = np.empty((sizes.sum(), HIDDEN_SIZE), dtype=np.float32)
        for indices, features in teacher.iter_features(windows):
            states[indices] = features[:, -HIDDEN_SIZE:].cpu()
        sums = np.add.reduceat(states, sizes.cumsum() - sizes)
        return np.asarray(sums / sizes[:, None], np.float32)

    return encode_texts


def _encode_with_cache(encoder: TextEncoder, texts: list[str], directory: Path) -> FloatArray:
    """Encode `texts` in chunks that are cached in `directory`, so an interrupted run resumes."""
    directory.mkdir(parents=True, exist_ok=True)
    encodings = []
    for start in tqdm(range(0, len(texts), _CHUNK_SIZE), directory.name):
        chunk = texts[start : start + _CHUNK_SIZE]
        path = directory / f"{hashlib.sha256(repr(chunk).encode()).hexdigest()[:16]}.npy"
        if not path.exists():
            with write_atomically(path) as temporary_path, temporary_path.open("wb") as stream:
                np.save(stream, encoder(chunk))
        encodings.append(np.load(path))
    return np.vstack(encodings)


def _reduce_dimensions(vectors: FloatArray, column_count: int) -> FloatArray:
    """Return the leading principal components, half whitened so that the first do not dominate."""
    components = PCA(min(column_count, *vectors.shape), random_state=0).fit_transform(vectors)
    components /= np.sqrt(components.std(axis=0) + 1e-9)
    return components * (_COMPONENT_STANDARD_DEVIATION / components.std())


def build_vectors(
    vocabulary: Vocabulary, encoder_name: str, adapter_path: Path, cache_directory: Path
) -> WordVectors:
    """Return an int8-quantized vector for each word of `vocabulary`.

    The columns are the valence and emotions that the teacher at `adapter_path` gives the word, then
    the teacher's hidden state, then the general-purpose embedding from the model `encoder_name`.
    The last two are reduced by PCA. Encodings are cached in `cache_directory`.
    """
    glosses = list(vocabulary.glosses.values())
    semantic_cache = cache_directory / Path(encoder_name).name
    embeddings = _encode_with_cache(_create_semantic_encoder(encoder_name), glosses, semantic_cache)
    adapter = adapter_path.read_bytes()
    teacher = AdaptedTransformer(adapter)
    # The teacher was trained on sentences, and rates an isolated word poorly.
    sentences = [f" It is {gloss}." for gloss in glosses]
    teacher_cache = cache_directory / f"teacher-{hashlib.sha256(adapter).hexdigest()[:8]}"
    states = _encode_with_cache(_create_teacher_encoder(teacher), sentences, teacher_cache)
    ratings = teacher.head(torch.from_numpy(states).to(teacher.device)).cpu().numpy()
    column_groups = [
        ratings[:, [VALENCE]].clip(-1, 1),
        expit(ratings[:, EMOTION_LOGITS]),
        _reduce_dimensions(states, _TEACHER_COLUMN_COUNT),
        _reduce_dimensions(embeddings, _SEMANTIC_COLUMN_COUNT),
    ]
    table = np.hstack(column_groups)
    scales = (np.abs(table).max(axis=0) / 127).astype(np.float32)
    codes = np.rint(table / scales).astype(np.int8)
    words = list(vocabulary.glosses)
    return WordVectors(words, codes, scales, vocabulary.names, vocabulary.names_if_capitalised)
