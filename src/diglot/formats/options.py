"""The settings of the writers."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from diglot.errors import OptionError
from diglot.formats.timecode import LATEST_S


def _check_range(name: str, value: float | Fraction, lowest: float, highest: float) -> None:
    if not lowest <= value <= highest:
        raise OptionError(f"{name} must be between {lowest:,} and {highest:,}, not {float(value):g}")


OFFSET_WITH_PLAYER = "an offset would put the page's text out of step with its player"


@dataclass(frozen=True, slots=True)
class SubtitleOptions:
    """How speech is cut into cues. A Chinese, Japanese or Korean character counts as two."""

    line_length: int = 42
    max_lines: int = 2
    reading_speed: float = 17.0  # characters a second
    min_duration_s: float = 1.0
    max_duration_s: float = 7.0
    min_gap_s: float = 0.08
    frame_rate: Fraction | None = None  # cues start and end on frames
    retime: bool = False  # apply the limits of time also to cues that a subtitler has laid out

    def __post_init__(self) -> None:
        _check_range("the line length", self.line_length, 8, 500)
        _check_range("the number of lines", self.max_lines, 1, 10)
        _check_range("the reading speed", self.reading_speed, 1, 1000)
        _check_range("the longest duration of a cue", self.max_duration_s, 0.5, 3600)
        _check_range("the shortest duration of a cue", self.min_duration_s, 0, self.max_duration_s)
        _check_range("the gap between cues", self.min_gap_s, 0, 2)
        if self.frame_rate is not None:
            _check_range("the frame rate", self.frame_rate, 1, 1000)


def _ignore(message: str) -> None:
    pass


@dataclass(frozen=True, slots=True)
class WriteOptions:
    subtitles: SubtitleOptions = SubtitleOptions()
    offset_s: float = 0.0  # added to every time
    only_language: str | None = None  # a code or a name; other segments are left out
    audio: Path | None = None  # the recording, if it is not where the transcript says
    name: str = "recording"  # what NIST files call a recording whose path is unknown
    warn: Callable[[str], None] = _ignore  # told what the user should check in the result

    def __post_init__(self) -> None:
        _check_range("the offset in seconds", self.offset_s, -LATEST_S, LATEST_S)


DEFAULTS = WriteOptions()
