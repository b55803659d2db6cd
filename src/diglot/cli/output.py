"""The options and the last step of every command that writes a transcript."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from diglot import formats
from diglot.cli.console import report_warning
from diglot.cli.sharing import shared_options
from diglot.errors import OptionError
from diglot.files import write_atomically
from diglot.formats import Format, SubtitleOptions, WriteOptions
from diglot.formats.options import OFFSET_WITH_PLAYER
from diglot.transcript import Transcript

FormatOption = Annotated[
    str | None, typer.Option("--format", "-f", metavar="FORMAT", help=f"One of {', '.join(formats.FORMATS)}.")
]
DestinationArgument = Annotated[
    Path | None,
    typer.Argument(metavar="[OUTPUT]", help="Its extension names the format.  [default: standard output]"),
]
_USUAL = SubtitleOptions()


def _timing_option(metavar: str, meaning: str, default: float) -> Any:
    """These default to None, since giving one asks for a subtitler's cues to be timed afresh."""
    return typer.Option(metavar=metavar, help=f"Subtitles: {meaning}.  [default: {default:g}]")


def _write_options(
    only_language: Annotated[
        str | None, typer.Option(metavar="LANGUAGE", help="Write only what is said in this language.")
    ] = None,
    offset: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Add seconds, or a timecode HH:MM:SS:FF, to every time."),
    ] = None,
    frame_rate: Annotated[
        str | None, typer.Option(metavar="FPS", help="Subtitles: start and end on frames, as 25 or 29.97.")
    ] = None,
    line_length: Annotated[
        int, typer.Option(metavar="N", help="Subtitles: characters a line.")
    ] = _USUAL.line_length,
    max_lines: Annotated[int, typer.Option(metavar="N", help="Subtitles: lines a cue.")] = _USUAL.max_lines,
    reading_speed: Annotated[
        float | None, _timing_option("N", "characters a second", _USUAL.reading_speed)
    ] = None,
    min_duration: Annotated[
        float | None, _timing_option("SECONDS", "shortest cue", _USUAL.min_duration_s)
    ] = None,
    max_duration: Annotated[
        float | None, _timing_option("SECONDS", "longest cue", _USUAL.max_duration_s)
    ] = None,
    min_gap: Annotated[float | None, _timing_option("SECONDS", "gap between cues", _USUAL.min_gap_s)] = None,
) -> WriteOptions:
    if only_language is not None:
        from diglot.languages import language_tag

        only_language = language_tag(only_language)  # a misspelling fails now, not after an hour's work
    rate = None if frame_rate is None else formats.parse_frame_rate(frame_rate)
    timing = {
        "reading_speed": reading_speed,
        "min_duration_s": min_duration,
        "max_duration_s": max_duration,
        "min_gap_s": min_gap,
    }
    given: dict[str, Any] = {name: value for name, value in timing.items() if value is not None}
    return WriteOptions(
        subtitles=SubtitleOptions(line_length, max_lines, frame_rate=rate, retime=bool(given), **given),
        offset_s=0.0 if offset is None else formats.parse_offset(offset, rate),
        only_language=only_language,
        warn=report_warning,
    )


with_write_options = shared_options("write_options", _write_options)


def choose_format(name: str | None, destination: Path | None, default: str) -> Format:
    """The format that was asked for, or else the one that the destination's extension names."""
    if name is None and destination is not None:
        return formats.format_of(destination)
    return formats.format_named(default if name is None else name)


def check_options(format: Format, options: WriteOptions) -> None:
    """Fail now, not after the work, if the format refuses these options."""
    if format.name == "html" and options.offset_s:
        raise OptionError(OFFSET_WITH_PLAYER)


def emit(
    transcript: Transcript, format: str | Format, destination: Path | None, options: WriteOptions
) -> None:
    """Write to `destination` atomically, or to standard output if there is none."""
    if destination is None:
        sys.stdout.buffer.write(formats.render(transcript, format, options))
        sys.stdout.buffer.flush()
    else:
        named = replace(options, warn=lambda message: options.warn(f"{destination}: {message}"))
        write_atomically(destination, formats.render(transcript, format, named))
