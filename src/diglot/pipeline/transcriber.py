"""The way in: load a model once, then transcribe recordings with it."""

import math
import os
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from typing import Self

from diglot.audio import AudioSource, open_audio
from diglot.audio.speech import Passage, passages
from diglot.errors import OptionError
from diglot.language import spelling
from diglot.language.labelling import Labeller
from diglot.pipeline.engine import Engine, read_now
from diglot.pipeline.models import MUCH_S, Models, Name
from diglot.pipeline.options import Options, Progress, candidates, whisper_language
from diglot.pipeline.passes import Passes, Stages
from diglot.pipeline.plans import GivenCuts, OwnCuts
from diglot.pipeline.recognition import LONE_S
from diglot.transcript import Segment, Transcript
from diglot.whisper.model import Precision

_DEFAULTS = Options()


class Transcriber:
    """A Whisper checkpoint, by short name, hub id or folder, ready for any number of recordings.

    `profile` is a folder that `diglot adapt` wrote, and names the model if the caller does not.
    It uses `threads` cores, by default all that the process is allowed. Threads may share it.
    """

    def __init__(
        self,
        model: Name | Models | None = None,
        *,
        profile: Name | None = None,
        precision: Precision | None = None,
        threads: int | None = None,
        device: str = "cpu",
    ) -> None:
        self.models = (
            model if isinstance(model, Models) else Models(model, profile, precision, threads, device)
        )
        self.name, self.precision, self.whisper = self.models.name, self.models.precision, self.models.whisper
        self._listeners = self.models.listeners()
        self._stages = Stages(self.models)

    @property
    def languages(self) -> tuple[str, ...]:
        """Those that the model knows, then those that the profile enrolled."""
        return tuple(dict.fromkeys((*self.whisper.vocabulary.languages, *self._listeners.learned.classes)))

    def transcribe(
        self,
        source: AudioSource,
        options: Options = _DEFAULTS,
        progress: Progress | None = None,
        engine: Engine = read_now,
        eager: bool = False,
    ) -> "Transcription":
        """Open a path, a binary file or an array, or raise. The work is done as the result is iterated.

        If `eager`, the first passages are short, so that segments come sooner.
        """
        return Transcription(self, source, options, progress or (lambda done, total: None), engine, eager)

    def describe(self, options: Options) -> Transcript:
        """A transcript with no segments yet, and a record of what will make them."""
        profile = self.models.profile
        settings = {
            "languages": list(options.languages),
            "online": options.online,
            "decode_as": dict(options.decode_as),
            "beams": options.beams,
            "precision": self.precision,
            "given_turns": options.turns is not None,
            **options.text.settings(),
            **options.speakers.settings(),
            **asdict(options.audio),
            "channel_names": list(options.audio.channel_names),
        }
        return Transcript(
            (), model=self.name, profile=str(profile.folder) if profile else None, settings=settings
        )

    def labeller(self, options: Options) -> Labeller:
        """For one recording."""
        tags = candidates(
            options.languages, tuple(self.whisper.vocabulary.languages), self._listeners.learned.classes
        )
        if strangers := options.decode_as.keys() - self._listeners.learned.decoded_as.keys():
            raise OptionError(
                f"{min(strangers)} is not enrolled; only enrolled languages are decoded as others"
            )
        decoded_as = {tag: self.decoded_as(tag, options) for tag in self._listeners.learned.decoded_as}
        return Labeller(self._listeners.among(list(tags), options.online), tags, decoded_as)

    def decoded_as(self, tag: str, options: Options = _DEFAULTS) -> str:
        """Which of the model's languages writes `tag`."""
        known = tuple(self.whisper.vocabulary.languages)
        usual = tag if tag in known else self._listeners.learned.decoded_as.get(tag, tag)
        return whisper_language(options.decode_as.get(tag, usual), known)

    def passes(self, labeller: Labeller, options: Options, engine: Engine, live: bool = False) -> Passes:
        """For one recording."""
        return Passes(self._stages, labeller, options, engine, live)


class Transcription:
    """An iterator over a recording's segments in order of their start, a few minutes at a time."""

    def __init__(
        self,
        transcriber: Transcriber,
        source: AudioSource,
        options: Options,
        progress: Progress,
        engine: Engine,
        eager: bool,
    ) -> None:
        self._transcriber, self._options, self._progress = transcriber, options, progress
        labeller = transcriber.labeller(options)
        self._passes = transcriber.passes(labeller, options, engine)
        self._turns = [
            (turn, turn.language and transcriber.decoded_as(turn.language, options))
            for turn in sorted(
                options.turns.segments if options.turns else (), key=lambda turn: (turn.start, -turn.end)
            )
        ]
        self._path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        self._recording = open_audio(source, options.audio)
        lone = (self._recording.duration or math.inf) < LONE_S
        self._models = [*labeller.models, transcriber.whisper.careful if lone else transcriber.whisper]
        self._end, self._eager = 0.0, eager
        self._segments = self._run()

    @property
    def warnings(self) -> tuple[str, ...]:
        """Where the recording was damaged or cut short, as far as it has been read."""
        return tuple(self._recording.warnings)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Segment:
        return next(self._segments)

    def close(self) -> None:
        """Stop early and release the recording."""
        self._segments.close()
        self._recording.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def transcript(self) -> Transcript:
        """Finish the work, and return the segments not yet taken with a record of what made them."""
        segments, options = tuple(self), self._options
        return replace(
            self._transcriber.describe(options),
            segments=segments,
            audio=self._path,
            duration=round(self._end, 2),
            warnings=self.warnings,
            speakers=options.turns.speakers if options.turns else (),
            sections=options.turns.sections if options.turns else (),
        )

    def _run(self) -> Generator[Segment, None, None]:
        self._expect(self._recording.duration or 0)
        with self._recording, ThreadPoolExecutor(2) as meanwhile:
            # Reading, speech detection and the loading of graphs each keep only one core busy.
            if len(self._models) > 1:
                meanwhile.submit(spelling.load)
            for model in self._models:
                meanwhile.submit(model.load)
            whole = [(turn.start, turn.end) for turn, _ in self._turns]
            for passage in passages(self._recording.blocks(), whole=whole, eager=self._eager):
                self._end = passage.end
                yield from self._transcribe(passage)
        late = sum(turn.start >= self._end for turn, _ in self._turns)
        if late and self._options.audio.end is None:
            self._recording.warnings.append(
                f"{self._recording.name}: {late} of the given turns start after its end, at {self._end:.1f} s"
            )

    def _expect(self, seconds: float) -> None:
        if seconds > MUCH_S:
            for model in self._models:
                model.expect_much()

    def _transcribe(self, passage: Passage) -> list[Segment]:
        def report(share: float) -> None:
            done = passage.start + share * (passage.end - passage.start) - self._options.audio.start
            self._progress(done, self._recording.duration)

        report(0)
        self._expect(passage.end - passage.start)
        context = (passage, self._options.audio.channel_names)
        plan = OwnCuts(*context) if self._options.turns is None else GivenCuts(*context, self._turns)
        whole = passage.end - passage.start >= (self._recording.duration or math.inf) - 1
        segments = self._passes.transcribe(passage, plan, report, whole)
        report(1)
        return segments


def transcribe(
    source: AudioSource,
    *,
    model: Name | None = None,
    languages: Sequence[str] = (),
    profile: Name | None = None,
) -> Transcription:
    """Load a model and transcribe one recording. For several, or for more options, use a `Transcriber`."""
    options = Options(languages)
    return Transcriber(model, profile=profile).transcribe(source, options)
