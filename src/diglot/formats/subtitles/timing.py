"""When cues come and go: long enough to read, apart from each other, and on frames."""

import math
from collections.abc import Sequence
from dataclasses import replace

from diglot.formats.options import SubtitleOptions, WriteOptions
from diglot.formats.subtitles.breaks import width
from diglot.formats.timecode import clock_time
from diglot.transcript import Segment

_LEAD_IN_S = 0.5  # how long before its speech a cue may appear, if it cannot stay long enough after
_SHORTEST_S = 0.2  # cues with no time of their own push later ones back, rather than never show
_CROSSTALK_S = 0.3  # speakers who overlap for longer are on screen together


def time_to_read(cue: Segment, limits: SubtitleOptions) -> float:
    return max(limits.min_duration_s, width(cue.text.replace("\n", " ")) / limits.reading_speed)


class _Ticks:
    """Counts time in frames, or in milliseconds if there is no frame rate."""

    def __init__(self, limits: SubtitleOptions) -> None:
        self._rate = float(limits.frame_rate or 1000)

    def nearest(self, seconds: float) -> int:
        return round(seconds * self._rate)

    def at_least(self, seconds: float) -> int:
        return math.ceil(seconds * self._rate - 1e-6)

    def at_most(self, seconds: float) -> int:
        return math.floor(seconds * self._rate + 1e-6)

    def timed(self, cue: Segment, start: int, end: int) -> Segment:
        return replace(cue, start=start / self._rate, end=max(end, start + 1) / self._rate)


def on_frames(cues: Sequence[Segment], limits: SubtitleOptions) -> list[Segment]:
    ticks = _Ticks(limits)
    return [ticks.timed(cue, ticks.nearest(cue.start), ticks.nearest(cue.end)) for cue in cues]


def _lanes(cues: Sequence[Segment]) -> list[list[Segment]]:
    """Cues that follow each other on screen. A second lane holds those who speak over the first."""
    lanes: list[list[Segment]] = []
    for cue in cues:
        free = [lane for lane in lanes if lane[-1].end - cue.start <= _CROSSTALK_S]
        if free:
            max(free, key=lambda lane: lane[-1].end).append(cue)
        else:
            lanes.append([cue])
        if len(lanes) > 16:  # no screen shows so many, and searching them all would take quadratic time
            lanes[0] += lanes.pop()
    return lanes


def _time_lane(lane: Sequence[Segment], limits: SubtitleOptions, duration_s: float | None) -> list[Segment]:
    ticks = _Ticks(limits)
    gap, longest = ticks.at_least(limits.min_gap_s), ticks.at_most(limits.max_duration_s)
    shortest, lead_in = ticks.at_least(_SHORTEST_S), ticks.at_most(_LEAD_IN_S)
    last = ticks.at_most(max(duration_s, lane[-1].end)) if duration_s else math.inf
    timed, earliest = [], 0
    for cue, limit in zip(lane, [*(ticks.nearest(each.start) - gap for each in lane[1:]), last], strict=True):
        spoken = ticks.nearest(cue.start)
        needed = min(ticks.at_least(time_to_read(cue, limits)), longest)
        start = max(spoken, earliest)
        end = int(min(max(ticks.nearest(cue.end), start + needed), start + longest, limit))
        start = max(min(start, end - needed), spoken - lead_in, earliest)
        end = max(end, start + shortest)
        timed.append(ticks.timed(cue, start, end))
        earliest = end + gap
    return timed


def time_cues(cues: Sequence[Segment], limits: SubtitleOptions, duration_s: float | None) -> list[Segment]:
    """Lengthen cues into the silence around them, as far as they need and the recording lasts."""
    timed = (cue for lane in _lanes(cues) for cue in _time_lane(lane, limits, duration_s))
    return sorted(timed, key=lambda cue: cue.start)


def report_haste(cues: Sequence[Segment], options: WriteOptions) -> None:
    """Speech can be faster than reading, and only a person can shorten the text."""
    hasty = [cue for cue in cues if cue.end - cue.start < time_to_read(cue, options.subtitles) - 0.001]
    if hasty:
        options.warn(
            f"{len(hasty)} of {len(cues)} cues are too brief to read at {options.subtitles.reading_speed:g} "
            f"characters a second, the first at {clock_time(max(0, hasty[0].start + options.offset_s))}; "
            "no more time can be found for them"
        )
