"""What a job does to each recording, and with which models."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Protocol

from diglot.audio import AudioOptions
from diglot.defaults import DEFAULT_MODEL
from diglot.pipeline.models import Models
from diglot.pipeline.transcriber import Progress
from diglot.profile import open_profile
from diglot.whisper.checkpoint import Checkpoint, find_checkpoint
from diglot.whisper.identity import weights_identity
from diglot.whisper.model import Precision

TURN_COLUMNS = (
    *("start", "end", "speaker", "language", "language_confidence"),
    *("decoded_as", "switches", "topic", "text"),
)


@dataclass(frozen=True, slots=True)
class ModelChoice:
    """All that a worker needs to load its models. `model` defaults to the profile's."""

    model: str | None = None
    profile: str | None = None
    precision: Precision = "int8"

    def load(self, threads: int | None) -> Models:
        return Models(self.model, self.profile, self.precision, threads)

    def checkpoint(self) -> Checkpoint:
        usual = open_profile(self.profile).model if self.profile and not self.model else DEFAULT_MODEL
        return find_checkpoint(self.model or usual)

    def identity(self) -> str:
        """The same on every machine that has these weights and this state of the profile."""
        revision = open_profile(self.profile).revision if self.profile else ""
        return f"{weights_identity(self.checkpoint())} {self.precision} {revision}"


@dataclass(frozen=True, slots=True)
class Findings:
    """What the tables say of a recording."""

    duration_s: float | None = None
    seconds: Mapping[str, float] = field(default_factory=dict)  # of speech, by language
    warnings: tuple[str, ...] = ()
    turns: list[list[str]] | None = None  # rows under TURN_COLUMNS, if they were asked for


@dataclass(frozen=True, slots=True)
class Result:
    content: bytes
    findings: Findings
    evidence: object = None  # for a task with a final pass


@dataclass(frozen=True, slots=True)
class Call:
    """One recording, ready to be read."""

    source: Path | BinaryIO
    location: str  # what the result calls it
    progress: Progress
    together: bool  # others are worked on at once, in other threads
    with_turns: bool


Runner = Callable[[Call], Result]


class Task(Protocol):
    """A frozen dataclass of settings, which can be pickled. Results are made again if its fields change."""

    @property
    def extension(self) -> str: ...

    @property
    def audio(self) -> AudioOptions: ...

    def start(self, models: Models) -> AbstractContextManager[Runner]:
        """Called once in each worker. Several threads use the runner at once."""

    def turns_in(self, result: Path) -> list[list[str]] | None:
        """The turns of a finished result, if it holds them."""
