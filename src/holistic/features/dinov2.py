"""DINOv2 (Oquab et al., 2024) as an ONNX graph, written straight from its safetensors weights.

Exporting it from torch would take most of a minute, and need torch.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from holistic.features.encoders import earlier_layers
from holistic.symbols import Graph, Symbol

_KINDS = ("dinov2", "dinov2_with_registers")
_CLASSIFIER_PREFIXES = tuple(f"{kind}." for kind in _KINDS)
_WEIGHT_LEVELS = 64
"""Each way from 0. With more, the sums of products overflow on processors without VNNI."""
_EARLIER_EPSILON = 1e-5
_CUBIC = {"mode": "cubic", "cubic_coeff_a": -0.75}
_SMOOTH_CUBIC = {"mode": "cubic", "cubic_coeff_a": -0.5, "antialias": 1, "exclude_outside": 1}
"""torch's bicubic interpolation, and the one with antialiasing that models with registers use."""


def _linear(inputs: Symbol, matrix: np.ndarray, bias: np.ndarray, int8: bool) -> Symbol:
    """`matrix` is (outputs, inputs). In `int8`, each output and each call has its own scale."""
    if not int8:
        return inputs @ matrix.T + bias
    scale = np.maximum(np.abs(matrix).max(axis=1), np.float32(1e-12)) / _WEIGHT_LEVELS
    levels = np.rint(matrix / scale[:, None]).astype(np.int8).T
    rounded, unit, zero = inputs.quantised
    return rounded.apply("MatMulInteger", levels, zero).astype(np.float32) * (unit * scale) + bias


@dataclass(frozen=True)
class Dinov2:
    """A checkpoint's `config`, and its `weights` by Hugging Face's names."""

    config: Mapping[str, Any]
    weights: Mapping[str, np.ndarray]

    @classmethod
    def read(cls, folder: Path) -> Dinov2 | None:
        """None for any other model, and for one that transformers must load or refuse."""
        try:
            config = json.loads((folder / "config.json").read_bytes())
            is_plain = config["hidden_act"] == "gelu" and not config.get("use_swiglu_ffn")
            if (
                config["model_type"] not in _KINDS
                or not is_plain
                or "quantization_config" in config
            ):
                return None
            weights = {}
            for path in sorted(folder.glob("*.safetensors")):
                with safe_open(path, "numpy") as file:
                    for name in file.keys():  # noqa: SIM118  # It is no mapping.
                        own = (
                            name.split(".", 1)[1] if name.startswith(_CLASSIFIER_PREFIXES) else name
                        )
                        weights[own] = file.get_tensor(name).astype(np.float32, copy=False)
            model = cls(config, weights)
            return model if all(weights[n].shape == s for n, s in model._shapes().items()) else None
        except OSError, ValueError, KeyError, TypeError, SafetensorError:
            return None

    @property
    def patch(self) -> int:
        return int(self.config["patch_size"])

    @property
    def registers(self) -> int:
        return int(self.config.get("num_register_tokens", 0))

    @property
    def depth(self) -> int:
        return int(self.config["hidden_size"])

    @property
    def _trained_side(self) -> int:
        return int(self.config["image_size"]) // self.patch

    def _shapes(self) -> dict[str, tuple[int, ...]]:
        depth, hidden = self.depth, int(self.depth * self.config["mlp_ratio"])
        squares = ("attention.query", "attention.key", "attention.value", "output.dense")
        block: dict[str, tuple[int, ...]] = {f"attention.{n}": (depth, depth) for n in squares}
        block |= {"norm1": (depth,), "norm2": (depth,)}
        block |= {"mlp.fc1": (hidden, depth), "mlp.fc2": (depth, hidden)}
        layers: dict[str, tuple[int, ...]] = {
            "embeddings.patch_embeddings.projection": (depth, 3, self.patch, self.patch),
            "layernorm": (depth,),
        }
        shapes: dict[str, tuple[int, ...]] = {
            "embeddings.cls_token": (1, 1, depth),
            "embeddings.position_embeddings": (1, 1 + self._trained_side**2, depth),
        }
        if self.registers:
            shapes["embeddings.register_tokens"] = (1, self.registers, depth)
        for k in range(self.config["num_hidden_layers"]):
            layers |= {f"encoder.layer.{k}.{name}": shape for name, shape in block.items()}
            shapes |= {f"encoder.layer.{k}.layer_scale{n}.lambda1": (depth,) for n in (1, 2)}
        for name, shape in layers.items():
            shapes |= {f"{name}.weight": shape, f"{name}.bias": shape[:1]}
        return shapes

    def _layer(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]

    def _normalised(self, tokens: Symbol, epsilon: float | None = None) -> Symbol:
        epsilon = epsilon or float(self.config["layer_norm_eps"])
        return tokens.apply("LayerNormalization", np.ones(self.depth), epsilon=epsilon)

    def _embedded(self, pixels: Symbol) -> Symbol:
        """The class token, any registers, and then the patches row by row."""
        graph, side, depth, patch = pixels.graph, self._trained_side, self.depth, self.patch
        pictures, height, width, _ = pixels.shape
        rows, columns = height // patch, width // patch
        strips = pixels.reshape(-1, patch, columns, 3 * patch)
        squares = strips.swapaxes(1, 2).reshape(pictures, -1, 3 * patch**2)
        filters, bias = self._layer("embeddings.patch_embeddings.projection")
        patches = _linear(squares, filters.transpose(0, 2, 3, 1).reshape(depth, -1), bias, False)
        (positions,) = self.weights["embeddings.position_embeddings"]
        method = _CUBIC if self.config["model_type"] == "dinov2" else _SMOOTH_CUBIC
        identity = graph.constant(np.eye(side)[None, None])
        down, across = (
            identity.resized([length, side], **method).reshape(length, side)
            for length in (rows, columns)
        )
        grid = across @ (down @ positions[1:].reshape(side, -1)).reshape(rows, side, depth)
        leading = self.weights["embeddings.cls_token"] + positions[0]
        if self.registers:
            leading = np.hstack([leading, self.weights["embeddings.register_tokens"]])
        repeated = graph.apply("Tile", leading, graph.vector([pictures, 1, 1]))
        return repeated.apply("Concat", patches + grid.reshape(-1, depth), axis=1)

    def _block(self, tokens: Symbol, name: str, int8: bool) -> Symbol:
        """Gains and offsets are folded into the matrices, so the inputs to round are even."""

        def reading(inputs: Symbol, norm: str, layer: str) -> Symbol:
            gain, offset = self._layer(f"{name}.{norm}")
            matrix, bias = self._layer(f"{name}.{layer}")
            return _linear(inputs, matrix * gain, bias + matrix @ offset, int8)

        def writing(inputs: Symbol, layer: str, scale: str) -> Symbol:
            gain = self.weights[f"{name}.{scale}.lambda1"]
            matrix, bias = self._layer(f"{name}.{layer}")
            return _linear(inputs, matrix * gain[:, None], bias * gain, int8)

        inputs, heads = self._normalised(tokens), self.config["num_attention_heads"]
        query, key, value = (
            reading(inputs, "norm1", f"attention.attention.{part}")
            for part in ("query", "key", "value")
        )
        attended = query.apply("Attention", key, value, q_num_heads=heads, kv_num_heads=heads)
        tokens += writing(attended, "attention.output.dense", "layer_scale1")
        hidden = reading(self._normalised(tokens), "norm2", "mlp.fc1").apply("Gelu")
        return tokens + writing(hidden, "mlp.fc2", "layer_scale2")

    def tokens(self, pixels: Symbol, int8: bool) -> tuple[Symbol, Symbol]:
        """As an `Encoder` gives them."""
        layers = [self._embedded(pixels)]
        for k in range(self.config["num_hidden_layers"]):
            layers.append(self._block(layers[-1], f"encoder.layer.{k}", int8))
        gain, offset = self._layer("layernorm")
        first, second = (self._normalised(x, _EARLIER_EPSILON) for x in earlier_layers(layers))
        return self._normalised(layers[-1]) * gain + offset, (first + second) / 2.0


class RuntimeEncoder:
    """A `model` on ONNX Runtime. Each call takes one core, and threads may call it at once."""

    runs_on_processor = True

    def __init__(self, model: Dinov2, int8: bool) -> None:
        import onnxruntime

        self.patch = model.patch
        self.other_tokens = 1 + model.registers
        graph = Graph()
        pixels = graph.input("pixels", np.float32, ["pictures", "height", "width", 3])
        last, earlier = model.tokens(pixels, int8)
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for each size of picture.
        self._session = onnxruntime.InferenceSession(
            graph.file({"last": last, "earlier": earlier}), options, ["CPUExecutionProvider"]
        )

    def __call__(self, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        last, earlier = self._session.run(None, {"pixels": pixels})
        return last, earlier
