"""Final segments from live audio: written at each cut, and held back if the sentence goes on past it.

Sound alone takes three breaks in ten for a sentence's end that are none, and half a sentence is written
far worse than a whole one. So Whisper also hears a moment of what follows, and its punctuation decides.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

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
from diglot.transcript import Segment, Word

_CERTAIN = 0.9  # a break this likely is questioned only after a fragment
_FRAGMENT_S, _LONGEST_HELD_S = 1.8, 7.0
_FULL_STOP = regex.compile(r"(?<!\.)\p{Sentence_Terminal}\W*$")


class SentenceReader:
    """For one lane of a stream. `held` is the sound of a sentence that is not final yet."""

    def __init__(self, passes: Passes, channel_names: Sequence[str], lane: int) -> None:
        self._passes, self._channel_names, self._lane = passes, channel_names, lane
        self.held: Passage | None = None

    def read(self, piece: Piece, check: Callable[[], None]) -> tuple[list[Segment], Segment | None]:
        """The segments that the piece makes final, and the one that is held back, as far as it goes."""
        if not piece.cut and not self.held:
            return [], None
        heard = self.held.then(piece.passage) if self.held else piece.passage
        hops = heard.speech.shape[1]
        cut, passage = hops - piece.passage.speech.shape[1] + piece.cut, self._on_lane(heard)
        plan = _LookingAhead(passage, self._channel_names, cut if piece.cut else hops)
        segments = self._passes.transcribe(passage, plan, lambda share: check())
        if not piece.cut:  # the sentence that was held back may now prove to have ended
            cut_s = round(heard.start + cut * HOP_S, 2)
            finished = [_until(each, cut_s) for each in segments[:-1] if _is_before(each.words[-1], cut_s)]
        elif _is_unfinished(segments, cut * HOP_S, piece.chance, plan.goes_on):
            finished = segments[:-1]
        else:
            self.held = None
            return segments, None
        # Rounded up, so that no later segment can start before these end.
        first = math.ceil((finished[-1].end - heard.start) / HOP_S) if finished else 0
        self.held = heard.part(min(first, cut), cut)
        return finished, segments[-1] if segments else None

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


def _is_before(word: Word | PlacedWord, time: float) -> bool:
    return (word.start + word.end) / 2 <= time


def _until(segment: Segment, time: float) -> Segment:
    words = tuple(replace(word, end=min(word.end, time)) for word in segment.words)
    return replace(segment, end=min(segment.end, time), words=words)


class _LookingAhead(OwnCuts):
    """What follows the hop `cut` is too short to label. It is decoded with the last phrase, and left out."""

    def __init__(self, passage: Passage, channel_names: Sequence[str], cut: int) -> None:
        super().__init__(passage.part(0, cut), channel_names)
        self._cut, self._hops = cut, passage.speech.shape[1]
        self.goes_on = False  # whether any word was written after the cut

    def label(self, labeller: Labeller) -> list[Labelled]:
        labels = super().label(labeller)
        if labels and self._cut < self._hops:
            labels[-1] = replace(labels[-1], phrase=replace(labels[-1].phrase, last=self._hops))
        return labels

    def segments(self, spoken: Sequence[Spoken]) -> Iterator[Segment]:
        cut_s = self._cut * HOP_S
        kept = [
            replace(
                item,
                words=tuple(
                    replace(word, end=min(word.end, cut_s)) for word in item.words if _is_before(word, cut_s)
                ),
            )
            for item in spoken
        ]
        self.goes_on = any(len(new.words) < len(old.words) for new, old in zip(kept, spoken, strict=True))
        return super().segments(kept)
