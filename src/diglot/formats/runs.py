"""Marked-up text, in which the voice or the language may change, to and from segments."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from diglot.formats.characters import clean_lines, is_visible
from diglot.formats.italics import carried_over, slanted, slants_of, styled_pieces
from diglot.formats.source import parse_language
from diglot.formats.word_languages import as_read, marks_of, switches_of, with_marks, with_switches_of
from diglot.transcript import Segment

_DECODED = "decoded-as-"


@dataclass(frozen=True, slots=True)
class Run:
    """Text between two pieces of markup."""

    text: str
    speaker: str | None = None
    language: str | None = None
    mismatch: bool = False
    italic: bool = False
    decoded_as: str | None = None
    switch: str | None = None  # the language of these words, marked inside the mark for `language`


def decoded_mark(segment: Segment) -> str | None:
    """Stands for `decoded_as` in a list of classes or roles."""
    return segment.decoded_as and _DECODED + re.sub(r"[^A-Za-z0-9-]", "", segment.decoded_as)


def decoded_in(marks: Iterable[str]) -> str | None:
    tags = (mark.removeprefix(_DECODED) for mark in marks if mark.startswith(_DECODED))
    return parse_language(next(tags, None))


def runs_of(cue: Segment) -> Iterator[Run]:
    """The text, cut where its slant or its words' language changes."""
    marks = iter(marks_of(cue.text, switches_of(cue)))
    for text, italic in styled_pieces(cue):
        for switch, group in groupby(zip(text, marks, strict=False), lambda pair: pair[1]):
            yield Run("".join(character for character, _ in group), italic=italic, switch=switch)


def with_markup_of(old: Sequence[Segment], new: list[Segment]) -> list[Segment]:
    """`new`, which holds the same text laid out afresh, with the italics and switches of `old`."""
    return with_switches_of(old, carried_over(old, new))


def _merged(runs: Iterable[Run]) -> list[Run]:
    """One run for each voice and language in turn. Spaces and punctuation join the words next to them."""
    runs = list(runs)
    worded = [run for run in runs if any(map(str.isalnum, run.text))] or [
        run for run in runs if run.text.strip()
    ]
    if not worded:
        return []
    owner, owned = worded[0], []
    for run in runs:
        owner = run if any(map(str.isalnum, run.text)) else owner
        owned.append((replace(owner, text="", italic=False, switch=None), run.text))
    return [
        replace(owner, text="".join(text for _, text in group))
        for owner, group in groupby(owned, key=lambda pair: pair[0])
    ]


def share_time(start: float, end: float, texts: Sequence[str]) -> Iterator[tuple[float, float]]:
    """Consecutive spans for texts that have one span between them, by their length."""
    total, before, time = max(1, sum(map(len, texts))), 0, start
    for index, text in enumerate(texts, 1):
        before += len(text)
        until = (
            end
            if index == len(texts)
            else min(end, max(time, round(start + (end - start) * before / total, 3)))
        )
        yield time, until
        time = until


def cue_segments(start: float, end: float, runs: Iterable[Run]) -> list[Segment]:
    """A segment for each voice and language. A word borrowed in mid-sentence does not cut a cue in three."""
    if end < start:
        raise ValueError(f"the cue ends at {end:g} s, before it starts at {start:g} s")
    runs = list(runs)
    merged = _merged(runs)
    for index in range(1, len(merged) - 1):
        before, run, after = merged[index - 1 : index + 2]
        if before.language == after.language and before.speaker == run.speaker and len(run.text.split()) == 1:
            merged[index] = replace(run, language=before.language)
    merged = _merged(merged)
    texts = ["\n".join(clean_lines(run.text)) for run in merged]
    segments = [
        Segment(
            *span, text, run.language, speaker=run.speaker, mismatch=run.mismatch, decoded_as=run.decoded_as
        )
        for run, text, span in zip(merged, texts, share_time(start, end, texts), strict=True)
    ]
    if any(run.italic for run in runs):
        segments = slanted(segments, slants_of((run.text, run.italic) for run in runs))
    if len({run.switch or run.language for run in runs}) > 1 or any(run.switch for run in runs):
        marks = (run.switch or run.language for run in runs for each in run.text if is_visible(each))
        segments = [as_read(each) for each in with_marks(segments, marks)]
    return segments or [Segment(start, end, "")]
