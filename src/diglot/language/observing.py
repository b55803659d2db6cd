"""Listening to a recording of any length for `identify`, with flat memory."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice

import numpy as np

from diglot.audio import SAMPLE_RATE
from diglot.audio.phrases import Cutter, speech_runs
from diglot.audio.speech import HOP_S, Floats, Passage
from diglot.language.features import Ears
from diglot.language.identification import Identification, Observation, Turn
from diglot.language.labelling import Labeller
from diglot.language.labels import Labelled
from diglot.language.pieces import faint_speech, is_one_piece, pieces_of

PIECES = 4  # of a language; more hardly change the verdict

_LARGE_SHARE = 0.25
_PAUSE_S = 2.0  # a longer one ends a turn


def observe(passages: Iterable[Passage], ears: Ears, labeller: Callable[[], Labeller] | None) -> Observation:
    """Without a labeller there is no timeline, and the reading stops once there is speech enough."""
    rest = iter(passages)
    opening = list(islice(rest, 1))
    if opening and labeller and is_one_piece(speech_runs(opening[0])):
        opening += islice(rest, 1)
        labeller = labeller if len(opening) > 1 else None
    every = chain((opening.pop(0) for _ in range(len(opening))), rest)  # so that none is held on to
    return _with_timeline(every, ears, labeller()) if labeller else _as_a_whole(every, ears)


def _as_a_whole(passages: Iterator[Passage], ears: Ears) -> Observation:
    pieces, end, faint = list[Floats](), 0.0, None
    for passage in passages:
        pieces, end, faint = pieces + pieces_of(passage), passage.end, faint_speech(passage)
        if len(pieces) >= PIECES:
            break
    pieces = pieces[:PIECES]
    blank = Identification(None, None, duration=end, speech=sum(map(len, pieces)) / SAMPLE_RATE)
    if not pieces and faint:
        return Observation(blank, (tuple(ears.hear([faint[0]])),), faint[1])
    return Observation(blank, (tuple(ears.hear(pieces)),) if pieces else ())


def _with_timeline(passages: Iterator[Passage], ears: Ears, labeller: Labeller) -> Observation:
    turns, end = list[Turn](), 0.0
    seconds: dict[str, float] = defaultdict(float)
    pieces: dict[str, list[Floats]] = defaultdict(list)
    for passage in passages:
        labels, end = labeller.label(passage, Cutter(passage), speech_runs(passage)), passage.end
        turns += _turns(labels, passage)
        for language in dict.fromkeys(label.language for label in labels):
            phrases = [label.phrase for label in labels if label.language == language]
            seconds[language] += sum(phrase.seconds for phrase in phrases)
            pieces[language] = _spread(pieces[language] + _spread(pieces_of(passage, phrases)))
    total = sum(seconds.values())
    shares = {language: own / total for language, own in Counter(seconds).most_common()}
    large = [language for rank, language in enumerate(shares) if not rank or shares[language] >= _LARGE_SHARE]
    blank = Identification(None, None, shares=shares, timeline=_joined(turns), duration=end, speech=total)
    return Observation(blank, tuple(tuple(ears.hear(pieces[language])) for language in large))


def _spread(pieces: list[Floats]) -> list[Floats]:
    return [pieces[index] for index in np.unique(np.linspace(0, len(pieces) - 1, PIECES).round().astype(int))]


def _turns(labels: Sequence[Labelled], passage: Passage) -> Iterator[Turn]:
    for label in labels:
        start, end = (passage.start + hop * HOP_S for hop in (label.phrase.first, label.phrase.last))
        channel = str(label.phrase.lane + 1) if len(passage.samples) > 1 else None
        yield Turn(start, end, label.language, label.confidence, channel)


def _joined(phrases: list[Turn]) -> tuple[Turn, ...]:
    turns: list[Turn] = []
    for _, party in groupby(sorted(phrases, key=lambda turn: turn.channel or ""), lambda turn: turn.channel):
        turns.append(next(party))
        for phrase in party:  # noqa: B031 - the rest of the group
            last = turns[-1]
            if phrase.language != last.language or phrase.start - last.end > _PAUSE_S:
                turns.append(phrase)
                continue
            share = (phrase.end - phrase.start) / (phrase.end - last.start)
            confidence = last.confidence + share * (phrase.confidence - last.confidence)
            turns[-1] = replace(last, end=phrase.end, confidence=confidence)
    return tuple(sorted(turns, key=lambda turn: turn.start))
