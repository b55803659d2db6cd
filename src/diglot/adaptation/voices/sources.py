"""What the user gave, as rows: stretches of recordings, with what is known of each."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path, PureWindowsPath

import regex

from diglot.adaptation.voices.report import LeftOut
from diglot.audio import find_recordings
from diglot.audio.timeline import format_time
from diglot.errors import DataError, FormatError
from diglot.formats import format_of, read_transcript
from diglot.formats.clips import Clip, read_clips
from diglot.transcript import Segment

Name = str | os.PathLike[str]
Data = Name | Sequence[Name | Clip]

_TABLES = (".csv", ".tsv", ".txt", ".tab")
_ANONYMOUS = regex.compile(r"(speaker|spk)[\s_#]*\d+", regex.IGNORECASE)  # someone else in each transcript
# Subtitlers' and annotators' marks. Double brackets hold words that were spoken, if unclearly.
_NOT_SPOKEN = regex.compile(r"\(\(|\)\)|\[[^\]]*\]|\([^)]*\)|\{[^}]*\}|[♪♫]|^\s*[-–—]", regex.MULTILINE)
_FULL_STOP = regex.compile(r"\p{Sentence_Terminal}\W*$")
_RUNS_ON_S, _LONGEST_JOINED_S = 0.3, 20.0
_OVERLAP_S = 0.3


@dataclass(frozen=True, slots=True)
class Row:
    clip: Clip
    start: float = 0.0
    end: float = math.inf
    channel: str | None = None


def rows_of(data: Data, clean: bool, encoding: str) -> Iterator[Row | LeftOut]:
    for source in [data] if isinstance(data, str | os.PathLike) else data:
        for clip in [source] if isinstance(source, Clip) else _clips(Path(source), encoding):
            clip = replace(clip, origin=clip.origin or str(clip.path))
            if clip.transcript is None:
                yield Row(clip)
                continue
            try:
                yield from _turns(clip, read_transcript(clip.transcript, encoding=encoding).segments, clean)
            except (FormatError, OSError) as error:
                yield LeftOut(clip.origin, str(error))


def _clips(path: Path, encoding: str) -> list[Clip]:
    if path.is_dir():
        return [replace(clip, origin=str(clip.path)) for clip in read_clips(path, ["speaker"], encoding)]
    if path.suffix.lower() in _TABLES:
        return read_clips(path, [], encoding)
    try:
        format_of(path)
    except FormatError:
        raise DataError(
            f"{path}: give a table of clips, a folder of speakers' folders or a transcript"
        ) from None
    return [Clip(_recording_of(path, read_transcript(path, encoding=encoding).audio), transcript=path)]


def _recording_of(transcript: Path, named: str | None) -> Path:
    """The one that the transcript names, or else one beside it with its name, as show.mp4 for show.gl.srt."""
    for path in (transcript.parent / named, Path(named)) if named else ():
        if os.path.isfile(path):  # noqa: PTH113 - never raises
            return path
    found = find_recordings([transcript.parent], on_error=lambda error: None)
    beside = {path.stem: path for path, _ in found if path.parent == transcript.parent}
    called = PureWindowsPath(named or "")
    for stem in (transcript.stem, Path(transcript.stem).stem, called.stem, called.name):
        with suppress(KeyError):
            return beside[stem]
    raise DataError(
        f"{transcript}: its recording is not beside it; give a table with the columns path and transcript"
    )


def _turns(clip: Clip, segments: Sequence[Segment], clean: bool) -> Iterator[Row | LeftOut]:
    turns = _joined(
        [segment for segment in segments if segment.end > segment.start and _spoken(segment.text)]
    )
    if not turns:
        yield LeftOut(clip.origin, f"{clip.transcript} has no text with times")
    overlapped = _overlapped(turns)
    for index, turn in enumerate(turns):
        origin = f"{clip.transcript} at {format_time(turn.start)}"
        if turn.mismatch or index in overlapped:
            yield LeftOut(
                origin, "marked as not matching the audio" if turn.mismatch else "two speak at once"
            )
        elif not clean or _is_clean(turn):
            speaker = None if _ANONYMOUS.fullmatch(turn.speaker or "") else turn.speaker
            known = Clip(
                clip.path,
                turn.language or clip.language,
                speaker or clip.speaker,
                _spoken(turn.text),
                clip.voice_class,
                origin,
            )
            yield Row(known, turn.start, turn.end, turn.channel)


def _spoken(text: str) -> str:
    return " ".join(_NOT_SPOKEN.sub(" ", text).split())


def _is_clean(turn: Segment) -> bool:
    """Whatever the annotation does not mark otherwise."""
    marks = {turn.style, turn.medium, turn.fidelity}
    return not turn.background and marks.isdisjoint({"spontaneous", "telephone", "medium", "low"})


def _joined(segments: Sequence[Segment]) -> list[Segment]:
    """A subtitle's times are loose in mid-sentence, so a sentence's cues are taken together."""

    def kind(turn: Segment) -> object:
        return turn.speaker, turn.language, turn.channel, turn.mismatch, _is_clean(turn)

    turns = list(segments[:1])
    for segment in segments[1:]:
        last = turns[-1]
        runs_on = abs(segment.start - last.end) < _RUNS_ON_S and not _FULL_STOP.search(last.text)
        if (
            runs_on
            and kind(last) == kind(segment)
            and last.end < segment.end < last.start + _LONGEST_JOINED_S
        ):
            turns[-1] = replace(last, end=segment.end, text=f"{last.text}\n{segment.text}")
        else:
            turns.append(segment)
    return turns


def _overlapped(turns: Sequence[Segment]) -> set[int]:
    found, latest = set[int](), dict[str | None, int]()  # by channel, the turn that ends last
    for index, turn in enumerate(turns):
        other = latest.setdefault(turn.channel, index)
        if other != index and min(turn.end, turns[other].end) - turn.start > _OVERLAP_S:
            found |= {other, index}
        if turn.end > turns[other].end:
            latest[turn.channel] = index
    return found
