"""Tying a segment's text to its times: where each word stands, and when each character is spoken."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from diglot.formats.characters import join_words, one_line
from diglot.transcript import Segment, Word

# A word, or one Han or kana character with the punctuation that follows it.
IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
_TOKEN = re.compile(rf"[^\w\s]*[{IDEOGRAPHS}][^\w\s]*|[^\s{IDEOGRAPHS}]+")
_SENTENCE_END = re.compile(r"[.?!…。？！؟।][\"'”’»」』)]*$")
_PAUSE_S = 0.5  # between loose words, ends a segment
_LONGEST_SEGMENT_S = 30.0

Placed = tuple[int, Word]  # a word and its offset in the text


def _place_exactly(text: str, words: Sequence[Word]) -> list[Placed] | None:
    placed, position = [], 0
    for word in words:
        found = text.find(word.text, position)
        if found < 0 or not word.text or text[position:found].strip():
            return None
        placed.append((found, word))
        position = found + len(word.text)
    return None if text[position:].strip() else placed


def _key(token: str) -> str:
    return "".join(filter(str.isalnum, token)).casefold() or token


def _spread(tokens: Sequence[re.Match[str]], start: float, end: float) -> Iterator[Placed]:
    """Share a stretch of time among tokens by their length."""
    rate = max(0.0, end - start) / max(1, sum(len(token[0]) for token in tokens))
    before = 0
    for token in tokens:
        after = before + len(token[0])
        yield token.start(), Word(round(start + before * rate, 3), round(start + after * rate, 3), token[0])
        before = after


def _place_by_likeness(segment: Segment) -> list[Placed]:
    """For a corrected text: words that still stand keep their times, and new ones share the time between."""
    from rapidfuzz.distance import Levenshtein

    old = [
        replace(piece, confidence=word.confidence, language=word.language)
        for word in segment.words
        for _, piece in _spread(list(_TOKEN.finditer(word.text)), word.start, word.end)
    ]
    new = list(_TOKEN.finditer(segment.text))
    placed: list[Placed] = []
    for edit in Levenshtein.opcodes([_key(word.text) for word in old], [_key(token[0]) for token in new]):
        words, tokens = old[edit.src_start : edit.src_end], new[edit.dest_start : edit.dest_end]
        if edit.tag == "equal":
            placed += [(t.start(), replace(w, text=t[0])) for w, t in zip(words, tokens, strict=True)]
        elif words:
            language = words[0].language if len({word.language for word in words}) == 1 else None
            spread = _spread(tokens, words[0].start, words[-1].end)
            placed += [(offset, replace(word, language=language)) for offset, word in spread]
        else:
            start = old[edit.src_start - 1].end if edit.src_start else segment.start
            end = old[edit.src_start].start if edit.src_start < len(old) else segment.end
            placed += _spread(tokens, start, end)
    return placed


def placed_words(segment: Segment) -> list[Placed]:
    """Words that cover the whole text, with their offsets. Unknown times are spread by characters."""
    if not segment.words:
        return list(_spread(list(_TOKEN.finditer(segment.text)), segment.start, segment.end))
    return _place_exactly(segment.text, segment.words) or _place_by_likeness(segment)


def with_words(segment: Segment, words: Iterable[Word]) -> Segment:
    """The segment with words from a file, in which someone may have corrected the text and not the words."""
    segment = replace(segment, words=tuple(words))
    if not segment.words:
        return segment
    return replace(segment, words=tuple(word for _, word in placed_words(segment)))


def on_one_line(segment: Segment) -> Segment:
    text = one_line(segment.text)
    return segment if text == segment.text else replace(segment, text=text)


class Clock:
    """When a stretch of a segment's text is spoken. Times never run backwards or leave the segment."""

    def __init__(self, segment: Segment) -> None:
        self._offsets, self._times = [0], [segment.start]
        for offset, word in placed_words(segment):
            for position, time in ((offset, word.start), (offset + len(word.text), word.end)):
                self._offsets.append(position)
                self._times.append(min(max(time, self._times[-1]), segment.end))

    def start(self, offset: int) -> float:
        """When the character at `offset` begins."""
        return self._between(bisect_right(self._offsets, offset) - 1, offset)

    def end(self, offset: int) -> float:
        """When the character before `offset` ends."""
        return self._between(max(0, bisect_left(self._offsets, offset) - 1), offset)

    def _between(self, index: int, offset: int) -> float:
        if index + 1 == len(self._offsets):
            return self._times[index]
        share = (offset - self._offsets[index]) / max(1, self._offsets[index + 1] - self._offsets[index])
        return round(self._times[index] + share * (self._times[index + 1] - self._times[index]), 6)


def gather_words(words: Iterable[Word]) -> Iterator[Segment]:
    """Segments from one speaker's loose words, cut at pauses and at the ends of sentences."""
    groups: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.start):
        if (
            not groups
            or word.start - groups[-1][-1].end >= _PAUSE_S
            or word.end - groups[-1][0].start > _LONGEST_SEGMENT_S
            or _SENTENCE_END.search(groups[-1][-1].text[-8:])
        ):
            groups.append([])
        groups[-1].append(word)
    for group in groups:
        text = join_words(word.text for word in group)
        yield Segment(group[0].start, max(word.end for word in group), text, words=tuple(group))
