"""Whisper's own opinion of a phrase's language, and how to turn it into calibrated evidence."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from diglot.whisper.features import FRAME_S, FRAME_SAMPLES, WINDOW_FRAMES
from diglot.whisper.memory import Memory, one_window, windows_in
from diglot.whisper.model import Floats, Whisper

Scores = NDArray[np.float64]  # [phrases, languages], natural log
Batch = tuple[int, list[int]]  # a window length in frames, and the numbers of some sounds

_FRAME_STEP = 20
_BATCH_FRAMES = 1500
_LEAST_BATCHES = 4  # so that a little work still fills two cores
_TYPICAL_S, _TRUSTED_S = 2.5, (0.3, 12.0)
OPEN_RARITY = 0.3  # among all languages the rare ones are mostly mistakes, so they get less help


@dataclass(frozen=True, slots=True)
class Calibration:
    """Weights that make one or more models' scores a log-likelihood."""

    trust: tuple[float, ...]  # per model, at a typical length
    trust_per_log_length: tuple[float, ...]
    rarity: float  # Whisper leans to its big languages. Its tokens are in order of training data.

    def evidence(self, scores: Sequence[Scores], seconds: Scores, rarity: float | None = None) -> Scores:
        length = log_length(seconds)[:, None]
        evidence: Scores = (self.rarity if rarity is None else rarity) * rarities(scores[0].shape[1])
        for part, trust, slope in zip(scores, self.trust, self.trust_per_log_length, strict=True):
            evidence = evidence + (trust + slope * length) * part
        return evidence


def log_length(seconds: Scores) -> Scores:
    return np.asarray(np.log(np.clip(seconds, *_TRUSTED_S) / _TYPICAL_S))


def rarities(languages: int) -> Scores:
    return np.asarray(np.log(np.arange(languages) + 2.0))


def log_chances(evidence: Scores) -> Scores:
    """Each row shifted so that its probabilities sum to one."""
    shifted = evidence - evidence.max(axis=1, keepdims=True)
    return np.asarray(shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True)))


def token_scores(model: Whisper, memory: Memory) -> Floats:
    """[windows, languages]: the model's log-probability of each language's token."""
    start = np.full((windows_in(memory), 1), model.vocabulary.start)
    log_probs, _ = model.decoding(memory).read(start)
    return log_probs[:, 0, list(model.vocabulary.languages.values())]


def language_scores(
    model: Whisper, sounds: Sequence[Floats], silence_s: float, kept: dict[int, Memory] | None = None
) -> Scores:
    """`token_scores` of each sound, on a window of its own. Its memory goes into `kept`, by its number."""
    scores = np.zeros((len(sounds), len(model.vocabulary.languages)))

    def score(batch: Batch) -> None:
        frames, indices = batch
        memory = model.encode([sounds[index] for index in indices], frames)
        scores[indices] = token_scores(model, memory)
        if kept is not None:
            kept.update((index, one_window(memory, row)) for row, index in enumerate(indices))

    model.map(score, batches_by_length(sounds, silence_s, _FRAME_STEP))
    return scores


def batches_by_length(
    sounds: Sequence[Floats], silence_s: float, step: int, most_frames: int = _BATCH_FRAMES
) -> list[Batch]:
    """The sounds by the window that they need, rounded up to `step` frames. The largest batch comes first."""
    by_length = defaultdict(list)
    for index, sound in enumerate(sounds):
        frames = len(sound) // FRAME_SAMPLES + round(silence_s / FRAME_S)
        by_length[min(WINDOW_FRAMES, -(-frames // step) * step)].append(index)
    total = sum(frames * len(indices) for frames, indices in by_length.items())
    most_frames = min(most_frames, total // _LEAST_BATCHES)
    batches = [
        (frames, indices[first : first + max(1, most_frames // frames)])
        for frames, indices in by_length.items()
        for first in range(0, len(indices), max(1, most_frames // frames))
    ]
    return sorted(batches, key=lambda batch: -batch[0] * len(batch[1]))
