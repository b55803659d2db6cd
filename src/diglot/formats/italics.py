"""A subtitler's italics. They follow the visible characters, so they survive new spaces and line breaks."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from diglot.formats.characters import is_visible
from diglot.transcript import Segment


def slants_of(pieces: Iterable[tuple[str, bool]]) -> list[bool]:
    """For each visible character of these texts, whether it is italic."""
    return [italic for text, italic in pieces for character in text if is_visible(character)]


def styled_pieces(segment: Segment) -> Iterator[tuple[str, bool]]:
    """The text as pieces that are italic or not."""
    position = 0
    for start, end in segment.italics:
        start = max(start, position)
        yield segment.text[position:start], False
        position = max(start, end)
        if segment.text[start:position]:
            yield segment.text[start:position], True
    yield segment.text[position:], False


def slanted(segments: Sequence[Segment], slants: Sequence[bool]) -> list[Segment]:
    """The segments, whose visible characters take these slants in turn."""
    remaining, done = iter(slants), []
    for segment in segments:
        visible = [(at, next(remaining, False)) for at, each in enumerate(segment.text) if is_visible(each)]
        runs = (list(run) for italic, run in groupby(visible, lambda pair: pair[1]) if italic)
        done.append(replace(segment, italics=tuple((run[0][0], run[-1][0] + 1) for run in runs)))
    return done


def carried_over(old: Sequence[Segment], new: list[Segment]) -> list[Segment]:
    """`new`, which holds the same text laid out afresh, with the italics of `old`."""
    if not any(segment.italics for segment in old):
        return new
    return slanted(new, slants_of(piece for segment in old for piece in styled_pieces(segment)))
