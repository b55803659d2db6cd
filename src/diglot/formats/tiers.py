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
from diglot.switches import foreign
from diglot.transcript import Segment, Transcript, Word

ATTRIBUTES = ("language", "decoded", "topic", "style", "mismatch")
_WORD_LANGUAGE = "wordlanguage"
_FIELDS = {"decoded": "decoded_as"}  # of a segment, where a role has another name
_NAMES = {
    "text": "text default transcript transcription orth orthography ort tx utt ipu "
    "utterance sentence phrase segment",
    "speech": "speech silence ref turn vad",  # cuts without text
    "words": "word",
    "language": "language lang",
    _WORD_LANGUAGE: "wordlanguage wordlang",
    "decoded": "decoded",
    "speaker": "speaker",
    "topic": "topic",
    "style": "style",
    "mismatch": "mismatch",
    "other": "phone phoneme syllable syll note comment translation ft gloss gesture noise",
}
_ROLES = {
    name + plural: role for role, names in _NAMES.items() for name in names.split() for plural in ("", "s")
}
_ROLE_IN_NAME = (
    re.compile(r"(?P<role>[a-z]+)(?P<lane>\d*)(?:-\w+)?@(?P<speaker>.*)", re.IGNORECASE),
    re.compile(r"(?P<role>[a-z]+)(?P<lane>\d*)(?P<speaker>)", re.IGNORECASE),
    re.compile(
        r"(?P<speaker>.*[^ _-])(?: - |[_-])(?P<role>[a-z]+)(?P<lane>)", re.IGNORECASE
    ),  # as aligners do
)
_SILENCE = {"<sil>", "<p:>", "<eps>"}
_SILENCE_IN = {"words": {"sil", "sp"}, "speech": {"sil", "silent"}}  # elsewhere these may be speech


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


_Roles = dict[str | None, list[Tier]]  # the tiers of one lane


def tier_named(name: str) -> Tier:
    """What a tier's name says of it."""
    if name == "MAU" or name.endswith("-MAU"):  # the tiers of the aligner MAUS
        return Tier(name, "words" if name == "ORT-MAU" else "other", None, "")
    for pattern in _ROLE_IN_NAME:
        if (parts := pattern.fullmatch(name)) and (role := _ROLES.get(parts["role"].lower())):
            if role == "speaker" and (parts["lane"] or parts["speaker"]):
                continue  # "speaker2" and "second_speaker" are people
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
        values = enumerate(getattr(segment, _FIELDS.get(attribute, attribute)) for segment in self.segments)
        return [(index, attribute if value is True else one_line(value)) for index, value in values if value]

    def word_tiers(self) -> list[tuple[str, list[Word]]]:
        """By role: the words, and the languages of those that are not in their segment's."""
        words = [word for segment in self.segments for word in segment.words]
        languages = [replace(word, text=word.language) for word in words if word.language]
        return [tier for tier in (("words", words), (_WORD_LANGUAGE, languages)) if tier[1]]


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
        language = one_line(foreign(word, segment) or "") or None
        words.append(Word(begins / 1000, earliest / 1000, word.text, language=language))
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
            interval
            for tier in tiers
            for interval in tier.intervals
            if interval.label not in ("", *_SILENCE, *_SILENCE_IN.get(tier.role or "", ()))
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


def _transcribed(source: Source, texts: Sequence[Tier], words: _Track) -> Iterator[Segment]:
    """One lane's segments of text, with the words that lie within them."""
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


def _untranscribed(roles: _Roles, cutting_roles: Sequence[str]) -> Iterator[Segment]:
    """One lane's segments where it has no text: its words if those are all it has, and its bare cuts."""
    spoken = _Track(roles["text"])
    if not spoken.intervals:
        if any(tier.intervals for tier in roles["text"]):
            return  # ELAN's empty annotations are the cuts already
        spoken = _Track(roles["words"])
        yield from gather_words(Word(each.start, each.end, each.label) for each in spoken.intervals)
    for start, end, _, _ in next(filter(None, (_Track(roles[role]).intervals for role in cutting_roles)), []):
        if not spoken.within(start, end) and not spoken.most_of(start, end):
            yield Segment(start, end, "")


def _attribute(source: Source, role: str, interval: Interval) -> Any:
    with source.at(interval.line):
        if role in ("language", "decoded"):
            return parse_language(interval.label)
    if role == "style":
        return interval.label.lower() if interval.label.lower() in ("planned", "spontaneous") else None
    return True if role == "mismatch" else interval.label


def _in_languages(source: Source, segment: Segment, track: _Track) -> Segment:
    """With the languages that a tier gives to its words."""
    if not track.intervals:
        return segment
    found = ((word, track.most_of(word.start, word.end)) for word in segment.words)
    words = (replace(word, language=label and _attribute(source, "language", label)) for word, label in found)
    return replace(segment, words=tuple(words))


def segments_of(source: Source, tiers: Sequence[Tier]) -> Iterator[Segment]:
    lanes: dict[tuple[str | None, str], _Roles] = defaultdict(lambda: defaultdict(list))
    tiers = _chosen(source, tiers)
    for tier in tiers:
        lanes[tier.speaker, tier.lane][tier.role].append(tier)
    used = {tier.role for tier in tiers if tier.intervals}
    cutting_roles = ("speech",) if used & {"text", "words", "speech"} else ("speaker", "language")
    # Tiers that belong to nobody's text describe everyone's.
    shared = {key: roles for key, roles in lanes.items() if key[0] is None and not roles["text"]}
    for key, roles in lanes.items():
        tracks = {
            role: _Track(roles[role] or [tier for common in shared.values() for tier in common[role]])
            for role in (*ATTRIBUTES, "speaker", "words", _WORD_LANGUAGE)
        }
        word_languages = tracks.pop(_WORD_LANGUAGE)
        segments = list(_transcribed(source, roles["text"], tracks.pop("words")))
        if not source.tiers and not (key in shared and "text" in used):
            segments += _untranscribed(roles, cutting_roles)
        for segment in segments:
            found = ((role, track.most_of(segment.start, segment.end)) for role, track in tracks.items())
            attributes = {
                _FIELDS.get(role, role): _attribute(source, role, interval)
                for role, interval in found
                if interval
            }
            yield replace(_in_languages(source, segment, word_languages), **{"speaker": key[0], **attributes})
