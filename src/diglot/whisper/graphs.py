"""Whisper's encoder and decoder as ONNX graphs, built straight from a checkpoint's tensors.

Activations are [rows, width], where the rows are all frames or tokens of all windows. No operator
mixes the rows of two windows, so a window's result does not depend on its batch.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from diglot.whisper.adapters import MEMORY
from diglot.whisper.arithmetic import Arithmetic, Floating, Int8, Projector, row_by_row
from diglot.whisper.builder import Builder, Value
from diglot.whisper.features import SPECTRUM_BINS, mel_filters
from diglot.whisper.recipes import Recipe
from diglot.whisper.shortcuts import MERGE, weights_of
from diglot.whisper.weights import Floats

Projection = tuple[Floats, Floats | None]  # weight [outputs, inputs] and bias

_END = 1 << 62  # of a slice


@dataclass(frozen=True, slots=True)
class _Normalised:
    plain: Value
    project: Projector


def build_graph(recipe: Recipe, path: Path) -> None:
    """Write the graph, with its weights in a file beside it."""
    graph = Builder(path, np.float16 if recipe.precision == "float16" else np.float32)
    arithmetic = Int8(graph) if recipe.precision == "int8" else Floating(graph)
    {"encoder": _Encoder, "decoder": _Decoder}[recipe.part](graph, arithmetic, recipe).build()
    graph.save()


class _Stack:
    """What the encoder and the decoder share."""

    def __init__(self, graph: Builder, arithmetic: Arithmetic, recipe: Recipe) -> None:
        self.graph, self.op, self.arithmetic = graph, graph.op, arithmetic
        self.checkpoint, self.dimensions = recipe.checkpoint, recipe.checkpoint.dimensions
        self.adapters, self.shortcut = recipe.adapters, recipe.shortcut
        self.weights = weights_of(self.checkpoint, self.shortcut)
        self._updates = self.shortcut.updates() if self.shortcut else {}
        self.width, self.heads = self.dimensions.width, self.dimensions.heads
        self.head_size = self.width // self.heads

    def build(self) -> None:
        raise NotImplementedError

    def inward(self, x: Value) -> Value:
        """Callers give and take float32, whatever the graph computes in."""
        return self.graph.cast(x, np.float32, self.graph.floats)

    def outward(self, x: Value) -> Value:
        return self.graph.cast(x, self.graph.floats, np.float32)

    def projection(self, name: str, factor: float = 1.0) -> Projection:
        bias = self.weights[f"{name}.bias"] * factor if f"{name}.bias" in self.weights else None
        return self.weights[f"{name}.weight"] * factor, bias

    def linear(self, x: Value, name: str) -> Value:
        weight, bias = self.corrected(self.projection(name), name)
        return self.adapted(self.arithmetic.projector(x, weight.shape[1])(weight, bias), x, name)

    def corrected(self, projection: Projection, name: str, factor: float = 1.0) -> Projection:
        """With the shortcut's update in the weight, where it costs nothing."""
        if f"{name}.up" not in self._updates:
            return projection
        update = np.einsum("ir,ro->oi", self._updates[f"{name}.down"], self._updates[f"{name}.up"])
        return projection[0] + factor * update, projection[1]

    def adapted(self, y: Value, x: Value, name: str, factor: float = 1.0) -> Value:
        """`y`, which was made of `x`, with what adapters it has. See `whisper.adapters`."""

        def given(kind: str) -> Value:
            return self.inward(self.graph.input(f"{name}.{kind}", np.float32, None))

        if f"{name}.up" in self.adapters:
            y = self.op("Gemm", self.op("MatMul", x, given("down")), given("up"), y, alpha=factor)
        if f"{name}.gain" in self.adapters:
            y = self.op("Add", self.op("Mul", y, self.op("Add", given("gain"), 1.0)), given("shift"))
        return y

    def plain(self, x: Value) -> Value:
        """Layer normalisation without its gain and shift, which `with_norm` moves into the weights."""
        return self.op("LayerNormalization", x, np.ones(self.width, np.float32))

    def normalised(self, x: Value) -> _Normalised:
        plain = self.plain(x)
        return _Normalised(plain, self.arithmetic.projector(plain, self.width, normalised=True))

    def with_norm(self, norm: str, projection: Projection) -> Projection:
        weight, bias = projection
        # Not `@`: BLAS adds in an order that depends on its threads, and the graphs would differ.
        shift = np.einsum("oi,i->o", weight, self.weights[f"{norm}.bias"])
        return weight * self.weights[f"{norm}.weight"], shift if bias is None else shift + bias

    def after_norm(self, normalised: _Normalised, norm: str, name: str, factor: float = 1.0) -> Value:
        projection = self.corrected(self.with_norm(norm, self.projection(name, factor)), name, factor)
        return self.adapted(normalised.project(*projection), normalised.plain, name, factor)

    def queries_keys_values(self, x: Value, layer: str) -> list[Value]:
        normalised = self.normalised(x)
        factors = {"q": self.head_size**-0.5, "k": 1.0, "v": 1.0}
        return [
            self.after_norm(
                normalised, f"{layer}.self_attn_layer_norm", f"{layer}.self_attn.{name}_proj", factor
            )
            for name, factor in factors.items()
        ]

    def feed_forward(self, x: Value, layer: str) -> Value:
        hidden = self.after_norm(self.normalised(x), f"{layer}.final_layer_norm", f"{layer}.fc1")
        return self.op("Add", x, self.linear(self.op("Gelu", hidden), f"{layer}.fc2"))

    def shape(self, batched: Value, rest: Sequence[int]) -> Value:
        """The shape [windows, *rest], with the windows counted on the first axis of `batched`."""
        return self.op("Concat", self.op("Shape", batched, end=1), list(rest), axis=0)

    def split_heads(self, x: Value, by_head: Value) -> Value:
        return self.op("Transpose", self.op("Reshape", x, by_head), perm=[0, 2, 1, 3])


class _Encoder(_Stack):
    """Power spectra to the decoder's memory. Windows may be shorter than 30 s."""

    def build(self) -> None:
        op = self.op
        power = self.graph.input("power", np.float32, ["windows", "spectra", SPECTRUM_BINS])
        by_window = self.shape(power, [-1, self.width])
        layer_rows = self.graph.input("layer_rows", np.int64, [1])  # 0, unless the layers' outputs are wanted
        x = self._embed(power)
        for index in range(self.dimensions.encoder_layers):
            layer = f"encoder.layers.{index}"
            inputs = [op("Reshape", value, by_window) for value in self.queries_keys_values(x, layer)]
            attended = op("MultiHeadAttention", *inputs, num_heads=self.heads, scale=1.0)
            x = op(
                "Add",
                x,
                self.linear(op("Reshape", attended, [-1, self.width]), f"{layer}.self_attn.out_proj"),
            )
            x = self.feed_forward(x, layer)
            self.graph.output(f"layer.{index + 1}", self.outward(op("Slice", x, [0], layer_rows)))
            if self.shortcut and self.shortcut.layers == index + 1:
                x = op("ReduceMean", op("Reshape", x, [-1, MERGE, self.width]), [1], keepdims=0)
        if self.adapters:
            x = self.plain(x)
            x = self.adapted(x, x, MEMORY)
        self._remember(self.normalised(x), self.shape(power, [-1, self.heads, self.head_size]))

    def _embed(self, power: Value) -> Value:
        op, weights = self.op, self.weights
        with self.graph.exact():  # powers span more than float16 does
            log_mel = op("Log", op("Max", op("MatMul", power, mel_filters(self.dimensions.mel_bins)), 1e-10))
            log_mel = op("Div", log_mel, np.log(10))
            log_mel = op("Max", log_mel, op("Sub", op("ReduceMax", log_mel, [1, 2]), 8.0))
            x = op("Div", op("Add", log_mel, 4.0), 4.0)
        # Profiles hold features of the exact encoder, so its front is not quantised.
        second = self.arithmetic if self.shortcut else Floating(self.graph)
        x = self._convolved(self.inward(x), "encoder.conv1", 1, Floating(self.graph))
        x = self._convolved(x, "encoder.conv2", 2, second)
        positions = op(
            "Slice", weights["encoder.embed_positions.weight"], [0], op("Shape", x, start=1, end=2)
        )
        return op("Reshape", op("Add", x, positions), [-1, self.width])

    def _convolved(self, x: Value, name: str, stride: int, arithmetic: Arithmetic) -> Value:
        """Of [windows, frames, channels], as a projection of each frame beside its two neighbours."""
        op, (weight, bias) = self.op, self.projection(name)
        weight = weight.transpose(0, 2, 1).reshape(self.width, -1)
        padded = op("Pad", x, [0, 1, 0, 0, 1, 0])
        taps = [op("Slice", padded, [tap], [end], [1], [stride]) for tap, end in enumerate((-2, -1, _END))]
        rows = op("Reshape", op("Concat", *taps, axis=2), [-1, weight.shape[1]])
        projected = arithmetic.projector(rows, weight.shape[1])(weight, bias)
        return op("Reshape", op("Gelu", projected), self.shape(x, [-1, self.width]))

    def _remember(self, normalised: _Normalised, by_head: Value) -> None:
        for index in range(self.dimensions.decoder_layers):
            keys, values = (
                self.split_heads(self.after_norm(normalised, "encoder.layer_norm", name), by_head)
                for name in (f"decoder.layers.{index}.encoder_attn.{kind}_proj" for kind in "kv")
            )
            for name, value in self.arithmetic.remember(keys, values).items():
                self.graph.output(f"memory.{index}.{name}", value)


class _Decoder(_Stack):
    """One step for several tokens per window.

    `mask` says which earlier and new tokens each one sees. A chain of them is a prompt or a known
    text; siblings are the beams of a search, which so share one memory and one cache.
    """

    def build(self) -> None:
        op, graph = self.op, self.graph
        tokens = graph.input("tokens", np.int64, ["windows", "new"])
        positions = graph.input("positions", np.int64, ["new"])
        self._mask = self.inward(graph.input("mask", np.float32, ["windows", 1, "new", "past_and_new"]))
        self._by_head = self.shape(tokens, [-1, self.heads, self.head_size])
        embeddings = self.weights["decoder.embed_tokens.weight"]
        x = op(
            "Add",
            graph.cast(op("Gather", embeddings.astype(np.float16), tokens), np.float16, graph.floats),
            op("Gather", self.weights["decoder.embed_positions.weight"], positions),
        )
        x = op("Reshape", x, [-1, self.width])
        aligned = []
        for index in range(self.dimensions.decoder_layers):
            x = self._attend_to_text(x, index)
            x, weights = self._attend_to_sound(x, index)
            x = self.feed_forward(x, f"decoder.layers.{index}")
            heads = (head for layer, head in self.checkpoint.alignment_heads if layer == index)
            aligned += [op("Gather", weights, head, axis=1) for head in heads]
        # ReduceMean would round by the size of the batch, and CUDA has no Mean.
        graph.output("attention", self.outward(op("Mul", op("Sum", *aligned), 1 / len(aligned))))
        wanted = op(
            "Gather",
            op("Reshape", x, self.shape(tokens, [-1, self.width])),
            graph.input("wanted", np.int64, ["wanted"]),
            axis=1,
        )
        tied = "proj_out.weight" not in self.weights
        head = embeddings if tied else self.weights["proj_out.weight"]
        normalised = self.normalised(op("Reshape", wanted, [-1, self.width]))
        logits = normalised.project(*self.with_norm("decoder.layer_norm", (head, None)))
        graph.output(
            "log_probs",
            op("Reshape", op("LogSoftmax", self.outward(logits)), self.shape(tokens, [-1, len(head)])),
        )

    def _attend_to_text(self, x: Value, index: int) -> Value:
        op, graph, layer = self.op, self.graph, f"decoder.layers.{index}"
        queries, keys, values = (
            self.split_heads(value, self._by_head) for value in self.queries_keys_values(x, layer)
        )
        past_keys, past_values = self._cache(index, keys, values)
        # Joining the scores, not the caches, spares a copy of the caches at every step.
        scores = op(
            "Concat",
            row_by_row(graph, "MatMul", queries, past_keys),
            op("FusedMatMul", queries, keys, transB=1),
            axis=-1,
        )
        sizes = op("Concat", op("Shape", past_keys, start=3), op("Shape", "positions"), axis=0)
        past, new = graph.ops("Split", 2, op("Softmax", op("Add", scores, self._mask)), sizes, axis=-1)
        attended = op("Add", row_by_row(graph, "MatMul", past, past_values), op("MatMul", new, values))
        return op("Add", x, self.linear(self._join_heads(attended), f"{layer}.self_attn.out_proj"))

    def _cache(self, index: int, keys: Value, values: Value) -> tuple[Value, Value]:
        """A layer's past keys and values. The new ones go out alone or, in float16, written into them."""
        op, graph = self.op, self.graph
        past_keys = graph.input(
            f"past.{index}.keys", graph.floats, ["windows", self.heads, self.head_size, "past"]
        )
        past_values = graph.input(
            f"past.{index}.values", graph.floats, ["windows", self.heads, "past", self.head_size]
        )
        if graph.floats is not np.float16:
            graph.output(f"new.{index}.keys", keys)
            graph.output(f"new.{index}.values", values)
            return past_keys, past_values
        if not index:
            for name in ("places", "room.keys", "room.values"):  # places: [windows, 1, new, slots], 0 or 1
                graph.input(name, np.float16, None)
        past_keys, past_values = (
            op("Concat", past_keys, "room.keys", axis=3),
            op("Concat", past_values, "room.values", axis=2),
        )
        kept = op("Sub", 1.0, op("ReduceSum", "places", [2]))
        new_keys, new_values = (
            op("FusedMatMul", keys, "places", transA=1),
            op("FusedMatMul", "places", values, transA=1),
        )
        graph.output(f"next.{index}.keys", op("Add", op("Mul", past_keys, kept), new_keys))
        graph.output(
            f"next.{index}.values",
            op("Add", op("Mul", past_values, op("Transpose", kept, perm=[0, 1, 3, 2])), new_values),
        )
        return past_keys, past_values

    def _attend_to_sound(self, x: Value, index: int) -> tuple[Value, Value]:
        layer = f"decoder.layers.{index}"
        memory = {
            name: self.graph.input(f"memory.{index}.{name}", dtype, None)
            for name, dtype in self.arithmetic.memory.items()
        }
        norm, projection = f"{layer}.encoder_attn_layer_norm", f"{layer}.encoder_attn.q_proj"
        queries = self.after_norm(self.normalised(x), norm, projection, self.head_size**-0.5)
        attended, weights = self.arithmetic.recall(self.split_heads(queries, self._by_head), memory)
        return self.op(
            "Add", x, self.linear(self._join_heads(attended), f"{layer}.encoder_attn.out_proj")
        ), weights

    def _join_heads(self, x: Value) -> Value:
        return self.op("Reshape", self.op("Transpose", x, perm=[0, 2, 1, 3]), [-1, self.width])
