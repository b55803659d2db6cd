"""What a live stream tells its listener."""

from dataclasses import asdict, dataclass
from typing import Any

from diglot.transcript import Segment


@dataclass(frozen=True, slots=True)
class Provisional:
    """A guess at a channel's speech since its last `Final`. The next of either kind replaces it."""

    start: float
    end: float
    text: str  # empty if the last guess was of something that proved to be no speech
    language: str | None
    channel: str | None = None


@dataclass(frozen=True, slots=True)
class Final:
    """It never changes, and no later one of its channel starts before it ends."""

    segment: Segment


@dataclass(frozen=True, slots=True)
class Behind:
    """The machine is not keeping up. The speech waits, and none is dropped. Zero says it has caught up."""

    seconds: float


Event = Provisional | Final | Behind


def as_data(event: Event) -> dict[str, Any]:
    """The event as it is sent in JSON."""
    if isinstance(event, Final):
        return {"type": "final", **segment_data(event.segment)}
    return {"type": type(event).__name__.lower(), **asdict(event)}


def segment_data(segment: Segment) -> dict[str, Any]:
    """The fields that recognition fills."""
    names = "start end text language language_confidence decoded_as speaker topic channel"
    words = [asdict(word) for word in segment.words]
    return {**{name: getattr(segment, name) for name in names.split()}, "words": words}
