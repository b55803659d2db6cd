"""Final segments from live audio: written at each cut, and held back if the sentence goes on past it.

Sound alone takes three breaks in ten for a sentence's end that are none, and half a sentence is written
far worse than a whole one. So Whisper also hears a moment of what follows, and its punctuation decides.
It also runs sentences together, so nothing is held past a second, longer look: by then the words are sound.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import regex

from diglot.audio.endpoints import Piece
from diglot.audio.speech import HOP_S, Passage
from diglot.language.labelling import Labeller
from diglot.language.labels import Labelled
from diglot.pipeline.passes import Passes
from diglot.pipeline.placing import PlacedWord
from diglot.pipeline.plans import OwnCuts
from diglot.pipeline.recognition import Spoken
from diglot.transcript import Segment

_CERTAIN = 0.9  # a break this likely is questioned only after a fragment
_FRAGMENT_S, _LONGEST_HELD_S = 1.8, 7.0
_OPENING_S = 3.5
_FULL_STOP = regex.compile(r"(?<!\.)\p{Sentence_Terminal}\W*$")


class SentenceReader:
    """For one lane of a stream. `held` is the sound of a sentence that is not final yet."""

    def __init__(self, passes: Passes, channel_names: Sequence[str], lane: int) -> None:
        self._passes, self._channel_names, self._lane = passes, channel_names, lane
        self._opening: Passage | None = (
            None  # of a sentence that goes on: final, but heard again with the rest
        )
        self.held: Passage | None = None

    def read(self, piece: Piece, check: Callable[[], None]) -> tuple[list[Segment], Segment | None]:
        """The segments that the piece makes final, and the one that is held back, as far as it goes."""
        if not piece.cut and not self.held:
            return [], None
        heard = reduce(Passage.then, filter(None, (self._opening, self.held, piece.passage)))
        first, cut = (
            heard.hop_at((self.held or piece.passage).start),
            heard.hop_at(piece.passage.start) + piece.cut,
        )
        passage = self._on_lane(heard)
        plan = _Between(passage, self._channel_names, first, cut, label_all=not piece.cut)
        segments = self._passes.transcribe(passage, plan, lambda share: check())
        if piece.cut and _is_unfinished(segments, (cut - first) * HOP_S, piece.chance, plan.goes_on):
            if finished := segments[:-1]:
                # Rounded up, so that no later segment can start before these end.
                self._opening, first = None, min(cut, math.ceil((finished[-1].end - heard.start) / HOP_S))
            self.held = heard.part(first, cut)
            return finished, segments[-1] if segments else None
        self._opening = self.held = None
        if segments and plan.goes_on and not _FULL_STOP.search(segments[-1].text):
            last = segments[-1]
            start = next((word.start for word in last.words if last.end - word.start < _OPENING_S), last.end)
            self._opening = heard.part(max(0, heard.hop_at(start) - 1), cut)
        return segments, None

    def _on_lane(self, passage: Passage) -> Passage:
        others = (self._lane, max(0, len(self._channel_names) - self._lane - 1)), (0, 0)
        return Passage(passage.start, np.pad(passage.samples, others), np.pad(passage.speech, others))


def _is_unfinished(segments: Sequence[Segment], heard_s: float, chance: float, goes_on: bool) -> bool:
    if not segments:  # Whisper may pass over a word or two, which it writes once they open a sentence
        return chance < 1 and heard_s < _LONGEST_HELD_S
    last = segments[-1]
    if chance == 1 or _FULL_STOP.search(last.text):
        return False
    seconds = last.end - last.start
    return seconds < _FRAGMENT_S or (goes_on and chance < _CERTAIN and seconds < _LONGEST_HELD_S)


class _Between(OwnCuts):
    """Keeps the words of the hops [first, cut). A short look ahead is decoded with the phrase before it."""

    def __init__(
        self, passage: Passage, channel_names: Sequence[str], first: int, cut: int, label_all: bool
    ) -> None:
        super().__init__(passage if label_all else passage.part(0, cut), channel_names)
        self._hops, self._span, self._origin = (
            passage.speech.shape[1],
            (first * HOP_S, cut * HOP_S),
            passage.start,
        )
        self.goes_on = False  # whether words of the same language follow the cut

    def label(self, labeller: Labeller) -> list[Labelled]:
        labels = super().label(labeller)
        if labels and self._passage.speech.shape[1] < self._hops:
            labels[-1] = replace(labels[-1], phrase=replace(labels[-1].phrase, last=self._hops))
        return labels

    def segments(self, spoken: Sequence[Spoken]) -> Iterator[Segment]:
        low, high = self._span
        kept = [replace(item, words=tuple(_within(item.words, low, high))) for item in spoken]
        languages = [item.label.language for item in kept if item.words]
        later = [item.label.language for item in spoken if any(_within(item.words, high, math.inf))]
        self.goes_on = bool(languages and later) and later[0] == languages[-1]
        start, end = (round(self._origin + time, 2) for time in self._span)
        for found in super().segments(kept):
            yield replace(found, start=max(found.start, start), end=min(found.end, end))


def _within(words: Sequence[PlacedWord], low: float, high: float) -> Iterator[PlacedWord]:
    for word in words:
        if low <= (word.start + word.end) / 2 < high:
            yield replace(word, start=max(word.start, low), end=min(word.end, high))
