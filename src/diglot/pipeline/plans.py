"""Who decides the cuts: diglot, or the user's list of turns.

A plan says which phrases of a passage to read in which language, and makes segments of the words.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from diglot.audio.phrases import Cutter, Phrase, speech_runs
from diglot.audio.speech import Passage
from diglot.language.labelling import Labeller
from diglot.language.labels import Labelled
from diglot.languages import base_language
from diglot.pipeline.recognition import Spoken
from diglot.pipeline.segments import segments_of, with_margins
from diglot.transcript import Segment

_WHOLE_TURN_S = 30.0  # a longer turn is divided into sentences
_LEAST_HOPS = 4  # less of a turn than this holds no word
_NOBODY = -1


class OwnCuts:
    def __init__(self, passage: Passage, channel_names: Sequence[str]) -> None:
        self._passage, self._channel_names = passage, channel_names

    @cached_property
    def cutter(self) -> Cutter:
        return Cutter(self._passage)

    def label(self, labeller: Labeller) -> list[Labelled]:
        return labeller.label(self._passage, self.cutter, speech_runs(self._passage))

    def speaker_of(self, phrase: Phrase) -> str | None:
        """As far as the user has said."""
        return self._channel_names[phrase.lane] if self._channel_names else None

    def segments(self, spoken: Sequence[Spoken]) -> Iterator[Segment]:
        for lane, party in groupby(spoken, lambda item: item.label.phrase.lane):
            for found in with_margins(self._divided(list(party)), self._passage.start, self._passage.end):
                yield self._on_lane(found, lane)

    def _divided(self, spoken: Sequence[Spoken], whole: bool = False) -> list[Segment]:
        return segments_of(spoken, self._passage.start, whole)

    def _on_lane(self, found: Segment, lane: int) -> Segment:
        name = self._channel_names[lane] if self._channel_names else None
        channel = str(lane + 1) if len(self._passage.samples) > 1 else None
        return replace(found, speaker=found.speaker or name, channel=found.channel or channel)


class GivenCuts(OwnCuts):
    """Speech outside the turns is left out. Where turns overlap in one lane, the later one has the words.

    `turns` pairs each turn, in order of their start, with the model's language for it if it names one.
    """

    def __init__(
        self,
        passage: Passage,
        channel_names: Sequence[str],
        turns: Sequence[tuple[Segment, str | None]],
    ) -> None:
        super().__init__(passage, channel_names)
        self._by_channel = len({turn.channel for turn, _ in turns}) > 1  # NIST files name one even for a mix
        self._turns = [
            (turn, language)
            for turn, language in turns
            if passage.hop_at(turn.end) > 0 and passage.hop_at(turn.start) < passage.speech.shape[1]
        ]
        self._owners: NDArray[np.intp] = np.full(passage.speech.shape, _NOBODY)
        for index, (turn, _) in enumerate(self._turns):
            self._owners[
                self._lanes_of(turn), max(0, passage.hop_at(turn.start)) : passage.hop_at(turn.end)
            ] = index

    def label(self, labeller: Labeller) -> list[Labelled]:
        cutter, known, unknown = self.cutter, [], []
        for run in speech_runs(self._passage):
            owners = self._owners[run.lane, run.first : run.last]
            edges = [0, *(np.flatnonzero(np.diff(owners)) + 1).tolist(), len(owners)]
            for first, last in pairwise(edges):
                if owners[first] == _NOBODY or last - first < _LEAST_HOPS:
                    continue
                part = Phrase(run.lane, run.first + first, run.first + last)
                turn, decoded_as = self._turns[owners[first]]
                if turn.language and decoded_as:
                    enrolled = decoded_as not in (base_language(turn.language), "no")
                    known += [
                        Labelled(phrase, turn.language, 1.0, decoded_as, enrolled=enrolled)
                        for phrase in cutter.phrases([part])
                    ]
                else:
                    unknown.append(part)
        labels = known + labeller.label(self._passage, cutter, unknown)
        return sorted(labels, key=lambda label: (label.phrase.lane, label.phrase.first))

    def speaker_of(self, phrase: Phrase) -> str | None:
        turn, _ = self._turns[self._owners[phrase.lane, phrase.first]]
        return turn.speaker or super().speaker_of(phrase)

    def segments(self, spoken: Sequence[Spoken]) -> Iterator[Segment]:
        by_turn: list[list[Spoken]] = [[] for _ in self._turns]
        for item in spoken:
            by_turn[self._owners[item.label.phrase.lane, item.label.phrase.first]].append(item)
        for (turn, _), items in zip(self._turns, by_turn, strict=True):
            blank = replace(turn, text="", words=(), events=(), italics=(), mismatch=False)
            filled = [
                found
                for lane, party in groupby(items, lambda item: item.label.phrase.lane)
                for found in self._fill(blank, list(party), lane)
            ]
            if filled or self._passage.hop_at(turn.start) >= 0:
                yield from filled or [blank]

    def _fill(self, turn: Segment, spoken: list[Spoken], lane: int) -> Iterator[Segment]:
        """The turn with its words. It keeps its own times at its two ends."""
        found = self._divided(spoken, whole=turn.end - turn.start <= _WHOLE_TURN_S)
        starts_here = self._passage.hop_at(turn.start) >= 0
        ends_here = self._passage.hop_at(turn.end) <= self._passage.speech.shape[1] + 1
        for index, part in enumerate(found):
            start = turn.start if index == 0 and starts_here else part.start
            end = turn.end if index == len(found) - 1 and ends_here else part.end
            start, end = min(start, end), max(start, end)
            words = tuple(
                replace(word, start=min(max(word.start, start), end), end=max(min(word.end, end), start))
                for word in part.words
            )
            filled = replace(turn, start=start, end=end, text=part.text, words=words, language=part.language)
            learned = {
                name: getattr(turn, name) or getattr(part, name) for name in ("speaker", "topic", "style")
            }
            filled = replace(
                filled, language_confidence=part.language_confidence, decoded_as=part.decoded_as, **learned
            )
            yield self._on_lane(filled, lane)

    def _lanes_of(self, turn: Segment) -> int | slice:
        """The turn's own channel, by its speaker's name or as NIST files write it, or else all."""
        if turn.speaker in self._channel_names:
            return self._channel_names.index(turn.speaker)
        for lane in range(len(self._passage.samples)):
            if self._by_channel and turn.channel in (str(lane + 1), chr(ord("A") + lane)):
                return lane
        return slice(None)
