"""The shared engine's order of work. The decoder is a stand-in whose batches end when the test says."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from queue import Queue

import pytest
from serving import eventually

from diglot.pipeline import seats, sharing
from diglot.pipeline.seats import Urgency
from diglot.pipeline.sharing import Cancelled, SharedEngine


@dataclass(frozen=True)
class Job:
    sound: str
    kind: int = 0


class Bench:
    """An engine with one worker."""

    def __init__(self, pool):
        self.engine, self.begun, self.go, self._pool = SharedEngine(1), Queue(), threading.Event(), pool

        self.alone = {}

    def read_batch(self, jobs, tick, alone):
        self.alone[jobs[0].sound] = alone
        self.begun.put("".join(job.sound for job in jobs))
        while jobs[0].sound == "#" and not self.go.wait(0.01):
            tick()
        if any(job.sound == "!" for job in jobs):
            raise ZeroDivisionError
        return [job.sound.upper() for job in jobs]

    def ask(self, sounds, urgency=Urgency.SHORT, kind=0, tick=lambda: None):
        """Returns once the jobs are queued or begun."""
        client, before = self.engine.client(urgency), (self.engine.waiting, self.begun.qsize())
        answer = self._pool.submit(client, [Job(sound, kind) for sound in sounds], tick)
        eventually(lambda: self.begun.qsize() > before[1] or self.engine.waiting > before[0])
        return client, answer

    def hold(self, urgency=Urgency.SHORT):
        asked = self.ask("#", urgency)
        assert self.begun.get() == "#"
        return asked

    def batches(self):
        self.engine.close()
        return list(self.begun.queue)


@pytest.fixture
def bench(monkeypatch):
    with ThreadPoolExecutor(8) as pool:
        bench = Bench(pool)
        monkeypatch.setattr(sharing, "read_batch", bench.read_batch)
        yield bench
        bench.go.set()


def test_waiting_clients_share_batches_in_turn(bench):
    bench.hold()
    answers = [bench.ask("abcdefghijkl")[1], bench.ask("x", kind=1)[1], bench.ask("mn")[1]]
    bench.go.set()

    assert ["".join(answer.result()) for answer in answers] == ["ABCDEFGHIJKL", "X", "MN"]
    assert bench.batches() == ["ambncde", "x", "fghijkl"]


def test_only_a_lone_short_window_gets_all_cores(bench):
    for sounds, urgency in (("a", Urgency.SHORT), ("bc", Urgency.SHORT), ("d", Urgency.LIVE)):
        bench.engine.client(urgency)([Job(sound) for sound in sounds], lambda: None)
        bench.begun.get()
    bench.hold(Urgency.LONG)
    bench.ask("e")[1].result()

    assert bench.alone == {"a": True, "b": False, "d": False, "#": False, "e": False}


def test_short_work_is_done_while_a_long_batch_is_under_way(bench):
    _, long = bench.hold(Urgency.LONG)

    assert bench.ask("a")[1].result() == ["A"]
    assert not long.done()


def test_long_work_waits_for_urgent_work_but_not_for_ever(bench, monkeypatch):
    bench.hold(Urgency.LIVE)
    with bench.engine.client().spare_time() as is_free:
        assert not is_free()
    monkeypatch.setitem(seats._PATIENCE_S, Urgency.LONG, 0.01)
    assert bench.ask("a", Urgency.LONG)[1].result() == ["A"]

    monkeypatch.setitem(seats._PATIENCE_S, Urgency.LONG, 1000)
    _, answer = bench.ask("b", Urgency.LONG)
    assert bench.ask("c")[1].result() == ["C"]
    assert not answer.done()
    bench.go.set()
    assert answer.result() == ["B"]


def test_cancelling_drops_waiting_jobs_and_stops_a_batch_that_nobody_wants(bench):
    asked = [bench.hold(), bench.ask("abc")]
    for client, answer in reversed(asked):
        client.cancel()
        assert isinstance(answer.exception(), Cancelled)

    assert bench.batches() == []


def test_one_clients_failure_is_its_own(bench):
    bench.hold()
    (_, bad_job), (_, bad_tick), (_, good) = (
        bench.ask("!"),
        bench.ask("a", tick=lambda: [][0]),
        bench.ask("b"),
    )
    bench.go.set()

    assert (type(bad_job.exception()), type(bad_tick.exception()), good.result()) == (
        ZeroDivisionError,
        IndexError,
        ["B"],
    )
