"""Reading and writing transcripts in the formats of other tools."""

from diglot.formats.options import SubtitleOptions, WriteOptions
from diglot.formats.registry import (
    FORMATS,
    Format,
    format_named,
    format_of,
    read_transcript,
    render,
    write_transcript,
)
from diglot.formats.source import read_text
from diglot.formats.timecode import parse_frame_rate, parse_offset

__all__ = [
    "FORMATS",
    "Format",
    "SubtitleOptions",
    "WriteOptions",
    "format_named",
    "format_of",
    "parse_frame_rate",
    "parse_offset",
    "read_text",
    "read_transcript",
    "render",
    "write_transcript",
]
