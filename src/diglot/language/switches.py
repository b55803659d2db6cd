"""Finding a switch of language that no pause marks, by trying cuts and listening to both sides."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from diglot.audio.phrases import SHORTEST_HOPS, Cutter, Phrase
from diglot.language.hearing import Hearing
from diglot.language.scores import Scores

WEAK_BREAK = 0.35
_CLEAR_GAIN = 3.0  # natural log: how much better two languages must explain a phrase than one
_REACH_HOPS = 56  # how far a switch may move
_SIDE_HOPS = 48
_PLACES = 6
_BREAK_WEIGHT = 0.3  # of a break's log-chance, beside the evidence of its two sides


def weak_switches(phrases: Sequence[Phrase], labels: Sequence[int]) -> list[int]:
    """Each phrase that starts a new language at an unlikely break."""
    return [
        index
        for index in range(1, len(phrases))
        if labels[index] != labels[index - 1] and phrases[index].after_break < WEAK_BREAK
    ]


def split_mixed(
    phrases: list[Phrase], suspects: set[int], cutter: Cutter, hearing: Hearing, columns: list[int]
) -> list[Phrase]:
    """Cut in two those of the suspects whose halves sound like different languages."""
    trials = {index: halves for index in sorted(suspects) if (halves := cutter.split(phrases[index]))}
    for depth in range(1, hearing.depth + 1):
        hearing.listen([half for halves in trials.values() for half in halves], depth)
        needed = _CLEAR_GAIN if depth == hearing.depth else _CLEAR_GAIN / 3
        trials = {
            index: halves
            for index, halves in trials.items()
            if _gain(hearing.evidence(halves)[:, columns]) > needed
        }
    return [part for index, phrase in enumerate(phrases) for part in trials.get(index, [phrase])]


def move_switches(
    phrases: list[Phrase], labels: Sequence[int], cutter: Cutter, hearing: Hearing
) -> list[Phrase]:
    """Move each weak switch to the nearby break whose two sides differ most. `labels` are columns."""
    moved = list(phrases)
    for index in weak_switches(phrases, labels):
        before, after = moved[index - 1 : index + 1]
        both = replace(before, last=after.last)
        first = max(both.first + SHORTEST_HOPS, after.first - _REACH_HOPS)
        edges = np.linspace(
            first, min(both.last - SHORTEST_HOPS, after.first + _REACH_HOPS), _PLACES + 1, dtype=int
        )
        groups = (cutter.breaks(both.lane, low, high) for low, high in pairwise(edges))
        trials = [(before, after), *(both.cut(*max(group, key=lambda b: b[1])) for group in groups if group)]
        # Only the speech next to each cut: in a whole phrase a second of another language hardly shows.
        sides = [
            side
            for left, right in trials
            for side in (
                replace(left, first=max(left.first, left.last - _SIDE_HOPS)),
                replace(right, last=min(right.last, right.first + _SIDE_HOPS)),
            )
        ]
        hearing.listen(sides, 1)
        evidence = hearing.evidence(sides, depth=1)
        lead = evidence[:, labels[index - 1]] - evidence[:, labels[index]]
        chances = np.array([second.after_break for _, second in trials])
        moved[index - 1 : index + 1] = trials[
            (lead[::2] - lead[1::2] + _BREAK_WEIGHT * np.log(chances + 1e-4)).argmax()
        ]
    return moved


def _gain(evidence: Scores) -> float:
    return float(evidence.max(axis=1).sum() - evidence.sum(axis=0).max())
