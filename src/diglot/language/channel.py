"""Undoing what a new channel does to the features, with no labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from diglot.language.features import POOLED, Heard
from diglot.language.knowledge import Knowledge
from diglot.language.scorers import vectors
from diglot.language.scores import Scores

_SOUNDS_PER_VOTE = 30.0  # a language's residual counts half with this many sounds, and never more than once
_DOUBT = 0.7  # imagined languages whose residual is zero


class Channel:
    """The shift that the sounds of all languages share, beside where the source models expect them.

    Languages count alike, or a stream that is nearly all one language would be taken for a channel.
    """

    def __init__(self, source: Knowledge) -> None:
        self._columns = source.columns[source.modelled]
        parts = source.discriminants[: POOLED + 1]
        self._expected = np.concatenate([part.means for part in parts], axis=1)[source.modelled]
        self._counts = np.zeros(len(self._expected), np.float32)
        self._sums = np.zeros_like(self._expected)
        self._shift = np.zeros(self._expected.shape[1], np.float32)

    def observe(self, heard: Sequence[Heard], chances: Scores) -> None:
        """Count in more sounds, given the chance of each language for each."""
        shares = chances[:, self._columns].astype(np.float32)
        self._counts += shares.sum(axis=0)
        self._sums += shares.T @ vectors(heard)
        votes = 1 / (self._counts + _SOUNDS_PER_VOTE)
        residuals = self._sums - self._counts[:, None] * self._expected
        self._shift = votes @ residuals / np.float32(votes @ self._counts + _DOUBT)

    def undone(self, heard: Sequence[Heard]) -> list[Heard]:
        return [replace(one, vector=one.vector - self._shift) for one in heard]
