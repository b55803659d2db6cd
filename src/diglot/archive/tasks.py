"""What a job does to each recording, and with which models."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO, Protocol

from diglot.archive.places import Place
from diglot.audio import AudioOptions
from diglot.pipeline.models import Models
from diglot.pipeline.options import Progress
from diglot.whisper.checkpoint import Checkpoint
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
    precision: Precision | None = None
    device: str = "cpu"

    @property
    def on_gpu(self) -> bool:
        return self.device.strip().lower() != "cpu"

    def load(self, threads: int | None = None) -> Models:
        return Models(self.model, self.profile, self.precision, threads, self.device)

    def load_for_job(self) -> Models:
        """For the job's own light work, since its machine may lack the workers' GPU."""
        precision = self.precision or ("float16" if self.on_gpu else None)
        return Models(self.model, self.profile, precision)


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


@dataclass(frozen=True, slots=True)
class Call:
    """One recording, ready to be read."""

    source: Path | BinaryIO
    location: str  # what the result calls it
    progress: Progress
    together: bool  # others are worked on at once, in other threads
    with_turns: bool


Runner = Callable[[Call], Result]
FinalPass = Callable[[Models, Iterable[tuple[str, bytes]]], Iterable[Result]]


class Task(Protocol):
    """A frozen dataclass of settings, which can be pickled. Results are made again if its fields change."""

    @property
    def extension(self) -> str: ...

    @property
    def audio(self) -> AudioOptions: ...

    @property
    def final_pass(self) -> FinalPass | None:
        """If there is one, it turns each recording's location and content into its real result, in order."""

    def checkpoint(self, models: Models) -> Checkpoint:
        """The largest that it runs."""

    def start(self, models: Models) -> AbstractContextManager[Runner]:
        """Called once in each worker. Several threads use the runner at once."""

    def may_replace(self, old: Place) -> bool:
        """Whether what lies in a result's place, if anything, may be lost."""

    def turns_in(self, result: Path) -> list[list[str]] | None:
        """The turns of a finished result, if it holds them."""


def identity_of(task: Task, models: Models) -> str:
    """The same on every machine that has these weights and this state of the profile."""
    revision = models.profile.revision if models.profile else ""
    return f"{weights_identity(task.checkpoint(models))} {models.precision} {revision}"
