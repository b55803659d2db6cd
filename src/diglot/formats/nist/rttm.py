"""RTTM: who speaks when, without the words."""

from diglot.formats.nist import fields as nist
from diglot.formats.options import WriteOptions
from diglot.formats.source import Source
from diglot.formats.timecode import parse_time
from diglot.transcript import Section, Segment, Speaker, SpeakerType, Transcript

_TYPES: dict[SpeakerType | None, str] = {"male": "adult_male", "female": "adult_female", "child": "child"}
_OUR_TYPES = {theirs: ours for ours, theirs in _TYPES.items()}
_CHANNELS = {"A": "1", "B": "2"}
_KINDS = "SPEAKER SPKR-INFO NOSCORE SEGMENT NO_RT_METADATA LEXEME NON-LEX NON-SPEECH FILLER EDIT SU IP CB A/P"


def write(transcript: Transcript, options: WriteOptions) -> str:
    recording = nist.recording_field(transcript, options)
    fields = nist.speaker_fields(segment.speaker for segment in transcript.segments)
    types = {fields.get(each.name): _TYPES.get(each.type) for each in transcript.speakers}
    ends: dict[tuple[str, str], float] = {}
    turns = []
    for segment in transcript.segments:
        channel, speaker = nist.channel_field(segment), fields[segment.speaker]
        channel = _CHANNELS.get(channel, channel)
        start = max(segment.start, ends.get((channel, speaker), 0.0))  # nobody may overlap themself
        if start <= segment.end:
            ends[channel, speaker] = segment.end
            span = nist.span_fields(start, segment.end)
            turns.append(f"SPEAKER {recording} {channel} {span} <NA> <NA> {speaker} <NA> <NA>\n")
    declarations = (
        f"SPKR-INFO {recording} {channel} <NA> <NA> <NA> {types.get(who) or 'unknown'} {who} <NA> <NA>\n"
        for channel, who in ends
    )
    return "".join([*declarations, *turns])


def read(source: Source) -> Transcript:
    layout = "type, recording, channel, start, duration, word, subtype and speaker"
    recording, records = nist.records(source, 1, 8, layout)
    segments, sections, speakers = [], [], {}
    for line, fields in records:
        kind, _, channel, start, duration, _, subtype, name = fields[:8]
        with source.at(line):
            if kind.upper() not in _KINDS.split():
                raise ValueError(f"{kind[:40]!r} is not a type of RTTM record")
            if kind.upper() == "SPKR-INFO" and subtype in _OUR_TYPES:
                speakers[name] = Speaker(name, _OUR_TYPES[subtype])
            elif kind.upper() in ("SPEAKER", "NOSCORE"):
                begins = parse_time(start.rstrip("*"))  # a star marks a time as a guess
                ends = round(begins + parse_time(duration.rstrip("*")), 6)
                if kind.upper() == "NOSCORE":
                    sections.append(Section(begins, ends, "nontrans"))
                else:
                    speaker = None if name in (nist.NO_SPEAKER, "<NA>") else name
                    segments.append(Segment(begins, ends, "", speaker=speaker, channel=channel))
    return Transcript(tuple(segments), recording, speakers=tuple(speakers.values()), sections=tuple(sections))
