"""Guessing where the speaker changes, since people mostly keep to one language.

A voice here is the long-term spectrum of a phrase, microphone and room included. That is enough for
the guess, and far too little to name a speaker.
"""

from collections.abc import Sequence

import numpy as np

from diglot.audio.phrases import Phrase, sound_of
from diglot.audio.speech import Passage
from diglot.language.scores import Scores
from diglot.whisper.features import FRAME_SAMPLES, mel_filters, power_spectrum

_CHANGE_WEIGHTS = np.array([-2.27, 0.19, -6.51, -0.85])  # from `python -m benchmarks.fit`
_BANDS = 80
_VOICED_RANGE = 4.5  # natural log of power, below a phrase's loud frames


def speaker_changes(passage: Passage, phrases: Sequence[Phrase]) -> Scores:
    """The chance that each phrase has another speaker than the one before."""
    return np.append(1, 1 / (1 + np.exp(-change_features(passage, phrases) @ _CHANGE_WEIGHTS)))


def change_features(passage: Passage, phrases: Sequence[Phrase]) -> Scores:
    """Between each phrase and the next: [1, odds of a break, likeness, uncertainty of the likeness]."""
    filters = mel_filters(_BANDS)
    means, counts, scatter = [], [], np.zeros((_BANDS, _BANDS))
    for phrase in phrases:
        sound = sound_of(passage, phrase)
        power = power_spectrum(sound, len(sound) // FRAME_SAMPLES) @ filters + 1e-7
        level = np.log(power.sum(axis=1))
        frames = np.log(power[level > np.percentile(level, 90) - _VOICED_RANGE])
        means.append(frames.mean(axis=0))
        counts.append(len(frames))
        scatter += (frames - means[-1]).T @ (frames - means[-1])
    # Directions in which the sounds of one phrase differ say little about its speaker.
    spread = np.linalg.cholesky(scatter / sum(counts) + 0.2 * np.eye(_BANDS))
    points = np.linalg.solve(spread, (means - np.mean(means, axis=0)).T).T
    points /= np.linalg.norm(points, axis=1, keepdims=True) + 1e-9
    breaks, noise = np.clip([phrase.after_break for phrase in phrases[1:]], 0.01, 0.98), 1 / np.array(counts)
    likeness = (points[1:] * points[:-1]).sum(axis=1)
    return np.column_stack(
        [np.ones(len(breaks)), np.log(breaks / (1 - breaks)), likeness, np.log(noise[1:] + noise[:-1])]
    )
