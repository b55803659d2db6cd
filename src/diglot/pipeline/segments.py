"""Grouping recognised words into segments: sentences of one party in one language."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise
from statistics import mode
from typing import TypeVar

import numpy as np
import regex

from diglot.language.labels import Labelled
from diglot.language.words import Written, word_languages
from diglot.pipeline.placing import PlacedWord
from diglot.pipeline.recognition import Spoken
from diglot.pipeline.spelling import respell
from diglot.transcript import Segment, Word

_FULL_STOP = regex.compile(r"[\p{Sentence_Terminal}…][\p{Pe}\p{Pf}\"']*$")
_LONG_PAUSE_S = 1.5
_LONGEST_S = 20.0
_BREATH_S, _DECAY_S = 0.1, 0.2  # a segment reaches this far before and after its words


@dataclass(frozen=True, slots=True)
class _Tags:
    language: str  # the word's own
    turn: Labelled
    phrase: Spoken


Note = TypeVar("Note")


def segments_of(spoken: Sequence[Spoken], origin_s: float, whole: bool = False) -> list[Segment]:
    """One party's segments: one for each sentence or, if `whole`, for each stretch in one language."""
    placed = [(word, item) for item in spoken for word in item.words]
    languages = word_languages(
        [Written(word.text, word.start, word.end, item.label) for word, item in placed]
    )
    rated = [(word, _Tags(*own, item)) for (word, item), own in zip(placed, languages, strict=True)]
    found = []
    for _, run in groupby(rated, lambda one: (one[1].turn.language, None if whole else one[1].turn.speaker)):
        words = list(run)
        found += [_segment(part, origin_s) for part in ([words] if whole else sentences(words))]
    return found


def sentences(words: list[tuple[PlacedWord, Note]]) -> Iterator[list[tuple[PlacedWord, Note]]]:
    cuts = [index for index, ((a, _), (b, _)) in enumerate(pairwise(words), 1) if _ends_sentence(a, b)]
    for first, last in pairwise([0, *cuts, len(words)]):
        yield from _short_enough(words[first:last])


def _segment(rated: Sequence[tuple[PlacedWord, _Tags]], origin_s: float) -> Segment:
    """The words as one segment, with times counted from the start of the recording."""
    turns, phrases = [tags.turn for _, tags in rated], [tags.phrase for _, tags in rated]
    spelled = [
        (word, language)
        for language, run in groupby(rated, lambda one: one[1].language)
        for word in respell([word for word, _ in run], language)
    ]
    words = tuple(
        Word(
            round(origin_s + word.start, 2),
            round(origin_s + word.end, 2),
            word.text.strip(),
            round(math.exp(np.mean(word.log_probs)), 3),
            language,
        )
        for word, language in spelled
    )
    return Segment(
        words[0].start,
        words[-1].end,
        "".join(word.text for word, _ in spelled).strip(),
        turns[0].language,
        round(float(np.mean([turn.confidence for turn in turns])), 3),
        speaker=mode(turn.speaker for turn in turns),
        topic=mode(item.topic for item in phrases),
        style=mode(item.style for item in phrases),
        words=words,
        decoded_as=turns[0].decoded_as if turns[0].enrolled else None,
    )


def with_margins(segments: Sequence[Segment], start: float, end: float) -> Iterator[Segment]:
    """Widen one party's segments, within [start, end] and without making them overlap."""
    middles = [start, *((a.end + b.start) / 2 for a, b in pairwise(segments)), end]
    for item, (low, high) in zip(segments, pairwise(middles), strict=False):
        yield replace(
            item,
            start=min(item.start, round(max(low, item.start - _BREATH_S), 2)),
            end=max(item.end, round(min(high, item.end + _DECAY_S), 2)),
        )


def _ends_sentence(word: PlacedWord, following: PlacedWord) -> bool:
    pause = following.start - word.end
    if not _FULL_STOP.search(word.text):
        return pause > _LONG_PAUSE_S
    if pause > 0.25 or not word.text.endswith("."):
        return True
    core = word.text.strip(" .")
    abbreviated = len(core) <= 3 and (core.istitle() or core.isdigit())  # "Dr.", "J.", "3."
    return not abbreviated and not following.text.lstrip()[:1].islower()


def _short_enough(words: list[tuple[PlacedWord, Note]]) -> Iterator[list[tuple[PlacedWord, Note]]]:
    """Speech that Whisper left without full stops is cut at its longest pauses."""
    if len(words) > 1 and words[-1][0].end - words[0][0].start > _LONGEST_S:
        merit = [
            (b.start - a.end + 0.05) * math.sqrt(index * (len(words) - index))
            for index, ((a, _), (b, _)) in enumerate(pairwise(words), 1)
        ]
        cut = int(np.argmax(merit)) + 1
        yield from _short_enough(words[:cut])
        yield from _short_enough(words[cut:])
    elif words:
        yield words
