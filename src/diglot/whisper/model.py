"""Running the graphs: encode windows of sound, then step the decoder over them."""

import copy
import math
import os
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, Self, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from diglot.errors import OptionError, ProfileError
from diglot.runtime import CPU, Device, Session, allowed_cores, open_session
from diglot.whisper.adapters import shapes
from diglot.whisper.cache import cached_graph
from diglot.whisper.checkpoint import find_checkpoint
from diglot.whisper.decoding import Decoding, DeviceDecoding, HostDecoding
from diglot.whisper.features import FRAME_S, LONGEST_S, WINDOW_FRAMES, WINDOW_S, power_spectrum
from diglot.whisper.identity import weights_identity
from diglot.whisper.memory import Memory, joined
from diglot.whisper.recipes import Recipe
from diglot.whisper.shortcuts import MERGE, Shortcut, shortcuts_for
from diglot.whisper.vocabulary import Vocabulary

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Precision = Literal["int8", "float16", "float32"]
Tick = Callable[[], None]
Item = TypeVar("Item")
Result = TypeVar("Result")

_WORKERS = 2  # each holds a batch, so more would cost memory
_SILENCE_S = 1.5  # at the end of a window that is cut down


def no_tick() -> None:
    pass


class _Cores:
    """What a model shares with its views: how the cores are divided, and the loaded graphs."""

    def __init__(self, threads: int, device: Device) -> None:
        self.threads, self.device, self.workers = threads, device, 1
        self._opened: dict[tuple[Recipe, int], Session] = {}  # by their threads too
        self._lock = threading.Lock()

    def divide(self) -> None:
        with self._lock:
            if self.workers < min(_WORKERS, self.threads):
                self.workers, self._opened = _WORKERS, {}

    def session(self, recipe: Recipe, alone: bool = False) -> Session:
        """One that runs `alone` is worth its memory only where the others have a single thread."""
        with self._lock:
            threads = self.threads - self.workers + 1  # each worker lends its own to the session's
            key = recipe, self.threads if alone and threads == 1 and self.device == CPU else threads
            if key not in self._opened:
                self._opened[key] = open_session(cached_graph(recipe), key[1], self.device)
            return self._opened[key]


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
        self.shortcut: Shortcut | None = None
        self._alone = False
        self._plain: Whisper | None = None
        self._precision, self._cores = precision, _Cores(threads or allowed_cores(), device)
        self._quick: Whisper | None = None
        self._safe: Whisper | None = None
        quick, safe = shortcuts_for(self.dimensions, weights_identity(self.checkpoint))
        if quick:
            self._quick = self.taking(quick)
            self._quick._safe = self.taking(safe)
        for recipe in self.writer._recipes():  # bad weights or a full disk fail now
            cached_graph(recipe)

    @property
    def workers(self) -> int:
        return self._cores.workers

    @property
    def device(self) -> Device:
        return self._cores.device

    @property
    def merge(self) -> int:
        """Frames to a row of the memory."""
        return MERGE if self.shortcut else 1

    @property
    def quick(self) -> "Whisper":
        """With the checkpoint's shortcut, if it has one."""
        return self._quick or self

    @property
    def writer(self) -> "Whisper":
        """With the shortcut only if that is good enough to write speech down."""
        return self.quick if self.quick.shortcut and self.quick.shortcut.writes else self

    @property
    def safe(self) -> "Whisper":
        """In place of the quick shortcut, one that loses next to nothing."""
        return self._safe or self

    @property
    def careful(self) -> "Whisper":
        """For hard speech."""
        return self.safe if self.shortcut and self.shortcut.picky else self

    @property
    def plain(self) -> "Whisper":
        """Without adapters."""
        return self._plain or self

    def adapted(self, adapters: Mapping[str, Floats]) -> "Whisper":
        """The `safe` view with a set of `whisper.adapters`. All such views share one pair of graphs."""
        expected, view = shapes(self.dimensions), copy.copy(self.safe)
        if wrong := [name for name, tensor in adapters.items() if tensor.shape != expected.get(name)]:
            raise ProfileError(f"the adapter {wrong[0]} does not fit {self.checkpoint.folder}")
        view.adapters = {name: np.zeros(shape, np.float32) for name, shape in expected.items()} | dict(
            adapters
        )
        view._plain, view._quick = self.plain, None
        return view

    def alone(self) -> Self:
        """For a window with nothing beside it: its encoder takes all cores, even after `expect_much`."""
        view = copy.copy(self)
        view._alone = True
        return view

    def taking(self, shortcut: Shortcut | None) -> Self:
        """The checkpoint with another encoder."""
        view = copy.copy(self)
        view.shortcut, view._quick, view._safe = shortcut, None, None
        return view

    @property
    def longest_s(self) -> float:
        """How much speech to gather into a window."""
        most_s = self.shortcut.window_s[1] if self.shortcut else WINDOW_S
        return most_s - _SILENCE_S if most_s < WINDOW_S else LONGEST_S

    def frames_for(self, seconds: float) -> int:
        """The window that so much speech needs, to be written down as well as it can be."""
        least_s = self.shortcut.window_s[0] if self.shortcut else WINDOW_S
        return min(WINDOW_FRAMES, math.ceil(max(least_s, seconds + _SILENCE_S) / FRAME_S / MERGE) * MERGE)

    def expect_much(self) -> None:
        self._cores.divide()

    def batches(self, items: Sequence[Item], size: Callable[[Item], float], most: int) -> list[list[Item]]:
        """The items in batches of at most `most`, which give each worker about as much to do."""
        count = min(len(items), -(-len(items) // (most * self.workers)) * self.workers)
        batches, loads = [list[Item]() for _ in range(count)], np.zeros(count)
        for item in sorted(items, key=size, reverse=True):
            lightest = int(loads.argmin())
            batches[lightest].append(item)
            loads[lightest] += size(item) if len(batches[lightest]) < most else np.inf
        return batches

    def map(self, work: Callable[[Item], Result], batches: Sequence[Item]) -> list[Result]:
        """Do `work`, which uses this model, for each batch."""
        if self.workers == 1 or len(batches) < 2:
            return [work(batch) for batch in batches]
        pool = ThreadPoolExecutor(self.workers)
        try:
            return list(pool.map(work, batches))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def load(self) -> list[Session]:
        """The encoder and the decoder, which are otherwise loaded at their first use."""
        return [self._cores.session(recipe) for recipe in self._recipes()]

    def encode(self, windows: Sequence[Floats], frames: int = WINDOW_FRAMES) -> Memory:
        """Encode 16 kHz windows, each filled with silence to `frames` of 20 ms, a multiple of `merge`."""
        step = max(1, WINDOW_FRAMES // 2 // frames)  # more rows at once would fall out of the CPU's caches
        if len(windows) <= step:
            return self.encode_with_layers(windows, (), frames)[0]
        parts = (self.encode(windows[first : first + step], frames) for first in range(0, len(windows), step))
        return joined(parts, len(windows), frames // self.merge)

    def encode_with_layers(
        self, windows: Sequence[Floats], layers: Sequence[int], frames: int = WINDOW_FRAMES
    ) -> tuple[Memory, list[Floats]]:
        """The memory, and [windows, rows, width] after each of these encoder layers, counted from 1."""
        encoder = self._cores.session(self._recipes()[0], self._alone)
        names = [output.name for output in encoder.get_outputs() if output.name.startswith("memory.")]
        feeds = {
            "power": np.stack([power_spectrum(window, frames) for window in windows]),
            "layer_rows": [len(windows) * frames if layers else 0],
            **self._feeds(encoder),
        }
        outputs = encoder.run([*names, *(f"layer.{number}" for number in layers)], feeds)
        inner = [rows.reshape(len(windows), -1, self.dimensions.width) for rows in outputs[len(names) :]]
        return dict(zip(names, outputs, strict=False)), inner

    def decoding(self, memory: Memory) -> Decoding:
        """Start to decode. The decoding takes `memory` over, and reorders it as windows are dropped."""
        decoder = self._cores.session(self._recipes()[1])
        if self._precision == "float16":
            return DeviceDecoding(decoder, self.dimensions, memory, self._feeds(decoder), self.device)
        return HostDecoding(decoder, self.dimensions, memory, self._feeds(decoder))

    def _recipes(self) -> tuple[Recipe, Recipe]:
        shared, adapters = (self.checkpoint, self._precision), tuple(self.adapters)
        return Recipe(*shared, "encoder", adapters, self.shortcut), Recipe(*shared, "decoder", adapters)

    def _feeds(self, session: Session) -> dict[str, Floats]:
        names = (given.name for given in session.get_inputs()) if self.adapters else ()
        return {name: self.adapters[name] for name in names if name in self.adapters}
