"""Praat's TextGrid. The long text form is written; the long and the short are read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from diglot.formats.characters import one_line
from diglot.formats.options import WriteOptions
from diglot.formats.selection import end_of
from diglot.formats.source import Source
from diglot.formats.tiers import (
    ATTRIBUTES,
    Interval,
    Lane,
    Tier,
    lanes_of,
    segments_of,
    tier_named,
)
from diglot.formats.timecode import check_time
from diglot.transcript import Transcript

# To Praat a text file is a row of strings, numbers and flags. Whatever else stands between them is comment,
# which is all that the long form adds to the short.
_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|(?<![^\s=])([-+]?\.?\d\S*|<\w+>)|![^\n]*|(")')


def write(transcript: Transcript, options: WriteOptions) -> str:
    lanes = lanes_of(transcript)
    end = round(
        max([end_of(transcript), 0.001, *(lane.segments[-1].end for lane in lanes if lane.segments)]), 3
    )
    tiers = [(lane.tier_name(role), intervals) for lane in lanes for role, intervals in _tiers(lane)]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0", f"xmax = {end}"]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, (name, labelled) in enumerate(tiers, 1):
        intervals = list(_without_gaps(labelled, end))
        head = ['class = "IntervalTier"', f"name = {_quoted(name)}", "xmin = 0", f"xmax = {end}"]
        lines += [f"    item [{number}]:", *(f"        {line}" for line in head)]
        lines.append(f"        intervals: size = {len(intervals)}")
        for index, interval in enumerate(intervals, 1):
            members = (
                f"xmin = {interval.start}",
                f"xmax = {interval.end}",
                f"text = {_quoted(interval.label)}",
            )
            lines += [f"        intervals [{index}]:", *(f"            {member}" for member in members)]
    return "\n".join(lines) + "\n"


def _tiers(lane: Lane) -> Iterator[tuple[str, list[Interval]]]:
    segments = lane.segments
    yield "text", [Interval(each.start, each.end, each.text) for each in segments]
    others = {
        # An interval with no label is silence to Praat, so a cut with no text needs a tier of its own.
        "speech": [Interval(each.start, each.end, "speech") for each in segments if not each.text],
    }
    for role, words in lane.word_tiers():
        others[role] = [Interval(word.start, word.end, word.text) for word in words]
    for name in ATTRIBUTES:
        others[name] = [
            Interval(segments[at].start, segments[at].end, label) for at, label in lane.labels(name)
        ]
    yield from ((role, intervals) for role, intervals in others.items() if intervals)


def _without_gaps(intervals: Sequence[Interval], end: float) -> Iterator[Interval]:
    time = 0.0
    for interval in intervals:
        if interval.start > time:
            yield Interval(time, interval.start, "")
        yield interval
        time = interval.end
    if time < end:
        yield Interval(time, end, "")


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


class _Values:
    """The file's values in turn. `line` is that of the last one taken."""

    def __init__(self, text: str) -> None:
        self._text, self._position, self.line = text, 0, 1
        self._tokens = (token for token in _TOKEN.finditer(text) if token.lastindex)

    def _next(self, group: int, meaning: str) -> str:
        token = next(self._tokens, None)
        if token is None:
            raise ValueError(f"the file ends where {meaning} should come; it may have been cut short")
        self.line += self._text.count("\n", self._position, token.start())
        self._position = token.start()
        if token[3]:
            raise ValueError("a quote mark is never closed")
        if token[group] is None:
            raise ValueError(f"expected {meaning}, found {token[0][:40]!r}")
        return token[group]

    def text(self, meaning: str) -> str:
        return one_line(self._next(1, meaning).replace('""', '"'))

    def flag(self) -> bool:
        return self._next(2, "<exists>") == "<exists>"

    def number(self, meaning: str = "a time") -> float:
        found = self._next(2, meaning)
        try:
            number = float(found.replace(",", "."))
        except ValueError:
            raise ValueError(f"expected {meaning}, found {found[:40]!r}") from None
        return max(0.0, check_time(number))

    def is_exhausted(self) -> bool:
        return next(self._tokens, None) is None


def _tier(values: _Values) -> Tier:
    kind = values.text("a tier's class")
    if kind not in ("IntervalTier", "TextTier"):
        raise ValueError(
            f"expected a tier's class, found {kind[:40]!r}; the count of intervals above may be wrong"
        )
    tier = replace(tier_named(values.text("a tier's name")), line=values.line)
    values.number(), values.number()
    intervals = []
    for _ in range(int(values.number("the number of intervals"))):
        start = values.number()
        end = values.number() if kind == "IntervalTier" else start
        if end < start:
            raise ValueError(f"the interval ends at {end:g} s, before it starts at {start:g} s")
        if (label := values.text("a label")) and kind == "IntervalTier":
            intervals.append(Interval(start, end, label, values.line))
    return replace(tier, intervals=intervals)


def read(source: Source) -> Transcript:
    if source.data.startswith(b"ooBinaryFile"):
        raise source.error(1, "a binary Praat file; in Praat, save it as a text file")
    values = _Values(source.text())
    try:
        if (
            not values.text("the file type").startswith("ooTextFile")
            or values.text("the class") != "TextGrid"
        ):
            raise ValueError("not a TextGrid in Praat's long or short text form")
        _, end = values.number(), values.number()
        tiers = [
            _tier(values) for _ in range(int(values.number("the number of tiers")) if values.flag() else 0)
        ]
        if not values.is_exhausted():
            raise ValueError("more follows than the counts of tiers and intervals announce")
    except ValueError as error:
        raise source.error(values.line, str(error)) from error
    return Transcript(tuple(segments_of(source, tiers)), duration=end)
