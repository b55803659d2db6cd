"""What a listener can do to a transcript's turns, and which of their labels that vouches for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from diglot.errors import OptionError
from diglot.formats.characters import join_words, one_line
from diglot.formats.words import Clock, placed_words, with_words
from diglot.languages import language_tag
from diglot.transcript import Segment, Word

LABELS = frozenset({"language", "speaker", "text"})

_SLACK_S = 0.5
_TIDY: dict[str, Callable[[Any], Any]] = {
    "language": language_tag,
    "speaker": lambda name: one_line(name) or None,
    "text": one_line,
    "start": float,
    "end": float,
}


@dataclass(frozen=True, slots=True)
class Turn:
    """`checked` are the `LABELS` that a listener has corrected or confirmed. Only those are learned from."""

    segment: Segment
    checked: frozenset[str] = frozenset()
    id: int = 0

    @property
    def sureness(self) -> float:
        """From 0 to 1: the confidence of its language times that of an average word."""
        words = [word.confidence for word in self.segment.words if word.confidence is not None]
        language = self.segment.language_confidence
        return (1.0 if language is None else language) * (fmean(words) if words else 1.0)


def amended(turn: Turn, given: Mapping[str, Any], duration: float, confirm: bool = False) -> Turn:
    """With the `given` language, speaker, text, start or end. `confirm` vouches for all its labels."""
    old = turn.segment
    values = {name: _TIDY[name](value) for name, value in given.items()}
    changed = {name: value for name, value in values.items() if value != getattr(old, name)}
    segment = _retimed(old, changed.pop("start", old.start), changed.pop("end", old.end), duration)
    segment = with_words(replace(segment, **changed), segment.words)
    # Whoever writes the words has heard the language. But words written in a wrong language are wrong.
    checked = turn.checked - ({"text"} if "language" in changed else set()) | changed.keys()
    checked = LABELS if confirm else checked | ({"language"} if "text" in changed else set())
    if "language" in changed:
        segment = replace(
            segment, decoded_as=None, words=tuple(replace(w, language=None) for w in segment.words)
        )
    if "language" in checked:
        segment = replace(segment, language_confidence=1.0)
    if "text" in checked:
        segment = replace(segment, words=tuple(replace(word, confidence=None) for word in segment.words))
    return Turn(segment, frozenset(checked))


def split(turn: Turn, position: int) -> list[Turn]:
    """In two, before the character at `position` of its text."""
    segment, text = turn.segment, turn.segment.text
    left, right = text[:position].rstrip(), text[position:].lstrip()
    if not left or not right:
        raise OptionError("put the cursor inside the text, where the second turn should begin")
    clock, opening, placed = Clock(segment), len(text) - len(right), placed_words(segment)
    halves = (
        (left, segment.start, clock.end(len(left)), [w for at, w in placed if at < len(left)]),
        (right, clock.start(opening), segment.end, [w for at, w in placed if at + len(w.text) > opening]),
    )
    return [
        Turn(
            with_words(replace(segment, start=start, end=end, text=part), _within(words, start, end)),
            turn.checked,
        )
        for part, start, end, words in halves
    ]


def merged(first: Turn, second: Turn) -> Turn:
    """It has the labels of the longer. Words of the other keep their own language."""
    parts = first.segment, second.segment
    longer = max(parts, key=lambda segment: segment.end - segment.start)
    words = [
        replace(word, language=word.language or (part.language if part.language != longer.language else None))
        for part in parts
        for _, word in placed_words(part)
    ]
    segment = replace(
        longer,
        start=min(part.start for part in parts),
        end=max(part.end for part in parts),
        text=join_words(part.text for part in parts),
    )
    agreed = {name for name in LABELS if name == "text" or getattr(parts[0], name) == getattr(parts[1], name)}
    return Turn(with_words(segment, words), first.checked & second.checked & agreed)


def renamed(turn: Turn, name: str) -> Turn:
    if not one_line(name):
        raise OptionError("give the speaker a name")
    return Turn(replace(turn.segment, speaker=one_line(name)), turn.checked | {"speaker"})


def _retimed(segment: Segment, start: float, end: float, duration: float) -> Segment:
    """Words stay where they were heard, unless some would fall outside: then all are spread to fit."""
    if (start, end) == (segment.start, segment.end):
        return segment
    if not 0 <= start < end <= duration + _SLACK_S:
        raise OptionError(f"a turn must start before it ends, between 0 and {duration:g} s")
    words = list(segment.words)
    if words and (words[0].end <= start or words[-1].start >= end):
        first, rate = words[0].start, (end - start) / max(words[-1].end - words[0].start, 1e-3)
        words = [
            replace(
                w,
                start=round(start + (w.start - first) * rate, 3),
                end=round(start + (w.end - first) * rate, 3),
            )
            for w in words
        ]
    return replace(segment, start=start, end=end, words=_within(words, start, end))


def _within(words: list[Word], start: float, end: float) -> tuple[Word, ...]:
    return tuple(
        replace(w, start=min(max(w.start, start), end), end=max(min(w.end, end), start)) for w in words
    )
