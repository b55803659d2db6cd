"""Transcriber's one timeline, which has no gaps and on which people overlap only for whole stretches."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from diglot.formats.selection import end_of
from diglot.formats.timecode import milliseconds
from diglot.formats.word_languages import with_switches_of
from diglot.formats.words import Clock, on_one_line, placed_words
from diglot.transcript import Segment, Transcript

MISMATCH = "does not match the audio"  # the comment that stands for Segment.mismatch
DECODED_AS = "decoded as "  # begins the one for Segment.decoded_as


@dataclass(frozen=True, slots=True)
class Stretch:
    """From one Sync to the next, in milliseconds, with what each speaker says in it."""

    start: int
    end: int
    parts: list[Segment] = field(default_factory=list)


def _span(segment: Segment) -> tuple[int, int]:
    start = milliseconds(segment.start)
    return start, max(milliseconds(segment.end), start + 1)


def _parts(segment: Segment, times: Sequence[int]) -> Iterator[Segment]:
    """The segment cut at these times. Each word goes where its middle is."""
    if not times:
        yield segment
        return
    clock, words = Clock(segment), placed_words(segment)
    middles = [milliseconds((clock.start(at) + clock.end(at + len(word.text))) / 2) for at, word in words]
    offsets = [*(at for at, _ in words), len(segment.text)]
    cuts = [0, *(offsets[bisect_left(middles, time)] for time in times), len(segment.text)]
    events: dict[int, list[int]] = {}
    for number, event in enumerate(segment.events):
        events.setdefault(max(0, bisect_left(cuts, min(event.position, cuts[-1])) - 1), []).append(number)
    for index, (start, end) in enumerate(pairwise(cuts)):
        own = (segment.events[number] for number in events.get(index, ()))
        moved = tuple(replace(event, position=event.position - start) for event in own)
        yield replace(segment, text=segment.text[start:end].rstrip(), words=(), events=moved)


def stretches_of(transcript: Transcript) -> list[Stretch]:
    spans = [_span(segment) for segment in transcript.segments]
    times = sorted({0, milliseconds(end_of(transcript)), *(time for span in spans for time in span)})
    stretches = [Stretch(start, end) for start, end in pairwise(times)]
    for segment, (start, end) in zip(transcript.segments, spans, strict=True):
        first, stop = bisect_left(times, start), bisect_left(times, end)
        parts = list(_parts(on_one_line(segment), times[first + 1 : stop]))
        for stretch, part in zip(stretches[first:stop], with_switches_of([segment], parts), strict=True):
            stretch.parts.append(part)
    # Sections begin in silence where they can; one that begins during speech waits for the next Sync.
    edges = sorted({milliseconds(time) for each in transcript.sections for time in (each.start, each.end)})
    cut = []
    for stretch in stretches:
        inside = edges[bisect_right(edges, stretch.start) : bisect_left(edges, stretch.end)]
        cut += (
            [stretch]
            if stretch.parts
            else [Stretch(*span) for span in pairwise([stretch.start, *inside, stretch.end])]
        )
    return cut
