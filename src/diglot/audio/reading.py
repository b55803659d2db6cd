"""Opening a recording, wherever it comes from, as a lazy stream of 16 kHz blocks."""

import os
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any, BinaryIO, Protocol, Self

import numpy as np

from diglot.audio.arrays import ARRAY_NAME, ArrayTrack
from diglot.audio.blocks import Block, crop, regroup
from diglot.audio.channels import split_into_lanes
from diglot.audio.decoding import ContainerTrack
from diglot.audio.options import AudioOptions
from diglot.audio.resampling import TimedFrame, resample
from diglot.audio.sources import name_of, open_bytes
from diglot.audio.timeline import format_time
from diglot.errors import AudioError

AudioSource = str | os.PathLike[str] | BinaryIO | np.ndarray[Any, Any]

_DEFAULTS = AudioOptions()


class _Track(Protocol):
    length: float | None
    warnings: list[str]

    @property
    def position(self) -> float: ...

    def frames(self) -> Iterator[TimedFrame]: ...


class Recording:
    """An open recording, made by `open_audio`, that can be read once.

    `duration` is the number of seconds that will be read, if known. `warnings` grows, and its last
    line may be revised, until the last block has been read. Each block has `lanes` rows.
    """

    def __init__(self, name: str, track: _Track, options: AudioOptions, resources: ExitStack) -> None:
        self.name = name
        self.warnings = track.warnings
        self.duration = _duration(track.length, options)
        pieces = resample(track.frames(), downmix_surround=not options.channel_names)
        blocks = regroup(crop(pieces, options.start, options.end))
        first = next(blocks, None)
        if first is None:
            raise _nothing_in_span(name, track, options)
        self.lanes = len(first.samples)
        _check_channels(name, self.lanes, options.channel_names)
        self._blocks: Iterator[Block] | None = chain([first], blocks)
        self._resources = resources.pop_all()

    def blocks(self) -> Iterator[Block]:
        """Yield the audio lazily and in time order, with one lane for each party."""
        if self._blocks is None:
            raise AudioError(f"{self.name}: already read or closed; open it again")
        blocks, self._blocks = self._blocks, None
        return regroup(split_into_lanes(blocks, self.lanes))

    def close(self) -> None:
        """Release the file, unless the caller opened it."""
        self._blocks = None
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def open_audio(source: AudioSource, options: AudioOptions = _DEFAULTS) -> Recording:
    """Open a path, a binary file object or an array. Raises AudioError unless some audio can be read."""
    with ExitStack() as stack:
        if isinstance(source, np.ndarray):
            return Recording(ARRAY_NAME, ArrayTrack(source, options), options, stack)
        name = name_of(source)
        track = ContainerTrack(open_bytes(source, name, stack), name, options)
        stack.callback(track.close)
        return Recording(name, track, options, stack)


def _duration(length: float | None, options: AudioOptions) -> float | None:
    if length is None or length <= options.start:
        return None
    return min(length, options.end or length) - options.start


def _nothing_in_span(name: str, track: _Track, options: AudioOptions) -> AudioError:
    start = format_time(options.start)
    if options.end is not None and track.position > options.start:
        return AudioError(f"{name}: there is no audio from {start} to {format_time(options.end)}")
    if not options.start:
        return AudioError(f"{name}: the audio track is empty")
    cut = ", which is cut short or damaged" if track.warnings else ""
    length = format_time(track.position)
    return AudioError(f"{name}: the start ({start}) is past the end of the audio ({length}){cut}")


def _check_channels(name: str, channels: int, names: tuple[str, ...]) -> None:
    if names and len(names) != channels:
        has = "1 channel" if channels == 1 else f"{channels} channels"
        raise AudioError(
            f"{name}: the audio has {has}, so {len(names)} channel names do not fit; give {channels}, or none"
        )
