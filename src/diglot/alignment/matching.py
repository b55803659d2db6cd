"""Matching two long texts letter by letter, when either may hold passages that the other lacks.

Runs of equal words are the anchors. Between them, letters are matched with gaps that cost much to
open and little to lengthen, so that a missing passage stays one gap and is not smeared over others.
"""

from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

UNMATCHED = -1

_ANCHOR_PAIRS = 3  # pairs of neighbouring words, so four words
_MOST_CELLS = 16_000_000
_SAME, _DIFFERENT, _OPEN, _EXTEND = 20, -12, 28, 2


def match_letters(written: Sequence[str], heard: Sequence[str]) -> NDArray[np.intp]:
    """For each letter of the written words, joined, its place in the heard words, joined, or UNMATCHED."""
    a, b = (np.frombuffer("".join(words).encode("utf-32-le"), np.uint32) for words in (written, heard))
    places = np.full(len(a), UNMATCHED)
    a_done = b_done = 0
    for a_first, b_first, length in [*_anchors(written, heard), (len(a), len(b), 0)]:
        between = _match(a[a_done:a_first], b[b_done:b_first])
        places[a_done:a_first] = np.where(between == UNMATCHED, UNMATCHED, between + b_done)
        places[a_first : a_first + length] = np.arange(b_first, b_first + length)
        a_done, b_done = a_first + length, b_first + length
    return places


def _anchors(written: Sequence[str], heard: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """Where each run of equal words starts in the two texts, and its length, in letters."""
    numbers: dict[tuple[str, str], int] = {}
    a, b = (
        [numbers.setdefault(pair, len(numbers)) for pair in pairwise(words)] for words in (written, heard)
    )
    a_starts, b_starts = ([0, *accumulate(map(len, words))] for words in (written, heard))
    for run in Levenshtein.opcodes(a, b).as_matching_blocks():
        if run.size >= _ANCHOR_PAIRS:  # less its first word, which the run before may hold too
            yield (
                a_starts[run.a + 1],
                b_starts[run.b + 1],
                a_starts[run.a + run.size + 1] - a_starts[run.a + 1],
            )


def _match(a: NDArray[np.uint32], b: NDArray[np.uint32]) -> NDArray[np.intp]:
    """Gotoh's alignment, a row at a time."""
    if len(a) * len(b) > _MOST_CELLS:  # minutes without four words in common
        first, second = _match(a[: len(a) // 2], b[: len(b) // 2]), _match(a[len(a) // 2 :], b[len(b) // 2 :])
        return np.concatenate([first, np.where(second == UNMATCHED, UNMATCHED, second + len(b) // 2)])
    places = np.full(len(a), UNMATCHED)
    if not len(a) or not len(b):
        return places
    slope = np.arange(len(b) + 1, dtype=np.int32) * _EXTEND
    best = np.empty((len(a) + 1, len(b) + 1), np.int32)
    best[0] = -slope - _OPEN * (slope > 0)
    skipping = best[0] - _OPEN  # the best score that ends by skipping letters of `a`
    for row, letter in enumerate(a, 1):
        skipping = np.maximum(skipping, best[row - 1] - _OPEN) - _EXTEND
        here = skipping.copy()
        np.maximum(here[1:], best[row - 1, :-1] + np.where(b == letter, _SAME, _DIFFERENT), out=here[1:])
        best[row] = np.maximum(here, np.maximum.accumulate(here + slope) - slope - _OPEN)
    row, column = len(a), len(b)
    while row and column:
        score = best[row, column]
        if score == best[row - 1, column - 1] + (_SAME if a[row - 1] == b[column - 1] else _DIFFERENT):
            row, column = row - 1, column - 1
            places[row] = column
        elif len(opened := np.flatnonzero(best[row, :column] - slope[column:0:-1] - _OPEN == score)):
            column = int(opened[-1])
        else:
            row = int(
                np.flatnonzero(best[:row, column] - np.arange(row, 0, -1) * _EXTEND - _OPEN == score)[-1]
            )
    return places
