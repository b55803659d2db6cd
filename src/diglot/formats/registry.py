"""The table of formats, and the calls that go through it. A format's module is imported when it is used."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from types import MappingProxyType

from diglot.errors import FormatError, OptionError
from diglot.files import write_atomically
from diglot.formats.options import DEFAULTS, WriteOptions
from diglot.formats.selection import as_written, in_order
from diglot.formats.source import Source
from diglot.switches import settled
from diglot.transcript import Transcript


@dataclass(frozen=True, slots=True)
class Format:
    name: str
    extension: str  # with its dot
    title: str
    module: str  # under diglot.formats, with `read(source)` and `write(transcript, options)`
    readable: bool = True
    subtitles: bool = False
    aliases: tuple[str, ...] = ()  # other names, which also serve as extensions


FORMATS: Mapping[str, Format] = MappingProxyType(
    {
        entry.name: entry
        for entry in (
            Format("json", ".json", "diglot's JSON", "json_transcript"),
            Format("txt", ".txt", "plain text", "plain", readable=False, aliases=("text",)),
            Format("srt", ".srt", "SubRip", "srt", subtitles=True),
            Format("vtt", ".vtt", "WebVTT", "webvtt", subtitles=True, aliases=("webvtt",)),
            Format("ttml", ".ttml", "TTML", "ttml", subtitles=True, aliases=("dfxp", "xml")),
            Format("csv", ".csv", "comma-separated table", "table"),
            Format("tsv", ".tsv", "tab-separated table", "tsv"),
            Format("trs", ".trs", "Transcriber", "transcriber", aliases=("transcriber",)),
            Format("eaf", ".eaf", "ELAN", "elan", aliases=("elan",)),
            Format("textgrid", ".TextGrid", "Praat TextGrid", "textgrid", aliases=("praat",)),
            Format("stm", ".stm", "NIST STM", "nist.stm"),
            Format("ctm", ".ctm", "NIST CTM", "nist.ctm"),
            Format("rttm", ".rttm", "NIST RTTM", "nist.rttm"),
            Format("html", ".html", "HTML report", "page", readable=False, aliases=("htm",)),
        )
    }
)
_BY_ANY_NAME = {name: entry for entry in FORMATS.values() for name in (entry.name, *entry.aliases)}


def format_named(name: str | Format) -> Format:
    """The format with this name or extension, in any letter case."""
    if isinstance(name, Format):
        return name
    if found := _BY_ANY_NAME.get(name.strip().lower().removeprefix(".")):
        return found
    raise OptionError(f"unknown format {name!r}; choose from {', '.join(FORMATS)}")


def format_of(path: str | os.PathLike[str]) -> Format:
    """The format that a file's extension names."""
    if found := _BY_ANY_NAME.get(Path(path).suffix.lower().removeprefix(".")):
        return found
    raise FormatError(f"{path}: its extension names no transcript format; those are {', '.join(FORMATS)}")


def read_transcript(
    path: str | os.PathLike[str],
    format: str | Format | None = None,
    *,
    encoding: str = "utf-8",
    tiers: Sequence[str] = (),
) -> Transcript:
    """Read a file in `format`, or else the one that its extension names. Segments come in time order.

    `encoding` is that of a text file with no byte order mark; XML declares its own. `tiers` names those that
    hold the speech in an ELAN or Praat file.
    """
    chosen = format_named(format) if format else format_of(path)
    if not chosen.readable:
        raise FormatError(
            f"{path}: {chosen.title} is not read as a transcript; `diglot align` gives times to a script"
        )
    if tiers and chosen.name not in ("eaf", "textgrid"):
        raise OptionError(f"{path}: only ELAN and Praat files have tiers")
    source = replace(Source.load(path, encoding), tiers=tuple(tiers))
    return in_order(import_module(f"diglot.formats.{chosen.module}").read(source))


def render(transcript: Transcript, format: str | Format, options: WriteOptions = DEFAULTS) -> bytes:
    """The content of a file in `format`."""
    chosen = format_named(format)
    transcript = in_order(transcript)
    if options.audio:
        transcript = replace(transcript, audio=str(options.audio))
    if chosen.name != "json":  # which keeps everything as it is
        transcript = replace(transcript, segments=tuple(map(settled, transcript.segments)))
    if not chosen.subtitles:  # cues are selected and shifted once they are laid out
        transcript = as_written(transcript, options)
    content: str | bytes = import_module(f"diglot.formats.{chosen.module}").write(transcript, options)
    # A file name that is not valid Unicode holds lone surrogates.
    return content.encode(errors="backslashreplace") if isinstance(content, str) else content


def write_transcript(
    transcript: Transcript,
    path: str | os.PathLike[str],
    format: str | Format | None = None,
    options: WriteOptions = DEFAULTS,
) -> None:
    """Replace `path` atomically, in `format` or else the one that its extension names."""
    write_atomically(Path(path), render(transcript, format or format_of(path), options))
