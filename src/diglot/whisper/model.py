"""Running the graphs: encode windows of sound, then step the decoder over them."""

import copy
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from diglot.errors import OptionError, ProfileError
from diglot.runtime import Session, allowed_cores, open_session
from diglot.whisper.adapters import shapes
from diglot.whisper.cache import cached_graphs
from diglot.whisper.checkpoint import Dimensions, find_checkpoint
from diglot.whisper.features import WINDOW_FRAMES, power_spectrum
from diglot.whisper.vocabulary import Vocabulary

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Precision = Literal["int8", "float32"]
Memory = dict[str, NDArray[Any]]  # the encoder's output as the decoder reads it; windows on the first axis
Tick = Callable[[], None]
Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKERS = 2  # each holds a batch, so more would cost memory
_MERGED_WIDTH = 768
_CACHE_STEP = 16  # the decoder's cache grows by this many tokens


def no_tick() -> None:
    pass


class _Sessions:
    def __init__(self, graphs: Path, threads: int) -> None:
        self.encoder = open_session(graphs / "encoder.onnx", threads)
        self.decoder = open_session(graphs / "decoder.onnx", threads)
        self.memory_names = [
            output.name for output in self.encoder.get_outputs() if output.name.startswith("memory.")
        ]


class _Cores:
    """What a model shares with its adapted views: how the cores are divided, and the loaded graphs."""

    def __init__(self, threads: int) -> None:
        self.threads, self.workers = threads, 1
        self._opened: dict[Path, _Sessions] = {}
        self._lock = threading.Lock()

    def divide(self) -> None:
        with self._lock:
            if self.workers < min(_WORKERS, self.threads):
                self.workers, self._opened = _WORKERS, {}

    def sessions(self, graphs: Path) -> _Sessions:
        with self._lock:
            if graphs not in self._opened:
                # Each worker lends its own thread to the session's.
                self._opened[graphs] = _Sessions(graphs, self.threads - self.workers + 1)
            return self._opened[graphs]


class Whisper:
    """A checkpoint that is ready to run. No result depends on an earlier call, so threads may share it.

    At first all cores work on one batch, which answers a short clip soonest. After `expect_much` they
    work on two batches at once, which leaves them less time idle.
    """

    def __init__(
        self, model: str | os.PathLike[str], precision: Precision = "int8", threads: int | None = None
    ) -> None:
        if precision not in get_args(Precision):
            raise OptionError(f"the precision must be int8 or float32, not {precision!r}")
        if threads is not None and threads < 1:
            raise OptionError(f"the number of threads must be 1 or more, not {threads}")
        self.checkpoint = find_checkpoint(model)
        self.dimensions = self.checkpoint.dimensions
        self.vocabulary = Vocabulary(self.checkpoint.folder)
        self.adapters: Mapping[str, Floats] = {}
        self._plain: Whisper | None = None
        self._precision, self._graphs = precision, cached_graphs(self.checkpoint, precision)
        self._cores = _Cores(threads or allowed_cores())

    @property
    def workers(self) -> int:
        return self._cores.workers

    @property
    def merge(self) -> int:
        """Frames to a row of the memory. Two halve what the decoder reads; one size is known to take it."""
        return 2 if self.dimensions.width == _MERGED_WIDTH else 1

    @property
    def plain(self) -> "Whisper":
        """Without adapters."""
        return self._plain or self

    def adapted(self, adapters: Mapping[str, Floats]) -> Self:
        """The checkpoint with a set of `whisper.adapters`. All such views of it share one pair of graphs."""
        expected, view = shapes(self.dimensions), copy.copy(self)
        if wrong := [name for name, tensor in adapters.items() if tensor.shape != expected.get(name)]:
            raise ProfileError(f"the adapter {wrong[0]} does not fit {self.checkpoint.folder}")
        view.adapters = {name: np.zeros(shape, np.float32) for name, shape in expected.items()} | dict(
            adapters
        )
        view._plain, view._graphs = self.plain, cached_graphs(self.checkpoint, self._precision, expected)
        return view

    def expect_much(self) -> None:
        self._cores.divide()

    def map(self, work: Callable[[Item], Result], batches: Sequence[Item]) -> list[Result]:
        """Do `work`, which uses this model, for each batch."""
        if self.workers == 1 or len(batches) < 2:
            return [work(batch) for batch in batches]
        pool = ThreadPoolExecutor(self.workers)
        try:
            return list(pool.map(work, batches))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def load(self) -> _Sessions:
        """Load the graphs now, not at their first use."""
        return self._cores.sessions(self._graphs)

    def encode(
        self, windows: Sequence[Floats], frames: int = WINDOW_FRAMES, merge: int = 1, done: Tick = no_tick
    ) -> Memory:
        """Encode 16 kHz windows, each filled with silence to `frames` of 20 ms.

        The memory has a row for every `merge` frames. `done` is called for each window.
        """
        memory: Memory = {}
        sessions = self.load()
        step = max(1, WINDOW_FRAMES // 2 // frames)  # more rows at once would fall out of the CPU's caches
        for first in range(0, len(windows), step):
            power = np.stack([power_spectrum(window, frames) for window in windows[first : first + step]])
            feeds = {"power": power, "merge": [merge], "layer_rows": [0], **self._feeds(sessions.encoder)}
            parts = sessions.encoder.run(sessions.memory_names, feeds)
            for name, part in zip(sessions.memory_names, parts, strict=True):
                if not first:
                    memory[name] = np.empty((len(windows), *part.shape[1:]), part.dtype)
                memory[name][first : first + step] = part
            for _ in power:
                done()
        return memory

    def encode_with_layers(
        self, windows: Sequence[Floats], layers: Sequence[int], frames: int = WINDOW_FRAMES
    ) -> tuple[Memory, list[Floats]]:
        """The memory, and [windows, frames, width] after each of these encoder layers, counted from 1."""
        sessions = self.load()
        feeds = {
            "power": np.stack([power_spectrum(window, frames) for window in windows]),
            "merge": [1],
            "layer_rows": [len(windows) * frames if layers else 0],
            **self._feeds(sessions.encoder),
        }
        outputs = sessions.encoder.run([*sessions.memory_names, *(f"layer.{n}" for n in layers)], feeds)
        inner = outputs[len(sessions.memory_names) :]
        memory = dict(zip(sessions.memory_names, outputs, strict=False))
        return memory, [rows.reshape(len(windows), frames, -1) for rows in inner]

    def decoding(self, memory: Memory) -> "Decoding":
        """Start to decode. The decoding takes `memory` over, and reorders it as windows are dropped."""
        decoder = self.load().decoder
        return Decoding(decoder, self.dimensions, memory, self._feeds(decoder))

    def _feeds(self, session: Session) -> dict[str, Floats]:
        names = (given.name for given in session.get_inputs()) if self.adapters else ()
        return {name: self.adapters[name] for name in names if name in self.adapters}


@dataclass(frozen=True, slots=True)
class Step:
    """New tokens for each window: a chain of text, or the last token of each beam."""

    tokens: Integers  # [windows, new]
    positions: Integers  # [new], in the text
    slots: Integers  # [windows, new], where in the cache to store them
    sees_slots: NDArray[np.bool_]  # [windows, new, slots], the stored tokens that each attends to
    sees_new: NDArray[np.bool_]  # [new, new]


class Decoding:
    """The decoder's state for a batch of windows, which all advance by the same number of tokens."""

    def __init__(
        self, session: Session, dimensions: Dimensions, memory: Memory, adapters: Mapping[str, Floats]
    ) -> None:
        self._session, self._adapters = session, adapters
        self._memory = dict(memory)
        windows, heads, size = (
            len(next(iter(memory.values()))),
            dimensions.heads,
            dimensions.width // dimensions.heads,
        )
        self._layers = range(dimensions.decoder_layers)
        self._keys = np.zeros((len(self._layers), windows, heads, size, 0), np.float32)
        self._values = np.zeros((len(self._layers), windows, heads, 0, size), np.float32)
        self._outputs = ["log_probs", "attention"]
        self._outputs += [f"new.{layer}.{kind}" for kind in ("keys", "values") for layer in self._layers]

    def read(self, tokens: Integers, wanted: Sequence[int] = (-1,)) -> tuple[Floats, Floats]:
        """Feed each window the start of its text, [windows, tokens], into the first slots. See `step`."""
        windows, count = tokens.shape
        places = np.arange(count)
        step = Step(
            tokens,
            places,
            np.tile(places, (windows, 1)),
            np.zeros((windows, count, count), bool),
            np.tri(count, dtype=bool),
        )
        return self.step(step, wanted)

    def step(self, step: Step, wanted: Sequence[int]) -> tuple[Floats, Floats]:
        """Run the decoder on the new tokens, and store them in the cache.

        Returns the natural-log probabilities of the token after each `wanted` one, [windows, wanted,
        vocabulary], and the alignment heads' attention, [windows, new, frames].
        """
        windows, new, slots = step.sees_slots.shape
        self._reserve(slots)
        capacity = self._keys.shape[-1]
        mask = np.full((windows, 1, new, capacity + new), -np.inf, np.float32)
        mask[:, 0, :, :slots][step.sees_slots] = 0
        mask[:, 0, :, capacity:][:, step.sees_new] = 0
        feeds = {
            "tokens": step.tokens,
            "positions": step.positions,
            "mask": mask,
            "wanted": np.asarray(wanted, np.int64),
        }
        feeds |= {**self._memory, **self._adapters}
        for layer in self._layers:
            feeds[f"past.{layer}.keys"], feeds[f"past.{layer}.values"] = (
                self._keys[layer],
                self._values[layer],
            )
        log_probs, attention, *added = self._session.run(self._outputs, feeds)
        keys, values = np.split(np.stack(added).transpose(1, 3, 0, 2, 4), 2, axis=2)
        rows = np.arange(windows)[:, None]
        self._keys[:, rows, :, :, step.slots], self._values[:, rows, :, step.slots] = keys, values
        return log_probs, attention

    def values(self, slot: int) -> Floats:
        """[windows, layers, width]: what each layer stored for the token in a slot, a view of its state."""
        stored = self._values[:, :, :, slot].transpose(1, 0, 2, 3)
        return stored.reshape(*stored.shape[:2], -1)

    def drop(self, window: int) -> None:
        """Stop decoding a window. The last one takes its place in the batch."""
        for name, array in self._memory.items():
            array[window] = array[-1]
            self._memory[name] = array[:-1]
        for cache in (self._keys, self._values):
            cache[:, window] = cache[:, -1]
        self._keys, self._values = self._keys[:, :-1], self._values[:, :-1]

    def _reserve(self, length: int) -> None:
        missing = length - self._keys.shape[-1]
        if missing > 0:
            more = (0, -(-missing // _CACHE_STEP) * _CACHE_STEP)
            self._keys = np.pad(self._keys, [(0, 0)] * 4 + [more])
            self._values = np.pad(self._values, [(0, 0)] * 3 + [more, (0, 0)])
