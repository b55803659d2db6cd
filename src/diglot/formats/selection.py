"""Ordering, filtering and shifting a transcript on its way to a file."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import TypeVar

from diglot.errors import OptionError
from diglot.formats.options import WriteOptions
from diglot.transcript import Section, Segment, Transcript, Word

Span = TypeVar("Span", Word, Segment, Section)


def in_order(transcript: Transcript) -> Transcript:
    return replace(transcript, segments=tuple(sorted(transcript.segments, key=lambda segment: segment.start)))


def in_language(segments: Sequence[Segment], options: WriteOptions) -> tuple[Segment, ...]:
    """Those in `options.only_language`, or in a variety of it: `zh` takes in `zh-Hant`."""
    if options.only_language is None or not segments:
        return tuple(segments)
    from diglot.languages import language_tag

    wanted = language_tag(options.only_language)
    present = sorted({segment.language for segment in segments if segment.language})
    if not present:
        raise OptionError(
            f"cannot keep only {wanted}: the transcript does not say what language anything is in"
        )
    kept = tuple(segment for segment in segments if f"{segment.language}-".startswith(f"{wanted}-"))
    if not kept:
        options.warn(f"nothing is in {wanted}; the transcript has {', '.join(present)}")
    return kept


def _moved(span: Span, offset_s: float) -> Span:
    return replace(span, start=max(0.0, span.start + offset_s), end=max(0.0, span.end + offset_s))


def shifted(transcript: Transcript, offset_s: float) -> Transcript:
    """With `offset_s` added to every time. No segment may fall wholly before zero."""
    if not offset_s:
        return transcript
    for segment in transcript.segments:
        if segment.start + offset_s < 0 and segment.end + offset_s <= 0:
            raise OptionError(
                f"an offset of {offset_s:g} s puts the speech at {segment.start:g} s before zero"
            )
    return replace(
        transcript,
        segments=tuple(
            replace(_moved(segment, offset_s), words=tuple(_moved(word, offset_s) for word in segment.words))
            for segment in transcript.segments
        ),
        sections=tuple(_moved(section, offset_s) for section in transcript.sections),
        duration=None if transcript.duration is None else max(0.0, transcript.duration + offset_s),
    )


def as_written(transcript: Transcript, options: WriteOptions) -> Transcript:
    """With the language that `options` choose, at their offset."""
    return shifted(replace(transcript, segments=in_language(transcript.segments, options)), options.offset_s)


def end_of(transcript: Transcript) -> float:
    """The end of the recording, as far as it is known."""
    spans: list[Segment | Section] = [*transcript.segments, *transcript.sections]
    return max([transcript.duration or 0.0, *(span.end for span in spans)])


def recording_name(transcript: Transcript, options: WriteOptions) -> str:
    """The audio's file name without its extension. The path may have been written on any system."""
    name = re.sub(r"\.(?!\d+$)\w{1,4}$", "", PureWindowsPath(transcript.audio or "").name)
    return name or options.name
