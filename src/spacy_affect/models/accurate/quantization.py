"""Quantization of the transformer's linear layers: int8 on x86, and float16 on a GPU."""

from contextlib import ExitStack
from typing import Any

from spacy_affect.errors import require_extra
from spacy_affect.models.accurate.transformer import Transformer

with require_extra("accurate"):
    import torch

# Without VNNI, sums of 8-bit products overflow 16 bits, so the weights use only 7 bits.
_WEIGHT_LEVELS = 63
_INPUT_LEVELS = 127
_ROW_STEP = 16
_CALIBRATION_TEXT = (
    " Morgan said on Tuesday that 40 homes were lost in the flood, and that nobody had warned them."
    ' "We are not happy," he added. Why did it take so long? Profits rose, but critics attacked'
    " Preston's wonderful new plan: it will cost $3 million by 2030."
)


class _HalfLinear(torch.nn.Module):
    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.layer = layer.half()

    def forward(self, inputs: Any) -> Any:
        return self.layer(inputs.half()).float()


class _Int8Linear(torch.nn.Module):
    """A linear layer with a scale for each input row, so no text's result depends on its batch.

    A few input channels are always outliers. They are identified from `sample` and rescaled first,
    since the other channels would otherwise round to almost zero.
    """

    def __init__(self, layer: Any, sample: Any) -> None:
        super().__init__()
        mean, smoothing = sample.mean(dim=0), sample.std(dim=0)
        smoothing = (smoothing / smoothing.median()).clamp(min=1).sqrt()
        self.slope, self.shift = 1 / smoothing, -mean / smoothing
        weight, self.bias = layer.weight * smoothing, layer(mean)
        self.scales = weight.abs().amax(dim=1) / _WEIGHT_LEVELS
        self.zeros = torch.zeros(len(self.scales), dtype=torch.long)
        codes = (weight / self.scales[:, None]).round().to(torch.int8)
        self.codes = torch.ops.onednn.qlinear_prepack(codes, None)

    def forward(self, inputs: Any) -> Any:
        rows = torch.addcmul(self.shift, inputs.flatten(0, 1), self.slope)
        max_abs = torch.maximum(rows.amax(1, True), -rows.amin(1, True))
        row_scales = max_abs.clamp(1e-6) / _INPUT_LEVELS
        # oneDNN compiles and caches a kernel for each row count, so the count is rounded up.
        codes = torch.empty((len(rows) + -len(rows) % _ROW_STEP, rows.shape[1]), dtype=torch.uint8)
        codes[: len(rows)] = rows.div_(row_scales).add_(128.5)
        products = torch.ops.onednn.qlinear_pointwise(
            codes, 1.0, 128, self.codes, self.scales, self.zeros, None, 1.0, 0, torch.float32,
            "none", [], "",
        )[: len(rows)]  # fmt: skip
        outputs = torch.addcmul(self.bias, products, row_scales, out=products)
        return outputs.unflatten(0, inputs.shape[:2])


def _capture_inputs(transformer: Transformer) -> dict[Any, Any]:
    """Return the input of each linear layer for `_CALIBRATION_TEXT`."""
    inputs: dict[Any, Any] = {}

    def record_input(layer: Any, arguments: Any) -> None:
        inputs[layer] = arguments[0].flatten(0, 1)

    with ExitStack() as hooks:
        for layer in transformer.get_linear_layers().values():
            hooks.enter_context(layer.register_forward_pre_hook(record_input))
        transformer.compute_hidden_states([transformer.encode_unit(_CALIBRATION_TEXT)])
    return inputs


def quantize_layers(transformer: Transformer, device: str) -> None:
    """Replace each linear layer of `transformer` for `device`. Other operations stay float32."""
    layers = transformer.get_linear_layers()
    replacements: dict[str, Any] = {}
    if device != "cpu":
        replacements = {name: _HalfLinear(layer) for name, layer in layers.items()}
    elif torch.cpu.get_capabilities().get("avx2"):
        inputs = _capture_inputs(transformer)
        replacements = {name: _Int8Linear(layer, inputs[layer]) for name, layer in layers.items()}
    for name, layer in replacements.items():
        transformer.base_model.encoder.set_submodule(name, layer)
