"""All that is known about languages, as one function from what was heard to evidence for each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import Self

import numpy as np

from diglot.language import shipped
from diglot.language.confidence import Flags, Gate
from diglot.language.discriminant import Discriminant, views
from diglot.language.features import POOLED, Ears, Heard
from diglot.language.fusion import Features, Fusion
from diglot.language.pprlm import Phonotactics, Pprlm
from diglot.language.scorers import Labels, OwnScores, Scorer, vectors
from diglot.language.scores import OPEN_RARITY, Calibration, Scores, log_chances, log_length, rarities
from diglot.languages import base_language

# In the order of their weights.
SCORERS = ("whisper", "low layer", "middle layer", "high layer", "spread", "scores", "chances", "pprlm")

_LEAST_WEIGHT = 4  # of sounds, before a class is modelled
_RULED_OUT = -1e3
_LEAST_CHANCE = 3e-4
_FLOOR = -25.0  # of the evidence, below the best language's


@dataclass(frozen=True, slots=True, eq=False)
class Example:
    """A sound whose language is known, or was accepted."""

    heard: Heard
    language: str
    speaker: str = ""  # a digest; sounds that share it are held back together
    clip: str = ""  # a digest of the file's name
    lesson: int = 0  # which update brought it
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class Knowledge:
    """With no `classes`, it is Whisper's own scores, calibrated.

    Whisper's scores, and their likeness to the classes', say whether a sound is in one of them at all.
    The fused scorers then say in which.
    """

    known: tuple[str, ...]  # Whisper's languages
    calibration: Calibration
    classes: tuple[str, ...]
    own: OwnScores
    discriminants: tuple[Discriminant, ...]
    pprlm: tuple[Pprlm, ...]  # one, if there are tokenisers
    fusion: Fusion
    gate: Gate
    maturity: float = 1.0  # how far the fused scorers replace Whisper's scores

    @classmethod
    def blank(cls, ears: Ears, classes: Sequence[str] = ()) -> Self:
        """Ready to learn these classes."""
        known, width = tuple(ears.model.vocabulary.languages), ears.model.dimensions.width
        length, count = POOLED * width + len(known), len(classes)
        parts = tuple(Phonotactics.empty(index, one.size, count) for index, one in enumerate(ears.tokenisers))
        return cls(
            known,
            shipped.clip_calibration(width),
            tuple(classes),
            OwnScores.of(classes, known),
            tuple(Discriminant.empty(view, count, length) for view in views(width)),
            (Pprlm(parts),) if parts else (),
            shipped.FUSION,
            shipped.GATE,
        )

    def merged(self, examples: Sequence[Example]) -> Self:
        """With these merged in, lesson by lesson."""
        result = self
        for (_, weight), group in groupby(examples, lambda example: (example.lesson, example.weight)):
            lesson = list(group)
            heard, labels = [example.heard for example in lesson], self.labels(lesson)
            result = replace(
                result,
                own=result.own.merged(heard, labels, weight),
                discriminants=tuple(one.merged(heard, labels, weight) for one in result.discriminants),
                pprlm=tuple(one.merged(heard, labels, weight) for one in result.pprlm),
            )
        return result

    def labels(self, examples: Sequence[Example]) -> Labels:
        return np.array([self.classes.index(example.language) for example in examples], np.intp)

    @cached_property
    def languages(self) -> tuple[str, ...]:
        """The columns of the evidence: Whisper's languages, then the enrolled ones."""
        return tuple(dict.fromkeys((*self.known, *self.classes)))

    @cached_property
    def modelled(self) -> Flags:
        """By class."""
        return self.discriminants[0].counts >= _LEAST_WEIGHT

    @cached_property
    def columns(self) -> Labels:
        """Of each class, in the evidence."""
        return np.array([self.languages.index(language) for language in self.classes], np.intp)

    @cached_property
    def tilt(self) -> Scores:
        """What to add to the evidence among named candidates, where being rare is not held against one."""
        tilt = np.zeros(len(self.languages))
        tilt[: len(self.known)] = (self.calibration.rarity - OPEN_RARITY) * rarities(len(self.known))
        if self.modelled.sum() > 1:
            columns = self.columns[self.modelled]
            tilt[columns] += self.maturity * (tilt[columns].mean() - tilt[columns])
        return tilt

    def evidence(self, heard: Sequence[Heard]) -> Scores:
        """[sounds, languages]: log-probabilities, where any language may come."""
        if self.modelled.sum() < 2:
            return _floored(self._own_evidence(heard))
        return self.combined(heard, self.fusion.log_likelihoods(self.features(heard), _seconds(heard)))

    def combined(self, heard: Sequence[Heard], fused: Scores) -> Scores:
        """The evidence, given the fused scores of the classes."""
        evidence = self._own_evidence(heard)
        if self.modelled.sum() > 1:
            fused = self.maturity * fused + (1 - self.maturity) * evidence[:, self.columns]
            odds = (self.inside_features(heard, fused, self.modelled) @ self.fusion.inside)[:, None]
            evidence = log_chances(
                np.where(self.modelled @ self._stands_for, _RULED_OUT, evidence)
            ) - np.logaddexp(0, odds)
            among = log_chances(fused[:, self.modelled])
            evidence[:, self.columns[self.modelled]] = among - np.logaddexp(0, -odds)
        return _floored(evidence)

    def features(self, heard: Sequence[Heard], every: bool = False) -> Features:
        """Each scorer's scores, and being enrolled. Unless `every`, a scorer with no weight is not run."""
        scorers: list[Scorer] = [self.own, *self.discriminants, *self.pprlm]
        features = np.zeros((len(heard), len(self.classes), len(self.fusion.weights)))
        for index, scorer in enumerate(scorers):
            if every or self.fusion.weights[index]:
                features[..., index] = scorer.score(heard)
        features[..., -1] = self.own.enrolled
        return features

    def inside_features(self, heard: Sequence[Heard], fused: Scores, allowed: Flags) -> Scores:
        """What tells whether a sound is in any of the `allowed` classes.

        These are Whisper's log-odds of that and of the best other language, the unlikeness to the best class,
        the length and one. They fill the first five columns if Whisper knows that class, else the last five.
        """
        best, claimed = np.where(allowed, fused, -np.inf).argmax(axis=1), allowed @ self._stands_for
        own = np.exp(self._own_evidence(heard))
        chances = np.clip([own @ claimed, (own * ~claimed).max(axis=1)], _LEAST_CHANCE, 1 - _LEAST_CHANCE)
        unlike = np.log(1.001 - self.discriminants[-1].likeness(heard)[np.arange(len(heard)), best])
        odds = np.log(chances / (1 - chances))
        plain = np.column_stack([*odds, unlike, log_length(_seconds(heard)), np.ones(len(heard))])
        stranger = self._strangers[best, None]
        return np.concatenate([plain * ~stranger, plain * stranger], axis=1)

    def _own_evidence(self, heard: Sequence[Heard]) -> Scores:
        scores = vectors(heard)[:, -len(self.known) :].astype(np.float64)
        evidence = np.full((len(heard), len(self.languages)), _RULED_OUT)
        evidence[:, : len(self.known)] = self.calibration.evidence([scores], _seconds(heard), OPEN_RARITY)
        return log_chances(evidence)

    @cached_property
    def _stands_for(self) -> Flags:
        """[classes, languages]: its own column and, for a dialect, that of its language."""
        names = [(name, base_language(name)) for name in self.classes]
        return np.array([[language in own for language in self.languages] for own in names], bool)

    @cached_property
    def _strangers(self) -> Flags:
        """By class: Whisper lacks even its language."""
        return np.asarray(~self._stands_for[:, : len(self.known)].any(axis=1))


def _floored(evidence: Scores) -> Scores:
    return np.asarray(np.maximum(evidence, evidence.max(axis=1, keepdims=True) + _FLOOR))


def _seconds(heard: Sequence[Heard]) -> Scores:
    return np.array([one.seconds for one in heard])
