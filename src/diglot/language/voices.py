"""Guessing where the speaker changes, since people mostly keep to one language.

A voice here is the long-term spectrum of a phrase, microphone and room included. That is enough for
the guess, and far too little to name a speaker.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diglot.audio.speech import Floats
from diglot.language.scores import Scores
from diglot.whisper.features import FRAME_SAMPLES, mel_filters, power_spectrum

_CHANGE_WEIGHTS = np.array([-2.27, 0.19, -6.51, -0.85])  # from `python -m benchmarks.fit`
_BANDS = 80
_FILTERS = mel_filters(_BANDS)
_VOICED_RANGE = 4.5  # natural log of power, below a phrase's loud frames


@dataclass(frozen=True, slots=True)
class Voice:
    mean: Scores  # of the voiced frames' log-mel spectra
    frames: int
    scatter: Scores

    @classmethod
    def of(cls, sound: Floats) -> "Voice":
        power = power_spectrum(sound, len(sound) // FRAME_SAMPLES) @ _FILTERS + 1e-7
        level = np.log(power.sum(axis=1))
        frames = np.log(power[level > np.percentile(level, 90) - _VOICED_RANGE])
        mean = frames.mean(axis=0)
        return cls(mean, len(frames), (frames - mean).T @ (frames - mean))


def speaker_changes(voices: Sequence[Voice], after_breaks: Sequence[float]) -> Scores:
    """The chance that each phrase has another speaker than the one before."""
    return np.append(1, 1 / (1 + np.exp(-change_features(voices, after_breaks) @ _CHANGE_WEIGHTS)))


def change_features(voices: Sequence[Voice], after_breaks: Sequence[float]) -> Scores:
    """Between each phrase and the next: [1, odds of a break, likeness, uncertainty of the likeness]."""
    means, counts = np.array([voice.mean for voice in voices]), [voice.frames for voice in voices]
    scatter = np.sum([voice.scatter for voice in voices], axis=0, dtype=np.float64)
    # Directions in which the sounds of one phrase differ say little about its speaker.
    spread = np.linalg.cholesky(scatter / sum(counts) + 0.2 * np.eye(_BANDS))
    points = np.linalg.solve(spread, (means - np.mean(means, axis=0)).T).T
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-9
    breaks, noise = np.clip(after_breaks[1:], 0.01, 0.98), 1 / np.array(counts)
    likeness = (points[1:] * points[:-1]).sum(axis=1)
    return np.column_stack(
        [np.ones(len(breaks)), np.log(breaks / (1 - breaks)), likeness, np.log(noise[1:] + noise[:-1])]
    )
