"""The frozen records that every stage exchanges. Times are seconds from the start of the recording."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

SpeakerType = Literal["male", "female", "child", "unknown"]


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
    language: str | None = None  # BCP 47 tag; where it is None, the segment's holds

    def __post_init__(self) -> None:
        _check_span(self.start, self.end)


@dataclass(frozen=True, slots=True)
class Event:
    """An annotator's mark inside a segment's text, such as a laugh or a comment. It is not speech."""

    position: int  # how many characters of the text come before it
    description: str
    type: Literal["noise", "lexical", "pronounce", "language", "entities", "vocal", "comment"] = "noise"
    extent: Literal["instantaneous", "begin", "end", "previous", "next"] = "instantaneous"


@dataclass(frozen=True, slots=True)
class Segment:
    """A stretch of speech by one speaker, in one language but for single words and short runs of them.

    `text` is authoritative for spacing: the words, if any, occur in it in order. It is empty for a bare
    cut, and has line breaks where a subtitler put them.
    """

    start: float
    end: float
    text: str
    language: str | None = None  # BCP 47 tag
    language_confidence: float | None = None
    speaker: str | None = None
    topic: str | None = None
    words: tuple[Word, ...] = ()
    mismatch: bool = False  # alignment found that the audio does not say this
    channel: str | None = None  # of the recording, as NIST files name it: "1", "2", "A"
    style: Literal["planned", "spontaneous"] | None = None
    medium: Literal["studio", "telephone"] | None = None
    fidelity: Literal["high", "medium", "low"] | None = None
    background: str | None = None  # what sounds behind the speech, such as "music"
    events: tuple[Event, ...] = ()
    italics: tuple[tuple[int, int], ...] = ()  # a subtitler's, as slices of the text
    decoded_as: str | None = None  # the model's language that wrote it, if the model lacks its own

    def __post_init__(self) -> None:
        _check_span(self.start, self.end)


@dataclass(frozen=True, slots=True)
class Speaker:
    """What an annotator noted about the speaker whom segments call `name`."""

    name: str
    type: SpeakerType | None = None
    dialect: Literal["native", "nonnative"] | None = None
    accent: str | None = None


@dataclass(frozen=True, slots=True)
class Section:
    """A part of a programme: a story, a link between stories, or a stretch that was left untranscribed."""

    start: float
    end: float
    type: Literal["report", "filler", "nontrans"] = "report"
    topic: str | None = None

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
    speakers: tuple[Speaker, ...] = ()  # only those about whom more is known than a name
    sections: tuple[Section, ...] = ()
    laid_out: bool = False  # the segments are a subtitler's cues, whose times and lines are to be kept
