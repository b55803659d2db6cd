"""Evidence from writing an unsure phrase down in both of its plausible languages.

In the wrong language Whisper is less fluent, and its words often still look like the right one.
"""

import math
from collections.abc import Sequence

import numpy as np

from diglot.audio import SAMPLE_RATE
from diglot.language.scores import Scores
from diglot.language.spelling import looks_like
from diglot.whisper.features import FRAME_S, WINDOW_FRAMES
from diglot.whisper.memory import Memory, joined, rows_in
from diglot.whisper.model import Floats, Whisper
from diglot.whisper.search import Hypothesis, Request, search

# Of the listeners' evidence, of fluency and of spelling; chosen on the tuning shows.
WEIGHTS = (0.85, 3.5, 3.5)

_SILENCE_S = 3.0  # with less, the decoder loops on a short window
_BATCH_SOUNDS = 12
_TOKENS_PER_S = 20
_GUESSED_TO_FLUENT = (-1.1, -0.4)  # mean log-probabilities


def reading_features(
    model: Whisper,
    sounds: Sequence[Floats],
    rivals: Sequence[tuple[str, str]],
    memories: Sequence[Memory | None],
) -> Scores:
    """For each sound, how far [fluency, spelling] favour the first of its rivals over the second.

    A sound is encoded only if its memory is None.
    """

    def encoded(index: int) -> Memory:
        frames = round(math.ceil(len(sounds[index]) / SAMPLE_RATE + _SILENCE_S) / FRAME_S)
        return memories[index] or model.encode([sounds[index]], min(frames, WINDOW_FRAMES))

    own = model.map(encoded, range(len(sounds)))
    rows, readings = max(map(rows_in, own), default=0), dict[int, list[Hypothesis]]()

    def read(indices: Sequence[int]) -> None:
        memory = joined((own[index] for index in indices for _ in rivals[index]), 2 * len(indices), rows)
        requests = [
            Request(language, most_tokens=8 + _TOKENS_PER_S * len(sounds[index]) // SAMPLE_RATE)
            for index in indices
            for language in rivals[index]
        ]
        found = search(model, memory, requests)
        readings.update((index, found[2 * row : 2 * row + 2]) for row, index in enumerate(indices))

    model.map(read, model.batches(range(len(sounds)), lambda index: len(sounds[index]), _BATCH_SOUNDS))
    features = np.zeros((len(sounds), 2))
    for index, (first, second) in readings.items():
        if first.tokens and second.tokens:
            texts = (model.vocabulary.decode(one.tokens) for one in (first, second))
            spelling = sum(looks_like(text, *rivals[index]) for text in texts)
            # Longer phrases say more, and two readings that are both guesses say nothing.
            length = min(len(sounds[index]) / SAMPLE_RATE / 2.5, 2)
            best = max(first.log_probs.mean(), second.log_probs.mean())
            weight = length * np.interp(best, _GUESSED_TO_FLUENT, (0, 1))
            features[index] = weight * (_fluency(first) - _fluency(second)), weight * spelling
    return features


def _fluency(reading: Hypothesis) -> float:
    """On a log scale: between two poor readings, a difference means less than between two good ones."""
    return -float(np.log(0.1 - reading.log_probs.mean()))
