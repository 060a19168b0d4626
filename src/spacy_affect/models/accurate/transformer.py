"""roberta-base, with a linear head that scores each subword of a passage."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from spacy_affect.affects import EMOTIONS, IntArray
from spacy_affect.errors import require_extra
from spacy_affect.models.accurate.download import TOKENIZER_FILE, WEIGHTS_FILE, locate_base_files

with require_extra("accurate"):
    import torch
    from safetensors.torch import load_file
    from tokenizers import Tokenizer
    from transformers import RobertaConfig, RobertaModel
    from transformers.initialization import no_init_weights

# The head's outputs for each subword. A passage's valence and emotion logits are their means.
VALENCE = 0
EMOTION_LOGITS = slice(1, 1 + len(EMOTIONS))
TONE_LOGITS = slice(EMOTION_LOGITS.stop, EMOTION_LOGITS.stop + 3)
OUTPUT_COUNT = TONE_LOGITS.stop
HIDDEN_SIZE = 768

_START_ID, _PAD_ID, _END_ID = 0, 1, 2
_CONFIG = {
    "vocab_size": 50265,
    "max_position_embeddings": 514,
    "type_vocab_size": 1,
    "layer_norm_eps": 1e-5,
}


def iter_length_batches(
    lengths: IntArray, batch_size: int, allow_padding: bool = True
) -> Iterator[IntArray]:
    """Yield indices into `lengths`, in batches of at most about `batch_size` padded subwords.

    A batch's lengths are similar, or equal if `allow_padding` is False.
    """
    order = np.argsort(lengths, kind="stable")
    start = 0
    for end, length in enumerate(lengths[order].tolist()):
        is_full = (end - start + 1) * length > batch_size
        if end > start and (is_full or (not allow_padding and length > lengths[order[start]])):
            yield order[start:end]
            start = end
    if len(order):
        yield order[start:]


class Transformer:
    """The pretrained base model, and a head with random weights."""

    def __init__(self) -> None:
        files = locate_base_files()
        self._tokenizer = Tokenizer.from_file(str(files[TOKENIZER_FILE]))
        # Treat "<s>" in a user's text as ordinary characters.
        self._tokenizer.encode_special_tokens = True
        self.encode_unit = lru_cache(100_000)(self._encode_unit)
        with no_init_weights():
            self.base_model: Any = RobertaModel(RobertaConfig(**_CONFIG), add_pooling_layer=False)
        weights = load_file(files[WEIGHTS_FILE])
        state = {name: weights[f"roberta.{name}"] for name in self.base_model.state_dict()}
        self.base_model.load_state_dict(state, assign=True)
        self.base_model.eval().requires_grad_(False)
        self.head = torch.nn.Linear(HIDDEN_SIZE, OUTPUT_COUNT)

    def _encode_unit(self, unit: str) -> list[int]:
        return list(self._tokenizer.encode(unit, add_special_tokens=False).ids)

    def get_linear_layers(self) -> dict[str, Any]:
        """Return the linear layers of the encoder, by module name."""
        modules = self.base_model.encoder.named_modules()
        return {name: module for name, module in modules if isinstance(module, torch.nn.Linear)}

    def compute_hidden_states(self, passages: Sequence[Sequence[int]]) -> tuple[Any, Any]:
        """Return each layer's states for the subword ids in `passages`, and a padding mask.

        The mask is True for real subwords, and False for padding and end tokens.
        """
        ids = np.full((len(passages), max(map(len, passages)) + 2), _PAD_ID)
        for row, subword_ids in zip(ids, passages, strict=True):
            row[: len(subword_ids) + 2] = _START_ID, *subword_ids, _END_ID
        batch = torch.from_numpy(ids).to(self.base_model.device)
        layers = self.base_model(batch, batch != _PAD_ID, output_hidden_states=True).hidden_states
        return [layer[:, 1:-1] for layer in layers], batch[:, 1:-1] > _END_ID
