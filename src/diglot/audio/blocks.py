"""The unit in which audio flows, and the stage that makes pieces of any length into such units."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import numpy.typing as npt

SAMPLE_RATE = 16_000
BLOCK_SAMPLES = 4 * SAMPLE_RATE
LONGEST_FILLED_GAP = 3 * SAMPLE_RATE

Samples = npt.NDArray[np.float32]


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    """A few seconds of 16 kHz audio, shaped [lanes, n], from `start` seconds into the recording."""

    start: float
    samples: Samples

    @classmethod
    def at(cls, first: int, samples: Samples) -> Self:
        """The block that begins at sample number `first` of the recording."""
        return cls(first / SAMPLE_RATE, samples)

    @property
    def first(self) -> int:
        """The number, in the recording, of the block's first sample."""
        return round(self.start * SAMPLE_RATE)

    @property
    def stop(self) -> int:
        """The number of the sample after the block's last."""
        return self.first + int(self.samples.shape[1])

    @property
    def end(self) -> float:
        return self.stop / SAMPLE_RATE

    def continues(self, earlier: Self) -> bool:
        """Whether this block follows `earlier` without a gap or a change in the number of rows."""
        return self.first == earlier.stop and len(self.samples) == len(earlier.samples)


def crop(pieces: Iterable[Block], start: float, end: float | None) -> Iterator[Block]:
    """Keep what lies in [start, end), with overlaps trimmed and short gaps filled with silence."""
    position = round(start * SAMPLE_RATE)
    limit = None if end is None else round(end * SAMPLE_RATE)
    for piece in pieces:
        first = max(piece.first, position)
        stop = piece.stop if limit is None else min(piece.stop, limit)
        if first < stop:
            if 0 < first - position <= LONGEST_FILLED_GAP:
                yield Block.at(position, np.zeros((len(piece.samples), first - position), np.float32))
            yield Block.at(first, piece.samples[:, first - piece.first : stop - piece.first])
            position = stop
        if stop == limit:
            return


def regroup(pieces: Iterable[Block]) -> Iterator[Block]:
    """Yield blocks of BLOCK_SAMPLES, and shorter ones only where the audio stops or changes shape."""
    rest: Block | None = None
    for piece in pieces:
        if rest is not None and piece.continues(rest):
            piece = Block(rest.start, np.concatenate([rest.samples, piece.samples], axis=1))
        elif rest is not None:
            yield _slice(rest, 0)
        count, remainder = divmod(piece.samples.shape[1], BLOCK_SAMPLES)
        for index in range(count):
            yield _slice(piece, index)
        rest = _slice(piece, count) if remainder else None
    if rest is not None:
        yield rest


def _slice(piece: Block, index: int) -> Block:
    offset = index * BLOCK_SAMPLES
    return Block.at(piece.first + offset, piece.samples[:, offset : offset + BLOCK_SAMPLES].copy())
