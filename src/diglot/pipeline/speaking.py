"""Who speaks each phrase, and which set of adapters hears them.

Speakers are guessed before recognition, to cut phrases, to weigh languages and to choose adapters. They are
settled after it, when the punctuation shows where sentences end.
"""

import math
import os
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

import numpy as np

from diglot.audio.speech import Floats, Passage
from diglot.language.labels import Labelled, Rival
from diglot.pipeline.models import Models
from diglot.pipeline.options import Options
from diglot.pipeline.plans import OwnCuts
from diglot.pipeline.recognition import Spoken
from diglot.pipeline.segments import sentences
from diglot.speakers import prints
from diglot.speakers.cast import PART, VERSION, Cast
from diglot.speakers.outside import OutsideModel
from diglot.speakers.pieces import pieces_of, voiced_sound
from diglot.speakers.tracking import Company, Heard, Person
from diglot.whisper.model import Whisper

_BATCH = 32  # pieces, which one core hears together
_SHORT_TURN_S = 5.0
_IMAGINED_S = 4.0  # of each language, added to what a speaker has said in it
_MOST_HABIT = 2.0  # natural log: how far a speaker's usual language may count
_IMAGINED_PAIRS = 1  # of pieces with nothing in common, so that one pair does not set the steadiness
_AT_A_SWITCH = 0.5  # the least chance of a new sentence where the language changes
_STOP, _NO_STOP = 12.0, 1 / 6  # what Whisper's full stop, or the lack of one, does to the odds of a break


class Voices:
    """What recordings share: the profile's cast, the model with each of its sets, and speaker models."""

    def __init__(self, models: Models) -> None:
        self.cast = Cast.load(models.part(PART, VERSION))
        self.plain = models.whisper
        self.adapted = {name: self.plain.adapted(tensors) for name, tensors in self.cast.sets.items()}
        self._outside: dict[str, OutsideModel] = {}
        self._lock = threading.Lock()

    def outside(self, path: str | os.PathLike[str]) -> OutsideModel:
        with self._lock:
            if os.fspath(path) not in self._outside:
                self._outside[os.fspath(path)] = OutsideModel(path)
            return self._outside[os.fspath(path)]


@dataclass(frozen=True, slots=True)
class Guess:
    label: Labelled
    heard: Heard
    person: Person


class Speaking:
    """For one recording."""

    def __init__(self, voices: Voices, options: Options) -> None:
        self._voices, self._options = voices, options.speakers
        self._outside = voices.outside(self._options.model) if self._options.model else None
        given = (turn.speaker for turn in options.turns.segments if turn.speaker) if options.turns else ()
        reserved = frozenset((*given, *options.audio.channel_names))
        self._company = Company(voices.cast, self._likeness, self._options.count, reserved)
        self._agreement: Floats = np.zeros(1, np.float32)  # the sum of `prints.agreements`
        self._pairs = _IMAGINED_PAIRS
        self._guesses: dict[tuple[int, int], Guess] = {}  # by a phrase's lane and first hop
        self._whole = False

    def guess(self, passage: Passage, plan: OwnCuts, labels: list[Labelled], whole: bool) -> list[Labelled]:
        """The labels cut where the speaker changes. `whole` says that the passage is the whole recording."""
        self._guesses, self._whole = {}, whole
        if not labels or not (self._options.label or self._options.second_pass or self._voices.adapted):
            return labels
        pieces = [
            (label, replace(label, phrase=piece))
            for label in labels
            for piece in pieces_of(label.phrase, plan.cutter)
        ]
        heard = self._hear(passage, plan, [piece for _, piece in pieces])
        people = self._company.after(heard, whole)[1]
        guesses = []
        for (_, person), run in groupby(
            zip(pieces, people, heard, strict=True), lambda row: (row[0][0], row[1])
        ):
            (first, *rest), sounds = zip(*((piece, sound) for (_, piece), _, sound in run), strict=True)
            phrase = replace(first.phrase, last=(first, *rest)[-1].phrase.last)
            guesses.append(
                Guess(replace(first, phrase=phrase, speaker=person.label), sounds[0].plus(sounds[1:]), person)
            )
        self._guesses = {_place(guess.label): guess for guess in _with_habits(guesses)}
        return [guess.label for guess in self._guesses.values()]

    def model_for(self, label: Labelled) -> Whisper:
        guess = self._guesses.get(_place(label))
        chosen = guess and self._voices.cast.set_for(guess.person.identity, label.decoded_as)
        return self._voices.adapted[chosen] if chosen else self._voices.plain

    def settle(self, spoken: list[Spoken]) -> list[Spoken]:
        """The phrases with their final speakers, who are remembered. Sounds with no words make nobody."""
        worded = [item for item in spoken if item.words]
        if not self._guesses or not worded:
            return [_said_by(item, None) for item in spoken]
        heard = [self._guesses[_place(item.label)].heard for item in worded]
        heard[1:] = [_punctuated(own, *pair) for own, pair in zip(heard[1:], pairwise(worded), strict=True)]
        self._company, people = self._company.after(heard, self._whole)
        names = (person.label if self._options.label else None for person in people)
        return [_said_by(item, next(names) if item.words else None) for item in spoken]

    def _hear(self, passage: Passage, plan: OwnCuts, pieces: Sequence[Labelled]) -> list[Heard]:
        lanes = len(passage.samples)
        by_lane = lanes > 1 and (self._options.count or 0) <= lanes
        embed = self._outside.voiceprints if self._outside else prints.voiceprints
        sounds = [voiced_sound(passage, piece.phrase) for piece in pieces]
        batches = [sounds[first : first + _BATCH] for first in range(0, len(sounds), _BATCH)]
        voiceprints = np.concatenate(self._voices.plain.map(embed, batches))
        heard = []
        for before, piece, voiceprint in zip([pieces[0], *pieces], pieces, voiceprints, strict=False):
            phrase, switched = piece.phrase, piece.language != before.language
            party = plan.speaker_of(phrase) or (phrase.lane if by_lane else None)
            chance = max(phrase.after_break, _AT_A_SWITCH * switched)
            heard.append(Heard(voiceprint, _languages(piece), phrase.lane, chance, party))
        pairs = prints.agreements(voiceprints, np.array([one.after_break for one in heard]))
        self._agreement, self._pairs = self._agreement + pairs.sum(axis=0), self._pairs + len(pairs)
        return heard

    def _likeness(self, first: Floats, second: Floats) -> Floats:
        likeness = self._outside.likeness if self._outside else prints.likeness
        return likeness(first, second, self._agreement / np.float32(self._pairs))


def _place(label: Labelled) -> tuple[int, int]:
    return label.phrase.lane, label.phrase.first


def _languages(label: Labelled) -> dict[str, float]:
    readings: list[Labelled | Rival] = [label, label.rival] if label.rival else [label]
    return {reading.language: reading.confidence * label.phrase.seconds for reading in readings}


def _with_habits(guesses: Sequence[Guess]) -> Iterator[Guess]:
    """Weigh each short turn's language by what its speaker speaks in their other turns."""
    for person, run in groupby(guesses, lambda guess: guess.person):
        turn, elsewhere = list(run), Counter(person.heard.languages)
        for guess in turn:
            elsewhere.subtract(guess.heard.languages)
        short = sum(guess.label.phrase.seconds for guess in turn) <= _SHORT_TURN_S
        for guess in turn:
            if short and (rival := guess.label.rival):
                own, other = (elsewhere[tag] + _IMAGINED_S for tag in (guess.label.language, rival.language))
                lead = float(np.clip(math.log(own / other), -_MOST_HABIT, _MOST_HABIT))
                guess = replace(guess, label=guess.label.weighed(lead))
            yield guess


def _punctuated(heard: Heard, before: Spoken, item: Spoken) -> Heard:
    if before.label.language != item.label.language:
        return heard
    stops = len(list(sentences([(before.words[-1], before), (item.words[0], item)]))) > 1
    chance = min(max(heard.after_break, 0.01), 0.97)
    odds = chance / (1 - chance) * (_STOP if stops else _NO_STOP)
    return replace(heard, after_break=odds / (1 + odds))


def _said_by(item: Spoken, speaker: str | None) -> Spoken:
    return replace(item, label=replace(item.label, speaker=speaker))
