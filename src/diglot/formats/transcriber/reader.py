"""Reading Transcriber files."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import msgspec

from diglot.formats.characters import one_line
from diglot.formats.runs import share_time
from diglot.formats.source import Source, parse_language
from diglot.formats.timecode import parse_time
from diglot.formats.transcriber.stretches import DECODED_AS, MISMATCH
from diglot.formats.word_languages import as_read, visible, with_marks
from diglot.formats.xml_tree import XML_LANG, Element, parse, required
from diglot.transcript import Event, Section, Segment, Speaker, Transcript

_TURN_ATTRIBUTES = {"style": "mode", "fidelity": "fidelity", "medium": "channel"}
_DECODED_AS = re.compile(DECODED_AS + r"([a-z]{2,3}(?:-\w+)*)")
_WORD = re.compile(r"\w[^\s\u3001\u3002\uff0c]*")


@dataclass(slots=True)
class _Speech:
    """What one speaker says between two Syncs, as it is collected. Offsets count the raw text."""

    start: float
    speaker: str | None
    background: str | None
    language: str | None  # in force before there is any text
    text: str = ""
    languages: list[str | None] = field(default_factory=list)  # of each character
    events: list[Event] = field(default_factory=list)
    borrowed: list[Event] = field(default_factory=list)  # each gives its language to one word
    mismatch: bool = False
    decoded_as: str | None = None
    switches: list[str | None] = field(default_factory=list)  # of each character, from nested events

    def add_text(self, text: str | None, language: str | None, switch: str | None) -> None:
        self.switches += [switch] * len(text or "")
        self.text += text or ""
        self.languages += [language] * len(text or "")

    def _language_runs(self) -> list[tuple[int, str | None]]:
        """Where each language begins. Punctuation stays with the word that it touches."""
        words = [word.span() for word in _WORD.finditer(self.text)] if self.borrowed else []
        for event in self.borrowed:
            before = [span for span in words if span[0] < event.position][-1:]
            after = [span for span in words if span[1] > event.position][:1]
            for start, end in before if event.extent == "previous" else after:
                self.languages[start:end] = [event.description or None] * (end - start)
        runs: list[tuple[int, str | None]] = []
        previous = 0
        for letters in re.finditer(r"\w+", self.text):
            start, language = letters.start(), self.languages[letters.start()]
            if not runs or language != runs[-1][1]:
                space = max(self.text.rfind(" ", previous, start), self.text.rfind("\n", previous, start))
                runs.append(((space + 1 if space >= 0 else start) if runs else 0, language))
            previous = letters.end()
        return runs or [(0, self.language)]

    def segments(self, template: Segment) -> Iterable[Segment]:
        if not any(self.switches):
            return self._by_language(template)
        return map(as_read, with_marks(self._by_language(template), visible(self.text, self.switches)))

    def _by_language(self, template: Segment) -> Iterator[Segment]:
        """One for each language. Transcriber has no time for a switch between Syncs, so that is estimated."""
        runs = self._language_runs()
        bounds = list(pairwise([*(start for start, _ in runs), len(self.text) + 1]))
        texts = [one_line(self.text[start:stop]) for start, stop in bounds]
        spans = share_time(self.start, template.end, texts)
        for (_, language), (first, stop), text, (start, end) in zip(runs, bounds, texts, spans, strict=True):
            own = (event for event in self.events if first <= event.position < stop)
            events = tuple(
                replace(each, position=len(one_line(self.text[first : each.position]))) for each in own
            )
            yield replace(
                template,
                start=start,
                end=end,
                text=text,
                language=language,
                speaker=self.speaker,
                mismatch=self.mismatch,
                decoded_as=self.decoded_as,
                background=self.background,
                events=events,
            )


def _span(element: Element) -> dict[str, Any]:
    return {
        "start": parse_time(required(element, "startTime")),
        "end": parse_time(required(element, "endTime")),
    }


def _look_up(names: dict[str, str], identifier: str, kind: str) -> str | None:
    if identifier not in names:
        raise ValueError(f"the {kind} {identifier!r} is not declared")
    return names[identifier] or None


def _nested(marks: list[Element]) -> set[Element]:
    """The pairs of language events that stand inside another pair."""
    nested: set[Element] = set()
    opened: list[tuple[Element, list[Element]]] = []  # each with the pairs that it holds so far
    for mark in marks:
        if mark.get("extent") == "begin":
            opened.append((mark, []))
        elif opened and opened[-1][0].get("desc") == mark.get("desc"):
            begin, held = opened.pop()
            nested.update(held)
            if opened and opened[-1][0].getparent() is mark.getparent():
                opened[-1][1].extend((begin, mark))
        else:
            opened.clear()
    return nested


class _Reader:
    """Follows what stays in force from turn to turn: the background and a foreign language."""

    def __init__(self, source: Source, root: Element) -> None:
        self._source = source
        self._topics = {topic.get("id", ""): one_line(topic.get("desc", "")) for topic in root.iter("Topic")}
        self._names = _speaker_names(root)
        with source.at(root.sourceline):
            self._main_language = self._language = parse_language(root.get(XML_LANG))
        self._background: str | None = None
        marks = [
            e for e in root.iterfind(".//Event[@type='language']") if e.get("extent") in ("begin", "end")
        ]
        self._nested = _nested(marks)
        self._switch: str | None = None
        marks = [mark for mark in marks if mark not in self._nested]
        self._closed = {mark for mark, following in pairwise(marks) if following.get("extent") == "end"}
        self._lasts_past_turn = False

    def speakers(self, root: Element) -> Iterator[Speaker]:
        for element in root.iter("Speaker"):
            notes = {name: element.get(name) or None for name in ("type", "dialect", "accent")}
            if any(notes.values()):
                with self._source.at(element.sourceline):
                    yield msgspec.convert({"name": self._names[element.get("id", "")], **notes}, Speaker)

    def section(self, element: Element) -> Section:
        with self._source.at(element.sourceline):
            topic = (
                _look_up(self._topics, identifier, "topic") if (identifier := element.get("topic")) else None
            )
            return msgspec.convert(
                {**_span(element), "type": element.get("type", "report"), "topic": topic}, Section
            )

    def segments(self, turn: Element, topic: str | None) -> Iterator[Segment]:
        with self._source.at(turn.sourceline):
            conditions = {name: turn.get(attribute) or None for name, attribute in _TURN_ATTRIBUTES.items()}
            whole = msgspec.convert({**_span(turn), "text": "", "topic": topic, **conditions}, Segment)
            speakers = [_look_up(self._names, each, "speaker") for each in turn.get("speaker", "").split()]
        speeches = self._speeches(turn, whole, speakers or [None])
        ends = dict(pairwise([*sorted({speech.start for speech in speeches} - {whole.end}), whole.end]))
        said = [speech for speech in speeches if speech.text.strip() or (speakers and speech.events)]
        for speech in said:
            yield from speech.segments(replace(whole, end=ends.get(speech.start, whole.end)))
        if not said:  # someone's turn, not yet transcribed
            last = {(speech.start, speech.speaker): speech for speech in speeches}
            for start, end in ends.items():
                for speaker in speakers:
                    speech = last.get((start, speaker)) or _Speech(
                        start, speaker, self._background, self._language
                    )
                    yield from speech.segments(replace(whole, end=end))

    def _speeches(self, turn: Element, whole: Segment, speakers: list[str | None]) -> list[_Speech]:
        speeches = [_Speech(whole.start, speakers[0], self._background, self._language)]
        speeches[0].add_text(turn.text, self._language, self._switch)
        for mark in turn:
            start = speeches[-1].start
            with self._source.at(mark.sourceline):
                if mark.tag == "Sync":
                    time = parse_time(required(mark, "time"))
                    if not start - 0.0015 <= time <= whole.end + 0.0015:  # Transcriber rounds to milliseconds
                        raise ValueError(f"the Sync at {time:g} s is out of order, or outside its turn")
                    speeches.append(
                        _Speech(
                            min(max(time, start), whole.end), speakers[0], self._background, self._language
                        )
                    )
                elif mark.tag == "Who":
                    number = required(mark, "nb").strip()
                    if not number.isdecimal() or not 1 <= int(number) <= len(speakers):
                        raise ValueError(f"the turn has no speaker number {number}")
                    speeches.append(
                        _Speech(start, speakers[int(number) - 1], self._background, self._language)
                    )
                elif mark.tag == "Background":
                    self._background = None if mark.get("level") == "off" else required(mark, "type")
                    covered = speeches[-1].background if speeches[-1].text.strip() else None
                    if not speeches[-1].text.strip() or (mark.tail or "").strip():
                        speeches[-1].background = covered or self._background
                else:
                    self._note(mark, speeches[-1])
            speeches[-1].add_text(mark.tail, self._language, self._switch)
        if not self._lasts_past_turn:
            self._language = self._main_language
        return speeches

    def _note(self, mark: Element, speech: _Speech) -> None:
        kind = mark.get("type", "noise") if mark.tag == "Event" else str(mark.tag).lower()
        members = {
            "description": mark.get("desc", ""),
            "type": kind,
            "extent": mark.get("extent", "instantaneous"),
        }
        event = msgspec.convert({"position": len(speech.text), **members}, Event)
        if event.type == "comment" and event.description == MISMATCH:
            speech.mismatch = True
        elif event.type == "comment" and (decoded := _DECODED_AS.fullmatch(event.description)):
            speech.decoded_as = decoded[1]
        elif mark in self._nested:
            self._switch = parse_language(event.description) if event.extent == "begin" else None
        elif event.type != "language" or event.extent == "instantaneous":
            speech.events.append(event)
        elif event.extent == "begin":
            self._language = speech.language = parse_language(event.description)
            self._lasts_past_turn = mark in self._closed  # one that is never closed ends with its turn
        elif event.extent == "end":
            self._language = self._main_language
        else:
            speech.borrowed.append(replace(event, description=parse_language(event.description) or ""))


def _speaker_names(root: Element) -> dict[str, str]:
    """By identifier. Two people who share a name stay two."""
    names = {each.get("id", ""): one_line(each.get("name", "")) for each in root.iter("Speaker")}
    counts = Counter(names.values())
    return {key: f"{name} ({key})".strip() if counts[name] > 1 else name for key, name in names.items()}


def read(source: Source) -> Transcript:
    root = parse(source, "Trans", "a Transcriber file")
    reader = _Reader(source, root)
    sections: list[Section] = []
    segments: list[Segment] = []
    for element in root.iter("Section"):
        sections.append(reader.section(element))
        for turn in element.iter("Turn"):
            segments += reader.segments(turn, sections[-1].topic)
    return Transcript(
        tuple(segments),
        audio=root.get("audio_filename") or None,
        duration=max((section.end for section in sections), default=None),
        speakers=tuple(reader.speakers(root)),
        sections=tuple(sections),
    )
