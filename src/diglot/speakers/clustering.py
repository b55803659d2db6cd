"""Grouping pieces of speech by speaker: the likeliest merge first, until none is likelier than not.

A merge's log-odds add up the likeness of the two voices, how much they have spoken, whether they speak the
same language, and every place where one of them runs straight on into the other.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from diglot.audio.speech import Floats

Likeness = Callable[[Floats, Floats], Floats]  # see `prints.likeness`
Numbers = NDArray[np.intp]

# Chosen on shows joined from the tuning clips, like those of `python -m benchmarks.speakers tuning`.
_TURN_S = 5.0
_NEWCOMERS = 1.5  # scales the odds of a new speaker
_CHANGE = 0.6  # the chance that a new sentence has a new speaker
_LINK = 0.8  # the weight of two pieces being neighbours
_OTHER_LANGUAGE = 3.0
_WELL_KNOWN_S = 5.0
_APART = 0.7  # the more speakers there are, the more alike two well-known voices must be to be one
_FIRST_GUESS, _ROUNDS = 30, 3


@dataclass(frozen=True, slots=True)
class Crowd:
    """Speakers known from earlier passages, the latest last, and then pieces as they were spoken."""

    prints: Floats
    languages: Floats  # [rows, languages], in seconds
    breaks: Floats  # for each piece, the chance that a sentence starts with it
    lanes: Numbers

    @property
    def known(self) -> int:
        return len(self.prints) - len(self.breaks)


def cluster(crowd: Crowd, likeness: Likeness, fewest: int = 1, most: int | None = None) -> Numbers:
    """For each piece, the first row of its speaker."""
    found = most or crowd.known + min(_FIRST_GUESS, len(crowd.breaks))
    for _ in range(_ROUNDS):  # the more speakers there are, the likelier is one more
        merging = _Merging(crowd, likeness, found)
        while merging.size > fewest and (best := merging.best()):
            odds, first, second = best
            if odds <= 0 and (most is None or merging.size <= most):
                break
            merging.merge(first, second)
        if merging.size == found:
            break
        found = merging.size
    return merging.owners[crowd.known :]


def _concentration(speakers: int, turns: float) -> float:
    """Of the Chinese restaurant process that expects this many speakers in this many turns."""
    weight = float(speakers)
    for _ in range(5):
        weight = speakers / np.log1p(max(turns, 2 * speakers) / weight)
    return weight


class _Merging:
    def __init__(self, crowd: Crowd, likeness: Likeness, speakers: int) -> None:
        self._likeness, self._lanes, self._known = likeness, crowd.lanes, crowd.known
        self._prints, self._languages = crowd.prints.copy(), crowd.languages.copy()
        self._newcomers = _NEWCOMERS * _concentration(speakers, 1 + crowd.prints[:, 0].sum() / _TURN_S)
        self._apart = _APART * (np.log(speakers) - 1)
        self.size = len(crowd.prints)
        self.owners = np.arange(self.size)
        self._links = np.zeros((self.size, self.size))
        later = self.owners[max(1, crowd.known) :]
        change = np.clip(_CHANGE * crowd.breaks[later - crowd.known], 0.003, None)
        self._links[later, later - 1] = self._links[later - 1, later] = _LINK * np.log1p(
            (1 - change) / change * (speakers + 1)
        )
        self._odds = self._weigh(self.owners)

    def best(self) -> tuple[float, int, int] | None:
        first, second = sorted(divmod(int(self._odds.argmax()), len(self._odds)))
        odds = float(self._odds.max())
        return (odds, first, second) if odds > -np.inf else None

    def merge(self, first: int, second: int) -> None:
        self._prints[first] += self._prints[second]
        self._languages[first] += self._languages[second]
        self._links[first] = self._links[:, first] = np.maximum(self._links[first], self._links[second])
        self.owners[self.owners == second] = first
        self.size -= 1
        self._odds[second] = self._odds[:, second] = -np.inf
        self._odds[first] = self._odds[:, first] = self._weigh(np.array([first]))[0]

    def _weigh(self, rows: Numbers) -> NDArray[np.float64]:
        everyone, seconds = np.arange(len(self.owners)), self._prints[:, 0]
        turns = 1 + np.maximum.outer(seconds[rows], seconds) / _TURN_S
        shares = self._languages / self._languages.sum(axis=1, keepdims=True)
        foreign = 1 - np.sqrt(shares[rows]) @ np.sqrt(shares).T
        habits = self._links[rows] + np.log(turns / self._newcomers) - _OTHER_LANGUAGE * foreign
        # Once both voices are well known, only their sound counts: many people speak two languages.
        unsure = _WELL_KNOWN_S / (_WELL_KNOWN_S + np.minimum.outer(seconds[rows], seconds))
        odds = self._likeness(self._prints[rows], self._prints) + unsure * habits
        odds -= (1 - unsure) * (self._apart - foreign)  # another language also shifts a voice
        barred = (
            (self.owners != everyone)
            | (rows[:, None] == everyone)
            | (self._lanes[rows, None] != self._lanes)
            | (np.maximum.outer(rows, everyone) < self._known)  # their labels are out already
        )
        return np.where(barred, -np.inf, odds)
