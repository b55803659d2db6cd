"""What earlier runs have done, and what is left."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TypeVar

from diglot.archive.delivery import Delivery
from diglot.archive.inputs import STANDARD_INPUT
from diglot.archive.places import Stamp, is_url, place_at
from diglot.archive.receipts import digest
from diglot.archive.tasks import Findings, identity_of
from diglot.archive.worker import Assignment, Order
from diglot.errors import FormatError

Value = TypeVar("Value")

_LOOKUPS = 32  # at once, where each is a request


class Backlog:
    """Making one lists what is done already. A lone file that the user names is never skipped."""

    def __init__(self, assignment: Assignment, delivery: Delivery, overwrite: bool) -> None:
        self._delivery, self._recordings = delivery, delivery.inputs.recordings
        self._results = delivery.results if delivery.inputs.several else None
        self._stamps = self._for_each(self._stamp)
        task = assignment.task
        identity = (
            identity_of(task, assignment.models.load_for_job())
            if self._results and any(self._stamps)
            else None
        )
        self.assignment = replace(assignment, identity=identity)
        self._settings = digest(type(task).__name__, task, identity)
        done = [None] * len(self._recordings) if overwrite else self._for_each(self._done)
        self.orders = [Order(at, each.location) for at, each in enumerate(self._recordings) if not done[at]]
        self.sizes = {number: stamp.size for number, _ in self.orders if (stamp := self._stamps[number])}
        for number, findings in enumerate(done):
            if findings:
                outcome = delivery.outcome(number, findings, skipped=True)
                delivery.listing.add(number, outcome, partial(self._turns, number))

    def made_from(self, number: int) -> str | None:
        """What the result's receipt should say, if it gets one."""
        stamp = self._stamps[number]
        return digest(self._settings, stamp) if stamp and self._results else None

    @contextmanager
    def sweeping(self) -> Iterator[None]:
        """A file that was being written before the work began, and still is after it, was left by a kill."""
        names = (self._recordings[number].name for number, _ in self.orders)
        litter = self._results.partial_files(names) if self._results else []
        yield
        for file in litter:
            with suppress(OSError):
                file.remove()

    def _for_each(self, look: Callable[[int], Value]) -> list[Value]:
        numbers = range(len(self._recordings))
        folder = [self._results.folder.location] if self._results else []
        if not any(map(is_url, (*folder, *(each.location for each in self._recordings)))):
            return list(map(look, numbers))
        with ThreadPoolExecutor(_LOOKUPS) as pool:
            return list(pool.map(look, numbers))

    def _stamp(self, number: int) -> Stamp | None:
        location = self._recordings[number].location
        with suppress(OSError):
            return None if location == STANDARD_INPUT else place_at(location).stamp()
        return None

    def _findings(self, number: int) -> Findings | None:
        made_from = self.made_from(number)
        if self._results is None or made_from is None:
            return None
        return self._results.findings(self._recordings[number].name, made_from)

    def _done(self, number: int) -> Findings | None:
        """Without the turns, which are read again when the table comes to them."""
        findings = self._findings(number)
        if findings is None or (self.assignment.with_turns and self._turns(number) is None):
            return None
        return replace(findings, turns=None)

    def _turns(self, number: int) -> list[list[str]] | None:
        if (findings := self._findings(number)) and findings.turns is not None:
            return findings.turns
        assert self._results is not None
        result = self._results.place(self._recordings[number].name)
        with suppress(OSError, FormatError), result.on_disk() as path:
            return self.assignment.task.turns_in(path)
        return None
