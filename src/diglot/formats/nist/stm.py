"""STM: a line for each segment, the reference of sclite."""

import re
from dataclasses import replace
from typing import Final

from diglot.formats.characters import join_words
from diglot.formats.nist import fields as nist
from diglot.formats.options import WriteOptions
from diglot.formats.source import Source, parse_language
from diglot.formats.timecode import milliseconds, parse_time
from diglot.formats.words import with_words
from diglot.switches import has_switches
from diglot.transcript import Section, Segment, Speaker, Transcript

_IGNORED = "ignore_time_segment_in_scoring"
_GAP = "inter_segment_gap"
_LANGUAGE = "lang-"
_TYPES: Final = ("male", "female", "child")
_STYLES: Final = ("planned", "spontaneous")


def write(transcript: Transcript, options: WriteOptions) -> str:
    recording = nist.recording_field(transcript, options)
    speakers = nist.speaker_fields(segment.speaker for segment in transcript.segments)
    types = {speaker.name: speaker.type for speaker in transcript.speakers if speaker.type in _TYPES}
    categories: dict[str, dict[str, None]] = {"Overall": {}, "Language": {}, "Speaker": {}, "Style": {}}
    rows = []
    for segment in transcript.segments:
        language = segment.language and _LANGUAGE + re.sub(r"[^\w-]", "", segment.language)
        labels = ("o", language, types.get(segment.speaker or ""), segment.style)
        for used, label in zip(categories.values(), labels, strict=True):
            used |= {label: None} if label else {}
        channel, span = nist.channel_field(segment), _span(segment)
        fields = [recording, channel, speakers[segment.speaker], span, f"<{','.join(filter(None, labels))}>"]
        note = nist.note(segment, segment.words if has_switches(segment) else ())
        rows.append((channel, segment.start, note + " ".join([*fields, *nist.tokens(segment.text)])))
    for section in transcript.sections:
        spoken = (each.start < section.end and section.start < each.end for each in transcript.segments)
        if section.type == "nontrans" and not any(spoken):
            for channel in {row[0] for row in rows} or {"1"}:
                rows.append(
                    (
                        channel,
                        section.start,
                        f"{recording} {channel} excluded_region {_span(section)} <o> {_IGNORED}",
                    )
                )
    return _declarations(categories) + "".join(f"{row[2]}\n" for row in sorted(rows, key=lambda row: row[:2]))


def _span(span: Segment | Section) -> str:
    return f"{milliseconds(span.start) / 1000:.3f} {milliseconds(span.end) / 1000:.3f}"


def _declarations(categories: dict[str, dict[str, None]]) -> str:
    """With these, sclite's `lur` report has a column for each language, speaker type and style."""
    lines = []
    for number, (title, labels) in enumerate(item for item in categories.items() if item[1]):
        lines.append(f';; CATEGORY "{number}" "{title}" ""\n')
        lines += (
            f';; LABEL "{label}" "{"all" if label == "o" else label.removeprefix(_LANGUAGE)}" ""\n'
            for label in labels
        )
    return "".join(lines)


def _spoken(words: list[str]) -> str:
    """The first of each set of alternatives, `{ ok / okay }`, and no marks of silence."""
    text = re.sub(r"(?<!\S)\{ ([^{}/]*)/[^{}]*\}", r"\1", " ".join(words))
    return join_words(word for word in text.split() if word.lower() not in nist.SILENCE)


def _segment(fields: list[str]) -> tuple[Segment, list[str]]:
    """A line's segment and labels."""
    _, channel, speaker, start, end, *words = fields
    labels = words.pop(0)[1:-1].split(",") if words and re.fullmatch("<.*>", words[0]) else []
    language = next((label.removeprefix(_LANGUAGE) for label in labels if label.startswith(_LANGUAGE)), None)
    segment = Segment(
        parse_time(start), parse_time(end), _spoken(words), parse_language(language), channel=channel
    )
    style = next((style for style in _STYLES if style in labels), None)
    return replace(segment, speaker=None if speaker == nist.NO_SPEAKER else speaker, style=style), labels


def read(source: Source) -> Transcript:
    recording, records = nist.records(source, 0, 5, "recording, channel, speaker, start and end")
    notes = list(nist.notes(source))
    names = {field: name for name, field in nist.speaker_fields(note.speaker for note in notes).items()}
    noted = {(note.start, note.end, note.speaker): note for note in notes}
    segments, sections, speakers = [], [], {}
    for line, fields in records:
        with source.at(line):
            segment, labels = _segment(fields)
        if segment.text.lower() == _IGNORED:
            sections.append(Section(segment.start, segment.end, "nontrans"))
        elif segment.speaker != _GAP:
            name = names.get(fields[2], segment.speaker)
            note = noted.get((segment.start, segment.end, name), segment)
            # The comment gives the punctuation back only as long as nobody has changed the words.
            text = note.text if nist.tokens(note.text) == fields[6:] else segment.text
            noted_only = {field: getattr(note, field) for field in ("topic", "mismatch", "decoded_as")}
            segments.append(with_words(replace(segment, text=text, speaker=name, **noted_only), note.words))
            if name and (kind := next((kind for kind in _TYPES if kind in labels), None)):
                speakers[name] = Speaker(name, kind)
    return Transcript(
        tuple(segments), recording, speakers=tuple(speakers.values()), sections=tuple(dict.fromkeys(sections))
    )
