"""A quick guess at an unfinished sentence. It teaches the stream nothing, so finals do not depend on it."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from diglot.audio.phrases import Phrase, sound_of, speech_runs
from diglot.audio.speech import Passage
from diglot.languages import base_language
from diglot.pipeline.events import Provisional
from diglot.pipeline.placing import PlacedWord
from diglot.pipeline.spelling import respell
from diglot.whisper.features import FRAME_S, WINDOW_FRAMES
from diglot.whisper.memory import Memory
from diglot.whisper.model import Whisper
from diglot.whisper.search import Request, search

SMALL_WIDTH = 768  # larger models are too slow for live audio, and loop on short windows

_SILENCE_S = 3.5
_TOKENS_PER_S = 12
_HEARD_BEFORE = 3.0  # natural log: the lead of a language that the stream has had
_GUESSING = -1.3  # a mean log-probability


class Drafter:
    """Uses the largest of the `models` that is quick. `tags` are the candidate languages, if any."""

    def __init__(self, models: Sequence[Whisper], tags: Sequence[str]) -> None:
        quick = [model for model in models if model.dimensions.width <= SMALL_WIDTH]
        self._model = max(quick or models, key=lambda model: model.dimensions.width)
        known = self._model.vocabulary.languages
        given = {base_language(tag): tag for tag in tags if base_language(tag) in known}
        self._tags = given or {language: language for language in known}
        self._leads = dict.fromkeys(self._tags, 0.0)

    def heard(self, tag: str | None) -> None:
        """Tell it the language of a final segment."""
        if tag and base_language(tag) in self._leads:
            self._leads[base_language(tag)] = _HEARD_BEFORE

    def draft(self, passage: Passage, wanted: Callable[[], bool]) -> Provisional | None:
        """None if there is nothing worth showing, or once it is no longer `wanted`."""
        if not (runs := speech_runs(passage)) or not wanted():
            return None
        model, speech = self._model, Phrase(0, runs[0].first, runs[-1].last)
        frames = WINDOW_FRAMES
        if model.dimensions.width <= SMALL_WIDTH:
            frames = min(frames, round(math.ceil(speech.seconds + _SILENCE_S) / FRAME_S))
        memory = model.encode([sound_of(passage, speech)], frames)
        if not wanted():
            return None
        language = self._language(memory)
        request = Request(language, most_tokens=4 + round(_TOKENS_PER_S * speech.seconds))
        (found,) = search(model, memory, [request])
        if not found.tokens or found.log_probs.mean() < _GUESSING:
            return None
        words = [PlacedWord(f" {word}", 0, 0, ()) for word in model.vocabulary.decode(found.tokens).split()]
        text = "".join(word.text for word in respell(words, self._tags[language])).strip()
        spoken = passage.part(speech.first, speech.last)
        return Provisional(round(spoken.start, 2), round(spoken.end, 2), text, self._tags[language])

    def _language(self, memory: Memory) -> str:
        if len(self._tags) == 1:
            return next(iter(self._tags))
        vocabulary = self._model.vocabulary
        log_probs, _ = self._model.decoding(memory).read(np.array([[vocabulary.start]]))
        return max(
            self._tags, key=lambda code: log_probs[0, 0, vocabulary.languages[code]] + self._leads[code]
        )
