"""Builds the shipped speaker network from two published sets of weights.

One half is Resemble AI's voice encoder (`pip install --no-deps resemblyzer`), three recurrent layers trained
to tell speakers apart. The other is the two convolutions that Whisper `base` starts with.
"""

import tempfile
from importlib.metadata import distribution
from pathlib import Path

import numpy as np
import onnx
import torch

from diglot.speakers.features import CHUNK
from diglot.whisper.builder import Builder
from diglot.whisper.checkpoint import find_checkpoint
from diglot.whisper.features import SPECTRUM_BINS, mel_filters
from diglot.whisper.weights import Weights

WIDTH = 256
SETTLING = 30  # steps before the recurrent layers have heard enough


def voice_encoder() -> dict[str, torch.Tensor]:
    path = distribution("resemblyzer").locate_file("resemblyzer/pretrained.pt")
    return torch.load(path, map_location="cpu", weights_only=True)["model_state"]


def build_network(path: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        graph = Builder(Path(folder, path.name))
        power = graph.input("power", np.float32, ["chunks", CHUNK, SPECTRUM_BINS])
        features = [*_recurrent(graph, power), *_convolved(graph, power)]
        graph.output("features", graph.op("Concat", *features, axis=1))
        graph.save()
        onnx.save(onnx.load(Path(folder, path.name)), path)  # as one file


def _stored(graph: Builder, weight: np.ndarray) -> str:
    return graph.op("Cast", weight.astype(np.float16), to=onnx.TensorProto.FLOAT)


def _recurrent(graph: Builder, power: str) -> list[str]:
    """Each layer's mean state, and the encoder's own embedding."""
    op, state = graph.op, {name: tensor.numpy() for name, tensor in voice_encoder().items()}

    def gates(name: str) -> np.ndarray:
        enter, forget, cell, leave = np.split(state[f"lstm.{name}"], 4)
        return np.concatenate([enter, leave, forget, cell])[None]

    x, means = op("Transpose", op("MatMul", power, mel_filters(40)), perm=[1, 0, 2]), []
    for layer in range(3):
        weights = [_stored(graph, gates(f"weight_{kind}_l{layer}")) for kind in ("ih", "hh")]
        bias = np.hstack([gates(f"bias_{kind}_l{layer}") for kind in ("ih", "hh")])
        states, last = graph.ops("LSTM", 2, x, *weights, bias, hidden_size=WIDTH)
        x = op("Squeeze", states, [1])
        means.append(op("ReduceMean", op("Slice", x, [SETTLING], [CHUNK]), [0], keepdims=0))
    linear = _stored(graph, state["linear.weight"].T), state["linear.bias"]
    return [*means, op("LpNormalization", op("Relu", op("Gemm", op("Squeeze", last, [0]), *linear)))]


def _convolved(graph: Builder, power: str) -> list[str]:
    """The mean and the deviation of each channel."""
    op, weights = graph.op, Weights(find_checkpoint("base").weight_files)
    log_mel = op("Div", op("Log", op("Max", op("MatMul", power, mel_filters(80)), 1e-10)), np.log(10))
    log_mel = op("Max", log_mel, op("Sub", op("ReduceMax", log_mel, [1, 2]), 8.0))
    x = op("Transpose", op("Div", op("Add", log_mel, 4.0), 4.0), perm=[0, 2, 1])
    for name, stride in (("encoder.conv1", 1), ("encoder.conv2", 2)):
        weight = _stored(graph, weights[f"{name}.weight"])
        x = op("Gelu", op("Conv", x, weight, weights[f"{name}.bias"], pads=[1, 1], strides=[stride]))
    mean = op("ReduceMean", x, [2])
    return [op("Squeeze", mean, [2]), op("ReduceL2", op("Sub", x, mean), [2], keepdims=0)]
