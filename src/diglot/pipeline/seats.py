"""Who may compute now, when several recordings share the cores."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum


class Urgency(IntEnum):
    LIVE = 0  # final text for a stream
    SHORT = 1
    DRAFT = 2  # provisional text for a stream, which never waits: it is done at once or not at all
    LONG = 3


# How long work stands still for more urgent work before it takes another step, so that none starves.
_PATIENCE_S = {Urgency.SHORT: 0.5, Urgency.LONG: 3.0}


@dataclass(frozen=True, slots=True, eq=False)
class Seat:
    urgency: Urgency


class Seats:
    """Each urgency has `count` seats of its own, so nothing ever queues behind less urgent work.

    A step of a model cannot be interrupted. So the less urgent keep their seats, and pause between steps.
    """

    def __init__(self, count: int) -> None:
        self.count = count
        self._queues: dict[Urgency, list[Seat]] = {urgency: [] for urgency in Urgency}  # the first are seated
        self._changed = threading.Condition()

    def take(self, urgency: Urgency, gone: Callable[[], bool]) -> Seat:
        """Wait for a seat, in order of arrival, or until `gone`. Either way it must be left."""
        seat, queue = Seat(urgency), self._queues[urgency]
        with self._changed:
            queue.append(seat)
            self._changed.wait_for(lambda: queue.index(seat) < self.count or gone())
        self.give_way(seat, gone)
        return seat

    def give_way(self, seat: Seat, gone: Callable[[], bool]) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.has_core(seat) or gone(), _PATIENCE_S.get(seat.urgency, 0))

    def has_core(self, seat: Seat, spare: int = 0) -> bool:
        """Whether a core is left for it after all that is more urgent or came earlier, and `spare` more."""
        with self._changed:
            ahead = sum(len(self._queues[urgency]) for urgency in Urgency if urgency < seat.urgency)
            return ahead + self._queues[seat.urgency].index(seat) < max(1, self.count - spare)

    def is_alone(self, seat: Seat) -> bool:
        with self._changed:
            return all(other is seat for queue in self._queues.values() for other in queue)

    def leave(self, seat: Seat) -> None:
        with self._changed:
            self._queues[seat.urgency].remove(seat)
            self._changed.notify_all()

    def wake(self) -> None:
        """Have those who wait check whether they are gone."""
        with self._changed:
            self._changed.notify_all()
