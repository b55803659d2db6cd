"""Switches of language inside a segment, which its words hold."""

from collections import Counter
from dataclasses import replace
from itertools import groupby, pairwise

from diglot.transcript import Segment, Word


def foreign(word: Word, segment: Segment) -> str | None:
    """The word's language, if that is not the segment's."""
    return word.language if word.language != segment.language else None


def has_switches(segment: Segment) -> bool:
    return any(foreign(word, segment) for word in segment.words)


def settled(segment: Segment) -> Segment:
    """If no word is in the segment's language, someone has corrected that label and not the words'."""
    if not segment.language or not segment.words or not all(foreign(word, segment) for word in segment.words):
        return segment
    old = Counter(word.language for word in segment.words).most_common(1)[0][0]
    words = (replace(word, language=None) if word.language == old else word for word in segment.words)
    return replace(segment, words=tuple(words))


def by_language(segment: Segment) -> list[Segment]:
    """The segment cut at its switches. The parts cover all its text and time."""
    segment = settled(segment)
    if not has_switches(segment):
        return [segment]
    runs = [tuple(run) for _, run in groupby(segment.words, lambda word: foreign(word, segment))]
    offsets, times, position = [0], [segment.start], 0
    for run, following in pairwise(runs):
        for word in run:
            position = max(position, segment.text.find(word.text, position) + len(word.text))
        offsets.append(position)
        times.append(min(max((run[-1].end + following[0].start) / 2, times[-1]), segment.end))
    return [
        replace(
            segment,
            start=start,
            end=end,
            text=segment.text[first:stop].strip(),
            language=run[0].language or segment.language,
            words=run,
        )
        for run, (start, end), (first, stop) in zip(
            runs, pairwise([*times, segment.end]), pairwise([*offsets, len(segment.text)]), strict=True
        )
    ]
