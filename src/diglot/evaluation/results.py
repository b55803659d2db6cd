"""What an evaluation is asked and what it finds. Rates are fractions, and None where nothing was scored."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from diglot.errors import OptionError

MAX_RESAMPLES = 100_000

Interval = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Options:
    ignore_accents: bool = False
    collar_s: float = 0.25  # time left unjudged on each side of a reference segment's start and end
    skip_overlap: bool = False  # leave simultaneous speech out of the diarisation error
    resamples: int = 2000
    seed: int = 0

    def __post_init__(self) -> None:
        if not 0 <= self.collar_s < math.inf:
            raise OptionError(f"the collar must be zero or more seconds, not {self.collar_s}")
        if not 100 <= self.resamples <= MAX_RESAMPLES:
            raise OptionError(f"resamples must be between 100 and {MAX_RESAMPLES:,}, not {self.resamples}")
        if self.seed < 0:
            raise OptionError(f"the seed must be zero or more, not {self.seed}")


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@dataclass(frozen=True, slots=True)
class Errors:
    """Counts of words or of characters."""

    reference: int
    substitutions: int
    deletions: int
    insertions: int

    @property
    def total(self) -> int:
        return self.substitutions + self.deletions + self.insertions

    @property
    def rate(self) -> float | None:
        return _ratio(self.total, self.reference)


@dataclass(frozen=True, slots=True)
class TextErrors:
    words: Errors
    characters: Errors


@dataclass(frozen=True, slots=True)
class LanguageConfusion:
    """`seconds[spoken][labelled]`; time with no label is under None."""

    seconds: Mapping[str, Mapping[str | None, float]]

    @property
    def rate(self) -> float | None:
        """The share of the speech that has no label or the wrong one."""
        cells = [(spoken, *cell) for spoken, row in self.seconds.items() for cell in row.items()]
        wrong = sum(seconds for spoken, labelled, seconds in cells if labelled != spoken)
        return _ratio(wrong, sum(seconds for *_, seconds in cells))


@dataclass(frozen=True, slots=True)
class Diarisation:
    """Speaker time: a second in which two people speak counts twice."""

    speech_s: float
    overlap_s: float  # the part of speech_s in which somebody else speaks too
    miss_s: float
    false_alarm_s: float
    confusion_s: float

    @property
    def rate(self) -> float | None:
        return _ratio(self.miss_s + self.false_alarm_s + self.confusion_s, self.speech_s)


@dataclass(frozen=True, slots=True)
class Evaluation:
    """Groups follow the reference's labels; what has no label is under None."""

    words: Errors
    characters: Errors
    word_interval: Interval | None  # 95%; None if there are too few words
    character_interval: Interval | None
    by_language: Mapping[str | None, TextErrors]
    by_speaker: Mapping[str | None, TextErrors]
    by_topic: Mapping[str | None, TextErrors]
    by_recording: Mapping[str | None, TextErrors]
    languages: LanguageConfusion | None  # None if either side has no timed languages
    diarisation: Diarisation | None  # None if either side has no timed speakers
    options: Options
    # Shape (block, words or characters, reference count or errors): what is resampled.
    blocks: NDArray[np.int64] = field(repr=False, compare=False)


@dataclass(frozen=True, slots=True)
class Difference:
    """One system's error rate minus another's: negative if the first is better."""

    rate: float | None
    interval: Interval | None  # 95%
    p_value: float | None  # two-sided


@dataclass(frozen=True, slots=True)
class Comparison:
    words: Difference
    characters: Difference
