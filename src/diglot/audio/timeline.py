"""Placing frames on the clock that a player shows, given timestamps that jitter, jump and restart."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av

# Browsers' recordings jitter by tens of milliseconds; silence put in for that would break up words.
JITTER_S = 0.1
_LONGEST_OVERLAP_S = 0.5
_LOOKAHEAD = 8


class Chunk(NamedTuple):
    """What one packet or frame adds. `frame` is None for audio that was skipped or could not be decoded."""

    stamp: float | None
    duration: float
    frame: av.AudioFrame | None = None
    damaged: bool = False
    after_complaint: bool = False  # the demuxer has reported an error since the previous chunk


class Timeline:
    """Counts samples, and follows the timestamps only where they clearly and lastingly disagree."""

    def __init__(self) -> None:
        self.position = 0.0  # where the last chunk ended
        self.shift = 0.0  # added to stamps since they last restarted
        self._last_drop = 0.0

    def place(self, chunks: Iterable[Chunk]) -> Iterator[tuple[float, Chunk]]:
        """Yield each chunk with its time, which never goes backwards."""
        for index, (chunk, ahead) in enumerate(_with_lookahead(chunks)):
            if chunk.stamp is not None:
                lead = chunk.stamp + self.shift - self.position
                if index == 0:
                    self.position = chunk.stamp
                elif abs(lead) > JITTER_S and not self._is_stray(chunk, ahead, lead):
                    chunk = self._follow(chunk, lead)
            time = self.position
            self.position += chunk.duration
            yield time, chunk

    def _is_stray(self, chunk: Chunk, ahead: Iterable[Chunk], lead: float) -> bool:
        """Whether the next stamps return to the old clock, as after one late packet or one flipped bit."""
        expected = self.position + chunk.duration
        for later in ahead:
            if later.stamp is not None:
                later_lead = later.stamp + self.shift - expected
                if later_lead < lead / 2 if lead > 0 else abs(later_lead) < -lead / 2:
                    return True
            expected += later.duration
        return False

    def _follow(self, chunk: Chunk, lead: float) -> Chunk:
        if lead > 0:
            self.position += lead
        elif -lead > _LONGEST_OVERLAP_S:  # recordings joined end to end
            self.shift -= lead
        elif chunk.duration <= JITTER_S and self.position - self._last_drop > 5:
            # The sound card ran faster than the clock. A frame now and then costs no word.
            self._last_drop = self.position
            return chunk._replace(duration=0.0, frame=None)
        return chunk


def _with_lookahead(chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, deque[Chunk]]]:
    queue: deque[Chunk] = deque()
    for chunk in chunks:
        queue.append(chunk)
        if len(queue) > _LOOKAHEAD:
            yield queue.popleft(), queue
    while queue:
        yield queue.popleft(), queue


def format_time(seconds: float) -> str:
    """1:02:03.4, or 2:03.4 below an hour."""
    minutes, tenths = divmod(round(max(seconds, 0) * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"
