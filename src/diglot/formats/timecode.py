"""Times as files and people write them: seconds, clock times and SMPTE timecodes."""

import re
from fractions import Fraction

from diglot.errors import OptionError

LATEST_S = 3_600_000  # a thousand hours

_SECONDS = re.compile(r"\+?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_CLOCK = re.compile(r"(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d+)?)")
_TIMECODE = re.compile(r"(\d{1,3})[:;]([0-5]\d)[:;]([0-5]\d)([:;])(\d{2,3})")
_NTSC = Fraction(1000, 1001)


def milliseconds(seconds: float) -> int:
    return round(float(seconds) * 1000)


def clock_time(seconds: float, decimal_mark: str = ".") -> str:
    """HH:MM:SS.mmm"""
    whole, fraction = divmod(milliseconds(seconds), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{decimal_mark}{fraction:03}"


def parse_time(text: str) -> float:
    """Seconds from `75.5`, `1:15.5` or `00:01:15,500`."""
    text = text.strip()
    if _SECONDS.fullmatch(text):
        seconds = float(text.replace(",", "."))
    elif clock := _CLOCK.fullmatch(text):
        seconds = float(clock[1] or 0) * 3600 + float(clock[2]) * 60 + float(clock[3].replace(",", "."))
    else:
        raise ValueError(f"{text[:40]!r} is not a time; write seconds or HH:MM:SS.mmm")
    return round(check_time(seconds), 6)


def check_time(seconds: float) -> float:
    if seconds > LATEST_S:
        raise ValueError(f"the time {seconds:g} s lies past the limit of {LATEST_S // 3600:,} hours")
    return seconds


def parse_frame_rate(text: str) -> Fraction:
    """Frames a second from `25`, `30000/1001`, or a rounded NTSC rate like `29.97`, which is made exact."""
    number = text.strip().replace(",", ".")
    if not re.fullmatch(r"\d{1,6}(\.\d{1,20}|/[1-9]\d{0,5})?", number):
        raise OptionError(f"{text!r} is not a frame rate; write it like 25, 29.97 or 24000/1001")
    rate = Fraction(number)
    ntsc = round(rate) * _NTSC
    return ntsc if rate.denominator > 1 and abs(rate - ntsc) < 0.005 else rate


def frame_number(whole_seconds: int, frames: int, rate: Fraction, drop_frame: bool) -> int:
    """How many frames come before a timecode, given as its HH:MM:SS in seconds and its FF."""
    nominal = round(rate)
    if frames >= nominal:
        raise ValueError(f"there is no frame {frames} at {float(rate):.5g} frames a second")
    if not drop_frame:
        return whole_seconds * nominal + frames
    if rate not in (30 * _NTSC, 60 * _NTSC):
        raise ValueError("drop-frame timecode needs a frame rate of 29.97 or 59.94")
    # The first labels of each minute are skipped, except in every tenth minute.
    skipped, minutes = nominal // 15, whole_seconds // 60
    if whole_seconds % 60 == 0 and minutes % 10 and frames < skipped:
        raise ValueError("drop-frame timecode skips that frame")
    return whole_seconds * nominal + frames - skipped * (minutes - minutes // 10)


def parse_offset(text: str, frame_rate: Fraction | None = None) -> float:
    """Seconds from a signed time or a timecode: HH:MM:SS:FF, or HH:MM:SS;FF for drop-frame."""
    unsigned = text.strip().removeprefix("-")
    sign = 1 if unsigned == text.strip() else -1
    try:
        timecode = _TIMECODE.fullmatch(unsigned)
        if not timecode:
            return sign * parse_time(unsigned)
        seconds = int(timecode[1]) * 3600 + int(timecode[2]) * 60 + int(timecode[3])
        frames, drop_frame = int(timecode[5]), timecode[4] == ";"
        if frame_rate:
            return sign * float(frame_number(seconds, frames, frame_rate, drop_frame) / frame_rate)
        if frames or drop_frame:
            raise ValueError("a timecode with frames needs a frame rate")
        return sign * seconds
    except ValueError as error:
        raise OptionError(f"bad offset {text!r}: {error}") from error
