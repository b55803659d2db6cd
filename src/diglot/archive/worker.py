"""One set of models at work: here, in a child process or on a cluster, it is the same."""

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from diglot.archive.inputs import STANDARD_INPUT
from diglot.archive.places import place_at
from diglot.archive.tasks import Call, ModelChoice, Result, Runner, Task, identity_of
from diglot.audio import open_audio
from diglot.errors import AudioError, DiglotError, FormatError, ModelError
from diglot.files import cause_of
from diglot.pipeline.options import Progress
from diglot.whisper.checkpoint import Checkpoint

_THREADS = 16  # keep two batches of eight windows filled
_REPORT_EVERY_S = 0.5


class Order(NamedTuple):
    number: int
    location: str


class Advance(NamedTuple):
    number: int
    share: float


class Answer(NamedTuple):
    number: int
    result: Result | str  # or why there is none


Emit = Callable[[Advance | Answer], None]


class WorkerLost(Exception):
    """Its process is gone. Asking it whether it is `ready` starts another."""


class Worker(Protocol):
    def ready(self) -> bool:
        """Whether it can take orders now. It may wait a moment."""

    def do(self, orders: Sequence[Order], emit: Emit) -> None:
        """Work on these at once, and emit each answer as soon as it is there."""

    def close(self) -> None:
        """Stop, also in the middle of `do`."""


@dataclass(frozen=True, slots=True)
class Assignment:
    task: Task
    models: ModelChoice
    identity: str | None = None  # that the models must have
    with_turns: bool = False
    threads: int | None = None

    def checkpoint(self) -> Checkpoint:
        return self.task.checkpoint(self.models.load_for_job())


class LocalWorker:
    """Loads the models at the first recording that opens, so that a bad file fetches none."""

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._runner: Runner | None = None
        self._held = ExitStack()
        self._lock = threading.Lock()

    def ready(self) -> bool:
        return True

    def do(self, orders: Sequence[Order], emit: Emit) -> None:
        stopped = threading.Event()

        def answer(order: Order) -> Answer:
            return self._answer(order, _reporter(order.number, emit, stopped), together=len(orders) > 1)

        if len(orders) == 1:  # in this thread, where Ctrl-C ends even a wait for standard input
            emit(answer(orders[0]))
            return
        pool = ThreadPoolExecutor(_THREADS)
        try:
            for answered in as_completed([pool.submit(answer, order) for order in orders]):
                emit(answered.result())
        finally:
            stopped.set()
            pool.shutdown(cancel_futures=True)

    def close(self) -> None:
        self._held.close()

    def _answer(self, order: Order, progress: Progress, together: bool) -> Answer:
        """A fault of the recording is its answer. One of the models or the settings is raised."""
        path, starting = Path(order.location), False
        try:
            with place_at(order.location).on_disk() as path:
                self._try_opening(path, order.location)
                starting = True
                runner = self._started()
                starting = False
                source = sys.stdin.buffer if order.location == STANDARD_INPUT else path
                call = Call(source, order.location, progress, together, self._assignment.with_turns)
                return Answer(order.number, runner(call))
        except Exception as error:
            own = isinstance(error, AudioError | FormatError | OSError)
            if starting or (isinstance(error, DiglotError) and not own):
                raise
            cause = cause_of(error) if own else f"{path}: unexpected {type(error).__name__}: {error}"
            return Answer(order.number, cause.replace(str(path), order.location))

    def _try_opening(self, path: Path, location: str) -> None:
        readable_twice = os.path.isfile(path) or not os.path.exists(path)  # noqa: PTH110, PTH113 - never raise
        if self._runner is None and readable_twice and location != STANDARD_INPUT:
            open_audio(path, self._assignment.task.audio).close()

    def _started(self) -> Runner:
        given = self._assignment
        with self._lock:
            if self._runner is None:
                models = given.models.load(given.threads)
                if given.identity and given.identity != identity_of(given.task, models):
                    raise ModelError(
                        "a worker found other weights or another state of the profile than the job began "
                        "with; make them the same on all machines, and run again"
                    )
                self._runner = self._held.enter_context(given.task.start(models))
            return self._runner


def _reporter(number: int, emit: Emit, stopped: threading.Event) -> Progress:
    latest = time.monotonic()

    def report(done: float, total: float | None) -> None:
        nonlocal latest
        if stopped.is_set():
            raise CancelledError
        if total and time.monotonic() - latest >= _REPORT_EVERY_S:
            latest = time.monotonic()
            emit(Advance(number, min(1.0, done / total)))

    return report
