"""Gathering one language's speech, wherever it stands, into Whisper's windows.

Full windows waste no work on padding, and Whisper is most accurate on them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from diglot.audio import SAMPLE_RATE
from diglot.audio.phrases import Phrase, sound_of
from diglot.audio.speech import Floats, Passage

_NEIGHBOUR_HOPS = 25
_GAP_S = 0.15  # of silence between two sentences, beyond their own margins
_CUT_COST = 0.6  # in windows: the price of ending one in mid-sentence


@dataclass(frozen=True, slots=True)
class Window:
    language: str
    clips: tuple[Phrase, ...]
    offsets: tuple[float, ...]  # where each clip starts in the window

    @property
    def seconds(self) -> float:
        return self.offsets[-1] + self.clips[-1].seconds

    def sound(self, passage: Passage) -> Floats:
        samples = np.zeros(round(self.seconds * SAMPLE_RATE), np.float32)
        starts = [index for index, pair in enumerate(pairwise(self.clips), 1) if not _one_sentence(*pair)]
        for first, last in pairwise([0, *starts, len(self.clips)]):
            sound = sound_of(passage, *self.clips[first:last])  # one gain, so that its soft parts stay soft
            at = round(self.offsets[first] * SAMPLE_RATE)
            samples[at : at + len(sound)] = sound
        return samples


def gather(language: str, clips: Sequence[Phrase], longest_s: float) -> list[Window]:
    """Pack the clips, in order, into few windows that end where sentences do."""
    offsets = np.cumsum(
        [0.0] + [a.seconds + (0 if _one_sentence(a, b) else _GAP_S) for a, b in pairwise(clips)]
    )
    cut_costs = [_CUT_COST * _chance_of_joining(*pair) for pair in pairwise(clips)] + [0.0]
    cost, opening = [0.0], [0]  # of the best packing of the first n clips, and where its last window opens
    for last, clip in enumerate(clips):
        end = offsets[last] + clip.seconds
        earliest = min(last, int(np.searchsorted(offsets, end - longest_s)))
        # A slight preference for even lengths keeps the last window from being a scrap.
        price, first = min(
            (cost[i] + 1 + 0.02 * (1 - (end - offsets[i]) / longest_s) ** 2, i)
            for i in range(earliest, last + 1)
        )
        cost.append(price + cut_costs[last])
        opening.append(first)
    windows, last = [], len(clips)
    while last:
        first = opening[last]
        windows.append(
            Window(language, tuple(clips[first:last]), tuple((offsets[first:last] - offsets[first]).tolist()))
        )
        last = first
    return windows[::-1]


def _chance_of_joining(before: Phrase, after: Phrase) -> float:
    neighbours = before.lane == after.lane and after.first - before.last < _NEIGHBOUR_HOPS
    return 1 - after.after_break if neighbours else 0.0


def _one_sentence(before: Phrase, after: Phrase) -> bool:
    return _chance_of_joining(before, after) > 0.5
