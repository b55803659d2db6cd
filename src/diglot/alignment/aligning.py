"""Carrying the times of the heard letters over to a script's words and segments."""

import math
import unicodedata
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from diglot.alignment.claims import Places, claims, without_strays
from diglot.alignment.letters import Heard, comparable
from diglot.alignment.matching import UNMATCHED, match_letters
from diglot.alignment.script import script_of
from diglot.audio import AudioSource
from diglot.audio.speech import spans
from diglot.audio.timeline import format_time
from diglot.errors import OptionError
from diglot.formats.word_languages import marks_of, switches_of
from diglot.formats.words import placed_words
from diglot.pipeline.options import Options, Progress, whisper_language
from diglot.pipeline.segments import with_margins
from diglot.pipeline.transcriber import Transcriber
from diglot.switches import by_language, has_switches, settled
from diglot.transcript import Section, Segment, Transcript, Word

MOST_LETTERS = 2_000_000  # about forty hours of speech

_LEAST_LIKENESS = 0.55
_LONGEST_DIFFERENCE = 22  # letters in a row, about four words; an ideograph counts as three
_NUMBER_DIGITS = 4
_WELL_HEARD = 0.5  # the share of a word's letters from which it takes the language that it was heard in
_UNSCRIPTED_S = 1.5
_SECONDS_PER_CHARACTER = 0.07
_DEFAULTS = Options()


@dataclass(frozen=True, slots=True)
class _Line:
    """A segment of the script, and which of the script's letters are its own."""

    segment: Segment
    words: list[Word]  # with the script's switches, and times that mean nothing
    edges: list[int]  # where each word's letters start, then where the last ends

    @property
    def letters(self) -> slice:
        return slice(self.edges[0], self.edges[-1])


def align(
    source: AudioSource,
    script: str | Transcript,
    transcriber: Transcriber,
    options: Options = _DEFAULTS,
    progress: Progress | None = None,
) -> Transcript:
    """The script, a text or a transcript whose times are wrong, with the times at which it is spoken.

    A segment that the audio does not say has `mismatch` set. Speech that the script lacks is a warning.
    """
    script = script_of(script) if isinstance(script, str) else script
    if sum(len(segment.text) for segment in script.segments) > MOST_LETTERS:
        raise OptionError(f"the script has more than {MOST_LETTERS:,} characters; align it in parts")
    tags = {part.language for segment in script.segments if segment.text for part in by_language(segment)}
    if not options.languages and None not in tags:
        options = replace(options, languages=_usable(sorted(filter(None, tags)), transcriber))
    return align_to(script, transcriber.transcribe(source, options, progress).transcript())


def align_to(script: Transcript, recognised: Transcript) -> Transcript:
    """As `align`, for a recording that is already transcribed with word times."""
    heard = Heard(recognised.segments)
    lines, keys = _lines(script)
    text = "".join(keys)
    places = match_letters(keys, heard.words)
    same = np.array(
        [
            place != UNMATCHED and heard.text[place] == letter
            for place, letter in zip(places, text, strict=True)
        ],
        bool,
    )
    kept = [without_strays(places[line.letters], same[line.letters], heard) for line in lines]
    ranges, segments = claims(kept, heard), list[Segment]()
    for line, own, (first, last) in zip(lines, kept, ranges, strict=True):
        if first < last:
            words = _words(line, own, same[line.letters], (first, last), heard)
            segment = _spoken(
                line.segment, words, [heard.segments[index] for index in heard.segment[first:last]]
            )
        else:
            start = max(segments[-1].end if segments else 0.0, float(heard.end[first - 1]) if first else 0.0)
            segment = _unspoken(
                line,
                start,
                float(heard.start[first]) if first < len(heard.text) else recognised.duration or 0.0,
            )
        segments.append(
            replace(
                segment,
                mismatch=_differs(text[line.letters], places[line.letters], same[line.letters], heard.text),
            )
        )
    segments = list(with_margins(segments, 0.0, recognised.duration or math.inf))
    return replace(
        recognised,
        segments=tuple(sorted(segments, key=lambda segment: segment.start)),
        speakers=script.speakers,
        sections=tuple(_moved_sections(script, [line.segment for line in lines], segments)),
        warnings=(*recognised.warnings, *_unscripted(ranges, heard, recognised.audio or "audio")),
    )


def _lines(script: Transcript) -> tuple[list[_Line], list[str]]:
    """The segments that hold any text, and all their words' comparable letters."""
    lines, keys, total = list[_Line](), list[str](), 0
    for segment in map(settled, script.segments):
        marks = marks_of(segment.text, switches_of(segment))
        if words := [
            replace(word, language=marks[at]) for at, word in placed_words(replace(segment, words=()))
        ]:
            own = [comparable(word.text) for word in words]
            lines.append(_Line(segment, words, list(accumulate(map(len, own), initial=total))))
            keys += filter(None, own)
            total = lines[-1].edges[-1]
    return lines, keys


def _usable(tags: list[str], transcriber: Transcriber) -> list[str]:
    """The script's languages as candidates, unless the model lacks one and must make do."""
    known = transcriber.languages
    try:
        return [tag if tag in known else whisper_language(tag, known) for tag in tags]
    except OptionError:
        return []


def _differs(text: str, places: Places, same: NDArray[np.bool_], heard: str) -> bool:
    """Whether too little of a segment was heard, or too much in one place is missing or added."""
    if not same.any():
        return bool(text)
    weight = 3 if unicodedata.east_asian_width(text[len(text) // 2]) == "W" else 1
    own, theirs = np.flatnonzero(same).tolist(), places[same].tolist()
    ends = ((-1, max(-1, theirs[0] - _NUMBER_DIGITS - 1)), (len(text), theirs[-1] + _NUMBER_DIGITS + 1))
    unheard = 0
    for (a, x), (b, y) in pairwise([ends[0], *zip(own, theirs, strict=True), ends[1]]):
        written, said = text[a + 1 : b], heard[x + 1 : y]
        if any(map(str.isdigit, written)) != any(map(str.isdigit, said)):
            continue  # a number, spelled out on the other side
        unheard += len(written)
        if max(len(written), len(said)) * weight > _LONGEST_DIFFERENCE:
            return True
    return unheard > (1 - _LEAST_LIKENESS) * len(text)


def _words(
    line: _Line, places: Places, same: NDArray[np.bool_], claim: tuple[int, int], heard: Heard
) -> tuple[Word, ...]:
    """The line's words in time. Unmatched letters are spread between the matched ones."""
    first, last = claim
    matched = np.flatnonzero(places != UNMATCHED)
    inner = matched[(matched > 0) & (matched < len(places) - 1)]
    spread = (
        np.interp(np.arange(len(places)), [0, *inner, len(places) - 1], [first, *places[inner], last - 1])
        .round()
        .astype(int)
    )
    words, at, marked = [], float(heard.start[first]), has_switches(line.segment)
    for word, (low, high) in zip(
        line.words, pairwise(np.subtract(line.edges, line.edges[0]).tolist()), strict=True
    ):
        if low == high:  # a mark that stands alone
            words.append(replace(word, start=round(at, 2), end=round(at, 2)))
            continue
        start = max(at, float(heard.start[spread[low] if low else first]))
        at = max(start, float(heard.end[spread[high - 1]]))
        confidence, language = round(float(same[low:high].mean()), 3), word.language
        if confidence >= _WELL_HEARD and not marked:
            language = heard.languages[heard.word[spread[(low + high) // 2]]]
        words.append(Word(round(start, 2), round(at, 2), word.text, confidence, language))
    return tuple(words)


def _spoken(segment: Segment, words: tuple[Word, ...], sources: list[Segment]) -> Segment:
    """With its times, and the labels of the recognised segments that it lies in where it has none."""
    language = Counter(source.language for source in sources).most_common(1)[0][0]
    agreeing = [source.language_confidence or 0 for source in sources if source.language == language]
    marked = has_switches(segment)
    if segment.language is None:
        segment = replace(
            segment, language=language, language_confidence=round(sum(agreeing) / len(sources), 3)
        )
    if not marked:  # what was mostly heard is the segment's language, by whatever name the script calls it
        own = segment.language
        words = tuple(replace(word, language=own) if word.language == language else word for word in words)
    middle = sources[len(sources) // 2]
    return replace(
        segment,
        start=words[0].start,
        end=words[-1].end,
        words=words,
        speaker=segment.speaker or middle.speaker,
        channel=segment.channel or middle.channel,
    )


def _unspoken(line: _Line, start: float, end: float) -> Segment:
    """A line with no speech of its own gets the silence where it would have stood."""
    end = min(max(start, end), start + _SECONDS_PER_CHARACTER * len(line.segment.text))
    return replace(line.segment, start=round(start, 2), end=round(end, 2), words=())


def _moved_sections(script: Transcript, old: list[Segment], new: list[Segment]) -> Iterator[Section]:
    """Each section around the segments that it held."""
    starts = [segment.start for segment in old]
    for section in script.sections:
        if held := new[bisect_left(starts, section.start) : bisect_left(starts, section.end)]:
            yield replace(section, start=held[0].start, end=max(segment.end for segment in held))


def _unscripted(ranges: list[tuple[int, int]], heard: Heard, name: str) -> Iterator[str]:
    free = np.ones(len(heard.text), bool)
    for first, last in ranges:
        free[first:last] = False
    for first, last in spans(free):
        start, end = heard.start[first], heard.end[last - 1]
        if (heard.end[first:last] - heard.start[first:last]).sum() > _UNSCRIPTED_S:
            yield f"{name}: the script lacks the speech from {format_time(start)} to {format_time(end)}"
