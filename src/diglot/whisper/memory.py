"""The encoder's output as the decoder reads it: tensors by name, with the windows on the first axis."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Memory = dict[str, NDArray[Any]]

_ROW_AXES = {"keys": 3, "key_offset": 3, "values": 2}
_UNSEEN = {"i": 1 << 30, "f": 1 << 14}  # as a key's offset, by the kind of number: no query attends to it


def windows_in(memory: Memory) -> int:
    return len(next(iter(memory.values())))


def rows_in(memory: Memory) -> int:
    return int(memory["memory.0.values"].shape[_ROW_AXES["values"]])


def one_window(memory: Memory, index: int) -> Memory:
    return {name: tensor[index : index + 1] for name, tensor in memory.items()}


def joined(parts: Iterable[Memory], windows: int, rows: int) -> Memory:
    """One memory of so many windows, each filled up to `rows` with rows that the decoder ignores."""
    memory: Memory = {}
    first = 0
    for part in parts:
        for name, tensor in part.items():
            if not first:
                memory[name] = _blank(name.rpartition(".")[2], tensor, windows, rows)
            memory[name][first:][tuple(map(slice, tensor.shape))] = tensor
        first += windows_in(part)
    return memory


def _blank(kind: str, like: NDArray[Any], windows: int, rows: int) -> NDArray[Any]:
    shape = [windows, *like.shape[1:]]
    if kind in _ROW_AXES:
        shape[_ROW_AXES[kind]] = rows
    if kind == "key_offset":
        return np.full(shape, _UNSEEN[like.dtype.kind], like.dtype)
    return np.zeros(shape, like.dtype)
