"""From written phrases to the turns that the text models judge."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from diglot.audio.phrases import Phrase
from diglot.audio.speech import HOP, HOP_S, Passage, hop_power
from diglot.pipeline.placing import PlacedWord
from diglot.pipeline.recognition import Spoken
from diglot.text.folding import STOP, fold, sentences
from diglot.text.turns import UNSURE, Tag, Turn
from diglot.transcript import Transcript

_CONFIDENT = math.log(0.5)  # of a word's least likely token
_PAUSE_S, _LONGEST_S = 1.0, 20.0
_BREAK_HOPS = round(2.0 / HOP_S)
_NO_SPEECH, _AUDIBLE = 0.3, 0.03  # the detector's mean, and the power as a share of the speech's
_AFTER_JINGLE, _AFTER_SILENCE, _OTHERWISE = 0.8, 0.15, 0.02  # the chance of a new block
_DOUBTED = "doubtedword"  # survives folding


@dataclass(frozen=True, slots=True)
class Written:
    turn: Turn
    items: Sequence[Spoken]

    @property
    def words(self) -> list[PlacedWord]:
        return [word for item in self.items for word in item.words]


class Blocks:
    """The topics and styles that the user gave for a passage, as sections or as segments."""

    def __init__(self, passage: Passage, given: Transcript | None) -> None:
        self._start = passage.start
        spans = (
            [(each.start, each.end, Tag(each.topic, each.style)) for each in given.segments] if given else []
        )
        spans += [(each.start, each.end, Tag(each.topic)) for each in given.sections] if given else []
        self._spans = [span for span in spans if span[0] < passage.end and span[1] > passage.start]

    def tag(self, phrase: Phrase) -> Tag:
        middle = self._start + (phrase.first + phrase.last) / 2 * HOP_S
        found = [tag for start, end, tag in self._spans if start <= middle < end]
        topic = next((tag.topic for tag in found if tag.topic), None)
        return Tag(topic, next((tag.style for tag in found if tag.style), None))


def written_turns(passage: Passage, spoken: Sequence[Spoken], blocks: Blocks) -> list[Written]:
    """In order of time. Every phrase is in one of them."""
    groups: list[list[Spoken]] = []
    for item in spoken:
        if groups and _continues(groups[-1], item, blocks):
            groups[-1].append(item)
        else:
            groups.append([item])
    found = [Written(_turn(passage, items, blocks), items) for items in groups]
    return sorted(found, key=lambda each: each.turn.start)


def is_confident(word: PlacedWord) -> bool:
    """Doubt about the punctuation after it is no doubt about the word."""
    marks = len(word.log_probs) > 1 and not word.text[-1].isalnum()
    return min(word.log_probs[: len(word.log_probs) - marks]) > _CONFIDENT


def _continues(items: Sequence[Spoken], item: Spoken, blocks: Blocks) -> bool:
    before, after = items[-1].label, item.label
    return (
        (before.phrase.lane, before.language, before.speaker)
        == (after.phrase.lane, after.language, after.speaker)
        and (after.phrase.first - before.phrase.last) * HOP_S < _PAUSE_S
        and (after.phrase.last - items[0].label.phrase.first) * HOP_S < _LONGEST_S
        and not any(fold(word.text).rstrip().endswith(STOP) for word in items[-1].words[-1:])
        and blocks.tag(before.phrase) == blocks.tag(after.phrase)
    )


def _turn(passage: Passage, items: Sequence[Spoken], blocks: Blocks) -> Turn:
    first, last = items[0].label.phrase, items[-1].label.phrase
    words = [word for item in items for word in item.words]
    marked = "".join(word.text if is_confident(word) else f" {_DOUBTED} " for word in words)
    return Turn(
        passage.start + first.first * HOP_S,
        passage.start + last.last * HOP_S,
        first.lane,
        items[0].label.language,
        tuple(sentences("".join(word.text for word in words))),
        tuple(sentence.replace(_DOUBTED, UNSURE) for sentence in sentences(marked)),
        _chance_of_a_block(passage, first),
        blocks.tag(first),
    )


def _chance_of_a_block(passage: Passage, phrase: Phrase) -> float:
    """A jingle is some seconds that are loud, and are not speech."""
    edges = phrase.first - _BREAK_HOPS, phrase.first, phrase.last
    if edges[0] < 0 or passage.speech[:, edges[0] : edges[1]].max(axis=0).mean() > _NO_SPEECH:
        return _OTHERWISE
    before, own = (hop_power(passage.samples[phrase.lane, a * HOP : b * HOP]) for a, b in pairwise(edges))
    return _AFTER_JINGLE if np.median(before) > _AUDIBLE * own.mean() else _AFTER_SILENCE
