"""Whisper's own opinion of a phrase's language, and how to turn it into calibrated evidence."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from diglot.whisper.features import FRAME_S, FRAME_SAMPLES, WINDOW_FRAMES
from diglot.whisper.model import Floats, Whisper

Scores = NDArray[np.float64]  # [phrases, languages], natural log

_FRAME_STEP = 25
_BATCH_FRAMES = 3000
_TYPICAL_S = 2.5
_UNKNOWN = -20.0  # for a language that a model has no token for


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
    tokens = np.array([model.vocabulary.languages.get(language, -1) for language in languages])
    scores = np.zeros((len(sounds), len(languages)))
    for frames, batch in batches_by_length(sounds, silence_s, _FRAME_STEP):
        decoding = model.decoding(model.encode([sounds[index] for index in batch], frames))
        log_probs, _ = decoding.read(np.full((len(batch), 1), model.vocabulary.start))
        scores[batch] = np.where(tokens >= 0, log_probs[:, 0, tokens], _UNKNOWN)
    return scores


def batches_by_length(
    sounds: Sequence[Floats], silence_s: float, step: int
) -> Iterator[tuple[int, list[int]]]:
    """A window length in frames, rounded up to `step`, and the numbers of some sounds that need it."""
    by_length = defaultdict(list)
    for index, sound in enumerate(sounds):
        frames = len(sound) // FRAME_SAMPLES + round(silence_s / FRAME_S)
        by_length[min(WINDOW_FRAMES, -(-frames // step) * step)].append(index)
    for frames, indices in by_length.items():
        size = _BATCH_FRAMES // frames
        for first in range(0, len(indices), size):
            yield frames, indices[first : first + size]
