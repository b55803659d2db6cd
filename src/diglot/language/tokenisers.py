"""Turning speech into symbols, whose n-grams tell languages apart."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from diglot.whisper.model import Floats

Symbols = NDArray[np.int32]
Layers = Mapping[int, Floats]  # [frames, width] by the number of the encoder layer

_ENTRIES, _FRAMES_PER_ENTRY = 512, 20
_DIMENSIONS = 96


class Tokeniser(Protocol):
    @property
    def size(self) -> int:
        """Its symbols are `range(size)`."""

    def tokenise(self, sound: Floats, layers: Layers) -> Symbols: ...


@dataclass(frozen=True, slots=True, eq=False)
class Codebook:
    """Names each 40 ms of an encoder layer by the nearest of its entries."""

    layer: int
    centre: Floats
    projection: Floats  # [width, dimensions]
    entries: Floats  # [size, dimensions], of length one

    @classmethod
    def fit(cls, layer: int, frames: Floats) -> "Codebook":
        from sklearn.cluster import KMeans  # slow to import, and only fitting needs it

        centre, spread = frames.mean(axis=0), frames.std(axis=0) + 1e-6
        scaled = (frames - centre) / spread
        variances, axes = (
            part[..., -_DIMENSIONS:] for part in np.linalg.eigh(scaled.T @ scaled / len(scaled))
        )
        projection = (axes / np.maximum(variances, 1e-6) ** 0.25 / spread[:, None]).astype(np.float32)
        size = int(np.clip(len(frames) // _FRAMES_PER_ENTRY, 2, _ENTRIES))
        clusters = KMeans(size, init="random", n_init=1, max_iter=10, random_state=0)
        return cls(
            layer,
            centre,
            projection,
            _unit(clusters.fit(_unit((frames - centre) @ projection)).cluster_centers_),
        )

    @property
    def size(self) -> int:
        return len(self.entries)

    def tokenise(self, sound: Floats, layers: Layers) -> Symbols:
        points = (layers[self.layer][::2] - self.centre) @ self.projection
        return without_repeats((points @ self.entries.T).argmax(axis=1))


def without_repeats(symbols: NDArray[np.integer]) -> Symbols:
    return np.asarray(symbols[np.diff(symbols, prepend=-1) != 0].astype(np.int32))


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9), np.float32)
