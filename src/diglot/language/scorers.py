"""The role of a scorer, and the one that reads Whisper's own scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np
from numpy.typing import NDArray

from diglot.language.features import Heard
from diglot.language.scores import Scores, log_chances

Labels = NDArray[np.intp]  # each sound's class

_FLOOR = -15.0  # Whisper's order among the languages that it rules out is noise


class Scorer(Protocol):
    """Rates sounds for a fixed list of classes. It never changes: learning gives a new one."""

    def score(self, heard: Sequence[Heard]) -> Scores:
        """[sounds, classes], on any scale. More is likelier."""

    def merged(self, heard: Sequence[Heard], labels: Labels, weight: float) -> Self:
        """λ · these models + (1 − λ) · models of the new sounds, where λ is their share of all the weight."""


@dataclass(frozen=True, slots=True, eq=False)
class OwnScores:
    """A class that Whisper lacks gets the scores of the languages that its clips were taken for."""

    taken_for: Scores  # [classes, Whisper's languages], summed chances
    enrolled: NDArray[np.bool_]

    @classmethod
    def of(cls, classes: Sequence[str], known: Sequence[str]) -> Self:
        same = np.equal.outer(np.array(classes, str), np.array(known, str))
        return cls(same + 1e-12, ~same.any(axis=1))

    def score(self, heard: Sequence[Heard]) -> Scores:
        shares = self.taken_for / self.taken_for.sum(axis=1, keepdims=True)
        return np.asarray(np.maximum(np.log(self._chances(heard) @ shares.T + 1e-300), _FLOOR))

    def merged(self, heard: Sequence[Heard], labels: Labels, weight: float) -> Self:
        added = membership(labels, len(self.enrolled)) @ self._chances(heard)
        return replace(self, taken_for=self.taken_for + weight * added * self.enrolled[:, None])

    def _chances(self, heard: Sequence[Heard]) -> Scores:
        return np.exp(log_chances(vectors(heard)[:, -self.taken_for.shape[1] :].astype(np.float64)))


def vectors(heard: Sequence[Heard]) -> NDArray[np.float32]:
    return np.stack([one.vector for one in heard])


def membership(labels: Labels, classes: int) -> NDArray[np.float32]:
    """[classes, sounds] of zeros and ones."""
    ones: NDArray[np.float32] = np.equal.outer(np.arange(classes), labels).astype(np.float32)
    return ones
