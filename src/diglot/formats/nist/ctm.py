"""CTM: a line for each word, the hypothesis of sclite."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat

from diglot.formats.nist import fields as nist
from diglot.formats.options import WriteOptions
from diglot.formats.source import Source
from diglot.formats.timecode import milliseconds, parse_time
from diglot.formats.words import Clock, gather_words, on_one_line, placed_words, with_words
from diglot.switches import has_switches
from diglot.transcript import Segment, Transcript, Word


def _tokens(segment: Segment) -> Iterator[Word]:
    clock = Clock(segment)
    placed = placed_words(segment)
    offsets = [offset for offset, _ in placed]
    for start, end, token in nist.placed_tokens(segment.text):
        offset, word = placed[bisect_left(offsets, start + 1) - 1]
        # A word's time is that of its letters, not shared with the marks around them.
        if word.text != token and nist.tokens(word.text) == [token]:
            start, end = offset, offset + len(word.text)
        yield Word(
            clock.start(start), max(clock.start(start), clock.end(end)), token, word.confidence, word.language
        )


def write(transcript: Transcript, options: WriteOptions) -> str:
    recording = nist.recording_field(transcript, options)
    rows, latest = [], 0.0
    following = [*(segment.start for segment in transcript.segments), math.inf][1:]
    for segment, next_start in zip(map(on_one_line, transcript.segments), following, strict=False):
        channel, words = nist.channel_field(segment), list(_tokens(segment))
        # The lines of people who talk at once are interleaved, so their comments say which words are whose.
        overlaps = segment.start < latest or next_start < segment.end
        latest = max(latest, segment.end)
        note = nist.note(segment, words if overlaps or has_switches(segment) else ())
        rows.append((channel, milliseconds(segment.start), note))
        for word in words:
            confidence = "" if word.confidence is None else f" {word.confidence:.4f}"
            line = f"{recording} {channel} {nist.span_fields(word.start, word.end)} {word.text}{confidence}\n"
            rows.append((channel, milliseconds(word.start), line))
    return "".join(row[2] for row in sorted(rows, key=lambda row: row[:2]))


def _first_alternatives(records: Iterable[nist.Record]) -> Iterator[nist.Record]:
    skipping = False
    for record in records:
        token = record.fields[4]
        if token in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
            skipping = token == "<ALT>"
        elif not skipping and token.lower() not in nist.SILENCE:
            yield record


def _word(fields: list[str]) -> Word:
    start, confidence = parse_time(fields[2]), None
    if len(fields) > 5 and fields[5].upper() not in ("NA", "<NA>"):
        try:
            confidence = float(fields[5].replace(",", "."))
        except ValueError:
            raise ValueError(f"expected one word and then a confidence, found {fields[5][:40]!r}") from None
    known = (
        confidence if confidence is not None and 0 <= confidence <= 1 else None
    )  # some tools give log scores
    return Word(start, round(start + parse_time(fields[3]), 6), fields[4], known)


def _restored(notes: Iterable[Segment], words: Sequence[Word]) -> tuple[list[Segment], list[Word]]:
    """The noted segments whose words all still stand, and the words that belong to none of them."""
    starts = [word.start for word in words]
    taken: set[int] = set()
    segments = []
    for note in notes:
        wanted, found = nist.tokens(note.text), list[int]()
        for index in range(bisect_left(starts, note.start), bisect_left(starts, note.end + 0.0005)):
            if index in taken or wanted[len(found) : len(found) + 1] != [words[index].text]:
                continue
            if all(abs(own.start - starts[index]) < 0.001 for own in note.words[len(found) : len(found) + 1]):
                found.append(index)
        if len(found) == len(wanted):
            taken.update(found)
            languages = chain((word.language for word in note.words), repeat(None))
            own = (replace(words[index], language=next(languages)) for index in found)
            segments.append(with_words(note, own))
    return segments, [word for index, word in enumerate(words) if index not in taken]


def read(source: Source) -> Transcript:
    recording, records = nist.records(source, 0, 5, "recording, channel, start, duration and word")
    voices: dict[tuple[str, str | None], list[Word]] = defaultdict(list)
    notes: dict[tuple[str, str | None], list[Segment]] = defaultdict(list)
    for line, fields in _first_alternatives(records):
        speaker = fields[7] if len(fields) > 7 and fields[7] not in (nist.NO_SPEAKER, "NA", "<NA>") else None
        with source.at(line):
            voices[fields[1], speaker].append(_word(fields))
    for note in nist.notes(source):
        notes[nist.channel_field(note), None].append(note)
    segments = []
    for voice in {**voices, **notes}:
        restored, loose = _restored(notes[voice], sorted(voices[voice], key=lambda word: word.start))
        segments += [
            *restored,
            *(replace(each, channel=voice[0], speaker=voice[1]) for each in gather_words(loose)),
        ]
    return Transcript(tuple(segments), recording)
