"""From decoded frames of any rate and layout to 16 kHz float samples."""

from collections.abc import Iterable, Iterator

import av
import numpy as np

from diglot.audio.blocks import SAMPLE_RATE, Block, Samples

_BATCH_S = 4
_LOUDEST = 8.0  # float formats may pass full scale; only damage passes it this far

TimedFrame = tuple[float, av.AudioFrame]


def is_surround(layout: av.AudioLayout) -> bool:
    """Smaller layouts do not count: encoders label any three or four microphones 2.1, 3.0 or quad."""
    return layout.nb_channels >= 5 and any(channel.name == "FC" for channel in layout.channels)


def resample(frames: Iterable[TimedFrame], *, downmix_surround: bool) -> Iterator[Block]:
    """Yield pieces with one row for each channel, starting afresh at each gap or change of format."""
    run: _Run | None = None
    for time, frame in frames:
        if run is None or not run.accept(time, frame):
            if run is not None:
                yield from run.drain(last=True)
            run = _Run(time, frame, downmix_surround and is_surround(frame.layout))
        if run.is_full():
            yield from run.drain(last=False)
    if run is not None:
        yield from run.drain(last=True)


class _Run:
    """Contiguous frames of one format. They are converted in batches, as frames last only milliseconds."""

    def __init__(self, time: float, frame: av.AudioFrame, downmix: bool) -> None:
        self._fifo = av.AudioFifo()
        self._resampler = av.AudioResampler(format="flt", rate=SAMPLE_RATE, threads=1)
        self._rate = frame.sample_rate
        self._channels = frame.layout.nb_channels
        self._weights = _dialogue_weights(frame.layout) if downmix else None
        self._next_time = time
        self._position = round(time * SAMPLE_RATE)
        self.accept(time, frame)

    def accept(self, time: float, frame: av.AudioFrame) -> bool:
        """Queue the frame if it continues the run."""
        if abs(time - self._next_time) > 1e-4:
            return False
        frame.pts = None
        try:
            self._fifo.write(frame)
        except ValueError:  # another rate, layout or sample format
            return False
        self._next_time = time + frame.samples / self._rate
        return True

    def is_full(self) -> bool:
        return self._fifo.samples >= _BATCH_S * self._rate

    def drain(self, *, last: bool) -> Iterator[Block]:
        batch = self._fifo.read()
        converted = self._resampler.resample(batch) if batch is not None else []
        if last:
            converted += self._resampler.resample(None)
        for frame in filter(None, converted):
            piece = Block.at(self._position, self._rows(frame))
            self._position = piece.stop
            yield piece

    def _rows(self, frame: av.AudioFrame) -> Samples:
        rows = frame.to_ndarray().reshape(-1, self._channels).T
        finite: Samples = np.where(np.abs(rows) <= _LOUDEST, rows, 0).astype(np.float32, copy=False)
        return finite if self._weights is None else self._weights @ finite


def _dialogue_weights(layout: av.AudioLayout) -> Samples:
    """Favour the centre. Keep LFE, unlike a player: six microphones get labelled 5.1 too."""
    return np.array([[0.7 if channel.name == "FC" else 0.35 for channel in layout.channels]], np.float32)
