"""A window to decode, as data, and the decoding of several together."""

import hashlib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from diglot.whisper.model import Floats, Memory, Tick, Whisper, no_tick
from diglot.whisper.search import Hypothesis, Request, search


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    model: Whisper
    sound: Floats
    frames: int
    merge: int
    beams: int
    request: Request
    encoded: dict[Hashable, Memory] | None = (
        None  # keeps the encoder's work, for other jobs of the same sound
    )

    @property
    def kind(self) -> Hashable:
        """Jobs of one kind can share a batch."""
        return self.model, self.frames, self.merge, self.beams, len(self.request.before)


def read_batch(jobs: Sequence[Job], tick: Tick = no_tick) -> list[Hypothesis]:
    """Decode jobs of one kind. `tick` is called twice for each: when encoded, and when decoded."""
    first = jobs[0]
    if all(job.encoded is None for job in jobs):
        memory = first.model.encode([job.sound for job in jobs], first.frames, first.merge, tick)
    else:
        parts = [_remembered(job, tick) for job in jobs]
        memory = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    return search(first.model, memory, [job.request for job in jobs], first.beams, tick)


def _remembered(job: Job, tick: Tick) -> Memory:
    encoded = {} if job.encoded is None else job.encoded
    key = job.model, job.frames, job.merge, hashlib.sha256(job.sound.tobytes()).digest()
    if key not in encoded:
        encoded[key] = job.model.encode([job.sound], job.frames, job.merge)
    tick()
    return encoded[key]
