"""Telling the user where a recording is damaged, in a few lines however bad it is."""

import math

from diglot.audio.options import AudioOptions
from diglot.audio.timeline import JITTER_S, Chunk, format_time

# How long after a sign of trouble a gap still counts as damage. Demuxers read ahead; decoders do not.
_AFTER_COMPLAINT_S, _AFTER_BAD_FRAME_S = 10.0, 1.0
_MERGE_WITHIN_S = 2.0
_MOST_LISTED = 10
_OPENING_S = 0.15  # a recording of a broadcast begins in the middle of a frame


class DamageReport:
    """Warnings about the part of a recording that was asked for.

    A gap with no sign of trouble is a pause in the recording, if the format `may_pause`.
    """

    def __init__(self, name: str, options: AudioOptions, *, may_pause: bool) -> None:
        self.warnings: list[str] = []
        self._name, self._start, self._end = name, options.start, options.end or math.inf
        self._may_pause = may_pause
        self._position = options.start
        self._suspicious_until = -math.inf
        self._span: tuple[float, float] | None = None  # of the last warning

    def follow(self, time: float, chunk: Chunk) -> None:
        """Take note of the next chunk and the gap before it."""
        if chunk.after_complaint or chunk.damaged:
            until = time + (_AFTER_COMPLAINT_S if chunk.after_complaint else _AFTER_BAD_FRAME_S)
            self._suspicious_until = max(self._suspicious_until, until)
        if time > self._position + JITTER_S / 2 and (self.is_suspicious() or not self._may_pause):
            self._damaged(self._position, time)
            self._suspicious_until = time + _AFTER_BAD_FRAME_S if chunk.damaged else -math.inf
        self._position = time + chunk.duration
        if chunk.damaged:
            self._damaged(time, self._position)

    def is_suspicious(self) -> bool:
        """Whether there has lately been trouble that no gap has accounted for."""
        return self._position < self._suspicious_until

    def _damaged(self, start: float, end: float) -> None:
        if end < max(self._start, _OPENING_S) or start >= self._end:
            return
        crowded = len(self.warnings) >= _MOST_LISTED
        if self._span is not None and (crowded or start - self._span[1] < _MERGE_WITHIN_S):
            start = self._span[0]
            self.warnings.pop()
        self._span = start, end
        since, until = format_time(start), format_time(end)
        where = f"at {since}" if since == until else f"from {since} to {until}"
        often = "in many places " if crowded else ""
        self.warnings.append(f"{self._name}: damaged {often}{where}; words may be missing there")

    def stops_early(
        self, time: float, stated_length: float | None, cause: str = "cut short or damaged"
    ) -> None:
        if time >= self._end:
            return
        if self._span is not None and time - self._span[1] < 0.1:  # that damage ran into the end
            time = self._span[0] if len(self.warnings) < _MOST_LISTED else time
            self.forget_from(time)
        total = "" if stated_length is None else f" of {format_time(stated_length)}"
        self.warnings.append(f"{self._name}: {cause}; the audio stops at {format_time(time)}{total}")

    def forget_from(self, time: float) -> None:
        """Withdraw the last warning if its damage began at `time` or later."""
        if self._span is not None and self._span[0] >= time:
            self._span = None
            self.warnings.pop()
