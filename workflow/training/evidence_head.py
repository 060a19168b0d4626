"""Train the accurate model's evidence head, which estimates each word's effect on the valence.

The training targets come from ablation: the change in valence when one word is removed. Ablating
every word at inference would be twenty times slower, so a small head learns to predict the effect
from the hidden states of one forward pass.
"""

import math
from collections.abc import Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import trange

from spacy_affect.errors import require_extra
from spacy_affect.files.atomic import write_atomically
from spacy_affect.models.accurate.adapted import (
    FORMAT_VERSION,
    AdaptedTransformer,
    create_evidence_head,
)
from spacy_affect.models.accurate.masking import mask_passage
from spacy_affect.models.fast.model import load_bundled_model
from spacy_affect.text.markup import to_plain_text
from spacy_affect.text.scanner import scan_texts

with require_extra("release"):
    import torch
    from safetensors.torch import load_file, save

_TEXT_COUNTS = {
    "newsmtsc": 1300,
    "goodnewseveryone": 1700,
    "emobank": 1200,
    "emobank_news": 300,
    "sentfin": 400,
    "dynasent": 900,
    "goemotions": 300,
}
_ABLATIONS_PER_TEXT = 4
_CHUNK_SIZE = 250
_EPOCH_COUNT = 12
_BATCH_SIZE = 128
_LEARNING_RATE = 6e-4
# The sampling weight that every word has. The fast model's contribution and tags add to it.
_BASE_SAMPLING_WEIGHT = 0.03


def select_ablation_texts(ratings: pd.DataFrame, fraction: float = 1.0) -> list[str]:
    """Sample short texts from each dataset in `ratings`. `fraction` scales their number.

    Short texts are the cheapest to rate, and one word has the largest effect on them.
    """
    word_counts = ratings["text"].map(to_plain_text).str.count(" [A-Za-z]")
    short_rows = ratings[~ratings["reserved"] & word_counts.between(3, 23)]
    texts_by_dataset = short_rows.sample(frac=1, random_state=0).groupby("dataset")["text"]
    return [
        *texts_by_dataset.get_group(name)[: int(count * fraction)]
        for name, count in _TEXT_COUNTS.items()
    ]


def _sample_ablations(
    texts: Sequence[str], rng: np.random.Generator
) -> tuple[list[list[str]], list[tuple[int, int]]]:
    """Return the masked units of each of `texts`, and the (text, unit) index pairs to remove."""
    tokens, fast_model = scan_texts(texts), load_bundled_model()
    is_name, ratings = fast_model.find_names(tokens), fast_model.rate(tokens)
    passages, ablations = [], []
    for text_index, (start, end) in enumerate(pairwise(tokens.text_bounds().tolist())):
        passage = mask_passage(tokens, is_name, start, end)
        weights = ratings.weight[start:end]
        salience = np.abs(ratings.value[start:end]) * weights / weights.sum()
        salience += _BASE_SAMPLING_WEIGHT * (1 + 3 * ratings.affects[:, start:end].any(axis=0))
        unit_weights = np.bincount(passage.unit_indices, salience * tokens.is_word[start:end])
        count = min(_ABLATIONS_PER_TEXT, int(np.count_nonzero(unit_weights)) - 1)
        probabilities = unit_weights / unit_weights.sum()
        unit_indices = rng.choice(len(unit_weights), count, replace=False, p=probabilities)
        ablations += [(text_index, unit_index) for unit_index in unit_indices.tolist()]
        passages.append(passage.units)
    return passages, ablations


def _remove_unit(units: list[str], index: int) -> list[str]:
    """Return `units` without the one at `index`, starting with a space and a capital as usual."""
    first_unit, *other_units = units[:index] + units[index + 1 :]
    first_unit = first_unit.strip()
    return [" " + first_unit[0].upper() + first_unit[1:], *other_units]


def _run_ablations(
    transformer: AdaptedTransformer, texts: Sequence[str], rng: np.random.Generator
) -> tuple[list[Any], list[float]]:
    """Return the subword states of each ablated unit, and the valence lost by removing it."""
    passages, ablations = _sample_ablations(texts, rng)
    subwords = [list(map(transformer.encode_unit, units)) for units in passages]
    unit_bounds = np.cumsum([0, *map(len, chain(*subwords))])  # subword indices
    passage_bounds = np.cumsum([0, *map(len, subwords)])  # unit indices
    windows = [list(chain(*units)) for units in subwords]
    index_batches, state_batches = zip(*transformer.iter_features(windows), strict=True)
    states = torch.cat(state_batches)[np.argsort(np.concatenate(index_batches))]
    subword_valences = transformer.compute_outputs(states)[:, 0]
    window_bounds = unit_bounds[passage_bounds]
    valences = np.add.reduceat(subword_valences, window_bounds[:-1]) / np.diff(window_bounds)
    ablated_passages = [_remove_unit(passages[text], unit) for text, unit in ablations]
    ablated_valences = transformer.rate(ablated_passages)[1].valence
    effects = valences[[text for text, _ in ablations]] - ablated_valences
    units = [passage_bounds[text] + unit for text, unit in ablations]
    unit_states = [states[unit_bounds[unit] : unit_bounds[unit + 1]].bfloat16() for unit in units]
    return unit_states, effects.tolist()


def _fit_head(states: list[Any], effects: list[float], rng: np.random.Generator) -> Any:
    """Return a head whose outputs for each item of `states` sum to about its item of `effects`."""
    head, targets = create_evidence_head(), torch.tensor(effects)
    optimizer = torch.optim.AdamW(head.parameters(), _LEARNING_RATE, weight_decay=0.3)
    batch_count = math.ceil(len(states) / _BATCH_SIZE)
    batches = [
        *np.array_split(rng.permutation(len(states)), batch_count) for _ in range(_EPOCH_COUNT)
    ]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _LEARNING_RATE, len(batches))
    for batch in batches:
        batch_states = [states[index] for index in batch]
        parent_indices = torch.repeat_interleave(torch.tensor(list(map(len, batch_states))))
        outputs = head(torch.nn.functional.dropout(torch.cat(batch_states).float(), 0.2))[:, 0]
        estimates = torch.zeros(len(batch)).index_add(0, parent_indices, outputs)
        torch.nn.functional.mse_loss(estimates, targets[batch]).backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return head


def _serialize_adapter(adapter_weights: dict[str, Any], head: Any) -> bytes:
    head_weights = {f"evidence.{name}": weight for name, weight in head.state_dict().items()}
    return bytes(save(adapter_weights | head_weights | {"version": torch.tensor(FORMAT_VERSION)}))


def add_evidence_head(
    adapter_path: Path, texts: Sequence[str], output_path: Path, seed: int = 0
) -> None:
    """Fit an evidence head on `texts` for the weights that `train_adapter` wrote to `adapter_path`.

    Both are written to `output_path`, in the format that `AdaptedTransformer` loads.
    """
    torch.manual_seed(seed)
    rng, adapter_weights = np.random.default_rng(seed), load_file(adapter_path)
    transformer = AdaptedTransformer(_serialize_adapter(adapter_weights, create_evidence_head()))
    states, effects = [], []
    for start in trange(0, len(texts), _CHUNK_SIZE, desc="effects"):
        chunk = texts[start : start + _CHUNK_SIZE]
        chunk_states, chunk_effects = _run_ablations(transformer, chunk, rng)
        states += chunk_states
        effects += chunk_effects
    head = _fit_head(states, effects, rng)
    with write_atomically(output_path) as temporary_path:
        temporary_path.write_bytes(_serialize_adapter(adapter_weights, head))
