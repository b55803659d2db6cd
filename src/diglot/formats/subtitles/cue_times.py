"""The line that gives a cue's times in SubRip and WebVTT."""

import re

from diglot.formats.timecode import parse_time

_TIME = r"\d+:[\d:.,]+"
_TIMES = re.compile(rf"({_TIME})\s*(?:-{{1,3}}|[–—]) ?>\s*({_TIME})(?:\s.*)?")
# What was meant as such a line. A damaged one must not pass for the previous cue's text.
LOOKS_LIKE_TIMES = re.compile(
    r"[^\s:]*\d:\S+\s*(?:--|[-–—] ?)>|\d+:\d\d:\d\d[,.]\d{3}(?:$|\W+\d+:\d\d:|\s*-+$)"
)


def parse_cue_times(line: str) -> tuple[float, float]:
    times = _TIMES.fullmatch(line)
    if not times:
        raise ValueError(f"cannot read the cue times {line[:60]!r}; expected HH:MM:SS.mmm --> HH:MM:SS.mmm")
    return parse_time(times[1]), parse_time(times[2])
