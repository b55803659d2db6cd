"""Choosing a job's workers: this process alone, child processes, or a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from diglot.archive.backlog import Backlog
from diglot.archive.cluster import cluster_workers, connected
from diglot.archive.inputs import STANDARD_INPUT
from diglot.archive.machines import CORES, local_memory, shares, workers_on
from diglot.archive.processes import ProcessWorker
from diglot.archive.tasks import identity_of
from diglot.archive.worker import LocalWorker, Worker
from diglot.errors import OptionError
from diglot.runtime import allowed_cores

_PRIVATE = ("/dev/stdin", "/dev/fd/", "/proc/self/", "memory://")  # only this process can read them


@contextmanager
def staffed(backlog: Backlog, count: int | None, cluster: str | None) -> Iterator[list[Worker]]:
    assignment, recordings = backlog.assignment, len(backlog.sizes)
    portable = not any(at == STANDARD_INPUT or at.startswith(_PRIVATE) for _, at in backlog.orders)
    if cluster is not None:
        if not portable:
            raise OptionError("a cluster cannot read this process's standard input, pipes or memory")
        with connected(cluster):
            identity = assignment.identity or identity_of(assignment.task, assignment.models.load_for_job())
            yield [*cluster_workers(replace(assignment, identity=identity), count, max(1, recordings))]
        return
    cores = allowed_cores()
    fills_cores = cores >= 2 * CORES and not assignment.models.on_gpu
    if portable and recordings > 1 and (count or fills_cores):
        count = min(count or workers_on(cores, local_memory(), assignment.checkpoint()), recordings)
        if count > 1:
            yield [ProcessWorker(replace(assignment, threads=threads)) for threads in shares(cores, count)]
            return
    yield [LocalWorker(assignment)]
