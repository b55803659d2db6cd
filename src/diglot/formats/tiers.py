"""The tiers of ELAN and Praat: for each speaker one of text, and others that say more about it.

A tier is named `ROLE@SPEAKER`, as is the custom in ELAN; that of the text just has the speaker's name.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from diglot.formats.characters import one_line
from diglot.formats.source import Source, parse_language
from diglot.formats.timecode import milliseconds
from diglot.formats.words import gather_words, on_one_line, placed_words, with_words
from diglot.transcript import Segment, Transcript, Word

ATTRIBUTES = ("language", "topic", "style", "mismatch")
_NAMES = {
    "text": "text default transcript transcription orth orthography ort tx utterance sentence phrase segment",
    "speech": "speech silence ref turn vad",  # cuts without text
    "words": "word",
    "language": "language lang",
    "speaker": "speaker",
    "topic": "topic",
    "style": "style",
    "mismatch": "mismatch",
    "other": "phone phoneme syllable syll tone note comment translation ft gloss gesture noise mau kan",
}
_ROLES = {
    name + plural: role for role, names in _NAMES.items() for name in names.split() for plural in ("", "s")
}
_ROLE_IN_NAME = (
    re.compile(r"(?P<role>[a-z]+)(?P<lane>\d*)(?:-\w+)?@(?P<speaker>.*)", re.IGNORECASE),
    re.compile(r"(?P<role>[a-z]+)(?P<lane>\d*)(?:-MAU)?(?P<speaker>)", re.IGNORECASE),
    re.compile(
        r"(?P<speaker>.*[^ _-])(?: - |[ _-])(?P<role>[a-z]+)(?P<lane>)", re.IGNORECASE
    ),  # as aligners do
)
_SILENCE = {"sil", "sp", "<sil>", "<p:>", "<eps>", "silent"}


class Interval(NamedTuple):
    start: float
    end: float
    label: str
    line: int = 0


@dataclass(frozen=True, slots=True)
class Tier:
    name: str
    role: str | None  # None if the name says nothing of it: then it is a speaker's text
    speaker: str | None
    lane: str  # tells apart one speaker's sets of tiers
    intervals: Sequence[Interval] = ()
    language: str | None = None
    line: int = 0


def tier_named(name: str) -> Tier:
    """What a tier's name says of it."""
    for pattern in _ROLE_IN_NAME:
        if (parts := pattern.fullmatch(name)) and (role := _ROLES.get(parts["role"].lower())):
            if role == "speaker" and (parts["lane"] or parts["speaker"]):
                continue  # "speaker2" and "second speaker" are people
            return Tier(name, role, parts["speaker"] or None, parts["lane"])
    return Tier(name, None, name or None, "")


@dataclass(frozen=True, slots=True)
class Lane:
    """One speaker's segments, not overlapping. They and their words last whole milliseconds, one or more."""

    speaker: str | None
    number: int  # above 1 only where a speaker overlaps themself
    segments: list[Segment]

    def tier_name(self, role: str) -> str:
        if role == "text" and self.number == 1 and self.speaker and tier_named(self.speaker).role is None:
            return self.speaker
        return f"{role}{self.number if self.number > 1 else ''}{f'@{self.speaker}' if self.speaker else ''}"

    def labels(self, attribute: str) -> list[tuple[int, str]]:
        """The index and label of each segment that has this attribute."""
        values = ((index, getattr(segment, attribute)) for index, segment in enumerate(self.segments))
        return [(index, attribute if value is True else one_line(value)) for index, value in values if value]


def _on_grid(segment: Segment) -> Segment:
    segment = on_one_line(segment)
    start = milliseconds(segment.start)
    end = max(milliseconds(segment.end), start + 1)
    known = [word for _, word in placed_words(segment)] if segment.words else []
    words, earliest = [], start
    for index, word in enumerate(known if len(known) <= end - start else ()):
        latest = end - (len(known) - 1 - index)  # leaves a millisecond for each word to come
        begins = min(max(milliseconds(word.start), earliest), latest - 1)
        earliest = min(max(milliseconds(word.end), begins + 1), latest)
        words.append(Word(begins / 1000, earliest / 1000, word.text))
    return replace(segment, start=start / 1000, end=end / 1000, words=tuple(words))


def lanes_of(transcript: Transcript) -> list[Lane]:
    by_speaker: dict[str | None, list[Lane]] = defaultdict(list)
    for segment in map(_on_grid, transcript.segments):
        speaker = one_line(segment.speaker or "") or None
        lanes = by_speaker[speaker]
        free = next((lane for lane in lanes if lane.segments[-1].end <= segment.start), None)
        if free:
            free.segments.append(segment)
        else:
            lanes.append(Lane(speaker, len(lanes) + 1, [segment]))
    return [lane for lanes in by_speaker.values() for lane in lanes] or [Lane(None, 1, [])]


class _Track:
    """The labelled intervals of some tiers, to be looked up by time."""

    def __init__(self, tiers: Sequence[Tier]) -> None:
        self.intervals = sorted(
            each for tier in tiers for each in tier.intervals if each.label not in ("", *_SILENCE)
        )
        self._starts = [interval.start for interval in self.intervals]
        self._middles = [(interval.start + interval.end) / 2 for interval in self.intervals]

    def within(self, start: float, end: float) -> list[Interval]:
        return self.intervals[bisect_left(self._middles, start) : bisect_left(self._middles, end)]

    def most_of(self, start: float, end: float) -> Interval | None:
        """The interval that covers most of the span, if it covers a fair part of it."""
        near = self.intervals[max(0, bisect_right(self._starts, start) - 1) : bisect_left(self._starts, end)]
        shares = [(min(end, each.end) - max(start, each.start), each) for each in near]
        share, best = max(shares, default=(0.0, None))
        return best if share > (end - start) / 4 else None


def _chosen(source: Source, tiers: Sequence[Tier]) -> list[Tier]:
    """The tiers with their roles settled, by the user's choice if there is one."""
    names = [tier.name for tier in tiers]
    if missing := [name for name in source.tiers if name not in names]:
        raise source.error(1, f"no tier is named {missing[0]!r}; there are {', '.join(map(repr, names))}")
    if not source.tiers:
        return [replace(tier, role=tier.role or "text") for tier in tiers]
    texts = [
        replace(tier, role="text", lane=tier.lane if tier.role in (None, "text") else tier.name)
        for tier in tiers
        if tier.name in source.tiers
    ]
    return texts + [
        tier for tier in tiers if tier.name not in source.tiers and tier.role not in (None, "text")
    ]


def _cuts(source: Source, roles: dict[str | None, list[Tier]], has_text: bool) -> Iterator[Segment]:
    """One lane's segments with their text and words."""
    words, texts = _Track(roles["words"]), roles["text"]
    if len(filled := [tier for tier in texts if _Track([tier]).intervals]) > 1:
        names = " and ".join(repr(tier.name) for tier in filled[:2])
        raise source.error(
            filled[1].line, f"both {names} may hold one speaker's text; choose with `diglot convert --tier`"
        )
    for tier in texts:
        for start, end, label, _ in tier.intervals:
            if label not in _SILENCE:
                inside = (Word(each.start, each.end, each.label) for each in words.within(start, end))
                yield with_words(Segment(start, end, label, tier.language), inside)
    if source.tiers:
        return
    if not filled:
        yield from gather_words(Word(each.start, each.end, each.label) for each in words.intervals)
    spoken = _Track(texts) if filled else words
    bare = (
        _Track(roles[role]).intervals
        for role in (("speech",) if has_text else ("speech", "speaker", "language"))
    )
    if not any(tier.intervals for tier in texts) or filled:
        for start, end, _, _ in next(filter(None, bare), []):
            if not spoken.within(start, end) and not spoken.most_of(start, end):
                yield Segment(start, end, "")


def _attribute(source: Source, role: str, interval: Interval) -> Any:
    with source.at(interval.line):
        if role == "language":
            return parse_language(interval.label)
    if role == "style":
        return interval.label.lower() if interval.label.lower() in ("planned", "spontaneous") else None
    return True if role == "mismatch" else interval.label


def segments_of(source: Source, tiers: Sequence[Tier]) -> Iterator[Segment]:
    lanes: dict[tuple[str | None, str], dict[str | None, list[Tier]]] = defaultdict(lambda: defaultdict(list))
    tiers = _chosen(source, tiers)
    for tier in tiers:
        lanes[tier.speaker, tier.lane][tier.role].append(tier)
    has_text = any(tier.intervals for tier in tiers if tier.role in ("text", "words", "speech"))
    # Tiers that belong to nobody's text describe everyone's.
    shared = [
        roles
        for (speaker, _), roles in lanes.items()
        if speaker is None and not (roles["text"] or roles["words"])
    ]
    for (speaker, _), roles in lanes.items():
        tracks = {
            role: _Track(roles[role] or [tier for common in shared for tier in common[role]])
            for role in (*ATTRIBUTES, "speaker")
        }
        for segment in _cuts(source, roles, has_text):
            found = ((role, track.most_of(segment.start, segment.end)) for role, track in tracks.items())
            attributes = {role: _attribute(source, role, interval) for role, interval in found if interval}
            yield replace(segment, **{"speaker": speaker, **attributes})
