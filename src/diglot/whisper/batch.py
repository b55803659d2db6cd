"""A window to decode, as data, and the decoding of several together."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from diglot.whisper.model import Floats, Tick, Whisper, no_tick
from diglot.whisper.search import Hypothesis, Request, search


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    model: Whisper
    sound: Floats
    frames: int
    merge: int
    beams: int
    request: Request

    @property
    def kind(self) -> Hashable:
        """Jobs of one kind can share a batch."""
        return self.model, self.frames, self.merge, self.beams, len(self.request.before)


def read_batch(jobs: Sequence[Job], tick: Tick = no_tick) -> list[Hypothesis]:
    """Decode jobs of one kind. `tick` is called twice for each: when encoded, and when decoded."""
    first = jobs[0]
    memory = first.model.encode([job.sound for job in jobs], first.frames, first.merge, tick)
    return search(first.model, memory, [job.request for job in jobs], first.beams, tick)
