"""A task over many recordings, from what is left to do to the last table."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from diglot.archive.dispatch import Dispatch
from diglot.archive.inputs import STANDARD_INPUT, TABLES, Inputs, Recording, find_inputs
from diglot.archive.listing import Listing
from diglot.archive.places import Place, Stamp, is_url, place_at
from diglot.archive.receipts import Results, digest
from diglot.archive.staffing import is_private, staffed
from diglot.archive.tables import Outcome
from diglot.archive.tasks import Findings, ModelChoice, Result, Task
from diglot.archive.worker import Advance, Answer, Assignment, Order, Worker
from diglot.errors import FormatError, OptionError
from diglot.files import cause_of
from diglot.pipeline.transcriber import Progress

Location = str | os.PathLike[str]
Value = TypeVar("Value")

MAX_WORKERS = 10_000
_LOOKUPS = 32  # at once, where each is a request


@dataclass(frozen=True, slots=True)
class Job:
    """Without an `output` folder, results are handed to the caller and nothing is skipped.

    `workers` is the number of processes; by default, as many as fill the machine or the `cluster`.
    """

    task: Task
    models: ModelChoice = field(default_factory=ModelChoice)
    output: Location | None = None
    summary: Location | None = None
    turns_table: Location | None = None
    overwrite: bool = False
    workers: int | None = None
    cluster: str | None = None
    keep: Sequence[Location] = ()  # other inputs, which no result may replace

    def __post_init__(self) -> None:
        if self.workers is not None and not 1 <= self.workers <= MAX_WORKERS:
            raise OptionError(f"the number of workers must be 1 to {MAX_WORKERS:,}, not {self.workers}")

    def run(
        self,
        inputs: Inputs | Iterable[Location] | Location,
        on_outcome: Callable[[Outcome], None] | None = None,
        progress: Progress | None = None,
    ) -> list[Outcome]:
        """An outcome for each recording, in their order; `on_outcome` gets each as soon as that allows.

        `progress` counts the bytes of the recordings that are left to do. Both may be called from any
        thread, one call at a time. What `on_outcome` was given is returned without its content.
        """
        if not isinstance(inputs, Inputs):
            inputs = find_inputs(
                [inputs] if isinstance(inputs, str | os.PathLike) else inputs, self.task.audio
            )
        summary, turns = (
            None if each is None else place_at(each) for each in (self.summary, self.turns_table)
        )
        self._check_tables([each for each in (summary, turns) if each], inputs)
        with Listing(inputs.problems, on_outcome, progress, with_turns=turns is not None) as listing:
            _Run(self, inputs, listing).to_the_end()
            listing.write_tables(summary, turns)
        return listing.outcomes

    def _check_tables(self, tables: list[Place], inputs: Inputs) -> None:
        taken = {_key(table) for table in tables}
        if len(taken) < len(tables):
            raise OptionError("the summary and the table of turns need a file each")
        for table in tables:
            if table.path.suffix.lower() not in TABLES:
                raise OptionError(f"{table.location}: a table's name must end in .csv or .tsv")
            table.prepare(map(place_at, (*inputs.tables, *self.keep)))
        if tables and self.output is not None and self.task.extension in TABLES:
            results = Results(place_at(self.output), self.task.extension)
            for recording in inputs.recordings:
                if _key(place := results.place(recording.name)) in taken:
                    raise OptionError(f"{place.location}: the result of {recording.location} goes there")


def _key(place: Place) -> str:
    return os.path.realpath(place.path)


class _Run:
    def __init__(self, job: Job, inputs: Inputs, listing: Listing) -> None:
        self._job, self._inputs, self._listing = job, inputs, listing
        self._recordings = inputs.recordings
        self._results = None if job.output is None else Results(place_at(job.output), job.task.extension)
        self._kept = [place_at(each) for each in (*inputs.tables, *job.keep)]
        self._stamps = self._for_each(lambda number: _stamp(self._recordings[number]))
        self._with_turns = job.turns_table is not None
        self._identity = job.models.identity() if self._resumable and any(self._stamps) else None
        self._settings = digest(type(job.task).__name__, job.task, self._identity)

    @property
    def _resumable(self) -> bool:
        """A lone file that the user names is always done, and leaves nothing but its result."""
        return self._results is not None and self._inputs.several

    def to_the_end(self) -> None:
        earlier = self._for_each(self._earlier)
        left = [number for number, outcome in enumerate(earlier) if outcome is None]
        sizes = {number: stamp.size for number in left if (stamp := self._stamps[number])}
        self._listing.expect(sizes)
        for number, outcome in enumerate(earlier):
            if outcome:
                self._listing.add(number, outcome, partial(self._earlier_turns, number))
        if left:
            orders = [Order(number, self._recordings[number].location) for number in left]
            with self._sweeping(left), self._workers(orders, len(sizes)) as workers:
                Dispatch(orders, sizes, self._admit, self._take).run(workers)

    def _workers(self, orders: list[Order], found: int) -> AbstractContextManager[list[Worker]]:
        assignment = Assignment(self._job.task, self._job.models, self._identity, self._with_turns)
        portable = not any(is_private(order.location) for order in orders)
        return staffed(assignment, found, self._job.workers, self._job.cluster, portable)

    def _for_each(self, look: Callable[[int], Value]) -> list[Value]:
        numbers = range(len(self._recordings))
        if not any(map(is_url, (str(self._job.output), *(each.location for each in self._recordings)))):
            return list(map(look, numbers))
        with ThreadPoolExecutor(_LOOKUPS) as pool:
            return list(pool.map(look, numbers))

    def _made_from(self, number: int) -> str | None:
        stamp = self._stamps[number]
        return digest(self._settings, stamp) if stamp and self._resumable else None

    def _findings(self, number: int) -> Findings | None:
        made_from = self._made_from(number)
        if self._results is None or made_from is None or self._job.overwrite:
            return None
        return self._results.findings(self._recordings[number].name, made_from)

    def _earlier(self, number: int) -> Outcome | None:
        """Without its turns, which are read again when the table comes to them."""
        findings = self._findings(number)
        if findings is None or (self._with_turns and self._earlier_turns(number) is None):
            return None
        return replace(self._outcome(number, replace(findings, turns=None)), skipped=True)

    def _earlier_turns(self, number: int) -> list[list[str]] | None:
        if (findings := self._findings(number)) and findings.turns is not None:
            return findings.turns
        assert self._results is not None
        with (
            suppress(OSError, FormatError),
            self._results.place(self._recordings[number].name).on_disk() as path,
        ):
            return self._job.task.turns_in(path)
        return None

    def _outcome(self, number: int, findings: Findings) -> Outcome:
        recording = self._recordings[number]
        output = self._results.place(recording.name).location if self._results else None
        return Outcome(recording.location, findings, output)

    def _admit(self, order: Order) -> bool:
        """No work is spent on a result that cannot be written."""
        try:
            if self._results:
                place = self._results.place(self._recordings[order.number].name)
                own = [] if is_url(order.location) else [place_at(order.location)]
                place.prepare([*own, *self._kept])
        except OSError as error:
            self._fail(order.number, cause_of(error))
            return False
        return True

    def _take(self, event: Advance | Answer) -> None:
        if isinstance(event, Advance):
            self._listing.advance(*event)
        elif isinstance(event.result, str):
            self._fail(event.number, event.result)
        else:
            self._store(event.number, event.result)

    def _store(self, number: int, result: Result) -> None:
        outcome = self._outcome(number, result.findings)
        try:
            if self._results:
                name = self._recordings[number].name
                self._results.store(name, result.content, self._made_from(number), result.findings)
        except OSError as error:
            self._fail(number, cause_of(error))
        else:
            self._listing.add(number, outcome if self._results else replace(outcome, content=result.content))

    def _fail(self, number: int, cause: str) -> None:
        recording = self._recordings[number]
        cause = f"{recording.row}: {cause}" if recording.row else cause
        self._listing.add(number, Outcome(recording.location, error=cause))

    @contextmanager
    def _sweeping(self, numbers: list[int]) -> Iterator[None]:
        """A file that was being written before this run began, and still is, was left by a kill."""
        names = (self._recordings[number].name for number in numbers)
        litter = self._results.partial_files(names) if self._results and self._resumable else []
        yield
        for file in litter:
            with suppress(OSError):
                file.remove()


def _stamp(recording: Recording) -> Stamp | None:
    with suppress(OSError):
        return None if recording.location == STANDARD_INPUT else place_at(recording.location).stamp()
    return None
