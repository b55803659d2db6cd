"""WebVTT subtitles, with voice and language tags."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from diglot.formats.characters import one_line
from diglot.formats.options import WriteOptions
from diglot.formats.runs import Run, cue_segments, decoded_in, decoded_mark, runs_of
from diglot.formats.source import Source, parse_language
from diglot.formats.subtitles import lay_out
from diglot.formats.subtitles.cue_times import LOOKS_LIKE_TIMES, parse_cue_times
from diglot.formats.timecode import clock_time
from diglot.switches import has_switches
from diglot.transcript import Segment, Transcript

_TAG = re.compile(r"<(/?)(v|lang|c|i|b|u|ruby|rt|font|\d+:[\d:]+)(\.[^\s<>]*)?(?:\s([^<>]*))?>")
_NOT_A_CUE = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")


def write(transcript: Transcript, options: WriteOptions) -> str:
    return "WEBVTT\n\n" + "".join(
        f"{clock_time(cue.start)} --> {clock_time(cue.end)}\n{_payload(cue)}\n\n"
        for cue in lay_out(transcript, options)
    )


def _payload(cue: Segment) -> str:
    text = "".join(map(_marked_up, runs_of(cue)))
    if classes := ".".join(filter(None, ("mismatch" if cue.mismatch else None, decoded_mark(cue)))):
        text = f"<c.{classes}>{text}</c>"
    language = cue.language or ("und" if has_switches(cue) else None)  # a switch is a tag inside another
    return _tagged("v", cue.speaker, _tagged("lang", language, text))


def _marked_up(run: Run) -> str:
    text = html.escape(run.text, quote=False)
    return _tagged("lang", run.switch, f"<i>{text}</i>" if run.italic else text)


def _tagged(tag: str, annotation: str | None, text: str) -> str:
    annotation = html.escape(one_line(annotation or ""), quote=False)
    return f"<{tag} {annotation}>{text}</{tag}>" if annotation else text


def read(source: Source) -> Transcript:
    blocks = [list(block) for filled, block in groupby(source.lines(), lambda line: bool(line[1])) if filled]
    if not blocks or not blocks[0][0][1].upper().startswith("WEBVTT"):
        raise source.error(blocks[0][0][0] if blocks else 1, "not WebVTT: it does not begin with WEBVTT")
    language = None
    for number, line in blocks[0]:
        if line.startswith("Language:"):
            with source.at(number):
                language = parse_language(line.removeprefix("Language:"))
    segments = []
    for number, times, lines in _cues(source, blocks):
        with source.at(number):
            segments += cue_segments(*parse_cue_times(times), _runs("\n".join(lines), language))
    return Transcript(tuple(segments), laid_out=True)


def _cues(source: Source, blocks: list[list[tuple[int, str]]]) -> list[tuple[int, str, list[str]]]:
    """Each cue's line number, times and lines. Text after a stray empty line stays with its cue."""
    cues: list[tuple[int, str, list[str]]] = []
    for block in blocks:
        starts = [
            index for index, (_, line) in enumerate(block) if "-->" in line and LOOKS_LIKE_TIMES.match(line)
        ]
        if starts:  # what comes before the first is the cue's identifier
            for start, stop in zip(starts, [*starts[1:], len(block)], strict=True):
                cues.append((*block[start], [line for _, line in block[start + 1 : stop]]))
        elif block is not blocks[0] and not _NOT_A_CUE.match(block[0][1]):
            for number, line in block:
                if "-->" in line or LOOKS_LIKE_TIMES.match(line):
                    with source.at(number):
                        parse_cue_times(line)
            if not cues:
                raise source.error(block[0][0], "text before the first cue's times")
            cues[-1][2].extend(line for _, line in block)
    return cues


def _runs(payload: str, language: str | None) -> Iterator[Run]:
    open_tags = [("", Run("", language=language))]
    position = 0
    for tag in _TAG.finditer(payload):
        if open_tags[-1][0] != "rt":  # a ruby annotation repeats its base text
            yield replace(open_tags[-1][1], text=html.unescape(payload[position : tag.start()]))
        position = tag.end()
        closing, name, classes, annotation = tag.groups("")
        style = open_tags[-1][1]
        if closing:
            if open_tags[-1][0] == "rt" and name == "ruby":
                open_tags.pop()
            if open_tags[-1][0] == name:
                open_tags.pop()
        elif name == "v":
            open_tags.append((name, replace(style, speaker=one_line(html.unescape(annotation)) or None)))
        elif name == "lang" and any(outer == "lang" for outer, _ in open_tags):
            open_tags.append((name, replace(style, switch=parse_language(annotation))))
        elif name == "lang":
            open_tags.append((name, replace(style, language=parse_language(annotation))))
        elif name == "i":
            open_tags.append((name, replace(style, italic=True)))
        elif name.isalpha():
            mismatch = style.mismatch or "mismatch" in classes.split(".")
            decoded_as = decoded_in(classes.split(".")) or style.decoded_as
            open_tags.append((name, replace(style, mismatch=mismatch, decoded_as=decoded_as)))
    yield replace(open_tags[-1][1], text=html.unescape(payload[position:]))
