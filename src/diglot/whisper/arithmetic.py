"""The two kinds of arithmetic that a graph can be built in: floating point and int8.

Everything that differs between them is here: projections, and attention to the encoder's output.
"""

from collections.abc import Callable
from typing import ClassVar, Protocol

import numpy as np
from onnx import TensorProto
from scipy.linalg import hadamard

from diglot.whisper.builder import Builder, Value
from diglot.whisper.weights import Floats

Projector = Callable[
    [Floats, Floats | None], Value
]  # (weight, bias) -> x @ weight.T + bias, in floating point
Layout = dict[str, type[np.generic]]

_SWAP_LAST = [0, 1, 3, 2]
_TINY = 1e-20  # keeps an all-zero row from dividing by zero
# Signed operands keep to 7 bits: CPUs without VNNI add pairs of products in 16 bits, and 8 would
# overflow there. Every CPU so computes the same integers.
_SIGNED = 63
_ZERO = np.uint8(128)  # of unsigned operands
# A few channels of Whisper's activations are far larger than the rest and would use up the range. An
# orthogonal mix of neighbouring channels, undone in the weights, spreads them: a quarter of the divergence.
_BLOCK = 16
_MIX = (hadamard(_BLOCK) / np.sqrt(_BLOCK)).astype(np.float32)
_NORMALISED_PEAK = 8.0  # of a normalised row, after mixing


class Arithmetic(Protocol):
    @property
    def memory(self) -> Layout:
        """What the encoder hands to each decoder layer. `key_offset` is taken off each row's score."""

    def projector(self, x: Value, width: int, normalised: bool = False) -> Projector:
        """Make [rows, width] ready for any number of projections."""

    def remember(self, keys: Value, values: Value) -> dict[str, Value]:
        """Turn [windows, heads, frames, size] into the `memory` tensors."""

    def recall(self, queries: Value, memory: dict[str, Value]) -> tuple[Value, Value]:
        """Attend to the memory. Returns the result and the attention weights."""


class Floating:
    """In the graph's type: float32 as the reference for what int8 loses, or float16 for GPUs."""

    def __init__(self, graph: Builder) -> None:
        self._op = graph.op
        self.memory: Layout = dict.fromkeys(("keys", "key_offset", "values"), graph.floats)

    def projector(self, x: Value, width: int, normalised: bool = False) -> Projector:
        def project(weight: Floats, bias: Floats | None) -> Value:
            product = self._op("MatMul", x, weight.T)
            return product if bias is None else self._op("Add", product, bias)

        return project

    def remember(self, keys: Value, values: Value) -> dict[str, Value]:
        keys = self._op("Transpose", keys, perm=_SWAP_LAST)
        zeros = self._op("Mul", self._op("Slice", keys, [0], [1], [2]), 0.0)
        return {"keys": keys, "key_offset": zeros, "values": values}

    def recall(self, queries: Value, memory: dict[str, Value]) -> tuple[Value, Value]:
        op = self._op
        weights = op("Softmax", op("Sub", op("MatMul", queries, memory["keys"]), memory["key_offset"]))
        return op("MatMul", weights, memory["values"]), weights


class Int8:
    """Integer products. No scale is shared between rows of activations, so none between windows."""

    memory: ClassVar[Layout] = {
        "keys": np.int8,
        "key_step": np.float32,
        "key_offset": np.int32,
        "values": np.int8,
        "value_step": np.float32,
        "value_mean": np.float32,
    }

    def __init__(self, graph: Builder) -> None:
        self._graph, self._op = graph, graph.op

    def projector(self, x: Value, width: int, normalised: bool = False) -> Projector:
        op = self._op
        mixed = op("Reshape", op("MatMul", op("Reshape", x, [-1, _BLOCK]), _MIX), [-1, width])
        # Normalised rows all have one length, so one fixed scale fits them.
        peak = None if normalised else self._peak(mixed, axis=-1)
        step = (1 if peak else _NORMALISED_PEAK) / 127
        steps = op("Reshape", op("Mul", peak, step), [-1]) if peak else step
        zeros = op("Expand", _ZERO, op("Shape", steps)) if peak else _ZERO
        levels = op("QuantizeLinear", mixed, steps, zeros, axis=0)

        def project(weight: Floats, bias: Floats | None) -> Value:
            weight_levels, weight_step = _quantised(weight)
            inputs = (levels, weight_levels, step, weight_step, _ZERO)
            if not peak:
                return op("MatMulIntegerToFloat", *inputs, *(() if bias is None else ("", bias)))
            product = op("Mul", op("MatMulIntegerToFloat", *inputs), peak)
            return product if bias is None else op("Add", product, bias)

        return project

    def remember(self, keys: Value, values: Value) -> dict[str, Value]:
        op = self._op
        # Centring the keys shifts all of a query's scores alike, which the softmax ignores.
        keys, key_step, _ = self._over_time(keys)
        keys = op("Transpose", keys, perm=_SWAP_LAST)
        # The fast kernel for one row takes no zero point, so `recall` subtracts what the queries' adds.
        zeros = op("Expand", _ZERO, op("Shape", key_step))
        tensors = (keys, key_step, op("MatMulInteger", zeros, keys), *self._over_time(values))
        return dict(zip(self.memory, tensors, strict=True))

    def recall(self, queries: Value, memory: dict[str, Value]) -> tuple[Value, Value]:
        op = self._op
        queries = op("Mul", queries, memory["key_step"])
        step = op("Div", self._peak(queries, axis=-1), 127.0)
        rows = op("QuantizeLinear", op("Div", queries, step), 1.0, _ZERO)
        scores = row_by_row(self._graph, "MatMulInteger", rows, memory["keys"])
        scores = op("Cast", op("Sub", scores, memory["key_offset"]), to=TensorProto.FLOAT)
        weights = op("Softmax", op("Mul", scores, step))
        step = op("Div", op("ReduceMax", weights, [-1]), 255.0)
        levels = op("QuantizeLinear", op("Div", weights, step), 1.0, np.uint8(0))
        total = op(
            "Cast", row_by_row(self._graph, "MatMulInteger", levels, memory["values"]), to=TensorProto.FLOAT
        )
        return op(
            "Add", op("Mul", op("Mul", total, step), memory["value_step"]), memory["value_mean"]
        ), weights

    def _over_time(self, x: Value) -> tuple[Value, Value, Value]:
        """Quantise each channel around its mean over the frames. Returns levels, step and mean."""
        op = self._op
        frames = op("Shape", x, start=2, end=3)
        share = op("Reciprocal", op("Cast", frames, to=TensorProto.FLOAT))
        mean = op("MatMul", op("Expand", share, op("Concat", [1], frames, axis=0)), x)  # ReduceMean is slow
        x = op("Sub", x, mean)
        step = op("Div", self._peak(x, axis=2), float(_SIGNED))
        return op("QuantizeLinear", op("Div", x, step), 1.0, np.int8(0)), step, mean

    def _peak(self, x: Value, axis: int) -> Value:
        op = self._op
        return op("Max", op("ReduceMax", x, [axis]), op("Neg", op("ReduceMin", x, [axis])), _TINY)


def row_by_row(graph: Builder, product: str, rows: Value, matrix: Value) -> Value:
    """Of [windows, heads, ...] tensors. For several rows at once, the kernel would copy the matrix."""
    op = graph.op
    return op("Squeeze", op(product, op("Unsqueeze", rows, [3]), op("Unsqueeze", matrix, [2])), [3])


def _quantised(weight: Floats) -> tuple[np.ndarray[tuple[int, ...], np.dtype[np.int8]], Floats]:
    """A weight [outputs, inputs] as levels [inputs, outputs], and the step of each output."""
    mixed = np.array(weight, np.float32, order="C")
    for part in np.array_split(mixed.reshape(-1, _BLOCK), 16):
        part[:] = part @ _MIX.astype(np.float64)  # exact, so that the levels do not depend on the BLAS
    step = np.maximum(np.maximum(mixed.max(axis=1), -mixed.min(axis=1)), _TINY) / _SIGNED
    mixed /= step[:, None]
    return np.rint(mixed, out=mixed).astype(np.int8).T, step
