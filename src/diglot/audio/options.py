"""Which part of a recording to read, and what a file without a header holds."""

import difflib
import math
import re
from dataclasses import dataclass

from diglot.errors import OptionError

MAX_CHANNELS = 32
SAMPLE_RATES = range(1_000, 768_001)
PHONE_RATE = 8_000

# FFmpeg's name for each format, then what sox, Asterisk and RTP call it.
_RAW_FORMATS = {
    "mulaw": "ulaw μlaw ul mu pcmu g711u g711ulaw g711mulaw",
    "alaw": "al pcma g711a g711alaw",
    "s16le": "s16 16 pcm sw sln slin sln16 slin16 linear16 int16",
    "s16be": "l16",
    "s24le": "s24",
    "s32le": "s32 int32",
    "f32le": "f32 float32",
    "u8": "ub",
    "s8": "sb",
    "gsm": "gsm610 gsm0610 gsmfr",
    "g722": "",
    "g729": "g729a",
}
_ALIASES = {alias: name for name, aliases in _RAW_FORMATS.items() for alias in (name, *aliases.split())}
_WIDEBAND = {"sln16", "slin16", "g722"}
CODED_RAW_FORMATS = {"gsm", "g722", "g729"}
# Extensions that say what a file without a header holds. `.raw` and `.pcm` do not.
RAW_EXTENSIONS = {".ulaw", ".mulaw", ".ul", ".pcmu", ".alaw", ".al", ".pcma", ".sln", ".sln16"} | {
    f".{name}" for name in CODED_RAW_FORMATS
}


@dataclass(frozen=True, slots=True)
class AudioOptions:
    """How to read a recording. Times are seconds on the recording's own clock.

    `track` counts audio tracks from 1. `channel_names` has one name for each channel.
    `raw_format` names the encoding of audio without a header, which has `raw_channels` channels
    at `sample_rate` (8000 unless given). `sample_rate` is also an array's rate (16000 unless given).
    """

    start: float = 0.0
    end: float | None = None
    track: int | None = None
    channel_names: tuple[str, ...] = ()
    raw_format: str | None = None
    sample_rate: int | None = None
    raw_channels: int = 1

    def __post_init__(self) -> None:
        self._check_span()
        self._check_names()
        if self.track is not None and self.track < 1:
            raise OptionError(f"audio tracks are counted from 1, so there is no track {self.track}")
        if self.sample_rate is not None and self.sample_rate not in SAMPLE_RATES:
            raise OptionError(
                f"the sample rate must be a whole number of Hz from {SAMPLE_RATES[0]} "
                f"to {SAMPLE_RATES[-1]}, not {self.sample_rate}"
            )
        if self.raw_channels not in range(1, MAX_CHANNELS + 1):
            raise OptionError(f"the number of channels must be 1 to {MAX_CHANNELS}, not {self.raw_channels}")
        if self.raw_format is not None:
            name, _ = parse_raw_format(self.raw_format)
            if name in CODED_RAW_FORMATS and self.raw_channels != 1:
                raise OptionError(f"headerless {name} has one channel, not {self.raw_channels}")

    def _check_span(self) -> None:
        if not 0 <= self.start < math.inf:
            raise OptionError(f"the start must be 0 seconds or later, not {self.start:g}")
        if self.end is not None and not self.start < self.end < math.inf:
            raise OptionError(f"the end ({self.end:g} s) must be a time after the start ({self.start:g} s)")

    def _check_names(self) -> None:
        if isinstance(self.channel_names, str):
            raise OptionError("give the channel names as a tuple, such as ('agent', 'customer')")
        object.__setattr__(self, "channel_names", tuple(name.strip() for name in self.channel_names))
        if not all(self.channel_names):
            raise OptionError("a channel name is empty; give one for each channel, such as agent,customer")


def parse_raw_format(name: str) -> tuple[str, int]:
    """FFmpeg's name for a headerless format, and the rate in Hz that it has unless told otherwise."""
    # Case folding also turns the micro sign into the Greek letter.
    alias = re.sub(r"^pcm[-_]|[-_. ]", "", name.casefold())
    if alias not in _ALIASES:
        close = difflib.get_close_matches(alias, _ALIASES, n=1)
        hint = f" (did you mean {_ALIASES[close[0]]}?)" if close else ""
        raise OptionError(f"unknown raw format {name!r}{hint}; choose from {', '.join(_RAW_FORMATS)}")
    return _ALIASES[alias], 2 * PHONE_RATE if alias in _WIDEBAND else PHONE_RATE
