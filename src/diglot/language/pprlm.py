"""Parallel tokenisers, each followed by an n-gram model of every language (PPRLM)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from diglot.language.features import Heard
from diglot.language.scorers import Labels
from diglot.language.scores import Scores
from diglot.language.tokenisers import Symbols
from diglot.ngram import BackoffModel, Mixture, Sequences, train

_ORDER = 2
_BACKGROUND = 0.3  # the weight of all languages together, which smooths each one's few bigrams
_NEW_SOUNDS = 200  # of a language, so that a long stream does not make its model slower to train


@dataclass(frozen=True, eq=False)
class _Sample:
    """Symbols of one tokeniser. They are counted when first needed."""

    size: int
    sequences: tuple[Symbols, ...] = ()
    weight: float = 0.0

    def grown(self, sequences: Sequence[Symbols], weight: float, most: int | None = None) -> "_Sample":
        if not (spoken := [symbols for symbols in sequences if len(symbols)]):
            return self
        kept = (*self.sequences, *spoken)[-most if most else 0 :]
        return _Sample(self.size, kept, self.weight + weight * len(spoken))

    @cached_property
    def model(self) -> BackoffModel:
        return train(Sequences.of(self.sequences, self.size), _ORDER)


@dataclass(frozen=True, slots=True, eq=False)
class Phonotactics:
    """One tokeniser's models. The first sounds that it is given make the source models."""

    tokeniser: int
    background: _Sample
    source: tuple[_Sample, ...]  # by class
    new: tuple[_Sample, ...]

    @classmethod
    def empty(cls, tokeniser: int, size: int, classes: int) -> Self:
        return cls(tokeniser, _Sample(size), (_Sample(size),) * classes, (_Sample(size),) * classes)

    def merged(self, heard: Sequence[Heard], labels: Labels, weight: float) -> Self:
        symbols = [one.symbols[self.tokeniser] for one in heard]
        own = [[symbols[i] for i in np.flatnonzero(labels == label)] for label in range(len(self.source))]
        if self.background.sequences:
            new = (old.grown(added, weight, _NEW_SOUNDS) for old, added in zip(self.new, own, strict=True))
            return replace(self, new=tuple(new))
        source = (old.grown(added, weight) for old, added in zip(self.source, own, strict=True))
        return replace(self, background=self.background.grown(symbols, weight), source=tuple(source))

    def score(self, heard: Sequence[Heard]) -> Scores:
        """The log-likelihood ratio to the background, per symbol."""
        scores = np.zeros((len(heard), len(self.source)))
        if self.background.sequences:
            sequences = Sequences.of([one.symbols[self.tokeniser] for one in heard], self.background.size)
            for label in range(len(self.source)):
                scores[:, label] = self.model(label).score(sequences)
            scores = (scores - self.background.model.score(sequences)[:, None]) / (sequences.lengths + 1)[
                :, None
            ]
        return scores

    def model(self, label: int) -> Mixture:
        """P(w | h) = λ · P_source(w | h) + (1 − λ) · P_new(w | h), smoothed with the background."""
        samples = [sample for sample in (self.source[label], self.new[label]) if sample.sequences]
        total = sum(sample.weight for sample in samples)
        return Mixture(
            [self.background.model, *(sample.model for sample in samples)],
            [_BACKGROUND, *((1 - _BACKGROUND) * sample.weight / total for sample in samples)],
        )


@dataclass(frozen=True, slots=True, eq=False)
class Pprlm:
    """The mean of the tokenisers' scores."""

    parts: tuple[Phonotactics, ...]

    def merged(self, heard: Sequence[Heard], labels: Labels, weight: float) -> Self:
        return replace(self, parts=tuple(part.merged(heard, labels, weight) for part in self.parts))

    def score(self, heard: Sequence[Heard]) -> Scores:
        return np.asarray(np.mean([part.score(heard) for part in self.parts], axis=0))
