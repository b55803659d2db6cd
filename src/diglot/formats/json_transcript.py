"""diglot's own JSON, described by transcript.schema.json. It also reads the JSON of Whisper tools."""

import json
import math
import re
from dataclasses import fields, replace
from typing import Any

import msgspec

from diglot.formats.options import WriteOptions
from diglot.formats.source import Source, parse_language
from diglot.formats.timecode import check_time
from diglot.formats.words import with_words
from diglot.transcript import Event, Section, Segment, Speaker, Transcript, Word

VERSION = 1

# These keys are written even when they are null or empty; the others only when they say something.
_ALWAYS = {
    *("start", "end", "text", "language", "language_confidence", "speaker", "topic", "words", "confidence"),
    *("audio", "duration", "model", "profile", "settings", "warnings"),
}
_DIGITS = {"start": 3, "end": 3, "duration": 3, "confidence": 4, "language_confidence": 4}
_FIELDS = {record: fields(record) for record in (Word, Event, Segment, Speaker, Section, Transcript)}


def _plain(value: Any) -> Any:
    """What stands for a record, a NumPy number or a path."""
    if type(value) not in _FIELDS:
        return value.tolist() if hasattr(value, "tolist") else str(value)
    members = {}
    for field in _FIELDS[type(value)]:
        member = getattr(value, field.name)
        if field.name in _DIGITS and member is not None:
            member = round(float(member), _DIGITS[field.name]) if math.isfinite(member) else None
        always = field.name in _ALWAYS and (type(value), field.name) != (Word, "language")
        if always or member != field.default:
            members[field.name] = member
    return members


def write(transcript: Transcript, options: WriteOptions) -> str:
    """A segment to a line, so that line-based tools can search and compare transcripts."""
    encode = json.JSONEncoder(ensure_ascii=False, default=_plain).encode
    settings = json.loads(
        encode(dict(transcript.settings)), parse_constant=lambda name: name
    )  # JSON has no inf
    head = {"version": VERSION, **_plain(transcript), "settings": settings}
    segments = ",".join(f"\n    {encode(segment)}" for segment in head.pop("segments"))
    members = "".join(f'  "{key}": {encode(value)},\n' for key, value in head.items())
    return f'{{\n{members}  "segments": [{segments}\n  ]\n}}\n'


def read(source: Source) -> Transcript:
    text = source.text()
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        raise source.error(error.lineno, f"not valid JSON: {error.msg.removesuffix(' at')}") from error
    except (RecursionError, ValueError) as error:
        raise source.error(1, "not a transcript: its values are too long or nested too deeply") from error
    with source.at(1):
        ours = _check_version(document)
        head = msgspec.convert({**(document if ours else {}), "segments": ()}, Transcript)
        language = document.get("language")
    segments = []
    for index, item in enumerate(document["segments"]):
        try:
            segments.append(_segment(item if ours else _from_whisper(item, language)))
        except (ValueError, msgspec.ValidationError) as error:
            raise source.error(_line_of_segment(text, index), f"segment {index + 1}: {error}") from error
    return replace(head, segments=tuple(segments))


def _check_version(document: Any) -> bool:
    """Whether this is a diglot file. Those of other tools have no version."""
    version = document.get("version") if isinstance(document, dict) else None
    if type(version) is int and version > VERSION:
        raise ValueError(
            f"has format version {version}, and this diglot reads up to {VERSION}; upgrade diglot"
        )
    if not isinstance(document, dict) or not isinstance(document.get("segments"), list):
        raise ValueError('not a transcript: it has no list of "segments"')
    return type(version) is int


def _from_whisper(item: Any, language: Any) -> Any:
    """Whisper tools pad text with spaces, name the language once, and leave some words without times."""
    if not isinstance(item, dict):
        return item
    words = item.get("words") or []
    if isinstance(words, list) and all(isinstance(word, dict) for word in words):
        words = [
            {
                "start": word["start"],
                "end": word["end"],
                "text": str(word.get("word", word.get("text", ""))).strip(),
                "confidence": word.get("probability", word.get("score", word.get("confidence"))),
                "language": word.get("language"),
            }
            for word in words
            if word.get("start") is not None and word.get("end") is not None
        ]
    text, speaker = item.get("text") or "", item.get("speaker")
    return {
        **{key: item[key] for key in _ALWAYS & item.keys()},
        "text": text.strip() if isinstance(text, str) else text,
        "language": item.get("language") or language,
        "speaker": str(speaker) if type(speaker) is int else speaker,
        "words": words,
    }


def _segment(item: Any) -> Segment:
    segment = msgspec.convert(item, Segment, strict=False)
    check_time(max([segment.end, *(word.end for word in segment.words)]))
    segment = replace(
        segment, language=parse_language(segment.language), decoded_as=parse_language(segment.decoded_as)
    )
    return with_words(segment, map(_with_tag, segment.words))


def _with_tag(word: Word) -> Word:
    tag = parse_language(word.language)
    return word if tag == word.language else replace(word, language=tag)


def _line_of_segment(text: str, index: int) -> int:
    """The parser keeps no positions, so walk the valid text again as far as that segment."""
    skip_value = json.JSONDecoder().raw_decode
    punctuation = re.compile(r"\s*[{\[,:]\s*")

    def step(position: int) -> int:
        found = punctuation.match(text, position)
        return found.end() if found else position

    position = step(0)
    while True:
        key, position = skip_value(text, position)
        if key == "segments":
            break
        position = step(skip_value(text, step(position))[1])
    position = step(step(position))
    for _ in range(index):
        position = step(skip_value(text, position)[1])
    return text.count("\n", 0, position) + 1
