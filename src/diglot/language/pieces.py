"""Cutting a recording's speech into the pieces that are identified, or learned from."""

import math
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from diglot.audio.phrases import Cutter, Phrase, sound_of, speech_runs
from diglot.audio.speech import Floats, Passage

LONGEST_S = 12.0
_MOSTLY_SPEECH = 0.4
_FAINTEST = 0.1  # of the detector's probability


def pieces_of(passage: Passage, phrases: Sequence[Phrase] | None = None) -> list[Floats]:
    """The phrases, by default all the speech, joined into levelled pieces of about equal length."""
    if phrases is None:
        phrases = speech_runs(passage)
        whole = _whole_lane(passage, phrases[0].lane) if phrases else None
        if (
            whole
            and is_one_piece(phrases)
            and _MOSTLY_SPEECH * whole.seconds <= _seconds(phrases)
            and whole.seconds <= LONGEST_S
        ):
            return [sound_of(passage, whole)]  # on a bad line the detector misses parts of a short clip
        if any(run.seconds > LONGEST_S for run in phrases):
            phrases = Cutter(passage).phrases(phrases)
    pieces = []
    for _, party in groupby(phrases, lambda phrase: phrase.lane):
        own = list(party)
        seconds = np.array([phrase.seconds for phrase in own])
        places = (seconds.cumsum() - seconds / 2) / seconds.sum() * math.ceil(seconds.sum() / LONGEST_S)
        for _, group in groupby(zip(places.astype(int), own, strict=True), lambda pair: pair[0]):
            pieces.append(sound_of(passage, *(phrase for _, phrase in group)))
    return pieces


def is_one_piece(runs: Sequence[Phrase]) -> bool:
    return len({run.lane for run in runs}) <= 1 and _seconds(runs) <= LONGEST_S


def faint_speech(passage: Passage) -> tuple[Floats, float] | None:
    """For a short clip in which no speech was found: its sound, and the chance that it is speech."""
    if passage.end - passage.start > LONGEST_S or passage.speech.max(initial=0) < _FAINTEST:
        return None
    return sound_of(passage, _whole_lane(passage, int(passage.speech.max(axis=1).argmax()))), float(
        passage.speech.max()
    )


def _whole_lane(passage: Passage, lane: int) -> Phrase:
    return Phrase(lane, 0, passage.speech.shape[1])


def _seconds(phrases: Sequence[Phrase]) -> float:
    return sum(phrase.seconds for phrase in phrases)
