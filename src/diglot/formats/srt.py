"""SubRip subtitles."""

import re

from diglot.formats.options import WriteOptions
from diglot.formats.runs import Run, cue_segments
from diglot.formats.source import Source
from diglot.formats.subtitles import lay_out
from diglot.formats.subtitles.cue_times import LOOKS_LIKE_TIMES, parse_cue_times
from diglot.formats.timecode import clock_time
from diglot.transcript import Transcript

# SubRip has no escapes. An invisible word joiner keeps players from taking text for a tag, an override or
# a cue's times, and shows nothing itself.
_JOINER = "\u2060"
_BEFORE_JOINER = r"<(?=\S)|<(?= [^<>]*>)|\{(?=\\|\w:)|\\(?=[Nnh])|[-–—](?= ?>)|(?<=\d:\d\d):(?=\d\d[,.]\d)"
_MARKUP = re.compile(r"</?(?:[ibus]|font(?:\s[^<>]*)?)>|\{\\[^{}]*\}", re.IGNORECASE)


def write(transcript: Transcript, options: WriteOptions) -> str:
    return "".join(
        f"{number}\n{clock_time(cue.start, ',')} --> {clock_time(cue.end, ',')}\n{_escape(cue.text)}\n\n"
        for number, cue in enumerate(lay_out(transcript, options), 1)
    )


def _escape(text: str) -> str:
    return re.sub(_BEFORE_JOINER, rf"\g<0>{_JOINER}", text)


def read(source: Source) -> Transcript:
    cues: list[tuple[int, tuple[float, float], list[str]]] = []
    preamble: list[str] = []
    lines = preamble
    for number, line in source.lines():
        with source.at(number):
            times = parse_cue_times(line) if LOOKS_LIKE_TIMES.match(line) else None
        if times:
            lines = []
            cues.append((number, times, lines))
        elif line:
            lines.append(line)
    if preamble and not cues:
        raise source.error(1, "no cue times such as 00:00:01,000 --> 00:00:02,500; this is not SubRip")
    numbered = bool(preamble) and preamble[-1].isdecimal()
    segments = []
    for number, times, lines in cues:
        if numbered and lines and lines[-1].isdecimal() and number != cues[-1][0]:
            lines.pop()  # the next cue's number
        with source.at(number):
            segments += cue_segments(*times, [Run(_MARKUP.sub("", "\n".join(lines)).replace(_JOINER, ""))])
    return Transcript(tuple(segments), laid_out=True)
