"""Placing frames on the clock that a player shows, given timestamps that jitter, jump and restart."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import av

# Browsers' recordings jitter by tens of milliseconds; silence put in for that would break up words.
JITTER_S = 0.1
_LONGEST_OVERLAP_S = 0.5
_BETWEEN_DROPS_S = 2.0
_LOOKAHEAD_S, _LOOKAHEAD_CHUNKS = 6.0, 400  # Matroska stamps up to five seconds with one number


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
        """Yield each chunk with its time. Times never go backwards once there has been audio."""
        heard = False
        for index, (chunk, ahead) in enumerate(_with_lookahead(chunks)):
            if chunk.stamp is not None:
                lead = chunk.stamp + self.shift - self.position
                if index == 0 or (not heard and abs(lead) <= JITTER_S):
                    self.position += lead
                elif abs(lead) > JITTER_S:
                    chunk = self._follow(chunk, ahead, lead)
            heard |= chunk.frame is not None
            time = self.position
            self.position += chunk.duration
            yield time, chunk

    def _follow(self, chunk: Chunk, ahead: Iterable[Chunk], lead: float) -> Chunk:
        """Deal with a stamp that lies `lead` seconds after the samples counted so far."""
        overlaps = -_LONGEST_OVERLAP_S <= lead < 0
        may_drop = chunk.duration <= JITTER_S and self.position - self._last_drop >= _BETWEEN_DROPS_S
        if (overlaps and not may_drop) or self._is_stray(chunk, ahead, lead):
            return chunk
        if overlaps:  # the sound card ran faster than the clock; a frame now and then costs no word
            self._last_drop = self.position
            return chunk._replace(duration=0.0, frame=None)
        if lead > 0:
            self.position += lead
        else:  # recordings joined end to end
            self.shift -= lead
        return chunk

    def _is_stray(self, chunk: Chunk, ahead: Iterable[Chunk], lead: float) -> bool:
        """Whether later stamps return to the old clock, as after a late packet or a flipped bit."""
        expected = self.position + chunk.duration
        for later in ahead:
            if later.stamp is not None and abs(later.stamp + self.shift - expected) <= min(
                JITTER_S, abs(lead) / 2
            ):
                return True
            expected += later.duration
        return False


def _with_lookahead(chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, deque[Chunk]]]:
    queue: deque[Chunk] = deque()
    queued_s = 0.0
    for chunk in chunks:
        queue.append(chunk)
        queued_s += chunk.duration
        while len(queue) > _LOOKAHEAD_CHUNKS or (queued_s > _LOOKAHEAD_S and len(queue) > 1):
            queued_s -= queue[0].duration
            yield queue.popleft(), queue
    while queue:
        yield queue.popleft(), queue


def format_time(seconds: float) -> str:
    """1:02:03.4, or 2:03.4 below an hour."""
    minutes, tenths = divmod(round(max(seconds, 0) * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{tenths / 10:04.1f}" if hours else f"{minutes}:{tenths / 10:04.1f}"
