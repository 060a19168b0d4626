"""The transformer with our low-rank adapter merged in, quantized for the selected device."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from tqdm.auto import tqdm

from spacy_affect.affects import FloatArray, IntArray
from spacy_affect.errors import InputError, require_extra
from spacy_affect.models.accurate import transformer as layout
from spacy_affect.models.accurate.device import select_device
from spacy_affect.models.accurate.quantization import quantize_layers
from spacy_affect.models.accurate.transformer import Transformer, iter_length_batches

with require_extra("accurate"):
    import torch
    from safetensors import SafetensorError
    from safetensors.torch import load

FORMAT_VERSION = 1
# The hidden states from which the evidence head estimates each word's effect on the valence.
EVIDENCE_LAYERS = (8, 12)
EVIDENCE_HIDDEN_WIDTH = 96
# A passage with more subwords is split into equal windows, all of which are scored.
_MAX_WINDOW_SIZE = 160
# In subwords.
_BATCH_SIZES = {"cpu": 512, "cuda": 16_000, "mps": 4000}


@dataclass(slots=True)
class PooledOutputs:
    """The outputs pooled over subwords, with a value or column for each unit or passage."""

    valence: FloatArray
    emotion_logits: FloatArray
    tone_logits: FloatArray  # negative, neutral and positive
    effect: FloatArray  # the estimated change in the passage's valence if the unit were removed

    @classmethod
    def from_subwords(cls, outputs: FloatArray, sizes: IntArray) -> PooledOutputs:
        """Pool consecutive groups of `sizes` rows of `outputs`. Only the effect is summed."""
        sums = np.add.reduceat(outputs, sizes.cumsum() - sizes).T
        means = sums / sizes.astype(np.float32)
        logits = means[layout.EMOTION_LOGITS], means[layout.TONE_LOGITS]
        return cls(means[layout.VALENCE], *logits, sums[-1])


def create_evidence_head() -> Any:
    """Return an untrained module that maps a subword's `EVIDENCE_LAYERS` states to its effect."""
    return torch.nn.Sequential(
        torch.nn.Linear(len(EVIDENCE_LAYERS) * layout.HIDDEN_SIZE, EVIDENCE_HIDDEN_WIDTH),
        torch.nn.GELU(),
        torch.nn.Linear(EVIDENCE_HIDDEN_WIDTH, 1),
    )


class AdaptedTransformer(Transformer):
    """The base model with the safetensors `adapter` applied. An invalid one raises InputError."""

    def __init__(self, adapter: bytes) -> None:
        try:
            tensors = load(adapter)
        except SafetensorError as error:
            raise InputError("The accurate model's adapter is damaged. Copy it again.") from error
        if (version := int(tensors["version"])) != FORMAT_VERSION:
            raise InputError(f"The adapter has format version {version}. Upgrade spacy-affect.")
        super().__init__()
        self.evidence = create_evidence_head()
        for prefix, module in (("head.", self.head), ("evidence.", self.evidence)):
            state = {name.removeprefix(prefix): tensors[name] for name in tensors if prefix in name}
            module.load_state_dict(state)
        for name, layer in self.get_linear_layers().items():
            if f"{name}.up" in tensors:
                layer.weight.addmm_(tensors[f"{name}.up"].float(), tensors[f"{name}.down"].float())
        self.device = select_device()
        for module in (self.base_model, self.head, self.evidence):
            module.requires_grad_(False).to(self.device)
        quantize_layers(self, self.device)

    def iter_features(self, windows: Sequence[Sequence[int]]) -> Iterator[tuple[IntArray, Any]]:
        """Yield, by batch, indices into the concatenated `windows` and their evidence states."""
        sizes = np.array([len(window) for window in windows])
        starts = sizes.cumsum() - sizes
        # On a CPU, padding would change a state's last bit, and with it the int8 rounding.
        batches = iter_length_batches(sizes + 2, _BATCH_SIZES[self.device], self.device != "cpu")
        with tqdm(total=sizes.sum(), unit=" pieces", unit_scale=True, delay=15, leave=False) as bar:
            for batch in batches:
                with torch.inference_mode():
                    states, mask = self.compute_hidden_states([windows[index] for index in batch])
                    features = torch.cat([states[layer][mask] for layer in EVIDENCE_LAYERS], dim=1)
                indices = np.concatenate([starts[row] + np.arange(sizes[row]) for row in batch])
                yield indices, features.float()
                bar.update(len(indices))

    def compute_outputs(self, features: Any) -> FloatArray:
        """Return a row for each row of `features`: the head's outputs, then the effect."""
        parts = self.head(features[:, -layout.HIDDEN_SIZE :]), self.evidence(features)
        return np.asarray(torch.cat(parts, dim=1).cpu())

    def rate(self, passages: Sequence[Sequence[str]]) -> tuple[PooledOutputs, PooledOutputs]:
        """Return the outputs for every unit of `passages` in order, and for each passage."""
        unit_ids = [list(map(self.encode_unit, units)) for units in passages]
        passage_ids = [[*subword_ids for subword_ids in units] for units in unit_ids]
        windows = [
            window.tolist()
            for ids in passage_ids
            for window in np.array_split(ids, -(-len(ids) // _MAX_WINDOW_SIZE))
        ]
        outputs = np.empty((sum(map(len, passage_ids)), layout.OUTPUT_COUNT + 1), dtype=np.float32)
        for indices, features in self.iter_features(windows):
            outputs[indices] = self.compute_outputs(features)
        unit_sizes = np.array([len(unit) for units in unit_ids for unit in units])
        pool = partial(PooledOutputs.from_subwords, outputs)
        return pool(unit_sizes), pool(np.array([len(ids) for ids in passage_ids]))
