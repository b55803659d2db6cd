"""Running the graphs: encode windows of sound, then step the decoder over them."""

import copy
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from diglot.errors import OptionError, ProfileError
from diglot.runtime import CPU, Device, Session, allowed_cores, open_session
from diglot.whisper.adapters import shapes
from diglot.whisper.cache import cached_graphs
from diglot.whisper.checkpoint import find_checkpoint
from diglot.whisper.decoding import Decoding, DeviceDecoding, HostDecoding
from diglot.whisper.features import WINDOW_FRAMES, power_spectrum
from diglot.whisper.vocabulary import Vocabulary

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Precision = Literal["int8", "float16", "float32"]
Memory = dict[str, NDArray[Any]]  # the encoder's output as the decoder reads it; windows on the first axis
Tick = Callable[[], None]
Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKERS = 2  # each holds a batch, so more would cost memory
_MERGED_WIDTH = 768


def no_tick() -> None:
    pass


class _Sessions:
    def __init__(self, graphs: Path, threads: int, device: Device) -> None:
        self.encoder = open_session(graphs / "encoder.onnx", threads, device)
        self.decoder = open_session(graphs / "decoder.onnx", threads, device)
        self.memory_names = [
            output.name for output in self.encoder.get_outputs() if output.name.startswith("memory.")
        ]


class _Cores:
    """What a model shares with its adapted views: how the cores are divided, and the loaded graphs."""

    def __init__(self, threads: int, device: Device) -> None:
        self.threads, self.device, self.workers = threads, device, 1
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
                self._opened[graphs] = _Sessions(graphs, self.threads - self.workers + 1, self.device)
            return self._opened[graphs]


class Whisper:
    """A checkpoint that is ready to run. No result depends on an earlier call, so threads may share it.

    At first all cores work on one batch, which answers a short clip soonest. After `expect_much` they
    work on two batches at once, which leaves them less time idle.
    """

    def __init__(
        self,
        model: str | os.PathLike[str],
        precision: Precision = "int8",
        threads: int | None = None,
        device: Device = CPU,
    ) -> None:
        if precision not in get_args(Precision):
            raise OptionError(f"the precision must be int8, float16 or float32, not {precision!r}")
        if device != CPU and precision != "float16":
            raise OptionError(f"a GPU computes in float16, not {precision}")
        if threads is not None and threads < 1:
            raise OptionError(f"the number of threads must be 1 or more, not {threads}")
        self.checkpoint = find_checkpoint(model)
        self.dimensions = self.checkpoint.dimensions
        self.vocabulary = Vocabulary(self.checkpoint.folder)
        self.adapters: Mapping[str, Floats] = {}
        self._plain: Whisper | None = None
        self._precision, self._graphs = precision, cached_graphs(self.checkpoint, precision)
        self._cores = _Cores(threads or allowed_cores(), device)

    @property
    def workers(self) -> int:
        return self._cores.workers

    @property
    def device(self) -> Device:
        return self._cores.device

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

    def decoding(self, memory: Memory) -> Decoding:
        """Start to decode. The decoding takes `memory` over, and reorders it as windows are dropped."""
        decoder = self.load().decoder
        if self._precision == "float16":
            return DeviceDecoding(decoder, self.dimensions, memory, self._feeds(decoder), self.device)
        return HostDecoding(decoder, self.dimensions, memory, self._feeds(decoder))

    def _feeds(self, session: Session) -> dict[str, Floats]:
        names = (given.name for given in session.get_inputs()) if self.adapters else ()
        return {name: self.adapters[name] for name in names if name in self.adapters}
