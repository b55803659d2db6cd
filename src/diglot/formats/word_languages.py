"""The languages of single words as stretches of a segment's text, for formats that mark up text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import NamedTuple

from diglot.formats.characters import UNSPACED, is_visible, one_line
from diglot.formats.source import parse_language
from diglot.formats.words import Clock, placed_words
from diglot.switches import foreign, has_switches
from diglot.transcript import Segment, Word

Marks = Sequence[str | None]  # a language for each character; None for the segment's

_LETTER = rf"[^\W{UNSPACED}]"  # of a script that puts spaces between words
_ENTRY = re.compile(r"([^:#|]+)(?:#([1-9]\d{0,5}))?: *(.+)")
_BETWEEN_ENTRIES = re.compile(r" \| (?=[\w-]+(?:#\d+)?: )")


class Switch(NamedTuple):
    """A slice of the text that is not in the segment's language."""

    start: int
    end: int
    language: str


def switches_of(segment: Segment) -> Iterator[Switch]:
    if has_switches(segment):
        for language, group in groupby(placed_words(segment), lambda pair: foreign(pair[1], segment)):
            run = list(group)
            if language:
                yield Switch(run[0][0], run[-1][0] + len(run[-1][1].text), one_line(language))


def marks_of(text: str, switches: Iterable[Switch]) -> Marks:
    marks: list[str | None] = [None] * len(text)
    for start, end, language in switches:
        marks[start:end] = [language] * (end - start)
    return marks


def visible(text: str, marks: Marks) -> Iterator[str | None]:
    """The marks of the visible characters, which outlast new spaces and line breaks."""
    return (mark for character, mark in zip(text, marks, strict=True) if is_visible(character))


def _marked_words(segment: Segment, marks: Marks) -> Iterator[Word]:
    """Letters decide a word's language. Where theirs changes with no space, the word is two."""
    clock = Clock(segment)
    for offset, word in placed_words(segment):
        stop = offset + len(word.text)
        letters = [at for at in range(offset, stop) if segment.text[at].isalnum()]
        firsts = [*letters[:1], *(at for before, at in pairwise(letters) if marks[before] != marks[at])]
        for index, (start, end) in enumerate(pairwise([offset, *firsts[1:], stop])):
            language = marks[firsts[index]] if firsts else None
            yield Word(clock.start(start), clock.end(end), segment.text[start:end], language=language)


def _marked(segment: Segment, marks: Marks) -> Segment:
    """With words if it has a switch, since only they can hold one. Their times are spread by characters."""
    segment = replace(segment, words=())
    marks = [mark if mark != segment.language else None for mark in marks]
    worded = replace(segment, words=tuple(_marked_words(segment, marks))) if any(marks) else segment
    return worded if has_switches(worded) else segment


def with_marks(segments: Iterable[Segment], marks: Iterable[str | None]) -> list[Segment]:
    """The segments, whose visible characters take these languages in turn."""
    remaining = iter(marks)
    return [
        _marked(segment, [next(remaining, None) if is_visible(each) else None for each in segment.text])
        for segment in segments
    ]


def as_read(segment: Segment) -> Segment:
    """A cue that was cut from the middle of a switch is simply in that language."""
    languages = {foreign(word, segment) for word in segment.words if any(map(str.isalnum, word.text))}
    if len(languages) == 1 and None not in languages:
        return replace(segment, language=languages.pop(), words=(), decoded_as=None)
    return segment


def with_switches_of(old: Sequence[Segment], new: list[Segment]) -> list[Segment]:
    """`new`, which holds the same text laid out afresh, with the switches of `old`."""
    if not any(map(has_switches, old)):
        return new
    return with_marks(
        new, (mark for each in old for mark in visible(each.text, marks_of(each.text, switches_of(each))))
    )


def _occurrences(text: str, phrase: str, position: int) -> list[re.Match[str]]:
    """Where the phrase stands as whole words, from `position` on."""
    edge = rf"(?!(?<={_LETTER}){_LETTER})"
    return list(re.compile(edge + re.escape(phrase) + edge).finditer(text, position))


def listed(segment: Segment) -> str:
    """The switches in one cell: `en: mail box | es#2: no`, where #2 passes over an earlier `no`."""
    if not has_switches(segment):
        return ""
    segment = replace(segment, text=one_line(segment.text))
    entries, position = [], 0
    for start, end, language in switches_of(segment):
        phrase = segment.text[start:end]
        earlier = sum(found.start() < start for found in _occurrences(segment.text, phrase, position))
        entries.append(f"{language}{f'#{earlier + 1}' if earlier else ''}: {phrase}")
        position = end
    return " | ".join(entries)


def with_listed(segment: Segment, cell: str) -> Segment:
    """The reverse of `listed`. Words that are no longer in the text were corrected away."""
    text, switches = one_line(segment.text), list[Switch]()
    for entry in _BETWEEN_ENTRIES.split(one_line(cell)):
        if not (parts := _ENTRY.fullmatch(entry)):
            raise ValueError(f"{entry[:40]!r} is not a switch; write a language and its words, as `en: mail`")
        language = parse_language(parts[1])
        found = _occurrences(text, parts[3], switches[-1].end if switches else 0)[int(parts[2] or 1) - 1 :]
        if language and found:
            switches.append(Switch(*found[0].span(), language))
    return as_read(with_marks([segment], visible(text, marks_of(text, switches)))[0])
