"""A window to decode, as data, and the decoding of several together."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from diglot.whisper.memory import Memory, joined
from diglot.whisper.model import Floats, Tick, Whisper, no_tick
from diglot.whisper.search import Hypothesis, Request, search


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    model: Whisper
    sound: Floats
    frames: int
    batch_frames: int  # its memory is filled up to so many, which other jobs have too
    beams: int
    request: Request
    encoded: dict[Hashable, Memory] | None = (
        None  # keeps the encoder's work, for other jobs of the same sound
    )

    @property
    def kind(self) -> Hashable:
        """Jobs of one kind can share a batch."""
        return self.model, self.batch_frames, self.beams, len(self.request.before)


def read_batch(jobs: Sequence[Job], tick: Tick = no_tick, alone: bool = False) -> list[Hypothesis]:
    """Decode jobs of one kind. `tick` is called twice for each: when encoded, and when decoded.

    `alone` says that nothing else is running.
    """
    first = jobs[0]
    parts = (_encoded(job, tick, alone) for job in jobs)
    memory = joined(parts, len(jobs), first.batch_frames // first.model.merge)
    return search(first.model, memory, [job.request for job in jobs], first.beams, tick)


def _encoded(job: Job, tick: Tick, alone: bool) -> Memory:
    encoded = {} if job.encoded is None else job.encoded
    key = job.model, job.frames, hashlib.sha256(job.sound.tobytes()).digest()
    if key not in encoded:
        encoded[key] = (job.model.alone() if alone else job.model).encode([job.sound], job.frames)
    tick()
    return encoded[key]
