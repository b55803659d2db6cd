"""Transcription as a job's task."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from diglot.archive.places import Place
from diglot.archive.tasks import TURN_COLUMNS, Call, Findings, Result, Runner
from diglot.audio import AudioOptions
from diglot.formats import WriteOptions, format_named, read_transcript, render
from diglot.formats.options import DEFAULTS
from diglot.formats.selection import as_written
from diglot.formats.table import row_of
from diglot.pipeline.models import Models
from diglot.pipeline.options import Options
from diglot.switches import by_language
from diglot.transcript import Segment, Transcript
from diglot.whisper.checkpoint import Checkpoint, find_checkpoint

if TYPE_CHECKING:
    from diglot.pipeline.sharing import SharedEngine
    from diglot.pipeline.transcriber import Transcriber


@dataclass(frozen=True, slots=True)
class Transcribe:
    options: Options = field(default_factory=Options)
    format: str = "json"
    write: WriteOptions = DEFAULTS  # its warnings become the recording's

    def __post_init__(self) -> None:
        object.__setattr__(self, "format", format_named(self.format).name)
        object.__setattr__(self, "write", replace(self.write, warn=DEFAULTS.warn))

    @property
    def extension(self) -> str:
        return format_named(self.format).extension

    @property
    def audio(self) -> AudioOptions:
        return self.options.audio

    @property
    def final_pass(self) -> None:
        return None

    def checkpoint(self, models: Models) -> Checkpoint:
        return find_checkpoint(models.name)

    @contextmanager
    def start(self, models: Models) -> Iterator[Runner]:
        # Only here, so that `identify` and a rerun with nothing to do start sooner.
        from diglot.pipeline.sharing import SharedEngine
        from diglot.pipeline.transcriber import Transcriber

        transcriber = Transcriber(models)
        used = [transcriber.whisper, *transcriber.labeller(self.options).models]
        with SharedEngine() as engine:

            def run(call: Call) -> Result:
                if not call.together:
                    return self._result(
                        call, transcriber.transcribe(call.source, self.options, call.progress).transcript()
                    )
                for model in used:
                    model.expect_much()
                return self._result(call, self._in_batches(transcriber, engine, call))

            yield run

    def may_replace(self, old: Place) -> bool:
        return True

    def turns_in(self, result: Path) -> list[list[str]] | None:
        return (
            _rows(read_transcript(result, self.format).segments)
            if format_named(self.format).readable
            else None
        )

    def _in_batches(self, transcriber: "Transcriber", engine: "SharedEngine", call: Call) -> Transcript:
        client = engine.client()

        def progress(done: float, total: float | None) -> None:
            call.progress(done, total)
            client.progress(done, total)

        with client.turn():
            call.progress(0, None)  # the job may have been stopped during the wait
            return transcriber.transcribe(call.source, self.options, progress, client).transcript()

    def _result(self, call: Call, transcript: Transcript) -> Result:
        if transcript.audio:
            warnings = tuple(each.replace(transcript.audio, call.location) for each in transcript.warnings)
            transcript = replace(transcript, audio=call.location, warnings=warnings)
        notes = list(transcript.warnings)
        if not any(segment.text for segment in transcript.segments):
            notes.append(f"{call.location}: no speech found")
        options = replace(self.write, warn=lambda message: notes.append(f"{call.location}: {message}"))
        if self.format == "html" and isinstance(call.source, Path) and call.source.is_file():
            options = replace(
                options, audio=call.source
            )  # the page holds the sound, of which this may be a copy
        content = render(transcript, self.format, options)
        turns = _rows(as_written(transcript, self.write).segments) if call.with_turns else None
        return Result(content, Findings(transcript.duration, _seconds(transcript), tuple(notes), turns))


def _rows(segments: Sequence[Segment]) -> list[list[str]]:
    return [row_of(segment, TURN_COLUMNS) for segment in segments]


def _seconds(transcript: Transcript) -> dict[str, float]:
    seconds: dict[str, float] = {}
    for part in (part for segment in transcript.segments for part in by_language(segment)):
        if part.language and part.text:
            seconds[part.language] = seconds.get(part.language, 0.0) + part.end - part.start
    return seconds
