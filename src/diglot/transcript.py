"""The frozen records that every stage exchanges. Times are seconds from the start of the recording."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


def _check_span(start: float, end: float) -> None:
    if not 0 <= start <= end < float("inf"):
        raise ValueError(f"need 0 <= start <= end, got {start} and {end}")


@dataclass(frozen=True, slots=True)
class Word:
    """A word with the punctuation that clings to it, and no surrounding space."""

    start: float
    end: float
    text: str
    confidence: float | None = None

    def __post_init__(self) -> None:
        _check_span(self.start, self.end)


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of speech by one speaker in one language.

    `text` is authoritative for spacing: the words, if any, occur in it in order.
    """

    start: float
    end: float
    text: str
    language: str | None = None  # BCP 47 tag
    language_confidence: float | None = None
    speaker: str | None = None
    topic: str | None = None
    words: tuple[Word, ...] = ()

    def __post_init__(self) -> None:
        _check_span(self.start, self.end)


@dataclass(frozen=True, slots=True)
class Transcript:
    """A recording's segments in order of their start, and what made them."""

    segments: tuple[Segment, ...]
    audio: str | None = None  # the recording's path, as given
    duration: float | None = None
    model: str | None = None
    profile: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
