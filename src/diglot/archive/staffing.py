"""Choosing a job's workers: this process alone, child processes, or a cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from diglot.archive.cluster import cluster_workers, connected
from diglot.archive.inputs import STANDARD_INPUT
from diglot.archive.machines import local_memory, shares, workers_on
from diglot.archive.processes import ProcessWorker
from diglot.archive.worker import Assignment, LocalWorker, Worker
from diglot.errors import OptionError
from diglot.runtime import allowed_cores


def is_private(location: str) -> bool:
    """Whether only this process can read it."""
    return location == STANDARD_INPUT or location.startswith(("/dev/", "/proc/self/", "memory://"))


@contextmanager
def staffed(
    assignment: Assignment, recordings: int, count: int | None, cluster: str | None, portable: bool
) -> Iterator[list[Worker]]:
    """`recordings` counts those that were found; `portable` says that other processes can read them all."""
    if cluster is not None:
        if not portable:
            raise OptionError("a cluster cannot read this process's standard input, pipes or memory")
        with connected(cluster):
            checked = replace(assignment, identity=assignment.identity or assignment.models.identity())
            yield [*cluster_workers(checked, count, max(1, recordings))]
        return
    cores = allowed_cores()
    if portable and recordings > 1:
        count = min(count or workers_on(cores, local_memory(), assignment.models.checkpoint()), recordings)
        if count > 1:
            yield [ProcessWorker(replace(assignment, threads=threads)) for threads in shares(cores, count)]
            return
    yield [LocalWorker(assignment)]
