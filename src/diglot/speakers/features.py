"""What the shipped network hears in a voice. `python -m benchmarks.speakers fit` builds it."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from diglot.audio.speech import Floats
from diglot.runtime import Session
from diglot.whisper.features import FRAME_SAMPLES, SPECTRUM_BINS, power_spectrum

NETWORK = Path(__file__).parent / "network"
CHUNK = 160  # spectra of 10 ms: what the recurrent half of the network was trained on

_RMS = 0.04  # that half reads power, not its logarithm, so the level matters
_BATCH = 32
_SPARE = 24  # spectra that may go unheard rather than cost another chunk
# Bins of 40 Hz. Nothing above 4 kHz passes a phone line.
_SPEECH_BAND, _HIGH_BAND = slice(8, 85), slice(110, 175)
_NARROW = 10**-4.5  # the high band's share of the power


def hear(network: Session, sounds: Sequence[Floats]) -> Floats:
    """A row for each sound: 1 if it came through a phone line, else 0, and then the network's features."""
    sums: dict[int, list[Floats]] = {}
    chunks = ((index, chunk) for index, sound in enumerate(sounds) for chunk in _chunks(sound))
    while batch := list(islice(chunks, _BATCH)):
        power = np.stack([chunk for _, chunk in batch])
        narrow = power[..., _HIGH_BAND].sum(axis=(1, 2)) < _NARROW * power[..., _SPEECH_BAND].sum(axis=(1, 2))
        rows = np.column_stack([narrow, network.run(None, {"power": power})[0]])
        for (index, _), row in zip(batch, rows, strict=True):
            sums.setdefault(index, []).append(row)
    return np.stack([np.mean(rows, axis=0) for rows in sums.values()])


def _chunks(sound: Floats) -> Iterator[Floats]:
    levelled = sound * np.float32(_RMS / (sound.std() + 1e-9))
    power = power_spectrum(levelled, max(1, len(sound) // FRAME_SAMPLES))
    if len(power) <= CHUNK + _SPARE:
        yield np.resize(power[max(0, len(power) - CHUNK) // 2 :], (CHUNK, SPECTRUM_BINS))  # repeats, or cuts
        return
    for first in np.linspace(0, len(power) - CHUNK, -(-(len(power) - _SPARE) // CHUNK), dtype=int):
        yield power[first : first + CHUNK]
