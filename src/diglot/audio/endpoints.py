"""Cutting audio that is still arriving wherever a sentence may have ended."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from diglot.audio.breaks import find_breaks
from diglot.audio.phrases import speech_runs, voiced_spans
from diglot.audio.speech import HOP, HOP_S, Floats, Passage, StreamDetector

_STRIDE_HOPS = 4  # decisions are taken on this grid, so the size of the pieces that arrive changes nothing
_KEPT_HOPS = 16  # of the silence before speech
_TAIL_HOPS = 8  # and of that after it
_PAUSE_HOPS = 20  # always a cut
_LEAST_HOPS, _MOST_HOPS = 16, 280  # of speech between two cuts
_AHEAD_HOPS, _AHEAD_VOICED_HOPS = 14, 10  # heard after a break before it is judged
_SECOND_LOOK_HOPS = 56
_HISTORY_HOPS = 160  # on less, ordinary changes of sound pass for changes of voice
# By the seconds of speech before a break, the chance of a sentence's end that makes it a cut.
_NEEDED = ((0.5, 1.5, 3.0, 6.0), (0.6, 0.35, 0.25, 0.1))


@dataclass(frozen=True, slots=True)
class Piece:
    """One lane from the last cut on. The hops after `cut` are a look ahead, and open the next piece.

    A `cut` of 0 is a second, longer look past the last cut.
    """

    passage: Passage
    cut: int
    chance: float = 1.0  # that a sentence ends at the cut


class Endpointer:
    """For one lane. It holds some ten seconds at most, however long the stream."""

    def __init__(self) -> None:
        self._detector = StreamDetector()
        self._unheard = self._samples = self._speech = np.zeros(0, np.float32)
        self._origin = 0  # the hop of the stream at which what is held begins
        self._open = 0  # the hop, of those held, at which the last cut was
        self._promised = False  # a piece follows directly on one that looked ahead, with speech or without

    @property
    def open(self) -> Passage:
        """What has been heard since the last cut."""
        return self._since_cut(len(self._speech))

    def feed(self, samples: Floats) -> Iterator[Piece]:
        """The pieces that these samples complete. Silence and music make none."""
        samples, stride = np.concatenate([self._unheard, samples]), _STRIDE_HOPS * HOP
        whole = len(samples) - len(samples) % stride
        self._unheard = samples[whole:].copy()
        for first in range(0, whole, stride):
            self._hear(samples[first : first + stride])
            yield from self._decide()

    def flush(self) -> Iterator[Piece]:
        """At the end of the stream, the speech that no pause has ended."""
        if len(self._unheard) >= HOP:
            self._hear(self._unheard[: len(self._unheard) // HOP * HOP])
        self._unheard = self._unheard[:0]
        yield from self._cut(len(self._speech) - self._open)

    def _hear(self, samples: Floats) -> None:
        spent = max(0, min(self._open, len(self._speech) - _HISTORY_HOPS))
        self._samples = np.concatenate([self._samples[spent * HOP :], samples])
        self._speech = np.concatenate([self._speech[spent:], self._detector.hear(samples)])
        self._origin, self._open = self._origin + spent, self._open - spent

    def _decide(self) -> Iterator[Piece]:
        heard, voiced = len(self._speech) - self._open, voiced_spans(self._speech[self._open :])
        if not voiced and self._promised:
            yield from self._cut(heard)
        elif not voiced:
            self._open += max(0, heard - _KEPT_HOPS)
        elif heard - voiced[-1][1] >= _PAUSE_HOPS:
            yield from self._cut(voiced[-1][1] + _TAIL_HOPS)
        elif found := self._best_break(heard, voiced):
            yield from self._cut(*found)
        elif self._promised and 0 <= heard - _SECOND_LOOK_HOPS < _STRIDE_HOPS:
            yield Piece(self.open, 0, 0.0)

    def _best_break(self, heard: int, voiced: list[tuple[int, int]]) -> tuple[int, float] | None:
        first = voiced[0][0]
        in_voice = np.concatenate([np.arange(*span) for span in voiced])
        if len(in_voice) < _LEAST_HOPS + _AHEAD_VOICED_HOPS:
            return None
        latest = min(heard - _AHEAD_HOPS, int(in_voice[-_AHEAD_VOICED_HOPS]))
        hops, chances = find_breaks(self._samples, self._speech)
        hops = hops - self._open
        judged = (hops >= first + _LEAST_HOPS) & (hops <= latest)
        hops, chances = hops[judged], chances[judged]
        merits = chances / np.interp((hops - first) * HOP_S, *_NEEDED)
        overdue = heard - first >= _MOST_HOPS
        if len(hops) and (merits.max() >= 1 or overdue):
            return int(hops[merits.argmax()]), float(chances[merits.argmax()])
        return (latest, 0.0) if overdue else None

    def _cut(self, hops: int, chance: float = 1.0) -> Iterator[Piece]:
        before, with_ahead = self._since_cut(self._open + hops), self.open
        self._open += hops
        if self._promised or speech_runs(before):
            self._promised = chance < 1
            yield Piece(with_ahead if self._promised else before, hops, chance)

    def _since_cut(self, last: int) -> Passage:
        return Passage(self._origin * HOP_S, self._samples[None], self._speech[None]).part(self._open, last)
