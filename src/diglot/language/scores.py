"""Whisper's own opinion of a phrase's language, and how to turn it into calibrated evidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from diglot.whisper.features import FRAME_S, FRAME_SAMPLES, WINDOW_FRAMES
from diglot.whisper.model import Floats, Whisper

Scores = NDArray[np.float64]  # [phrases, languages], natural log
Batch = tuple[int, list[int]]  # a window length in frames, and the numbers of some sounds

_FRAME_STEP = 25
_BATCH_FRAMES = 2400
_TYPICAL_S = 2.5


@dataclass(frozen=True, slots=True)
class Calibration:
    """Weights that make one or more models' scores a log-likelihood."""

    trust: tuple[float, ...]  # per model, at a typical length
    trust_per_log_length: tuple[float, ...]
    rarity: float  # Whisper leans to its big languages. Its tokens are in order of training data.

    def evidence(self, scores: Sequence[Scores], seconds: Scores, rarity: float | None = None) -> Scores:
        length = np.log(seconds / _TYPICAL_S)[:, None]
        evidence: Scores = (self.rarity if rarity is None else rarity) * np.log(
            np.arange(scores[0].shape[1]) + 2.0
        )
        for part, trust, slope in zip(scores, self.trust, self.trust_per_log_length, strict=True):
            evidence = evidence + (trust + slope * length) * part
        return evidence


def language_scores(
    model: Whisper, sounds: Sequence[Floats], languages: Sequence[str], silence_s: float
) -> Scores:
    """The model's log-probability of each language's token, for each sound on a window of its own."""
    tokens = [model.vocabulary.languages[language] for language in languages]
    scores = np.zeros((len(sounds), len(languages)))

    def score(batch: Batch) -> None:
        frames, indices = batch
        decoding = model.decoding(model.encode([sounds[index] for index in indices], frames))
        log_probs, _ = decoding.read(np.full((len(indices), 1), model.vocabulary.start))
        scores[indices] = log_probs[:, 0, tokens]

    model.map(score, batches_by_length(sounds, silence_s, _FRAME_STEP))
    return scores


def batches_by_length(sounds: Sequence[Floats], silence_s: float, step: int) -> list[Batch]:
    """The sounds by the window that they need, rounded up to `step` frames. The largest batch comes first."""
    by_length = defaultdict(list)
    for index, sound in enumerate(sounds):
        frames = len(sound) // FRAME_SAMPLES + round(silence_s / FRAME_S)
        by_length[min(WINDOW_FRAMES, -(-frames // step) * step)].append(index)
    batches = [
        (frames, indices[first : first + _BATCH_FRAMES // frames])
        for frames, indices in by_length.items()
        for first in range(0, len(indices), _BATCH_FRAMES // frames)
    ]
    return sorted(batches, key=lambda batch: -batch[0] * len(batch[1]))
