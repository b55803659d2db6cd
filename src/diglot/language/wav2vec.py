"""wav2vec 2.0 with a CTC head as an ONNX graph, built straight from a checkpoint's tensors."""

from pathlib import Path
from typing import Any

import numpy as np

from diglot.whisper.builder import Builder, Value
from diglot.whisper.weights import Floats, Weights

_SWAP = [0, 2, 1]
_ROOT = "wav2vec2"


def build_graph(config: dict[str, Any], weights: Weights, path: Path) -> None:
    """From `sound`, [1, 1, samples], to `logits`, [1, frames, symbols]."""
    graph = Builder(path)
    graph.output(
        "logits", _Network(graph, config, weights).logits(graph.input("sound", np.float32, [1, 1, "samples"]))
    )
    graph.save()


class _Network:
    def __init__(self, graph: Builder, config: dict[str, Any], weights: Weights) -> None:
        self._op, self._config, self._weights = graph.op, config, weights
        self._norm_first = config.get("do_stable_layer_norm", False)

    def logits(self, x: Value) -> Value:
        op = self._op
        for index, stride in enumerate(self._config["conv_stride"]):
            x = self._convolution(x, f"{_ROOT}.feature_extractor.conv_layers.{index}", stride)
        x = self._norm(op("Transpose", x, perm=_SWAP), f"{_ROOT}.feature_projection.layer_norm")
        x = self._linear(x, f"{_ROOT}.feature_projection.projection")
        x = op("Add", x, self._positions(x))
        if not self._norm_first:
            x = self._norm(x, f"{_ROOT}.encoder.layer_norm")
        for index in range(self._config["num_hidden_layers"]):
            x = self._layer(x, f"{_ROOT}.encoder.layers.{index}")
        return self._linear(
            self._norm(x, f"{_ROOT}.encoder.layer_norm") if self._norm_first else x, "lm_head"
        )

    def _convolution(self, x: Value, name: str, stride: int) -> Value:
        op = self._op
        x = op("Conv", x, *self._tensors(f"{name}.conv"), strides=[stride])
        if self._config.get("feat_extract_norm") == "layer":
            x = op("Transpose", self._norm(op("Transpose", x, perm=_SWAP), f"{name}.layer_norm"), perm=_SWAP)
        elif f"{name}.layer_norm.weight" in self._weights:  # a group for each channel
            x = op("InstanceNormalization", x, *self._tensors(f"{name}.layer_norm"))
        return op("Gelu", x)

    def _positions(self, x: Value) -> Value:
        op, name = self._op, f"{_ROOT}.encoder.pos_conv_embed.conv"
        old = f"{name}.weight_g" in self._weights
        stored = ("weight_g", "weight_v") if old else (f"parametrizations.weight.original{n}" for n in "01")
        length, direction = (self._weights[f"{name}.{part}"] for part in stored)
        weight = length * direction / np.sqrt((direction**2).sum(axis=(0, 1), keepdims=True))
        taps, groups = weight.shape[2], self._config["num_conv_pos_embedding_groups"]
        x = op("Transpose", x, perm=_SWAP)
        x = op(
            "Conv", x, weight, self._weights[f"{name}.bias"], pads=[taps // 2, (taps - 1) // 2], group=groups
        )
        return op("Transpose", op("Gelu", x), perm=_SWAP)

    def _layer(self, x: Value, name: str) -> Value:
        for norm, block in (("layer_norm", self._attention), ("final_layer_norm", self._feed_forward)):
            if self._norm_first:
                x = self._op("Add", x, block(self._norm(x, f"{name}.{norm}"), name))
            else:
                x = self._norm(self._op("Add", x, block(x, name)), f"{name}.{norm}")
        return x

    def _attention(self, x: Value, name: str) -> Value:
        inputs = (self._linear(x, f"{name}.attention.{kind}_proj") for kind in "qkv")
        attended = self._op("MultiHeadAttention", *inputs, num_heads=self._config["num_attention_heads"])
        return self._linear(attended, f"{name}.attention.out_proj")

    def _feed_forward(self, x: Value, name: str) -> Value:
        hidden = self._op("Gelu", self._linear(x, f"{name}.feed_forward.intermediate_dense"))
        return self._linear(hidden, f"{name}.feed_forward.output_dense")

    def _linear(self, x: Value, name: str) -> Value:
        weight, bias = self._tensors(name)
        return self._op("Add", self._op("MatMul", x, weight.T), bias)

    def _norm(self, x: Value, name: str) -> Value:
        return self._op("LayerNormalization", x, *self._tensors(name))

    def _tensors(self, name: str) -> list[Floats]:
        return [self._weights[key] for key in (f"{name}.weight", f"{name}.bias") if key in self._weights]
