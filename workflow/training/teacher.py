"""Train the accurate model's LoRA adapter and output head on human ratings.

The accurate model is also the teacher from which the fast model is distilled.
"""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from tqdm import tqdm

from spacy_affect.affects import EMOTIONS, PLEASANT_AFFECTS
from spacy_affect.errors import require_extra
from spacy_affect.files.atomic import write_atomically
from spacy_affect.models.accurate.masking import PLACEHOLDER_NAMES, mask_passage
from spacy_affect.models.accurate.transformer import (
    EMOTION_LOGITS,
    OUTPUT_COUNT,
    TONE_LOGITS,
    VALENCE,
    Transformer,
    iter_length_batches,
)
from spacy_affect.models.fast.model import load_bundled_model
from spacy_affect.text.identity import AMBIGUOUS_NAMES
from spacy_affect.text.scanner import scan_texts
from workflow.datasets.human_ratings import ToneSpan
from workflow.schema import TARGET_COLUMNS
from workflow.training.misspelling import insert_typo
from workflow.training.rhetoric_templates import generate_targeted_sentence
from workflow.training.synthetic_sentences import generate_synthetic_sentences

with require_extra("release"):
    import torch
    from safetensors.torch import save_file
    from torch.nn import functional
    from transformers import get_linear_schedule_with_warmup

_LORA_RANK = 24
_LORA_SCALE = 1.33
_FROZEN_LAYER_COUNT = 4
_LEARNING_RATE = 7e-4
_BATCH_SUBWORDS = 720
_MAX_PASSAGE_SUBWORDS = 128
_CHECKPOINT_INTERVAL = 100
# The row count to sample from each dataset, and the loss weight of its valence. The weight is low
# where valence is derived from another label, such as an emotion or the tone toward one person.
_DATASET_MIXTURE = {
    "emobank_news": (1400, 1.5),
    "emobank": (6800, 1.5),
    "newsmtsc": (14000, 0.2),
    "goodnewseveryone": (5500, 0.6),
    "semeval2007_trial": (750, 1.5),
    "sentfin": (8000, 0.8),
    "sst": (4000, 1.0),
    "sst_phrases": (4000, 1.0),
    "dynasent": (7500, 1.0),
    "semeval2017": (3500, 0.8),
    "tweet_sentiment": (3000, 0.8),
    "goemotions": (13000, 0.5),
    "xed": (8000, 0.5),
}
_SYNTHETIC_SENTENCE_COUNT, _TARGETED_SENTENCE_COUNT = 4500, 700
_EMOTION_LOSS_WEIGHT, _TONE_LOSS_WEIGHT = 0.12, 0.3
_EMOTION_MIXING_FRACTION = 0.2
_TYPO_PROBABILITY = 0.05
# Masking can miss a name that is also a word, so some passages use such names as placeholders.
_AMBIGUOUS_NAME_PROBABILITY = 0.12
_EXTRA_AMBIGUOUS_NAMES = "Apple Shell Gates Swift Moody Pope Best Payne Strong".split()
_AMBIGUOUS_PLACEHOLDERS = sorted({*map(str.title, AMBIGUOUS_NAMES), *_EXTRA_AMBIGUOUS_NAMES})


@dataclass(slots=True)
class _Example:
    """A passage's subword ids, and its tone labels as (start, end, tone) in subword indices."""

    subwords: list[int]
    tone_spans: list[ToneSpan]


class _LowRankAdapter(torch.nn.Module):
    """A LoRA update to the frozen linear `layer`, applied by a forward hook."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.down = torch.nn.Linear(layer.in_features, _LORA_RANK, bias=False)
        self.up = torch.nn.Parameter(torch.zeros(layer.out_features, _LORA_RANK))
        layer.register_forward_hook(self._add_update)

    def _add_update(self, layer: Any, inputs: Any, output: Any) -> Any:
        projection = self.down(inputs[0].flatten(0, 1))
        updated = torch.addmm(output.flatten(0, 1), projection, self.up.T, alpha=_LORA_SCALE)
        return updated.view_as(output)


def _sample_training_rows(ratings: pd.DataFrame, fraction: float, seed: int) -> pd.DataFrame:
    """Return a shuffled mixture of `ratings` and synthetic sentences, with a `weight` column."""
    rng, targeted_count = random.Random(seed), int(_TARGETED_SENTENCE_COUNT * fraction)
    synthetic = generate_synthetic_sentences(int(_SYNTHETIC_SENTENCE_COUNT * fraction), seed)
    targeted = pd.DataFrame([generate_targeted_sentence(rng) for _ in range(targeted_count)])
    tables = [synthetic.assign(weight=1.0), targeted]
    for name, rows in ratings[~ratings["reserved"]].groupby("dataset"):
        row_count, loss_weight = _DATASET_MIXTURE[str(name)]
        # Fear and disgust are oversampled, because a short run would otherwise have few of them.
        sampling_weights = 1 + 2 * rows[["fear", "disgust"]].max(axis=1).fillna(0).to_numpy()
        sort_keys = np.random.default_rng(seed).exponential(size=len(rows)) / sampling_weights
        indices = np.resize(np.argsort(sort_keys), int(row_count * fraction))
        tables.append(rows.iloc[indices].assign(weight=loss_weight))
    return pd.concat(tables, ignore_index=True).sample(frac=1, random_state=seed)


def _iter_examples(rows: pd.DataFrame, transformer: Transformer, seed: int) -> Iterator[_Example]:
    """Yield each of `rows` masked, encoded and truncated. Some without tone labels get a typo."""
    rng = random.Random(seed)
    span_lists = [spans if isinstance(spans, list) else [] for spans in rows["tones"]]
    texts = [
        insert_typo(text, rng) if not spans and rng.random() < _TYPO_PROBABILITY else text
        for text, spans in zip(rows["text"], span_lists, strict=True)
    ]
    tokens = scan_texts(texts)
    is_name = load_bundled_model().find_names(tokens)
    for index, (text_start, text_end) in enumerate(pairwise(tokens.text_bounds().tolist())):
        is_ambiguous = rng.random() < _AMBIGUOUS_NAME_PROBABILITY
        placeholders = rng.sample(_AMBIGUOUS_PLACEHOLDERS, 8) if is_ambiguous else PLACEHOLDER_NAMES
        passage = mask_passage(tokens, is_name, text_start, text_end, placeholders)
        subwords = list(map(transformer.encode_unit, passage.units))
        unit_bounds = [0, *accumulate(map(len, subwords))]
        text_offset, tone_spans = tokens.text_starts[index], []
        # Each span is converted from character offsets to tokens, then units, then subwords.
        for start, end, tone in span_lists[index]:
            start_token = tokens.ends.searchsorted(text_offset + start, "right") - text_start
            end_token = tokens.starts.searchsorted(text_offset + end) - text_start
            units = passage.unit_indices[start_token:end_token]
            if units and unit_bounds[units[-1] + 1] <= _MAX_PASSAGE_SUBWORDS:
                tone_spans.append((unit_bounds[units[0]], unit_bounds[units[-1] + 1], tone))
        yield _Example([*chain(*subwords)][:_MAX_PASSAGE_SUBWORDS], tone_spans)


def _compute_loss(
    outputs: Any, mask: Any, examples: list[_Example], targets: Any, valence_weights: Any
) -> Any:
    """Return the sum of the valence, emotion and tone losses of `examples`. NaN targets add 0."""
    means = (outputs * mask[..., None]).sum(1) / mask.sum(1, keepdim=True).clamp(min=1)
    is_known, targets = ~targets.isnan(), targets.nan_to_num()
    loss = ((means[:, VALENCE] - targets[:, 0]) ** 2 * is_known[:, 0] * valence_weights).sum()
    loss += _EMOTION_LOSS_WEIGHT * functional.binary_cross_entropy_with_logits(
        means[:, EMOTION_LOGITS], targets[:, 1:], weight=is_known[:, 1:].float(), reduction="sum"
    )
    # Every subword of a span is trained on its tone, so that any part of a mention predicts it.
    tone_targets = np.zeros((*mask.shape, 3), dtype=np.float32)
    for index, example in enumerate(examples):
        for start, end, tone in example.tone_spans:
            tone_targets[index, start:end, tone + 1] += 1 / (end - start)
    log_probabilities = outputs[..., TONE_LOGITS].log_softmax(-1)
    return loss - _TONE_LOSS_WEIGHT * (torch.from_numpy(tone_targets) * log_probabilities).sum()


def _build_emotion_mixing_matrix() -> Any:
    """Return the matrix that mixes the head's emotion logits with each other and with valence.

    Most datasets label one emotion for each text, but readers of bad news report several at once,
    and more of them at a lower valence. The coefficients were chosen on development data.
    """
    rows = {name: index for index, name in enumerate(EMOTIONS, EMOTION_LOGITS.start)}
    unpleasant = torch.tensor([rows[name] for name in EMOTIONS if name not in PLEASANT_AFFECTS])
    matrix = torch.eye(OUTPUT_COUNT)
    matrix[unpleasant] *= 1 - _EMOTION_MIXING_FRACTION
    matrix[unpleasant[:, None], unpleasant] += _EMOTION_MIXING_FRACTION / len(unpleasant)
    matrix[unpleasant, VALENCE], matrix[rows["joy"], VALENCE] = -1, 1
    return matrix


def train_adapter(
    ratings: pd.DataFrame, output_path: Path, fraction: float = 1.0, seed: int = 0
) -> None:
    """Train for one epoch on a sample of `ratings`, and write the weights to `output_path`.

    `fraction` scales the sample's size. An interrupted run resumes from its checkpoint, which is
    `output_path` with the suffix ".checkpoint".
    """
    torch.manual_seed(seed)
    transformer = Transformer()
    layers = transformer.get_linear_layers()
    for layer in layers.values():
        layer.bfloat16()
    adapters = {
        name: _LowRankAdapter(layer)
        for name, layer in layers.items()
        if int(name.split(".")[1]) >= _FROZEN_LAYER_COUNT
    }
    trainable = torch.nn.ModuleList([*adapters.values(), transformer.head])

    rows = _sample_training_rows(ratings, fraction, seed)
    examples = list(_iter_examples(rows, transformer, seed))
    targets = torch.tensor(rows[TARGET_COLUMNS].to_numpy(np.float32))
    valence_weights = torch.tensor(rows["weight"].fillna(0).to_numpy(np.float32))
    # The transformer adds a start token and an end token.
    lengths = np.array([len(example.subwords) + 2 for example in examples])
    batches = list(iter_length_batches(lengths, _BATCH_SUBWORDS))
    random.Random(seed).shuffle(batches)

    optimizer = torch.optim.AdamW(trainable.parameters(), _LEARNING_RATE, (0.9, 0.99), fused=True)
    schedule = get_linear_schedule_with_warmup(optimizer, len(batches) // 25, len(batches))
    components = {"adapter": trainable, "optimizer": optimizer, "schedule": schedule}
    output_path.parent.mkdir(parents=True, exist_ok=True)
    checkpoint_path = output_path.with_suffix(".checkpoint")
    if checkpoint_path.exists():
        for name, state in torch.load(checkpoint_path, weights_only=True).items():
            components[name].load_state_dict(state)

    start = schedule.last_epoch  # the number of completed steps
    for batch in tqdm(batches[start:], "teacher", len(batches), initial=start, mininterval=10):
        batch_examples = [examples[index] for index in batch]
        subwords = [example.subwords for example in batch_examples]
        with torch.autocast("cpu", dtype=torch.bfloat16):
            states, mask = transformer.compute_hidden_states(subwords)
        outputs = transformer.head(states[-1])
        loss = _compute_loss(outputs, mask, batch_examples, targets[batch], valence_weights[batch])
        (loss * len(batches) / len(examples)).backward()
        torch.nn.utils.clip_grad_norm_(trainable.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        if schedule.last_epoch % _CHECKPOINT_INTERVAL == 0:
            checkpoint = {name: component.state_dict() for name, component in components.items()}
            with write_atomically(checkpoint_path) as temporary_path:
                torch.save(checkpoint, temporary_path)

    mixing_matrix, head_weights = _build_emotion_mixing_matrix(), transformer.head.state_dict()
    weights = {f"head.{name}": mixing_matrix @ tensor for name, tensor in head_weights.items()}
    for name, adapter in adapters.items():
        weights[f"{name}.down"] = adapter.down.weight.detach().half()
        weights[f"{name}.up"] = (adapter.up.detach() * _LORA_SCALE).half()
    with write_atomically(output_path) as temporary_path:
        save_file(weights, temporary_path)
    checkpoint_path.unlink(missing_ok=True)
