"""Cutting detected speech into phrases, the units that get a language."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from diglot.audio.breaks import find_breaks
from diglot.audio.speech import HOP, HOP_S, Floats, Passage, spans

SHORTEST_HOPS = 16
TELLING_HOPS = 32  # a shorter phrase says little about its language

# Of the detector's probability: voice needs a hop above the first, and lasts while above the second.
_CLEAR = (0.5, 0.25)
_FAINT = (0.35, 0.12)  # next to clear speech; it halves what is missed on a noisy line
_CERTAIN, _CERTAIN_HOPS, _STEADY_HOPS = 0.9, 3, 25  # music's false alarms are neither certain nor steady
_LONG_PAUSE_HOPS = 25  # always a break, and left out of what Whisper hears
_MARGIN_HOPS = 6  # kept on both sides of speech, for soft onsets and endings
_ONSET_HOPS, _DECAY_HOPS = 6, 4  # what a trimmed phrase keeps of them; the detector is late at both ends
_LONGEST_S = 5.0
_LIKELY, _POSSIBLE = 0.6, 0.1  # chances of a break: enough to cut off a short phrase, and a telling one
_SPEECH_RMS = 0.07


@dataclass(frozen=True, slots=True)
class Phrase:
    """The hops [first, last) of one lane. Neighbours that no long pause parts touch each other."""

    lane: int
    first: int
    last: int
    after_break: float = 1.0  # the chance that a sentence starts here

    @property
    def seconds(self) -> float:
        return (self.last - self.first) * HOP_S

    def cut(self, hop: int, chance: float) -> tuple["Phrase", "Phrase"]:
        return replace(self, last=hop), Phrase(self.lane, hop, self.last, chance)


class Cutter:
    """Knows where a passage's speech is best cut."""

    def __init__(self, passage: Passage) -> None:
        self._breaks = [find_breaks(*lane) for lane in zip(passage.samples, passage.speech, strict=True)]

    def phrases(self, runs: Sequence[Phrase]) -> list[Phrase]:
        """The runs in parts that are unlikely to hold two sentences."""
        done, waiting = [], list(runs)[::-1]
        while waiting:
            phrase = waiting.pop()
            halves = self.split(phrase, _LIKELY, SHORTEST_HOPS) or self.split(phrase, _POSSIBLE)
            if not halves and phrase.seconds > _LONGEST_S:
                halves = self.split(phrase) or phrase.cut((phrase.first + phrase.last) // 2, 0.0)
            if halves:
                waiting += halves[::-1]
            else:
                done.append(phrase)
        return done

    def split(
        self, phrase: Phrase, chance: float = 0.0, shortest: int = TELLING_HOPS
    ) -> tuple[Phrase, Phrase] | None:
        """Cut at the best break that has at least this chance, if there is one."""
        breaks = [
            (hop, p)
            for hop, p in self.breaks(phrase.lane, phrase.first + shortest, phrase.last - shortest)
            if p >= chance
        ]
        # Among equally likely breaks, the one nearest the middle helps most.
        best = max(
            breaks, key=lambda b: b[1] ** 2 * (b[0] - phrase.first) * (phrase.last - b[0]), default=None
        )
        return phrase.cut(*best) if best else None

    def breaks(self, lane: int, first: int, last: int) -> list[tuple[int, float]]:
        """Each candidate break in [first, last), with its chance."""
        hops, chances = self._breaks[lane]
        inside = slice(*np.searchsorted(hops, (first, last)))
        return list(zip(hops[inside].tolist(), chances[inside].tolist(), strict=True))


def speech_runs(passage: Passage) -> list[Phrase]:
    """All speech between long pauses, lane after lane."""
    runs = []
    for lane, speech in enumerate(passage.speech):
        joined: list[tuple[int, int]] = []
        for first, last in voiced_spans(speech, _FAINT):
            if joined and first - joined[-1][1] < _LONG_PAUSE_HOPS:
                first = joined.pop()[0]
            joined.append((first, last))
        runs += [
            Phrase(lane, max(0, first - _MARGIN_HOPS), min(len(speech), last + _MARGIN_HOPS))
            for first, last in joined
            if (speech[first:last] > _CERTAIN).sum() >= _CERTAIN_HOPS
            or (speech[first:last] > _CLEAR[0]).sum() >= _STEADY_HOPS
        ]
    return runs


def voiced_spans(speech: Floats, limits: tuple[float, float] = _CLEAR) -> list[tuple[int, int]]:
    """The hops [first, last) that hold speech, with every pause left out, however short."""
    return [
        (first, last) for first, last in spans(speech > limits[1]) if speech[first:last].max() > limits[0]
    ]


def trimmed(passage: Passage, phrase: Phrase) -> Phrase:
    """Without most of the silence at its ends."""
    heard = np.flatnonzero(passage.speech[phrase.lane, phrase.first : phrase.last] > _FAINT[1])
    if not len(heard):
        return phrase
    first, last = phrase.first + int(heard[0]) - _ONSET_HOPS, phrase.first + int(heard[-1]) + 1 + _DECAY_HOPS
    return replace(phrase, first=max(phrase.first, first), last=min(phrase.last, last))


def sound_of(passage: Passage, *phrases: Phrase) -> Floats:
    """The phrases' samples, joined, at a fixed loudness however quiet their speaker was."""
    samples = np.concatenate(
        [passage.samples[part.lane, part.first * HOP : part.last * HOP] for part in phrases]
    )
    return levelled(samples)


def levelled(samples: Floats) -> Floats:
    scaled: Floats = samples * np.float32(_SPEECH_RMS / (samples.std() + 1e-9))
    return scaled
