"""Utterances joined into windows with their text, as recognition gathers phrases."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import signal

from diglot.audio import SAMPLE_RATE
from diglot.audio.speech import Floats
from diglot.speakers.utterances import Utterance
from diglot.whisper.features import LONGEST_S
from diglot.whisper.model import Whisper

_GAP_S = 0.15
_SPEEDS = (92, 109)  # percent
_SHORT_SHARE = 0.1  # of windows end early, as those of a lone clip do
_UNSPACED = ("zh", "yue", "ja", "lo", "my", "km")


@dataclass(frozen=True, slots=True, eq=False)
class Lesson:
    sound: Floats
    prompt: list[int]
    answer: list[int]  # the text, then the end

    @property
    def given(self) -> list[int]:
        return self.prompt + self.answer[:-1]

    def frames(self, model: Whisper) -> int:
        return model.frames_for(len(self.sound) / SAMPLE_RATE)


def fits(model: Whisper, utterance: Utterance) -> bool:
    tokens = _tokens(model, utterance)
    return utterance.seconds <= LONGEST_S and len(tokens) <= _most_tokens(model, utterance.language)


def lessons(
    model: Whisper, utterances: Sequence[Utterance], rng: np.random.Generator | None = None
) -> Iterator[Lesson]:
    """Lazily, each utterance once. With `rng`, in a new order, at new speeds and with new pauses."""
    filling: dict[str, Lesson] = {}
    for index in rng.permutation(len(utterances)) if rng else range(len(utterances)):
        utterance = utterances[index]
        language, sound, tokens = utterance.language, _varied(utterance, rng), _tokens(model, utterance)
        if lesson := filling.pop(language, None):
            gap = np.zeros(round(SAMPLE_RATE * _GAP_S * (rng.uniform(0, 2) if rng else 1)), np.float32)
            longer, text = np.concatenate([lesson.sound, gap, sound]), lesson.answer[:-1] + tokens
            full = len(longer) > model.longest_s * SAMPLE_RATE or len(text) > _most_tokens(model, language)
            if full or (rng and rng.random() < _SHORT_SHARE * utterance.seconds / model.longest_s):
                yield lesson
            else:
                sound, tokens = longer, text
        filling[language] = Lesson(sound, model.vocabulary.prompt(language), [*tokens, model.vocabulary.end])
    yield from filling.values()


def _varied(utterance: Utterance, rng: np.random.Generator | None) -> Floats:
    if rng is None:
        return utterance.sound
    sound = signal.resample_poly(utterance.sound, 100, rng.integers(*_SPEEDS)).astype(np.float32)
    return sound if len(sound) <= LONGEST_S * SAMPLE_RATE else utterance.sound


def _tokens(model: Whisper, utterance: Utterance) -> list[int]:
    return model.vocabulary.encode(" " * (utterance.language not in _UNSPACED) + utterance.text)


def _most_tokens(model: Whisper, language: str) -> int:
    return model.dimensions.max_tokens - len(model.vocabulary.prompt(language))
