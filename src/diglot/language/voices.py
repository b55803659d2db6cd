"""Voices as evidence of language: people mostly keep to one.

A voice here is the long-term spectrum of a phrase, microphone and room included. That is enough to
guess where the speaker changes, and far too little to name one.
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
_ALIKE = (0.4, 0.6)  # cosines from which two phrases may be, and probably are, of one voice
_MOST_WITNESSES = 3.0
_NEIGHBOURS = 2  # these already count, through the chain


class Voices:
    def __init__(self, passage: Passage, phrases: Sequence[Phrase]) -> None:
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
        self._cosines = points @ points.T
        self._counts = np.array(counts)
        self._breaks = np.clip([phrase.after_break for phrase in phrases], 0.01, 0.98)

    def change_features(self) -> Scores:
        """Between each phrase and the next: [1, odds of a break, likeness, uncertainty of the likeness]."""
        breaks, rarity = self._breaks[1:], 1 / self._counts
        likeness = np.diag(self._cosines, 1)
        return np.column_stack(
            [np.ones(len(breaks)), np.log(breaks / (1 - breaks)), likeness, np.log(rarity[1:] + rarity[:-1])]
        )

    def changes(self) -> Scores:
        """The chance that each phrase has another speaker than the one before."""
        return np.append(1, 1 / (1 + np.exp(-self.change_features() @ _CHANGE_WEIGHTS)))

    def habits(self, posterior: Scores, seconds: Scores) -> Scores:
        """Evidence for each phrase from the languages of like voices elsewhere in the passage."""
        order = np.arange(len(seconds))
        witnesses = np.interp(self._cosines, _ALIKE, (0, 1)) * np.minimum(seconds / 2.5, 1)
        witnesses[np.abs(order[:, None] - order) <= _NEIGHBOURS] = 0
        witnesses /= np.maximum(witnesses.sum(axis=1, keepdims=True) / _MOST_WITNESSES, 1)
        shares = seconds @ posterior / seconds.sum() + 0.01
        habits: Scores = self.changes()[:, None] * np.log1p(witnesses @ posterior / shares)
        return habits
