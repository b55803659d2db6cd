"""Who puts windows into batches, and when they run."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from diglot.whisper.batch import Job, read_batch
from diglot.whisper.model import Tick
from diglot.whisper.search import Hypothesis

Engine = Callable[[Sequence[Job], Tick], list[Hypothesis]]  # answers in the order of the jobs

BATCH_WINDOWS = 10  # more would gain little speed for their memory


def read_now(jobs: Sequence[Job], tick: Tick) -> list[Hypothesis]:
    """The engine for a recording that has the machine to itself."""
    kinds: dict[Hashable, list[Job]] = defaultdict(list)
    for job in jobs:
        kinds[job.kind].append(job)
    found: dict[Job, Hypothesis] = {}
    for alike in kinds.values():
        model = alike[0].model
        batches = model.batches(alike, lambda job: len(job.sound), BATCH_WINDOWS)
        for batch, answers in zip(
            batches, model.map(lambda some: read_batch(some, tick), batches), strict=True
        ):
            found.update(zip(batch, answers, strict=True))
    return [found[job] for job in jobs]
