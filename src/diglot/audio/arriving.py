"""Audio with no container that arrives in pieces of any size, as from a microphone or a phone line."""

import io
from dataclasses import replace

import av
import numpy as np
import soundfile

from diglot.audio.blocks import SAMPLE_RATE, Samples
from diglot.audio.options import AudioOptions, parse_raw_format
from diglot.errors import OptionError

SAMPLE_BYTES = {
    "mulaw": 1,
    "alaw": 1,
    "u8": 1,
    "s8": 1,
    "s16le": 2,
    "s16be": 2,
    "s24le": 3,
    "s32le": 4,
    "f32le": 4,
}
_WAV_SUBTYPES = {"ULAW": "mulaw", "ALAW": "alaw", "PCM_U8": "u8", "FLOAT": "f32le"} | {
    f"PCM_{bits}": f"s{bits}le" for bits in (16, 24, 32)
}


class RawDecoder:
    """Turns bytes into 16 kHz samples, [lanes, n]. Channels are mixed into one lane unless they are named."""

    def __init__(self, options: AudioOptions) -> None:
        name, usual_rate = parse_raw_format(options.raw_format) if options.raw_format else (None, 0)
        if name not in SAMPLE_BYTES:
            raise OptionError(f"live audio needs its raw format named, as one of {', '.join(SAMPLE_BYTES)}")
        self._channels, names = options.raw_channels, options.channel_names
        if names and len(names) != self._channels:
            raise OptionError(f"{len(names)} channel names do not fit {self._channels} raw channels")
        self.lanes = len(names) or 1
        self._frame_bytes = SAMPLE_BYTES[name] * self._channels
        self.bytes_per_second = self._frame_bytes * (options.sample_rate or usual_rate)
        codec = av.CodecContext.create(f"pcm_{name}", "r")
        assert isinstance(codec, av.AudioCodecContext)
        codec.sample_rate, codec.layout = options.sample_rate or usual_rate, f"{self._channels} channels"
        self._codec = codec
        self._resampler = av.AudioResampler(format="flt", rate=SAMPLE_RATE, threads=1)
        self._rest = b""

    def decode(self, data: bytes) -> Samples:
        """A piece may end in the middle of a sample."""
        data = self._rest + data
        whole = len(data) - len(data) % self._frame_bytes
        self._rest = data[whole:]
        frames = self._codec.decode(av.Packet(data[:whole])) if whole else []
        return self._lanes([part for frame in frames for part in self._resampler.resample(frame)])

    def flush(self) -> Samples:
        """The few milliseconds that the resampler still holds."""
        return self._lanes(self._resampler.resample(None))

    def _lanes(self, frames: list[av.AudioFrame]) -> Samples:
        parts = [np.zeros(0, np.float32), *(frame.to_ndarray().ravel() for frame in frames if frame)]
        rows: Samples = np.nan_to_num(np.concatenate(parts)).clip(-1, 1).reshape(-1, self._channels).T
        return rows if self.lanes > 1 else rows.mean(axis=0, keepdims=True)


def is_whole(options: AudioOptions) -> bool:
    """Whether they choose no part of the audio."""
    return not options.start and options.end is None and options.track is None


def wav_samples(head: bytes, options: AudioOptions) -> tuple[int, AudioOptions] | None:
    """If the bytes open a WAV of plain samples: where those begin, and what they are."""
    if not head.startswith(b"RIFF") or (data := head.find(b"data")) < 0 or len(head) < data + 8:
        return None
    try:
        info = soundfile.info(io.BytesIO(head))
    except soundfile.SoundFileError:
        return None
    if info.subtype not in _WAV_SUBTYPES:
        return None
    raw_format = _WAV_SUBTYPES[info.subtype]
    described = replace(
        options, raw_format=raw_format, sample_rate=info.samplerate, raw_channels=info.channels
    )
    return data + 8, described
