"""A recording, encoded anew as small speech that any browser plays and seeks in."""

import io
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np

from diglot.audio import SAMPLE_RATE, AudioOptions, Recording, open_audio
from diglot.audio.blocks import BLOCK_SAMPLES, Samples
from diglot.errors import AudioError

MEDIA_TYPE = "audio/webm"
MAX_HOURS = 24
# Long frames keep the container's share small. Above level 4, encoding takes twice as long.
_OPUS = {"b": "16000", "application": "voip", "frame_duration": "60", "compression_level": "4"}


def compress(path: Path, options: AudioOptions | None = None) -> bytes:
    """Mono Opus on the recording's own clock. Only decoded samples get through: no tags, no pictures."""
    buffer = io.BytesIO()
    with (
        open_audio(path, options or AudioOptions()) as recording,
        av.open(buffer, "w", format="webm", options={"fflags": "+bitexact"}) as container,
    ):
        stream = container.add_stream("libopus", SAMPLE_RATE, options=dict(_OPUS), layout="mono")
        assert isinstance(stream, av.AudioStream)
        position = 0
        for samples in _mono(recording):
            frame = av.AudioFrame.from_ndarray(samples[np.newaxis], format="flt", layout="mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, position
            container.mux(stream.encode(frame))
            position += len(samples)
        container.mux(stream.encode(None))
    return buffer.getvalue()


def _mono(recording: Recording) -> Iterator[Samples]:
    """All lanes together, with silence wherever the recording has a gap."""
    position = 0
    for block in recording.blocks():
        if max(block.end, recording.duration or 0) > MAX_HOURS * 3600:
            raise AudioError(f"{recording.name}: a page holds up to {MAX_HOURS} hours of sound")
        for first in range(position, block.first, BLOCK_SAMPLES):
            yield np.zeros(min(BLOCK_SAMPLES, block.first - first), np.float32)
        yield block.samples.sum(axis=0).clip(-1, 1)
        position = block.stop
