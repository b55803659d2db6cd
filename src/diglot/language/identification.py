"""What `identify` finds in a recording."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from diglot.language.features import Heard

_DIGITS = 4


@dataclass(frozen=True, slots=True)
class Turn:
    """A stretch of the timeline. Its language may be none of the candidates."""

    start: float
    end: float
    language: str
    confidence: float
    channel: str | None = None


@dataclass(frozen=True, slots=True)
class Identification:
    path: str | None
    language: str | None  # the likeliest candidate; None if nothing sounds like speech
    confidence: float = 0.0  # the chance that it is right
    accepted: bool = False
    scores: Mapping[str, float] = field(default_factory=dict)  # each candidate's chance, the likeliest first
    shares: Mapping[str, float] = field(default_factory=dict)  # of the speech
    timeline: tuple[Turn, ...] = ()
    duration: float = 0.0
    speech: float = 0.0  # seconds
    detected: bool | None = None  # whether it is in the target language, if one was named
    target_score: float | None = None  # a natural-log likelihood ratio
    warnings: tuple[str, ...] = ()

    def as_data(self) -> dict[str, Any]:
        """For JSON."""
        return dict(_rounded(asdict(self)))


@dataclass(frozen=True, slots=True)
class Observation:
    """All that the encoder had to say of a recording. It can be judged again, and in another process."""

    blank: Identification  # with what is known before the judging
    groups: tuple[tuple[Heard, ...], ...]  # pieces of its main language, then of any other large one
    speech_chance: float = 1.0


def _rounded(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _rounded(member) for name, member in value.items()}
    if isinstance(value, tuple):
        return list(map(_rounded, value))
    return round(value, _DIGITS) if isinstance(value, float) else value
