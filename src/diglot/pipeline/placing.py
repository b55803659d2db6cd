"""Putting a window's words back where they were spoken."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diglot.audio.phrases import Phrase, voiced_spans
from diglot.audio.speech import HOP_S, Passage
from diglot.pipeline.windows import Window
from diglot.whisper.timing import TimedWord

_ONSET_S, _TAIL_S = 0.6, 1.0  # how far a word may start before, and end after, the attention to it
_DETECTOR_LAG_HOPS = 1
_EARSHOT_S = 0.7  # speech farther than this from any token's attention was not written down


@dataclass(frozen=True, slots=True)
class PlacedWord:
    """Times are seconds into the passage."""

    text: str  # with the space before it, if it has one
    start: float
    end: float
    log_probs: tuple[float, ...]


@dataclass(frozen=True, slots=True)
class Reading:
    """What was written for one phrase, in one language."""

    words: tuple[PlacedWord, ...]
    voiced_s: float
    unheard_s: float  # of the voiced time, what no word accounts for


def place(words: Sequence[TimedWord], window: Window, passage: Passage) -> list[Reading]:
    """A reading for each of the window's clips."""
    spans = [
        (index, *span)
        for index, (clip, offset) in enumerate(zip(window.clips, window.offsets, strict=True))
        for span in voiced(passage, clip, offset)
    ]
    owners, starts, ends = map(np.array, zip(*spans, strict=True))

    def nearest(time: float) -> int:
        return int(np.maximum(starts - time, time - ends).argmin())

    homes = []  # the first and last voiced span of each word, all in one clip
    for word in words:
        own = np.flatnonzero(owners == owners[nearest(word.heard[len(word.heard) // 2])])
        homes.append(np.clip([nearest(word.heard[0]), nearest(word.heard[-1])], own[0], own[-1]))
    placed: list[list[PlacedWord]] = [[] for _ in window.clips]
    for index, (word, (first, last)) in enumerate(zip(words, homes, strict=True)):
        # At a pause the speech detector knows the edge better than the attention does.
        opens = index == 0 or homes[index - 1][1] < first
        closes = index == len(words) - 1 or homes[index + 1][0] > last
        start = max(starts[first], word.heard[0] - _ONSET_S if opens else word.start)
        end = min(ends[last], word.heard[-1] + _TAIL_S if closes else word.end)
        start = min(start, ends[last])
        owner = owners[first]
        shift = window.clips[owner].first * HOP_S - window.offsets[owner]
        placed[owner].append(
            PlacedWord(word.text, float(start + shift), float(max(start, end) + shift), word.log_probs)
        )
    heard = np.array([-np.inf, *(time for word in words for time in word.heard)])
    readings = []
    for index, clip_words in enumerate(placed):
        times = np.concatenate(
            [np.arange(starts[i], ends[i], HOP_S) for i in np.flatnonzero(owners == index)]
        )
        unheard = np.abs(times[:, None] - heard).min(axis=1) > _EARSHOT_S
        readings.append(Reading(tuple(clip_words), len(times) * HOP_S, int(unheard.sum()) * HOP_S))
    return readings


def voiced(passage: Passage, clip: Phrase, offset: float) -> list[tuple[float, float]]:
    """The clip's spans of speech, in seconds, were it to start at `offset`."""
    spans = voiced_spans(passage.speech[clip.lane, clip.first : clip.last]) or [(0, clip.last - clip.first)]
    return [
        (offset + max(0, first - _DETECTOR_LAG_HOPS) * HOP_S, offset + last * HOP_S) for first, last in spans
    ]
