"""Whisper's view of sound: frames of power spectrum, and the mel filters that the encoder applies to them."""

import numpy as np
from numpy.typing import NDArray

SAMPLE_RATE = 16_000
FRAME_S = 0.02  # one encoder output
FRAME_SAMPLES = 320
WINDOW_S = 30.0
WINDOW_FRAMES = 1500
LONGEST_S = 29.4  # of speech in a window
SPECTRUM_BINS = 201

_FFT_SIZE = 400
_HOP = 160
_TAPER = np.hanning(_FFT_SIZE + 1)[:-1].astype(np.float32)


def power_spectrum(samples: NDArray[np.float32], frames: int) -> NDArray[np.float32]:
    """[2 * frames, SPECTRUM_BINS] of the samples, with silence added or the end cut to fill `frames`."""
    filled = np.zeros(frames * FRAME_SAMPLES, np.float32)
    filled[: len(samples)] = samples[: len(filled)]
    padded = np.pad(filled, _FFT_SIZE // 2, mode="reflect")
    slices = np.lib.stride_tricks.sliding_window_view(padded, _FFT_SIZE)[:-1:_HOP]
    spectrum = np.fft.rfft(slices * _TAPER)
    return np.asarray(spectrum.real**2 + spectrum.imag**2, np.float32)


def mel_filters(bins: int) -> NDArray[np.float32]:
    """[SPECTRUM_BINS, bins] triangles of equal area on Slaney's scale: linear to 1 kHz, then logarithmic."""
    knee, log_step = 15.0, np.log(6.4) / 27
    mels = np.linspace(0, knee + np.log(SAMPLE_RATE / 2 / 1000) / log_step, bins + 2)
    edges_hz = np.where(mels < knee, mels * 1000 / knee, 1000 * np.exp((mels - knee) * log_step))
    hz = np.linspace(0, SAMPLE_RATE / 2, SPECTRUM_BINS)[:, None]
    low, centre, high = edges_hz[:-2], edges_hz[1:-1], edges_hz[2:]
    triangles = np.maximum(0, np.minimum((hz - low) / (centre - low), (high - hz) / (high - centre)))
    filters: NDArray[np.float32] = (triangles * 2 / (high - low)).astype(np.float32)
    return filters
