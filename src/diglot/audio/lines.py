"""Simulated phone lines: noise, a band limit, then a codec at 8 kHz."""

import io
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import soundfile
from scipy import signal

from diglot.audio.blocks import SAMPLE_RATE
from diglot.audio.speech import Floats
from diglot.errors import OptionError

Codec = Literal["mulaw", "alaw", "gsm"]

_LINE_RATE = 8000
_SUBTYPES = {"mulaw": "ULAW", "alaw": "ALAW", "gsm": "GSM610"}
_FLAT_BELOW_HZ = 200  # or coloured noise would spend its power below the band


@dataclass(frozen=True, slots=True)
class Line:
    """`snr_db` is measured before the band limit. Noise power falls as frequency to the `noise_slope`."""

    codec: Codec = "mulaw"
    band_hz: tuple[float, float] = (300, 3400)
    snr_db: float | None = None
    noise_slope: float = 0.0  # 0 is white, 1 pink, 2 brown

    def __post_init__(self) -> None:
        if self.codec not in _SUBTYPES:
            raise OptionError(f"the codec must be one of {', '.join(_SUBTYPES)}, not {self.codec!r}")
        if not 0 < self.band_hz[0] < self.band_hz[1] <= _LINE_RATE / 2:
            raise OptionError(f"a line's band must lie between 0 and 4,000 Hz, not {self.band_hz}")

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Line":
        """One of the lines that calls come in on, from good to barely usable."""
        codec = get_args(Codec)[rng.choice(3, p=(0.25, 0.25, 0.5))]
        band = (rng.uniform(150, 400), rng.uniform(3000, 3800))
        return cls(codec, band, rng.uniform(6, 26), max(0.0, rng.uniform(-0.5, 1.5)))

    def transmit(self, samples: Floats, seed: int | np.random.Generator = 0) -> Floats:
        """What comes out at the far end, at the same rate of 16 kHz and of the same length."""
        if not len(samples):
            return samples
        noisy = samples + self._noise(samples, np.random.default_rng(seed))
        band = signal.butter(4, self.band_hz, "bandpass", fs=SAMPLE_RATE, output="sos")
        narrow = signal.resample_poly(signal.sosfilt(band, noisy), _LINE_RATE, SAMPLE_RATE)
        coded = io.BytesIO()
        soundfile.write(coded, np.clip(narrow, -1, 1), _LINE_RATE, _SUBTYPES[self.codec], format="WAV")
        coded.seek(0)
        decoded, _ = soundfile.read(coded, len(narrow))
        return np.asarray(signal.resample_poly(decoded, SAMPLE_RATE, _LINE_RATE)[: len(samples)], np.float32)

    def _noise(self, samples: Floats, rng: np.random.Generator) -> Floats:
        if self.snr_db is None:
            return np.zeros_like(samples)
        noise = rng.normal(size=len(samples))
        if self.noise_slope:
            hz = np.maximum(np.fft.rfftfreq(len(noise), 1 / SAMPLE_RATE), _FLAT_BELOW_HZ)
            noise = np.fft.irfft(np.fft.rfft(noise) * hz ** (-self.noise_slope / 2), len(noise))
            noise /= np.sqrt(np.mean(noise**2))
        return np.asarray(noise * samples.std() * 10 ** (-self.snr_db / 20), np.float32)
