"""A NumPy array as an audio track."""

from collections.abc import Iterator
from typing import Any

import av
import numpy as np
import numpy.typing as npt

from diglot.audio.blocks import SAMPLE_RATE
from diglot.audio.options import MAX_CHANNELS, AudioOptions
from diglot.audio.resampling import TimedFrame
from diglot.errors import AudioError

ARRAY_NAME = "audio array"


class ArrayTrack:
    """Samples shaped [n], [channels, n] or [n, channels], converted a second at a time."""

    def __init__(self, array: npt.NDArray[Any], options: AudioOptions) -> None:
        if options.track not in (None, 1):
            raise AudioError(f"{ARRAY_NAME}: there is no audio track {options.track}; an array has one")
        self._samples = _by_time(array)
        self._zero, self._full_scale = _scale(array)
        self._rate = int(options.sample_rate or SAMPLE_RATE)
        self._start = options.start
        self.warnings: list[str] = []
        self.position = len(self._samples) / self._rate
        self.length: float | None = self.position

    def frames(self) -> Iterator[TimedFrame]:
        layout = f"{self._samples.shape[1]} channels"
        for second in range(max(0, int(self._start) - 1), -(-len(self._samples) // self._rate)):
            part = self._samples[second * self._rate : (second + 1) * self._rate].astype(np.float64)
            packed = ((part - self._zero) / self._full_scale).astype(np.float32).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(packed, format="flt", layout=layout)
            frame.sample_rate = self._rate
            yield float(second), frame


def _by_time(array: npt.NDArray[Any]) -> npt.NDArray[Any]:
    if array.dtype.kind not in "fiu":
        raise AudioError(f"{ARRAY_NAME}: samples must be floats or integers, not {array.dtype}")
    if array.size == 0:
        raise AudioError(f"{ARRAY_NAME}: the array is empty")
    if array.ndim == 1:
        return array[:, None]
    if array.ndim != 2 or min(array.shape) > MAX_CHANNELS:
        raise AudioError(
            f"{ARRAY_NAME}: expected the shape (n,), (channels, n) or (n, channels) "
            f"with up to {MAX_CHANNELS} channels, not {array.shape}"
        )
    return array if array.shape[0] > array.shape[1] else array.T


def _scale(array: npt.NDArray[Any]) -> tuple[float, float]:
    """The values that stand for silence and for the distance from there to full scale."""
    if array.dtype.kind != "f" and array.itemsize <= 4:
        half = 2.0 ** (8 * array.itemsize - 1)
        return half if array.dtype.kind == "u" else 0.0, half
    extremes = np.abs([float(array.min()), float(array.max())])
    if not np.isfinite(extremes).all():
        raise AudioError(f"{ARRAY_NAME}: some samples are NaN or infinite")
    # Floats and int64 often hold PCM values that were cast without scaling.
    peak = float(extremes.max())
    if array.dtype.kind == "f" and peak <= 8:
        return 0.0, 1.0
    return 0.0, next((scale for scale in (2.0**15, 2.0**23, 2.0**31) if peak <= scale), peak)
