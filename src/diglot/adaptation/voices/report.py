"""What `adapt_voices` found. A loss is in nats per token of the words of held-back clips."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class LeftOut:
    origin: str  # a row, as `table.csv:7`, or a transcript and a time
    reason: str


@dataclass(frozen=True, slots=True)
class Rung:
    name: str
    loss_before: float | None  # None if there was too little speech to try it
    loss_after: float | None
    kept: bool


@dataclass(frozen=True, slots=True)
class Verdict:
    """A set against what served these speakers until then."""

    language: str
    strangers: bool  # whether it was tried on speakers whom it did not learn from, and so may serve any
    words: int
    errors_before: int
    errors_after: int
    loss_before: float
    loss_after: float
    kept: bool


@dataclass(frozen=True, slots=True)
class SetReport:
    name: str  # "universal", "class NAME" or "speaker NAME"
    seconds: float  # of speech that it learned from
    rungs: tuple[Rung, ...]
    verdicts: tuple[Verdict, ...]

    @property
    def kept(self) -> bool:
        return any(verdict.kept for verdict in self.verdicts)


@dataclass(frozen=True, slots=True)
class VoicesReport:
    """`before` and `after` are word error rates on the held-back clips, if a set was tried."""

    enrolled: Mapping[str, float]  # seconds of each speaker
    classes: Mapping[str, int]  # voices in each
    sets: tuple[SetReport, ...]
    left_out: tuple[LeftOut, ...]
    before: float | None
    after: float | None
    kept: bool  # whether the profile changed
