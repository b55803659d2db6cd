"""Cutting a segment into cues and a cue into lines, where the breaks cost least."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any

from diglot.formats.characters import clean_lines, join_words
from diglot.formats.options import SubtitleOptions
from diglot.formats.runs import with_markup_of
from diglot.formats.subtitles.breaks import PLAIN, pieces_of, width
from diglot.formats.subtitles.timing import time_to_read
from diglot.formats.words import Clock, on_one_line
from diglot.transcript import Segment

# Costs, on the scale of those of the breaks.
_CUE = 7.0
_LINE_BREAK_SHARE = 0.35  # a poor break hurts less between two lines than between two cues
_UNEVEN_LINES = 12.0  # times the square of the share of each line that is empty
_EMPTY_CUE = 4.0  # likewise, for a cue
_BRIEF_PER_S = 40.0
_SILENCE_SHOWN = 60.0  # for a pause inside a cue
_PAUSE_S, _SILENCE_S = 0.3, 1.5
_JOIN_WITHIN_S = 0.5


class _Text:
    """A line of text as pieces. Ranges of them are half-open."""

    def __init__(self, text: str, language: str | None, limits: SubtitleOptions) -> None:
        self.text, self.limits = text, limits
        self.pieces = pieces_of(text, language, limits.line_length)
        self.costs: list[float] = [piece.cost for piece in self.pieces]
        self.left, self.right = [], []  # each piece's columns, were the text on one line
        column = position = 0
        for piece in self.pieces:
            self.left.append(column + piece.start - position)
            column, position = self.left[-1] + max(1, width(text[piece.start : piece.end])), piece.end
            self.right.append(column)
        # How far a line reaches from each piece, and how far back from each.
        self.reach = [
            max(index + 1, bisect_right(self.right, left + limits.line_length))
            for index, left in enumerate(self.left)
        ] + [len(self.pieces)]
        self.back = [bisect_left(self.left, right - limits.line_length) for right in self.right]

    def cue_reach(self, first: int) -> int:
        for _ in range(self.limits.max_lines):
            first = self.reach[first]
        return first

    def wrap(self, first: int, stop: int) -> str:
        """The pieces on as few lines as hold them, broken at phrases and about even."""
        best: dict[int, tuple[float, tuple[int, ...]]] = {first: (0.0, (first,))}
        while stop not in best:
            layer: dict[int, tuple[float, tuple[int, ...]]] = {}
            last_line = self.reach[max(best)] >= stop
            for start, (cost, breaks) in best.items():
                for end in range(stop if last_line else start + 1, min(stop, self.reach[start]) + 1):
                    empty = 1 - (self.right[end - 1] - self.left[start]) / self.limits.line_length
                    total = cost + self.costs[end - 1] + _UNEVEN_LINES * empty**2
                    if end not in layer or total < layer[end][0]:
                        layer[end] = (total, (*breaks, end))
            best = layer
        return "\n".join(
            self.text[self.pieces[start].start : self.pieces[end - 1].end]
            for start, end in pairwise(best[stop][1])
        )


def _cheapest_cuts(text: _Text, starts: list[float], ends: list[float]) -> list[int]:
    """The pieces at which cues begin, and the number of pieces."""
    limits, count = text.limits, len(text.pieces)
    room = limits.line_length * limits.max_lines
    totals, came_from = [0.0] + [float("inf")] * count, [0] * (count + 1)
    for first in range(count):
        base, one_line = totals[first] + _CUE, text.reach[first]
        for stop in range(first + 1, text.cue_reach(first) + 1):
            if stop > first + 1:
                if ends[stop - 1] - starts[first] > limits.max_duration_s:
                    break
                if starts[stop - 1] - ends[stop - 2] > _SILENCE_S:
                    base += _SILENCE_SHOWN
            empty = 1 - (text.right[stop - 1] - text.left[first]) / room
            total = base + text.costs[stop - 1] + _EMPTY_CUE * empty * empty
            if total >= totals[stop]:
                continue
            if stop > one_line:  # with three lines or more there may be no break that leaves two
                choices = text.costs[max(first, text.back[stop - 1] - 1) : one_line]
                total += _LINE_BREAK_SHARE * min(choices, default=PLAIN)
            shown_s = (starts[stop] if stop < count else ends[-1] + _PAUSE_S) - starts[first]
            total += _BRIEF_PER_S * max(0.0, limits.min_duration_s + limits.min_gap_s - shown_s)
            if total < totals[stop]:
                totals[stop], came_from[stop] = total, first
    cuts = [count]
    while cuts[-1]:
        cuts.append(came_from[cuts[-1]])
    return cuts[::-1]


def _labels(segment: Segment) -> dict[str, Any]:
    return {name: getattr(segment, name) for name in ("speaker", "language", "mismatch", "decoded_as")}


def _cue(segment: Segment, start: float, end: float, text: str) -> Segment:
    return Segment(start, end, text, **_labels(segment))


def cut(segment: Segment, limits: SubtitleOptions) -> list[Segment]:
    """The segment's cues, each timed from its first word to its last."""
    segment = on_one_line(segment)
    if not segment.text:
        return []
    text, clock = _Text(segment.text, segment.language, limits), Clock(segment)
    starts = [clock.start(piece.start) for piece in text.pieces]
    ends = [clock.end(piece.end) for piece in text.pieces]
    for index, (end, start) in enumerate(zip(ends, starts[1:], strict=False)):
        if start - end >= _PAUSE_S:
            text.costs[index] /= 2
    return [
        _cue(segment, starts[first], ends[stop - 1], text.wrap(first, stop))
        for first, stop in pairwise(_cheapest_cuts(text, starts, ends))
    ]


def _as_one_cue(line: str, language: str | None, limits: SubtitleOptions) -> str | None:
    text = _Text(line, language, limits)
    return text.wrap(0, len(text.pieces)) if text.cue_reach(0) == len(text.pieces) else None


def fit(cue: Segment, limits: SubtitleOptions) -> list[Segment]:
    """A subtitler's cue as it is if it fits; else with new lines; else cut, within its own time."""
    lines = clean_lines(cue.text)
    if not lines or (limits.retime and cue.end - cue.start > limits.max_duration_s):
        return cut(cue, limits)
    fits = len(lines) <= limits.max_lines and all(width(line) <= limits.line_length for line in lines)
    text = "\n".join(lines) if fits else _as_one_cue(join_words(lines), cue.language, limits)
    return [_cue(cue, cue.start, cue.end, text)] if text else cut(cue, limits)


def _joined(first: Segment, second: Segment, limits: SubtitleOptions) -> Segment | None:
    if (
        _labels(first) != _labels(second)
        or abs(second.start - first.end) > _JOIN_WITHIN_S
        or second.end - first.start > limits.max_duration_s
    ):
        return None
    text = _as_one_cue(join_words(clean_lines(f"{first.text}\n{second.text}")), first.language, limits)
    if text is None:
        return None
    return with_markup_of([first, second], [replace(first, end=max(first.end, second.end), text=text)])[0]


def join_brief_cues(cues: Iterable[Segment], limits: SubtitleOptions) -> list[Segment]:
    """Join a cue that the next would cut short to a neighbour by the same speaker in the same language."""
    done: list[Segment] = []
    for cue in cues:
        if done and cue.start - limits.min_gap_s - done[-1].start < time_to_read(done[-1], limits):
            if joined := _joined(done[-1], cue, limits):
                done[-1] = joined
                continue
            if len(done) > 1 and (joined := _joined(done[-2], done[-1], limits)):
                done[-2:] = [joined]
        done.append(cue)
    return done
