"""Gathering one language's speech, wherever it stands, into Whisper's 30 s windows.

Full windows waste no work on padding, and Whisper is most accurate on them.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from diglot.audio import SAMPLE_RATE
from diglot.audio.phrases import Phrase, sound_of
from diglot.audio.speech import Floats, Passage

LONGEST_S = 29.0
_GAP_S = 0.2  # of silence between clips that are not neighbours in the recording
_CUT_COST = 1.5  # in windows: the price of ending one in mid-sentence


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
        first = 0
        for last in range(1, len(self.clips) + 1):
            # One gain for a whole sentence, so that its soft parts stay soft.
            if last == len(self.clips) or _cut_cost(self.clips[last - 1], self.clips[last]) < _CUT_COST / 2:
                opening = self.clips[first]
                sound = sound_of(passage, Phrase(opening.lane, opening.first, self.clips[last - 1].last, 1.0))
                at = round(self.offsets[first] * SAMPLE_RATE)
                samples[at : at + len(sound)] = sound
                first = last
        return samples


def gather(language: str, clips: Sequence[Phrase]) -> list[Window]:
    """Pack the clips, in order, into few windows that end where sentences do."""
    offsets = np.cumsum([0.0] + [a.seconds + (0 if a.touches(b) else _GAP_S) for a, b in pairwise(clips)])
    cost, opening = [0.0], [0]  # of the best packing of the first n clips, and where its last window opens
    for last, clip in enumerate(clips):
        end = offsets[last] + clip.seconds
        earliest = min(last, int(np.searchsorted(offsets, end - LONGEST_S)))
        # A slight preference for even lengths keeps the last window from being a scrap.
        price, first = min(
            (cost[i] + 1 + 0.02 * (1 - (end - offsets[i]) / LONGEST_S) ** 2, i)
            for i in range(earliest, last + 1)
        )
        cost.append(price + (_cut_cost(clip, clips[last + 1]) if last + 1 < len(clips) else 0))
        opening.append(first)
    windows, last = [], len(clips)
    while last:
        first = opening[last]
        windows.append(
            Window(language, tuple(clips[first:last]), tuple((offsets[first:last] - offsets[first]).tolist()))
        )
        last = first
    return windows[::-1]


def _cut_cost(before: Phrase, after: Phrase) -> float:
    return _CUT_COST * (1 - after.after_break) if before.touches(after) else 0.0
