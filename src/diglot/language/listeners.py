"""The models that listen for the language: a quick one for every phrase, a careful one for the unsure."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Protocol

import numpy as np

from diglot.language import shipped, storage
from diglot.language.features import Ears, Heard
from diglot.language.knowledge import Knowledge
from diglot.language.online import Learner
from diglot.language.scores import OPEN_RARITY, Calibration, Scores, language_scores
from diglot.languages import base_language
from diglot.whisper.checkpoint import SHORT_NAMES, hub_id
from diglot.whisper.memory import Memory
from diglot.whisper.model import Floats, Whisper

# After each phrase. With none, errors rise by a quarter; more helps a little.
QUICK_SILENCE_S, CAREFUL_SILENCE_S = 0.4, 1.0

_WITH_HELP = {SHORT_NAMES[name] for name in ("small", "medium", "large-v1", "large-v2", "large-v3", "turbo")}
_LEARNABLE_S = 1.5


@dataclass(frozen=True, slots=True)
class Opinion:
    scores: Scores  # [1, languages]
    heard: Heard | None = None
    memory: Memory | None = None  # if it is fit to write the phrase down from


class Listener(Protocol):
    @property
    def model(self) -> Whisper: ...

    @property
    def languages(self) -> Sequence[str]: ...

    def listen(self, sounds: Sequence[Floats]) -> list[Opinion]: ...

    def evidence(self, opinions: Sequence[Opinion], seconds: float, among_named: bool) -> Scores:
        """[1, languages], from the opinions of the listeners before it, and last its own."""

    def learn(self, opinions: Sequence[Opinion]) -> None:
        """Be told its opinions of a passage's final phrases."""


@dataclass(frozen=True, slots=True)
class TokenListener:
    """Reads Whisper's own scores."""

    model: Whisper
    calibration: Calibration  # of its scores together with those of the listeners before it
    silence_s: float = QUICK_SILENCE_S
    keeps: bool = False  # each phrase's memory

    @property
    def languages(self) -> Sequence[str]:
        return tuple(self.model.vocabulary.languages)

    def listen(self, sounds: Sequence[Floats]) -> list[Opinion]:
        kept: dict[int, Memory] = {}
        scores = language_scores(self.model, sounds, self.silence_s, kept if self.keeps else None)
        return [Opinion(row[None], memory=kept.get(index)) for index, row in enumerate(scores)]

    def evidence(self, opinions: Sequence[Opinion], seconds: float, among_named: bool) -> Scores:
        scores = [opinion.scores for opinion in opinions]
        return self.calibration.evidence(scores, np.array([seconds]), None if among_named else OPEN_RARITY)

    def learn(self, opinions: Sequence[Opinion]) -> None:
        pass


@dataclass(frozen=True, slots=True)
class TrainedListener:
    """Uses all the scorers. It belongs to one recording, from which it learns if `online`."""

    ears: Ears
    learner: Learner
    online: bool

    @property
    def model(self) -> Whisper:
        return self.ears.model

    @property
    def languages(self) -> Sequence[str]:
        return self.learner.knowledge.languages

    def listen(self, sounds: Sequence[Floats]) -> list[Opinion]:
        heard = self.ears.hear(sounds)
        evidence = self.learner.evidence(heard) if heard else ()
        return [Opinion(row[None], one) for row, one in zip(evidence, heard, strict=True)]

    def evidence(self, opinions: Sequence[Opinion], seconds: float, among_named: bool) -> Scores:
        return opinions[-1].scores + among_named * self.learner.knowledge.tilt

    def learn(self, opinions: Sequence[Opinion]) -> None:
        if self.online:
            self.learner.learn(
                [[one.heard] for one in opinions if one.heard and one.heard.seconds >= _LEARNABLE_S]
            )


class Listeners:
    """Chooses the listeners for a checkpoint. `load` gives a checkpoint, and `part` is the profile's.

    OpenAI's checkpoints from `small` up leave the listening to `base` and `small`: a large one would
    spend as long on the languages as on the words. Any other listens for itself.
    """

    def __init__(self, name: str, load: Callable[[str], Whisper], part: Path | None = None) -> None:
        self._name, self._load, self._helped = name, load, hub_id(name) in _WITH_HELP
        self.learned = storage.load(part)

    @property
    def careful(self) -> Whisper:
        """The model whose features a profile holds."""
        return self._load("small" if self._helped else self._name)

    def among(self, candidates: Sequence[str], online: bool = False) -> Sequence[Listener]:
        """The listeners for one recording."""
        if self.learned.examples or online:
            ears, knowledge = self.trained(candidates, online)
            return [TrainedListener(ears, Learner(knowledge, candidates), online)]
        model = self.model_for(candidates)
        if self._helped and model is self.careful:
            careful = TokenListener(model.quick, shipped.BASE_AND_SMALL, CAREFUL_SILENCE_S, keeps=True)
            return [TokenListener(self._load("base").quick, shipped.BASE), careful]
        return [TokenListener(model, shipped.phrase_calibration(model.dimensions.width))]

    def trained(self, candidates: Sequence[str], online: bool = False) -> tuple[Ears, Knowledge]:
        """The profile's scorers. Without any, a stream is made ready to learn its candidates from nothing."""
        model = self.model_for(candidates)
        if self.learned.examples and model is self.careful:
            return self.learned.ears(model), self._knowledge
        classes = (candidates or list(model.vocabulary.languages)) if online else ()
        ears = self.learned.ears(model) if model is self.careful else Ears(model)
        return ears, Knowledge.blank(ears, classes)

    def model_for(self, candidates: Iterable[str]) -> Whisper:
        """Only the newest checkpoints have a token for Cantonese, so for that they too listen themselves."""
        known = {*self.careful.vocabulary.languages, *self.learned.classes}
        return (
            self._load(self._name) if "yue" in set(map(base_language, candidates)) - known else self.careful
        )

    @cached_property
    def _knowledge(self) -> Knowledge:
        return self.learned.knowledge(self.careful)
