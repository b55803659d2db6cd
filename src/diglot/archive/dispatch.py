"""Handing recordings to workers in batches, and again if a worker dies."""

import threading
from collections import Counter, deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

from diglot.archive.worker import Advance, Answer, Emit, Order, Worker, WorkerLost
from diglot.errors import DiglotError

# Size stands in for length, which only opening each file would tell.
_SHORT_BYTES = 4 << 20
_BATCH_BYTES = 16 << 20
_BATCH_FILES = 64
_TRIES = 3
_LOSSES_IN_A_ROW = 12


class Dispatch:
    """`sizes` are by the orders' numbers; what has none goes alone. `admit` may turn one down at its turn."""

    def __init__(
        self, orders: Sequence[Order], sizes: Mapping[int, int], admit: Callable[[int], bool], emit: Emit
    ) -> None:
        self._waiting, self._sizes, self._admit, self._emit = deque(orders), sizes, admit, emit
        self._open = {order.number for order in orders}
        self._losses = Counter[int]()
        self._changed = threading.Condition()
        self._stopped = False

    def run(self, workers: Sequence[Worker]) -> None:
        """Until every order is answered. A lone worker is driven by this thread, which Ctrl-C reaches."""
        with ThreadPoolExecutor(len(workers)) as pool:
            try:
                if len(workers) == 1:
                    self._drive(workers[0], 1)
                else:
                    driven = [pool.submit(self._drive, worker, 2 * len(workers)) for worker in workers]
                    for ended in wait(driven, return_when=FIRST_EXCEPTION).done:
                        ended.result()
            finally:
                with self._changed:
                    self._stopped = True
                    self._changed.notify_all()
                for worker in workers:
                    worker.close()

    def _drive(self, worker: Worker, portions: int) -> None:
        losses = 0
        try:
            while self._has_work():
                batch: list[Order] = []
                try:
                    if worker.ready() and (batch := self._take(portions)):
                        worker.do(batch, self._pass_on)
                        losses = 0
                except WorkerLost:
                    losses += 1
                    self._put_back(batch)
                    if losses >= _LOSSES_IN_A_ROW:
                        raise DiglotError(
                            "workers keep dying, perhaps for lack of memory; try fewer"
                        ) from None
        finally:
            worker.close()

    def _has_work(self) -> bool:
        """Waits while others hold the last orders, which they may yet lose."""
        with self._changed:
            self._changed.wait_for(lambda: self._stopped or self._waiting or not self._open)
            return bool(self._waiting) and not self._stopped

    def _take(self, portions: int) -> list[Order]:
        """Batches shrink towards the end, so that the workers finish together."""
        batch, total = list[Order](), 0
        with self._changed:
            most = min(_BATCH_FILES, -(-len(self._waiting) // portions))
            while len(batch) < most and not self._stopped:
                number = self._waiting[0].number
                size = self._sizes.get(number, _BATCH_BYTES)
                total += size if size <= _SHORT_BYTES and not self._losses[number] else _BATCH_BYTES + 1
                if batch and total > _BATCH_BYTES:
                    break
                batch.append(self._waiting.popleft())
        refused = [order for order in batch if not self._admit(order.number)]
        for order in refused:
            self._close(order.number)
        return [order for order in batch if order not in refused]

    def _put_back(self, batch: Sequence[Order]) -> None:
        """Each goes alone from now on, so that one that kills its worker takes no other with it."""
        for order in reversed(batch):
            with self._changed:
                if order.number not in self._open or self._stopped:
                    continue
                self._losses[order.number] += 1
                if self._losses[order.number] < _TRIES:
                    self._waiting.appendleft(order)
                    self._changed.notify_all()
                    continue
            cause = f"{order.location}: its worker died {_TRIES} times, perhaps for lack of memory"
            self._pass_on(Answer(order.number, cause))

    def _pass_on(self, event: Advance | Answer) -> None:
        self._emit(event)
        if isinstance(event, Answer):
            self._close(event.number)

    def _close(self, number: int) -> None:
        with self._changed:
            self._open.discard(number)
            if not self._open:
                self._changed.notify_all()
