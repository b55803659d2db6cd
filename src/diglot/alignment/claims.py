"""Which stretch of the heard letters each line of a script accounts for.

Matching leaves a line's misheard ends unmatched, and now and then matches a letter by chance.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from diglot.alignment.letters import Heard
from diglot.alignment.matching import UNMATCHED

Places = NDArray[np.intp]  # of a line's letters among the heard ones

_CHANCE_LIKENESS = 0.3  # up to this share of a line's letters agree with unrelated speech
_STRAY_LETTERS = 4
_MISHEARD_LETTERS = 6  # that may cling to a line's end, beyond those that stand for its unmatched ones


def without_strays(places: Places, same: NDArray[np.bool_], heard: Heard) -> Places:
    """Forget chance matches: all those of an unlike line, and a few letters that lie apart from the rest."""
    if same.sum() <= _CHANCE_LIKENESS * len(same):
        return np.full_like(places, UNMATCHED)
    places, matched = places.copy(), np.flatnonzero(places != UNMATCHED)
    apart = np.diff(places[matched]) > np.diff(matched) + _MISHEARD_LETTERS
    apart |= np.diff(heard.segment[places[matched]]) != 0
    groups = np.split(matched, np.flatnonzero(apart) + 1)
    for group in (groups[0], groups[-1]):
        if same[group].sum() < min(_STRAY_LETTERS, same.sum() / 3):
            places[group] = UNMATCHED
    return places


def claims(lines: Sequence[Places], heard: Heard) -> list[tuple[int, int]]:
    """The heard letters [first, last) of each line. A line that was not spoken gets none."""
    found = [index for index, places in enumerate(lines) if (places != UNMATCHED).any()]
    firsts, lasts = [0] * len(lines), [0] * len(lines)
    for before, after in pairwise([-1, *found, len(lines)]):
        low, high, tail, head = 0, len(heard.text), None, None
        if before >= 0:
            low, tail = int(lines[before].max()) + 1, _unmatched_at_start(lines[before][::-1])
        if after < len(lines):
            head = _unmatched_at_start(lines[after])
            high = int(lines[after][head])
        low, high = _left_free(low, high, tail, head, heard, between=after > before + 1)
        if before >= 0:
            lasts[before] = low
        if after < len(lines):
            firsts[after] = high
        # Lines with no match share what is left: they were misheard altogether, or not spoken.
        sizes = np.cumsum([0, *map(len, lines[before + 1 : after])])
        edges = (
            (low + sizes / max(1, sizes[-1]) * min(high - low, 3 * sizes[-1])).round().astype(int).tolist()
        )
        firsts[before + 1 : after], lasts[before + 1 : after] = edges[:-1], edges[1:]
    return list(zip(firsts, lasts, strict=True))


def _unmatched_at_start(places: Places) -> int:
    return int((places != UNMATCHED).argmax())


def _left_free(
    low: int, high: int, tail: int | None, head: int | None, heard: Heard, between: bool
) -> tuple[int, int]:
    """What remains of [low, high) when the lines on its two sides have taken their misheard ends.

    `tail` and `head` count the unmatched letters at those ends; `between` says that other lines part them.
    """
    if (
        tail is not None
        and head is not None
        and not between
        and high - low <= 2 * (tail + head) + _MISHEARD_LETTERS
    ):
        cut = _best_cut(low, high, low + (high - low) * (tail + 0.5) / (tail + head + 1), heard)
        return cut, cut
    if tail is not None and low < high:
        low = _best_cut(low, min(high, low + 2 * tail + _MISHEARD_LETTERS), low + tail, heard)
    if head is not None and low < high:
        high = _best_cut(max(low, high - 2 * head - _MISHEARD_LETTERS), high, high - head, heard)
    return low, high


def _best_cut(low: int, high: int, expected: float, heard: Heard) -> int:
    """The likeliest end of a sentence from `low` to `high`: a pause, a full stop, or near `expected`."""
    cuts = np.arange(low, high + 1)
    return int(cuts[(heard.parting[cuts] - 0.01 * np.abs(cuts - expected)).argmax()])
