"""What one pass of the encoder hears in a sound: all that the scorers will ever see of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from diglot.audio import SAMPLE_RATE
from diglot.language.scores import Batch, batches_by_length, token_scores
from diglot.language.tokenisers import Layers, Symbols, Tokeniser
from diglot.whisper.features import FRAME_SAMPLES
from diglot.whisper.model import Floats, Whisper

Result = TypeVar("Result")

# Profiles store these features. A change to anything in this module needs a new version, and a migration.
VERSION = 1

POOLED = 4  # parts of a vector, each as wide as the encoder: three layers' means and one's spread
_MEAN_DEPTHS = (5 / 12, 7 / 12, 11 / 12)  # the middle layers know what Whisper's own scores do not
_TOKEN_DEPTHS = (7 / 12, 9 / 12, 11 / 12)
_LEAD_S, _SILENCE_S = 0.5, 2.0  # around each sound: a tenth less loss than with one second after it
_FRAME_STEP, _BATCH_FRAMES = 25, 900


@dataclass(frozen=True, slots=True, eq=False)
class Heard:
    seconds: float
    vector: Floats  # the pooled layers, then Whisper's score of each of its languages less their mean
    symbols: tuple[Symbols, ...] = ()  # from each tokeniser

    @property
    def voice(self) -> Floats:
        """The start of the vector, from the lowest layer, which knows most of the speaker."""
        return self.vector[: len(self.vector) // (POOLED + 1)]


class Ears:
    def __init__(self, model: Whisper, tokenisers: Sequence[Tokeniser] = ()) -> None:
        self.model, self.tokenisers = model, tuple(tokenisers)
        self._mean_layers, self.token_layers = (
            [max(1, round(depth * model.dimensions.encoder_layers)) for depth in depths]
            for depths in (_MEAN_DEPTHS, _TOKEN_DEPTHS)
        )

    def hear(self, sounds: Sequence[Floats]) -> list[Heard]:
        def digest(sound: Floats, layers: Layers, scores: Floats) -> Heard:
            pooled = [layers[number].mean(axis=0) for number in self._mean_layers]
            vector = np.concatenate(
                [*pooled, layers[self._mean_layers[0]].std(axis=0), scores - scores.mean()]
            )
            symbols = tuple(tokeniser.tokenise(sound, layers) for tokeniser in self.tokenisers)
            return Heard(len(sound) / SAMPLE_RATE, vector, symbols)

        return self.listen(sounds, digest)

    def listen(
        self, sounds: Sequence[Floats], digest: Callable[[Floats, Layers, Floats], Result]
    ) -> list[Result]:
        """`digest` of each sound, its layers' frames and its language scores."""
        numbers = sorted({*self._mean_layers, *self.token_layers})
        padded = [np.pad(sound, (round(_LEAD_S * SAMPLE_RATE), 0)) for sound in sounds]
        results: dict[int, Result] = {}

        def work(batch: Batch) -> None:
            frames, indices = batch
            memory, outputs = self.model.encode_with_layers([padded[i] for i in indices], numbers, frames)
            for row, (index, scores) in enumerate(
                zip(indices, token_scores(self.model, memory), strict=True)
            ):
                used = len(padded[index]) // FRAME_SAMPLES
                layers = {n: _standardised(out[row, :used]) for n, out in zip(numbers, outputs, strict=True)}
                results[index] = digest(sounds[index], layers, scores)

        self.model.map(work, batches_by_length(padded, _SILENCE_S, _FRAME_STEP, _BATCH_FRAMES))
        return [results[index] for index in range(len(sounds))]


def _standardised(frames: Floats) -> Floats:
    result: Floats = (frames - frames.mean(axis=1, keepdims=True)) / frames.std(axis=1, keepdims=True)
    return result
