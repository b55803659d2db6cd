"""SubRip subtitles."""

import re
from collections.abc import Iterator

from diglot.formats.italics import styled_pieces
from diglot.formats.options import WriteOptions
from diglot.formats.runs import Run, cue_segments
from diglot.formats.source import Source
from diglot.formats.subtitles import lay_out
from diglot.formats.subtitles.cue_times import LOOKS_LIKE_TIMES, parse_cue_times
from diglot.formats.timecode import clock_time
from diglot.transcript import Segment, Transcript

# SubRip has no escapes. An invisible word joiner keeps players from taking text for a tag, an override or
# a cue's times, and shows nothing itself.
_JOINER = "\u2060"
_BEFORE_JOINER = r"<(?=\S)|<(?= [^<>]*>)|\{(?=\\|\w:)|\\(?=[Nnh])|[-–—](?= ?>)|(?<=\d:\d\d):(?=\d\d[,.]\d)"
_MARKUP = re.compile(r"</?(?:[ibus]|font(?:\s[^<>]*)?)>|\{\\[^{}]*\}", re.IGNORECASE)
_SLANTS = {"<i>": True, "</i>": False, "{\\i1}": True, "{\\i0}": False}


def write(transcript: Transcript, options: WriteOptions) -> str:
    return "".join(
        f"{number}\n{clock_time(cue.start, ',')} --> {clock_time(cue.end, ',')}\n{_payload(cue)}\n\n"
        for number, cue in enumerate(lay_out(transcript, options), 1)
    )


def _payload(cue: Segment) -> str:
    pieces = (
        (re.sub(_BEFORE_JOINER, rf"\g<0>{_JOINER}", text), italic) for text, italic in styled_pieces(cue)
    )
    return "".join(f"<i>{text}</i>" if italic else text for text, italic in pieces)


def _runs(payload: str) -> Iterator[Run]:
    italic, position = False, 0
    for tag in _MARKUP.finditer(payload):
        yield Run(payload[position : tag.start()].replace(_JOINER, ""), italic=italic)
        italic, position = _SLANTS.get(tag[0].lower(), italic), tag.end()
    yield Run(payload[position:].replace(_JOINER, ""), italic=italic)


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
            segments += cue_segments(*times, _runs("\n".join(lines)))
    return Transcript(tuple(segments), laid_out=True)
