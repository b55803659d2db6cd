"""A task over many recordings, from what is left to do to the last table."""

import os
import posixpath
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from diglot.archive.backlog import Backlog
from diglot.archive.delivery import Delivery
from diglot.archive.dispatch import Dispatch
from diglot.archive.inputs import TABLES, Inputs, find_inputs
from diglot.archive.listing import Listing
from diglot.archive.places import Place, place_at
from diglot.archive.receipts import Results
from diglot.archive.staffing import staffed
from diglot.archive.tables import Outcome
from diglot.archive.tasks import FinalPass, ModelChoice, Task
from diglot.archive.worker import Advance, Answer, Assignment
from diglot.errors import OptionError
from diglot.pipeline.options import Progress

Location = str | os.PathLike[str]

MAX_WORKERS = 10_000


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
        if self.models.on_gpu and self.cluster is None:
            self.models.load()  # a device that is not there fails now
        if not isinstance(inputs, Inputs):
            locations = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
            inputs = find_inputs(locations, self.task.audio)
        output, summary, turns = map(_place, (self.output, self.summary, self.turns_table))
        results = Results(output, self.task.extension) if output else None
        with Listing(inputs.problems, on_outcome, progress, with_turns=turns is not None) as listing:
            kept = [*map(place_at, (*inputs.tables, *self.keep))]
            delivery = Delivery(inputs, listing, results, kept, self.task.may_replace)
            _check_tables([each for each in (summary, turns) if each], delivery)
            if final_pass := self.task.final_pass:
                self._in_two_passes(delivery, final_pass, progress)
            else:
                self._work(delivery, with_turns=turns is not None)
            listing.write_tables(summary, turns)
        return listing.outcomes

    def _work(self, delivery: Delivery, with_turns: bool) -> None:
        backlog = Backlog(Assignment(self.task, self.models, with_turns=with_turns), delivery, self.overwrite)

        def take(event: Advance | Answer) -> None:
            if isinstance(event, Advance):
                delivery.listing.advance(*event)
            elif isinstance(event.result, str):
                delivery.fail(event.number, event.result)
            else:
                delivery.store(event.number, event.result, backlog.made_from(event.number))

        if backlog.orders:
            delivery.listing.expect(backlog.sizes)
            with backlog.sweeping(), staffed(backlog, self.workers, self.cluster) as workers:
                Dispatch(backlog.orders, backlog.sizes, delivery.admit, take).run(workers)

    def _in_two_passes(self, delivery: Delivery, final_pass: FinalPass, progress: Progress | None) -> None:
        """The first is a job of its own, so a rerun repeats only the final one."""
        interim = delivery.results.interim() if delivery.results and delivery.inputs.several else None
        with Listing((), None, progress, with_turns=False) as first:
            self._work(Delivery(delivery.inputs, first, interim), with_turns=False)
        done = {}
        for number, outcome in enumerate(first.outcomes):
            if outcome.error:
                delivery.listing.add(number, outcome)
            elif delivery.admit(number):
                done[number] = outcome
        if done:
            results = final_pass(self.models.load_for_job(), map(_located_content, done.values()))
            for number, result in zip(done, results, strict=True):
                delivery.store(number, result, skipped=done[number].skipped)


def _place(location: Location | None) -> Place | None:
    return None if location is None else place_at(location)


def _located_content(outcome: Outcome) -> tuple[str, bytes]:
    return outcome.location, place_at(outcome.output).read() if outcome.output else outcome.content or b""


def _check_tables(tables: list[Place], delivery: Delivery) -> None:
    taken = {os.path.realpath(table.path) for table in tables}
    if len(taken) < len(tables):
        raise OptionError("the summary and the table of turns need a file each")
    for table in tables:
        if table.path.suffix.lower() not in TABLES:
            raise OptionError(f"{table.location}: a table's name must end in .csv or .tsv")
        table.prepare(delivery.kept)
    stems = {table.path.stem for table in tables}
    for recording in delivery.inputs.recordings:
        if posixpath.basename(recording.name) in stems and delivery.results:
            place = delivery.results.place(recording.name)
            if os.path.realpath(place.path) in taken:
                raise OptionError(f"{place.location}: the result of {recording.location} goes there")
