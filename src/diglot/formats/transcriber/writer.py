"""Writing Transcriber files."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from lxml import etree

from diglot.formats.characters import one_line
from diglot.formats.options import WriteOptions
from diglot.formats.selection import recording_name
from diglot.formats.transcriber.stretches import DECODED_AS, MISMATCH, Stretch, stretches_of
from diglot.formats.word_languages import switches_of
from diglot.formats.xml_tree import XML_LANG, Element, add, serialised
from diglot.transcript import Event, Segment, Speaker, Transcript

_DOCTYPE = '<!DOCTYPE Trans SYSTEM "trans-14.dtd">'

_SectionKey = tuple[int | None, str, str | None]  # its index among the transcript's sections, type and topic


def _time(milliseconds: int) -> str:
    return f"{milliseconds / 1000:.3f}"


def _times(stretches: Sequence[Stretch]) -> dict[str, str | None]:
    return {"startTime": _time(stretches[0].start), "endTime": _time(stretches[-1].end)}


def _section_keys(transcript: Transcript, stretches: Sequence[Stretch]) -> Iterator[_SectionKey]:
    """Each stretch's section: the transcript's own, or one for each run of a topic."""
    sections = sorted(transcript.sections, key=lambda section: section.start)
    starts = [section.start for section in sections]
    key: _SectionKey = (None, "report", next((each.topic for each in transcript.segments), None))
    for stretch in stretches:
        middle = (stretch.start + stretch.end) / 2000
        index = bisect_right(starts, middle) - 1
        section = sections[index] if index >= 0 and middle <= sections[index].end else None
        number, kind = (index, section.type) if section else (None, "report")
        if stretch.parts or number != key[0]:
            topics = [*(part.topic for part in stretch.parts), section.topic if section else None]
            key = number, kind, next(filter(None, topics), None)
        yield key


def _turn_key(stretch: Stretch) -> tuple[object, ...]:
    return tuple(
        (part.speaker, part.style, part.medium, part.fidelity, not part.text) for part in stretch.parts
    )


def _turns(stretches: Sequence[Stretch]) -> Iterator[list[Stretch]]:
    """A pause is a turn with no speaker, unless the same turn goes on after it."""
    keys = [_turn_key(stretch) for stretch in stretches]
    for index in range(1, len(keys) - 1):
        if (
            not keys[index]
            and keys[index - 1] == keys[index + 1]
            and any(p.text for p in stretches[index + 1].parts)
        ):
            keys[index] = keys[index - 1]
    for _, group in groupby(zip(keys, stretches, strict=True), key=lambda pair: pair[0]):
        yield [stretch for _, stretch in group]


def _language_events(start: int, end: int, language: str) -> tuple[Event, Event]:
    return Event(start, language, "language", "begin"), Event(end, language, "language", "end")


class _Writer:
    def __init__(self, language: str | None) -> None:
        self._language = language
        self._background: str | None = None
        self.speakers: dict[str, str] = {}  # names and their identifiers
        self.topics: dict[str, str] = {}

    def add_section(self, episode: Element, key: _SectionKey, stretches: Sequence[Stretch]) -> None:
        _, kind, topic = key
        identifier = self.topics.setdefault(topic, f"to{len(self.topics) + 1}") if topic else None
        section = add(episode, "Section", {"type": kind, "topic": identifier, **_times(stretches)})
        for turn in _turns(stretches):
            self._add_turn(section, turn)

    def _add_turn(self, section: Element, stretches: Sequence[Stretch]) -> None:
        parts = stretches[0].parts
        attributes = _times(stretches)
        # Overlaps and bare cuts need a speaker, if only a nameless one, to tell them from a pause.
        if len(parts) > 1 or any(part.speaker or not part.text for part in parts):
            names = [part.speaker or "" for part in parts]
            attributes["speaker"] = " ".join(
                self.speakers.setdefault(n, f"spk{len(self.speakers) + 1}") for n in names
            )
        if parts:
            attributes |= {"mode": parts[0].style, "fidelity": parts[0].fidelity, "channel": parts[0].medium}
        turn = add(section, "Turn", attributes)
        for stretch in stretches:
            last = add(turn, "Sync", {"time": _time(stretch.start)})
            if stretch.parts and stretch.parts[0].background != self._background:
                self._background = stretch.parts[0].background
                kind = " ".join(re.findall(r"[A-Za-z0-9]+", self._background or "")) or "other"
                level = "high" if self._background else "off"
                last = add(turn, "Background", {"time": _time(stretch.start), "type": kind, "level": level})
            for number, part in enumerate(stretch.parts, 1):
                self._add_text(turn, add(turn, "Who", {"nb": str(number)}) if len(parts) > 1 else last, part)

    def _add_text(self, turn: Element, last: Element, part: Segment) -> None:
        switches = [event for switch in switches_of(part) for event in _language_events(*switch)]
        events = sorted([*part.events, *switches], key=lambda event: event.position)
        if part.decoded_as:
            events.insert(0, Event(0, DECODED_AS + part.decoded_as, "comment"))
        if part.mismatch:
            events.insert(0, Event(0, MISMATCH, "comment"))
        # A switch is a pair of events inside another pair.
        if switches or (part.language and part.language != self._language):
            begin, end = _language_events(0, len(part.text), part.language or "und")
            events = [begin, *events, end]
        position, line_start = 0, "\n"
        for event in events:
            until = max(position, event.position)
            last.tail, position, line_start = line_start + part.text[position:until], until, ""
            if event.type in ("comment", "vocal"):
                last = add(turn, event.type.title(), {"desc": event.description})
            else:
                last = add(
                    turn, "Event", {"desc": event.description, "type": event.type, "extent": event.extent}
                )
        last.tail = f"{line_start}{part.text[position:]}\n"


def _main_language(segments: Sequence[Segment]) -> str | None:
    """The commonest, unless some speech has no language and would be taken for it."""
    counts = Counter(segment.language for segment in segments)
    return counts.most_common(1)[0][0] if counts and None not in counts else None


def write(transcript: Transcript, options: WriteOptions) -> bytes:
    """In ISO-8859-1, as Transcriber's users expect, unless the text needs UTF-8."""
    language = _main_language(transcript.segments)
    root = etree.Element("Trans", audio_filename=one_line(recording_name(transcript, options)), version="1")
    if language:
        root.set(XML_LANG, one_line(language))
    topics, speakers, episode = (add(root, tag) for tag in ("Topics", "Speakers", "Episode"))
    writer, stretches = _Writer(language), stretches_of(transcript)
    for key, group in groupby(
        zip(_section_keys(transcript, stretches), stretches, strict=True), lambda pair: pair[0]
    ):
        writer.add_section(episode, key, [stretch for _, stretch in group])
    for topic, identifier in writer.topics.items():
        add(topics, "Topic", {"id": identifier, "desc": topic})
    known = {speaker.name: speaker for speaker in transcript.speakers}
    for name, identifier in writer.speakers.items():
        who = known.get(name, Speaker(name))
        add(
            speakers,
            "Speaker",
            {"id": identifier, "name": name, "type": who.type, "dialect": who.dialect, "accent": who.accent},
        )
    try:
        return serialised(root, "ISO-8859-1", _DOCTYPE)
    except UnicodeEncodeError:
        return serialised(root, "UTF-8", _DOCTYPE)
