"""One engine for many recordings at once: their windows share batches, in turn, the urgent ones first."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, zip_longest
from typing import Self

from diglot.pipeline.engine import BATCH_WINDOWS
from diglot.pipeline.seats import Seat, Seats, Urgency
from diglot.runtime import allowed_cores
from diglot.whisper.batch import Job, read_batch
from diglot.whisper.model import Tick
from diglot.whisper.search import Hypothesis

SHORT_S = 60.0  # a longer recording gives way to those that are not

_WORKERS = 2  # as many as a model runs at once after `expect_much`
_TICKS = 2  # for each job
_NEARLY_DONE_S = 1.0  # headers are this far out about a length


class Cancelled(Exception):
    """Raised in the work of a client that was cancelled."""


@dataclass(eq=False, slots=True)
class _Order:
    client: "Client"
    job: Job
    ticks: int = 0
    outcome: Hypothesis | Exception | None = None


class SharedEngine:
    """Give each recording a `client()`, and a thread of its own. Its result is what it would be alone.

    `on_batch` is told the size of each batch.
    """

    def __init__(self, workers: int | None = None, on_batch: Callable[[int], None] | None = None) -> None:
        self.seats = Seats(workers or min(_WORKERS, allowed_cores()))
        self._on_batch = on_batch or (lambda windows: None)
        self._changed = threading.Condition()
        self._waiting: dict[Urgency, dict[Client, list[_Order]]] = {urgency: {} for urgency in Urgency}
        self._busy = dict.fromkeys(Urgency, 0)
        self._pools = {urgency: ThreadPoolExecutor(self.seats.count, "diglot-engine") for urgency in Urgency}

    def client(self, urgency: Urgency = Urgency.SHORT) -> "Client":
        return Client(self, urgency)

    @property
    def waiting(self) -> int:
        """Windows that are in no batch yet."""
        with self._changed:
            return sum(len(orders) for clients in self._waiting.values() for orders in clients.values())

    def close(self) -> None:
        """Wait for the batches under way."""
        for pool in self._pools.values():
            pool.shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def wake(self) -> None:
        """Have all who wait check whether they were cancelled."""
        self.seats.wake()
        with self._changed:
            self._changed.notify_all()

    def read(self, client: "Client", jobs: Sequence[Job], tick: Tick) -> list[Hypothesis]:
        """Queue the jobs and wait for them. `tick` runs in the caller's thread, so it stops no one else."""
        orders, urgency = [_Order(client, job) for job in jobs], client.urgency
        with self._changed:
            self._waiting[urgency][client] = sorted(orders, key=lambda order: -len(order.job.sound))
        try:
            for _ in orders:
                self._pools[urgency].submit(self._work, urgency)
            for ticked in range(_TICKS * len(orders)):
                with self._changed:
                    while not client.cancelled and sum(order.ticks for order in orders) <= ticked:
                        self._changed.wait()
                client.check()
                tick()
        except BaseException:
            client.cancel()
            raise
        finally:
            with self._changed:
                self._waiting[urgency].pop(client, None)
        return [_answer(order) for order in orders]

    def _work(self, urgency: Urgency) -> None:
        # The batch is made up only once there is a seat for it: the busier the machine, the fuller it is.
        seat = self.seats.take(urgency, lambda: not self._waiting[urgency])
        try:
            if batch := self._next_batch(urgency):
                self._run(batch, seat)
                with self._changed:
                    self._busy[urgency] -= 1
        finally:
            self.seats.leave(seat)

    def _next_batch(self, urgency: Urgency) -> list[_Order]:
        """A job from each client in turn, of the kind that the one who has waited longest needs."""
        with self._changed:
            clients = self._waiting[urgency]
            if not clients:
                return []
            kind = next(iter(clients.values()))[0].job.kind
            alike = [[order for order in orders if order.job.kind == kind] for orders in clients.values()]
            in_turn = [order for row in zip_longest(*alike) for order in row if order]
            batches = max(self.seats.count - self._busy[urgency], -(-len(in_turn) // BATCH_WINDOWS))
            batch = in_turn[: -(-len(in_turn) // batches)]
            for order in batch:
                if rest := [other for other in clients.pop(order.client) if other is not order]:
                    clients[order.client] = rest
            self._busy[urgency] += 1
            return batch

    def _run(self, batch: list[_Order], seat: Seat) -> None:
        owners, in_turn = {order.client for order in batch}, cycle(batch)

        def abandoned() -> bool:
            return all(client.cancelled for client in owners)

        def tick() -> None:
            with self._changed:
                order = next(in_turn)
                order.ticks = _TICKS - 1  # the last one comes with the outcome
                self._changed.notify_all()
            self.seats.give_way(seat, abandoned)
            if abandoned():
                raise Cancelled

        alone = len(batch) == 1 and seat.urgency == Urgency.SHORT and self.seats.is_alone(seat)
        outcomes: list[Hypothesis | Exception]
        try:
            outcomes = [*read_batch([order.job for order in batch], tick, alone)]
        except Exception as error:
            if len(owners) > 1 and not abandoned():  # one client's job must not fail another's
                for client in owners:
                    self._run([order for order in batch if order.client is client], seat)
                return
            outcomes = [error] * len(batch)
        self._on_batch(len(batch))
        with self._changed:
            for order, outcome in zip(batch, outcomes, strict=True):
                order.outcome, order.ticks = outcome, _TICKS
            self._changed.notify_all()


def _answer(order: _Order) -> Hypothesis:
    if isinstance(order.outcome, Exception):
        raise order.outcome
    assert order.outcome is not None
    return order.outcome


class Client:
    """One recording's `Engine`. Any thread may `cancel` it.

    with client.turn():
        transcriber.transcribe(source, options, client.progress, client).transcript()
    """

    def __init__(self, engine: SharedEngine, urgency: Urgency) -> None:
        self.urgency, self.cancelled = urgency, False
        self._engine, self._seats = engine, engine.seats
        self._seat: Seat | None = None
        self._reading = False

    def __call__(self, jobs: Sequence[Job], tick: Tick) -> list[Hypothesis]:
        if not jobs:
            return []
        self._stand()
        self._reading = True
        try:
            return self._engine.read(self, jobs, tick)
        finally:
            self._reading = False

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait until it may do the work that is in no batch: reading, finding speech, labelling."""
        try:
            self._sit()
            yield
        finally:
            self._stand()

    @contextmanager
    def spare_time(self) -> Iterator[Callable[[], bool]]:
        """For work that can be left undone. Yields a function that says whether a core is free for it."""
        seat = self._seats.take(Urgency.DRAFT, lambda: True)
        try:
            yield lambda: not self.cancelled and self._seats.has_core(seat, spare=1)  # for the next final
        finally:
            self._seats.leave(seat)

    def expect(self, seconds: float) -> None:
        """Tell it how long the recording is, at least."""
        if seconds > SHORT_S and self.urgency == Urgency.SHORT:
            self.urgency = Urgency.LONG

    def progress(self, done: float, total: float | None) -> None:
        """The recording's `Progress`, where it lets others go first."""
        self.check()
        self.expect(max(done, total or 0))
        if not self._reading and (total is None or abs(total - done) > _NEARLY_DONE_S):
            self._sit()

    def cancel(self) -> None:
        self.cancelled = True
        self._engine.wake()

    def check(self) -> None:
        if self.cancelled:
            raise Cancelled

    def _sit(self) -> None:
        if self._seat and self._seat.urgency == self.urgency:
            self._seats.give_way(self._seat, lambda: self.cancelled)
        else:
            self._stand()
            self._seat = self._seats.take(self.urgency, lambda: self.cancelled)
        self.check()

    def _stand(self) -> None:
        if self._seat:
            self._seats.leave(self._seat)
            self._seat = None
