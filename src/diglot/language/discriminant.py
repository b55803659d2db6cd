"""A linear discriminant on one part of what was heard, kept as statistics that add up."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from diglot.language.features import POOLED, Heard
from diglot.language.scorers import Labels, membership, vectors
from diglot.language.scores import Scores, log_chances
from diglot.whisper.model import Floats

_TEMPERATURE = 5.0
_PRIOR_SOUNDS = 30  # with fewer than some hundreds, the covariance is held nearer its diagonal


@dataclass(frozen=True, slots=True)
class View:
    part: slice
    shrinkage: float  # of the covariance towards its diagonal
    as_chances: bool = False  # flattened chances, which stress the likely languages as the scores do not

    def of(self, heard: Sequence[Heard]) -> Floats:
        part = vectors(heard)[:, self.part]
        if not self.as_chances:
            return part
        return np.exp(log_chances(part.astype(np.float64) * 2 / _TEMPERATURE) / 2).astype(np.float32)


def views(width: int) -> list[View]:
    """Each pooled part, then Whisper's scores in two ways."""
    scores = slice(POOLED * width, None)
    pooled = (View(slice(index * width, (index + 1) * width), 0.7) for index in range(POOLED))
    return [*pooled, View(scores, 0.02), View(scores, 0.3, as_chances=True)]


@dataclass(frozen=True, eq=False)
class Discriminant:
    view: View
    counts: Floats  # [classes], of weight
    means: Floats  # [classes, dimensions]
    scatter: Floats  # around the means

    @classmethod
    def empty(cls, view: View, classes: int, vector_length: int) -> Self:
        size = len(range(vector_length)[view.part])
        return cls(view, *(np.zeros(shape, np.float32) for shape in (classes, (classes, size), (size, size))))

    def merged(self, heard: Sequence[Heard], labels: Labels, weight: float) -> Self:
        points, members = self.view.of(heard), membership(labels, len(self.counts))
        added = weight * members.sum(axis=1)
        new_means = weight * members @ points / np.maximum(added, 1e-9)[:, None]
        share = added / np.maximum(self.counts + added, 1e-9)
        # The step from old to new mean counts as scatter too: so a change of channel comes to be ignored.
        steps = new_means - self.means
        apart = np.concatenate(
            [(points - new_means[labels]) * weight**0.5, steps * np.sqrt(self.counts * share)[:, None]]
        )
        means = self.means + share[:, None] * steps
        return replace(self, counts=self.counts + added, means=means, scatter=self.scatter + apart.T @ apart)

    def score(self, heard: Sequence[Heard]) -> Scores:
        """How far each sound lies along each class's direction.

        A Gaussian's score has a quarter more loss: the mean of a class with few speakers lies too far out.
        """
        return ((self.view.of(heard) - self._centre) @ self._directions).astype(np.float64)

    def likeness(self, heard: Sequence[Heard]) -> Scores:
        """[sounds, classes]: the plain cosine to each mean."""
        points = self.view.of(heard)
        lengths = np.outer(np.linalg.norm(points, axis=1), np.linalg.norm(self.means, axis=1))
        return np.asarray(points @ self.means.T / (lengths + 1e-9), np.float64)

    @cached_property
    def _centre(self) -> Floats:
        weights = np.minimum(self.counts, 1)
        return np.asarray(weights @ self.means / weights.sum())

    @cached_property
    def _directions(self) -> Floats:
        """[dimensions, classes], each scaled so that a class's sounds spread by about one along it."""
        from scipy.linalg import cho_factor, cho_solve  # slow to import, and only a profile needs it

        total = self.counts.sum()
        covariance = self.scatter / total
        variances = np.diag(covariance)
        ridge = (self.view.shrinkage + _PRIOR_SOUNDS / total) * variances + 1e-3 * variances.mean() + 1e-9
        offsets = (self.means - self._centre).T
        directions = cho_solve(cho_factor(covariance + np.diag(ridge), check_finite=False), offsets)
        return np.asarray(directions / np.sqrt((directions * offsets).sum(axis=0) + 1e-12))
