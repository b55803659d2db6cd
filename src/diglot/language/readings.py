"""Evidence from writing an unsure phrase down in both of its plausible languages.

In the wrong language Whisper is less fluent, and its words often still look like the right one.
"""

from collections.abc import Sequence

import numpy as np

from diglot.audio import SAMPLE_RATE
from diglot.language.scores import Batch, Scores, batches_by_length
from diglot.language.spelling import looks_like
from diglot.whisper.model import Floats, Whisper
from diglot.whisper.search import Hypothesis, Request, search

# Of the listeners' evidence, of fluency and of spelling; chosen on the tuning shows.
WEIGHTS = (0.85, 3.5, 3.5)

_SILENCE_S = 3.0  # with less, the decoder loops on a short window
_FRAME_STEP = 50
_TOKENS_PER_S = 20
_GUESSED_TO_FLUENT = (-1.1, -0.4)  # mean log-probabilities


def reading_features(model: Whisper, sounds: Sequence[Floats], rivals: Sequence[tuple[str, str]]) -> Scores:
    """For each sound, how far [fluency, spelling] favour the first of its rivals over the second."""
    readings: dict[int, list[Hypothesis]] = {}

    def read(batch: Batch) -> None:
        frames, indices = batch
        memory = model.encode([sounds[index] for index in indices], frames)
        requests = [
            Request(language, most_tokens=8 + _TOKENS_PER_S * len(sounds[index]) // SAMPLE_RATE)
            for index in indices
            for language in rivals[index]
        ]
        found = search(model, {name: part.repeat(2, axis=0) for name, part in memory.items()}, requests)
        readings.update((index, found[2 * row : 2 * row + 2]) for row, index in enumerate(indices))

    model.map(read, batches_by_length(sounds, _SILENCE_S, _FRAME_STEP))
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
