"""Workers on a Ray cluster that is already running."""

import logging
import os
import queue
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from diglot.archive.machines import CORES, shares, workers_on
from diglot.archive.processes import thread_limits
from diglot.archive.worker import Advance, Answer, Assignment, Emit, LocalWorker, Order, WorkerLost
from diglot.errors import DiglotError, OptionError

_CONNECT_S = 10.0
_POLL_S = 0.5


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A program that has called `ray.init` keeps its own connection."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    try:
        import ray
    except ImportError:
        raise OptionError("--cluster needs Ray; install it with: pip install 'diglot[cluster]'") from None
    if ray.is_initialized():
        yield
        return
    try:
        _knock(address)
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or str(error).partition("\n")[0]
        raise OptionError(f"cannot reach a Ray cluster at {address}: {cause}") from error
    try:
        yield
    finally:
        ray.shutdown()


def _knock(address: str) -> None:
    """Ray would try for minutes, and for some addresses start a cluster of its own."""
    if address != "auto":
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port) or "/" in address:
            raise ValueError("give the head node as HOST:PORT, or auto")
        socket.create_connection((parts.hostname, parts.port), _CONNECT_S).close()


def cluster_workers(assignment: Assignment, count: int | None, most: int) -> list["RayWorker"]:
    """Those that fill the present nodes, or `count`, for which the cluster may have to grow."""
    import ray

    checkpoint, cores = assignment.checkpoint(), list[int]()
    for node in ray.nodes():  # type: ignore[no-untyped-call]
        own = node["Resources"]
        cpus, gpus = (int(own.get(name, 0)) if node["Alive"] else 0 for name in ("CPU", "GPU"))
        if cpus:
            fitting = gpus if assignment.models.on_gpu else workers_on(cpus, own.get("memory", 0), checkpoint)
            cores += shares(cpus, fitting)
    if not cores and not count:
        lacking = "GPU" if assignment.models.on_gpu else "CPU"
        raise OptionError(
            f"the cluster has no node with a {lacking}; add one, or ask for --workers to make it grow"
        )
    cores = (cores + [CORES] * (count or 0))[: min(count or len(cores), most)]
    return [RayWorker(replace(assignment, threads=threads)) for threads in cores]


class _Actor:
    def __init__(self, assignment: Assignment, folder: str) -> None:
        with suppress(OSError):  # so that relative paths mean what they do to the user
            os.chdir(folder)
        self._worker = LocalWorker(assignment)

    def ready(self) -> None:
        pass

    def do(self, orders: Sequence[Order]) -> Iterator[Advance | Answer | Exception]:
        """Errors are values, since Ray would wrap them in its own."""
        events = queue.SimpleQueue[Advance | Answer | Exception | None]()

        def work() -> None:
            try:
                self._worker.do(orders, events.put)
            except Exception as error:
                events.put(error)
            events.put(None)

        threading.Thread(target=work, daemon=True).start()
        while (event := events.get()) is not None:
            yield event


class RayWorker:
    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._actor: Any = None
        self._started: Any = None

    def ready(self) -> bool:
        import ray

        if self._actor is None:
            threads = self._assignment.threads
            kind: Any = ray.remote(_Actor)
            kind = kind.options(
                num_cpus=threads,
                num_gpus=int(self._assignment.models.on_gpu),
                runtime_env={"env_vars": thread_limits(threads)},
            )
            self._actor = kind.remote(self._assignment, str(Path.cwd()))
            self._started = self._actor.ready.remote()
        with self._watching():
            placed, _ = ray.wait([self._started], timeout=_POLL_S)
            return bool(ray.get(placed))

    def do(self, orders: Sequence[Order], emit: Emit) -> None:
        import ray

        if (actor := self._actor) is None:
            raise WorkerLost
        with self._watching():
            for reference in actor.do.remote(orders):
                event: Any = ray.get(reference)
                if isinstance(event, Exception):
                    raise event
                emit(event)

    def close(self) -> None:
        import ray

        actor, self._actor = self._actor, None
        if actor is not None:
            ray.kill(actor)

    @contextmanager
    def _watching(self) -> Iterator[None]:
        from ray.exceptions import RayError, RayTaskError

        try:
            yield
        except RayError as error:
            self.close()
            if isinstance(error, RayTaskError) or getattr(error, "actor_init_failed", False):
                cause = str(error).strip().rpartition("\n")[2]
                raise DiglotError(f"a worker failed; is the same diglot on every node? {cause}") from error
            raise WorkerLost from error
