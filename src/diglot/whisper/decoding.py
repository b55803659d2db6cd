"""The decoder's state between steps: in NumPy's hands on a CPU, or left on a GPU."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from diglot.runtime import Device, Session
from diglot.whisper.checkpoint import Dimensions
from diglot.whisper.memory import Memory, windows_in
from diglot.whisper.weights import Floats

Tensors = Mapping[str, NDArray[Any]]

_CACHE_STEP = 16  # the cache grows by this many tokens
_KINDS = ("keys", "values")


@dataclass(frozen=True, slots=True)
class Step:
    """New tokens for each window: a chain of text, or the last token of each beam."""

    tokens: NDArray[np.int64]  # [windows, new]
    positions: NDArray[np.int64]  # [new], in the text
    slots: NDArray[np.int64]  # [windows, new], where in the cache to store them
    sees_slots: NDArray[np.bool_]  # [windows, new, slots], the stored tokens that each attends to
    sees_new: NDArray[np.bool_]  # [new, new]

    def feeds(self, capacity: int, wanted: Sequence[int]) -> dict[str, NDArray[Any]]:
        windows, new, slots = self.sees_slots.shape
        mask = np.full((windows, 1, new, capacity + new), -np.inf, np.float32)
        mask[:, 0, :, :slots][self.sees_slots] = 0
        mask[:, 0, :, capacity:][:, self.sees_new] = 0
        return {
            "tokens": self.tokens,
            "positions": self.positions,
            "mask": mask,
            "wanted": np.asarray(wanted, np.int64),
        }

    def growth(self, capacity: int) -> int:
        """The slots that a cache of this capacity must gain."""
        return max(0, -((capacity - int(self.sees_slots.shape[2])) // _CACHE_STEP) * _CACHE_STEP)


class Decoding(ABC):
    """A batch of windows, which all advance by the same number of tokens."""

    def read(self, tokens: NDArray[np.int64], wanted: Sequence[int] = (-1,)) -> tuple[Floats, Floats]:
        """Feed each window the start of its text, [windows, tokens], into the first slots. See `step`."""
        windows, count = tokens.shape
        places, unseen = np.arange(count), np.zeros((windows, count, count), bool)
        return self.step(
            Step(tokens, places, np.tile(places, (windows, 1)), unseen, np.tri(count, dtype=bool)), wanted
        )

    @abstractmethod
    def step(self, step: Step, wanted: Sequence[int]) -> tuple[Floats, Floats]:
        """Run the decoder on the new tokens, and store them in the cache.

        Returns the natural-log probabilities of the token after each `wanted` one, [windows, wanted,
        vocabulary], and the alignment heads' attention, [windows, new, frames].
        """

    @abstractmethod
    def drop(self, window: int) -> None:
        """Stop decoding a window. The last one takes its place in the batch."""


class HostDecoding(Decoding):
    """Writes each step's keys and values into its arrays, so that no cache is copied."""

    def __init__(self, session: Session, dimensions: Dimensions, memory: Memory, adapters: Tensors) -> None:
        self._session, self._memory, self._adapters = session, dict(memory), adapters
        self._layers = range(dimensions.decoder_layers)
        self._keys, self._values = _empty_caches(
            dimensions, (len(self._layers), windows_in(memory)), 0, np.float32
        )
        self._outputs = ["log_probs", "attention"]
        self._outputs += [f"new.{layer}.{kind}" for kind in _KINDS for layer in self._layers]

    def step(self, step: Step, wanted: Sequence[int]) -> tuple[Floats, Floats]:
        if growth := step.growth(self._keys.shape[-1]):
            self._keys = np.pad(self._keys, [(0, 0)] * 4 + [(0, growth)])
            self._values = np.pad(self._values, [(0, 0)] * 3 + [(0, growth), (0, 0)])
        feeds = {**step.feeds(self._keys.shape[-1], wanted), **self._memory, **self._adapters}
        for layer in self._layers:
            feeds[f"past.{layer}.keys"], feeds[f"past.{layer}.values"] = (
                self._keys[layer],
                self._values[layer],
            )
        log_probs, attention, *added = self._session.run(self._outputs, feeds)
        keys, values = np.split(np.stack(added).transpose(1, 3, 0, 2, 4), 2, axis=2)
        rows = np.arange(len(step.tokens))[:, None]
        self._keys[:, rows, :, :, step.slots], self._values[:, rows, :, step.slots] = keys, values
        return log_probs, attention

    def drop(self, window: int) -> None:
        for name, array in self._memory.items():
            array[window] = array[-1]
            self._memory[name] = array[:-1]
        for cache in (self._keys, self._values):
            cache[:, window] = cache[:, -1]
        self._keys, self._values = self._keys[:, :-1], self._values[:, :-1]


class DeviceDecoding(Decoding):
    """For the float16 graph, which returns whole caches. They and the memory stay on the device.

    A dropped window keeps its row, which costs a GPU less than moving the others.
    """

    def __init__(
        self, session: Session, dimensions: Dimensions, memory: Memory, adapters: Tensors, device: Device
    ) -> None:
        self._session, self._dimensions, self._device = session, dimensions, device
        self._windows, self._capacity = windows_in(memory), _CACHE_STEP
        self._rows = list(range(self._windows))
        self._caches = [f"{layer}.{kind}" for layer in range(dimensions.decoder_layers) for kind in _KINDS]
        empty = _empty_caches(dimensions, (self._windows,), self._capacity, np.float16)
        past = {f"past.{name}": empty[index % 2] for index, name in enumerate(self._caches)}
        self._resident = {name: device.put(array) for name, array in {**memory, **adapters, **past}.items()}

    def step(self, step: Step, wanted: Sequence[int]) -> tuple[Floats, Floats]:
        binding = self._session.io_binding()
        feeds = self._feeds(step, wanted)  # the binding holds no reference to them
        for name, array in feeds.items():
            binding.bind_cpu_input(name, array)
        for name, value in self._resident.items():
            binding.bind_ortvalue_input(name, value)
        for name in ("log_probs", "attention"):
            binding.bind_output(name, "cpu")
        for name in self._caches:
            binding.bind_output(f"next.{name}", self._device.kind, self._device.number)
        self._session.run_with_iobinding(binding)
        log_probs, attention, *caches = binding.get_outputs()
        self._resident |= {f"past.{name}": cache for name, cache in zip(self._caches, caches, strict=True)}
        return log_probs.numpy()[self._rows], attention.numpy()[self._rows]

    def drop(self, window: int) -> None:
        self._rows[window] = self._rows[-1]
        self._rows.pop()

    def _feeds(self, step: Step, wanted: Sequence[int]) -> dict[str, NDArray[Any]]:
        growth = step.growth(self._capacity)
        self._capacity += growth
        sources = np.zeros(self._windows, int)  # a dropped row repeats the first
        sources[self._rows] = range(len(self._rows))
        whole = Step(
            step.tokens[sources], step.positions, step.slots[sources], step.sees_slots[sources], step.sees_new
        )
        room = _empty_caches(self._dimensions, (self._windows,), growth, np.float16)
        places = whole.slots[:, None, :, None] == np.arange(self._capacity)
        return whole.feeds(self._capacity, wanted) | {
            "places": places.astype(np.float16),
            **{f"room.{kind}": array for kind, array in zip(_KINDS, room, strict=True)},
        }


def _empty_caches(
    dimensions: Dimensions, leading: tuple[int, ...], slots: int, dtype: type[np.generic]
) -> tuple[NDArray[Any], NDArray[Any]]:
    heads, size = dimensions.heads, dimensions.width // dimensions.heads
    return np.zeros((*leading, heads, size, slots), dtype), np.zeros((*leading, heads, slots, size), dtype)
