"""Word and character errors of one recording, each charged to a word of the reference."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from diglot.errors import DiglotError
from diglot.evaluation.alignment import Alignment, Integers, align
from diglot.evaluation.tokens import in_speaking_order, words
from diglot.switches import by_language
from diglot.transcript import Segment, Transcript

MAX_WORDS = 500_000
MAX_CHARACTERS = 5_000_000


@dataclass(frozen=True, slots=True)
class Tally:
    """A row for each word of the reference; a reference without words has one row, for the insertions."""

    segments: Sequence[Segment]  # where each word stands
    counts: Integers  # shape (row, words or characters, the four fields of Errors)


def tally(reference: Transcript, hypothesis: Transcript, ignore_accents: bool) -> Tally:
    spoken, segments = _words(reference, ignore_accents)
    written, _ = _words(hypothesis, ignore_accents)
    if not spoken:
        insertions = [[0, 0, 0, len(written)], [0, 0, 0, sum(map(len, written))]]
        return Tally([Segment(0, 0, "")], np.array([insertions]))

    numbers = {word: number for number, word in enumerate(dict.fromkeys(spoken + written))}
    word_pair = [np.array([numbers[word] for word in side], np.int64) for side in (spoken, written)]
    word_alignment = align(*word_pair)

    starts, written_starts = (np.cumsum([0, *map(len, side)]) for side in (spoken, written))
    guide = np.repeat(written_starts[word_alignment.position], np.diff(starts))
    character_pair = _code_points(spoken), _code_points(written)
    per_character = _charge(align(*character_pair, guide), *character_pair)

    per_word = _charge(word_alignment, *word_pair), np.add.reduceat(per_character, starts[:-1])
    return Tally(segments, np.stack(per_word, axis=1))


def _words(transcript: Transcript, ignore_accents: bool) -> tuple[list[str], list[Segment]]:
    found: list[str] = []
    segments: list[Segment] = []
    for segment in chain.from_iterable(map(by_language, in_speaking_order(transcript.segments))):
        found += words(segment.text, ignore_accents)
        segments += [segment] * (len(found) - len(segments))
    if len(found) > MAX_WORDS or sum(map(len, found)) > MAX_CHARACTERS:
        raise DiglotError(
            f"a transcript of over {MAX_WORDS:,} words or {MAX_CHARACTERS:,} characters cannot be scored "
            "in one piece; split it into several files"
        )
    return found, segments


def _code_points(tokens: list[str]) -> Integers:
    return np.frombuffer("".join(tokens).encode("utf-32-le"), "<u4").astype(np.int64)


def _charge(alignment: Alignment, reference: Integers, hypothesis: Integers) -> Integers:
    """The four fields of Errors for each reference token.

    Insertions go to the next token if that is wrong too, as part of one mistake, else to the one before.
    """
    paired = alignment.partner >= 0
    right = np.append(hypothesis, -1)[alignment.partner] == reference
    before = np.append(alignment.position, len(hypothesis)) - np.append(0, alignment.position + paired)
    owner = (np.arange(len(before)) - np.append(right, True)).clip(min=0)
    insertions = np.bincount(owner, before, len(reference)).astype(np.int64)
    return np.stack([np.ones_like(reference), paired & ~right, ~paired, insertions], axis=1)
